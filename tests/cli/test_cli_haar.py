"""pixkiln haar, against PyWavelets."""

from pathlib import Path

import numpy as np
import pytest
import pywt
from PIL import Image

pytestmark = pytest.mark.filterwarnings("ignore:Level value")


def wavedec(signal, levels=None):
    return np.concatenate(pywt.wavedec(signal, "haar", level=levels), axis=-1)


def wavedec2(image, levels=None):
    bands = pywt.wavedec2(image.astype(float), "haar", level=levels, axes=(0, 1))
    return pywt.coeffs_to_array(bands, axes=(0, 1))[0]


@pytest.mark.parametrize("suffix", ["", "_2_14"])
def test_the_signals_of_the_cuda_sample(pixkiln, corpus, suffix):
    signal = corpus / f"reference/signal{suffix}.dat"
    gold = np.loadtxt(corpus / f"reference/regression{suffix}.gold.dat")
    pixkiln("haar", signal, "-o", "c.dat")
    np.testing.assert_allclose(np.loadtxt("c.dat"), gold, rtol=0, atol=1e-6)
    np.save("single.npy", np.loadtxt(signal, np.float32))
    pixkiln("haar", "single.npy", "-o", "c.npy")
    assert np.load("c.npy").dtype == np.float32
    np.testing.assert_allclose(np.load("c.npy"), gold, rtol=0, atol=1e-4)


@pytest.mark.parametrize("levels", [None, 3])
@pytest.mark.parametrize("length", [1, 2, 3, 5, 6, 7, 8, 1000, 1023, 5001])
def test_any_length_is_as_pywavelets_and_comes_back(pixkiln, length, levels):
    signal = np.random.default_rng(length).normal(size=length)
    np.savetxt("in.txt", signal)
    given = ("--levels", levels) if levels else ()
    for name, again in (("c.txt", given), ("c.npy", ())):
        pixkiln("haar", "in.txt", "-o", name, *given)
        assert not pixkiln("haar", name, "-o", "back.npy", "--inverse", *again).stderr
        np.testing.assert_allclose(np.load("back.npy"), signal, atol=1e-13, strict=True)
    lines = Path("c.txt").read_text().splitlines()
    assert [float(line) for line in lines] == np.load("c.npy").tolist()
    np.testing.assert_allclose(np.load("c.npy"), wavedec(signal, levels), atol=1e-13)


def test_a_length_in_doubt_is_mentioned(pixkiln):
    signal = np.arange(7.0) ** 2
    np.savetxt("c.txt", wavedec(signal))
    assert b"--size" in pixkiln("haar", "c.txt", "-o", "back.txt", "--inverse").stderr
    assert not pixkiln("haar", "c.txt", "-o", "back.txt", "--inverse", "--size", 7).stderr
    np.testing.assert_allclose(np.loadtxt("back.txt"), signal, atol=1e-13)


def test_a_flat_end_is_not_taken_for_an_odd_length(pixkiln):
    bands = pixkiln("haar", "-", "-o", "-", input=b"1 1 1 1 5 5 5 5").stdout
    back = pixkiln("haar", "-", "-o", "-", "--inverse", input=bands).stdout
    assert [float(word) for word in back.split()] == pytest.approx([1] * 4 + [5] * 4)


@pytest.mark.parametrize(
    ("width", "height", "channels", "levels"),
    [(255, 129, 1, None), (67, 45, 3, None), (64, 64, 4, 2), (1100, 70, 1, None)],
)
def test_images_are_as_pywavelets_and_come_back(pixkiln, photo, width, height, channels, levels):
    pixels = photo(width, height, channels)
    Image.fromarray(pixels).save("in.png")
    given = ("--levels", levels) if levels else ()
    pixkiln("haar", "in.png", "-o", "c.npy", "--show", "c.png", *given)
    wanted = wavedec2(pixels, levels)
    np.testing.assert_allclose(np.load("c.npy"), wanted, atol=1e-2)
    assert Image.open("c.png").size == wanted.shape[1::-1]
    pixkiln("haar", "c.npy", "-o", "back.png", "--inverse")
    np.testing.assert_array_equal(Image.open("back.png"), pixels)
    np.save("theirs.npy", wanted)
    pixkiln("haar", "theirs.npy", "-o", "back.png", "--inverse", f"--size={width}x{height}", *given)
    np.testing.assert_array_equal(Image.open("back.png"), pixels)


