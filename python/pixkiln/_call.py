"""One call of the library: its inputs, its context and its stream."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from numbers import Number
from typing import Any, Self

from . import _native
from ._arguments import numbers
from ._context import CPU, Context, parse_device, parse_threads, pool
from ._forms import Form, Rules, Shape, form_of
from ._libraries import library_of
from ._native import Array, Images


def _stream_handle(stream: Any) -> int:
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if hasattr(handle, "__cuda_stream__"):
        handle = handle.__cuda_stream__()[1]
    if not isinstance(handle, int) or handle < 0:
        raise TypeError(f"stream must be a CUDA stream or its address, not {stream!r}")
    return handle


def is_list_of_arrays(source: Any) -> bool:
    """Nested lists of numbers are one array."""
    if not isinstance(source, (list, tuple)):
        return False
    return not source or not isinstance(source[0], (list, tuple, Number))


def order_of(source: str, target: str) -> list[int]:
    """The transposition that takes axes named `source` to `target`."""
    return [source.index(axis) for axis in target]


class Call:
    """Takes hold of the inputs; then, as a context manager, of a context and a stream."""

    context: _native.Context
    forms: list[Form]  # of the inputs, once they are read
    _scope: AbstractContextManager[object] | None = None

    def __init__(self, sources: Any, device: object, threads: int | None, stream: Any) -> None:
        self.listed = is_list_of_arrays(sources)
        if self.listed:
            self._take_list(sources)
        else:
            self.library = library = library_of(sources)
            array = library.adopt(sources)
            view = library.export(array)
            self.arrays, self.views, self.gpu = [array], [view], view.gpu
        self._own = device if isinstance(device, Context) else None
        if self._own and threads is not None:
            raise ValueError("a Context has its own threads; pass threads when creating it")
        code = self._own._device if self._own else parse_device(str(device))
        self._key = code, parse_threads(threads), self.gpu
        self._stream = None if stream is None else _stream_handle(stream)
        self._held: list[Array] = []

    def _take_list(self, sources: Sequence[Any]) -> None:
        self.library = library_of(sources[0] if sources else ())
        if len(set(map(type, sources))) < 2:
            self.arrays = list(map(self.library.adopt, sources))
        elif len(names := {library_of(source).name for source in sources}) > 1:
            raise TypeError(f"one call cannot mix {' and '.join(sorted(names))} arrays")
        else:
            self.arrays = [library_of(source).adopt(source) for source in sources]
        self.views = list(map(self.library.export, self.arrays))
        self.gpu = self.views[0].gpu if self.views else -1
        if any(view.gpu != self.gpu for view in self.views):
            raise ValueError("all arrays of one call must be on the same device")

    def __enter__(self) -> Self:
        stream, queued = self._stream or 0, False
        if self.gpu >= 0 and self.library.has_streams:
            stream, queued = self.library.current_stream(self.gpu), self._key[0] != CPU
            if self._stream is not None and self._stream != stream:
                stream, self._scope = self._stream, self.library.on_stream(self.gpu, self._stream)
        if self._own:
            self._own._lock.acquire()
            self.context = self._own._native
        else:
            try:
                self.context = pool[self._key].pop()
            except IndexError:
                self.context = _native.Context(self._key[0], self._key[1], 0)
        self.context.set_stream(stream, queued)
        if self._scope:
            self._scope.__enter__()  # copies and results are made on that stream too
        return self

    def __exit__(self, *_: object) -> None:
        if self._own:
            self._own._lock.release()
        else:
            pool[self._key].append(self.context)
        if self._scope:
            self._scope.__exit__(None, None, None)

    def read(self, rules: Rules, layout: str | None, bgr: bool = False) -> Images:
        """The inputs as images, copied only where the C API cannot read them in place."""
        images = Images()
        self.forms = []
        layout = self.library.fixed_layout or layout
        for index, view in enumerate(self.views):
            form = form_of(view.geometry, layout, rules, bgr)
            self.forms.append(form)
            if form.pattern:
                images.add(view, form.pattern)
            else:
                array, shape = self.arrays[index], form.shape
                if shape.axes != shape.stored:
                    array = self.library.transpose(array, order_of(shape.axes, shape.stored))
                copy = self.library.compact(array, shape.dtype)
                self.add_compact(images, copy, shape, rules, bgr)
        return images

    def add_compact(
        self, images: Images, array: Any, shape: Shape, rules: Rules, bgr: bool = False
    ) -> None:
        """Adds an array in C order whose axes are `shape.stored`, and keeps it for the call."""
        view = self.library.export(array)
        pattern = form_of(view.geometry, shape.stored, rules, bgr, shape.planar).pattern
        assert pattern
        self._held.append(view)
        images.add(view, pattern)

    @property
    def batched(self) -> bool:
        """Whether the caller gave a list or a batch, however short."""
        return self.listed or "N" in self.forms[0].shape.axes


def set_range(images: Images, value_range: Any) -> None:
    """Says what the float images' lowest and highest values are."""
    if ends := numbers("value_range", value_range, 2):
        if not ends[0] < ends[1]:
            raise ValueError(f"value_range must be (lowest, highest), not {value_range!r}")
        images.set_range(*ends)
