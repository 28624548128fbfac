"""Builds programs with gcc and with hetmap, and compares what they print on a device.

    cases.py build FOLDER [CASES...]         where the compiler is
    cases.py check FOLDER --device NAME      where the device is

A case is NAME.c, or a folder with main.c and further units. Comments at its top say what to expect:

    // offload: N     at least N loops run on a forced device
    // flags: ...     more flags for both compilers

and a directive followed by `/* stays: TEXT */` must stay on the host, for a reason with that text.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("HETMAP_BUILD", ROOT / "build")).resolve()
HETMAP = BUILD / "bin" / "hetmap"
CASES = ROOT / "tests" / "cases"
GROUPS = ["core", "apps", "language", "memory"]


def all_cases(*groups):
    return sorted(case for group in groups for case in (CASES / group).glob("*"))


def main_of(case):
    return case / "main.c" if case.is_dir() else case


def units_of(case):
    return sorted(case.glob("*.c")) if case.is_dir() else [case]


def annotation(case, name):
    found = re.search(rf"^// {name}: (.*)$", main_of(case).read_text(), re.MULTILINE)
    return found.group(1) if found else ""


def run(command, cwd=None, env=None, **options):
    """Runs to completion. Settings of the caller's own never leak in."""
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("HETMAP_")}
    options.setdefault("timeout", 300)
    return subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env=inherited | {key: str(value) for key, value in (env or {}).items()},
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
        **options,
    )


def succeed(command, cwd=None, env=None, **options):
    """The output of a command that must end well and say nothing on standard error."""
    done = run(command, cwd, env, **options)
    assert (done.returncode, done.stderr) == (0, ""), f"exit {done.returncode}: {done.stderr}"
    return done.stdout


def build(case, folder):
    """Leaves `plain`, `mapped` and `offload` in the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    flags = ["-O2", "-w", "-fopenmp", *annotation(case, "flags").split()]
    for name, compiler in ("plain", ["gcc"]), ("mapped", [HETMAP, "cc"]):
        succeed([*compiler, *flags, *units_of(case), "-o", folder / name, "-lm", "-pthread"])
    (folder / "offload").write_text(annotation(case, "offload") or "0")


def launches(stats, device):
    return [
        sum(count for name, count in kernel["launches"].items() if name.startswith(device))
        for kernel in stats["kernels"]
    ]


def on_device(device):
    """The settings that force it."""
    nodes = re.fullmatch(r"node(\d*)", device)
    return {"HETMAP_DEVICE": device} | ({"HETMAP_NODES": nodes[1] or 1} if nodes else {})


def run_mapped(folder, device, **settings):
    """The program's output and its summary."""
    with tempfile.TemporaryDirectory() as work:
        env = on_device(device) | {
            "HETMAP_HOME": work,
            "HETMAP_STATS": "stats.json",
            "LD_LIBRARY_PATH": f"{BUILD / 'lib'}:{os.environ.get('LD_LIBRARY_PATH', '')}",
        }
        output = succeed([folder / "mapped"], work, env | settings)
        return output, json.loads((Path(work) / "stats.json").read_text())


def run_plain(folder):
    with tempfile.TemporaryDirectory() as work:
        return succeed([folder / "plain"], work)


def check(folder, device, **settings):
    want = run_plain(folder)
    got, stats = run_mapped(folder, device, **settings)
    assert got == want, f"wrong output\n--- gcc\n{want}--- hetmap\n{got}"
    hindrances = [kernel["hindrance"] for kernel in stats["kernels"] if "hindrance" in kernel]
    assert not [text for text in hindrances if "failed" in text], hindrances
    if device not in ("auto", "cpu") and "," not in device:
        moved = sum(count > 0 for count in launches(stats, device))
        needed = int((folder / "offload").read_text())
        assert moved >= needed, f"{moved} of {needed} loops offloaded: {hindrances}"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("action", choices=["build", "check"])
    parser.add_argument("folder", type=lambda path: Path(path).resolve())
    parser.add_argument("cases", nargs="*", type=Path)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--share", default="auto", help="for the device, beside the cpu")
    args = parser.parse_args()

    def attempt(item):
        try:
            if args.action == "build":
                build(item, args.folder / item.stem)
            else:
                check(item, args.device, HETMAP_SHARE=args.share)
        except (AssertionError, subprocess.TimeoutExpired) as fault:
            print(f"{item.name}: {fault}", flush=True)
            return False
        return True

    if args.action == "build":
        items = args.cases or all_cases(*GROUPS)
    else:
        items = sorted(args.folder.iterdir())
    with ThreadPoolExecutor(min(os.cpu_count(), 6)) as pool:
        results = list(pool.map(attempt, items))
    print(f"{sum(results)} passed, {results.count(False)} failed")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
