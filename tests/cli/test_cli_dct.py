"""pixkiln dct, against SciPy."""

import io
from pathlib import Path

import numpy as np
import pytest
import scipy.fft
from PIL import Image

TEAPOT_STEPS = """\
32 33 51 81 66 39 34 17
33 36 48 47 28 23 12 12
51 48 47 28 23 12 12 12
81 47 28 23 12 12 12 12
66 28 23 12 12 12 12 12
39 23 12 12 12 12 12 12
34 12 12 12 12 12 12 12
17 12 12 12 12 12 12 12
"""


def blockwise(function, values, steps=1):
    """Applies a transform of SciPy's to each 8×8 block of each channel, and divides by steps."""
    height, width = values.shape[:2]
    blocks = values.astype(float).reshape(height // 8, 8, width // 8, 8, -1)
    divisors = np.broadcast_to(steps, (8, 8))[:, None, :, None]
    return (function(blocks, axes=(1, 3), norm="ortho") / divisors).reshape(values.shape)


def scipy_dct(values, steps=1):
    edges = [(0, -side % 8) for side in values.shape[:2]] + [(0, 0)] * (values.ndim - 2)
    return blockwise(scipy.fft.dctn, np.pad(values, edges, "edge"), steps)


def libjpeg_steps(quality):
    file = io.BytesIO()
    Image.new("L", (8, 8)).save(file, "JPEG", quality=quality)
    return np.reshape(Image.open(file).quantization[0], (8, 8))


def pixels_of(path):
    return np.asarray(Image.open(path))


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_coefficients_are_scipys_and_come_back(pixkiln, photo, channels):
    pixels = photo(channels=channels)
    Image.fromarray(pixels).save("in.png")
    pixkiln("dct", "in.png", "-o", "c.npy", "--show", "c.png")
    coefficients = np.load("c.npy")
    assert coefficients.dtype == np.float32
    np.testing.assert_allclose(coefficients, scipy_dct(pixels - 128.0), atol=5e-4)
    drawn = pixels_of("c.png")
    assert drawn.shape[:2] == (48, 72)
    assert drawn[::8, ::8].mean() > 2 * drawn[7::8, 7::8].mean()
    pixkiln("dct", "c.npy", "-o", "back.png", "--inverse")
    np.testing.assert_array_equal(pixels_of("back.png"), pixels)


def test_quantised_coefficients_invert_to_the_round_trip(pixkiln, photo):
    pixels = photo()
    Image.fromarray(pixels).save("in.png")
    pixkiln("dct", "in.png", "-o", "c.npy", "-q", 30)
    assert abs(np.load("c.npy") - scipy_dct(pixels - 128.0, libjpeg_steps(30))).max() <= 0.5001
    pixkiln("dct", "c.npy", "-o", "back.png", "--inverse")
    (facts,) = pixkiln.json("dct", "in.png", "-o", "trip.png", "-q", 30)["files"]
    np.testing.assert_array_equal(pixels_of("back.png"), pixels_of("trip.png"))
    mse = np.mean((pixels_of("trip.png") - pixels.astype(float)) ** 2)
    assert facts["psnr"] == pytest.approx(10 * np.log10(255**2 / mse), abs=1e-3)


def test_the_teapot_of_the_cuda_sample(pixkiln, corpus):
    Path("steps.txt").write_text(TEAPOT_STEPS)
    teapot = corpus / "reference/teapot512.bmp"
    result = pixkiln("dct", teapot, "-o", "out.png", "--grey", "--table", "steps.txt")
    assert b"PSNR 32.54 dB" in result.stdout


def test_floats_are_not_shifted(pixkiln):
    np.save("ones.npy", np.ones((8, 8)))
    pixkiln("dct", "ones.npy", "-o", "c.npy")
    assert np.load("c.npy").ravel().tolist() == [8] + [0] * 63
    pixkiln("dct", "c.npy", "-o", "back.npy", "--inverse")
    np.testing.assert_array_equal(np.load("back.npy"), np.ones((8, 8)))


def test_coefficients_from_scipy(pixkiln, photo):
    pixels = photo(channels=1)
    np.save("c.npy", scipy_dct(pixels - 128.0))
    pixkiln("dct", "c.npy", "-o", "back.png", "--inverse", "--size", "67x45")
    np.testing.assert_array_equal(pixels_of("back.png"), pixels)
    pixkiln("dct", "c.npy", "-o", "back.npy", "--inverse")
    wanted = blockwise(scipy.fft.idctn, np.load("c.npy"))
    np.testing.assert_allclose(np.load("back.npy"), wanted, atol=1e-4)


def test_sixteen_bits_survive(pixkiln):
    pixels = np.random.default_rng(1).integers(0, 65536, (20, 30), np.uint16)
    Image.fromarray(pixels).save("in.png")
    pixkiln("dct", "in.png", "-o", "c.npy")
    np.testing.assert_allclose(np.load("c.npy"), scipy_dct(pixels / 257 - 128), atol=5e-4)
    pixkiln("dct", "c.npy", "-o", "back.png", "--inverse")
    np.testing.assert_array_equal(pixels_of("back.png"), pixels)


def test_the_round_trip_of_a_folder_keeps_alpha(pixkiln, photo):
    pixels = photo(channels=4)
    Path("in").mkdir()
    Image.fromarray(pixels).save("in/a.png")
    pixkiln("dct", "in", "-o", "out", "-q", 5)
    changed = (pixels_of("out/a.png") != pixels).any(axis=(0, 1))
    assert changed.tolist() == [True, True, True, False]


def test_mistakes_are_named(pixkiln, photo):
    Image.fromarray(photo()).save("in.png")
    Path("steps.txt").write_text(TEAPOT_STEPS)
    np.save("odd.npy", np.zeros((9, 8)))
    pixkiln("dct", "in.png", "-o", "c.npy", "--table", "steps.txt")
    out = ("-o", "out.png")
    assert "--table" in pixkiln.error("dct", "c.npy", *out, "--inverse")
    assert "--inverse" in pixkiln.error("dct", "c.npy", *out)
    assert "not pixels" in pixkiln.error("dct", "in.png", *out, "--inverse")
    assert "8×8 blocks" in pixkiln.error("dct", "odd.npy", *out, "--inverse")
    assert "one of them" in pixkiln.usage_error(
        "dct", "in.png", *out, "-q", 9, "--table", "steps.txt"
    )
    assert "--inverse" in pixkiln.usage_error("dct", "in.png", *out, "--size", "8x8")
    assert "one input" in pixkiln.usage_error("dct", ".", "-o", "all/", "--show", "a.png")
    assert not Path("out.png").exists()


def test_the_gpu_writes_the_same_files(pixkiln, photo, gpu):
    Image.fromarray(photo(301, 203)).save("in.png")
    for command in ("dct", "haar"):
        for device in ("cpu", "cuda"):
            pixkiln(command, "in.png", "-o", f"{device}.npy", "--device", device)
        assert Path("cpu.npy").read_bytes() == Path("cuda.npy").read_bytes()
