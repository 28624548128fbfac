#!/usr/bin/env python3
"""Repeats Albayrak's experiment on OpenCL programs: each mapping, predicted and executed.

    opencl_plans.py --verified 'Verification *= *SUCCESSFUL' 'bin/cg.S.x CG' 'bin/bt.W.x BT'

All programs first run at once, natively and on each device, which fills the drivers' caches. Each
is then recorded on each device. Each mapping is solved from that profile, followed in a recorded
run, and priced from that record by the same rules. A last line gives the whole process's time
after tuning.
"""

import json
import re
import shlex
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from common import HETMAP, environment, first_device, new_parser

COSTS = {
    "s": ["--objective", "time"],
    "s W": ["--objective", "energy"],
    "s W^2": ["--objective", "energy", "--power-exponent", "2"],
}


class Failure(Exception):
    pass


class Experiment:
    def __init__(self, command: str, home: Path, verified: str, devices: list[str]) -> None:
        self.command, self.home, self.verified = shlex.split(command), home, verified
        self.devices = devices

    def execute(self, *words: str | Path) -> subprocess.CompletedProcess[str]:
        env = environment(HETMAP_HOME=str(self.home))
        return subprocess.run(words, env=env, capture_output=True, text=True, check=False)

    def hetmap(self, *words: str | Path) -> str:
        done = self.execute(HETMAP, *words)
        if done.returncode:
            raise Failure(f"{shlex.join(self.command)}: {done.stderr}")
        return done.stdout

    def answer(self, *words: str | Path) -> Any:
        return json.loads(self.hetmap(words[0], "--json", *words[1:]))

    def record(self, record: Path, *options: str | Path) -> Path:
        output = self.hetmap("run", *options, "--record", record, "--", *self.command)
        if not re.search(self.verified, output):
            raise Failure(f"{shlex.join(self.command)} is wrong with {options}:\n{output}")
        return record

    def follow(self, plan: Path) -> Path:
        """Plans that are alike share one run."""
        record = self.home / f"record-{hash(plan.read_text())}.json"
        return record if record.exists() else self.record(record, "--plan", plan)

    def cell(self, profile: Path, solver: str, cost: list[str]) -> str:
        plan = self.home / "plan.json"
        predicted = self.answer("plan", profile, "--solver", solver, *cost, "-o", plan)["cost"]
        executed = self.answer("plan", self.follow(plan), *cost)["cost"]
        return f"{predicted:>12.4g} /{executed:>10.4g}"

    def warm_up(self, device: str) -> bool:
        """Natively, without a device."""
        under = [HETMAP, "run", "--device", device, "--"] if device else []
        return bool(re.search(self.verified, self.execute(*under, *self.command).stdout))

    def run(self) -> None:
        profile = self.home / "profile.json"
        records = [
            self.record(self.home / f"{name}.json", "--device", name) for name in self.devices
        ]
        self.hetmap("plan", *records, "--merged", profile)
        print(f"  {'':<14}" + "".join(f"{unit:>24}" for unit in COSTS))
        for solver in *(f"only:{name}" for name in self.devices), "greedy", "lookahead", "exact":
            cells = "".join(self.cell(profile, solver, cost) for cost in COSTS.values())
            print(f"  {solver:<14}{cells}", flush=True)
        *devices, tuned = self.answer("tune", "--", *self.command)["runs"]
        best = min(device["measured_s"] or device["cut_off_s"] for device in devices)
        seconds = tuned["measured_s"]
        print(f"  tuned: {seconds:.2f} s, {seconds / best:.2f}x the better single device")


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("commands", nargs="+", metavar="COMMAND")
    parser.add_argument("--verified", default="", metavar="REGEX", help="in a right run's output")
    args = parser.parse_args()
    devices = ["cpu", first_device()]
    with tempfile.TemporaryDirectory() as homes, ThreadPoolExecutor() as pool:
        trials = {}
        for command in args.commands:
            experiment = Experiment(
                command, Path(tempfile.mkdtemp(dir=homes)), args.verified, devices
            )
            trials[experiment] = [pool.submit(experiment.warm_up, name) for name in ["", *devices]]
        pool.shutdown()
        for experiment, (native, *_) in trials.items():
            print(shlex.join(experiment.command), "" if native.result() else "fails natively")
            try:
                experiment.run()
            except Failure as failure:
                print(f"  {failure}", flush=True)


if __name__ == "__main__":
    main()
