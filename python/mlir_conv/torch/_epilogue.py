"""The elementwise ops of an FX graph that follow a convolution, as its epilogue."""

import ctypes
import struct
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.fx import Node
from torch.fx.experimental.symbolic_shapes import statically_known_true, sym_eq

from ._operation import DTYPES

aten = torch.ops.aten

# Below the dialect's limits, and few enough registers not to slow the kernel.
_MAX_OPERANDS = 10
_MAX_OPS = 48

#: Emits an op on f32 values and numbers, and gives its result.
Emit = Callable[..., str]


def _apply(name: str) -> Callable[..., str]:
    return lambda emit, *operands: emit(name, *operands)


def _compare(predicate: str) -> Callable[..., str]:
    return _apply(f"arith.cmpf {predicate},")


def _clamp(emit: Emit, value: str, low: float | None = None, high: float | None = None) -> str:
    value = value if low is None else emit("arith.maximumf", value, low)
    return value if high is None else emit("arith.minimumf", value, high)


def _sigmoid(emit: Emit, value: str) -> str:
    return emit(
        "arith.divf",
        1,
        emit("arith.addf", 1, emit("math.exp", emit("arith.negf", value))),
    )


# Everything is computed in f32, so a cast does nothing but perhaps round.
_CASTS = (torch.ops.prims.convert_element_type.default, aten._to_copy.default)
_RULES: dict[Any, Callable[..., str]] = {
    **dict.fromkeys(_CASTS, lambda _, value, *__: value),
    aten.abs.default: _apply("math.absf"),
    aten.add.Tensor: _apply("arith.addf"),
    aten.clamp.default: _clamp,
    aten.clamp_max.default: _apply("arith.minimumf"),
    aten.clamp_min.default: _apply("arith.maximumf"),
    aten.div.Tensor: _apply("arith.divf"),
    aten.erf.default: _apply("math.erf"),
    aten.exp.default: _apply("math.exp"),
    aten.ge.Scalar: _compare("oge"),
    aten.gt.Scalar: _compare("ogt"),
    aten.le.Scalar: _compare("ole"),
    aten.lt.Scalar: _compare("olt"),
    aten.maximum.default: _apply("arith.maximumf"),
    aten.minimum.default: _apply("arith.minimumf"),
    aten.mul.Tensor: _apply("arith.mulf"),
    aten.neg.default: _apply("arith.negf"),
    aten.reciprocal.default: lambda emit, value: emit("arith.divf", 1, value),
    aten.relu.default: lambda emit, value: _clamp(emit, value, 0),
    aten.rsqrt.default: _apply("math.rsqrt"),
    aten.sigmoid.default: _sigmoid,
    aten.sqrt.default: _apply("math.sqrt"),
    aten.sub.Tensor: _apply("arith.subf"),
    aten.tanh.default: _apply("math.tanh"),
    aten.where.self: _apply("arith.select"),
}
_COMPARISONS = (aten.ge.Scalar, aten.gt.Scalar, aten.le.Scalar, aten.lt.Scalar)


def get_value(node: Node) -> Any:
    """The fake tensor that stands for the result of `node`."""
    return node.meta.get("val")


def _is_float(node: Node, like: Node) -> bool:
    value = get_value(node)
    return (
        isinstance(value, torch.Tensor)
        and value.dtype in DTYPES
        and value.device == get_value(like).device
    )


def _is_elementwise(node: Node, root: Node) -> bool:
    """Whether `node` has a rule, and its operands are floats on the device of `root`."""
    if node.target not in _RULES or node.kwargs.keys() - {"dtype"}:
        return False
    operands = node.args[1:] if node.target is aten.where.self else node.args
    tensors = [each for each in operands if isinstance(each, Node)]
    return all(_is_float(each, root) for each in tensors) and (
        node.target in _COMPARISONS or _is_float(node, root)
    )


def _has_shape_of(node: Node, root: Node) -> bool:
    return statically_known_true(sym_eq(get_value(node).shape, get_value(root).shape))


def find_followers(root: Node) -> list[list[Node]]:
    """The sets of nodes that one kernel could compute with `root`, the largest first.

    Only the last node of a set has users outside it.
    """
    members, waiting = [root], set(root.users)
    closed = [[root]]
    while waiting and len(members) <= _MAX_OPS:
        node = min(waiting)
        if not _is_elementwise(node, root) or not _has_shape_of(node, root):
            break
        if node.target is aten.where.self and node.args[0] not in members:
            break
        members.append(node)
        waiting.remove(node)
        if not waiting and node.target not in _COMPARISONS:
            closed.append(members.copy())
        waiting |= node.users.keys()
    return closed[::-1]


