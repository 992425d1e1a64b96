"""A compiled function on a device."""

import struct
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from . import _arrays
from ._native import Error, Handle, call_for_integer, check, library
from .convolution import Shape
from .device import Device


@dataclass(frozen=True)
class Buffer:
    """An entry of the manifest's `buffers`."""

    index: int
    name: str
    role: str
    dtype: str | None
    #: An extent is an integer, a size's name, or an expression of sizes.
    shape: Sequence[object]


class Launcher:
    """A program with its sizes fixed, which takes one address for each buffer."""

    def __init__(self, handle: Handle, buffers: Sequence[Buffer], sizes: Sequence[int]) -> None:
        self.handle = handle
        #: The arguments `sizes` and `sizeCount` of the C API.
        self.sizes = (struct.pack(f"{len(sizes)}q", *sizes), len(sizes))
        self._pack = struct.Struct(f"{len(buffers)}P").pack
        self.buffer_bytes = [
            call_for_integer(library.convGetBufferBytes, handle, buffer.index, *self.sizes)
            for buffer in buffers
        ]

    def get_shape(self, buffer: Buffer) -> Shape:
        return tuple(
            call_for_integer(
                library.convGetBufferExtent,
                self.handle,
                buffer.index,
                axis,
                *self.sizes,
            )
            for axis in range(len(buffer.shape))
        )

    def launch(self, addresses: Sequence[int], stream: int) -> None:
        """Enqueues the kernels, on device memory."""
        packed = self._pack(*addresses)
        if status := library.convLaunch(self.handle, packed, len(addresses), *self.sizes, stream):
            check(status)

    def run_on_host(self, addresses: Sequence[int]) -> None:
        """Runs on host memory, and waits. A workspace's address is not read."""
        packed = self._pack(*addresses)
        check(library.convRunOnHost(self.handle, packed, len(addresses), *self.sizes))


