#!/usr/bin/env python3
"""Times `hetmap plan` as a whole process, reading included, on generated two-device profiles.

random    each launch reads three of 64 buffers and writes one, with unrelated times
program   a loop of 40 kernels with noisy times, and host code that touches data now and then
balanced  like random, but the devices are nearly equal and copies dear, so choices reach far
"""

import json
import os
import random
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from common import HETMAP, new_parser

BUFFERS = [f"b{number}" for number in range(64)]
FAMILIES = ["random", "program", "balanced"]

Launch = tuple[str, dict[str, float], list[str], list[str]]


def random_launch(rng: random.Random, name: str, spread: float) -> Launch:
    cpu = rng.uniform(1e-4, 2e-3)
    seconds = {"cpu": cpu, "gpu": cpu * spread ** rng.uniform(-1, 1)}
    return name, seconds, rng.sample(BUFFERS, 3), [rng.choice(BUFFERS)]


def launches(family: str, count: int) -> Iterator[Launch]:
    rng = random.Random(1)
    kernels = [random_launch(rng, f"k{number}", 10) for number in range(40)]
    for index in range(count):
        if family != "program":
            yield random_launch(rng, f"k{index % 40}", 10 if family == "random" else 1.2)
        elif index % 97 == 0:
            yield "host", {"cpu": 1e-4}, [rng.choice(BUFFERS)], []
        else:
            name, seconds, reads, writes = kernels[index % 40]
            yield name, {d: s * rng.uniform(0.9, 1.1) for d, s in seconds.items()}, reads, writes


def write_profile(path: Path, family: str, count: int) -> None:
    rng = random.Random(2)
    head = {
        "format": "hetmap-profile",
        "version": 1,
        "devices": [{"name": "cpu"}, {"name": "gpu"}],
        "links": [
            {"from": "cpu", "to": "gpu", "latency_s": 1e-5, "bytes_per_s": 6.4e9},
            {"from": "gpu", "to": "cpu", "latency_s": 1e-5, "bytes_per_s": 12e9},
        ],
        "buffers": [{"name": name, "bytes": int(10 ** rng.uniform(4, 7))} for name in BUFFERS],
    }
    with path.open("w") as out:
        out.write(json.dumps(head)[:-1] + ', "launches": [')
        for index, (kernel, seconds, reads, writes) in enumerate(launches(family, count)):
            launch = {"kernel": kernel, "seconds": seconds, "reads": reads, "writes": writes}
            out.write(("," if index else "") + "\n" + json.dumps(launch))
        out.write("]}\n")


def plan(path: Path, *options: str) -> tuple[float, float, dict[str, Any]]:
    """Seconds, peak MiB and the answer."""
    with tempfile.TemporaryFile() as out:
        began = time.perf_counter()
        child = subprocess.Popen([HETMAP, "plan", str(path), "--json", *options], stdout=out)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - began
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            raise SystemExit(f"hetmap plan ended with status {child.returncode}")
        out.seek(0)
        return seconds, usage.ru_maxrss / 1024, json.load(out)


def report(path: Path) -> None:
    """Opening includes starting the browser, and drawing the page into a picture."""
    page = path.with_suffix(".html")
    browser = ["chromium", "--headless", "--no-sandbox", f"--screenshot={page}.png", str(page)]
    times = []
    for command in [HETMAP, "report", str(path), "-o", str(page)], browser:
        began = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        times.append(time.perf_counter() - began)
    print(f"{page.stat().st_size / 1e6:.2f} MB, made in {times[0]:.0f} s, open in {times[1]:.2f} s")


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=FAMILIES)
    parser.add_argument("--launches", type=int, default=1_000_000)
    parser.add_argument("--mip-launches", type=int, default=10_000, help="0 leaves the MIP out")
    parser.add_argument("--time-limit", default="60", help="seconds for the MIP")
    parser.add_argument("--report", action="store_true", help="time `hetmap report` instead")
    args = parser.parse_args()
    runs = [(args.launches, "exact"), (args.mip_launches, "exact"), (args.mip_launches, "mip")]
    if not args.report:
        print(f"{'':9}{'launches':>9}  {'solver':7}{'seconds':>9}{'MiB':>6}{'cost':>13}  optimal")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "profile.json"
        for family in args.families:
            if args.report:
                write_profile(path, family, args.launches)
                print(f"{family:9}", end="", flush=True)
                report(path)
                continue
            for count, solver in (run for run in runs if run[0]):
                write_profile(path, family, count)
                seconds, mib, answer = plan(
                    path, "--solver", solver, "--time-limit", args.time_limit
                )
                print(
                    f"{family:9}{count:9}  {solver:7}{seconds:9.3f}{mib:6.0f}"
                    f"{answer['cost']:13.6f}  {'yes' if answer['optimal'] else 'no'}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
