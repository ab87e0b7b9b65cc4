"""What pixkiln needs from each array library. None is imported before one of its arrays comes."""

import importlib
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

from ._native import Array

_DLPACK_CUDA = (2, 13)  # device and managed memory


class Library:
    """NumPy, and the pattern for the others. Buffers and nested lists count as NumPy's."""

    name = "NumPy"
    module_name = "numpy"
    has_streams = False  # whether its GPU memory is safe to use in work that is only queued
    fixed_layout: str | None = None

    def __init__(self) -> None:
        self.module: Any = importlib.import_module(self.module_name)

    def adopt(self, source: Any) -> Any:
        """The array for a caller's argument."""
        if type(source) is not self.module.ndarray:
            foreign = hasattr(source, "__dlpack__") and not hasattr(source, "__array__")
            if foreign:
                return self.module.from_dlpack(source)
            given = source
            source = self.module.asarray(memoryview(given) if type(given) is bytes else given)
            if source.dtype.kind in "OU":
                raise TypeError(f"expected an array, not {type(given).__name__}")
        if source.dtype.kind not in "uifb":
            raise TypeError(f"expected an array of numbers, not of {source.dtype}")
        if source.dtype.isnative and source.flags.aligned:
            return source
        return source.astype(source.dtype.newbyteorder("="))

    def export(self, array: Any) -> Array:
        return Array(array)

    def check_writable(self, array: Any) -> None:
        if not isinstance(array, self.module.ndarray):
            raise TypeError(f"out must be a {self.name} array, not {type(array).__name__}")
        if not array.flags.writeable:
            raise ValueError("out is read-only")

    def empty(self, shape: Sequence[int], dtype: str, like: Any) -> Any:
        return self.module.empty(shape, dtype)

    def transpose(self, array: Any, order: Sequence[int]) -> Any:
        return array.transpose(order)

    def compact(self, array: Any, dtype: str) -> Any:
        """A copy in C order."""
        copy = self.empty(array.shape, dtype, array)
        copy[...] = array
        return copy

    def present(self, image: Any) -> Any:
        """A picture as the caller's library would hold it."""
        return image

    def current_stream(self, gpu: int) -> int:
        return 0

    def on_stream(self, gpu: int, stream: int) -> AbstractContextManager[object]:
        return nullcontext()


class Pillow(Library):
    fixed_layout = "HWC"

    def adopt(self, source: Any) -> Any:
        if source.mode not in ("L", "RGB", "RGBA", "F", "I") and "I;16" not in source.mode:
            opaque = "L" if source.mode == "1" else "RGB"
            source = source.convert("RGBA" if source.has_transparency_data else opaque)
        return super().adopt(source)

    def present(self, image: Any) -> Any:
        return importlib.import_module("PIL.Image").fromarray(image)


class Torch(Library):
    name = "PyTorch"
    module_name = "torch"
    has_streams = True

    def __init__(self) -> None:
        super().__init__()
        # Several times quicker than __dlpack__, and it takes tensors that require a gradient.
        self.to_dlpack = self.module.utils.dlpack.to_dlpack

    def adopt(self, source: Any) -> Any:
        return source.detach() if source.requires_grad else source

    def export(self, array: Any) -> Array:
        try:
            return Array(self.to_dlpack(array))
        except (RuntimeError, BufferError) as error:
            raise TypeError(f"this tensor has no plain memory to read: {error}") from None

    def check_writable(self, array: Any) -> None:
        if not isinstance(array, self.module.Tensor):
            raise TypeError(f"out must be a PyTorch tensor, not {type(array).__name__}")
        if array.requires_grad:
            raise ValueError("out requires a gradient, which pixkiln does not compute")

    def empty(self, shape: Sequence[int], dtype: str, like: Any) -> Any:
        try:
            return like.new_empty(shape, dtype=getattr(self.module, dtype))
        except self.module.cuda.OutOfMemoryError as error:
            raise MemoryError(str(error)) from None

    def transpose(self, array: Any, order: Sequence[int]) -> Any:
        return array.permute(order)

    def current_stream(self, gpu: int) -> int:
        # As Triton does: cuda.current_stream() spends microseconds on making an object.
        return int(self.module._C._cuda_getCurrentRawStream(gpu))

    def on_stream(self, gpu: int, stream: int) -> AbstractContextManager[object]:
        cuda = self.module.cuda
        chosen = cuda.ExternalStream(stream, gpu) if stream > 1 else cuda.default_stream(gpu)
        scope: AbstractContextManager[object] = cuda.stream(chosen)
        return scope