class Translation:
    """The epilogue that computes the last of `members` from the sum of the first."""

    def __init__(self, members: Sequence[Node], bias: Node | None) -> None:
        self._members = members
        self._lines: list[str] = []
        self._values: dict[tuple[Node, tuple[int, ...]], str] = {}
        #: Each operand, with the result's axis along each of its own.
        self.operands: list[tuple[Node, tuple[int, ...]]] = []

        last = get_value(members[-1])
        axes = tuple(range(last.dim()))
        total = "%sum" if bias is None else self._emit("arith.addf", "%sum", self._load(bias, (1,)))
        self._values[members[0], axes] = total
        result, self.dtype = self._compute(members[-1], axes), DTYPES[last.dtype]
        if self.dtype != "f32":
            result = self._define(f"arith.truncf {result} : f32 to {self.dtype}")
        self.body = "\n".join([*self._lines, f"conv.yield {result} : {self.dtype}"])

    @property
    def fits(self) -> bool:
        return len(self.operands) <= _MAX_OPERANDS and len(self._lines) <= 4 * _MAX_OPS

    def _define(self, text: str) -> str:
        self._lines.append(f"%v{len(self._lines)} = {text}")
        return f"%v{len(self._lines) - 1}"

    def _emit(self, name: str, *operands: str | float) -> str:
        values = [each if isinstance(each, str) else self._make_constant(each) for each in operands]
        return self._define(f"{name} {', '.join(values)} : f32")

    def _make_constant(self, number: float) -> str:
        bits = struct.pack(">f", ctypes.c_float(number).value)
        return self._define(f"arith.constant 0x{bits.hex()} : f32")

    def _load(self, node: Node, axes: tuple[int, ...]) -> str:
        element, dtype = f"%operand{len(self.operands)}", DTYPES[get_value(node).dtype]
        self.operands.append((node, axes))
        return element if dtype == "f32" else self._define(f"arith.extf {element} : {dtype} to f32")

    def _is_absorbed(self, node: Node) -> bool:
        """A cast, or arithmetic on a vector such as a batch norm's, is not worth a kernel."""
        if node in self._members:
            return True
        if (
            len(node.users) > 1
            or node.target is aten.where.self
            or not _is_elementwise(node, self._members[0])
        ):
            return False
        return node.target in _CASTS or get_value(node).dim() <= 1

    def _compute(self, node: Node, outer: tuple[int, ...]) -> str:
        """The element of `node`, which broadcasts to a tensor with the axes `outer`."""
        axes = outer[len(outer) - get_value(node).dim() :]
        if (node, axes) not in self._values:
            self._values[node, axes] = self._translate(node, axes)
        return self._values[node, axes]

    def _translate(self, node: Node, axes: tuple[int, ...]) -> str:
        arguments: Sequence[Any] = node.args
        if node.target is aten.unsqueeze.default:
            added = arguments[1] % len(axes)
            return self._compute(arguments[0], axes[:added] + axes[added + 1 :])
        if not self._is_absorbed(node):
            return self._load(node, axes)
        if node.target is aten.reciprocal.default and arguments[0].target is aten.sqrt.default:
            root = arguments[0]
            # A batch norm's, which is one instruction and not some twenty.
            if root not in self._members and self._is_absorbed(root):
                return self._emit("math.rsqrt", self._compute(root.args[0], axes))
        values = [
            self._compute(each, axes) if isinstance(each, Node) else each for each in arguments
        ]
        result = _RULES[node.target](self._emit, *values)
        return self._round(node, result) if node.target in _CASTS else result

    def _round(self, cast: Node, value: str) -> str:
        """Autocast's casts to the sum's type only lose precision; any other is meant to."""
        dtype = get_value(cast).dtype
        if dtype in (torch.float32, get_value(self._members[0]).dtype) or cast is self._members[-1]:
            return value
        narrow = self._define(f"arith.truncf {value} : f32 to {DTYPES[dtype]}")
        return self._define(f"arith.extf {narrow} : {DTYPES[dtype]} to f32")
