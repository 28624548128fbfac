"""Objectives and power caps in the runtime, beside stand-ins for CUDA and NVML."""

import json
import struct

import cases
import pytest

SIZE = 200_000
# The stand-in's card draws what hetmap assumes of an open one, and more for each warp.
CARD = {"COUNTER_WATTS": 129, "WARP_WATTS": 1.5, "KERNEL_US": 1000, "HETMAP_CPU_WATTS": "8,10,5"}

TEAM = """
#include <omp.h>
#include <stdio.h>
int main(void)
{
    int threads = 0;
    #pragma omp parallel for reduction(+ : threads)
    for (int i = 0; i < 1; i++)
        threads += omp_get_num_threads();
    printf("%d\\n", threads);
}
"""


@pytest.fixture
def metered(user):
    (user.home / "joules").write_bytes(struct.pack("d", 0))
    return user


def test_a_cap_shrinks_every_team_and_one_that_nothing_meets_gives_the_least(tmp_path):
    (tmp_path / "team.c").write_text(TEAM)
    cases.succeed([cases.HETMAP, "cc", "-fopenmp", "team.c", "-o", "team"], tmp_path)

    def run(cap):
        command = [cases.HETMAP, "run", "--cpu-watts", "5,10,20", "--power-cap", cap, "./team"]
        return cases.run(command, tmp_path, {"OMP_NUM_THREADS": 2})

    assert [run(cap).stdout for cap in ("50", "49.9 W", "30")] == ["2\n", "1\n", "1\n"]
    refused = run("29")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "the least possible is 30 W" in refused.stderr


@pytest.mark.alone
def test_a_kernel_is_widened_up_to_the_cap_and_remembered(metered):
    metered.steps("cuda", SIZE, "2s", HETMAP_POWER_CAP=300, **CARD)
    ((warps, watts),) = metered.sql("SELECT warps, watts FROM draws")
    true_watts = 129 + 1.5 * warps ** (2 / 3)
    assert watts == pytest.approx(true_watts, rel=0.2)
    assert 220 < true_watts + 15 < 1.15 * 300


def test_a_cap_with_no_room_for_the_card_keeps_it_closed(metered):
    ((on_host, steps),) = metered.steps("cpu,cuda", SIZE, 60, HETMAP_POWER_CAP=150, **CARD)
    assert on_host == steps and metered.stats()["devices"] == []
    done = cases.run(
        [metered.built / "steps", SIZE, 1],
        metered.home,
        metered.settings("cuda") | CARD | {"HETMAP_POWER_CAP": 150},
    )
    assert done.returncode == 1 and "the least possible is 156 W" in done.stderr


def test_a_faster_card_loses_on_energy_if_it_draws_enough(metered):
    for device in "cpu", "cuda":
        metered.steps(device, SIZE, 20, KERNEL_US=200)
    metered.trust_samples()
    metered.sql(
        "INSERT INTO draws SELECT kernel, device, 12, 6250, 1e6, 1e9 FROM samples WHERE lanes = 132"
    )
    shares = {}
    for objective in "time", "energy":
        phases = metered.steps("cpu,cuda", SIZE, "100c", HETMAP_OBJECTIVE=objective, KERNEL_US=200)
        shares[objective] = phases[0][0] / phases[0][1]
    assert shares["energy"] > 0.9 > shares["time"]


@pytest.mark.alone
@pytest.mark.parametrize(("steps", "opened"), [("140c", False), ("300c", True)])
def test_the_meter_is_not_opened_for_a_loop_that_is_about_to_end(metered, steps, opened):
    (metered.home / "unopened").touch()
    card = CARD | {"KERNEL_US": 5000, "WARP_WATTS": 0.01}
    metered.steps(
        "cpu,cuda", 5 * SIZE, steps, HETMAP_OBJECTIVE="energy", HETMAP_SHARE="off", **card
    )
    assert (metered.home / "unopened").exists() != opened