class CuPy(Library):
    name = "CuPy"
    module_name = "cupy"
    has_streams = True

    def adopt(self, source: Any) -> Any:
        return source

    def export(self, array: Any) -> Array:
        with array.device:
            return Array(array.__dlpack__(stream=-1))  # -1: pixkiln joins CuPy's stream itself

    def check_writable(self, array: Any) -> None:
        if not isinstance(array, self.module.ndarray):
            raise TypeError(f"out must be a CuPy array, not {type(array).__name__}")

    def empty(self, shape: Sequence[int], dtype: str, like: Any) -> Any:
        with like.device:
            return self.module.empty(shape, dtype)

    def compact(self, array: Any, dtype: str) -> Any:
        with array.device:
            return array.astype(dtype, order="C")

    def current_stream(self, gpu: int) -> int:
        return int(self.module.cuda.get_current_stream(gpu).ptr)

    def on_stream(self, gpu: int, stream: int) -> AbstractContextManager[object]:
        scope: AbstractContextManager[object] = self.module.cuda.ExternalStream(stream, gpu)
        return scope


class Jax(Library):
    """JAX shows no stream, so calls wait for their inputs and for their own work."""

    name = "JAX"
    module_name = "jax.numpy"

    def adopt(self, source: Any) -> Any:
        if isinstance(source, importlib.import_module("jax.core").Tracer):
            raise TypeError("pixkiln cannot run inside jax.jit; use jax.pure_callback")
        return source

    def export(self, array: Any) -> Array:
        return Array(array.block_until_ready().__dlpack__())

    def check_writable(self, array: Any) -> None:
        raise TypeError("JAX arrays are immutable, so there is no out for them")

    def empty(self, shape: Sequence[int], dtype: str, like: Any) -> Any:
        array = self.module.empty(shape, dtype, device=like.device)
        if array.dtype.name != dtype:
            raise TypeError(f"JAX makes no {dtype} arrays unless jax_enable_x64 is set")
        return array

    def compact(self, array: Any, dtype: str) -> Any:
        return array.astype(dtype)


class OtherCuda(Library):
    """A GPU array of any other library: it can be read in place, and encoded to bytes."""

    name = "DLPack"

    def adopt(self, source: Any) -> Any:
        return source

    def export(self, array: Any) -> Array:
        return Array(array.__dlpack__(stream=1))  # ordered before CUDA's default stream

    def empty(self, shape: Sequence[int], dtype: str, like: Any) -> Any:
        raise TypeError(
            f"pixkiln cannot make a {type(like).__name__}; pass the array through PyTorch's or "
            "CuPy's from_dlpack"
        )

    def transpose(self, array: Any, order: Sequence[int]) -> Any:
        return array  # a copy follows, which `empty` refuses


_BY_MODULE = {
    "numpy": Library,
    "PIL": Pillow,
    "torch": Torch,
    "cupy": CuPy,
    "jax": Jax,
    "jaxlib": Jax,
}


@cache
def _instance(kind: type[Library]) -> Library:
    return kind()


@cache
def _library_of_type(kind: type) -> Library | None:
    modules = (base.__module__.partition(".")[0] for base in kind.__mro__)
    return next((_instance(_BY_MODULE[name]) for name in modules if name in _BY_MODULE), None)


def library_of(source: Any) -> Library:
    kind: type = type(source)
    if library := _library_of_type(kind):
        return library
    on_gpu = hasattr(source, "__dlpack_device__") and source.__dlpack_device__()[0] in _DLPACK_CUDA
    return _instance(OtherCuda if on_gpu else Library)
