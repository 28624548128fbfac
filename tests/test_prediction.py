"""Choices made from the history, the learnt models and outside load.

The stand-in GPU is a hundred times faster or slower than the host, so that no choice is close.
"""

import json
import os
import subprocess
import sys

import cases
import pytest

AUTO = "cpu,cuda"
SMALL, LARGE = 20000, 300000


def test_a_second_run_at_a_new_size_goes_straight_to_the_device(user):
    ((first, _),) = user.steps(AUTO, LARGE, 300, HETMAP_HISTORY=0)
    user.steps("cpu", SMALL, 300)
    user.steps("cuda", SMALL, 300)
    user.sql("UPDATE runs SET touch_share = 0")  # which only an automatic run can tell
    user.trust_samples()
    assert first >= 2
    assert min(user.steps(AUTO, LARGE + i, 300)[0][0] for i in range(3)) == 0


def test_a_first_run_starts_the_device_sooner_if_it_can_count_its_steps(user):
    def started_ms(steps):
        user.steps(AUTO, SMALL, steps, HETMAP_HISTORY=0)
        return user.stats()["devices"][0]["started_ms"]

    assert 2 * min(started_ms("3000c") for _ in range(3)) < started_ms("3000")


def test_a_known_run_starts_the_device_at_its_first_loop(user):
    def fill_starts_device(*words):
        user.steps(AUTO, LARGE, "fill", "perhaps", *words)
        return user.stats()["devices"] != []

    user.steps(AUTO, LARGE, "fill", "perhaps", 300)
    (user.home / "enough").touch()
    assert not fill_starts_device(301)
    assert fill_starts_device(300)


@pytest.mark.parametrize(("serial", "filler"), [([], "cuda0"), (["nap"], "cpu")])
def test_a_known_run_fills_on_the_device_unless_serial_code_follows(user, serial, filler):
    for _ in range(2):
        user.steps(AUTO, LARGE, "fill", *serial, 300)
    assert list(user.stats()["kernels"][2]["launches"]) == [filler]


def test_a_record_does_not_send_arrays_that_nothing_has_used(user):
    user.steps("cuda", 1 << 22, "fill", "fill", HETMAP_RECORD="record.json")
    launches = json.loads((user.home / "record.json").read_text())["launches"]
    first, second = (launch for launch in launches if launch["kernel"] != "host")
    assert first["reads"] == [] and second["reads"] == second["writes"] == first["writes"] != []


def test_the_driver_alone_is_told_to_make_one_queue(user):
    def seen(**env):
        user.steps("cuda", SMALL, 1, SHOW_QUEUES=1, **env)
        return (user.home / "queues").read_text()

    assert seen() == "1 hidden"
    assert seen(CUDA_DEVICE_MAX_CONNECTIONS=4) == "4 set"


def test_an_automatic_run_tells_how_long_it_was_and_what_touches_cost(user):
    user.steps(AUTO, SMALL, "1s")
    ((steps, touch_share),) = user.sql("SELECT steps, touch_share FROM runs")
    assert steps == pytest.approx(sum(user.stats()["kernels"][0]["launches"].values()))
    assert 0 <= touch_share < 0.1


def test_a_device_that_is_known_to_lose_is_not_started(user):
    user.steps("cuda", SMALL, 4, KERNEL_US=300000)
    user.steps(AUTO, SMALL, "1s")
    assert user.stats()["devices"] == []
    user.steps(AUTO, SMALL, "1s", HETMAP_HISTORY=0)
    assert [device["name"] for device in user.stats()["devices"]] == ["cuda0"]


def test_a_misjudged_device_is_tried_again_in_time(user):
    user.steps("cuda", SMALL, 4, KERNEL_US=300000)
    user.steps(AUTO, SMALL, "0.5s")
    assert user.stats()["devices"] == []
    assert user.sql("SELECT age_s > 0 FROM samples WHERE device LIKE 'cuda%'") == [(True,)]
    user.sql("UPDATE samples SET age_s = 19.9 WHERE device LIKE 'cuda%'")
    assert share_on_host(user.steps(AUTO, SMALL, "2s", "0.2s")[-1]) < 0.1
    assert user.kernels()[-1]["least_s"] < 0.1


def test_a_short_run_after_a_long_one_does_not_start_the_device(user):
    user.steps(AUTO, SMALL, 3000)
    assert user.steps(AUTO, SMALL, 8) == [(8, 8)]
    assert user.stats()["devices"] == []


def test_a_passing_stall_is_not_multiplied_by_the_steps_to_come(user):
    def stalled_run_starts_device():
        user.sql("UPDATE samples SET seconds = 1e-5, launches = 5 WHERE device LIKE 'cpu%'")
        user.sql("UPDATE runs SET steps = 3000, earlier_steps = 3000")
        user.steps(AUTO, SMALL, 20)
        return user.stats()["devices"] != []

    user.steps("cpu", SMALL, 20)
    user.sql("UPDATE runs SET touch_share = 0")
    assert not all(stalled_run_starts_device() for _ in range(3))