class Program:
    """One function of a `Package`, loaded on a device."""

    def __init__(self, handle: Handle, device: Device, entry: Mapping[str, Any]) -> None:
        self.device = device
        self.buffers = [
            Buffer(
                index,
                each["name"],
                each["role"],
                each.get("type"),
                each.get("shape", ()),
            )
            for index, each in enumerate(entry["buffers"])
        ]
        self._handle = handle
        self._symbols = [symbol["name"] for symbol in entry.get("symbols", ())]
        # Work on one stream runs in order, so it can share its workspaces.
        self._workspaces: dict[tuple[int, int], tuple[int, Handle]] = {}
        self._lock = threading.Lock()

    def bind(
        self, shapes: Mapping[str, Shape], scalars: Mapping[str, int] | None = None
    ) -> Launcher:
        """Fixes the sizes from the `shapes` of buffers, and from integer arguments."""
        sizes = dict(scalars or {})
        if unknown := sizes.keys() - set(self._symbols):
            raise TypeError(f"{min(unknown)!r} is not one of the sizes {self._symbols}")
        for buffer in self.buffers:
            shape = shapes.get(buffer.name, ())
            if buffer.dtype and buffer.name in shapes and len(shape) != len(buffer.shape):
                raise Error(
                    f"{buffer.name} has shape {shape}; it must have {len(buffer.shape)} axes"
                )
            for extent, size in zip(buffer.shape, shape, strict=False):
                if isinstance(extent, str):
                    sizes.setdefault(extent, size)
        if missing := [name for name in self._symbols if name not in sizes]:
            raise Error(f"no array gives the sizes {missing}; pass out= or a keyword")
        return Launcher(self._handle, self.buffers, [sizes[name] for name in self._symbols])

    def __call__(self, *inputs: object, out: object = None, stream: int = 0, **scalars: int) -> Any:
        """Runs on an array for each `in` and `inout` buffer, and returns the `out` ones.

        Host arrays are copied to the device and back. GPU arrays are used in place,
        on `stream`, without waiting; their results go to `out`, an array or a tuple.
        """
        readers = [buffer for buffer in self.buffers if buffer.role in ("in", "inout")]
        writers = [buffer for buffer in self.buffers if buffer.role == "out"]
        results = [] if out is None else list(out) if isinstance(out, tuple) else [out]
        arrays = _view_all(readers, inputs, stream)
        if out is not None:
            arrays |= _view_all(writers, results, stream)
        is_on_gpu = self._check_places(arrays)
        launcher = self.bind({name: array.shape for name, array in arrays.items()}, scalars)

        for buffer in writers if out is None else ():
            if is_on_gpu:
                raise Error(
                    f"GPU arrays need out= for {buffer.name}, of shape {launcher.get_shape(buffer)}"
                )
            results.append(_allocate(buffer, launcher))
            arrays[buffer.name] = _arrays.view(buffer.name, results[-1])
        for buffer in readers + writers:
            _check_array(buffer, arrays[buffer.name], launcher)

        addresses = [
            arrays[each.name].address if each.name in arrays else 0 for each in self.buffers
        ]
        if is_on_gpu:
            self._launch(launcher, addresses, stream)
        else:
            launcher.run_on_host(addresses)
        return results[0] if len(results) == 1 else tuple(results)

    def _check_places(self, arrays: Mapping[str, _arrays.Array]) -> bool:
        """Whether the arrays are on this program's GPU, and not all on the host."""
        if all(array.gpu is None for array in arrays.values()):
            return False
        here = (
            self.device.ordinal,
            "cuda" if self.device.target.startswith("sm_") else "hip",
        )
        for name, array in arrays.items():
            if array.gpu != here:
                place = "the host" if array.gpu is None else "{1}:{0}".format(*array.gpu)
                raise Error(
                    f"{name} is on {place}; all arrays must be on the host, or on {self.device}"
                )
        return True

    def _launch(self, launcher: Launcher, addresses: list[int], stream: int) -> None:
        with self._lock:
            for buffer, size in zip(self.buffers, launcher.buffer_bytes, strict=True):
                if buffer.role == "workspace":
                    addresses[buffer.index] = self._get_workspace(buffer, size, stream)
            launcher.launch(addresses, stream)

    def _get_workspace(self, buffer: Buffer, size: int, stream: int) -> int:
        key = (buffer.index, stream)
        if key not in self._workspaces or self._workspaces[key][0] < size:
            # Freeing the old one waits for the kernels that use it.
            memory = Handle(library.convAllocate, library.convFree, self.device.handle, size)
            self._workspaces[key] = (size, memory)
        return int(library.convGetAddress(self._workspaces[key][1]) or 0)


def _view_all(
    buffers: Sequence[Buffer], arrays: Sequence[object], stream: int
) -> dict[str, _arrays.Array]:
    if len(arrays) != len(buffers):
        raise TypeError(f"got {len(arrays)} arrays for {[buffer.name for buffer in buffers]}")
    return {
        buffer.name: _arrays.view(buffer.name, array, stream, buffer.role != "in")
        for buffer, array in zip(buffers, arrays, strict=True)
    }


def _allocate(buffer: Buffer, launcher: Launcher) -> object:
    if buffer.dtype is None:
        return _arrays.allocate((launcher.buffer_bytes[buffer.index],), "ui8")
    return _arrays.allocate(launcher.get_shape(buffer), buffer.dtype)


def _check_array(buffer: Buffer, array: _arrays.Array, launcher: Launcher) -> None:
    if buffer.dtype is not None:
        if array.dtype != buffer.dtype:
            raise TypeError(f"{buffer.name} has dtype {array.dtype}; it must be {buffer.dtype}")
        if array.shape != (shape := launcher.get_shape(buffer)):
            raise Error(f"{buffer.name} has shape {array.shape}; it must be {shape}")
    if array.bytes != (size := launcher.buffer_bytes[buffer.index]):
        raise Error(f"{buffer.name} has {array.bytes} bytes; its strides need {size}")
