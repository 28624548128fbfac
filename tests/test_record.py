"""Recording runs, following plans, tuning, and replaying profiles from a real GPU."""

import json
import lzma
import os
import re
import subprocess
from collections import Counter

import cases
import pytest

HETMAP = cases.HETMAP
RECORDED = sorted((cases.ROOT / "tests" / "profiles").glob("*-large.json.xz"))

PROGRAM = """\
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv)
{
    int n = argc > 1 ? atoi(argv[1]) : 0, steps = argc > 2 ? atoi(argv[2]) : 6;
    if (n == 0 && scanf("%d", &n) != 1)
        return fputs("no size given\\n", stderr), 3;
    unsigned *table = malloc(n * sizeof *table), total = 0;
    for (int i = 0; i < n; i++)
        table[i] = i;
    for (int step = 0; step < steps; step++) {
        unsigned *scratch = calloc(n, sizeof *scratch);
        #pragma omp parallel for
        for (int i = 0; i < n; i++)
            scratch[i] += table[i] * 3 + step;
        total += scratch[n / 2];
        #pragma omp parallel for reduction(+ : total)
        for (int i = 0; i < n; i++)
            total += scratch[i] ^ table[i];
        if (step == 3)
            table[0] = total;
        free(scratch);
    }
    printf("%u\\n", total);
}
"""
FILL, SUM, N = "steps.c:13", "steps.c:17", 500000


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("record")
    (folder / "steps.c").write_text(PROGRAM)
    cases.build(folder / "steps.c", folder)
    return folder / "mapped"


def run(program, folder, *options, arguments=(N,)):
    """Checks the output, and returns where each loop ran."""
    command = [HETMAP, "run", "--stats", "stats.json", *options, "--", program, *arguments]
    output = cases.succeed(command, folder, {"HETMAP_HOME": folder / "home"})
    assert output == cases.succeed([program.with_name("plain"), *arguments])
    kernels = json.loads((folder / "stats.json").read_text())["kernels"]
    return {kernel["name"]: kernel["launches"] for kernel in kernels}


def write_plan(folder, *kernels):
    plan = {"format": "hetmap-plan", "version": 1, "kernels": kernels}
    (folder / "plan.json").write_text(json.dumps(plan))
    return "--plan", "plan.json"


def bytes_of(profile, names, prefix):
    sizes = {buffer["name"]: buffer["bytes"] for buffer in profile["buffers"]}
    return sum(sizes[name] for name in names if name.startswith(prefix))


@pytest.mark.parametrize("device", ["cpu", "opencl0"])
def test_a_record_has_launches_buffers_and_touches_whichever_device_ran(program, tmp_path, device):
    run(program, tmp_path, "--device", device, "--record", "p.json")
    profile = json.loads((tmp_path / "p.json").read_text())
    loops = [launch for launch in profile["launches"] if launch["kernel"] != "host"]
    assert [launch["kernel"] for launch in loops] == [FILL, SUM] * 6
    assert all(list(launch["seconds"]) == [device] for launch in loops)
    assert bytes_of(profile, loops[0]["reads"], "table") == 4 * N
    assert bytes_of(profile, loops[0]["writes"], "") == 4 * N
    assert loops[1]["writes"] == []
    # Six temporaries of one size are one set of buffers.
    assert sum(buffer["bytes"] for buffer in profile["buffers"]) == 8 * N

    host = [launch for launch in profile["launches"] if launch["kernel"] == "host"]
    probes = [bytes_of(profile, launch["reads"], "scratch") for launch in host]
    assert sum(0 < size < N for size in probes) == 6
    assert sum(bytes_of(profile, launch["writes"], "table") > 0 for launch in host) == 1
    assert len(profile["links"]) == (0 if device == "cpu" else 2)
    assert all(link["latency_s"] > 0 and link["bytes_per_s"] > 0 for link in profile["links"])


