"""What the history keeps, and that no state of its store harms a program."""

import contextlib
import os
import random
import resource
import shutil
import sqlite3
import subprocess
import time

import cases
import pytest
import steps

SIZE, STEPS = 20000, 20
ALL_ON_HOST = [(STEPS, STEPS)]
MOST_BYTES = 4 << 20


def run_both_ways(user, **options):
    """One run only writes, and the other reads too."""
    assert user.steps("cpu", SIZE, STEPS, **options) == ALL_ON_HOST
    assert user.steps("cpu,cuda", SIZE, STEPS, **options)[0][1] == STEPS


def test_runs_are_kept_by_device_and_thread_count(user):
    assert user.kernels() == []
    assert not user.store.parent.exists()
    user.steps("cpu", SIZE, STEPS)
    user.steps("cpu", 4 * SIZE, STEPS)
    user.steps("cpu", SIZE, STEPS, OMP_NUM_THREADS=1)
    user.steps("cuda", SIZE, STEPS)
    rows = [(row["device"].split()[0], row["units"], row["sizes"]) for row in user.kernels()]
    assert rows == [("cpu", 1, 1), ("cpu", 2, 2), ("cuda", 132, 1)]
    assert "steps.c:27" in user.hetmap("history").stdout


def test_a_kernel_is_known_by_its_content_and_flags(user):
    source = (steps.PROGRAMS / "steps.c").read_text()

    def kernels_after(text, level="-O2"):
        (user.home / "moved.c").write_text(text)
        steps.compile_steps(user.home, user.home / "moved.c", level)
        user.steps("cpu", SIZE, STEPS, folder=user.home)
        return len(user.kernels())

    assert kernels_after(source) == 1
    assert (
        kernels_after("\n\nint other;\n" + source.replace("counts[i]++;", "\ncounts[i] ++;")) == 1
    )
    assert kernels_after(source.replace("ROUNDS = 100", "ROUNDS = 101")) == 2
    assert kernels_after(source, "-O1") == 3


def test_a_slow_run_barely_raises_a_stored_time(user):
    user.steps("cuda", SIZE, STEPS, KERNEL_US=100)
    (before,) = user.kernels()
    user.steps("cuda", SIZE, STEPS, KERNEL_US=50000)
    assert user.kernels()[0]["least_s"] == pytest.approx(1.25 * before["least_s"], rel=1e-3)


def test_a_long_run_fits_curves_and_trains_the_models(user):
    for size in 1, 2, 4, 8:
        user.steps("cpu", size * SIZE // 4, STEPS)
    user.trust_samples()
    user.steps("cpu", SIZE, "3.1s")
    shown = user.json("history")
    assert shown["kernels"][0]["degree"] in (1, 2)
    assert shown["devices"][0]["trained_on"] == 4


def test_it_can_be_switched_off_and_is_not_kept_without_a_choice(user):
    run_both_ways(user, HETMAP_HISTORY=0)
    if not any(device["automatic"] for device in user.json("devices")["devices"][2:]):
        user.steps("auto", SIZE, STEPS, LD_LIBRARY_PATH="")
    assert not user.store.exists()


def test_clearing_one_program_or_all(user):
    shutil.copy(user.built / "steps", user.home / "it's\x1b[2J")
    user.steps("cpu", SIZE, STEPS)
    cases.succeed(
        [user.home / "it's\x1b[2J", 2 * SIZE, "sum", STEPS], user.home, user.settings("cpu")
    )
    assert "it's?[2J" in user.hetmap("history").stdout
    assert user.hetmap("history", "clear", "./it's\x1b[2J").returncode == 0
    assert [row["program"] for row in user.kernels()] == ["steps"]
    assert user.hetmap("history", "clear").returncode == 0
    assert list(user.store.parent.iterdir()) == []


def start(user, size):
    env = os.environ | user.settings("cpu") | {"HETMAP_STATS": ""}
    command = [user.built / "steps", str(size), "3"]
    return subprocess.Popen(command, env=env, cwd=user.home, stdout=subprocess.DEVNULL)


def test_many_processes_share_it(user):
    crowd = [start(user, int(2 * SIZE * 1.2**i)) for i in range(16)]
    assert [child.wait(steps.HANG_S) for child in crowd] == [0] * len(crowd)
    assert user.sql("PRAGMA integrity_check") == [("ok",)]
    assert user.kernels()[0]["sizes"] >= len(crowd) // 2  # one that cannot get in gives up


def test_a_kill_while_it_is_written_loses_only_that_run(user):
    user.steps("cpu", SIZE, STEPS)
    journal = user.store.with_name("history.db-journal")
    interrupted = 0
    for attempt in range(200):
        child = start(user, 2 * SIZE)
        while child.poll() is None and not journal.exists():
            pass
        time.sleep(attempt % 4 * 1e-4)
        child.kill()
        child.wait()
        interrupted += journal.exists()
        assert user.kernels()[0]["sizes"] >= 1
        assert user.sql("PRAGMA integrity_check") == [("ok",)]
        journal.unlink(missing_ok=True)  # if it never became valid, SQLite leaves it
        if interrupted == 5:
            break
    assert interrupted > 0


def test_a_locked_store_is_not_waited_for(user):
    user.steps("cpu", SIZE, STEPS)
    with contextlib.closing(sqlite3.connect(user.store)) as database:
        database.execute("BEGIN EXCLUSIVE")
        run_both_ways(user)
        assert "locked" in user.hetmap("history").stderr


@pytest.mark.parametrize("limit", [0, 6000])
def test_a_full_disk_loses_nothing(user, limit):
    user.steps("cpu", 2 * SIZE, STEPS)
    before = user.kernels()

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    run_both_ways(user, preexec_fn=fill, HETMAP_STATS="")
    assert user.kernels() == before


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo, lambda path: path.symlink_to("/dev/full")])
def test_something_else_in_its_place_is_left_alone(user, make):
    user.store.parent.mkdir(mode=0o700)
    make(user.store)
    run_both_ways(user)
    done = user.hetmap("history")
    assert done.returncode == 1
    assert f"{user.store}: it is not a plain file" in done.stderr


