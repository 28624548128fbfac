#!/usr/bin/env python3
"""Runs `hetmap tune` on the workloads that bench.py has built, and tabulates what it reports.

With --profiles it also keeps each merged profile, compressed. So that it compresses well, a
kernel's times after its first are replaced by their mean on each device, which keeps the totals.
"""

import argparse
import json
import lzma
import statistics
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

from common import HETMAP, PROGRAMS, SIZES, WORKLOADS, environment, new_parser


def shrink(profile: dict[str, Any]) -> bytes:
    alike = defaultdict(list)
    for launch in profile["launches"]:
        for device in launch["seconds"]:
            data = (tuple(launch["reads"]), tuple(launch["writes"]))
            key = data if launch["kernel"] == "host" else launch.get("work")
            alike[launch["kernel"], device, key].append(launch["seconds"])
    for (kernel, device, _), times in alike.items():
        if len(times) > 1 and (kernel != "host" or len(times) > 100):
            mean = statistics.fmean(seconds[device] for seconds in times[1:])
            for seconds in times[1:]:
                seconds[device] = float(f"{mean:.4g}")
    return lzma.compress(json.dumps(profile).encode(), preset=3)


def tune(workload: str, size: str, args: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as home:
        record = Path(home) / "profile.json"
        command = [HETMAP, "tune", "--json", "--record", str(record), "--"]
        done = subprocess.run(
            [*command, str(PROGRAMS / f"{workload}-hetmap"), size],
            env=environment(HETMAP_HOME=home),
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode:
            raise SystemExit(done.stderr)
        if args.log:
            args.log.write(f"{workload} {size}\n{done.stderr}\n")
        if args.profiles and size == args.sizes[-1]:
            kept = args.profiles / f"{workload}-{size}.json.xz"
            kept.write_bytes(shrink(json.loads(record.read_text())))
    *devices, plan = json.loads(done.stdout)["runs"]
    cells = "".join(
        f"  {run['name']} {run['predicted_s']:6.2f} "
        + (f"{run['measured_s']:7.2f}" if run["measured_s"] else f">{run['cut_off_s']:6.2f}")
        for run in [*devices, plan]
    )
    best = min((run["measured_s"] or run["cut_off_s"]) for run in devices)
    error = plan["predicted_s"] / plan["measured_s"] - 1
    print(
        f"{workload:<9}{size:<7}{cells}  {plan['measured_s'] / best:5.2f}x {error:+5.0%}"
        + ("  (one device kept)" if "lost to" in done.stderr else ""),
        flush=True,
    )


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=WORKLOADS)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES[1:])
    parser.add_argument("--profiles", type=Path, help="a folder for those of the last size")
    parser.add_argument("--log", type=argparse.FileType("a"), help="a file for every run's time")
    args = parser.parse_args()
    print("predicted and measured seconds; the plan against the better device; prediction error")
    for size in args.sizes:
        for workload in args.workloads:
            tune(workload, size, args)


if __name__ == "__main__":
    main()
