"""The rotate, resize and warp commands."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

TEAPOT_MAP = "0.8775825619,-0.4794255386,153.5718020387,0.4794255386,0.8775825619,-91.8940737266"


@pytest.fixture
def convert(pixkiln):
    """convert(pixels, command, options...) goes through PNG files and returns the pixels."""

    def run(pixels, command, *options):
        Image.fromarray(pixels).save("in.png")
        pixkiln(command, "in.png", "-o", "out.png", *options)
        return np.asarray(Image.open("out.png"))

    return run


def distance(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(int) - b).max()


def test_the_teapot_turns_as_in_the_cuda_sample(pixkiln, corpus):
    options = ["--matrix", TEAPOT_MAP, "--inverse-map", "--border", "wrap"]
    pixkiln("warp", corpus / "reference/teapot512.pgm", "-o", "out.pgm", *options)
    wanted = np.asarray(Image.open(corpus / "reference/ref_rotated.pgm"))
    assert distance(np.asarray(Image.open("out.pgm")), wanted) <= 1


@pytest.mark.parametrize(("channels", "turns"), [(1, 1), (2, -1), (3, 2), (4, 3)])
def test_quarter_turns_only_move_pixels(convert, photo, channels, turns):
    pixels = photo(129, 40, channels)
    turned = convert(pixels, "rotate", "--angle", 90 * turns, "--expand", "--filter", "bicubic")
    assert np.array_equal(turned, np.rot90(pixels, turns))


def test_rotation_is_opencvs(convert, photo):
    pixels = photo(67, 45)
    matrix = cv2.getRotationMatrix2D((33, 22), -20, 1)
    wanted = cv2.warpAffine(pixels, matrix, (67, 45), borderValue=(255, 128, 0))
    assert distance(convert(pixels, "rotate", "--angle", "-20", "--fill", "#ff8000"), wanted) <= 4


@pytest.mark.parametrize(
    "matrix", ["1,0,3,0,1,-2", "[[1, 0, 3.0], [0, 1, -2]]", "1 0 +3; 0 1 -2e0"]
)
def test_a_matrix_takes_the_input_to_the_output(convert, photo, matrix):
    pixels = photo()
    shifted = convert(pixels, "warp", "--matrix", matrix, "--border", "WRAP")
    assert np.array_equal(shifted, np.roll(pixels, (-2, 3), (0, 1)))


def test_a_tile_is_repeated_over_a_larger_output(convert, photo):
    options = ["--matrix", "1,0,0,0,1,0", "--border", "wrap", "--size", "300%"]
    assert np.array_equal(convert(photo(), "warp", *options), np.tile(photo(), (3, 3, 1)))


@pytest.mark.parametrize(
    ("channels", "fill", "corner"),
    [
        (1, None, 0),
        (1, "white", 255),
        (1, "red", [255, 0, 0]),
        (1, "transparent", [0, 0]),
        (2, "128", [128, 255]),
        (3, "10,20,30,40", [10, 20, 30, 40]),
        (4, None, [0, 0, 0, 0]),
        (4, "black", [0, 0, 0, 255]),
    ],
)
def test_the_fill_brings_the_channels_it_needs(convert, photo, channels, fill, corner):
    options = ["--fill", fill] if fill else []
    turned = convert(photo(channels=channels), "rotate", "--angle", 45, "--expand", *options)
    assert turned.shape[:2] == (80, 80)
    assert turned[0, 0].tolist() == corner


def test_sixteen_bits_are_kept(convert):
    pixels = np.array([[1000, 1002], [1004, 1010]], np.uint16)
    assert convert(pixels, "resize", "--size", "1x1", "--filter", "box").tolist() == [[1004]]
    assert (
        convert(pixels, "rotate", "--angle", 0, "--size", "4x4", "--fill", "white")[0, 0] == 65535
    )


@pytest.mark.parametrize(("alpha", "wanted"), [("straight", [200, 128]), ("data", [100, 128])])
def test_alpha_weights_grey_too(convert, alpha, wanted):
    pixels = np.array([[[200, 255], [0, 0]]], np.uint8)
    assert convert(pixels, "resize", "--size", "1x1", "--alpha", alpha).tolist() == [[wanted]]


@pytest.mark.parametrize(
    ("size", "shape"),
    [("20x70", (70, 20)), ("30x", (20, 30)), ("x80", (80, 120)), ("50%", (20, 30)), ("1", (1, 1))],
)
def test_sizes(convert, photo, size, shape):
    assert convert(photo(60, 40, 1), "resize", "--size", size).shape == shape


@pytest.mark.parametrize(("name", "kind"), [("a.bmp", "BMP"), ("a.ppm", "PPM"), ("a.JPG", "JPEG")])
def test_the_extension_names_the_format(pixkiln, photo, name, kind):
    Image.fromarray(photo()).save("in.png")
    pixkiln("resize", "in.png", "-o", name, "--size", "30x20", "-q", 95)
    with Image.open(name) as image:
        assert (image.format, image.size) == (kind, (30, 20))


def test_a_folder_is_resized(pixkiln, photo):
    Path("in/deep").mkdir(parents=True)
    Image.fromarray(photo(60, 40)).save("in/a.png")
    Image.fromarray(photo(20, 80)).save("in/deep/b.bmp")
    pixkiln("resize", "in", "-o", "out", "--size", "10x")
    assert [Image.open(f"out/{name}").size for name in ("a.png", "deep/b.bmp")] == [
        (10, 7),
        (10, 40),
    ]


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("rotate", 2, "--angle"),
        ("rotate --angle 1,5", 2, "decimal point"),
        ("rotate --angle 5 --filter lanczos", 2, "bicubic"),
        ("rotate --angle 5 --expand --size 9x9", 2, "not both"),
        ("rotate --angle 5 --border wrap --fill red", 2, "constant border"),
        ("warp --matrix 1,0,0,1", 2, "6 numbers"),
        ("warp --matrix 1,0,0,1,0,0", 2, "no inverse"),
        ("warp --matrix 1,0,1e12,0,1,0", 1, "too far"),
        ("resize --size 0x5", 2, "640x480"),
        ("resize --size 1e300%", 1, "too large"),
        ("resize --size 900000x900000", 1, "--max-pixels"),
    ],
)
def test_refusals_name_the_cause(pixkiln, photo, arguments, status, words):
    Image.fromarray(photo()).save("in.png")
    assert words in pixkiln.error(*arguments.split(), "in.png", "-o", "out.png", status=status)
    assert not Path("out.png").exists()
