"""From the arguments of `aten.convolution` to a `Convolution`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import Tensor
from torch._prims_common import suggest_memory_format

from .._native import Error
from ..convolution import ROLES, SPATIAL_AXES, Convolution, Direction, Epilogue

DTYPES = {torch.float32: "f32", torch.float16: "f16", torch.bfloat16: "bf16"}

Result = Literal["output", "grad_input", "grad_weight"]
#: A tensor's axes, from the slowest in memory to the fastest.
Order = tuple[int, ...]


class Refusal(Error):
    """Why PyTorch must run a convolution."""


@dataclass(frozen=True)
class Operation:
    """One result of a convolution or of its backward pass.

    Its tensors are the input and the weight, then the output's gradient unless
    the result is the output, and then the epilogue's operands.
    """

    result: Result
    stride: Sequence[int]
    padding: Sequence[int]
    dilation: Sequence[int]
    transposed: bool
    output_padding: Sequence[int]
    groups: int
    epilogue: str = ""
    #: For each operand of the epilogue, the result's axis along each of its own.
    operand_axes: Sequence[Sequence[int]] = ()
    #: These two default to what PyTorch would give.
    dtype: str | None = None
    channels_last: bool | None = None

    def get_windows(self, rank: int) -> list[tuple[int, ...]]:
        """Stride, padding, dilation and output padding, with a value for each axis."""
        lists = (self.stride, self.padding, self.dilation, self.output_padding)
        windows = [tuple(values) * rank if len(values) == 1 else tuple(values) for values in lists]
        if any(len(values) != rank for values in windows):
            raise Refusal("the window does not have the input's rank")
        return windows

    def get_output_shape(self, image: Tensor, weight: Tensor) -> tuple[Any, ...]:
        extents = []
        axes = zip(
            image.shape[2:],
            weight.shape[2:],
            *self.get_windows(image.dim() - 2),
            strict=True,
        )
        for size, taps, stride, padding, dilation, extra in axes:
            span = (taps - 1) * dilation + 1
            if self.transposed:
                extents.append((size - 1) * stride + span - 2 * padding + extra)
            else:
                extents.append((size + 2 * padding - span) // stride + 1)
        channels = weight.shape[1] * self.groups if self.transposed else weight.shape[0]
        return (image.shape[0], channels, *extents)

    def allocate(self, tensors: Sequence[Tensor], device: torch.device | str) -> Tensor:
        """An empty result."""
        image, weight = tensors[:2]
        shapes = {"grad_input": image.shape, "grad_weight": weight.shape}
        shape = (
            shapes[self.result] if self.result in shapes else self.get_output_shape(image, weight)
        )
        dtype = next((each for each, name in DTYPES.items() if name == self.dtype), image.dtype)
        order = get_order(image.dim(), self.is_channels_last(tensors))
        return torch.empty_permuted(shape, order, dtype=dtype, device=device)

    def is_channels_last(self, tensors: Sequence[Tensor]) -> bool:
        if self.channels_last is not None:
            return self.channels_last
        return any(suggest_memory_format(each) != torch.contiguous_format for each in tensors[:2])

    def check_types(self, tensors: Sequence[Tensor]) -> None:
        """Raises `Refusal` for what can be refused without knowing sizes."""
        image, weight = tensors[:2]
        if image.dtype not in DTYPES:
            raise Refusal(f"dtype is {image.dtype}")
        if any(
            each.dtype != image.dtype for each in tensors[: len(tensors) - len(self.operand_axes)]
        ):
            raise Refusal("the tensors' dtypes differ")
        if any(each.device != image.device for each in tensors):
            raise Refusal("the tensors' devices differ")
        if not 3 <= image.dim() <= 5 or weight.dim() != image.dim():
            raise Refusal(f"the input has {image.dim()} axes and the weight {weight.dim()}")

    def check_sizes(self, tensors: Sequence[Tensor]) -> None:
        """Raises `Refusal` for an empty problem, and for one that PyTorch rejects."""
        image, weight = tensors[:2]
        if any(each.numel() == 0 for each in tensors):
            raise Refusal("a tensor is empty")
        strides, paddings, dilations, extras = self.get_windows(image.dim() - 2)
        if min(self.groups, *strides, *dilations) < 1 or min(*paddings, *extras) < 0:
            raise Refusal("a stride, dilation, padding or group count is out of range")
        if any(extra >= max(step) for extra, *step in zip(extras, strides, dilations, strict=True)):
            raise Refusal("the output padding is not below the stride or the dilation")
        channels = weight.shape[0] if self.transposed else weight.shape[1] * self.groups
        shape = self.get_output_shape(image, weight)
        if channels != image.shape[1] or weight.shape[0] % self.groups or min(shape) < 1:
            raise Refusal("the weight does not fit the input")
        if self.result != "output" and tensors[2].shape != shape:
            raise Refusal("the gradient does not have the output's shape")


@dataclass(frozen=True)
class Source:
    """Where one input buffer of a kernel comes from."""

    index: int
    order: Order
    #: The tensor is not dense in that order.
    needs_copy: bool


def get_order(rank: int, channels_last: bool) -> Order:
    return (0, *range(2, rank), 1) if channels_last else tuple(range(rank))


def _is_dense(tensor: Tensor, order: Order) -> bool:
    expected = 1
    for axis in reversed(order):
        if tensor.shape[axis] != 1 and tensor.stride(axis) != expected:
            return False
        expected *= tensor.shape[axis]
    return True


def find_channels_last(tensor: Tensor) -> bool | None:
    """Which of the two formats `tensor` is dense in, if either."""
    suggested = suggest_memory_format(tensor) != torch.contiguous_format
    formats = (suggested, not suggested)
    return next(
        (each for each in formats if _is_dense(tensor, get_order(tensor.dim(), each))),
        None,
    )


def _find_source(
    tensors: Sequence[Tensor], index: int, axes: Sequence[int], orders: Sequence[Order]
) -> Source:
    """Takes the first of `orders`, which arrange the result's axes, that fits the tensor."""
    own = [
        tuple(sorted(range(len(axes)), key=lambda at: order.index(axes[at]))) for order in orders
    ]
    dense = next((order for order in own if _is_dense(tensors[index], order)), None)
    return Source(index, own[0] if dense is None else dense, dense is None)


