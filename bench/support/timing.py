"""Timing, the result table and the workloads, for benchmarks in Python; bench.h's counterpart.

`make bench` puts this folder on PYTHONPATH. A benchmark takes one optional argument, and then runs
only the cases whose names contain it.
"""

import os
import statistics
import sys
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

CORPUS = Path(os.environ.get("PIXKILN_CORPUS", Path(__file__).parents[2] / "../shared/data"))
MIN_RUNS, MAX_RUNS, ENOUGH_SECONDS = 7, 2001, 0.2


def begin(title: str) -> None:
    if not (CORPUS / "kodak").is_dir():
        sys.exit(f"{title}: needs the Kodak images in {CORPUS / 'kodak'}; set PIXKILN_CORPUS")
    print(f"\n{title}\n{'case':44} {'ours, ms':>10}  {'peer':18} {'ms':>10} {'ratio':>8}   target")


def wanted(name: str) -> bool:
    return len(sys.argv) < 2 or sys.argv[1] in name


def median_ms(run: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    """Of warm runs. `run` must wait for its own work."""
    run()
    times: list[float] = []
    stop = time.perf_counter() + ENOUGH_SECONDS
    while len(times) < MIN_RUNS or (len(times) < MAX_RUNS and time.perf_counter() < stop):
        start = clock()
        run()
        times.append(clock() - start)
    return 1e3 * statistics.median(times)


def _verdict(value: float, target: float) -> str:
    return f" {target:8.2f}  {'met' if value >= target else 'MISSED'}" if target else ""


def report_figure(name: str, value: float, unit: str, target: float = 0) -> None:
    """For a figure that is no ratio of times, such as a PSNR; higher is better."""
    print(f"{name:44} {value:10.3f}  {unit:38}{_verdict(value, target)}", flush=True)


def report(name: str, ours_ms: float, peer: str, peer_ms: float, target: float = 0) -> None:
    ratio = peer_ms / ours_ms
    verdict = _verdict(ratio, target)
    print(f"{name:44} {ours_ms:10.3f}  {peer:18} {peer_ms:10.3f} {ratio:8.2f}{verdict}", flush=True)


@cache
def kodak() -> list[Any]:
    return [np.asarray(Image.open(path)) for path in sorted((CORPUS / "kodak").glob("*.png"))]


def mosaic(width: int, height: int) -> Any:
    """The Kodak images in order, portrait ones turned counter-clockwise, tiled and cropped."""
    tiles = [np.rot90(image) if len(image) > 512 else image for image in kodak()]
    across, down = -(-width // 768), -(-height // 512)
    rows = [
        np.hstack([tiles[(row * across + column) % len(tiles)] for column in range(across)])
        for row in range(down)
    ]
    return np.ascontiguousarray(np.vstack(rows)[:height, :width])
