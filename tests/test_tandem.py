"""Co-execution: which launches are divided, and in what shares."""

import cases
import pytest

DIVIDED = cases.CASES / "memory" / "divided.c"
SIZE = 400_000


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_only_loops_that_write_apart_are_divided(share, tmp_path):
    cases.build(DIVIDED, tmp_path)
    output, stats = cases.run_mapped(tmp_path, "opencl", HETMAP_SHARE=share)
    assert output == cases.run_plain(tmp_path)
    kernels = {kernel["name"]: kernel for kernel in stats["kernels"]}
    for number, line in enumerate(DIVIDED.read_text().splitlines(), 1):
        if "/* shared */" in line:
            shared = kernels[f"divided.c:{number}"]["shared"]
            assert shared["cpu_percent"] == pytest.approx(100 - 100 * share, abs=5)
        if "/* whole */" in line:
            assert "shared" not in kernels[f"divided.c:{number}"]


def host_thousand_us(user):
    user.steps("cpu", SIZE, 20)
    return 1e9 * user.kernels()[0]["most_s"] / SIZE


def shared(user):
    return user.stats()["kernels"][0].get("shared")


@pytest.mark.parametrize("slowness", [0.7, 1.5])
def test_a_card_about_as_fast_as_the_host_gets_a_part(user, slowness):
    """Other tests change the host's speed, so how well it shares is left to the benchmark."""
    user.steps("cpu,cuda", SIZE, "150c", THOUSAND_US=slowness * host_thousand_us(user))
    assert shared(user) and 5 < shared(user)["cpu_percent"] < 95


def test_a_far_faster_card_or_the_switch_leaves_launches_whole(user):
    thousand_us = host_thousand_us(user)
    user.steps("cpu,cuda", SIZE, "100c", THOUSAND_US=thousand_us / 200)
    assert not shared(user) and cases.launches(user.stats(), "cuda")[0] > 50
    user.steps("cpu,cuda", SIZE, "50c", THOUSAND_US=thousand_us, HETMAP_SHARE="off")
    assert not shared(user)


def test_a_card_that_is_no_quicker_with_a_part_is_soon_left_out(user):
    host_us = host_thousand_us(user) * SIZE / 1000
    user.steps("cpu,cuda", SIZE, "100c", KERNEL_US=3 * host_us)
    assert (shared(user) or {"launches": 0})["launches"] < 25


def test_a_forced_share_is_refused_where_nothing_would_be_shared(user):
    done = user.hetmap("run", "--device", "cuda", "--share", ".5", "--verify", "true")
    assert done.returncode == 1 and "no launch is shared with --verify" in done.stderr


@pytest.mark.parametrize(
    ("size", "words", "waves"),
    [(4_000_000, ["1"], 3), (4_000_000, ["sum", "1"], 1), (SIZE, ["1"], 1)],
)
def test_a_part_with_much_to_copy_back_goes_in_waves(user, size, words, waves):
    user.steps("cuda", size, *words, HETMAP_SHARE=0.9, SHOW_LAUNCHES=1)
    lines = (user.home / "launches").read_text().splitlines()
    starts, ends = zip(*(map(int, line.split()) for line in lines), strict=True)
    assert len(lines) == waves and ends == (size, *starts[:-1])
    assert starts[-1] == pytest.approx(0.1 * size, rel=0.01)
