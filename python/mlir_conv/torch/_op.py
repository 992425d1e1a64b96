"""The op `mlir_conv::convolution`, which stands for a fused convolution in a graph."""

import contextlib
import functools
import json
import os
from collections.abc import Sequence

import torch
from torch import Tensor

from . import _replay
from ._calls import MAX_CALLS, Call, Settings
from ._operation import Operation

# The text is an `Operation` and its `Settings` as JSON, so that a graph needs
# nothing of the process that compiled it.
_library = torch.library.Library("mlir_conv", "DEF")
_library.define("convolution(Tensor[] tensors, str text) -> Tensor")
_calls: dict[object, Call] = {}


@functools.cache
def parse(text: str) -> tuple[Operation, Settings]:
    operation, settings = json.loads(text)
    return Operation(**operation), Settings(**settings)


def to_text(operation: Operation, settings: Settings) -> str:
    return json.dumps([vars(operation), vars(settings)], default=os.fspath)


def get_call(tensors: Sequence[Tensor], text: str) -> Call:
    key = (
        text,
        tensors[0].get_device(),
        *[(each.shape, each.stride(), each.dtype) for each in tensors],
    )
    if (call := _calls.get(key)) is None:
        if len(_calls) >= MAX_CALLS:
            _calls.clear()
        operation, settings = parse(text)
        call = _calls[key] = Call(operation, tensors, settings)
    return call


def _run(_keys: object, tensors: Sequence[Tensor], text: str) -> _replay.Outcome:
    call = get_call(tensors, text)
    return call(tensors), [call.get_step(0, range(len(tensors)))]


def allocate(tensors: Sequence[Tensor], text: str) -> Tensor:
    return parse(text)[0].allocate(tensors, tensors[0].device)


_registrations = contextlib.ExitStack()
for _key in ("CPU", "CUDA"):
    _replay.register("mlir_conv", _key, {"convolution": _run}, _registrations)
torch.library.register_fake("mlir_conv::convolution", allocate, lib=_library)
