"""Replaces the convolutions of an FX graph, and the ops that they absorb."""

import contextlib
import dataclasses
import operator
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, cast

import torch
from torch.fx import Graph, Node
from torch.fx.experimental.symbolic_shapes import has_free_unbacked_symbols

from .._native import Error
from ..compiler import explain
from . import _op
from ._batching import batch_small_kernels
from ._calls import Settings, counts
from ._epilogue import Translation, find_followers, get_value
from ._layout import Layouts
from ._operation import Operation, Refusal, Result, describe, find_channels_last

aten = torch.ops.aten

#: With any of these options, a valid convolution may have no solver.
_RESTRICTIONS = {"algorithm", "solver", "config"}


@dataclasses.dataclass(frozen=True)
class _Root:
    """A node that is one result of a convolution."""

    node: Node
    operation: Operation
    tensors: Sequence[Node]
    bias: Node | None = None


def _find_roots(node: Node) -> list[_Root]:
    arguments: Sequence[Any] = node.args
    if node.target is aten.convolution.default:
        image, weight, bias, *window = arguments
        return [_Root(node, Operation("output", *window), (image, weight), bias)]
    grad, image, weight, _, *window, _ = arguments
    results: dict[Any, Result] = {0: "grad_input", 1: "grad_weight"}
    return [
        _Root(user, Operation(results[user.args[1]], *window), (image, weight, grad))
        for user in node.users
        if user.args[1] in results
    ]


def _make_sample(value: Any) -> torch.Tensor:
    """A tensor of the size at which the graph was traced."""
    shape = [size if isinstance(size, int) else size.node.hint for size in value.shape]
    return torch.empty(shape, dtype=value.dtype, device="meta")


def _check(root: _Root, settings: Settings) -> None:
    """Raises `Error` if the convolution itself cannot be taken."""
    tensors = [get_value(each) for each in root.tensors]
    root.operation.check_types(tensors)
    device = settings.get_device(tensors[0].device)
    if root.bias is not None:
        root.operation.check_types([*tensors, get_value(root.bias)])
    window = [
        *root.operation.get_windows(tensors[0].dim() - 2),
        [root.operation.groups],
    ]
    if not all(isinstance(value, int) for values in window for value in values):
        raise Refusal("a stride, padding, dilation or group count is symbolic")
    if any(isinstance(size, int) and size == 0 for each in tensors for size in each.shape):
        raise Refusal("a tensor is empty")
    if has_free_unbacked_symbols(tensors):
        raise Refusal("a size depends on data")
    if find_channels_last(get_value(root.node)) is None:
        raise Refusal("the result is neither contiguous nor channels-last")
    if settings.options.keys() & _RESTRICTIONS:
        samples = [_make_sample(each) for each in tensors]
        problem, _ = describe(root.operation, samples, root.operation.allocate(samples, "meta"))
        explain(problem, device=device, **settings.options)


def _replace(graph: Graph, root: _Root, settings: Settings) -> Node:
    """Replaces `root`, and the longest epilogue that it can have, by one node."""
    for members in find_followers(root.node):
        channels_last = find_channels_last(get_value(members[-1]))
        epilogue = Translation(members, root.bias)
        if channels_last is not None and epilogue.fits:
            break
    operation = dataclasses.replace(
        root.operation,
        epilogue=epilogue.body if len(members) > 1 or root.bias is not None else "",
        operand_axes=[axes for _, axes in epilogue.operands],
        dtype=epilogue.dtype,
        channels_last=channels_last,
    )
    text = _op.to_text(operation, settings)
    tensors = [*root.tensors, *(node for node, _ in epilogue.operands)]
    with graph.inserting_before(members[-1]):
        fused = graph.call_function(torch.ops.mlir_conv.convolution.default, (tensors, text))
    fused.meta["val"] = get_value(members[-1])
    members[-1].replace_all_uses_with(fused)
    for member in reversed(members):
        graph.erase_node(member)
    return fused


def _sum_bias_gradient(graph: Graph, backward: Node) -> None:
    for user in [each for each in backward.users if each.target is operator.getitem]:
        axes = [0, *range(2, get_value(backward.all_input_nodes[0]).dim())]
        with graph.inserting_before(user):
            total = graph.call_function(aten.sum.dim_IntList, (backward.args[0], axes))
        total.meta["val"] = get_value(user)
        user.replace_all_uses_with(total)


def _compile_ahead(nodes: Sequence[Node]) -> None:
    """Compiles the kernels of static shapes in parallel, not one by one as they first run."""

    def prepare(node: Node) -> None:
        operands, text = cast("tuple[list[Node], str]", node.args)
        values = [get_value(each) for each in operands]
        if "eager_input_vals" in node.meta:
            (values, _), _ = node.meta["eager_input_vals"]
        if all(isinstance(size, int) for each in values for size in (*each.shape, *each.stride())):
            with contextlib.suppress(Error):
                _op.get_call(values, text)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(prepare, nodes))


def _lay_out(graph: Graph, nodes: Sequence[Node], settings: Settings) -> None:
    """Tells Inductor which strides each of `nodes` takes and gives."""
    layouts = Layouts(graph)
    for node in nodes:
        operands, text = cast("tuple[list[Node], str]", node.args)
        operation, values = layouts.choose(node, operands, _op.parse(text)[0])
        text = _op.to_text(operation, settings)
        node.update_arg(1, text)
        node.meta["eager_input_vals"] = ((values, text), {})
        with values[0].fake_mode:
            node.meta["val"] = _op.allocate(values, text)


def rewrite(graph: Graph, settings: Settings, *, for_inductor: bool) -> None:
    targets = (aten.convolution.default, aten.convolution_backward.default)
    fused = []
    # Last first, so that of two convolutions that meet in an add, the later takes it.
    for node in [each for each in reversed(graph.nodes) if each.target in targets]:
        roots = _find_roots(node)
        try:
            for root in roots:
                _check(root, settings)
        except Error as refusal:
            counts.fallbacks[str(refusal)] += len(roots)
            continue
        fused += [_replace(graph, root, settings) for root in roots]
        if node.target is aten.convolution_backward.default:
            _sum_bias_gradient(graph, node)
    graph.eliminate_dead_code()
    if for_inductor:
        _lay_out(graph, fused, settings)
        batch_small_kernels(graph, fused)
    _compile_ahead(fused)
