"""Workers under a real mpirun, all on this machine; and users' own MPI programs."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import cases
import pytest
import steps

LOOPBACK = {"OMPI_MCA_btl_tcp_if_include": "lo", "OMPI_MCA_oob_tcp_if_include": "lo"}
SHARED_MEMORY = LOOPBACK | {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader"}
TCP = LOOPBACK | {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,tcp"}
ONE_NODE = SHARED_MEMORY | {"HETMAP_NODES": 1}
SOME = [
    *cases.all_cases("core")[::4],
    *cases.all_cases("apps")[::4],
    cases.CASES / "language" / "combining.c",
    cases.CASES / "language" / "nested_calls.c",
    cases.CASES / "memory" / "divided.c",
]
HANG_S = 60


@pytest.mark.parametrize("case", SOME, ids=lambda case: case.stem)
def test_cases_are_right_on_a_node(case, tmp_path):
    cases.build(case, tmp_path)
    cases.check(tmp_path, "node1", **ONE_NODE)
    cases.check(tmp_path, "node2", **TCP, HETMAP_NODES=2, HETMAP_SHARE=0.6)


@pytest.fixture(scope="module")
def bodies(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bodies")
    cases.build(cases.CASES / "memory" / "gathered.c", folder)
    return folder


def test_a_loop_that_reads_all_that_it_writes_is_shared_through_copies(bodies):
    output, stats = cases.run_mapped(bodies, "node", **ONE_NODE, HETMAP_SHARE=0.5)
    assert output == cases.run_plain(bodies)
    lines = (cases.CASES / "memory" / "gathered.c").read_text().splitlines()
    for kernel in stats["kernels"]:
        line = lines[int(kernel["name"].split(":")[1]) - 1]
        assert ("shared" in kernel) == ("/* shared */" in line)


def test_a_worker_can_serve_another_device_and_be_sanitized(bodies):
    worker = f"{cases.HETMAP} worker --device opencl"
    cases.check(bodies, "node1", **ONE_NODE, HETMAP_WORKER=worker)
    worker = f"env ASAN_OPTIONS=detect_leaks=0 {cases.BUILD}/asan/bin/hetmap worker"
    cases.check(bodies, "node1", **ONE_NODE, HETMAP_WORKER=worker, HETMAP_SHARE=0.5)


def test_a_long_loop_is_divided_among_all_and_a_short_one_starts_nothing(tmp_path):
    source = (cases.CASES / "memory" / "gathered.c").read_text()
    (tmp_path / "long.c").write_text(source.replace("N = 3000", "N = 40000"))
    cases.build(tmp_path / "long.c", tmp_path)
    settings = SHARED_MEMORY | {"HETMAP_NODES": 3, "OMP_NUM_THREADS": 1}
    output, stats = cases.run_mapped(tmp_path, "auto", **settings)
    assert output == cases.run_plain(tmp_path)
    assert any({"node1", "node2", "node3"} <= set(k["launches"]) for k in stats["kernels"])
    cases.build(cases.CASES / "core" / "reductions.c", tmp_path)
    assert cases.run_mapped(tmp_path, "auto", **settings)[1]["devices"] == []


def test_data_stays_on_a_node_and_its_record_can_be_planned(built_steps, tmp_path):
    size, run = 1 << 16, [cases.HETMAP, "run", "--nodes", 1, "--device", "node1"]
    for option in "--stats=s.json", "--record=r.json":
        command = [*run, option, built_steps / "steps", size, 50]
        assert cases.succeed(command, tmp_path, SHARED_MEMORY) == "50 of 50\n"
    assert json.loads((tmp_path / "s.json").read_text())["transfers"]["bytes"] < 2 * 8 * size
    links = json.loads((tmp_path / "r.json").read_text())["links"]
    assert {link["to"] for link in links} == {"cpu", "node1"}
    assert "node1" in cases.succeed([cases.HETMAP, "plan", "r.json"], tmp_path)


def test_the_history_keeps_that_a_node_adds_nothing_at_exit(built_steps, tmp_path):
    env = ONE_NODE | {"HETMAP_HOME": tmp_path, "HETMAP_HISTORY": 1, "HETMAP_DEVICE": "node1"}
    cases.succeed([built_steps / "steps", 1 << 20, 50], tmp_path, env)
    devices = json.loads(cases.succeed([cases.HETMAP, "history", "--json"], env=env))["devices"]
    assert [device["exit_s"] for device in devices if device["name"] == "node1"] == [0]


def processes_of(folder):
    """All that have inherited this test's home, with their ranks."""
    found = {}
    for path in Path("/proc").glob("[0-9]*/environ"):
        try:
            variables = dict(
                v.partition("=")[::2] for v in path.read_text(errors="replace").split("\0")
            )
        except OSError:
            continue
        if variables.get("HETMAP_HOME") == str(folder):
            found[int(path.parent.name)] = variables.get("OMPI_COMM_WORLD_RANK")
    return found