def test_a_home_that_cannot_be_written_is_done_without(user):
    run_both_ways(user, HETMAP_HOME="/proc/nowhere")
    done = cases.run([cases.HETMAP, "calibrate"], env={"HETMAP_HOME": "/proc/nowhere"})
    assert (done.returncode, "set HETMAP_HOME" in done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("change", "message"),
    [("user_version = 99", "a later release"), ("application_id = 7", "another program's")],
)
def test_a_store_that_is_not_ours_to_read_is_left_alone(user, change, message):
    user.steps("cpu", 2 * SIZE, STEPS)
    user.sql(f"PRAGMA {change}")
    before = user.store.read_bytes()
    run_both_ways(user)
    assert message in user.hetmap("history").stderr
    assert user.store.read_bytes() == before


def test_a_damaged_store_is_set_aside_and_begun_again(user):
    user.store.parent.mkdir(mode=0o700)
    user.store.write_bytes(b"no database" * 999)
    for _ in range(2):
        user.steps("cpu", SIZE, STEPS)
    assert user.store.with_name("history.db.damaged").read_bytes() == b"no database" * 999
    assert len(user.kernels()) == 1


def test_random_damage_harms_no_program_or_command(user):
    for device in "cpu", "cuda":
        user.steps(device, SIZE, STEPS)
    whole = user.store.read_bytes()
    used = [at for at, byte in enumerate(whole) if byte]
    sanitized = cases.BUILD / "asan" / "bin" / "hetmap"
    chance = random.Random(1)
    for _ in range(20):
        damaged = bytearray(whole[: chance.choice([len(whole)] * 4 + [chance.choice(used)])])
        for at in chance.sample(used, chance.choice([1, 4, 40])):
            damaged[at % len(damaged)] = chance.randrange(256)
        for command in [user.built / "steps", SIZE, 5], [sanitized, "history", "score"]:
            user.store.write_bytes(damaged)
            done = cases.run(command, user.home, user.settings("cpu,cuda"))
            refused = command[0] == sanitized and done.stderr.startswith("hetmap: ")
            assert done.returncode == refused, done.stderr


@pytest.mark.parametrize("nonsense", ["NULL", "'text'", "-1", "0", "1e308", "9e999", "1e-320"])
def test_rows_that_make_no_sense_harm_nothing(user, nonsense):
    for device in "cpu", "cuda":
        user.steps(device, SIZE, STEPS)
    whole = user.store.read_bytes()
    for change in (
        "facts SET value = {0}",
        "devices SET lanes = {0}",
        "samples SET seconds = {0}",
        "samples SET work = {0}, device_width = {0}, n_integer = {0}",
        "runs SET first_work = {0}, touch_share = {0}",
        "runs SET serial_s = {0}",
    ):
        user.store.write_bytes(whole)
        user.sql("UPDATE " + change.format(nonsense))
        assert user.steps("cpu,cuda", SIZE, 5)[0][1] == 5
        assert user.json("history")["version"] == 1


def test_it_stays_bounded_and_forgets_the_oldest(user):
    user.steps("cpu", SIZE, STEPS)
    columns = [row[1] for row in user.sql("PRAGMA table_info(samples)")]
    copy = ", ".join({"kernel": "n", "used": "n", "program": "'old'"}.get(c, c) for c in columns)
    user.sql(
        "WITH RECURSIVE counter(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter LIMIT 25000) "
        f"INSERT INTO samples SELECT {copy} FROM counter, samples"
    )
    assert user.store.stat().st_size > MOST_BYTES
    user.steps("cpu", SIZE, STEPS)
    pages = user.sql("PRAGMA page_count")[0][0] - user.sql("PRAGMA freelist_count")[0][0]
    assert pages * user.sql("PRAGMA page_size")[0][0] <= MOST_BYTES
    ((oldest, newest),) = user.sql("SELECT min(used), max(used) FROM samples WHERE program = 'old'")
    assert (oldest > 1, newest) == (True, 25000)
    assert len(user.json("history", "show", "steps")["kernels"]) == 1


@pytest.fixture(scope="module")
def bystanders(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bystanders")
    source = steps.PROGRAMS / "bystanders.c"
    cases.succeed([cases.HETMAP, "cc", "-O2", "-fopenmp", source, "-o", folder / "program", "-lm"])
    return folder / "program"


@pytest.mark.parametrize("device", ["cpu", "cpu,cuda"])
@pytest.mark.parametrize("habit", ["descriptors", "traps", "handler", "stack", "sqlite", "folder"])
def test_a_program_does_not_notice_it(user, bystanders, habit, device):
    for attempt in range(10):
        env = user.settings(device) | {"HETMAP_HOME": f"home{attempt}", "HETMAP_STATS": ""}
        assert cases.succeed([bystanders, habit, attempt], user.home, env, timeout=30) == "fine\n"
    assert not list(user.home.glob("inner/*"))


def test_forked_children_do_not_save_their_parents_run(user, bystanders):
    assert cases.succeed([bystanders, "children", 0], user.home, user.settings("cpu")) == "fine\n"
    assert user.sql("SELECT steps, earlier_steps FROM runs") == [(20, 20)]


def test_a_folder_that_others_can_write_to_is_not_used(user):
    user.store.parent.mkdir()
    user.store.parent.chmod(0o777)
    run_both_ways(user)
    assert "that only you can write to" in user.hetmap("history").stderr
    assert not user.store.exists()
