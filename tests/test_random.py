"""Random programs print what they do under gcc."""

import sys

import cases
from random_programs import building, checking

SEEDS = range(16)


def test_output_equals_gccs(tmp_path):
    assert building.build(SEEDS, tmp_path) == []
    (manifest,) = tmp_path.glob("*.json")
    for device in "opencl", "cpu,opencl":
        outcome = checking.check(manifest, device)
        assert (outcome.seeds, outcome.failures, outcome.complaints) == (len(SEEDS), {}, [])
        # Given the choice, hetmap may keep all loops as short as these on the host.
        assert outcome.offloaded["all"] > 0 or device != "opencl"


def test_a_seed_always_gives_the_same_text():
    command = [sys.executable, cases.ROOT / "tests" / "random_programs", "show", "0:200"]
    first, second = (cases.succeed(command, env={"PYTHONHASHSEED": salt}) for salt in (1, 2))
    assert first == second
