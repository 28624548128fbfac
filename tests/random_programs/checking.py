"""Runs built batches on a device and compares their output with gcc's. Needs no compiler."""

import json
import lzma
import os
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import cases

from .building import THREADS, lines_by_seed, team

# PoCL takes about a second for a kernel on a busy machine, and a seed has up to three.
START_TIMEOUT_S = 20
SEED_TIMEOUT_S = 6


@dataclass
class Outcome:
    seeds: int = 0
    # What went wrong, by seed, and whatever belongs to no one seed.
    failures: dict = field(default_factory=dict)
    complaints: list = field(default_factory=list)
    # Loops by feature, with "all" for their total.
    loops: Counter = field(default_factory=Counter)
    offloaded: Counter = field(default_factory=Counter)

    def add(self, other):
        self.seeds += other.seeds
        self.failures |= other.failures
        self.complaints += other.complaints
        self.loops += other.loops
        self.offloaded += other.offloaded


def _run(work, device, seeds):
    """The lines by seed, how the process went wrong if it did, and the summary's kernels."""
    stats = work / "stats.json"
    stats.unlink(missing_ok=True)
    env = (
        team(THREADS)
        | cases.on_device(device)
        | {
            "HETMAP_HOME": work,
            "HETMAP_SHARE": os.environ.get("HETMAP_SHARE", "auto"),
            "HETMAP_STATS": stats,
            "LD_LIBRARY_PATH": f"{cases.BUILD / 'lib'}:{os.environ.get('LD_LIBRARY_PATH', '')}",
        }
    )
    timeout = START_TIMEOUT_S + SEED_TIMEOUT_S * len(seeds)
    try:
        done = cases.run([work / "mapped", *seeds], work, env, timeout=timeout)
    except subprocess.TimeoutExpired:
        return {}, f"no end after {timeout} s", []
    fault = f"exit {done.returncode}: {done.stderr[:500]}" if done.returncode or done.stderr else ""
    summary = stats.read_text() if stats.exists() else ""
    return lines_by_seed(done.stdout), fault, json.loads(summary)["kernels"] if summary else []


def _difference(want, got):
    if want == got:
        return ""
    wrong = [word.partition("=")[0] for word in want.split() if word not in (got or "").split()]
    return f"wrong {' '.join(wrong)}" if got else "no output"


def check(manifest_path, device):
    manifest = json.loads(manifest_path.read_text())
    expected, batch = manifest["expected"], f"batch {manifest_path.stem} {manifest['level']}"
    outcome = Outcome(len(expected))
    outcome.complaints += [f"{batch}: hetmap cc printed: {line}" for line in manifest["warnings"]]
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        (work / "mapped").write_bytes(
            lzma.decompress(manifest_path.with_suffix(".xz").read_bytes())
        )
        (work / "mapped").chmod(0o700)
        lines, batch_fault, kernels = _run(work, device, list(expected))
        for seed, want in expected.items():
            fault = ""
            if batch_fault:
                lines, fault, more = _run(work, device, [seed])
                kernels += more
            fault = fault or _difference(want, lines.get(seed))
            if fault:
                outcome.failures[int(seed)] = f"{fault} ({batch})"
    if batch_fault and not outcome.failures:
        outcome.complaints.append(f"{batch}: fails only as a whole: {batch_fault}")

    moved = set()
    for kernel in kernels:
        if "failed" in kernel.get("hindrance", ""):
            outcome.complaints.append(f"{batch}: {kernel['name']}: {kernel['hindrance']}")
        if any(count and name != "cpu" for name, count in kernel["launches"].items()):
            moved.add(kernel["name"])
    for name, features in manifest["loops"].items():
        outcome.loops.update(["all", *features])
        if name in moved:
            outcome.offloaded.update(["all", *features])
    return outcome
