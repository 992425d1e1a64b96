"""A convolution as a value."""

import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from . import _text
from ._native import Error

Shape = tuple[int, ...]
Direction = Literal["forward", "backward_data", "backward_weights"]
#: One value for all spatial axes, or one for each.
PerAxis = int | Sequence[int]

#: The two inputs and the result of each direction.
ROLES: dict[Direction, str] = {
    "forward": "xwy",
    "backward_data": "ywx",
    "backward_weights": "xyw",
}
SPATIAL_AXES = "dhw"
_MAX_EXTENT = 2**31 - 1


@dataclass(frozen=True)
class Epilogue:
    """Scalar code that turns each sum into an element of the result.

    `body` is arith and math ops on `%sum` (f32 or i32) and on one element of
    each operand, `%operand0` and so on, ending in `conv.yield`. An operand is
    its element type and the letters of the result's axes along which it varies,
    in memory order.
    """

    body: str
    operands: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Convolution:
    """A convolution in any direction, in the terms of the forward problem.

    Shapes are in memory order. `layout` is x's, such as "nchw" or "ndhwc", which
    w and y then follow, or it is all three. `padding_high` defaults to `padding`.
    Types are spelled as in MLIR, with "ui8" for unsigned bytes. With `dynamic`,
    one kernel serves any batch and image size, and `x` is a typical shape.
    """

    x: Shape
    w: Shape
    dtype: str = "f32"
    direction: Direction = "forward"
    layout: str | tuple[str, str, str] | None = None
    stride: PerAxis = 1
    padding: PerAxis = 0
    padding_high: PerAxis | None = None
    dilation: PerAxis = 1
    groups: int = 1
    #: The type of the second input, and of the result, where they differ.
    second_dtype: str | None = None
    result_dtype: str | None = None
    zero_points: tuple[int, int] = (0, 0)
    epilogue: Epilogue | None = None
    dynamic: bool = False

    def __post_init__(self) -> None:
        for name in "xw":
            object.__setattr__(self, name, _get_integers(f"{name}'s shape", getattr(self, name)))
        if not 3 <= len(self.x) <= 5 or len(self.w) != len(self.x) or min(self.x + self.w) < 0:
            raise Error(
                f"x is {self.x} and w is {self.w}; both must have 3, 4 or 5 extents, none negative"
            )
        if self.direction not in ROLES:
            raise Error(f"direction is {self.direction!r}; it must be one of {list(ROLES)}")
        _get_integers("groups", [self.groups])
        _get_integers("zero_points", self.zero_points)
        self._check_dtypes()

    def _check_dtypes(self) -> None:
        inputs = {role: self.dtypes[role] for role in self.roles[:2]}
        for role, dtype in inputs.items():
            if dtype not in _text.BASE_WORDS:
                raise TypeError(
                    f"{role} has dtype {dtype}; it must be one of {list(_text.BASE_WORDS)}"
                )
        # Bytes may differ in their sign, and 8-bit floats in their format.
        if len({dtype.removeprefix("u").partition("E")[0] for dtype in inputs.values()}) > 1:
            found = " and ".join(f"{role} has dtype {dtype}" for role, dtype in inputs.items())
            raise TypeError(f"{found}; they must agree")

    @property
    def roles(self) -> tuple[str, ...]:
        """The two inputs and the result."""
        return tuple(ROLES[self.direction])

    @property
    def spatial_axes(self) -> str:
        return SPATIAL_AXES[5 - len(self.x) :]

    @property
    def layouts(self) -> dict[str, str]:
        """The layouts of "x", "w" and "y"."""
        usual = "nc" + self.spatial_axes
        given: Sequence[str] = self.layout or usual
        if isinstance(given, str):
            image = given.lower()
            given = (image, image.replace("n", "k"), image.replace("c", "k"))
        if len(given) != 3:
            raise Error(f"layout is {given!r}; it must be x's, or those of x, w and y")
        given = [layout.lower() for layout in given]
        letters = (usual, usual.replace("n", "k"), usual.replace("c", "k"))
        for layout, axes in zip(given, letters, strict=True):
            if sorted(layout) != sorted(axes):
                raise Error(f"layout is {layout!r}; it must be an order of {axes!r}")
        return dict(zip("xwy", given, strict=True))

    @property
    def y(self) -> Shape:
        """The shape of the forward result."""
        layouts = self.layouts
        x, w = (
            dict(zip(layouts["x"], self.x, strict=True)),
            dict(zip(layouts["w"], self.w, strict=True)),
        )
        y = {"n": x["n"], "k": w["k"]}
        windows = zip(self.spatial_axes, *self.windows.values(), strict=True)
        for axis, stride, dilation, low, high in windows:
            if stride < 1:
                raise Error(f"stride is {stride}; it must be at least 1")
            room = x[axis] + low + high - (w[axis] - 1) * dilation - 1
            if room < 0:
                raise Error(
                    f"w is {self.w}; along {axis} it must fit in x, {self.x}, with its padding"
                )
            y[axis] = room // stride + 1
        return tuple(y[axis] for axis in layouts["y"])

    @property
    def dtypes(self) -> dict[str, str]:
        """The element types of "x", "w" and "y"."""
        result = self.result_dtype or ("i32" if self.dtype in ("i8", "ui8") else self.dtype)
        types = (self.dtype, self.second_dtype or self.dtype, result)
        return dict(zip(self.roles, types, strict=True))

    @property
    def windows(self) -> dict[str, list[int]]:
        """The lists of `conv.forward`, with a value for each spatial axis."""

        def spread(name: str, value: PerAxis) -> list[int]:
            rank = len(self.x) - 2
            is_list = isinstance(value, Iterable) and not isinstance(value, str)
            values = _get_integers(name, value if is_list else [value] * rank)
            if len(values) != rank:
                raise Error(f"{name} is {value}; it must be one integer, or {rank}")
            return list(values)

        high = self.padding if self.padding_high is None else self.padding_high
        return {
            "strides": spread("stride", self.stride),
            "dilations": spread("dilation", self.dilation),
            "pad_low": spread("padding", self.padding),
            "pad_high": spread("padding_high", high),
        }

    @property
    def buffers(self) -> dict[str, tuple[str, dict[str, int]]]:
        """The inputs, the epilogue's operands and the result, in that order.

        Each has its element type, and its extent along each of its letters.
        """
        first, second, result = self.roles
        layouts, dtypes = self.layouts, self.dtypes
        shapes = {"x": self.x, "w": self.w, "y": self.y}
        extents = {role: dict(zip(layouts[role], shapes[role], strict=True)) for role in shapes}
        buffers = {role: (dtypes[role], extents[role]) for role in (first, second)}
        for index, (dtype, axes) in enumerate(self.epilogue.operands if self.epilogue else ()):
            if not set(axes) <= set(layouts[result]):
                raise Error(f"an operand's axes are {axes!r}; the result has {layouts[result]!r}")
            buffers[f"epilogue{index}"] = (dtype, {axis: extents[result][axis] for axis in axes})
        return buffers | {result: (dtypes[result], extents[result])}

    def get_buffer_shapes(self) -> dict[str, Shape]:
        return {name: tuple(extents.values()) for name, (_, extents) in self.buffers.items()}

    def to_mlir(self) -> str:
        """A function `conv`, whose buffers are `buffers`."""
        return _text.format_mlir(self)

    def to_line(self) -> str:
        """The MIOpenDriver line of the sum, without the epilogue."""
        return _text.format_line(self)


def _get_integers(name: str, values: Any) -> Shape:
    integers = []
    for value in values:
        try:
            integers.append(operator.index(value))
        except TypeError:
            raise TypeError(f"{name} has {value!r:.40}; it takes integers") from None
        if abs(integers[-1]) > _MAX_EXTENT:
            raise Error(f"{name} has {value}; the limit is {_MAX_EXTENT}")
    return tuple(integers)
