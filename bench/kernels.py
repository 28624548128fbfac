#!/usr/bin/env python3
"""Compares the time in kernels alone with the twins', as the GPU's own profiler records it.

    kernels.py build            where nvcc is, after bench.py build
    kernels.py run              where the GPU is; libcupti must be on the library path

hetmap's programs are forced onto the GPU, so that both sides do the same work there. The twin of
`mixed` keeps a loop on the host, so that workload is timed in a second automatic run.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile

from common import HERE, PROGRAMS, SIZES, environment, new_parser, timed

LIBRARY = PROGRAMS / "kernel_time.so"
TWINNED = sorted(source.stem for source in (HERE / "workloads").glob("*.cu"))


def build() -> None:
    options = ["-x", "c++", "-O2", "-shared", "-Xcompiler", "-fPIC", "-cudart", "none"]
    subprocess.run(
        ["nvcc", *options, HERE / "kernel_time.cu", "-lcupti", "-o", LIBRARY], check=True
    )


def kernel_seconds(program: str, args: argparse.Namespace) -> float:
    with tempfile.TemporaryDirectory() as home:
        command = [str(PROGRAMS / program), args.size]
        env = environment(HETMAP_HOME=home, HETMAP_DEVICE="cuda")
        if program == "mixed-hetmap":
            env["HETMAP_DEVICE"] = "auto"
            timed(command, env)
        env["CUDA_INJECTION64_PATH"] = str(LIBRARY)
        done = subprocess.run(command, env=env, capture_output=True, text=True, check=True)
    lines = [line for line in done.stderr.splitlines() if line.startswith("kernel-time ")]
    if not lines:
        sys.exit(f"{program} reported no kernels; is libcupti on the library path?\n{done.stderr}")
    if args.each:
        print(*lines, sep="\n")
    return sum(float(line.split()[1]) for line in lines)


def run(args: argparse.Namespace) -> None:
    print(f"{'milliseconds':<14}{'twin':>9}{'hetmap':>9}")
    ratios = []
    for name in args.workloads:
        twin_s, ours_s = (kernel_seconds(f"{name}-{side}", args) for side in ("twin", "hetmap"))
        ratios.append(ours_s / twin_s)
        print(f"{name:<14}{1e3 * twin_s:9.1f}{1e3 * ours_s:9.1f}{ratios[-1]:7.2f}x", flush=True)
    print(f"geometric mean: {statistics.geometric_mean(ratios):.2f}x")


def main() -> None:
    parser = new_parser(__doc__)
    add = parser.add_argument
    add("action", choices=["build", "run"])
    add("--workloads", nargs="+", choices=TWINNED, default=TWINNED)
    add("--size", choices=SIZES, default="large")
    add("--each", action="store_true", help="also list each kernel")
    args = parser.parse_args()
    if args.action == "build":
        build()
    else:
        run(args)


if __name__ == "__main__":
    main()
