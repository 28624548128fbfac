"""Compiles batches: with hetmap for a later check, or with gcc to test the generator."""

import json
import lzma
import tempfile
from pathlib import Path

import cases

from .generate import generate
from .sources import loop_features, sources

BATCH_SIZE = 25
THREADS = 3
# One batch in this many is optimised, since that takes several times as long to compile.
OPTIMISED_EVERY = 4
SANITIZERS = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]


def batches(seeds):
    return [seeds[at : at + BATCH_SIZE] for at in range(0, len(seeds), BATCH_SIZE)]


def write_sources(programs, folder):
    files = sources(programs)
    for name, text in files.items():
        (Path(folder) / name).write_text(text)
    return files


def team(threads):
    return {"OMP_NUM_THREADS": threads, "OMP_WAIT_POLICY": "passive", "OMP_DYNAMIC": "false"}


def lines_by_seed(output):
    """The finished lines."""
    return {line.partition(" ")[0]: line for line in output.split("\n")[:-1]}


def _compile(compiler, flags, work, name):
    """Returns the compiler's diagnostics."""
    options = ["-fopenmp", "-fdiagnostics-plain-output", *flags]
    done = cases.run([*compiler, *options, "main.c", "second.c", "-o", name, "-lm"], work)
    assert done.returncode == 0, f"{compiler[0]} failed:\n{done.stderr[-3000:]}"
    return done.stderr.splitlines()


def build(seeds, folder):
    """Leaves A-B.xz, the executable, and A-B.json. Returns warnings that gcc does not give."""
    level = "-O2" if seeds[0] // BATCH_SIZE % OPTIMISED_EVERY == OPTIMISED_EVERY - 1 else "-O0"
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        files = write_sources([generate(seed) for seed in seeds], work)
        known = _compile(["gcc"], [level], work, "plain")
        printed = _compile([cases.HETMAP, "cc"], [level, "-s"], work, "mapped")
        manifest = {
            "level": level,
            "expected": lines_by_seed(cases.succeed([work / "plain"], work, team(THREADS))),
            "loops": loop_features(files),
            "warnings": [line for line in printed if line not in known],
        }
        stem = folder / f"{seeds[0]:06}-{seeds[-1]:06}"
        folder.mkdir(parents=True, exist_ok=True)
        stem.with_suffix(".xz").write_bytes(lzma.compress((work / "mapped").read_bytes()))
        stem.with_suffix(".json").write_text(json.dumps(manifest))
    return manifest["warnings"]


def validate(seeds):
    """Returns the faults of the programs themselves: undefined behaviour, or output that varies."""
    programs = [generate(seed) for seed in seeds]
    faults = []
    with tempfile.TemporaryDirectory() as work:
        write_sources(programs, work)
        _compile(["gcc"], ["-O0", *SANITIZERS], work, "sanitized")
        _compile(["gcc"], ["-O2"], work, "optimised")
        # Ignoring the directives shows where gcc itself gets one wrong.
        _compile(["gcc"], ["-O0", "-fno-openmp", "-Wl,--no-as-needed", "-lgomp"], work, "serial")
        for p in programs:
            outputs = {}
            for threads in 1, 2, 5:
                env = team(threads) | {"ASAN_OPTIONS": "detect_leaks=0"}
                for name in ["sanitized", "optimised"] + ["serial"] * (threads == 1):
                    done = cases.run([f"./{name}", p.seed], work, env, timeout=60)
                    if done.returncode or done.stderr:
                        faults.append(f"seed {p.seed}: exit {done.returncode} {done.stderr[:300]}")
                    outputs.setdefault(threads if p.is_trap else 0, set()).add(done.stdout)
            faults += [
                f"seed {p.seed}: output varies\n{''.join(sorted(texts))}"
                for texts in outputs.values()
                if len(texts) > 1
            ]
    return list(dict.fromkeys(faults))
