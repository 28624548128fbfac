#!/usr/bin/env python3
"""Workers beside the host, on the workloads that bench.py has built.

    nodes.py run        pins the host and each worker to an equal part of this machine's cores
    nodes.py project    has the planner price a recorded run on clusters of such nodes

A projection gives the planner two devices: the host, and all nodes as one. A launch there takes an
equal part of its time, a round trip for each worker, and sending each worker all that it reads and
that any launch writes, and fetching that back. The host's one link carries those copies in turn.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

from common import HETMAP, PROGRAMS, SIZES, WORKLOADS, agree, environment, new_parser, timed


def pinned(cores: list[int], *command: str) -> list[str]:
    return ["taskset", "-c", ",".join(map(str, cores)), *command]


def divide_cores(workers: int) -> tuple[list[int], dict[str, str]]:
    """The host's cores, and the settings that give the workers the rest and no GPU."""
    cores = sorted(os.sched_getaffinity(0))
    each = len(cores) // (workers + 1)
    if each == 0:
        sys.exit(f"{workers} workers and the host need {workers + 1} cores")
    names = ["cpu", *(f"node{number + 1}" for number in range(workers))]
    return cores[:each], {
        "HETMAP_NODES": str(workers),
        "HETMAP_DEVICE": ",".join(names),
        "HETMAP_MPIRUN": " ".join(pinned(cores[each : each * (workers + 1)], "mpirun")),
    }


def run(workload: str, args: argparse.Namespace) -> None:
    own, settings = divide_cores(args.workers)
    times: dict[str, list[float]] = {"gcc": [], "hetmap": [], "all": []}
    for _ in range(args.repeats):
        outputs = []
        for side, seconds in times.items():
            with tempfile.TemporaryDirectory() as home:
                program = PROGRAMS / f"{workload}-{'hetmap' if side == 'hetmap' else 'gcc'}"
                command = [str(program), args.size]
                command = command if side == "all" else pinned(own, *command)
                taken, output = timed(command, environment(HETMAP_HOME=home, **settings))
            seconds.append(taken)
            outputs.append(output)
        if not agree(*outputs[:2]):
            sys.exit(f"{workload}: wrong output\n{outputs[1]}instead of\n{outputs[0]}")
    alone, helped, whole = (statistics.median(seconds) for seconds in times.values())
    print(
        f"{workload:<9}{alone:8.2f} s alone{helped:8.2f} s with workers{alone / helped:7.2f}x;"
        f" gcc on all cores{whole:8.2f} s{alone / whole:7.2f}x"
    )


def cluster(profile: dict[str, Any], nodes: int, args: argparse.Namespace) -> dict[str, Any]:
    sizes = {buffer["name"]: buffer["bytes"] for buffer in profile["buffers"]}
    kernels = [launch for launch in profile["launches"] if launch["kernel"] != "host"]
    changing = {name for launch in kernels for name in launch["writes"]}
    for launch in kernels:
        moved = sum(sizes[name] for name in changing & {*launch["reads"], *launch["writes"]})
        exchange_s = (nodes - 1) * (args.latency + 2 * moved / args.bandwidth)
        launch["seconds"]["cluster"] = launch["seconds"]["cpu"] / nodes + exchange_s
    link = {"latency_s": args.latency, "bytes_per_s": args.bandwidth}
    return profile | {
        "devices": [{"name": "cpu"}, {"name": "cluster", "startup_s": args.startup}],
        "links": [{"from": "cpu", "to": "cluster"} | link, {"from": "cluster", "to": "cpu"} | link],
    }


def project(workload: str, args: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as home:
        record, env = Path(home) / "record.json", environment(HETMAP_HOME=home)
        program = [str(PROGRAMS / f"{workload}-hetmap"), args.size]
        timed([HETMAP, "run", "--device", "cpu", "--record", str(record), "--", *program], env)
        recorded = record.read_text()
        print(f"{workload:<9}", end="")
        for nodes in [1, *args.nodes]:
            record.write_text(json.dumps(cluster(json.loads(recorded), nodes, args)))
            cost = json.loads(timed([HETMAP, "plan", "--json", str(record)], env)[1])["cost"]
            print(f"{cost:8.2f} s on {nodes}", end="")
        print("  (modelled)", flush=True)


def main() -> None:
    parser = new_parser(__doc__)
    add = parser.add_argument
    add("action", choices=["run", "project"])
    add("--workloads", nargs="+", choices=WORKLOADS, default=["nbody", "options", "tiny"])
    add("--size", choices=SIZES, default="large")
    add("--workers", type=int, default=3)
    add("--repeats", type=int, default=1)
    add("--nodes", type=int, nargs="+", default=[8, 64], help="the host included")
    add("--latency", type=float, default=100e-6, metavar="S")
    add("--bandwidth", type=float, default=1e9, metavar="BYTES_PER_S")
    add("--startup", type=float, default=1, metavar="S")
    args = parser.parse_args()
    for workload in args.workloads:
        (run if args.action == "run" else project)(workload, args)


if __name__ == "__main__":
    main()
