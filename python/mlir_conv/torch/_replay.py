"""Kernels in Python, whose calls python/native/Replay.cpp repeats without it."""

import contextlib
import ctypes
import functools
import struct
import warnings
from collections.abc import Callable, Mapping, Sequence
from ctypes import c_char_p, c_int64, c_size_t, c_void_p, py_object
from pathlib import Path
from typing import Any, NamedTuple

import torch

from .._native import library as compiler_library
from ..program import Launcher


class Step(NamedTuple):
    """How one result of an op came from the op's tensors."""

    result: int
    sources: Sequence[int]
    #: Without one, the result is the sum of the source over all but its channels.
    launcher: Launcher | None = None
    workspace_bytes: Sequence[int] = ()
    alignment: int = 1


#: What an op returns, and its steps. With no step, or a None, it cannot be repeated.
Outcome = tuple[Any, Sequence[Step | None]]
#: Takes the dispatch keys, and then the op's arguments.
Kernel = Callable[..., Outcome]

#: Before this, the stable ABI cannot pass a convolution's arguments.
_IS_NATIVE = tuple(map(int, torch.__version__.split(".")[:2])) >= (2, 11)

_native = ctypes.CDLL(str(Path(__file__).parents[1] / "libmlir-conv-torch.so"))
_LIST = (c_void_p, c_size_t)
_native.convTorchStart.argtypes = (c_void_p, c_void_p)
_native.convTorchRegister.restype = c_void_p
_native.convTorchUnregister.argtypes = (c_void_p,)
_native.convTorchReport.argtypes = (c_size_t, c_void_p, *_LIST, *_LIST, *_LIST, c_int64)
_native.convTorchRaise.argtypes = (py_object, c_char_p)
_native.convTorchTakeCount.restype = c_int64
_native.convTorchStart(ctypes.CDLL(torch._C.__file__)._handle, compiler_library._handle)

_twins = torch.library.Library("mlir_conv", "FRAGMENT")
#: Native code holds no reference to the class of an exception on its way.
_raised_types: set[type] = set()


def take_count() -> int:
    """How many convolutions were repeated since the last call."""
    return int(_native.convTorchTakeCount())


def _pack(numbers: Sequence[int]) -> tuple[bytes, int]:
    return struct.pack(f"{len(numbers)}q", *numbers), len(numbers)


def _report(step: Step) -> None:
    launcher = step.launcher
    _native.convTorchReport(
        step.result,
        launcher and launcher.handle,
        *_pack(step.sources),
        *(launcher.sizes if launcher else (None, 0)),
        *_pack(step.workspace_bytes),
        step.alignment,
    )


def _teach(kernel: Kernel, nothing: object, *arguments: Any) -> Any:
    try:
        results, steps = kernel(*arguments)
    except BaseException as error:
        _raised_types.add(type(error))
        _native.convTorchRaise(type(error), str(error).encode(errors="replace"))
        return nothing
    if all(steps):
        for step in filter(None, steps):
            _report(step)
    return results


def _run_only(kernel: Kernel, *arguments: Any) -> Any:
    return kernel(*arguments)[0]


@functools.cache
def _define_twin(space: str, name: str) -> tuple[str, object]:
    """The name of an op with the same schema, and what it returns after an exception."""
    schema = getattr(getattr(torch.ops, space), name).default._schema
    twin = _twins.define("learn_" + str(schema).replace("::", "_", 1))
    return twin, (None,) * len(schema.returns) if len(schema.returns) > 1 else None


def override(
    space: str, key: str, kernels: Mapping[str, Callable[..., Any]], with_keyset: bool = False
) -> torch.library.Library:
    """Makes `kernels` those of the ops of a namespace for a dispatch key."""
    library = torch.library.Library(space, "IMPL")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
        for name, kernel in kernels.items():
            library.impl(name, kernel, key, with_keyset=with_keyset)
    return library


def register(
    space: str, key: str, kernels: Mapping[str, Kernel], lifetime: contextlib.ExitStack
) -> None:
    """The same for `lifetime`, with their calls repeated natively."""
    # PyTorch warns only of the first override, and only in Python can that be filtered.
    plain = {name: functools.partial(_run_only, kernel) for name, kernel in kernels.items()}
    library = override(space, key, plain, with_keyset=True)
    if not _IS_NATIVE:
        lifetime.callback(library._destroy)
        return
    library._destroy()

    twins = torch.library.Library("mlir_conv", "IMPL")
    lifetime.callback(twins._destroy)
    for name, kernel in kernels.items():
        twin, nothing = _define_twin(space, name)
        twins.impl(twin, functools.partial(_teach, kernel, nothing), key, with_keyset=True)
    handle = _native.convTorchRegister(space.encode(), key.encode())
    if not handle:
        raise RuntimeError(f"PyTorch {torch.__version__} refused the kernels for {key}")
    lifetime.callback(_native.convTorchUnregister, handle)
