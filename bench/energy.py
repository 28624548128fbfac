#!/usr/bin/env python3
"""Measures the energy objective, power caps and co-execution, on a calibrated GPU.

    energy.py build                  where the compiler is, after bench.py build
    energy.py run [PART...]          where the GPU is: objective, caps, tandem, harm (default: all)

Joules are the GPU's by its counter and the cpu's by its meter or model, idle power included.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from common import (
    CFLAGS,
    HERE,
    HETMAP,
    PROGRAMS,
    WORKLOADS,
    agree,
    compile_mapped,
    environment,
    new_parser,
    timed,
    wake_device,
)

MAPS = [("copy", 1), ("copy", 8), ("copy", 16), ("update", 1), ("sum", 8)]


@dataclass
class Series:
    """Metered runs with the same options, which build up a history of their own."""

    options: list[str]
    env: dict[str, str]
    joules: float = 0
    runs: int = 0  # that ended
    shared: int = 0  # launches

    def joules_a_run(self) -> float:
        """Or the least that a run would have needed, if it was cut off."""
        return self.joules / max(self.runs, 1)


def build(args: argparse.Namespace) -> None:
    for name in "tandem", "sustained":
        compile_mapped(HERE / f"{name}.c", name, args.cflags)


def shared_launches(stats: Path) -> int:
    kernels = json.loads(stats.read_text())["kernels"]
    return sum(kernel["shared"]["launches"] for kernel in kernels if "shared" in kernel)


def repeat(seconds: float, limit_s: float, command: list[str]) -> None:
    """Runs under the meter, and prints how many runs ended and how many launches were shared."""
    began, runs, shared = time.perf_counter(), 0, 0
    stats = Path(os.environ["HETMAP_HOME"]) / "stats.json"
    env = os.environ | {"HETMAP_STATS": str(stats)}
    with suppress(subprocess.TimeoutExpired):
        while time.perf_counter() - began < seconds:
            timeout = None if runs else limit_s
            subprocess.run(command, env=env, stdout=subprocess.PIPE, check=True, timeout=timeout)
            runs += 1
            shared += shared_launches(stats)
    print(runs, shared)


@contextmanager
def copy_of(home: str) -> Iterator[dict[str, str]]:
    with tempfile.TemporaryDirectory() as own:
        shutil.copytree(home, own, dirs_exist_ok=True)
        yield environment(HETMAP_HOME=own)


def meter(series: Series, workload: str, seconds: float, limit_s: float) -> None:
    inner = [sys.executable, __file__, "repeat", str(seconds), str(limit_s)]
    command = [*series.options, "--", *inner, str(PROGRAMS / f"{workload}-hetmap"), "large"]
    output = timed([HETMAP, "run", "--energy=-", *command], series.env)[1]
    runs, shared, report = output.split(maxsplit=2)
    if int(runs) or not series.runs:
        series.joules += json.loads(report)["joules"]
        series.runs += int(runs)
        series.shared += int(shared)


def idle_watts(home: str) -> float:
    listing = timed([HETMAP, "history", "--json"], environment(HETMAP_HOME=home))[1]
    devices = json.loads(listing)["devices"]
    return float(sum(device["power"]["idle_watts"] for device in devices if "power" in device))


def compare_objectives(home: str, workload: str, args: argparse.Namespace) -> None:
    """The series take turns, there and back, since the machine's speed drifts within seconds.

    A card draws more for two seconds after its last user, so every turn begins with it awake.
    A forced run is cut off when even an idle machine would have used more by then.
    """
    choices = [["--objective", "energy"], [], ["--device", "cpu"], ["--device", "cuda"]]
    idle = idle_watts(home)
    with ExitStack() as homes:
        columns = [Series(options, homes.enter_context(copy_of(home))) for options in choices]
        ours, *others = order = columns
        for _ in range(args.turns):
            for series in order:
                wake_device("cuda")
                forced = "--device" in series.options
                limit_s = ours.joules_a_run() / idle if forced else 600
                meter(series, workload, args.seconds / args.turns, limit_s)
            order = [series for series in reversed(order) if series.runs]
    cells = "".join(f"{'' if s.runs else '>'}{s.joules_a_run():.1f}".rjust(9) for s in columns)
    ratio = ours.joules_a_run() / min(series.joules_a_run() for series in others)
    print(f"{workload:<14}{cells}{ratio:8.3f}{others[0].shared:8}{ours.runs:6}", flush=True)


def objective(home: str, args: argparse.Namespace) -> None:
    print(
        f"{'joules a run':<14}{'energy':>9}{'time':>9}{'cpu':>9}{'cuda':>9}  ÷ best  shared  runs"
    )
    for workload in args.workloads:
        with copy_of(home) as env:
            if args.with_history:
                timed([str(PROGRAMS / f"{workload}-hetmap"), "large"], env)
            compare_objectives(env["HETMAP_HOME"], workload, args)


def caps(home: str, args: argparse.Namespace) -> None:
    print(f"{'sustained':<10}{'cap':>6}{'steps/s':>9}{'mean W':>8}{'highest':>8}")
    for kernel in "stencil", "product", "forces":
        for cap in ["", *args.caps]:
            time.sleep(args.rest)
            with copy_of(home) as env:
                command = [str(PROGRAMS / "sustained"), kernel, "3"]
                rate, mean, most = timed(command, env | {"HETMAP_POWER_CAP": cap})[1].split()
            print(f"{kernel:<10}{cap or '-':>6}{rate:>9}{mean:>8}{most:>8}", flush=True)


def map_rate(home: str, device: str, kind: str, rounds: int) -> tuple[float, str]:
    """In 10⁹ items a second; and the output."""
    steps = "100" if device == "auto" else "24"
    with copy_of(home) as env:
        command = [str(PROGRAMS / "tandem"), kind, str(rounds), steps]
        output, rate = timed(command, env | {"HETMAP_DEVICE": device})[1].split("rate")
    return 1e-9 * float(rate), output


def rate_beside(home: str, device: str, other: str, kind: str, rounds: int) -> float:
    """While another process runs the same map on the other device."""
    with copy_of(home) as env:
        command = [str(PROGRAMS / "tandem"), kind, str(rounds), "1000000"]
        with subprocess.Popen(command, env=env | {"HETMAP_DEVICE": other}) as rival:
            time.sleep(0.5)
            rate = map_rate(home, device, kind, rounds)[0]
            rival.kill()
    return rate


def tandem(home: str, _: argparse.Namespace) -> None:
    """Where sharing falls short, the last column shows what the machine gives two processes."""
    print(f"{'Gitems/s':<10}{'cpu':>7}{'cuda':>7}{'auto':>7}  of their sum; each beside the other")
    for kind, rounds in MAPS:
        runs = [map_rate(home, device, kind, rounds) for device in ("cpu", "cuda", "auto")]
        if not all(agree(output, runs[0][1]) for _, output in runs):
            sys.exit(f"{kind} {rounds}: the outputs differ: {runs}")
        cpu, cuda, auto = (rate for rate, _ in runs)
        row = f"{f'{kind} {rounds}':<10}{cpu:7.2f}{cuda:7.2f}{auto:7.2f}{auto / (cpu + cuda):7.0%}"
        if auto < 0.85 * (cpu + cuda):
            for pair in ("cpu", "cuda"), ("cuda", "cpu"):
                row += f"{rate_beside(home, *pair, kind, rounds):9.2f}"
        print(row, flush=True)


def harm(home: str, args: argparse.Namespace) -> None:
    """Runs take turns. Each has a history of its own, which its first run makes."""
    print(f"{'median seconds':<16}{'auto':>8}{'off':>8}   launches shared")
    for workload in args.workloads:
        times: dict[str, list[float]] = {"auto": [], "off": []}
        shared, began = 0, time.perf_counter()
        with copy_of(home) as first, copy_of(home) as second:
            while time.perf_counter() - began < args.seconds / 2:
                for share, env in ("auto", first), ("off", second):
                    stats = f"{env['HETMAP_HOME']}/stats.json"
                    settings = env | {"HETMAP_SHARE": share, "HETMAP_STATS": stats}
                    command = [str(PROGRAMS / f"{workload}-hetmap"), "large"]
                    times[share].append(timed(command, settings)[0])
                    shared += shared_launches(Path(stats))
        auto_s, off_s = (statistics.median(series) for series in times.values())
        print(f"{workload:<16}{auto_s:8.3f}{off_s:8.3f}{shared:8} in {len(times['auto'])} runs")


PARTS = {"objective": objective, "caps": caps, "tandem": tandem, "harm": harm}


def main() -> None:
    if sys.argv[1:2] == ["repeat"]:
        repeat(float(sys.argv[2]), float(sys.argv[3]), sys.argv[4:])
        return
    parser = new_parser(__doc__)
    add = parser.add_argument
    add("action", choices=["build", "run"])
    add("parts", nargs="*", metavar="PART")
    add("--workloads", nargs="+", choices=WORKLOADS, default=WORKLOADS)
    add("--seconds", type=float, default=10, help="for which each workload is repeated")
    add("--turns", type=int, default=4, help="in which those seconds are taken")
    add("--with-history", action="store_true", help="meter objectives after an automatic run")
    add("--rest", type=float, default=2.5, help="seconds for the card to idle before each cap")
    add("--caps", nargs="+", default=["400", "250", "140"], help="in watts")
    add("--home", help="a HETMAP_HOME that has been calibrated; default: calibrate now")
    add("--cflags", default=CFLAGS)
    args = parser.parse_args()
    if set(args.parts) - set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}")
    if args.action == "build":
        build(args)
        return
    with tempfile.TemporaryDirectory() as home:
        if not args.home:
            subprocess.run([HETMAP, "calibrate"], env=environment(HETMAP_HOME=home), check=True)
        for part in args.parts or PARTS:
            PARTS[part](args.home or home, args)


if __name__ == "__main__":
    main()
