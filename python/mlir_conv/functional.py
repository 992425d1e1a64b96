"""A forward convolution in one call."""

import functools
from dataclasses import replace
from typing import Any, cast

from typing_extensions import Unpack

from . import _arrays
from ._native import Error
from .compiler import Options, compile
from .convolution import Convolution, Epilogue, PerAxis
from .device import Device
from .program import Program


def add_bias(bias_dtype: str, result_dtype: str) -> Epilogue:
    """The epilogue that adds a value for each channel, before the sum is narrowed."""
    is_integer = result_dtype == "i32"
    wide = "i32" if is_integer else "f32"
    lines, bias, total = [], "%operand0", "%total"
    if bias_dtype != wide:
        lines.append(f"%bias = arith.extf {bias} : {bias_dtype} to {wide}")
        bias = "%bias"
    lines.append(f"{total} = arith.{'addi' if is_integer else 'addf'} %sum, {bias} : {wide}")
    if result_dtype != wide:
        lines.append(f"%narrow = arith.truncf {total} : {wide} to {result_dtype}")
        total = "%narrow"
    lines.append(f"conv.yield {total} : {result_dtype}")
    return Epilogue("\n".join(lines), ((bias_dtype, "k"),))


def _attach_bias(problem: Convolution, bias: _arrays.Array) -> Convolution:
    dtype, extents = problem.buffers["y"]
    if bias.dtype != dtype and (bias.dtype != "f32" or dtype == "i32"):
        raise TypeError(f"bias has dtype {bias.dtype}; it must be {dtype}")
    if bias.shape != (extents["k"],):
        raise Error(f"bias has shape {bias.shape}; it must be {(extents['k'],)}")
    return replace(problem, epilogue=add_bias(bias.dtype, dtype))


@functools.lru_cache(maxsize=256)
def _load(source: str, device: Device, **options: Any) -> Program:
    return compile(source, device=device, **options).load(device)


def conv(
    x: object,
    w: object,
    bias: object = None,
    *,
    stride: PerAxis = 1,
    padding: PerAxis = 0,
    dilation: PerAxis = 1,
    groups: int = 1,
    layout: str | None = None,
    out: object = None,
    stream: int = 0,
    **options: Unpack[Options],
) -> Any:
    """Convolves `x` with `w`; the arguments are those of `Convolution` and `Program`.

    GPU arrays run where they are, and host arrays on `Device.choose(target)`.
    """
    image, weights = _arrays.view("x", x, stream), _arrays.view("w", w, stream)
    problem = Convolution(
        image.shape,
        weights.shape,
        image.dtype,
        layout=layout,
        stride=stride,
        padding=padding,
        dilation=dilation,
        groups=groups,
        second_dtype=weights.dtype,
    )
    if bias is not None:
        problem = _attach_bias(problem, _arrays.view("bias", bias, stream))
    device = Device.open(*image.gpu) if image.gpu else Device.choose(options.get("target"))
    program = _load(problem.to_mlir(), device, **cast("dict[str, Any]", options))
    return program(x, w, *(() if bias is None else (bias,)), out=out, stream=stream)
