"""What the benchmarks share: where things are, and building, timing and checking a program."""

import argparse
import json
import math
import os
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent / "build"
PROGRAMS = BUILD / "bench"
HETMAP = str(BUILD / "bin" / "hetmap")
WORKLOADS = sorted(source.stem for source in (HERE / "workloads").glob("*.c"))
SIZES = ["small", "medium", "large"]
# Sums are reassociated, and nbody works in single precision.
TOLERANCE = 1e-5
CFLAGS = "-O3 -march=native"


def new_parser(usage: str | None) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        description=usage, formatter_class=argparse.RawDescriptionHelpFormatter
    )


def compile_mapped(source: Path, name: str, cflags: str) -> None:
    PROGRAMS.mkdir(parents=True, exist_ok=True)
    flags = [*shlex.split(cflags), "-fopenmp", "-pthread"]
    subprocess.run([HETMAP, "cc", *flags, source, "-o", PROGRAMS / name, "-lm"], check=True)


def environment(**settings: str) -> dict[str, str]:
    libraries = f"{BUILD / 'lib'}:{os.environ.get('LD_LIBRARY_PATH', '')}"
    return os.environ | {"LD_LIBRARY_PATH": libraries} | settings


def timed(command: list[str], env: dict[str, str]) -> tuple[float, str]:
    began = time.perf_counter()
    done = subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True, check=True)
    return time.perf_counter() - began, done.stdout


def wake_device(device: str) -> None:
    """An idle card can take 0.4 s longer to start, which would count against whatever ran first."""
    with tempfile.TemporaryDirectory() as home:
        env = environment(HETMAP_HOME=home, HETMAP_DEVICE=device, HETMAP_HISTORY="0")
        timed([str(PROGRAMS / "heat-hetmap"), "small"], env)


def agree(got: str, want: str) -> bool:
    """Outputs are lines of a name and a number."""
    ours, theirs = got.split(), want.split()
    return ours[::2] == theirs[::2] and all(
        math.isclose(float(a), float(b), rel_tol=TOLERANCE)
        for a, b in zip(ours[1::2], theirs[1::2], strict=True)
    )


def first_device() -> str:
    command = [HETMAP, "devices", "--json"]
    names = [device["name"] for device in json.loads(subprocess.check_output(command))["devices"]]
    return names[1] if len(names) > 1 else ""
