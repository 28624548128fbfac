"""Job farms: hetmap.h's, those in plain OpenMP, and `hetmap simulate`."""

import json

import cases
import pytest
import steps

FARM = cases.ROOT / "examples" / "farm.json"
HETMAP = cases.BUILD / "asan" / "bin" / "hetmap"


def simulate(*words, farm=FARM):
    return json.loads(cases.succeed([HETMAP, "simulate", farm, "--json", *words]))


@pytest.mark.parametrize(("build", "sanitizer"), [("tsan", "thread"), ("asan", "address")])
def test_a_farm_gives_serial_results_and_is_clean(build, sanitizer, tmp_path):
    library = cases.BUILD / build / "lib"
    flags = ["-O1", "-g", "-D_GNU_SOURCE", f"-fsanitize={sanitizer}", f"-I{cases.ROOT}/include"]
    source = cases.ROOT / "tests" / "programs" / "farm.c"
    cases.succeed(["gcc", *flags, source, f"-L{library}", "-lhetmap", "-o", "farm"], tmp_path)
    env = {"LD_LIBRARY_PATH": library, "HETMAP_DEVICE": "cpu", "HETMAP_HISTORY": 0}
    # ThreadSanitizer fails where the kernel spreads addresses widely.
    steady = ["setarch", "-R"] if cases.run(["setarch", "-R", "true"]).returncode == 0 else []
    assert cases.succeed([*steady, "./farm"], tmp_path, env) == "the farm is right\n"
    assert simulate("--search", "--cores", "8", farm=tmp_path / "farm.json")["configurations"]


def test_plain_openmp_is_recognised_as_a_farm(tmp_path):
    case = cases.CASES / "language" / "farm.c"
    loops = json.loads(cases.succeed([HETMAP, "explain", "--json", case]))["loops"]
    farms = {loop["name"]: loop["farm"] for loop in loops if "farm" in loop}
    assert len(farms) == 5 and len(set(farms.values())) == 2

    kernels = [{"name": name, "legs": [{"device": "opencl0", "launches": 13}]} for name in farms]
    plan = tmp_path / "plan.json"
    plan.write_text(json.dumps({"format": "hetmap-plan", "version": 1, "kernels": kernels}))
    cases.build(case, tmp_path)
    output, stats = cases.run_mapped(tmp_path, "auto", HETMAP_PLAN=plan, OMP_NUM_THREADS=4)
    assert output == cases.run_plain(tmp_path)
    assert sorted(cases.launches(stats, "opencl"))[-4:] == [0, 13, 13, 13]


@pytest.mark.parametrize(("kernel_us", "moves"), [(20, True), (100000, False)])
def test_a_farm_uses_the_gpu_only_if_that_pays(user, kernel_us, moves):
    steps.compile_steps(user.home, steps.PROGRAMS / "jobs.c")
    [(on_host, jobs)] = user.steps("cpu,cuda", folder=user.home, KERNEL_US=kernel_us)
    assert on_host < jobs / 2 if moves else on_host > 0.9 * jobs


def test_one_job_takes_its_longest_path():
    result = simulate("--gp", "1", "--sp", "1", "--jobs", "1")
    assert result["seconds"] == pytest.approx(1.596 + 0.023 + 439.767 + 0.003)
    assert result["speedup"] == pytest.approx(1 + 83.702 / result["seconds"])


@pytest.mark.parametrize(
    ("options", "bottleneck"),
    [
        ("--gp 12 --sp 24 --jobs 480", "sp"),
        ("--gp 2 --sp 48 --jobs 480", "gp"),
        ("--gp 12 --sp 24 --jobs 48 --sync", "gp"),
        ("--gp 12 --sp 24 --jobs 2", "jobs"),
    ],
)
def test_the_bottleneck_is_named(options, bottleneck):
    assert simulate(*options.split())["bottleneck"] == bottleneck


def test_a_search_ranks_what_fits_and_each_row_can_be_simulated():
    rows = simulate("--search", "--gp", "12", "--sp", "24")["configurations"]
    assert all(row["gp"] <= 12 and row["sp"] <= 24 for row in rows)
    times = [round(row["seconds"], 6) for row in rows]
    assert times == sorted(times) and times[0] < 1.005 * 439.767 / 24
    for row in rows[0], rows[-1]:
        options = [f"--{key}={row[key]}" for key in ("gp", "sp", "jobs", "parts")]
        assert simulate(*options, *["--sync"] * row["sync"])["seconds"] == row["seconds"]
    rows = simulate("--search", "--cores", "6", "--jobs", "7", "--sync")["configurations"]
    assert all(row["gp"] + row["sp"] <= 6 and row["jobs"] == 7 and row["sync"] for row in rows)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.97", "1.5", 'farm.json:5: "parallel" is a share from 0 to 1'),
        ("0.97", '0.97, "crowding": 0.3', 'farm.json:5: "crowding" needs the "cores"'),
        ("0.023", "-1", "farm.json:6: "),
        ('"issue"', '"isue"', 'farm.json:6: there is no section "isue"'),
        ('"version": 1', '"version": 2', "version"),
        ('"version": 1', '"version": 1, "items": 3', "4 jobs of 1 parts need 4 items"),
        ("}\n}", "", "farm.json:"),
    ],
)
def test_a_bad_farm_is_refused_with_place_and_cause(old, new, message, tmp_path):
    (tmp_path / "farm.json").write_text(FARM.read_text().replace(old, new))
    done = cases.run([HETMAP, "simulate", "farm.json", "--gp=1", "--sp=1", "--jobs=4"], tmp_path)
    assert done.returncode == 1 and message in done.stderr


@pytest.mark.parametrize(
    "options", ["--gp 1 --sp 1", "--gp 0 --sp 1 --jobs 1", "--gp 1 --sp 1 --jobs 1e12", "--search"]
)
def test_bad_usage(options):
    assert cases.run([HETMAP, "simulate", FARM, *options.split()]).returncode == 2
