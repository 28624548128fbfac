#!/usr/bin/env python3
"""Draws the `large` rows of what `bench.py --json` wrote, as SVG on standard output."""

import argparse
import json
import math
from pathlib import Path

from bench import Row

SERIES = [
    ("twin", "Hand-written CUDA", "#8c8c8c"),
    ("cached", "hetmap, with history", "#1b6ca8"),
    ("auto", "hetmap, first run", "#8fc1e3"),
]
WIDTH, LEFT, TOP, BAR, GAP, PER_DOUBLING = 720, 90, 64, 13, 12, 88


def label(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}</text>'


def bar(x: float, y: float, length: float, colour: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{length:.0f}" height="{BAR - 1}" fill="{colour}"/>'


def bars(row: Row, top: int) -> list[str]:
    """From gcc's speed, on a logarithmic scale."""
    shapes = [label(LEFT - 8, top + 2 * BAR - 3, row.workload, "end")]
    for index, (mode, _, colour) in enumerate(SERIES):
        gcc_s, seconds = row.median("gcc"), row.median(mode)
        if gcc_s and seconds:
            y, length = top + index * BAR, max(1, PER_DOUBLING * math.log2(gcc_s / seconds))
            shapes.append(bar(LEFT, y, length, colour))
            shapes.append(label(LEFT + length + 5, y + BAR - 3, f"{gcc_s / seconds:.1f}"))
    return shapes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("times", type=Path)
    rows = [Row(**row) for row in json.loads(parser.parse_args().times.read_text())["rows"]]
    rows = [row for row in rows if row.size == "large" and row.median("twin")]
    pitch = len(SERIES) * BAR + GAP
    size = f'width="{WIDTH}" height="{TOP + pitch * len(rows)}"'
    shapes = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">',
        f'<rect {size} fill="white"/>',
        label(LEFT, 22, "Times faster than gcc, whole process; logarithmic scale"),
    ]
    for index, (_, title, colour) in enumerate(SERIES):
        x = LEFT + 180 * index
        shapes += [bar(x, 35, BAR, colour), label(x + BAR + 5, 45, title)]
    for index, row in enumerate(rows):
        shapes += bars(row, TOP + index * pitch)
    print(*shapes, "</svg>", sep="\n")


if __name__ == "__main__":
    main()
