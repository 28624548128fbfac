"""`hetmap plan` as a user sees it, under the sanitizers."""

import itertools
import json
import random
import shutil

import cases
import pytest

HETMAP = cases.BUILD / "asan" / "bin" / "hetmap"
TWO, THREE, SHARED = (
    cases.ROOT / "tests" / "profiles" / f"{name}.json"
    for name in ("two-devices", "three-devices", "shared-reads")
)


def plan(profile, *options):
    """The profile is a path, or a value or text that goes to standard input."""
    if isinstance(profile, dict):
        profile = json.dumps(profile)
    if isinstance(profile, str):
        return cases.run([HETMAP, "plan", "-", *options], input=profile)
    return cases.run([HETMAP, "plan", profile, *options])


def printed(profile, *options):
    done = plan(profile, *options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def solved(profile, *options):
    return json.loads(printed(profile, "--json", *options))


def refusal(profile, *options, status=1):
    done = plan(profile, *options)
    assert (done.returncode, done.stdout) == (status, "")
    assert done.stderr.startswith("hetmap") and "Sanitizer" not in done.stderr
    return done.stderr


def launch(seconds, reads="", writes="", kernel="k"):
    return {"kernel": kernel, "seconds": seconds, "reads": list(reads), "writes": list(writes)}


def profile_of(devices, launches, buffers="", latency_s=1.0):
    return {
        "format": "hetmap-profile",
        "version": 1,
        "devices": [{"name": name} for name in devices],
        "links": [
            {"from": a, "to": b, "latency_s": latency_s}
            for a, b in itertools.permutations(devices, 2)
        ],
        "buffers": [{"name": name, "bytes": 10} for name in buffers],
        "launches": launches,
    }


def random_profile(seed, devices, count, buffers, times, latency_s=1.0):
    rng = random.Random(seed)
    launches = [
        launch(
            {device: rng.choice(times) for device in devices},
            rng.sample(buffers, 2),
            rng.sample(buffers, rng.randint(0, 1)),
        )
        for _ in range(count)
    ]
    return profile_of(devices, launches, buffers, latency_s)


def cost_of(profile, mapping):
    """The rules for time, where links have latency alone and buffers start on the first device."""
    latency_s = {(link["from"], link["to"]): link["latency_s"] for link in profile["links"]}
    room = {device["name"]: device.get("memory_bytes") for device in profile["devices"]}
    size = {buffer["name"]: buffer["bytes"] for buffer in profile["buffers"]}
    valid = {name: {profile["devices"][0]["name"]} for name in size}
    cost = 0
    for step, device in zip(profile["launches"], mapping, strict=True):
        cost += step["seconds"][device]
        for name in step["reads"]:
            cost += min(latency_s.get((source, device), 0) for source in valid[name])
            valid[name].add(device)
        for name in step["writes"]:
            valid[name] = {device}
        held = (size[name] for name in size if device in valid[name])
        if room[device] is not None and sum(held) > room[device]:
            return float("inf")
    return cost


def brute_force(profile):
    """The first of the best mappings."""
    names = [device["name"] for device in profile["devices"]]
    mappings = itertools.product(names, repeat=len(profile["launches"]))
    return list(min(mappings, key=lambda mapping: cost_of(profile, mapping)))


@pytest.mark.parametrize(
    ("profile", "solver", "cost", "mapping"),
    [
        (TWO, "greedy", 15, "cpu cpu cpu"),
        (TWO, "lookahead", 14, "gpu gpu gpu"),
        (TWO, "exact", 14, "gpu gpu gpu"),
        (TWO, "mip", 14, "gpu gpu gpu"),
        (THREE, "only:A", 16, "A A A A A"),
        (THREE, "only:B", 14, "B B B B B"),
        (THREE, "only:C", 13, "C C C C C"),
        (THREE, "greedy", 13, "A A A B B"),
        (THREE, "lookahead", 12, "B C C C C"),
        (THREE, "exact", 9, "A C C C C"),
        (THREE, "mip", 9, "A C C C C"),
    ],
)
def test_albayraks_tables(profile, solver, cost, mapping):
    result = solved(profile, "--solver", solver)
    assert (result["cost"], result["mapping"]) == (cost, mapping.split())
    assert result["optimal"] == (solver in ("exact", "mip")) == (result["lower_bound"] == cost)


@pytest.mark.parametrize("solver", ["exact", "mip"])
@pytest.mark.parametrize("devices", ["AB", "ABC"])
def test_ties_go_to_the_first_device(solver, devices):
    for seed in range(10):
        profile = random_profile(seed, devices, 5, "xyz", [0, 1, 2, 3])
        assert solved(profile, "--solver", solver)["mapping"] == brute_force(profile)


@pytest.mark.parametrize("solver", ["exact", "mip"])
@pytest.mark.parametrize("devices", ["AB", "ABC"])
def test_microseconds_count_beside_prohibitive_times(solver, devices):
    for seed in range(10):
        times = [1e-6, 2e-6, 3e-6, 5e-6, 7e-6, 1e12]
        profile = random_profile(seed, devices, 5, "xyz", times, 1e-6)
        profile["links"][-1]["latency_s"] = 1e15 if seed % 2 else 1e-6
        result = solved(profile, "--solver", solver)
        assert result["optimal"]
        assert result["cost"] == pytest.approx(cost_of(profile, brute_force(profile)), rel=1e-9)


def test_prohibitive_times_leave_a_long_profile_its_proof():
    profile = random_profile(1, "AB", 4000, list(map(str, range(40))), [1e-6, 2e-6, 5e-6], 1e-6)
    for step in profile["launches"][::7]:
        step["seconds"]["B"] = 1e20
    result = solved(profile)
    assert result["optimal"]
    for step in profile["launches"][::7]:
        del step["seconds"]["B"]
    assert result["cost"] == pytest.approx(solved(profile)["cost"], rel=1e-9)


def test_a_profile_too_large_to_prove_gets_a_good_mapping_and_a_true_bound():
    """Its parts share no buffer, so their optima add up, but they are interleaved."""
    part = random_profile(5, "ABC", 6, "xyz", [1, 2, 3, 4])
    copies = range(4000)

    def own(names, copy):
        return [f"{name}{copy}" for name in names]

    whole = profile_of(
        "ABC",
        [
            launch(step["seconds"], own(step["reads"], copy), own(step["writes"], copy))
            for step in part["launches"]
            for copy in copies
        ],
        [name for copy in copies for name in own("xyz", copy)],
    )
    optimum = len(copies) * cost_of(part, brute_force(part))
    result = solved(whole)
    assert not result["optimal"]
    assert 0.7 * optimum <= result["lower_bound"] <= optimum <= result["cost"] <= 1.1 * optimum
    assert result["cost"] == cost_of(whole, result["mapping"])


def test_start_ups_that_pay_back_slowly_are_made_and_no_others():
    buffers = list(map(str, range(2000)))
    profile = random_profile(1, "ABCD", 2000, buffers, [1, 2, 9], 0.01)
    for device, startup_s in zip(profile["devices"], [0, 300, 300, 1e5], strict=True):
        device["startup_s"] = startup_s
    assert set(solved(profile)["mapping"]) == set("ABC")


@pytest.mark.parametrize(
    ("steps", "ahead", "on_host"),
    [(1000, None, 149), (1000, 998, 40), (250, None, 149), (250, 248, 250)],
)
def test_the_online_policy_knows_only_the_steps_that_the_run_counted(steps, ahead, on_host):
    profile = profile_of("AB", [launch({"A": 1.01e-3, "B": 1e-5}) for _ in range(steps)])
    profile["devices"][1]["startup_s"] = 0.2985
    profile["launches"][1]["ahead"] = ahead
    mapping = solved(profile, "--solver", "online")["mapping"]
    assert mapping == ["A"] * on_host + ["B"] * (steps - on_host)


@pytest.mark.parametrize("solver", ["exact", "mip", "greedy", "lookahead", "online"])
def test_memory_sizes_are_kept(solver):
    profile = random_profile(2, "AB", 8, "wxyz", [1, 9])
    free = solved(profile)["cost"]
    profile["devices"][1]["memory_bytes"] = 20
    result = solved(profile, "--solver", solver)
    optimum = cost_of(profile, brute_force(profile))
    assert free < optimum <= result["cost"] == cost_of(profile, result["mapping"])
    assert result["lower_bound"] <= optimum
    assert result["optimal"] or solver not in ("exact", "mip")


@pytest.mark.parametrize("solver", ["exact", "mip", "greedy", "only:B"])
def test_nothing_fits(solver):
    profile = profile_of("AB", [launch({"B": 1}, "x")], "x")
    profile["devices"][1]["memory_bytes"] = 9
    assert "fits the devices' memory" in refusal(profile, "--solver", solver)


@pytest.mark.parametrize(
    ("profile", "cost"),
    [
        (profile_of("AB", []), 0),
        (profile_of("A", [launch({"A": 2})]), 2),
        (profile_of("AB", [launch({"A": 0, "B": 0}, "x")], "x", 0), 0),
        (profile_of("AB", [launch({"B": 2}, "xx", "xx")], "x"), 3),
        (profile_of("AB", [launch({"A": None, "B": 2})]), 2),
        (profile_of(list(map(str, range(64))), [launch({"0": 9, "63": 1}, "x")], "x"), 2),
    ],
    ids=["no launches", "one device", "all free", "a buffer twice", "null", "64 devices"],
)
def test_extreme_shapes(profile, cost):
    lean = {key: value for key, value in profile.items() if value or key == "launches"}
    rows = {row["solver"]: row for row in solved(lean, "--compare")["solvers"]}
    assert [rows[name]["cost"] for name in ("greedy", "lookahead", "mip", "exact")] == [cost] * 4


def test_keys_come_in_any_order():
    profile = json.loads(SHARED.read_text())
    assert solved(json.dumps(profile, sort_keys=True)) == solved(SHARED)
    assert solved(dict(reversed(profile.items()))) == solved(SHARED)


def test_odd_names_survive_and_never_reach_the_terminal(tmp_path):
    names = ['a "b"\\', "g\x1b[2Jü\n"]
    profile = profile_of(names, [launch({names[1]: 1}, kernel="\x1b%s")])
    assert solved(profile, "--solver", "mip")["mapping"] == names[1:]
    assert "\x1b" not in printed(profile, "--merged", tmp_path / "again.json")
    assert solved(tmp_path / "again.json")["mapping"] == names[1:]
    assert "\x1b" not in refusal(profile_of("A", [launch({names[1]: 1})]))


def test_per_kernel():
    profile = profile_of("AB", [launch({"A": 1, "B": 3}), launch({"A": 9, "B": 1})])
    assert solved(profile)["mapping"] == ["A", "B"]
    assert solved(profile, "--per-kernel")["mapping"] == ["B", "B"]
    profile = profile_of("AB", [launch({"A": 1}), launch({"B": 1})])
    assert 'no one device can run all launches of "k"' in refusal(profile, "--per-kernel")


def test_start_up_and_transfer_scale():
    assert solved(TWO, "--transfer-scale", "0")["cost"] == 12
    assert solved(TWO, "--transfer-scale=2")["mapping"] == ["cpu"] * 3
    profile = json.loads(TWO.read_text())
    for startup_s, cost in (0.5, 14.5), (2, 15):
        profile["devices"][1]["startup_s"] = startup_s
        assert solved(profile)["cost"] == cost


def test_products_choose_between_the_fastest_and_the_thriftiest():
    watts = {"fast": 100, "even": 30, "brisk": 60, "frugal": 5}
    profile = {
        "format": "hetmap-profile",
        "version": 1,
        "devices": [{"name": name, "watts": w} for name, w in watts.items()],
        "links": [{"from": a, "to": b, "latency_s": 0} for a in watts for b in watts if a != b],
        "buffers": [],
        "launches": [
            {"kernel": "k", "seconds": {"fast": 1, "even": 1.5, "brisk": 1.15, "frugal": 6}}
        ],
    }
    best = {"time": "fast", "energy": "frugal", "edp": "even", "ED2P": "brisk"}
    for objective, device in best.items():
        result = solved(profile, "--objective", objective)
        assert (result["mapping"], result["optimal"]) == ([device], True)
    assert "cost 67.5 J s," in printed(profile, "--objective", "edp")
    assert solved(profile, "--power-cap", "59 W")["mapping"] == ["even"]
    assert "the least possible is 5 W" in refusal(profile, "--power-cap", "4")
    assert '"fast" draws more' in refusal(profile, "--power-cap", "60", "--solver", "only:fast")
    assert "linear" in refusal(profile, "--objective", "edp", "--lp", "-", status=2)
    assert solved(profile, "--objective", "edp", "--sweep")["sweep"][0]["best_single"] == 67.5


def test_energy():
    profile = profile_of("AB", [launch({"B": 2}, "x")], "x")
    energy = ["--objective", "energy"]
    assert '"A" has no "watts"' in refusal(profile, *energy)
    profile["devices"] = [{"name": "A", "watts": 10}, {"name": "B", "watts": 20}]
    profile["links"][0]["watts"] = 5
    assert "cost 45 J" in printed(profile, *energy)
    assert solved(profile, *energy, "--power-exponent", "2")["cost"] == 2 * 400 + 25
    profile["devices"][0]["idle_watts"] = 3
    profile["devices"][1]["idle_watts"] = 4
    assert solved(profile, *energy)["cost"] == 45 + 3 * 3 + 4 * 1
    assert "too large" in refusal(profile, *energy, "--power-exponent", "900")


def test_a_start_up_draws_the_devices_watts_unless_it_has_its_own(tmp_path):
    profile = profile_of("AB", [launch({"A": 10, "B": 1})])
    profile["devices"] = [{"name": "A", "watts": 10}, {"name": "B", "watts": 40, "startup_s": 2}]
    energy = ["--objective", "energy"]
    assert solved(profile, *energy)["mapping"] == ["A"]
    assert solved(profile, *energy, "--solver", "only:B")["cost"] == 3 * 40
    profile["devices"][1]["startup_watts"] = 15
    assert solved(profile, *energy, "--merged", tmp_path / "copy.json")["cost"] == 2 * 15 + 40
    assert solved(tmp_path / "copy.json", *energy)["mapping"] == ["B"]
    assert solved(profile, "--power-cap", "40")["mapping"] == ["B"]
    profile["devices"][1]["startup_watts"] = 41
    assert solved(profile, "--power-cap", "40")["mapping"] == ["A"]


def test_a_mip_out_of_time_still_gives_a_mapping_and_a_bound():
    profile = random_profile(1, "ABC", 300, "uvwxyz", [1, 2, 3, 4])
    result = solved(profile, "--solver", "mip", "--time-limit", "0")
    assert result["lower_bound"] < result["cost"] == cost_of(profile, result["mapping"])
    assert not result["optimal"]


def test_only_the_mip_needs_its_helper(tmp_path):
    (tmp_path / "bin").mkdir()
    alone = shutil.copy(HETMAP, tmp_path / "bin")
    assert "cost 9 s, which is optimal" in cases.succeed([alone, "plan", THREE])
    done = cases.run([alone, "plan", THREE, "--solver", "mip"])
    assert done.returncode == 1 and "libexec/hetmap/mip" in done.stderr


def test_the_lp_file_solves_to_the_optimum(tmp_path):
    printed(THREE, "--lp", tmp_path / "model.lp")
    helper = HETMAP.parent.parent / "libexec" / "hetmap" / "mip"
    assert float(cases.succeed([helper, tmp_path / "model.lp", 10]).split()[0]) == 9
    assert printed(THREE, "--lp", "-") == (tmp_path / "model.lp").read_text()


def test_lp_lines_fit_the_formats_limit():
    profile = random_profile(1, list(map(str, range(64))), 3, "xy", [1])
    assert max(map(len, printed(profile, "--lp", "-").splitlines())) <= 255


def test_compare():
    rows = solved(THREE, "--compare")["solvers"]
    assert [row["cost"] for row in rows if row["solver"] != "online"] == [16, 14, 13, 13, 12, 9, 9]
    assert all(row["optimal"] == (row["cost"] == 9) for row in rows)
    assert "1 on A, 4 on C" in printed(THREE, "--compare").splitlines()[-1]


def test_sweep():
    rows = solved(TWO, "--sweep")["sweep"]
    assert [row["scale"] for row in rows] == [0.1, 0.2, 0.5, 1, 2, 3, 4, 5]
    assert [row["cost"] for row in rows] == pytest.approx([12.2, 12.4, 13, 14, 15, 15, 15, 15])
    assert "3 on cpu" in printed(TWO, "--sweep").splitlines()[-1]


def test_the_plan_file(tmp_path):
    assert "cost 9 s" in printed(THREE, "-o", tmp_path / "plan.json")
    written = json.loads((tmp_path / "plan.json").read_text())
    assert [kernel["device"] for kernel in written["kernels"]] == list("ACCCC")
    assert json.loads(printed(THREE, "-o", "-")) == written


def test_runs_on_different_devices_merge(tmp_path):
    for device, seconds in ("B", 2), ("C", 1):
        run = profile_of("A" + device, [launch({"A": 9, device: seconds}, "x")], "x")
        (tmp_path / device).write_text(json.dumps(run))
    result = solved(tmp_path / "B", tmp_path / "C", "--merged", tmp_path / "both")
    assert (result["cost"], result["mapping"]) == (2, ["C"])
    assert solved(tmp_path / "both") == result
    assert "no kernel in common" in refusal(tmp_path / "B", THREE)


@pytest.mark.parametrize("option", ["-o", "--lp", "--merged"])
def test_unwritable_outputs(option, tmp_path):
    for path in tmp_path, tmp_path / "absent" / "file":
        assert f"cannot write {path}" in refusal(TWO, option, path)


def test_saving_to_the_file_behind_standard_output_erases_nothing(tmp_path):
    script = '{ echo before; "$0" plan "$1" -o /dev/stdout; } > log'
    cases.succeed(["sh", "-c", script, HETMAP, TWO], tmp_path)
    log = (tmp_path / "log").read_text()
    assert log.startswith('before\n{"format": "hetmap-plan"') and log.endswith("is optimal\n")


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ('"version": 1', '"version": 2', 3, "newer"),
        ("hetmap-profile", "hetmap-plan", 2, "its format is"),
        ('{"name": "gpu"}', '{"name": "cpu"}', 6, "declared twice"),
        ('"to": "cpu"', '"to": "tpu"', 10, 'no device "tpu"'),
        ('"gpu", "to": "cpu"', '"cpu", "to": "gpu"', 10, "given twice"),
        ('{"from": "cpu", "to": "gpu", "latency_s": 2},', "", 8, '"cpu" to "gpu" is missing'),
        ('"latency_s": 2},', '"bytes_per_s": 0},', 9, "must be above 0"),
        ("1024", '"1024"', 13, "must be a number"),
        ("1024", "1e999", 13, "is above"),
        ("1024", "[" * 99, 13, "levels deep"),
        ("1024", "NaN", 13, "invalid"),
        ('"gpu": 2', '"gpu": -2', 17, '"k2" on "gpu" is negative'),
        ('"gpu": 2', '"tpu": 2', 17, 'no device "tpu"'),
        ('"gpu": 2', '"cpu": 2', 17, "given twice"),
        ('"cpu": 3, "gpu": 2', "", 17, "can run on no device"),
        ('"kernel": "k3", ', "", 18, '"kernel" is missing'),
        ('6}, "reads": ["data"]', '6}, "reads": ["date"]', 18, 'no buffer "date"'),
        ('6}, "reads": ["data"]', '6}, "reads": [1]', 18, "names of buffers"),
        ('6}, "reads": ["data"]', '6}, "reads": "data"', 18, "must be an array"),
        ("  ]\n}\n", "", 19, "cut short"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_profile_is_refused_with_the_place_and_the_cause(old, new, line, cause, tmp_path):
    path = tmp_path / "bad.json"
    path.write_text(TWO.read_text().replace(old, new))
    message = refusal(path)
    assert f"{path}:{line}: " in message and cause in message


def test_what_is_no_profile(tmp_path):
    assert "empty" in refusal("")
    assert "JSON object" in refusal("[]")
    assert "No such file" in refusal(tmp_path / "absent")
    assert "directory" in refusal(tmp_path)
    assert "no devices" in refusal(profile_of("", []))
    assert "more than 64 devices" in refusal(profile_of(list(map(str, range(65))), []))
    assert 'no device "tpu"' in refusal(TWO, "--solver", "only:tpu")


@pytest.mark.parametrize(
    "options",
    [
        "--solver best",
        "--solver",
        "--objective speed",
        "--transfer-scale -1",
        "--time-limit soon",
        "--compare --sweep",
        "--lp - --merged -",
        "--fast",
    ],
)
def test_bad_usage(options):
    refusal(TWO, *options.split(), status=2)