@pytest.mark.parametrize("device", ["cpu", "opencl0", "auto"])
def test_a_record_says_once_how_many_counted_steps_are_ahead(program, tmp_path, device):
    run(program, tmp_path, "--device", device, "--record", "p.json")
    cases.succeed([HETMAP, "plan", "p.json", "p.json", "--merged", "m.json"], tmp_path)
    for name in "p.json", "m.json":
        launches = json.loads((tmp_path / name).read_text())["launches"]
        counts = [x.get("ahead") for x in launches if x["kernel"] == FILL]
        assert counts == [None, 4, None, None, None, None]


def test_runs_on_different_devices_merge_and_their_plan_is_followed(program, tmp_path):
    for device in "cpu", "opencl0":
        run(program, tmp_path, "--device", device, "--record", "p.json")
    launches = json.loads((tmp_path / "p.json").read_text())["launches"]
    assert {tuple(x["seconds"]) for x in launches if x["kernel"] != "host"} == {("cpu", "opencl0")}
    cases.succeed([HETMAP, "plan", "p.json", "--solver", "only:opencl0", "-o", "g.json"], tmp_path)
    assert run(program, tmp_path, "--plan", "g.json") == {FILL: {"opencl0": 6}, SUM: {"opencl0": 6}}

    longer = run(program, tmp_path, "--plan", "g.json", arguments=(N, 9))
    assert longer[FILL]["opencl0"] >= 6
    assert sum(longer[FILL].values()) == 9
    smaller = run(program, tmp_path, "--plan", "g.json", arguments=(10,))
    assert smaller[FILL].get("cpu", 0) > 0

    run(program, tmp_path, "--device", "cpu", "--record", "p.json", arguments=(N, 2))
    assert [
        device["name"] for device in json.loads((tmp_path / "p.json").read_text())["devices"]
    ] == ["cpu"]


def test_a_pinned_kernel_runs_where_it_is_told_and_legs_are_taken_in_order(program, tmp_path):
    legs = [
        {"device": "opencl0", "launches": 2},
        {"device": "cpu", "launches": 3},
        {"device": "opencl0"},
    ]
    plan = write_plan(tmp_path, {"name": FILL, "legs": legs}, {"name": SUM, "device": "cpu"})
    assert run(program, tmp_path, *plan) == {FILL: {"cpu": 3, "opencl0": 3}, SUM: {"cpu": 6}}
    assert run(program, tmp_path, "--device", "cpu", *plan) == {FILL: {"cpu": 6}, SUM: {"cpu": 6}}


def test_data_passes_between_two_devices(program, tmp_path, monkeypatch):
    monkeypatch.setenv("POCL_DEVICES", "pthread basic")
    plan = write_plan(
        tmp_path, {"name": FILL, "device": "opencl0"}, {"name": SUM, "device": "opencl1"}
    )
    assert run(program, tmp_path, *plan, "--record", "p.json") == {
        FILL: {"opencl0": 6},
        SUM: {"opencl1": 6},
    }
    answer = json.loads(cases.succeed([HETMAP, "plan", "p.json", "--json"], tmp_path))
    assert set(answer["mapping"]) == {"cpu", "opencl0", "opencl1"}


def test_a_plan_for_another_machine_or_program_changes_no_result(program, tmp_path):
    plan = write_plan(tmp_path, {"name": FILL, "device": "cuda77"})
    assert run(program, tmp_path, *plan)[FILL] == {"cpu": 6}
    # The online policy may then choose the device that the plan names.
    plan = write_plan(tmp_path, {"name": "other.c:1", "device": "opencl0"})
    assert sum(run(program, tmp_path, *plan)[FILL].values()) == 6


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            '{"format": "hetmap-plan", "version": 2, "kernels": []}',
            "plan.json:1: version 2 is newer",
        ),
        (
            '{"format": "hetmap-plan", "version": 1,\n"kernels": [{"name": "a"}]}',
            'plan.json:2: "device" is missing',
        ),
        ('{"format": "hetmap-profile", "version": 1}', 'not "hetmap-plan"'),
        ('{"format": "hetmap-plan", "ver', "cut short"),
    ],
)
def test_a_bad_plan_is_refused_before_anything_runs(program, tmp_path, text, message):
    (tmp_path / "plan.json").write_text(text)
    for done in (
        cases.run([HETMAP, "run", "--plan", "plan.json", "--", program, N], tmp_path),
        cases.run([program, N], tmp_path, {"HETMAP_PLAN": "plan.json"}),
    ):
        assert (done.returncode, done.stdout) == (1, "")
        assert message in done.stderr


