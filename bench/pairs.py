#!/usr/bin/env python3
"""Times any programs that have been built twice, as NAME-gcc and NAME-hetmap in one folder.

hetmap's first run has nothing cached. Later ones have its compiled kernels and history.
"""

import argparse
import re
import statistics
import sys
import tempfile
from pathlib import Path

from common import environment, new_parser, timed


def run(program: Path, home: str, args: argparse.Namespace) -> tuple[float, list[str]]:
    seconds, output = timed([str(program)], environment(HETMAP_HOME=home))
    if args.show:
        print(f"  {program.name}:", *re.findall(args.show, output))
    return seconds, re.findall(args.compare, output)


def measure(name: str, args: argparse.Namespace) -> list[float]:
    with tempfile.TemporaryDirectory() as home:
        sides = ["gcc", *["hetmap"] * args.runs]
        runs = [run(args.folder / f"{name}-{side}", home, args) for side in sides]
    for _, output in runs:
        if output != runs[0][1]:
            sys.exit(f"{name}: wrong output\n{output}\ninstead of\n{runs[0][1]}")
    return [seconds for seconds, _ in runs]


def main() -> None:
    parser = new_parser(__doc__)
    add = parser.add_argument
    add("folder", type=Path)
    add("names", nargs="*", metavar="NAME", help="default: all")
    add("--runs", type=int, default=2, help="of hetmap's build; default: 2")
    add("--compare", default=".+", metavar="REGEX", help="the output that must equal gcc's")
    add("--show", metavar="REGEX", help="output to print, such as a program's own timing")
    args = parser.parse_args()
    args.folder = args.folder.resolve()
    names = args.names or sorted(p.name.removesuffix("-gcc") for p in args.folder.glob("*-gcc"))
    if not names:
        parser.error(f"{args.folder} has no program called NAME-gcc")
    print(f"{'seconds':<16}{'gcc':>8}   each run of hetmap's, and its gain")
    gains = []
    for name in names:
        gcc_s, *ours = measure(name, args)
        gains.append(gcc_s / ours[0])
        cells = "".join(f"{seconds:8.2f}{gcc_s / seconds:7.2f}x" for seconds in ours)
        print(f"{name:<16}{gcc_s:8.2f}{cells}", flush=True)
    print(f"first runs: {statistics.geometric_mean(gains):.2f}x gcc's speed, geometric mean")


if __name__ == "__main__":
    main()
