"""What `hetmap tune` makes of runs that differ, beside a stand-in for CUDA."""

import json
import re

import cases


def tune(user, naps):
    """A brief loop, and then a second's sleep wherever the shell's test `naps` holds."""
    script = f'touch enough; if [ {naps} ]; then rm enough; fi; exec "$0" 1000 3 perhaps nap'
    command = [cases.HETMAP, "tune", "--json", "--device", "cuda", "--", "sh", "-c", script]
    done = cases.run([*command, user.built / "steps"], user.home, user.settings("auto"))
    assert done.returncode == 0, done.stderr
    return {run["name"]: run for run in json.loads(done.stdout)["runs"]}, done.stderr


def test_a_recorded_mapping_is_predicted_with_its_own_time_outside_loops(user):
    runs, _ = tune(user, '-n "$HETMAP_RECORD" -a "$HETMAP_DEVICE" != cpu')
    assert (
        runs["plan"]["predicted_s"] == runs["cpu"]["predicted_s"] < runs["cuda0"]["predicted_s"] / 2
    )


def test_a_plan_that_loses_takes_turns_again_with_the_device_that_replaces_it(user):
    runs, progress = tune(user, '-z "$HETMAP_RECORD" -a "$HETMAP_DEVICE" != cuda0')
    _, later = progress.split("the plan lost to cuda0 alone")
    assert re.findall(r"running (.*)\.\.\.", later)[:4] == ["on cuda0", "the plan"] * 2
    assert runs["plan"]["predicted_s"] == runs["cuda0"]["predicted_s"]
