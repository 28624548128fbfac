"""The commands: their output, their errors and their exit statuses."""

import json
import re

import cases
import pytest

HETMAP = cases.HETMAP

PROGRAM = """\
#include <stdio.h>
#include <stdlib.h>
static double x[5000], y[5000];
int main(int argc, char **argv)
{
    double scale = 3, sum = 0;
    #pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < 5000; i++)
        sum += y[i] = scale * x[i] + i;
    #pragma omp parallel for
    for (int i = 0; i < 1; i++)
        printf("%g\\n", sum);
    #pragma omp parallel
    #pragma omp for
    for (int i = 0; i < 5000; i++)
        x[i] = 1;
    fflush(stdout);
    return argc > 2 ? system(argv[2]) : argc > 1 ? atoi(argv[1]) : 0;
}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli")
    for name in "first", "second":
        (folder / f"{name}.c").write_text(PROGRAM)
        cases.succeed([HETMAP, "cc", "-O2", "-fopenmp", f"{name}.c", "-o", name], folder)
    return folder


def kernels(path):
    return {
        kernel["name"]: kernel["launches"] for kernel in json.loads(path.read_text())["kernels"]
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "usage: hetmap COMMAND"),
        (["frobnicate"], "there is no command 'frobnicate'"),
        (["devices", "--yaml"], "unknown argument '--yaml'"),
        (["explain"], "name a C file"),
        (["explain", "a.c", "--code", "metal"], "--code takes cuda, opencl or host"),
        (["calibrate", "--seconds", "soon"], "--seconds takes a number"),
        (["calibrate", "--device"], "--device needs a value"),
        (["devices", "--nodes"], "--nodes needs a value"),
        (["plan", "p", "--time-limit", "1,5"], "--time-limit takes a number from 0 up, not '1,5'"),
        (["simulate", "f", "--top=2.5"], "--top takes a whole number from 1 to 1000, not '2.5'"),
        (["split", "--loop", "a.c:1", "--program"], "--program needs a value"),
        (["history", "wipe"], "unknown argument 'wipe'"),
        (["history", "show clear"], "unknown argument 'show clear'"),
        (["run"], "name a program"),
        (["run", "--device"], "--device needs a value"),
        (["run", "--device", "--", "true"], "--device needs a value"),
        (["run", "--fast", "--", "true"], "unknown option '--fast'"),
    ],
)
def test_bad_usage_ends_with_2(arguments, message):
    done = cases.run([HETMAP, *arguments])
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_each_command_has_help_with_an_example():
    commands = re.findall(r"^  (\w+) ", cases.succeed([HETMAP, "--help"]), re.MULTILINE)
    assert commands[0] == "cc" and len(commands) > 10
    for command in commands[1:]:
        text = cases.succeed([HETMAP, command, "--help"])
        assert text.startswith(f"usage: hetmap {command}") and "\nexample: " in text


def test_devices_says_what_is_missing_and_how_to_get_it():
    env = {"HETMAP_POWERCAP": "/nonexistent", "OCL_ICD_VENDORS": "/nonexistent"}
    listing = cases.succeed([HETMAP, "devices"], env=env | {"OCL_ICD_FILENAMES": ""})
    assert "No meter for the cpu: /nonexistent has no RAPL zone" in listing
    assert "--cpu-watts" in listing and "pocl-opencl-icd" in listing


def test_devices_lists_the_cpu_first_and_does_not_choose_its_cores_twice():
    env = {"POCL_DEVICES": "pthread basic"}
    devices = json.loads(cases.succeed([HETMAP, "devices", "--json"], env=env))["devices"]
    assert devices[0]["name"] == "cpu"
    pocl = [device for device in devices if device["name"] in ("opencl0", "opencl1")]
    assert [device["automatic"] for device in pocl] == [False, False]
    assert "opencl1" in cases.succeed([HETMAP, "devices"], env=env)


def test_explain_gives_data_and_reasons(folder):
    text = cases.succeed([HETMAP, "explain", "first.c"], folder)
    assert "first.c:7 in main(): can leave the host\n    reads    x\n    writes   y\n" in text
    assert "first.c:12: calls printf(), which devices lack\n       12 | printf(" in text
    assert text.endswith("2 of 3 worksharing loops can leave the host.\n")
    first, second, _ = json.loads(cases.succeed([HETMAP, "explain", "--json", "first.c"], folder))[
        "loops"
    ]
    assert (first["values"], first["returns"]) == (["scale"], ["sum"])
    assert (second["offloadable"], second["line"]) == (False, 12)


@pytest.mark.parametrize(("dialect", "word"), [("cuda", "__global__"), ("opencl", "__kernel")])
def test_explain_shows_code_that_points_back_to_the_source(folder, dialect, word):
    code = cases.succeed([HETMAP, "explain", "first.c", f"--code={dialect}"], folder)
    assert word in code
    assert '#line 7 "first.c"' in code


def test_explain_reports_bad_files(tmp_path):
    (tmp_path / "broken.c").write_text("int main(void) {\n  return x;\n}\n")
    for name, message in ("broken.c", "broken.c:2:10: error"), ("absent.c", "cannot read absent.c"):
        done = cases.run([HETMAP, "explain", name], tmp_path)
        assert (done.returncode, done.stdout) == (1, "")
        assert message in done.stderr


def test_run_passes_on_the_status(folder):
    assert cases.run([HETMAP, "run", "--", folder / "first", "42"]).returncode == 42
    assert cases.run([HETMAP, "run", "sh", "-c", "kill -TERM $$"]).returncode == -15
    assert cases.run([HETMAP, "run", "--", folder / "absent"]).returncode == 127


@pytest.mark.parametrize(("script", "status"), [("exit 143", 143), ("kill -TERM $$", -15)])
def test_a_watched_run_tells_a_high_status_from_a_signal(script, status):
    assert cases.run([HETMAP, "run", "--energy", "sh", "-c", script]).returncode == status


@pytest.mark.parametrize("device", ["cuda99", "opencl99", "fpga"])
def test_naming_an_absent_device_is_an_error(folder, device):
    for done in (
        cases.run([HETMAP, "run", "--device", device, "--", "true"]),
        cases.run([folder / "first"], env={"HETMAP_DEVICE": device}),
    ):
        assert (done.returncode, done.stdout) == (1, "")
        assert f"there is no device '{device}'" in done.stderr
        assert "this machine has cpu" in done.stderr


def test_a_bad_switch_is_an_error(folder):
    done = cases.run([folder / "first"], env={"HETMAP_VERIFY": "maybe"})
    assert (done.returncode, done.stderr) == (
        1,
        "hetmap: HETMAP_VERIFY must be 0 or 1, not 'maybe'\n",
    )


def test_stats_have_an_entry_for_each_worksharing_loop(folder, tmp_path):
    command = [HETMAP, "run", "--device", " OpenCL", "--stats=s.json", "--", folder / "first"]
    assert cases.succeed(command, tmp_path) == "1.24975e+07\n"
    assert kernels(tmp_path / "s.json") == {
        "first.c:7": {"opencl0": 1},
        "first.c:10": {"cpu": 1},
        "first.c:14": {"opencl0": 1},
    }


def test_stats_come_from_the_first_process_that_launches(folder, tmp_path):
    first, second, stats = folder / "first", folder / "second", tmp_path / "s.json"
    cases.succeed([HETMAP, "run", "--stats", stats, "sh", "-c", f"{first} && {second}"])
    assert "first.c:7" in kernels(stats)
    cases.succeed([second, "0", first], env={"HETMAP_STATS": stats})
    assert "second.c:7" in kernels(stats)
    cases.succeed([HETMAP, "run", "--stats", stats, "true"])
    assert kernels(stats) == {}


def test_stats_can_follow_the_output_in_a_file(built_steps, tmp_path):
    script = '"$0" run --stats /dev/stdout "$1" 1000 3 > log'
    cases.succeed(["sh", "-c", script, HETMAP, built_steps / "steps"], tmp_path)
    log = (tmp_path / "log").read_text()
    assert "3 of 3" in log and log.count('"kernels"') == 1 and '{"cpu": 3}' in log


def test_stats_that_cannot_be_written_are_reported_before_the_run(folder, tmp_path):
    done = cases.run([HETMAP, "run", "--stats", tmp_path / "no" / "s.json", folder / "first"])
    assert (done.returncode, done.stdout) == (1, "")
    assert "cannot write" in done.stderr


def test_the_compiler_has_a_one_word_name_and_refuses_to_call_itself(folder, tmp_path):
    one_word = HETMAP.with_name("hetmap-cc")
    cases.succeed([one_word, "-fopenmp", folder / "first.c", "-o", "program"], tmp_path)
    assert b"hm_main" in (tmp_path / "program").read_bytes()
    done = cases.run([one_word, "--version"], env={"HETMAP_CC": one_word})
    assert done.returncode == 1
    assert "leads back to hetmap" in done.stderr


def test_the_demo_agrees_with_gcc():
    output = cases.succeed([cases.ROOT / "examples" / "demo", cases.BUILD])
    assert "hetmap, opencl0" in output
    assert output.count(" same ") >= 4