def settled_processes_of(folder, expected):
    deadline = time.monotonic() + HANG_S
    while len(processes_of(folder)) > expected and time.monotonic() < deadline:
        time.sleep(0.1)
    return processes_of(folder)


@pytest.mark.parametrize(
    ("rank", "number", "message"),
    [
        ("1", signal.SIGKILL, "node1 has ended: mpirun noticed that process rank 1"),
        ("1", signal.SIGSTOP, "node1 has been silent for 5 s"),
        ("0", signal.SIGSTOP, "node1 has been silent for 5 s"),
        (None, signal.SIGKILL, ""),
    ],
    ids=["worker killed", "worker hangs", "proxy hangs", "program killed"],
)
def test_a_loss_gives_a_message_no_answer_and_no_stray(rank, number, message, tmp_path):
    program = tmp_path / "lingering"
    cases.succeed([cases.HETMAP, "cc", "-fopenmp", steps.PROGRAMS / "lingering.c", "-o", program])
    env = os.environ | SHARED_MEMORY | {"HETMAP_HOME": str(tmp_path), "HETMAP_NODE_TIMEOUT": "5"}
    command = [cases.HETMAP, "run", "--nodes", "1", "--device", "node1", program]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, env=env, text=True, **pipes) as child:
        assert child.stdout.readline() == "launched\n"
        victims = [pid for pid, its in processes_of(tmp_path).items() if its == rank]
        os.kill(victims[0] if rank else child.pid, number)
        output, errors = child.communicate("\n", timeout=HANG_S)
    assert child.returncode != 0 and output == "" and message in errors
    assert not settled_processes_of(tmp_path, 0)


def test_a_forked_child_does_not_keep_the_workers(tmp_path):
    cases.succeed([cases.HETMAP, "cc", "-fopenmp", steps.PROGRAMS / "lingering.c"], tmp_path)
    env = os.environ | SHARED_MEMORY | {"HETMAP_HOME": str(tmp_path), "HETMAP_NODES": "1"}
    env["HETMAP_DEVICE"] = "node1"
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    with subprocess.Popen([tmp_path / "a.out", "fork"], env=env, **pipes) as parent:
        assert parent.wait(HANG_S) == 0 and len(settled_processes_of(tmp_path, 1)) == 1


# Stands in for mpirun and a worker of another kind of machine.
FOREIGN = """
import socket, sys
channels = [socket.socket(socket.AF_UNIX) for _ in range(3)]
for channel in channels:
    channel.connect(("\\0" + sys.argv[-1]).ljust(108, "\\0"))
channels[0].sendall(b"protocol 1, big-endian".ljust(128, b"\\0"))
channels[0].recv(1)
"""


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"HETMAP_MPIRUN": "python3 foreign.py"}, "it has protocol 1, big-endian, and this has"),
        ({"HETMAP_MPIRUN": "no-mpirun"}, "could not be started: cannot run no-mpirun"),
        ({"HETMAP_WORKER": "/no/worker"}, "could not be started: mpirun was unable"),
        ({"HETMAP_WORKER": f"{cases.HETMAP} worker --device cuda7"}, "node1: there is no device"),
        ({"OMPI_COMM_WORLD_SIZE": 2}, "cannot start workers of its own"),
        ({"HETMAP_NODES": 0}, "it needs --nodes 1"),
        ({"HETMAP_NODES": 64}, "from 0 to 7"),
    ],
)
def test_workers_that_cannot_join_say_why(settings, message, bodies, tmp_path):
    (tmp_path / "foreign.py").write_text(FOREIGN)
    done = cases.run(
        [bodies / "mapped"], tmp_path, ONE_NODE | {"HETMAP_DEVICE": "node1"} | settings
    )
    assert (done.returncode, done.stdout) == (1, "") and message in done.stderr