def test_an_image_as_text_has_its_bands_in_order(pixkiln):
    np.save("in.npy", [[1, 2], [4, 8]])
    pixkiln("haar", "in.npy", "-o", "c.txt")
    assert Path("c.txt").read_text() == "7.5\n-4.5\n-2.5\n1.5\n"


def test_rows_and_a_single_column_are_signals(pixkiln):
    signals = np.random.default_rng(1).normal(size=(5, 21))
    for values, flags, wanted in (
        (signals, ("--rows",), wavedec(signals)),
        (signals[:1].T, (), wavedec(signals[:1]).T),
    ):
        np.save("in.npy", values)
        pixkiln("haar", "in.npy", "-o", "c.npy", *flags)
        np.testing.assert_allclose(np.load("c.npy"), wanted, atol=1e-13, strict=True)
        pixkiln("haar", "c.npy", "-o", "back.npy", "--inverse")
        np.testing.assert_allclose(np.load("back.npy"), values, atol=1e-13, strict=True)


def test_keep_rebuilds_from_the_largest(pixkiln):
    signal = np.random.default_rng(2).normal(size=1024).cumsum()
    np.savetxt("in.txt", signal)
    run = pixkiln.json("haar", "in.txt", "-o", "out.txt", "--keep", "5%", "--show", "kept.png")
    bands = pywt.wavedec(signal, "haar")
    least = np.sort(abs(np.concatenate(bands)))[-51]
    wanted = pywt.waverec([band * (abs(band) >= least) for band in bands], "haar")
    np.testing.assert_allclose(np.loadtxt("out.txt"), wanted, atol=1e-12)
    assert run["files"][0]["kept"] == 51
    assert run["files"][0]["mse"] == pytest.approx(np.var(wanted - signal), rel=2e-4)
    strips = np.asarray(Image.open("kept.png")).reshape(11, -1)
    assert strips[0].all()
    assert not strips[-1].any()


def test_keep_counts_equal_coefficients_one_by_one(pixkiln):
    np.savetxt("in.txt", [1, -1] * 4)
    pixkiln("haar", "in.txt", "-o", "out.txt", "--keep", "25%")
    np.testing.assert_allclose(np.loadtxt("out.txt"), [1, -1, 1, -1, 0, 0, 0, 0])


def test_keep_reports_the_error_of_the_picture(pixkiln, photo):
    pixels = photo(channels=4)
    Image.fromarray(pixels).save("in.png")
    (facts,) = pixkiln.json("haar", "in.png", "-o", "out.png", "--keep", 0.1)["files"]
    error = np.asarray(Image.open("out.png")) - pixels.astype(float)
    assert not error[..., 3].any()
    psnr = 10 * np.log10(255**2 / np.mean(error[..., :3] ** 2))
    assert facts["psnr"] == pytest.approx(psnr, abs=1e-3)
    assert b"PSNR inf" in pixkiln("haar", "in.png", "-o", "out.png", "--keep", "100%").stdout


def test_mistakes_are_named(pixkiln):
    np.savetxt("five.txt", np.arange(5))
    assert "--levels" in pixkiln.error("haar", "five.txt", "-o", "out.txt", "--inverse")
    assert "no picture" in pixkiln.error("haar", "five.txt", "-o", "out.png", "--keep", "50%")
    assert "--keep" in pixkiln.usage_error("haar", "five.txt", "-o", "a", "--keep=1", "--inverse")
    assert [path.name for path in Path().iterdir()] == ["five.txt"]
