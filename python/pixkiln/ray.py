"""A Ray Data stage that encodes JPEG. It needs `pip install pixkiln[ray]`.

dataset.map_batches(EncodeJpeg, fn_constructor_kwargs={"quality": 90}, batch_size=64, num_gpus=1)
"""

import io
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy
import ray
from PIL import Image, ImageOps, UnidentifiedImageError

from . import Context, DeviceError, encode_jpeg, jpeg_bound
from ._libraries import library_of

__all__ = ["EncodeJpeg"]

_ICC_COLOUR_SPACE = slice(16, 20)


class _Picture(NamedTuple):
    pixels: Any
    exif: bytes | None = None
    icc: bytes | None = None


def _decode(file: bytes) -> _Picture:
    """As the pixkiln command reads it: upright, over white, and grey if it was."""
    image: Image.Image = Image.open(io.BytesIO(file))
    ImageOps.exif_transpose(image, in_place=True)
    exif, icc = image.info.get("exif"), image.info.get("icc_profile")
    grey = Image.getmodebase(image.mode) == "L"
    if image.has_transparency_data and not image.mode.startswith("I"):
        over_white = Image.alpha_composite(
            Image.new("RGBA", image.size, "white"), image.convert("RGBA")
        )
        image = over_white.convert("L" if grey else "RGB")
    pixels = library_of(image).adopt(image)
    fits = icc and icc[_ICC_COLOUR_SPACE] == (b"GRAY" if pixels.ndim == 2 else b"RGB ")
    return _Picture(pixels, exif, icc if fits else None)


def _assigned_resources() -> Mapping[str, float]:
    """Nothing outside an actor, as when the stage is tried on a batch by hand."""
    runtime: Any = ray.get_runtime_context() if ray.is_initialized() else None
    return runtime.get_assigned_resources() if runtime and runtime.get_actor_id() else {}


def _cause(error: Exception) -> str:
    if isinstance(error, UnidentifiedImageError):
        return "not an image of a known format"
    return str(error) or type(error).__name__


class EncodeJpeg:
    """For `Dataset.map_batches`: replaces a column of images with the columns "jpeg" and "error".

    A row that cannot be read or encoded gets an empty "jpeg" and the cause in "error", which is
    otherwise empty. Each actor keeps one context, on the GPU that Ray assigned it or else on its
    share of the CPU.

    Args:
        column: Holds image files as bytes, which Pillow decodes, or arrays. By default "bytes",
            which `read_binary_files` makes, or else "image", which `read_images` makes.
        strip: Drops the files' Exif data and colour profiles.
        options: For `encode_jpeg`.
    """

    def __init__(self, column: str | None = None, *, strip: bool = False, **options: Any) -> None:
        self._column, self._strip = column, strip
        assigned = _assigned_resources()
        threads = max(1, int(assigned.get("CPU", 1)))
        context = Context("cuda" if assigned.get("GPU") else "cpu", threads=threads)
        self._options = {"device": context, "layout": "HWC", **options}
        self._readers = ThreadPoolExecutor(threads)
        # A wrong option must end the job, not mark every row.
        jpeg_bound(numpy.zeros((8, 8), "uint8"), **self._options)

    def _read(self, value: Any) -> _Picture | Exception:
        if not isinstance(value, bytes):
            return _Picture(value)
        try:
            return _decode(value)
        except Exception as error:  # Pillow's decoders raise many kinds
            return error

    def _encode(self, pictures: list[_Picture]) -> list[bytes | Exception]:
        pixels, exif, icc = map(list, zip(*pictures, strict=True))
        kept: dict[str, Any] = {} if self._strip else {"exif": exif, "icc": icc}
        try:
            files: list[bytes | Exception] = encode_jpeg(pixels, **kept | self._options)
            if len(files) != len(pictures):
                raise ValueError("the row holds a batch of images, not one")
        except DeviceError:
            raise  # no image's fault
        except (TypeError, ValueError) as error:
            if len(pictures) == 1:
                return [error]
            return [file for picture in pictures for file in self._encode([picture])]
        return files

    def __call__(self, batch: Mapping[str, Any]) -> dict[str, Any]:
        column = self._column or ("bytes" if "bytes" in batch else "image")
        if column not in batch:
            raise ValueError(f"there is no column {column!r}, only {', '.join(batch)}")
        rows = list(self._readers.map(self._read, batch[column]))
        pictures = [row for row in rows if isinstance(row, _Picture)]
        files = iter(self._encode(pictures) if pictures else ())
        results = [next(files) if isinstance(row, _Picture) else row for row in rows]
        jpegs = [result if isinstance(result, bytes) else b"" for result in results]
        errors = [_cause(result) if isinstance(result, Exception) else "" for result in results]
        others = {name: values for name, values in batch.items() if name != column}
        return others | {"jpeg": numpy.array(jpegs, object), "error": numpy.array(errors, object)}
