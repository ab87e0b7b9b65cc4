"""`pixkiln compare` against NumPy, and the picture writers behind --diff against Pillow."""

import cv2
import numpy as np
import pytest
from PIL import Image


def psnr(a, b, peak=255):
    return 10 * np.log10(peak**2 / np.mean((a.astype(float) - b) ** 2))


def save_pair(a, b):
    Image.fromarray(a).save("a.png")
    Image.fromarray(b).save("b.png")


@pytest.mark.parametrize("names", ["grey", "grey alpha", "red green blue", "red green blue alpha"])
def test_figures(pixkiln, photo, names):
    names = names.split()
    a, b = (photo(channels=len(names), seed=seed) for seed in (1, 2))
    save_pair(a, b)
    report = pixkiln.json("compare", "a.png", "b.png")
    a, b = np.atleast_3d(a, b)
    difference = np.abs(a.astype(int) - b)
    assert list(report["per_channel"]) == names
    for k, name in enumerate(names):
        assert report["per_channel"][name]["psnr"] == pytest.approx(psnr(a[..., k], b[..., k]))
        assert report["per_channel"][name]["max_difference"] == difference[..., k].max()
    assert report["psnr"] == pytest.approx(psnr(a, b))
    assert report["max_difference"] == difference.max()
    assert report["differing_pixels"] == difference.any(axis=2).sum()
    assert f"PSNR {psnr(a, b):.3f} dB" in pixkiln("compare", "a.png", "b.png").stdout.decode()


def test_one_step_of_sixteen_bits_is_seen(pixkiln):
    a = np.random.default_rng(0).integers(0, 65535, (40, 50, 3), dtype=np.uint16)
    cv2.imwrite("a.png", a)
    cv2.imwrite("b.png", a + 1)
    report = pixkiln.json("compare", "a.png", "b.png")
    assert (report["peak"], report["mse"], report["max_difference"]) == (65535, 1, 1)


def test_the_same_picture_in_other_channels_and_depth(pixkiln, photo):
    grey = photo(channels=1)
    Image.fromarray(grey).convert("RGBA").save("a.png")
    Image.fromarray(grey.astype(np.uint16) * 257).save("b.png")
    report = pixkiln.json("compare", "a.png", "b.png")
    assert report["identical"]
    assert report["psnr"] is None
    assert "alpha" not in report["per_channel"]


@pytest.mark.parametrize("extension", ["png", "pnm", "bmp", "PNG"])
@pytest.mark.parametrize("channels", [1, 3])
def test_diff_picture(pixkiln, photo, extension, channels):
    a, b = (photo(channels=channels, seed=seed) for seed in (1, 2))
    save_pair(a, b)
    pixkiln("compare", "a.png", "b.png", "--diff", f"d.{extension}", "--gain", 2)
    expected = np.minimum(2 * np.abs(a.astype(int) - b), 255)
    assert np.array_equal(Image.open(f"d.{extension}"), expected)


def test_diff_is_stretched_by_default(pixkiln):
    save_pair(np.uint8([[9, 9, 9]]), np.uint8([[9, 8, 12]]))
    pixkiln("compare", "a.png", "b.png", "--diff", "d.png")
    assert np.array_equal(Image.open("d.png"), [[0, 85, 255]])


def test_errors(pixkiln, photo):
    save_pair(photo(20, 10), photo(10, 20))
    assert "b.png: its size is 10×20 while a.png is 20×10" in pixkiln.error(
        "compare", "a.png", "b.png"
    )
    assert "c.png: cannot read it" in pixkiln.error("compare", "a.png", "c.png")
    assert "is an input" in pixkiln.error("compare", "a.png", "a.png", "--diff", "./a.png")
    assert "two images" in pixkiln.usage_error("compare", "a.png")
    assert ".png" in pixkiln.usage_error("compare", "a.png", "a.png", "--diff", "d.xyz")
