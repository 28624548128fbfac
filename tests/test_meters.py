"""`hetmap run --energy`, on a powercap tree made here and beside a stand-in for NVML."""

import contextlib
import json
import os
import subprocess
import threading
import time

import cases
import pytest

WATTS = {
    "intel-rapl:0": ("package-0", 50),
    "intel-rapl:0:0": ("core", 40),
    "intel-rapl:0:1": ("dram", 10),
    "intel-rapl:1": ("package-1", 30),
    "intel-rapl:2": ("psys", 500),
    "intel-rapl-mmio:0": ("package-0", 50),
}
RANGE_UJ = 40_000_000


def make_tree(root):
    for zone, (name, _) in WATTS.items():
        (root / zone).mkdir(parents=True)
        (root / zone / "name").write_text(f"{name}\n")
        (root / zone / "max_energy_range_uj").write_text(f"{RANGE_UJ}\n")
        (root / zone / "energy_uj").write_text("0\n")
    return root


@contextlib.contextmanager
def counting(root):
    def count():
        while not done.wait(0.005):
            for zone, (_, watts) in WATTS.items():
                (root / "next").write_text(f"{int(time.monotonic() * watts * 1e6) % RANGE_UJ}\n")
                (root / "next").rename(root / zone / "energy_uj")

    done = threading.Event()
    thread = threading.Thread(target=count)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


