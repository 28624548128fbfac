"""Compares hetmap with gcc on random OpenMP programs.

    build FOLDER --seeds A:B       where the compiler is; seeds run from A to B - 1
    check FOLDER --device NAME     where the device is
    show SEED [--into FOLDER]      one program's source files; A:B gives those of a batch
    validate --seeds A:B           tests the programs themselves, with gcc alone

HETMAP_BUILD names hetmap's build folder. Programs run with OMP_NUM_THREADS=3 and HETMAP_SHARE.
"""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# The package and cases.py are in the folder above.
sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from random_programs import building, checking
from random_programs.generate import generate
from random_programs.sources import sources


def seed_range(text):
    first, _, end = text.partition(":")
    seeds = range(int(first), int(end) if end else int(first) + 1)
    if not seeds or seeds[0] < 0:
        raise ValueError(text)
    return seeds


def for_each_batch(args, action):
    """Prints the complaints that `action` returns or raises."""

    def attempt(seeds):
        try:
            complaints = action(seeds)
        except AssertionError as fault:
            complaints = [fault]
        for complaint in complaints:
            print(f"{seeds.start}:{seeds.stop}: {complaint}", flush=True)
        return len(complaints)

    with ThreadPoolExecutor(args.jobs) as pool:
        count = sum(pool.map(attempt, building.batches(args.seeds)))
    print(f"{len(args.seeds)} seeds, {count} complaints")
    return count == 0


def build(args):
    return for_each_batch(args, lambda seeds: building.build(seeds, args.folder))


def validate(args):
    return for_each_batch(args, building.validate)


def check(args):
    total = checking.Outcome()
    manifests = sorted(args.folder.glob("*.json"))
    with ThreadPoolExecutor(args.jobs) as pool:
        for outcome in pool.map(lambda path: checking.check(path, args.device), manifests):
            for seed, fault in outcome.failures.items():
                print(f"seed {seed}: {fault}", flush=True)
            for complaint in outcome.complaints:
                print(complaint, flush=True)
            total.add(outcome)
    print("Loops that ran on a device:")
    for feature, count in sorted(total.loops.items()):
        print(f"  {feature:28}{total.offloaded[feature]:5} of {count}")
    failed = len(total.failures)
    print(f"{total.seeds - failed} passed, {failed} failed, {len(total.complaints)} complaints")
    return total.seeds > 0 and not failed and not total.complaints


def show(args):
    programs = [generate(seed) for seed in args.seeds]
    if args.into:
        args.into.mkdir(parents=True, exist_ok=True)
        building.write_sources(programs, args.into)
    else:
        for name, text in sources(programs).items():
            print(f"// {name}\n{text}")
    return True


def main():
    parser = argparse.ArgumentParser(
        "random_programs", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    commands = parser.add_subparsers(required=True)
    for action in build, check, show, validate:
        command = commands.add_parser(action.__name__)
        command.set_defaults(action=action)
        if action in (build, check):
            command.add_argument("folder", type=lambda path: Path(path).resolve())
        if action in (build, validate):
            command.add_argument("--seeds", type=seed_range, required=True)
        if action is check:
            command.add_argument("--device", default="cuda")
        if action is show:
            command.add_argument("seeds", type=seed_range)
            command.add_argument("--into", type=Path)
        else:
            command.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()
    return 0 if args.action(args) else 1


if __name__ == "__main__":
    sys.exit(main())
