"""`hetmap split`: its model files, its output and its refusals."""

import json
import math

import cases
import pytest

EXAMPLE = cases.ROOT / "examples" / "split.json"
HETMAP = cases.BUILD / "asan" / "bin" / "hetmap"


def model(**changes):
    """The example, where `gpu__alpha=None` removes a member."""
    whole = json.loads(EXAMPLE.read_text())
    for name, value in changes.items():
        *outer, key = name.split("__")
        (whole[outer[0]] if outer else whole)[key] = value
    return whole


def split(content, *options):
    text = content if isinstance(content, str) else json.dumps(content, indent=1)
    return cases.run([HETMAP, "split", "-", *options], input=text)


def chosen(content, *options):
    done = split(content, "--json", *options)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def test_for_time_both_sides_finish_together():
    best = chosen(model())
    assert (best["cores"], best["blocks"], best["warps"]) == (16, 15, 32)
    assert best["seconds"] == pytest.approx((1 - best["gpu_share"]) * 9000 * 0.45 / 16)
    copy_s = 2 * 1.31e-5 + best["gpu_share"] * 9000 * 72000 / 2.2e9
    assert best["seconds"] == pytest.approx(copy_s + best["gpu_share"] * 9000 * 1.4 / 480)


def test_a_cap_binds_and_one_that_nothing_meets_gives_the_least():
    free, capped = chosen(model()), chosen(model(), "--power-cap", "150")
    assert free["watts"] > 150 >= capped["watts"] and capped["seconds"] > free["seconds"]
    done = split(model(), "--power-cap=60")
    assert (done.returncode, done.stdout) == (1, "")
    assert "the least possible is 60.5 W" in done.stderr
    assert chosen(model(), "--power-cap", "60.5")["gpu_share"] == 0


def test_the_table_sets_each_device_alone_beside_the_best():
    rows = cases.succeed([HETMAP, "split", EXAMPLE, "--power-cap", "70"]).splitlines()
    assert rows[0].startswith("modelled")
    assert rows[1].split()[:5] == ["best", "4", "-", "-", "0.00%"]
    assert rows[2].startswith("gpu only needs 99.28")


def test_warps_beyond_saturation_are_not_used():
    assert chosen(model(gpu__saturation_warps=8))["warps"] == 8


def test_samples_stand_in_for_coefficients():
    def watts(b, w, alpha):
        return 66.5 + 0.193 * b + (0.001 + 0.268 * b) * alpha * math.sqrt(w)

    sampled = model()
    sampled["cpu"] = {"cores": 16, "seconds_per_item": 0.45, "idle_watts": 32}
    sampled["cpu"]["samples"] = [{"cores": n, "watts": 38 + 2.5 * n} for n in (1, 2)]
    sampled["gpu"] = {"blocks": 15, "warps": 32, "idle_watts": 20, "law": "sqrt"}
    sampled["gpu"]["one_sample"] = {"blocks": 4, "warps": 9, "watts": watts(4, 9, 2.2)}
    sampled["gpu"]["samples"] = [
        {"blocks": b, "warps": w, "watts": watts(b, w, 1), "items_per_s": b * w / 1.4}
        for b in (1, 15)
        for w in (1, 18, 30)
    ]
    for options in ["--objective", "energy"], ["--objective", "edp", "--power-cap", "140"]:
        assert chosen(sampled, *options) == pytest.approx(chosen(model(), *options))


ONE_ROW = [{"blocks": 1, "warps": w, "watts": 70} for w in (1, 2)]
NO_LAW = dict.fromkeys(
    f"gpu__{key}"
    for key in ("base_watts", "watts_per_block", "watts_per_warp", "watts_per_warp_block")
)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (model(version=2), "version 2 is newer"),
        (model(format="hetmap-profile"), 'not "hetmap-split"'),
        (model(link=None), '"link"'),
        (model(items=0), 'standard input:4: "items" must be above 0'),
        (model(cpu__cores=2.5), '"cores" must be a whole number'),
        (model(cpu__base_watts=-1), '"base_watts" is negative'),
        (model(gpu__seconds_per_item="fast"), '"seconds_per_item" must be a number'),
        (model(gpu__blocks=10**6), "cores times blocks times warps is above"),
        (model(gpu__samples=ONE_ROW), '"base_watts" is also fitted'),
        (model(gpu__samples=ONE_ROW, gpu__law="sqrt", **NO_LAW), "two numbers of blocks"),
        (model(gpu__samples=ONE_ROW[:1], **NO_LAW), "two different totals"),
        (model(gpu__law="cube"), '"law" must be'),
        (model(gpu__law="total"), 'the total law has no "watts_per_block"'),
        (model(gpu__samples=[3]), "a sample must be an object"),
        (model(gpu__alpha=None, gpu__one_sample=ONE_ROW[0] | {"watts": 9}), "9 W is less than"),
        (json.dumps(model())[:200], "standard input:1"),
    ],
)
def test_a_bad_model_is_refused_with_place_and_cause(content, message):
    done = split(content)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr


@pytest.mark.parametrize("options", [["--objective", "speed"], ["--power-cap", "lots"], ["more"]])
def test_bad_usage(options):
    done = cases.run([HETMAP, "split", EXAMPLE, *options])
    assert done.returncode == 2 and options[-1] in done.stderr
