"""The `torch.compile` backend."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.fx import Graph, GraphModule

from ._calls import Settings
from ._rewrite import rewrite

aten = torch.ops.aten


def _compile_with_inductor(
    module: GraphModule, inputs: Sequence[Any], settings: Settings, mode: str | None
) -> Any:
    from torch._inductor import list_mode_options
    from torch._inductor.compile_fx import compile_fx
    from torch._inductor.custom_graph_pass import CustomGraphPass

    class Rewrite(CustomGraphPass):
        def __call__(self, graph: Graph) -> None:
            rewrite(graph, settings, for_inductor=True)

        def uuid(self) -> str:
            """Lets Inductor cache the graph. Its kernels have a cache of their own."""
            sources = [each.read_bytes() for each in sorted(Path(__file__).parent.glob("*.py"))]
            return hashlib.sha256(repr((settings, sources)).encode()).hexdigest()

    patches = {"post_grad_custom_pre_pass": Rewrite()}
    return compile_fx(module, inputs, config_patches=list_mode_options(mode or "default") | patches)


def _compile_for_eager(module: GraphModule, inputs: Sequence[Any], settings: Settings) -> Any:
    from torch._decomp import get_decompositions
    from torch._dynamo.backends.common import aot_autograd
    from torch._functorch._aot_autograd.utils import make_boxed_func

    def compile_part(part: GraphModule, _: object) -> Any:
        rewrite(part.graph, settings, for_inductor=False)
        part.recompile()
        return make_boxed_func(part.forward)

    norms = [aten._native_batch_norm_legit, aten._native_batch_norm_legit_no_training]
    activations = [
        aten.gelu,
        aten.hardsigmoid,
        aten.hardswish,
        aten.hardtanh,
        aten.leaky_relu,
        aten.silu,
    ]
    decompositions = get_decompositions(norms + activations)
    return aot_autograd(fw_compiler=compile_part, decompositions=decompositions)(module, inputs)


def backend(
    module: GraphModule,
    inputs: Sequence[Any],
    options: Mapping[str, Any] | None = None,
    mode: str | None = None,
) -> Any:
    """Fuses each convolution with the elementwise ops after it.

    `options` holds the arguments of `enable`, and `inductor`: whether PyTorch's
    compiler, and not its eager kernels, gets the other ops. On a GPU it does,
    in the given `mode`.
    """
    given: Any = dict(options or {})
    is_on_gpu = any(isinstance(each, Tensor) and each.is_cuda for each in inputs)
    uses_inductor = given.pop("inductor", is_on_gpu)
    settings = Settings(given.pop("simulate", None), given.pop("dynamic", None), given)
    settings.check()
    if uses_inductor:
        return _compile_with_inductor(module, inputs, settings, mode)
    return _compile_for_eager(module, inputs, settings)
