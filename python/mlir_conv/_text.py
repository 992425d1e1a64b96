"""A convolution as MLIR, and as a MIOpenDriver line."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .convolution import Convolution

#: The first word of a line, for each type of input.
BASE_WORDS = {
    "f32": "conv",
    "f16": "convfp16",
    "bf16": "convbfp16",
    "i8": "convint8",
    "ui8": "convuint8",
    **dict.fromkeys(("f8E4M3FN", "f8E4M3FNUZ"), "convfp8"),
    **dict.fromkeys(("f8E5M2", "f8E5M2FNUZ"), "convbfp8"),
}
_DIRECTION_FLAGS = {"forward": 1, "backward_data": 2, "backward_weights": 4}


def _make_signless(dtype: str) -> str:
    return dtype.removeprefix("u")


def _get_types(problem: Convolution) -> dict[str, str]:
    types = {}
    for name, (dtype, extents) in problem.buffers.items():
        is_filter = name == "w" or (problem.roles[2] == "w" and name not in "xy")
        free = "n" + problem.spatial_axes if problem.dynamic and not is_filter else ""
        shape = "".join("?x" if axis in free else f"{size}x" for axis, size in extents.items())
        types[name] = f"memref<{shape}{_make_signless(dtype)}>"
    return types


def _format_allocation(problem: Convolution, types: Mapping[str, str]) -> list[str]:
    """The result; a dynamic y gets its sizes from x."""
    result, layouts = problem.roles[2], problem.layouts
    formulas = {"n": "s0"}
    windows = zip(problem.spatial_axes, *problem.windows.values(), strict=True)
    for axis, stride, dilation, low, high in windows:
        span = (problem.w[layouts["w"].index(axis)] - 1) * dilation + 1
        formulas[axis] = f"(s0 + {low + high - span}) floordiv {stride} + 1"
    axes = [axis for axis in layouts["y"] if axis in formulas and "?" in types[result]]
    lines = []
    for axis in axes:
        lines += [
            f"%axis_{axis} = arith.constant {layouts['x'].index(axis)} : index",
            f"%x_{axis} = memref.dim %x, %axis_{axis} : {types['x']}",
            f"%y_{axis} = affine.apply affine_map<()[s0] -> ({formulas[axis]})>()[%x_{axis}]",
        ]
    sizes = ", ".join(f"%y_{axis}" for axis in axes)
    return [*lines, f"%{result} = memref.alloc({sizes}) : {types[result]}"]


def _format_epilogue(problem: Convolution, types: Mapping[str, str]) -> str:
    if problem.epilogue is None:
        return ""
    uses, arguments = [], [f"%sum: {'i32' if problem.dtype in ('i8', 'ui8') else 'f32'}"]
    for index, (dtype, axes) in enumerate(problem.epilogue.operands):
        uses.append(f"%epilogue{index}[{axes}] : {types[f'epilogue{index}']}")
        arguments.append(f"%operand{index}: {_make_signless(dtype)}")
    operands = f"({', '.join(uses)})" if uses else ""
    return f"epilogue{operands} {{\n^bb0({', '.join(arguments)}):\n{problem.epilogue.body}\n}}"


def _format_op(problem: Convolution, types: Mapping[str, str]) -> list[str]:
    first, second, result = problem.roles
    sides = {"input": first, "weight": second}
    points = {side: point for side, point in zip(sides, problem.zero_points, strict=True) if point}
    attributes = [f"{side}_unsigned" for side in sides if problem.dtypes[sides[side]] == "ui8"]
    if problem.dynamic:
        attributes.append(f"typical_x = array<i64: {', '.join(map(str, problem.x))}>")
    return [
        *(f"%{side}_zero = arith.constant {point:d} : i32" for side, point in points.items()),
        f"conv.{problem.direction} ins(%{first}, %{second} : {types[first]}, {types[second]})",
        f"outs(%{result} : {types[result]})",
        "layout = (x = {x}, w = {w}, y = {y})".format(**problem.layouts),
        *(f"{name} = {values}" for name, values in problem.windows.items()),
        f"groups = {problem.groups:d}",
        *(f"{side}_zero_point(%{side}_zero : i32)" for side in points),
        f"{{{', '.join(attributes)}}}",
        _format_epilogue(problem, types),
    ]


def format_mlir(problem: Convolution) -> str:
    result, types = problem.roles[2], _get_types(problem)
    described = {
        name: f'{types[name]} {{conv.name = "{name}"{", conv.unsigned" * dtype.startswith("u")}}}'
        for name, (dtype, _) in problem.buffers.items()
    }
    arguments = [f"%{name}: {text}" for name, text in described.items()]
    # With a stride, several sizes of x share one of y, so the caller has to choose.
    if problem.dynamic and result == "x":
        start, end = [f"func.func @conv({', '.join(arguments)}) {{"], "return"
    else:
        header = f"func.func @conv({', '.join(arguments[:-1])}) -> ({described[result]}) {{"
        start = [header, *_format_allocation(problem, types)]
        end = f"return %{result} : {types[result]}"
    return "\n".join([*start, *_format_op(problem, types), end, "}\n"])


def format_line(problem: Convolution) -> str:
    layouts, rank = problem.layouts, len(problem.spatial_axes)
    x = dict(zip(layouts["x"], problem.x, strict=True))
    w = dict(zip(layouts["w"], problem.w, strict=True))
    flags: dict[str, object] = {
        "batchsize": x["n"],
        "in_channels": x["c"],
        "out_channels": w["k"],
        "group_count": problem.groups,
        "spatial_dim": max(rank, 2),
        "forw": _DIRECTION_FLAGS[problem.direction],
    }
    # A line has at least two spatial axes, so 1D gets a height of one.
    if rank == 1:
        flags |= {"in_h": 1, "fil_h": 1}
    names = ("in", "fil", "conv_stride", "dilation", "pad", "high_pad")
    for axis, *window in zip(problem.spatial_axes, *problem.windows.values(), strict=True):
        values = (x[axis], w[axis], *window)
        flags |= {f"{name}_{axis}": value for name, value in zip(names, values, strict=True)}
    for name, role, channel in (("in", "x", "c"), ("fil", "w", "n"), ("out", "y", "c")):
        letters = layouts[role].replace("k", channel)
        flags[f"{name}_layout"] = (letters.replace("w", "hw") if rank == 1 else letters).upper()
    words = [f"--{name} {value}" for name, value in flags.items()]
    return " ".join([BASE_WORDS[problem.dtype], *words])
