#!/usr/bin/env python3
"""Repeats Albayrak's experiment on OpenCL programs: each mapping, predicted and executed.

    opencl_plans.py --verified 'Verification *= *SUCCESSFUL' 'bin/cg.S.x CG' 'bin/bt.W.x BT'

A program is tuned, which records it on each device. Each mapping is then solved from that profile,
followed in a recorded run, and priced from that record by the same rules, so both costs leave out
building and process start-up. A last line gives the whole process's time after tuning.
"""

import argparse
import json
import re
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from bench import BUILD, environment

COSTS = {
    "s": ["--objective", "time"],
    "s W": ["--objective", "energy"],
    "s W^2": ["--objective", "energy", "--power-exponent", "2"],
}
SOLVERS = ["greedy", "lookahead", "exact"]


class Experiment:
    def __init__(self, command: str, home: Path, verified: str) -> None:
        self.command, self.home, self.verified = shlex.split(command), home, verified

    def execute(self, *words: str | Path) -> subprocess.CompletedProcess[str]:
        env = environment(HETMAP_HOME=str(self.home))
        return subprocess.run(words, env=env, capture_output=True, text=True, check=False)

    def hetmap(self, *words: str | Path) -> str:
        done = self.execute(BUILD / "bin" / "hetmap", *words)
        if done.returncode:
            raise SystemExit(f"{shlex.join(self.command)}: {done.stderr}")
        return done.stdout

    def answer(self, *words: str | Path) -> Any:
        return json.loads(self.hetmap(words[0], "--json", *words[1:]))

    def follow(self, plan: Path) -> Path:
        """Plans that are alike share one run."""
        record = self.home / f"record-{hash(plan.read_text())}.json"
        if not record.exists():
            output = self.hetmap("run", "--plan", plan, "--record", record, "--", *self.command)
            if not re.search(self.verified, output):
                raise SystemExit(f"{shlex.join(self.command)} is wrong under a plan:\n{output}")
        return record

    def cell(self, profile: Path, solver: str, cost: list[str]) -> str:
        plan = self.home / "plan.json"
        predicted = self.answer("plan", profile, "--solver", solver, *cost, "-o", plan)["cost"]
        executed = self.answer("plan", self.follow(plan), *cost)["cost"]
        return f"{predicted:>12.4g} /{executed:>10.4g}"

    def run(self) -> None:
        print(shlex.join(self.command), flush=True)
        if not re.search(self.verified, self.execute(*self.command).stdout):
            print("  does not verify natively")
            return
        profile = self.home / "profile.json"
        *devices, tuned = self.answer("tune", "--record", profile, "--", *self.command)["runs"]
        print(f"  {'':<14}" + "".join(f"{unit:>24}" for unit in COSTS))
        for solver in [*(f"only:{device['name']}" for device in devices), *SOLVERS]:
            cells = "".join(self.cell(profile, solver, cost) for cost in COSTS.values())
            print(f"  {solver:<14}{cells}", flush=True)
        best = min(device["measured_s"] or device["cut_off_s"] for device in devices)
        seconds = tuned["measured_s"]
        print(f"  tuned: {seconds:.2f} s, {seconds / best:.2f}x the better single device")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("commands", nargs="+", metavar="COMMAND")
    parser.add_argument("--verified", default="", metavar="REGEX", help="in a right run's output")
    args = parser.parse_args()
    for command in args.commands:
        with tempfile.TemporaryDirectory() as home:
            Experiment(command, Path(home), args.verified).run()


if __name__ == "__main__":
    main()
