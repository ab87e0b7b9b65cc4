"""Draws one format's quality against speed as an SVG.

    python3 bench/blocks/plot.py bc1 < bench/blocks/points.csv > docs/bc1.svg

A row is: format, encoder, setting, Kodak PSNR, Mpixel/s on one core. The benchmarks print such
rows when their argument is "plot". Other lines are ignored.
"""

import argparse
import csv
import math
import sys
from collections.abc import Iterable, Iterator
from html import escape
from typing import NamedTuple

WIDTH, HEIGHT = 640, 360
LEFT, RIGHT, TOP, BOTTOM = 60, WIDTH - 120, 20, HEIGHT - 45
COLOURS = ["#d55e00", "#0072b2", "#009e73", "#8e44ad", "#555555", "#b8860b", "#56b4e9"]


class Point(NamedTuple):
    speed: float  # log10 of Mpixel/s
    psnr: float
    setting: str


class Axis(NamedTuple):
    """Whole steps around some values, laid between two places on the page."""

    ticks: list[float]
    start: float
    end: float

    @classmethod
    def around(cls, values: list[float], step: float, start: float, end: float) -> "Axis":
        first, last = math.floor(min(values) / step), math.floor(max(values) / step + 0.2) + 1
        return cls([step * tick for tick in range(first, last + 1)], start, end)

    def place(self, value: float) -> int:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self.start + share * (self.end - self.start))


def read_points(lines: Iterable[str], block_format: str) -> dict[str, list[Point]]:
    encoders: dict[str, list[Point]] = {}
    for row in csv.reader(lines):
        if len(row) == len(Point._fields) + 2 and row[0] == block_format:
            point = Point(math.log10(float(row[4])), float(row[3]), row[2])
            encoders.setdefault(row[1], []).append(point)
    return encoders


def text(x: float, y: float, words: str, anchor: str = "middle", more: str = "") -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}"{more}>{escape(words)}</text>'


def frame(across: Axis, up: Axis, block_format: str) -> Iterator[str]:
    for tick in across.ticks:
        yield f'<path d="M{across.place(tick)} {TOP}V{BOTTOM}" stroke="#ddd"/>'
        yield text(across.place(tick), BOTTOM + 16, f"{10**tick:g}")
    for tick in up.ticks:
        yield f'<path d="M{LEFT} {up.place(tick)}H{RIGHT}" stroke="#ddd"/>'
        yield text(LEFT - 6, up.place(tick) + 4, f"{tick:g}", "end")
    yield text((LEFT + RIGHT) / 2, HEIGHT - 10, "Mpixel/s on one core")
    title = f"{block_format.upper()} PSNR, dB"
    yield text(-(TOP + BOTTOM) / 2, 16, title, more=' transform="rotate(-90)"')


def series(index: int, name: str, points: list[Point], across: Axis, up: Axis) -> Iterator[str]:
    colour = COLOURS[index % len(COLOURS)]
    places = [(across.place(p.speed), up.place(p.psnr), p.setting) for p in sorted(points)]
    path = " ".join(f"{x},{y}" for x, y, _ in places)
    yield f'<g fill="{colour}"><polyline points="{path}" fill="none" stroke="{colour}"/>'
    for x, y, setting in places:
        yield f'<circle cx="{x}" cy="{y}" r="4"/>'
        if setting:
            yield text(x + 5, y - 6, setting, "start") if index == 0 else text(x, y + 17, setting)
    yield text(RIGHT + 14, TOP + 12 + 18 * index, f"● {name}", "start") + "</g>"


def draw(encoders: dict[str, list[Point]], block_format: str) -> Iterator[str]:
    points = [point for own in encoders.values() for point in own]
    psnrs = [point.psnr for point in points]
    step = next(s for s in (0.1, 0.2, 0.5, 1, 2, 5, math.inf) if max(psnrs) - min(psnrs) < 7 * s)
    across = Axis.around([point.speed for point in points], 1, LEFT, RIGHT)
    up = Axis.around(psnrs, step, BOTTOM, TOP)
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" '
        'font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="white"/>'
    )
    yield from frame(across, up, block_format)
    for index, name in enumerate(sorted(encoders, key=lambda name: name != "pixkiln")):
        yield from series(index, name, encoders[name], across, up)
    yield "</svg>"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("format", help="such as bc1")
    block_format = parser.parse_args().format
    encoders = read_points(sys.stdin, block_format)
    if not encoders:
        parser.error(f"the input has no row for {block_format}")
    print("\n".join(draw(encoders, block_format)))


if __name__ == "__main__":
    main()