@pytest.fixture(scope="module")
def nvml(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nvml")
    source = cases.ROOT / "tests" / "programs" / "stepping_nvml.c"
    cases.succeed(["gcc", "-shared", "-fPIC", source, "-o", folder / "libnvidia-ml.so.1"])
    return folder


def meter(*command, options=(), **env):
    hetmap = cases.BUILD / "asan" / "bin" / "hetmap"
    env = {"HETMAP_POWERCAP": "/nonexistent"} | env
    result = json.loads(
        cases.succeed([hetmap, "run", "--energy=-", *options, "--", *command], env=env)
    )
    for device in result["devices"]:
        device["watts"] = device["joules"] and device["joules"] / result["seconds"]
    return result


def test_rapl_sums_packages_and_memory_through_several_wraps(tmp_path):
    with counting(make_tree(tmp_path)):
        result = meter("sleep", "2", HETMAP_POWERCAP=tmp_path)
    assert result["devices"][0]["basis"] == "measured"
    assert result["devices"][0]["watts"] == pytest.approx(90, rel=0.1)


def test_a_counter_stuck_at_zero_gives_way_to_the_model(tmp_path):
    cpu = meter("true", HETMAP_POWERCAP=make_tree(tmp_path))["devices"][0]
    assert cpu["basis"] == "modelled" and cpu["joules"] > 0
    assert "stuck at 0" in cpu["method"]


def test_a_counter_that_only_root_may_read_is_named(tmp_path):
    (make_tree(tmp_path) / "intel-rapl:1" / "energy_uj").chmod(0)
    powerless = ["setpriv", "--bounding-set", "-dac_override,-dac_read_search"]
    command = [*powerless * (os.getuid() == 0), cases.HETMAP, "run", "--energy", "true"]
    done = cases.run(command, env={"HETMAP_POWERCAP": tmp_path})
    assert "modelled" in done.stderr
    assert "intel-rapl:1/energy_uj: Permission denied; root can allow it" in done.stderr


def test_a_zone_that_vanishes_is_not_taken_for_zero(tmp_path):
    with counting(make_tree(tmp_path / "tree")):
        link = tmp_path / "link"
        link.symlink_to(tmp_path / "tree")
        cpu = meter("rm", link, HETMAP_POWERCAP=link)["devices"][0]
    assert cpu["basis"] == "modelled" and "cannot read" in cpu["method"]


def test_the_model_is_the_users_and_follows_busy_cores():
    def watts(*command):
        return meter(*command, options=["--cpu-watts", "100, 100, 1000"])["devices"][0]["watts"]

    assert 100 <= watts("sleep", "0.5") < 130
    assert 200 < watts("sh", "-c", "i=0; while [ $i -lt 200000 ]; do i=$((i+1)); done") < 1150


@pytest.mark.parametrize("watts", ["32,38", "32,38,2,5", "a,b,c", "-1,2,3", "50,10,1", "0,0,0"])
def test_bad_watts_are_refused_before_the_command_runs(watts):
    done = cases.run([cases.HETMAP, "run", "--energy", f"--cpu-watts={watts}", "echo", "ran"])
    assert (done.returncode, done.stdout) == (1, "")
    assert f"'{watts}'" in done.stderr


def test_a_coarse_counter_meters_a_command_shorter_than_its_step(nvml):
    result = meter("sleep", "0.03", LD_LIBRARY_PATH=nvml, COUNTER_WATTS=200, READING_WATTS=200)
    assert result["devices"][1]["watts"] == pytest.approx(200, rel=0.3)
    assert result["basis"] == "modelled"
    assert result["joules"] == pytest.approx(sum(d["joules"] for d in result["devices"]), abs=1e-5)


@pytest.mark.alone
@pytest.mark.parametrize("late", [1, 2])
def test_a_step_that_is_seen_late_does_not_bend_the_power(nvml, late):
    result = meter("sleep", "0.32", LD_LIBRARY_PATH=nvml, COUNTER_WATTS=200, LATE_STEP=late)
    assert result["devices"][1]["watts"] == pytest.approx(200, rel=0.05)


@pytest.mark.parametrize(("reading", "noted"), [(200, False), (20, True)])
def test_the_counter_is_checked_against_the_power_readings(nvml, reading, noted):
    env = {"LD_LIBRARY_PATH": nvml, "COUNTER_WATTS": 200, "READING_WATTS": reading}
    card = meter("sleep", "1.8", **env)["devices"][1]
    assert card["watts"] == pytest.approx(200, rel=0.1)
    assert ("its power readings add up to" in card["method"]) == noted


@pytest.mark.parametrize("counter", [{}, {"COUNTER_WATTS": 0}])
def test_without_a_counter_power_readings_serve_and_without_those_nothing(nvml, counter):
    card = meter("sleep", "0.3", LD_LIBRARY_PATH=nvml, READING_WATTS=70, **counter)["devices"][1]
    assert card["watts"] == pytest.approx(70, rel=0.2) and "power readings" in card["method"]
    result = meter("true", LD_LIBRARY_PATH=nvml, READING_WATTS=0, **counter)
    assert (result["devices"][1]["joules"], result["joules"]) == (None, None)
    assert result["basis"] == "unknown"


def test_the_command_keeps_its_output_and_status():
    done = cases.run([cases.HETMAP, "run", "--energy", "--", "sh", "-c", "echo out; exit 3"])
    assert (done.returncode, done.stdout) == (3, "out\n")
    assert done.stderr.split()[:4] == ["device", "joules", "watts", "cpu"]
    assert cases.run([cases.HETMAP, "run", "--energy", "no-such-program"]).returncode == 127


def test_json_for_the_commands_own_output_file_follows_that_output(tmp_path):
    script = 'echo before; "$0" run --energy=/dev/stdout -- echo during'
    cases.succeed(["sh", "-c", f"({script}) > log", cases.HETMAP], tmp_path)
    assert (tmp_path / "log").read_text().startswith('before\nduring\n{"version": 1')


def test_a_request_to_end_reaches_the_command():
    script = "trap 'exit 7' TERM; kill $PPID; for i in $(seq 200); do sleep 0.05; done"
    done = cases.run([cases.HETMAP, "run", "--energy", "sh", "-c", f"sleep 0.5; {script}"])
    assert done.returncode == 7 and "joules" in done.stderr


def test_the_status_is_kept_under_a_parent_that_ignores_children():
    script = "trap '' CHLD; exec \"$0\" run --energy -- sh -c 'exit 3'"
    assert cases.run(["bash", "-c", script, cases.HETMAP]).returncode == 3


def test_calibration_takes_the_cpus_line_from_its_meter(tmp_path):
    """The made-up package draws 20 W, or 30 W + 10 W for each thread that is kept busy."""
    zone = tmp_path / "tree" / "intel-rapl:0"
    zone.mkdir(parents=True)
    for name, text in ("name", "package-0"), ("max_energy_range_uj", 10**12), ("energy_uj", 0):
        (zone / name).write_text(f"{text}\n")
    env = {"HETMAP_POWERCAP": str(zone.parent), "HETMAP_HOME": str(tmp_path)}
    command = [cases.HETMAP, "calibrate", "--device", "cpu", "--seconds", "0.1", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=os.environ | env, **pipes) as child:
        joules, last = 0, time.monotonic()
        while child.poll() is None:
            busy = len(os.listdir(f"/proc/{child.pid}/task")) - 2
            now = time.monotonic()
            joules, last = joules + (30 + 10 * busy if busy > 0 else 20) * (now - last), now
            (zone / "next").write_text(f"{int(1e6 * joules)}\n")
            (zone / "next").rename(zone / "energy_uj")
            time.sleep(0.002)
        power = json.load(child.stdout)["devices"][0]["power"]
    assert power["basis"] == "measured" and power["idle_watts"] == pytest.approx(20, rel=0.15)
    assert power["base_watts"] + power["watts_per_core"] == pytest.approx(40, rel=0.15)
    method = meter("true", HETMAP_HOME=tmp_path)["devices"][0]["method"]
    assert method.startswith(f"{power['idle_watts']:g} W idle")