@pytest.mark.alone
def test_calibration_finds_the_cards_power_and_split_takes_a_loops_history(metered):
    env = metered.settings("auto") | CARD | {"COUNTER_WATTS": 50, "HETMAP_POWERCAP": "/nonexistent"}
    calibrate = [cases.HETMAP, "calibrate", "--device", "cuda", "--seconds", "1", "--json"]
    done = cases.run(calibrate, metered.home, env)
    cpu, card = (device["power"] for device in json.loads(done.stdout)["devices"])
    assert (cpu["basis"], card["basis"]) == ("assumed", "measured")
    assert card["idle_watts"] == pytest.approx(50, rel=0.2)
    assert card["sleep_watts"] == pytest.approx(1.5, rel=0.35)

    metered.steps("cpu", SIZE, 10)
    (name,) = {kernel["name"] for kernel in metered.kernels()}
    assert "once with --device cuda" in metered.hetmap("split", "--loop", name).stderr
    metered.steps("cuda", SIZE, 10, KERNEL_US=5000)
    times = {k["device"][:3]: k["most_s"] for k in metered.kernels()}
    best = metered.json("split", "--loop", name, "--resident")
    assert best["seconds"] == pytest.approx(1 / (1 / times["cud"] + 1 / times["cpu"]), rel=0.1)
    assert "no loop 'other.c:1'" in metered.hetmap("split", "--loop", "other.c:1").stderr


def test_tune_keeps_a_plan_for_each_objective(metered):
    env = metered.settings("auto") | CARD | {"KERNEL_US": 20}
    command = ["--json", "--device", "cuda", "--", metered.built / "steps", SIZE, 30]
    results = [
        json.loads(cases.run([cases.HETMAP, "tune", *goal, *command], metered.home, env).stdout)
        for goal in ([], ["--objective", "edp"])
    ]
    assert results[0]["plan"] != results[1]["plan"]
    assert results[0]["runs"][-1]["metered_joules"] is None
    plan = results[1]["runs"][-1]
    assert plan["metered_joules"] > 129 * plan["measured_s"] and plan["predicted_joules"] > 0


def test_tune_times_short_runs_with_no_meter_open_and_records_the_power_of_starting(metered):
    env = metered.settings("auto") | CARD | {"KERNEL_US": 20}
    script = f'grep -q libnvidia-ml /proc/$PPID/maps; echo $? >> closed; exec "$0" {SIZE} 30'
    options = ["--objective", "energy", "--device", "cuda", "--record", "p.json"]
    command = [cases.HETMAP, "tune", *options, "--", "sh", "-c", script, metered.built / "steps"]
    done = cases.run(command, metered.home, env)
    assert done.returncode == 0, done.stderr
    verbs = [line.split()[0] for line in done.stderr.splitlines() if "... " in line]
    seen = set(zip(verbs, (metered.home / "closed").read_text().split(), strict=True))
    assert seen == {("recording", "1"), ("metering", "0"), ("running", "1")}
    card = json.loads((metered.home / "p.json").read_text())["devices"][1]
    assert card["idle_watts"] < card["startup_watts"] == 129 < card["watts"]


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("HETMAP_OBJECTIVE", "speed", "time, energy, edp or ed2p"),
        ("HETMAP_POWER_CAP", "-5", "a number of watts"),
        ("HETMAP_SHARE", "2", "above 0 and below 1"),
        ("HETMAP_SHARE", "0.5", "needs one device"),
    ],
)
def test_bad_settings_stop_the_program(user, variable, value, message):
    done = cases.run([user.built / "steps", 10, 1], user.home, {variable: value})
    assert (done.returncode, done.stdout) == (1, "") and message in done.stderr


def test_the_laws_fit_the_samples_of_a_real_card():
    samples = (cases.ROOT / "tests" / "profiles" / "power-samples.txt").read_text()
    table = cases.succeed([cases.BUILD / "asan" / "bench" / "power-laws", "score"], input=samples)
    rows = [line.replace("%", "").split() for line in table.splitlines() if " total " in line]
    assert len(rows) == 3
    for _, _, _, tested, power, _, energy, one_sample in rows:
        assert int(tested) >= 30 and float(power) <= 5 and float(energy) <= 10
        assert float(one_sample) >= 85


def test_a_small_launchs_reading_does_not_hold_a_large_one_back(metered):
    for size in 256, SIZE:
        metered.steps("cuda", size, "0.6s", HETMAP_POWER_CAP=2000, **CARD)
    assert metered.sql("SELECT max(warps) FROM draws") == [(SIZE // 256 * 8 + 8,)]
