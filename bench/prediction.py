#!/usr/bin/env python3
"""Measures how well the runtime chooses without trying.

    prediction.py build            where the compiler is, after bench.py build
    prediction.py run [PART...]    where the GPU is; it needs build/bench, bin, lib and libexec

held-out   calibrates, runs the programs in programs/ on both devices, and scores the learnt models
second     an automatic run at a new size, after one at another, against the better forced device
load       the same with a rival on the device, and then on the cores

Every output is checked against the cpu's.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from common import (
    BUILD,
    CFLAGS,
    HERE,
    HETMAP,
    PROGRAMS,
    SIZES,
    WORKLOADS,
    agree,
    compile_mapped,
    environment,
    new_parser,
    timed,
    wake_device,
)

HELD_OUT = sorted(source.stem for source in (HERE / "programs").glob("*.c"))
ALLOWED_SECOND, ALLOWED_LOAD = 1.10, 1.15
# A forced run that takes this many times the automatic one is cut off, and not repeated.
LOST = 1.3
# An automatic run that takes this long is cut off too.
LONGEST_S = {"small": 5, "medium": 8, "large": 60}


def build(args: argparse.Namespace) -> None:
    def build_one(name: str) -> None:
        compile_mapped(HERE / "programs" / f"{name}.c", name, args.cflags)

    with ThreadPoolExecutor() as pool:
        list(pool.map(build_one, HELD_OUT))


def held_out(args: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as home:
        env = environment(HETMAP_HOME=home)
        seconds, table = timed([HETMAP, "calibrate", "--device", args.device], env)
        print(f"{table}calibration took {seconds:.1f} s", flush=True)
        for name in HELD_OUT:
            want, got = (
                timed([str(PROGRAMS / name)], env | {"HETMAP_DEVICE": device})[1]
                for device in ("cpu", args.device)
            )
            if got != want:
                sys.exit(f"{name}: wrong output\n{got}instead of\n{want}")
        shutil.copy(Path(home, "history", "history.db"), args.out / "held-out.db")
        subprocess.run([HETMAP, "history", "score"], env=env, check=True)


def timed_until(
    command: list[str], env: dict[str, str], limit_s: float
) -> tuple[float, str | None]:
    """No output if it was cut off. subprocess's own timeout polls, which would add to the time."""
    began = time.perf_counter()
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        alarm = threading.Timer(limit_s, process.kill)
        alarm.start()
        output = process.communicate()[0]
        seconds = time.perf_counter() - began
        alarm.cancel()
    if process.returncode and seconds < limit_s:
        sys.exit(f"{command} ended with status {process.returncode}")
    return (limit_s, None) if process.returncode else (seconds, output)


class Contest:
    """One workload at one size. Every run starts from a copy of the same history and cache."""

    def __init__(self, workload: str, size: str, home: Path):
        self.command = [str(PROGRAMS / f"{workload}-hetmap"), size]
        self.longest_s, self.home = LONGEST_S[size], home
        self.seconds: dict[str, list[float]] = {}
        self.stats: list[Any] = []
        self.cut_off: set[str] = set()
        self.want = ""

    def run(self, device: str, limit_s: float) -> None:
        with tempfile.TemporaryDirectory() as work:
            shutil.copytree(self.home, f"{work}/home")
            stats = Path(work, "stats.json")
            env = environment(
                HETMAP_HOME=f"{work}/home", HETMAP_DEVICE=device, HETMAP_STATS=str(stats)
            )
            seconds, output = timed_until(self.command, env, limit_s)
            self.seconds.setdefault(device, []).append(seconds)
            if output is None:
                self.cut_off.add(device)
                return
            self.stats.append({"device": device} | json.loads(stats.read_text()))
        self.want = self.want or output
        if not agree(output, self.want):
            sys.exit(f"{self.command} on {device}: wrong output\n{output}instead of\n{self.want}")

    def median(self, device: str) -> float:
        return statistics.median(self.seconds[device])

    def hold(self, args: argparse.Namespace) -> None:
        wake_device(args.device)
        for _ in range(args.repeats):
            self.run(args.auto, self.longest_s)
            for device in {"cpu", args.device} - self.cut_off:
                self.run(device, LOST * self.median(args.auto))

    def report(self, title: str, allowed: float, args: argparse.Namespace) -> None:
        devices = ["cpu", args.device, args.auto]
        cells = [f"{'>' * (d in self.cut_off)}{self.median(d):.3f}" for d in devices]
        ratio = self.median(args.auto) / min(map(self.median, devices[:2]))
        row = "".join(f"{cell:>9}" for cell in cells)
        print(f"{title:<28}{row}{ratio:9.2f}{'  MISSED' * (ratio > allowed)}", flush=True)
        with (args.out / "prediction.jsonl").open("a") as log:
            print(
                json.dumps({"row": title, "seconds": self.seconds, "stats": self.stats}), file=log
            )


@contextmanager
def home_after(workload: str, size: str, args: argparse.Namespace) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as home:
        env = environment(HETMAP_HOME=home, HETMAP_DEVICE=args.auto)
        timed([str(PROGRAMS / f"{workload}-hetmap"), size], env)
        yield Path(home)


def print_heading(title: str, args: argparse.Namespace) -> None:
    print(f"\n{title:<28}{'cpu':>9}{args.device:>9}{'auto':>9}  ÷ better")


def second(args: argparse.Namespace) -> None:
    print_heading("a second run", args)
    for workload in args.workloads:
        with home_after(workload, args.first, args) as home:
            contest = Contest(workload, args.size, home)
            contest.hold(args)
            contest.report(f"{workload} {args.size} after {args.first}", ALLOWED_SECOND, args)


@contextmanager
def rival(device: str) -> Iterator[None]:
    env = environment(HETMAP_DEVICE=device, HETMAP_HISTORY="0")
    with subprocess.Popen([PROGRAMS / "rival-hetmap"], env=env, stdout=subprocess.PIPE) as process:
        try:
            if not process.stdout or not process.stdout.readline():
                sys.exit(f"the rival did not start on {device}")
            yield
        finally:
            process.kill()


def load(args: argparse.Namespace) -> None:
    """The history is that of one automatic run on the idle machine."""
    print_heading("under load", args)
    for workload in args.workloads:
        with home_after(workload, args.size, args) as home:
            for device in args.device, "cpu":
                contest = Contest(workload, args.size, home)
                with rival(device):
                    contest.hold(args)
                contest.report(f"{workload} {args.size}, {device} busy", ALLOWED_LOAD, args)


PARTS = {"held-out": held_out, "second": second, "load": load}


def main() -> None:
    parser = new_parser(__doc__)
    add = parser.add_argument
    add("action", choices=["build", "run"])
    add("parts", nargs="*", metavar="PART", help="default: all")
    add("--device", default="cuda", help="to compare with the cpu")
    add("--auto", default="auto", help="HETMAP_DEVICE for automatic runs")
    add("--workloads", nargs="+", choices=WORKLOADS, default=WORKLOADS)
    add("--first", choices=SIZES, default="small", help="the size of a first run")
    add("--size", choices=SIZES, default="medium", help="the size that is timed")
    add("--repeats", type=int, default=3)
    add("--out", type=Path, default=BUILD / "results", help="a folder for every time measured")
    add("--cflags", default=CFLAGS)
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}")
    if args.action == "build":
        return build(args)
    args.out.mkdir(parents=True, exist_ok=True)
    for part in args.parts or PARTS:
        PARTS[part](args)


if __name__ == "__main__":
    main()
