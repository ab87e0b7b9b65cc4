"""Warps and resizing against OpenCV, SciPy and Pillow."""

import cv2
import numpy as np
import pixkiln
import pytest
from PIL import Image
from scipy import ndimage

SCIPY_MODES = {
    "constant": "grid-constant",
    "clamp": "nearest",
    "wrap": "grid-wrap",
    "mirror": "reflect",
}
OPENCV_BORDERS = {
    "constant": cv2.BORDER_CONSTANT,
    "clamp": cv2.BORDER_REPLICATE,
    "wrap": cv2.BORDER_WRAP,
    "mirror": cv2.BORDER_REFLECT,
}
OPENCV_FILTERS = {"bilinear": cv2.INTER_LINEAR, "bicubic": cv2.INTER_CUBIC, "box": cv2.INTER_AREA}
MARGIN = 128
PEAKS = {"uint8": 255, "uint16": 65535, "float32": 1}


def noise(dtype, *shape):
    return (np.random.default_rng(1).random(shape) * PEAKS[dtype]).astype(dtype)


def assert_close(ours, theirs, share):
    """Within a share of the peak, besides one level of an integer."""
    allowed = share * PEAKS[ours.dtype.name] + (ours.dtype.kind == "u")
    np.testing.assert_allclose(ours.astype(float), theirs.astype(float), rtol=0, atol=allowed)


@pytest.mark.parametrize("border", SCIPY_MODES)
@pytest.mark.parametrize(("filter", "order"), [("nearest", 0), ("bilinear", 1)])
@pytest.mark.parametrize("dtype", PEAKS)
def test_warps_are_scipys(dtype, filter, order, border):
    image = noise(dtype, 37, 50)
    matrix = np.array([[1.13, -0.47, -20.3013], [0.39, 0.91, -45.7021]])
    ours = pixkiln.warp(
        image, matrix, (130, 140), inverse_map=True, filter=filter, border=border, fill=1
    )
    rows_first = matrix[::-1, [1, 0, 2]]
    theirs = ndimage.affine_transform(
        image.astype(float),
        rows_first,
        output_shape=(130, 140),
        order=order,
        mode=SCIPY_MODES[border],
        cval=1,
    )
    assert_close(ours, theirs, 3e-5)


@pytest.mark.parametrize("border", OPENCV_BORDERS)
@pytest.mark.parametrize("filter", ["bilinear", "bicubic"])
@pytest.mark.parametrize(("dtype", "channels"), [("uint8", 3), ("uint16", 4), ("float32", 1)])
def test_warps_are_opencvs(dtype, channels, filter, border):
    image = noise(dtype, 37, 50, channels).squeeze()
    matrix = np.array([[28, -13, -300], [11, 37, -500]]) / 32  # OpenCV may round to 1/32 pixel
    ours = pixkiln.warp(
        image, matrix, (90, 100), inverse_map=True, filter=filter, border=border, alpha="data"
    )
    # OpenCV 5's bicubic warp strays from its own wrapped and mirrored borders, so they come first.
    padded = cv2.copyMakeBorder(image, *[MARGIN] * 4, OPENCV_BORDERS[border])
    flags = OPENCV_FILTERS[filter] | cv2.WARP_INVERSE_MAP
    assert_close(
        ours,
        cv2.warpAffine(padded, matrix + np.array([0, 0, MARGIN]), (100, 90), flags=flags),
        1e-5,
    )


def test_rotation_is_scipys():
    image = noise("float32", 41, 64)
    theirs = ndimage.rotate(image, 33, reshape=False, order=1, mode="grid-constant")
    assert_close(pixkiln.rotate(image, 33), theirs, 3e-5)


@pytest.mark.parametrize(
    ("filter", "shape"), [("bilinear", (80, 133)), ("bicubic", (80, 133)), ("box", (11, 17))]
)
@pytest.mark.parametrize("dtype", PEAKS)
def test_resizing_is_opencvs(dtype, filter, shape):
    image = noise(dtype, 37, 50, 3)
    theirs = cv2.resize(image, shape[::-1], interpolation=OPENCV_FILTERS[filter])
    assert_close(pixkiln.resize(image, shape, filter=filter), theirs, 3e-5)


@pytest.mark.parametrize("filter", ["nearest", "bilinear", "lanczos"])
def test_shrinking_is_pillows_away_from_the_edges(filter):
    image = noise("float32", 150, 200)
    theirs = np.asarray(Image.fromarray(image).resize((48, 36), Image.Resampling[filter.upper()]))
    inner = np.s_[3:-3, 3:-3]
    assert_close(pixkiln.resize(image, (36, 48), filter=filter)[inner], theirs[inner], 1e-5)
