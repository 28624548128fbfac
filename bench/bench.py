#!/usr/bin/env python3
"""Times the workloads as whole processes, and checks every output against gcc's.

    bench.py                  build, then run
    bench.py build            where the compiler is
    bench.py run              where the GPU is; it needs build/bench and build/lib

Columns: gcc; the hand-written CUDA twin; hetmap forced onto the device; hetmap in automatic mode
with nothing cached; and the same again, with its compiled kernels and history.
"""

import argparse
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from common import (
    CFLAGS,
    HERE,
    HETMAP,
    PROGRAMS,
    SIZES,
    WORKLOADS,
    agree,
    environment,
    first_device,
    new_parser,
    timed,
)

MODES = ["gcc", "twin", "forced", "auto", "cached"]
# "Never slower" allows this factor of gcc's time, plus this many seconds.
ALLOWED_FACTOR, ALLOWED_S = 1.05, 0.010


@dataclass
class Row:
    workload: str
    size: str
    seconds: dict[str, list[float]]

    def median(self, mode: str) -> float | None:
        return statistics.median(self.seconds[mode]) if self.seconds.get(mode) else None


def build(args: argparse.Namespace) -> None:
    PROGRAMS.mkdir(parents=True, exist_ok=True)
    flags = [*shlex.split(args.cflags), "-fopenmp"]
    commands = []
    for name in [*args.workloads, "overhead", "rival"]:
        source = HERE / "workloads" / f"{name}.c" if name in WORKLOADS else HERE / f"{name}.c"
        for suffix, compiler in ("gcc", ["gcc"]), ("hetmap", [HETMAP, "cc"]):
            commands.append(
                [*compiler, *flags, str(source), "-o", f"{PROGRAMS}/{name}-{suffix}", "-lm"]
            )
        twin, program = source.with_suffix(".cu"), PROGRAMS / f"{name}-twin"
        if args.arch and twin.exists():
            host = ["-Xcompiler", ",".join(flags)]
            commands.append(
                ["nvcc", "-O3", f"-arch={args.arch}", *host, str(twin), "-o", str(program)]
            )
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda command: subprocess.run(command, check=True), commands))


def measure(workload: str, size: str, args: argparse.Namespace) -> Row:
    """Modes take turns, so that a drifting machine favours none."""
    row = Row(workload, size, {})
    want = None
    for _ in range(args.repeats[SIZES.index(size)]):
        with tempfile.TemporaryDirectory() as home:
            for mode in args.modes:
                program = PROGRAMS / f"{workload}-{mode if mode in ('gcc', 'twin') else 'hetmap'}"
                if not program.exists() or (mode == "forced" and not args.device):
                    continue
                if mode == "forced" and row.seconds.get(mode, [0])[0] > args.once_above:
                    continue
                env = environment(
                    HETMAP_HOME=f"{home}/forced" if mode == "forced" else home,
                    HETMAP_DEVICE=args.device if mode == "forced" else "auto",
                )
                seconds, output = timed([str(program), size], env)
                want = want or output
                if not agree(output, want):
                    sys.exit(f"{workload} {size}, {mode}: wrong output\n{output}instead of\n{want}")
                row.seconds.setdefault(mode, []).append(seconds)
    return row


def verdict(row: Row) -> str:
    gcc, auto = row.median("gcc"), row.median("auto")
    if gcc is None or auto is None:
        return ""
    return f"{gcc / auto:7.2f}x" + ("  SLOWER" if auto > ALLOWED_FACTOR * gcc + ALLOWED_S else "")


def print_row(row: Row, modes: list[str]) -> None:
    cells = "".join(f"{s:9.3f}" if (s := row.median(mode)) else f"{'-':>9}" for mode in modes)
    print(f"{row.workload:<9}{row.size:<7}{cells}{verdict(row)}", flush=True)


def print_means(rows: list[Row], modes: list[str]) -> None:
    twinned = [row for row in rows if (HERE / "workloads" / f"{row.workload}.cu").exists()]
    for size in SIZES:
        for mode in modes:
            pairs = [(row.median("gcc"), row.median(mode)) for row in twinned if row.size == size]
            gains = [gcc / other for gcc, other in pairs if gcc and other]
            if gains and mode != "gcc":
                mean = statistics.geometric_mean(gains)
                print(f"{size}, {mode}: {mean:.2f}x gcc's speed, geometric mean of {len(gains)}")


def print_overhead() -> None:
    def best(program: str) -> float:
        command = [str(PROGRAMS / f"overhead-{program}")]
        return min(float(timed(command, environment(OMP_NUM_THREADS="1"))[1]) for _ in range(5))

    print(f"a launch that stays on the host adds {best('hetmap') - best('gcc'):.3f} us")


def run(args: argparse.Namespace) -> None:
    args.device = args.device or first_device()
    if not args.device.startswith("cuda"):
        args.modes = [mode for mode in args.modes if mode != "twin"]
    print(f"median seconds; forced onto {args.device or 'nothing'}")
    print(f"{'':16}{''.join(f'{mode:>9}' for mode in args.modes)}  gcc/auto")
    rows = []
    for size in args.sizes:
        for workload in args.workloads:
            rows.append(measure(workload, size, args))
            print_row(rows[-1], args.modes)
    print_means(rows, args.modes)
    print_overhead()
    if args.json:
        args.json.write_text(json.dumps({"version": 1, "rows": [vars(row) for row in rows]}))


def main() -> None:
    parser = new_parser(__doc__)
    has_gpu = shutil.which("nvcc") and shutil.which("nvidia-smi")
    add = parser.add_argument
    add("action", nargs="?", choices=["build", "run"])
    add("--workloads", nargs="+", choices=WORKLOADS, default=WORKLOADS)
    add("--sizes", nargs="+", choices=SIZES, default=SIZES)
    add("--modes", nargs="+", choices=MODES, default=MODES)
    add("--repeats", nargs=3, type=int, default=[9, 3, 1], help="at each of the three sizes")
    add(
        "--once-above", type=float, default=0.3, help="seconds; a slower forced run is not repeated"
    )
    add("--device", help="to force; default: the first")
    add("--cflags", default=CFLAGS)
    add("--arch", default="native" if has_gpu else "", help="for the twins, such as sm_90")
    add("--json", type=Path, help="also write every time here")
    args = parser.parse_args()
    if args.action != "run":
        build(args)
    if args.action != "build":
        run(args)


if __name__ == "__main__":
    main()
