"""The DCT and the Haar transform on one core, against SciPy and PyWavelets.

Every call allocates its result, as the peers' must.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pixkiln
import pywt
import scipy.fft
from timing import begin, median_ms, mosaic, report, wanted

SIDE = 8192
SCIPY_TARGET, PYWT_TARGET = 5, 3
ONE_CORE: dict[str, Any] = {"device": "cpu", "threads": 1}


def race(name: str, ours: Callable[[], object], peer: Callable[[], object], target: float) -> None:
    if wanted(name):
        peer_name = "SciPy" if "dct" in name else "PyWavelets"
        report(name, median_ms(ours), peer_name, median_ms(peer), target)


def dct(image: Any) -> None:
    blocks = image.reshape(SIDE // 8, 8, SIDE // 8, 8)
    for name, ours, peer in (
        ("dct", pixkiln.dct8x8, scipy.fft.dctn),
        ("idct", pixkiln.idct8x8, scipy.fft.idctn),
    ):
        race(
            f"core {name} float32",
            partial(ours, image, **ONE_CORE),
            partial(peer, blocks, axes=(1, 3), norm="ortho"),
            SCIPY_TARGET,
        )


def haar(name: str, samples: Any, dimensions: int, target: float) -> None:
    forward, inverse, decompose, rebuild = (
        (pixkiln.haar, pixkiln.ihaar, pywt.wavedec, pywt.waverec)
        if dimensions == 1
        else (pixkiln.haar2, pixkiln.ihaar2, pywt.wavedec2, pywt.waverec2)
    )
    ours, peer = partial(forward, samples, **ONE_CORE), partial(decompose, samples, "haar")
    race(f"core {name}", ours, peer, target)
    if wanted(f"core i{name}"):
        back = partial(inverse, ours(), samples.shape, **ONE_CORE)
        race(f"core i{name}", back, partial(rebuild, peer(), "haar"), target)


def main() -> None:
    begin("DCT and Haar from Python; 8192x8192 or 2^26 values")
    image = mosaic(SIDE, SIDE)[..., 1].astype(np.float32)
    dct(image)
    haar("haar float32", image.ravel(), 1, PYWT_TARGET)
    haar("haar float64", image.ravel().astype(np.float64), 1, 0)
    haar("haar float32 rows of 64", image.reshape(-1, 64), 1, PYWT_TARGET)
    haar("haar2 float32", image, 2, PYWT_TARGET)


if __name__ == "__main__":
    main()