def describe(
    operation: Operation, tensors: Sequence[Tensor], result: Tensor
) -> tuple[Convolution, list[Source]]:
    """The problem, and its input buffers in order. Reads no tensor's data."""
    rank = result.dim()
    # The tensors that play x, w and y; the output is not among them.
    indices = dict(zip("ywx" if operation.transposed else "xwy", range(3), strict=True))
    wanted = ("grad_input", "grad_weight", "output").index(operation.result)
    result_role = next(role for role, index in indices.items() if index == wanted)
    direction: Direction = next(name for name, roles in ROLES.items() if roles[2] == result_role)

    channels_last = operation.is_channels_last(tensors)
    orders = [get_order(rank, channels_last), get_order(rank, not channels_last)]
    sources = {
        role: _find_source(tensors, indices[role], range(rank), orders)
        for role in ROLES[direction][:2]
    }
    placed = {role: (tensors[each.index], each.order) for role, each in sources.items()}
    placed[result_role] = (result, orders[0])
    spatial = SPATIAL_AXES[5 - rank :]
    letters = {"x": "nc" + spatial, "w": "kc" + spatial, "y": "nk" + spatial}
    shapes = {
        role: tuple(tensor.shape[axis] for axis in order)
        for role, (tensor, order) in placed.items()
    }
    layouts = {
        role: "".join(letters[role][axis] for axis in order) for role, (_, order) in placed.items()
    }

    buffers, operands = list(sources.values()), []
    for index, axes in enumerate(
        operation.operand_axes, len(tensors) - len(operation.operand_axes)
    ):
        tensor = tensors[index]
        buffers.append(_find_source(tensors, index, axes, orders))
        varying = [axes[at] for at in buffers[-1].order if tensor.shape[at] != 1]
        operands.append(
            (
                DTYPES[tensor.dtype],
                "".join(letters[result_role][axis] for axis in varying),
            )
        )

    strides, paddings, dilations, extras = operation.get_windows(rank - 2)
    # An output padding below the stride is implied by the shapes. More is a crop.
    highs = [
        padding - extra if operation.transposed and extra >= stride else padding
        for stride, padding, extra in zip(strides, paddings, extras, strict=True)
    ]
    problem = Convolution(
        shapes["x"],
        shapes["w"],
        DTYPES[tensors[0].dtype],
        direction,
        (layouts["x"], layouts["w"], layouts["y"]),
        stride=strides,
        padding=paddings,
        padding_high=tuple(highs),
        dilation=dilations,
        groups=operation.groups,
        result_dtype=DTYPES[result.dtype],
        epilogue=Epilogue(operation.epilogue, tuple(operands)) if operation.epilogue else None,
    )
    return problem, buffers
