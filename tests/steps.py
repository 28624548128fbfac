"""Runs programs/steps.c beside a stand-in for CUDA, with a history of the test's own."""

import contextlib
import json
import sqlite3

import cases

PROGRAMS = cases.ROOT / "tests" / "programs"
HANG_S = 120
LIBRARY = ["gcc", "-shared", "-fPIC", "-w", "-D_GNU_SOURCE"]


def build(folder):
    driver = folder / "libcuda.so.1"
    cases.succeed([*LIBRARY, PROGRAMS / "timed_cuda.c", "-o", driver, "-lm"])
    (folder / "libnvrtc.so.13").symlink_to(driver)
    cases.succeed([*LIBRARY, PROGRAMS / "stepping_nvml.c", "-o", folder / "libnvidia-ml.so.1"])
    compile_steps(folder, PROGRAMS / "steps.c")
    return folder


def compile_steps(folder, source, level="-O2"):
    cases.succeed([cases.HETMAP, "cc", level, "-fopenmp", source, "-o", folder / "steps"])


class User:
    def __init__(self, built, home):
        self.built, self.home = built, home
        self.store = home / "history" / "history.db"

    def settings(self, device):
        return {
            "HETMAP_HOME": str(self.home),
            "HETMAP_DEVICE": device,
            "HETMAP_STATS": "stats.json",
            "LD_LIBRARY_PATH": str(self.built),
            "OMP_NUM_THREADS": "2",
            "OMP_WAIT_POLICY": "passive",  # spinning teams crawl on a busy machine
            "KERNEL_US": "20",
        }

    def steps(self, device, *words, folder=None, preexec_fn=None, **env):
        """For each phase, the launches that ran on the host and all launches."""
        command = [(folder or self.built) / "steps", *words]
        env = self.settings(device) | env
        output = cases.succeed(command, self.home, env, timeout=HANG_S, preexec_fn=preexec_fn)
        return [tuple(map(int, line.split(" of "))) for line in output.splitlines()]

    def stats(self):
        return json.loads((self.home / "stats.json").read_text())

    def hetmap(self, *words):
        return cases.run([cases.HETMAP, *words], self.home, self.settings("auto"))

    def json(self, *words):
        done = self.hetmap(*words, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def kernels(self):
        return self.json("history")["kernels"]

    def sql(self, statement, *values):
        with contextlib.closing(sqlite3.connect(self.store)) as database, database:
            return database.execute(statement, values).fetchall()

    def trust_samples(self):
        """Other tests are an outside load, under which times count as lone launches."""
        self.sql("UPDATE samples SET launches = 5")