def test_an_old_record_survives_a_run_that_records_nothing(tmp_path):
    (tmp_path / "p.json").write_text("earlier")
    done = cases.run([HETMAP, "run", "--record", "p.json", "--", "true"], tmp_path)
    assert done.returncode == 1
    assert "nothing was recorded" in done.stderr
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("p.json", "earlier")]


def test_a_long_record_needs_no_more_memory_than_a_short_one(program, tmp_path):
    def peak_kib(steps):
        env = os.environ | {
            "HETMAP_DEVICE": "cpu",
            "HETMAP_HISTORY": "0",  # only the longer run would load SQLite
            "HETMAP_RECORD": str(tmp_path / "p.json"),
            "OMP_NUM_THREADS": "1",
        }
        command = ["/usr/bin/time", "-f", "%M", program, "10000", str(steps)]
        return int(subprocess.run(command, env=env, capture_output=True, check=True).stderr)

    short, long = peak_kib(1000), peak_kib(20000)
    assert (tmp_path / "p.json").read_text().count(FILL) == 20000
    assert long < short + 1024


def test_tune_keeps_a_plan_for_that_command_alone(program, tmp_path):
    env = {"HETMAP_HOME": tmp_path / "home"}
    (tmp_path / "input").write_text(f"{N}\n")
    with (tmp_path / "input").open() as given:
        done = cases.run(
            [HETMAP, "tune", "--device", "opencl", "--json", "-o", "copy.json", "--", program],
            tmp_path,
            env,
            stdin=given,
        )
    assert done.returncode == 0, done.stderr
    assert "recording on opencl0" in done.stderr
    report = json.loads(done.stdout)
    assert [row["name"] for row in report["runs"]][-2:] == ["cpu", "plan"]
    assert report["runs"][-1]["predicted_s"] > 0 < report["runs"][-1]["measured_s"]
    (kept,) = (tmp_path / "home" / "plans").iterdir()
    assert (str(kept), kept.read_text()) == (report["plan"], (tmp_path / "copy.json").read_text())

    def plain_run(*arguments):
        settings = env | {"HETMAP_STATS": "stats.json", "HETMAP_HISTORY": 0}
        cases.succeed([program, *arguments], tmp_path, settings, input=f"{N}\n")
        return cases.launches(json.loads((tmp_path / "stats.json").read_text()), "opencl0")

    write_plan(tmp_path, {"name": SUM, "device": "opencl0"})
    (tmp_path / "plan.json").replace(kept)
    assert plain_run() == [0, 6]
    assert plain_run(N) == [0, 0]
    kept.write_text("{")
    assert plain_run() == [0, 0]


@pytest.mark.parametrize("options", [[], ["--device", "opencl,opencl0,cpu"]])
def test_tune_holds_no_driver_that_would_hide_a_start_up(program, tmp_path, options):
    script = f'cat /proc/$PPID/maps >> maps; exec "$0" {N}'
    command = [HETMAP, "tune", "--json", *options, "--", "sh", "-c", script, program]
    done = cases.run(command, tmp_path, {"HETMAP_HOME": tmp_path}, input="")
    assert done.returncode == 0, done.stderr
    names = [run["name"] for run in json.loads(done.stdout)["runs"]]
    assert len(names) == len(set(names)) >= 3
    loaded = (tmp_path / "maps").read_text()
    assert "bin/hetmap" in loaded and "libpocl" not in loaded and "libcuda" not in loaded