def test_a_worker_without_a_compiler_leaves_loops_to_the_host(bodies):
    output, stats = cases.run_mapped(bodies, "node1", **ONE_NODE, HETMAP_CC="no-cc")
    assert output == cases.run_plain(bodies)
    assert all("cannot run no-cc" in kernel["hindrance"] for kernel in stats["kernels"])


def test_an_opencl_function_that_a_node_lacks_is_not_taken_for_libcs(tmp_path):
    source = (cases.ROOT / "examples" / "api" / "kernel.c").read_text()
    changed = source.replace("mad(0.25f,", "mad(select(0.0f, 0.25f, 1),")
    assert changed != source
    (tmp_path / "k.c").write_text(changed)
    cases.succeed([cases.HETMAP, "cc", "-O2", "-fopenmp", "k.c", "-o", "mapped"], tmp_path)
    output, stats = cases.run_mapped(tmp_path, "node1", **ONE_NODE)
    assert output.startswith("56.35") and "select" in stats["kernels"][0]["hindrance"]


def test_devices_lists_nodes():
    listing = cases.succeed([cases.HETMAP, "devices", "--nodes", 2, "--json"], env=TCP)
    assert [device["name"] for device in json.loads(listing)["devices"]][-2:] == ["node1", "node2"]


def mpirun(folder, program, *words, **env):
    """Each rank writes a summary of its own."""
    script = f'HETMAP_STATS=$OMPI_COMM_WORLD_RANK.json exec ./{program} "$@"'
    command = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", 2]
    env = SHARED_MEMORY | {"HETMAP_HOME": folder, "OMP_NUM_THREADS": 2} | env
    env["OMP_WAIT_POLICY"] = "passive"
    done = cases.run([*command, "sh", "-c", script, "sh", *words], folder, env)
    assert done.returncode == 0 and "errno" not in done.stderr, done.stderr
    return done.stdout


def build_hybrid(folder, *flags):
    for name, compiler in ("plain", "gcc"), ("mapped", f"{cases.HETMAP} cc"):
        command = ["mpicc", "-O2", "-fopenmp", *flags, steps.PROGRAMS / "hybrid.c", "-o", name]
        cases.succeed(command, folder, {"OMPI_CC": compiler})


@pytest.mark.parametrize("flags", [[], ["-DONE_SIDED"]], ids=["followed", "one-sided"])
def test_a_hybrid_program_is_right_on_opencl(flags, tmp_path):
    build_hybrid(tmp_path, *flags)
    want = mpirun(tmp_path, "plain")
    for transport in [SHARED_MEMORY] if flags else [SHARED_MEMORY, TCP]:
        assert mpirun(tmp_path, "mapped", HETMAP_DEVICE="opencl", **transport) == want
    assert mpirun(tmp_path, "mapped", "halos", HETMAP_DEVICE="opencl")
    stats = json.loads((tmp_path / "1.json").read_text())
    assert cases.launches(stats, "opencl") == [8, 1]
    assert (stats["transfers"]["bytes"] < 4 * (4 << 17)) == (not flags)


def test_ranks_on_one_machine_spread_over_its_gpus(user):
    for rank in range(3):
        env = user.settings("auto") | {"CARDS": 2, "OMPI_COMM_WORLD_LOCAL_RANK": rank}
        listing = json.loads(cases.succeed([cases.HETMAP, "devices", "--json"], env=env))
        chosen = [device["name"] for device in listing["devices"] if device["automatic"]]
        assert chosen == ["cpu", f"cuda{rank % 2}"]
