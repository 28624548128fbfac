#!/usr/bin/env python3
"""Compares the crossovers that `hetmap fit` predicts from ten sizes with finely measured ones.

    crossovers.py             build, then run
    crossovers.py build       where the compiler is
    crossovers.py run         where the GPU is; it needs build/bench, build/bin and build/lib
    crossovers.py replay      anywhere: assess again the timings that a run left under --out

For each kernel, a doubling scan brackets the crossover. Three separate sets of timings are then
taken in shuffled turns, so that a drifting machine favours none: a coarse one, which alone goes to
`hetmap fit`, and two fine ones. Their mean is the measured crossover, and their difference the
noise. The loss is the time that choosing by the prediction adds to the faster device's, at the
fine sizes: from a third of the crossover to three times it, and most of them close to it.
"""

import argparse
import json
import math
import os
import random
import select
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from common import BUILD, CFLAGS, HERE, HETMAP, PROGRAMS, compile_mapped, environment, new_parser

PROGRAM = PROGRAMS / "crossover-kernels"
RECORD = "crossovers.json"
# Seo's means.
ALLOWED_ERROR, ALLOWED_LOSS = 0.033, 0.012
# The coarse sizes reach this factor beyond each end of the scan's bracket.
COARSE_SIZES, COARSE_MARGIN = 10, 1.5
# A bracket with no crossover in it is moved by this factor, so that the next still overlaps it.
MOST_BRACKETS, BRACKET_MOVE = 4, 3
# Fine sizes, as factors of a rough crossover: steps of 2.5% near it, and a few far out.
FINE_FACTORS = [1.025**step for step in range(-7, 8)] + [
    factor**sign for factor in (1.3, 1.5, 2, 3) for sign in (-1, 1)
]
# A measured crossover is where a line through this many sizes on each side says.
NEIGHBOURS = 4
# Turns for the scan and the rough crossover; one of three is likely to be undisturbed.
ROUGH_TURNS = 3
# If the device has not won by the time a launch takes this long, it will not.
LONGEST_LAUNCH_S = 2e-3
# libgomp's threads then spin for a millisecond or two at most, and sleep while the device is timed.
SPIN_COUNT = "30000"
# Kept back from the budget for the last prediction, and for ending.
RESERVE_S, EXIT_S = 0.5, 0.75

HEADINGS = f"{'':12} predicted  measured   error   noise    loss   worst     launch turns"

Timings = dict[int, dict[str, list[float]]]  # by size, then device


class StoppedError(Exception):
    """No more timings can be had."""


@dataclass
class Result:
    kernel: str
    timings: dict[str, Timings] = field(default_factory=dict)
    fit: object = None
    remark: str = "not finished"
    turns: int = 0
    predicted: float = 0
    measured: list[float] = field(default_factory=list)
    losses: list[float] = field(default_factory=list)

    def error(self) -> float:
        return abs(self.predicted / statistics.mean(self.measured) - 1)

    def noise(self) -> float:
        return (max(self.measured) - min(self.measured)) / statistics.mean(self.measured)


class Timer:
    """The kernels' process on one device. It lives long, since starting a device is slow."""

    def __init__(self, device: str, home: Path, deadline: float):
        self.device, self.deadline, self.stats = device, deadline, home / f"{device}.json"
        env = environment(
            HETMAP_DEVICE=device,
            HETMAP_HISTORY="0",
            HETMAP_HOME=str(home),
            GOMP_SPINCOUNT=SPIN_COUNT,
        )
        if device != "cpu":
            env["HETMAP_STATS"] = str(self.stats)
        self.process = subprocess.Popen(
            [PROGRAM], env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        )

    def read(self) -> list[str]:
        assert self.process.stdout
        line, pipe = b"", self.process.stdout.fileno()
        while not line.endswith(b"\n"):
            left_s = self.deadline - time.monotonic()
            if left_s <= 0 or not select.select([pipe], [], [], left_s)[0]:
                raise StoppedError(f"the budget ran out while timing on {self.device}")
            if not (piece := os.read(pipe, 1 << 16)):
                raise StoppedError(f"the kernels' process on {self.device} ended")
            line += piece
        return line.decode().split()

    def seconds(self, kernel: str, sizes: list[int]) -> list[float]:
        assert self.process.stdin
        with suppress(BrokenPipeError):  # reading reports it
            self.process.stdin.write(f"{kernel} {' '.join(map(str, sizes))}\n".encode())
        return [float(word) for word in self.read()]

    def close(self) -> None:
        try:
            self.process.communicate(timeout=EXIT_S)
        except subprocess.TimeoutExpired:
            self.process.kill()

    def strays(self) -> list[str]:
        """After closing: the loops that ran on the host although they were forced off it."""
        try:
            kernels = json.loads(self.stats.read_text())["kernels"]
        except (OSError, ValueError):
            return []
        return [
            f"{kernel['name']} ran on the host: {kernel.get('hindrance', 'no reason given')}"
            for kernel in kernels
            if "cpu" in kernel["launches"]
        ]