def test_tune_reports_a_program_that_fails(program, tmp_path):
    done = cases.run([HETMAP, "tune", program], tmp_path, {"HETMAP_HOME": tmp_path}, input="")
    assert (done.returncode, done.stdout) == (1, "")
    assert "ended with status 3: no size given" in done.stderr
    assert list((tmp_path / "plans").iterdir()) == []


@pytest.mark.parametrize(
    ("script", "ending"),
    [("kill -TERM $$", "died of signal 15 (Terminated)"), ("exit 143", "ended with status 143")],
)
def test_tune_tells_a_signal_from_a_status(tmp_path, script, ending):
    command = [HETMAP, "tune", "--", "sh", "-c", script]
    done = cases.run(command, tmp_path, {"HETMAP_HOME": tmp_path}, input="")
    assert done.returncode == 1 and f"sh {ending}" in done.stderr


def test_tune_repeats_short_runs_and_times_them_in_turns(program, tmp_path):
    command = [HETMAP, "tune", "--device", "opencl", "--", program, N]
    done = cases.run(command, tmp_path, {"HETMAP_HOME": tmp_path}, input="")
    assert done.returncode == 0, done.stderr
    for device in "opencl0", "cpu":
        tries = re.findall(rf"recording on {device}... (cut off after )?([\d.]+) s", done.stderr)
        cut_off, seconds = tries[0]
        assert len(tries) == (1 if cut_off or float(seconds) > 4 else 3)
    assert len(list((tmp_path / "plans").iterdir())) == 1
    timed = re.findall(r"running (.*)\.\.\. ([\d.]+) s", done.stderr.split("the plan lost")[0])
    order = [name for name, _ in timed]
    counts = Counter(order)
    assert order == [name for turn in range(9) for name in counts if turn < counts[name]]
    for name, count in counts.items():
        spent = sum(float(seconds) for other, seconds in timed if other == name)
        assert count == 9 or (count in (1, 3, 5, 7) and spent > 1.9)


def test_a_run_that_is_cut_off_leaves_a_profile_that_merging_extends(program, tmp_path):
    run(program, tmp_path, "--device", "cpu", "--record", "whole.json", arguments=(N, 50))
    env = {"HETMAP_DEVICE": "opencl0", "HETMAP_RECORD": "part.json", "HETMAP_RECORD_LIMIT_MS": 1000}
    assert cases.run([program, N, 10**9], tmp_path, env).returncode == 124
    part = json.loads((tmp_path / "part.json").read_text())
    assert part["partial"]
    part["launches"] = [next(x for x in part["launches"] if x["kernel"] == FILL)]
    (tmp_path / "part.json").write_text(json.dumps(part))
    cases.succeed([HETMAP, "plan", "whole.json", "part.json", "--merged", "both.json"], tmp_path)
    launches = json.loads((tmp_path / "both.json").read_text())["launches"]
    times = [x["seconds"]["opencl0"] for x in launches if x["kernel"] == FILL]
    assert times == pytest.approx([part["launches"][0]["seconds"]["opencl0"]] * 50)


def test_there_is_a_recorded_profile_of_every_workload():
    workloads = sorted(source.stem for source in (cases.ROOT / "bench" / "workloads").glob("*.c"))
    assert [path.name.split("-")[0] for path in RECORDED] == workloads


@pytest.mark.parametrize("path", RECORDED, ids=lambda path: path.name.split("-")[0])
def test_the_online_policy_comes_near_the_optimum_on_a_real_gpu(path, tmp_path):
    (tmp_path / "p.json").write_bytes(lzma.decompress(path.read_bytes()))
    online, exact = (
        json.loads(
            cases.succeed([HETMAP, "plan", "p.json", "--json", "--solver", solver], tmp_path)
        )
        for solver in ("online", "exact")
    )
    assert exact["optimal"]
    assert online["cost"] <= 1.25 * exact["cost"]
