"""BC7 and BC6H on one CPU core beside Intel's ISPC Texture Compressor, and the quality of both.

Speed is timed on every 16th row of blocks of the Kodak mosaic, because ISPC's slow profile needs 40
seconds for the whole. Quality is of whole images, decoded by imagecodecs.
"""

from collections.abc import Callable
from functools import partial
from time import thread_time
from typing import Any

import cv2
import imagecodecs
import ispc_texcomp as ispc
import numpy as np
import pixkiln
from PIL import Image
from timing import CORPUS, begin, kodak, median_ms, mosaic, report, report_figure, wanted

# The effort, ISPC's profile, the least ratio of speeds, and the least PSNR on Kodak.
BC7_TARGETS: list[tuple[Any, Any, float, float]] = [
    ("fast", "ultrafast", 1, 44.2),
    ("default", "basic", 5, 45.65),
    ("best", "slow", 1, 46.05),
]
BC6H_TARGETS: list[tuple[Any, float]] = [("fast", 0), ("default", 2), ("best", 0)]
SMALLEST_NORMAL_HALF = 2.0**-14


def with_alpha(image: Any, opaque: float) -> Any:
    return np.dstack([image, np.full(image.shape[:2], opaque, image.dtype)])


def some_block_rows(image: Any, step: int) -> Any:
    return image[np.arange(len(image)) // 4 % step == 0]


def ispc_encoder(image: Any, profile: Any) -> Callable[[], bytes]:
    height, width, _ = image.shape
    surface = ispc.RGBASurface(image.tobytes(), width, height, image.strides[0])
    if image.dtype == np.uint8:
        return partial(ispc.compress_blocks_bc7, surface, ispc.BC7EncSettings.from_profile(profile))
    return partial(ispc.compress_blocks_bc6h, surface, ispc.BC6HEncSettings.from_profile(profile))


def compare_speed(name: str, image: Any, effort: Any, profile: str, target: float) -> None:
    format: Any = "bc7" if image.dtype == np.uint8 else "bc6h"
    ours = partial(pixkiln.compress_blocks, image, format, effort, device="cpu", threads=1)
    if wanted(name := f"{name} {effort}, {image[..., 0].size / 1e6:.2f} Mpixel"):
        peer_ms = median_ms(ispc_encoder(image, profile), thread_time)
        report(name, median_ms(ours, thread_time), f"ISPC {profile}", peer_ms, target)


def psnr(image: Any, blocks: Any) -> float:
    """Over the image's own channels."""
    decoded = imagecodecs.bcn_decode(bytes(blocks), 7, shape=(*image.shape[:2], 4))
    misses = decoded[..., : image.shape[2]] - image.astype(float)
    return float(10 * np.log10(255**2 / np.mean(misses**2)))


def log_error(image: Any, blocks: Any) -> float:
    """The RMS error of log2 values."""
    decoded = imagecodecs.bcn_decode(bytes(blocks), 6, shape=(*image.shape[:2], 3))
    both = np.log2(np.maximum(np.array([decoded, image[..., :3]], float), SMALLEST_NORMAL_HALF))
    return float(np.sqrt(np.mean((both[0] - both[1]) ** 2)))


def bc7() -> None:
    sample = with_alpha(some_block_rows(mosaic(4608, 2048), 16), 255)
    for effort, profile, ratio, decibels in BC7_TARGETS:
        compare_speed("bc7 speed", sample, effort, profile, ratio)
        if wanted(name := f"bc7 quality {effort}, Kodak"):
            scores = [psnr(one, pixkiln.compress_blocks(one, "bc7", effort)) for one in kodak()]
            report_figure(name, float(np.mean(scores)), "dB", decibels)
    for path in sorted((CORPUS / "textures").glob("*.png")):
        if wanted(name := f"bc7 quality default, {path.name}"):
            image = np.asarray(Image.open(path).convert("RGBA"))
            profile = "slow" if image[..., 3].min() == 255 else "alpha_slow"
            ours = psnr(image, pixkiln.compress_blocks(image, "bc7"))
            theirs = psnr(image, ispc_encoder(image, profile)())
            report_figure(name, ours, f"dB; the target is ISPC {profile}", theirs)


def bc6h() -> None:
    floats: Any = cv2.imread(str(CORPUS / "textures/pier.hdr"), cv2.IMREAD_UNCHANGED)
    image = with_alpha(floats[..., ::-1].clip(0, 65504).astype(np.float16), 1)
    for effort, ratio in BC6H_TARGETS:
        compare_speed("bc6h speed", some_block_rows(image, 2), effort, "slow", ratio)
    if wanted(name := "bc6h quality"):
        theirs = log_error(image, ispc_encoder(image, "slow")())
        for effort, ratio in BC6H_TARGETS:
            ours = log_error(image, pixkiln.compress_blocks(image, "bc6h", effort))
            unit = f"ISPC slow's {theirs:.5f} / our {ours:.5f}"
            report_figure(f"{name} {effort}, pier.hdr", theirs / ours, unit, 1 if ratio else 0)


if __name__ == "__main__":
    begin(f"BC7 and BC6H on one core, {pixkiln.info().isa}")
    bc7()
    bc6h()
