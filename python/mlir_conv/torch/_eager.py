"""Routing in PyTorch's dispatcher.

Autograd, autocast, string padding and the padding modes all lie above
`aten.convolution` and `aten.convolution_backward`, so those two are enough.
"""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor
from typing_extensions import Unpack

from .._native import Error
from ..compiler import Options
from ..functional import add_bias
from . import _replay
from ._calls import MAX_CALLS, Call, Settings, counts
from ._operation import DTYPES, Operation, Refusal, Result

aten = torch.ops.aten
_GRADIENTS: tuple[Result, Result] = ("grad_input", "grad_weight")


def _make_output_call(
    image: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    window: Sequence[Any],
    settings: Settings,
) -> Call:
    plain = Operation("output", *window)
    if bias is None:
        return Call(plain, (image, weight), settings)
    plain.check_types((image, weight, bias))
    plain.check_sizes((image, weight))
    if bias.shape != (plain.get_output_shape(image, weight)[1],):
        raise Refusal("the bias does not fit the weight")
    body = add_bias(DTYPES[bias.dtype], DTYPES[bias.dtype]).body
    return Call(
        replace(plain, epilogue=body, operand_axes=((1,),)), (image, weight, bias), settings
    )


class _Router:
    """The kernels for one dispatch key. A cached entry is a call, or why there is none."""

    def __init__(self, key: str, settings: Settings) -> None:
        self._settings = settings
        self._calls: dict[object, Any] = {}
        self._convolution = torch.library.get_kernel(aten.convolution.default, key)
        self._backward = torch.library.get_kernel(aten.convolution_backward.default, key)

    def _remember(self, key: object, make: Any) -> Any:
        if len(self._calls) >= MAX_CALLS:
            self._calls.clear()
        try:
            entry = make()
        except Error as refusal:
            entry = str(refusal)
        self._calls[key] = entry
        return entry

    def convolution(
        self,
        keys: Any,
        image: Tensor,
        weight: Tensor,
        bias: Tensor | None,
        *window: Any,
    ) -> _replay.Outcome:
        stride, padding, dilation, transposed, output_padding, groups = window
        # fmt: off
        key = (
            image.shape, image.stride(), image.dtype, image.get_device(),
            weight.shape, weight.stride(), weight.dtype, weight.get_device(),
            bias is None or (bias.shape, bias.stride(), bias.dtype, bias.get_device()),
            *stride, None, *padding, None, *dilation, None, *output_padding, transposed, groups,
        )
        # fmt: on
        call = self._calls.get(key) or self._remember(
            key, lambda: _make_output_call(image, weight, bias, window, self._settings)
        )
        if type(call) is str:
            counts.fallbacks[call] += 1
            return self._convolution.call_boxed(keys, image, weight, bias, *window), []
        return call((image, weight, bias)), [call.get_step(0, range(3))]

    def backward(
        self, keys: Any, grad: Tensor, image: Tensor, weight: Tensor, *rest: Any
    ) -> _replay.Outcome:
        _, *window, wanted = rest
        stride, padding, dilation, transposed, output_padding, groups = window
        tensors = (image, weight, grad)
        # fmt: off
        key = (
            *[(each.shape, each.stride(), each.dtype, each.get_device()) for each in tensors],
            *stride, None, *padding, None, *dilation, None, *output_padding, transposed, groups,
            wanted[0], wanted[1],
        )
        # fmt: on
        calls = self._calls.get(key) or self._remember(
            key,
            lambda: [
                Call(Operation(result, *window), tensors, self._settings) if is_wanted else None
                for result, is_wanted in zip(_GRADIENTS, wanted, strict=False)
            ],
        )
        if type(calls) is str:
            counts.fallbacks[calls] += wanted[0] + wanted[1]
            return self._backward.call_boxed(keys, grad, image, weight, *rest), []
        steps = [call.get_step(index, (1, 2, 0)) for index, call in enumerate(calls) if call]
        grad_bias = None
        if wanted[2]:
            grad_bias = grad.sum((0, *range(2, grad.dim())))
            steps.append(_replay.Step(2, [0]))
        return (calls[0] and calls[0](tensors), calls[1] and calls[1](tensors), grad_bias), steps


def _trace(*arguments: Any) -> Tensor:
    """`torch.jit.trace` records a convolution below `aten.convolution`, so it would miss ours."""
    counts.fallbacks["torch.jit is tracing"] += 1
    cudnn = torch.backends.cudnn
    flags = (cudnn.benchmark, cudnn.deterministic, cudnn.enabled, cudnn.allow_tf32)
    result: Tensor = aten._convolution.default(*arguments, *flags)
    return result


_registrations = contextlib.ExitStack()


def enable(
    *,
    simulate: str | None = None,
    dynamic: bool | None = None,
    **options: Unpack[Options],
) -> None:
    """Routes every convolution on a GPU, and its gradients, to compiled kernels.

    With `simulate`, an AMD target, CPU tensors run in its simulator. `dynamic`
    says whether one kernel serves all batch and image sizes; by default a layer
    gets such a kernel once it has seen many sizes.
    """
    if not hasattr(torch.library, "get_kernel"):
        raise RuntimeError(f"PyTorch is {torch.__version__}; routing needs 2.9 or later")
    settings = Settings(simulate, dynamic, options)
    settings.check()
    disable()
    for key in ("CPU", "CUDA"):
        router = _Router(key, settings)
        kernels = {"convolution": router.convolution, "convolution_backward": router.backward}
        _replay.register("aten", key, kernels, _registrations)
    _registrations.callback(_replay.override("aten", "Tracer", {"convolution": _trace})._destroy)


def disable() -> None:
    """Gives convolutions back to PyTorch."""
    _registrations.close()