def take_turn(timers: list[Timer], result: Result, sets: dict[str, list[int]]) -> None:
    """Adds one timing on each device to every size of every set."""
    order = [(name, size) for name, sizes in sets.items() for size in sizes]
    random.shuffle(order)
    answers = [timer.seconds(result.kernel, [size for _, size in order]) for timer in timers]
    for timer, answer in zip(timers, answers, strict=True):
        for (name, size), seconds in zip(order, answer, strict=True):
            at_size = result.timings.setdefault(name, {}).setdefault(size, {})
            at_size.setdefault(timer.device, []).append(seconds)


def typical(turns: list[float]) -> float:
    """The lower quartile: neighbours on a shared machine only add time, and often half the time."""
    return sorted(turns)[len(turns) // 4]


def pair(at_size: dict[str, list[float]]) -> tuple[float, float]:
    """The host's typical time, and the device's."""
    host_s, device_s = map(typical, at_size.values())
    return host_s, device_s


def gain(at_size: dict[str, list[float]]) -> float:
    """Positive where the device is faster."""
    host_s, device_s = pair(at_size)
    return math.log(host_s / device_s)


def best_split(gains: list[float]) -> int:
    """The index from which on it is best to use the device."""
    return max(range(len(gains) + 1), key=lambda start: sum(gains[start:]))


def crossing(timings: Timings, neighbours: int) -> float | None:
    """The size at which the device takes the lead, found without any time curve."""
    sizes = sorted(timings)
    gains = [gain(timings[size]) for size in sizes]
    split = best_split(gains)
    if split in (0, len(sizes)):
        return None
    near = slice(max(0, split - neighbours), split + neighbours)
    logs = [math.log(size) for size in sizes[near]]
    slope, intercept = statistics.linear_regression(logs, gains[near])
    if slope > 0 and logs[0] <= -intercept / slope <= logs[-1]:
        return math.exp(-intercept / slope)
    return math.sqrt(sizes[split - 1] * sizes[split])


def scan(timers: list[Timer], result: Result, size: int, largest: int) -> int | None:
    """Doubles the size until the device has won twice. Returns the last at which the host won."""
    sizes: list[int] = []
    wins: list[bool] = []
    while size <= largest and wins[-3:] != [False, True, True]:
        for _ in range(ROUGH_TURNS):
            take_turn(timers, result, {"scan": [size]})
        host_s, device_s = pair(result.timings["scan"][size])
        sizes.append(size)
        wins.append(device_s < host_s)
        if min(host_s, device_s) > LONGEST_LAUNCH_S:
            break
        size *= 2
    if wins[-1] and not all(wins):
        return max(size for size, won in zip(sizes, wins, strict=True) if not won)
    winner = timers[wins[-1]].device
    result.remark = f"no crossover from size {sizes[0]} to {sizes[-1]}: {winner} is faster"
    return None


def predict(result: Result) -> list[float]:
    """The sizes at which `hetmap fit` has the device take the lead, those in range first."""
    rows = [
        f"{size},{device},{typical(turns)}\n"
        for size, at_size in sorted(result.timings["coarse"].items())
        for device, turns in at_size.items()
    ]
    done = subprocess.run(
        [HETMAP, "fit", "-", "--json"],
        input="size,device,seconds\n" + "".join(rows),
        stdout=subprocess.PIPE,
        text=True,
        check=False,
    )
    if done.returncode != 0:
        return []
    result.fit = fit = json.loads(done.stdout)
    found = fit["crossovers"] + fit["extrapolated"]
    return [crossover["size"] for crossover in found if crossover["below"] == "cpu"]


def assess(result: Result) -> None:
    halves = [result.timings["fine"], result.timings["fine again"]]
    result.measured = [size for half in halves if (size := crossing(half, NEIGHBOURS))]
    predictions = predict(result)
    if len(result.measured) < len(halves):
        result.remark = "the fine timings show no crossover"
    elif not predictions:
        result.remark = f"measured at {result.measured[0]:.0f}, but hetmap fit predicts none"
    else:
        result.remark, result.predicted = "", predictions[0]
        for size, at_size in sorted(halves[0].items()):
            both = pair({name: at_size[name] + halves[1][size][name] for name in at_size})
            result.losses.append(both[size > result.predicted] / min(both) - 1)


def whole(sizes: list[float], largest: int) -> list[int]:
    return sorted({min(max(round(size), 1), largest) for size in sizes})


def choose_sizes(
    timers: list[Timer], result: Result, last_host: float, largest: int
) -> tuple[list[int], list[int]]:
    """The coarse ones and the fine. If a disturbance misled the scan, its bracket is moved."""
    span = 2 * COARSE_MARGIN**2
    for attempt in range(MOST_BRACKETS):
        factors = [span ** (i / (COARSE_SIZES - 1)) / COARSE_MARGIN for i in range(COARSE_SIZES)]
        coarse, name = whole([last_host * f for f in factors], largest), f"rough {attempt}"
        for _ in range(ROUGH_TURNS):
            take_turn(timers, result, {name: coarse})
        rough = result.timings[name]
        if centre := crossing(rough, NEIGHBOURS // 2):
            break
        centre = coarse[len(coarse) // 2]
        last_host *= 1 / BRACKET_MOVE if gain(rough[centre]) > 0 else BRACKET_MOVE
    assert centre
    return coarse, whole([centre * factor for factor in FINE_FACTORS], largest)


def study(timers: list[Timer], result: Result, limits: tuple[int, int], until: float) -> bool:
    """Takes the timings. False if there is no crossover to take them around."""
    last_host = scan(timers, result, *limits)
    if not last_host:
        return False
    coarse, fine = choose_sizes(timers, result, last_host, limits[1])
    turn_s = 0.0
    while not result.turns or time.monotonic() + turn_s < until:
        began = time.monotonic()
        take_turn(timers, result, {"coarse": coarse, "fine": fine, "fine again": fine})
        turn_s = time.monotonic() - began
        result.turns += 1
    return True


def print_row(result: Result) -> None:
    if result.remark:
        print(f"{result.kernel:<12}{result.remark}", flush=True)
        return
    size, fine = statistics.mean(result.measured), result.timings["fine"]
    launch_s = min(pair(fine[min(fine, key=lambda near: abs(near - size))]))
    print(
        f"{result.kernel:<12}{result.predicted:10.1f}{size:10.1f}{result.error():8.2%}"
        f"{result.noise():8.2%}{statistics.mean(result.losses):8.2%}{max(result.losses):8.2%}"
        f"{1e6 * launch_s:8.1f} us{result.turns:6}",
        flush=True,
    )


def print_means(results: list[Result]) -> None:
    done = [result for result in results if not result.remark]
    print(f"{len(done)} of {len(results)} kernels have a predicted and a measured crossover")
    for label, values, aim in (
        ("error", [result.error() for result in done], f"; the aim is {ALLOWED_ERROR:.1%}"),
        ("noise", [result.noise() for result in done], ""),
        ("loss", [statistics.mean(r.losses) for r in done], f"; the aim is {ALLOWED_LOSS:.1%}"),
    ):
        if values:
            print(f"{label}: mean {statistics.mean(values):.2%}, worst {max(values):.2%}{aim}")


def study_all(
    timers: list[Timer], results: list[Result], until: float, args: argparse.Namespace
) -> None:
    """Each kernel gets an equal share of the time that is left."""
    words, _ = (timer.read() for timer in timers)
    limits = {words[i]: (int(words[i + 1]), int(words[i + 2])) for i in range(0, len(words), 3)}
    if unknown := set(args.kernels or []) - set(limits):
        raise StoppedError(f"there is no kernel {min(unknown)}; there are {', '.join(limits)}")
    results.extend(Result(kernel) for kernel in args.kernels or limits)
    timers[1].seconds(results[0].kernel, [])  # starts the device, at no one kernel's expense
    print(HEADINGS)
    for index, result in enumerate(results):
        share_s = (until - time.monotonic()) / (len(results) - index)
        if study(timers, result, limits[result.kernel], time.monotonic() + share_s):
            assess(result)
        print_row(result)


def run(args: argparse.Namespace) -> None:
    deadline = time.monotonic() + args.budget - 2 * EXIT_S
    args.out.mkdir(parents=True, exist_ok=True)
    random.seed(1)
    results: list[Result] = []
    faults = []
    with tempfile.TemporaryDirectory() as home:
        timers = [Timer(device, Path(home), deadline) for device in ("cpu", args.device)]
        try:
            study_all(timers, results, deadline - RESERVE_S, args)
        except StoppedError as stop:
            faults.append(str(stop))
        finally:
            record = {"version": 1, "device": args.device, "kernels": list(map(asdict, results))}
            (args.out / RECORD).write_text(json.dumps(record))
            for timer in timers:
                timer.close()
        faults += timers[1].strays()
    print_means(results)
    if faults:
        sys.exit("\n".join(faults))


def replay(args: argparse.Namespace) -> None:
    results = []
    print(HEADINGS)
    for saved in json.loads((args.out / RECORD).read_text())["kernels"]:
        timings = {
            name: {int(size): at_size for size, at_size in by_size.items()}
            for name, by_size in saved["timings"].items()
        }
        results.append(
            Result(saved["kernel"], timings, remark=saved["remark"], turns=saved["turns"])
        )
        if saved["turns"]:
            assess(results[-1])
        print_row(results[-1])
    print_means(results)


def build(args: argparse.Namespace) -> None:
    compile_mapped(HERE / "crossover_kernels.c", PROGRAM.name, args.cflags)


def main() -> None:
    parser = new_parser(__doc__)
    add = parser.add_argument
    add("action", nargs="?", choices=["build", "run", "replay"])
    add("--device", default="cuda", help="to compare with the cpu")
    add("--kernels", nargs="+", help="default: all")
    add("--budget", type=float, default=24, help="seconds for the whole run")
    add("--out", type=Path, default=BUILD / "results", help=f"the folder for {RECORD}")
    add("--cflags", default=CFLAGS)
    args = parser.parse_args()
    if args.device == "cpu":
        parser.error("--device names what the cpu is compared with")
    for name, action in ("build", build), ("run", run), ("replay", replay):
        if args.action == name or (not args.action and action is not replay):
            action(args)


if __name__ == "__main__":
    main()