def run_after_a_slow_lone_launch(user, size, steps):
    """Returns whether the host had any part in the run."""
    user.hetmap("history", "clear")
    user.steps("cpu", size, 1)
    user.sql("UPDATE samples SET seconds = 0.5")
    user.steps("cuda", size, "slices", steps)
    user.sql("UPDATE runs SET touch_share = 0, steps = ?1, earlier_steps = ?1", steps)
    return user.steps(AUTO, size, "slices", steps) != [(0, steps)]


def test_a_lone_launch_needs_no_check_if_the_model_agrees_that_much_is_saved(user):
    assert not all(run_after_a_slow_lone_launch(user, 2 * LARGE, 300) for _ in range(3))


def test_a_lone_launch_is_checked_if_the_model_finds_the_run_short(user):
    assert run_after_a_slow_lone_launch(user, 2 * LARGE, 4)


def test_another_card_under_the_same_name_is_judged_afresh(user):
    user.steps(AUTO, SMALL, 3000)
    slow = user.steps(AUTO, SMALL, 20, 100, 100, CARD="Slow", KERNEL_US=300000)
    assert slow[-1][0] >= 95
    assert user.json("history")["devices"][1]["key"] == "cuda Slow"


def test_calibration_keeps_an_unseen_kernel_off_a_slow_device(user):
    env = user.settings("auto") | {"KERNEL_US": 300000}
    done = cases.run([cases.HETMAP, "calibrate", "--device", "cuda", "--seconds", 1], env=env)
    assert done.returncode == 0, done.stderr
    user.steps(AUTO, SMALL, "1s")
    assert user.stats()["devices"] == []


def test_calibration_measures_a_real_device(user):
    done = user.hetmap("calibrate", "--device", "opencl", "--seconds", "1")
    assert done.returncode == 0, done.stderr
    assert "opencl0: timing start-up and copies\n" in done.stderr
    assert "copy from" in done.stdout
    cpu, device = user.json("history")["devices"]
    for key in (
        "launch_s",
        "float_operations_per_s",
        "double_operations_per_s",
        "memory_bytes_per_s",
    ):
        assert min(cpu[key], device[key]) > 0
    assert min(device["trained_on"], device["startup_s"]) > 0
    assert "trained_on" in cpu or "kept its cores busy" in done.stderr
    assert [link["direction"] for link in device["links"]] == ["to", "from"]
    assert all(link["latency_s"] < 1 < link["bytes_per_s"] for link in device["links"])
    assert user.kernels() == []


def test_the_score_holds_out_whole_programs(user):
    assert "no loop has been timed at one size on both" in user.hetmap("history", "score").stderr
    for size in SMALL, LARGE:
        user.steps("cpu", size, 8)
        user.steps("cuda", size, 4, KERNEL_US=10**6 * (size == LARGE))
    user.trust_samples()
    (score,) = user.json("history", "score")["devices"]
    assert (score["cases"], score["cpu"]["right"], score["device"]["right"]) == (2, 1, 1)
    assert score["both"] == score["defaults"]  # there is nothing else to learn from
    assert "always the device" in user.hetmap("history", "score").stdout


def share_on_host(phase):
    return phase[0] / phase[1]


def test_launches_that_wait_leave_a_shared_device_and_return(user):
    words = ["sum", "1s", "0.2s", "crowd", "0.1s", "0.3s", "leave", "3s", "0.2s"]
    _, alone, _, shared, _, again = user.steps(AUTO, SMALL // 4, *words, TURN_US=20000)
    assert share_on_host(alone) < 0.1
    assert share_on_host(shared) > 0.9
    assert share_on_host(again) < 0.1
    assert user.stats()["devices"][0]["outside_wait_us"] > 0


def test_queued_launches_stay_on_a_shared_device(user):
    """Each that is timed seems slower than the host, but together they are far faster."""
    _, shared = user.steps(AUTO, SMALL, "crowd", "1.5s", "0.5s", TURN_US=20000, KERNEL_US=1)
    assert share_on_host(shared) < 0.1


@pytest.mark.alone  # a turn lasts 2 ms, which another test could take from it
def test_a_card_that_lingers_with_its_last_user_is_seen_to_be_shared(user):
    words = ["sum", "1s", "crowd", "1s", "0.5s"]
    phases = user.steps(AUTO, 5 * SMALL, *words, TURN_US=20000, KERNEL_US=100, LINGERS=1)
    assert user.stats()["devices"][0]["outside_wait_us"] > 0
    assert share_on_host(phases[-1]) < 0.1  # many launches fit in one turn


def test_load_on_the_cores_is_seen_and_its_times_are_not_trusted(user):
    spin = [sys.executable, "-c", "while True: pass"]
    spinners = [subprocess.Popen(spin) for _ in range(2 * len(os.sched_getaffinity(0)))]
    try:
        user.steps("cpu", SMALL, "0.5s")
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()
    assert user.stats()["outside_cores"] >= 1
    assert user.sql("SELECT launches FROM samples") == [(1,)]
