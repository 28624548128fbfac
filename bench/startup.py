#!/usr/bin/env python3
"""How much a short run on the GPU scatters, and how much of that is the driver's start-up.

Each workload is tuned once. Its plan, the forced GPU and its twin, which has no hetmap in it, then
take turns. The last rounds are made while this process holds the card open.
"""

import ctypes
import json
import statistics
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

from common import HETMAP, PROGRAMS, SIZES, WORKLOADS, environment, new_parser, timed

# A run under this share of its column's median has found the card awake.
WARM = 0.7


def take_turns(workload: str, size: str, home: Path, rounds: int) -> dict[str, list[float]]:
    """Seconds by column: each whole run, and the part of it until the device was ready."""
    stats = home / "stats.json"
    columns = defaultdict(list)
    for _ in range(rounds):
        for name, device in ("plan", "auto"), ("cuda", "cuda"):
            env = environment(HETMAP_HOME=str(home), HETMAP_DEVICE=device, HETMAP_STATS=str(stats))
            seconds = timed([str(PROGRAMS / f"{workload}-hetmap"), size], env)[0]
            devices = json.loads(stats.read_text())["devices"]
            columns[name].append(seconds)
            columns[f"{name} ready"].append(max((d["ready_ms"] for d in devices), default=0) / 1e3)
        columns["twin"].append(timed([str(PROGRAMS / f"{workload}-twin"), size], environment())[0])
    return columns


def show(label: str, columns: dict[str, list[float]]) -> None:
    for name, times in columns.items():
        median = statistics.median(times)
        deciles = statistics.quantiles(times, n=10, method="inclusive")
        figures = min(times), deciles[0], median, deciles[-1], max(times)
        warm = sum(seconds < WARM * median for seconds in times)
        print(f"{label:<16}{name:<12}" + "".join(f"{s:8.3f}" for s in figures) + f"{warm:6}")


def hold_card() -> None:
    driver = ctypes.CDLL("libcuda.so.1")
    if driver.cuInit(0) or driver.cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), 0):
        raise SystemExit("cannot open the GPU")


def main() -> None:
    twinned = [name for name in WORKLOADS if (PROGRAMS / f"{name}-twin").exists()]
    parser = new_parser(__doc__)
    parser.add_argument("--workloads", nargs="+", choices=twinned, default=["matmul", "nbody"])
    parser.add_argument("--size", choices=SIZES, default="medium")
    parser.add_argument("--rounds", type=int, default=45)
    parser.add_argument("--held-rounds", type=int, default=9)
    parser.add_argument("--json", type=Path, help="a file for every time")
    args = parser.parse_args()
    results = {}
    print(f"{'':28}   least     10%  median     90%    most  warm")
    with tempfile.TemporaryDirectory() as home:
        for workload in args.workloads:
            command = [HETMAP, "tune", "--", str(PROGRAMS / f"{workload}-hetmap"), args.size]
            env = environment(HETMAP_HOME=home)
            subprocess.run(command, env=env, capture_output=True, check=True)
            results[workload] = take_turns(workload, args.size, Path(home), args.rounds)
            show(workload, results[workload])
        hold_card()
        for workload in args.workloads:
            label = f"{workload}, held"
            results[label] = take_turns(workload, args.size, Path(home), args.held_rounds)
            show(label, results[label])
    if args.json:
        args.json.write_text(json.dumps(results))


if __name__ == "__main__":
    main()
