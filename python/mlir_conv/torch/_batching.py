"""Gathers the smallest kernels of a graph, whose launches cost more than they do.

A training step under autocast casts each filter and steps each batch norm's
counter. Inductor gives each a kernel of its own, but a `foreach` op only one.
"""

import operator
from collections.abc import Sequence
from typing import Any

import torch
from torch.fx import Graph, Node

from ._epilogue import get_value

aten = torch.ops.aten


def _reads_an_input(node: Node, target: object) -> bool:
    """Whether `node` applies `target` to one input of the graph, with a static shape."""
    sources = node.all_input_nodes
    return (
        node.target is target
        and not node.kwargs
        and [each.op for each in sources] == ["placeholder"]
        and isinstance(get_value(sources[0]), torch.Tensor)
        and all(isinstance(size, int) for size in get_value(node).shape)
    )


def _call(graph: Graph, value: object, target: Any, *arguments: Any, **keywords: Any) -> Node:
    node = graph.call_function(target, arguments, keywords)
    node.meta["val"] = value
    return node


def _replace_all(graph: Graph, nodes: Sequence[Node], target: Any, *arguments: Any) -> None:
    whole = _call(graph, [get_value(node) for node in nodes], target, *arguments)
    for index, node in enumerate(nodes):
        node.replace_all_uses_with(_call(graph, get_value(node), operator.getitem, whole, index))


def _allocate_like(graph: Graph, node: Node) -> Node:
    value = get_value(node)
    place = {"dtype": value.dtype, "device": value.device}
    return _call(graph, value, aten.empty.memory_format, list(value.shape), **place)


def batch_small_kernels(graph: Graph, convolutions: Sequence[Node]) -> None:
    """Joins the casts of the filters of `convolutions`, and the steps of counters."""
    operands: list[Any] = [node.args[0] for node in convolutions]
    filters = dict.fromkeys(tensors[1] for tensors in operands)
    cast = torch.ops.prims.convert_element_type.default
    casts = [node for node in filters if _reads_an_input(node, cast)]
    steps = [
        node
        for node in graph.nodes
        if _reads_an_input(node, aten.add.Tensor)
        and (get_value(node.all_input_nodes[0]).dtype, get_value(node).dim()) == (torch.int64, 0)
        and type(node.args[1]) is int
        and node.args[1] == 1
    ]
    if not casts and not steps:
        return
    with graph.inserting_before(graph.find_nodes(op="placeholder")[-1].next):
        if len(casts) > 1:
            results = [_allocate_like(graph, node) for node in casts]
            sources = [node.args[0] for node in casts]
            _replace_all(graph, casts, aten._foreach_copy.default, results, sources)
        if len(steps) > 1:
            _replace_all(
                graph, steps, aten._foreach_add.Scalar, [node.args[0] for node in steps], 1
            )
    graph.eliminate_dead_code()
