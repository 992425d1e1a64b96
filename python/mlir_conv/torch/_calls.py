"""Compiled kernels, ready to run on tensors of one shape."""

import threading
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace

import torch
from torch import Tensor

from ..compiler import Options, check_options, compile
from ..convolution import Convolution
from ..device import Device
from ..program import Program
from . import _replay
from ._operation import Operation, Refusal, describe

#: The kernels take addresses that are multiples of this.
_ALIGNMENT = 16
#: A layer gets kernels of its own for this many batch and image sizes.
_MAX_STATIC_SIZES = 6
#: A cache of calls starts afresh at this many entries.
MAX_CALLS = 16384


@dataclass
class Stats:
    """Counts of convolutions; each gradient is one."""

    routed: int = 0
    #: Those that PyTorch ran, by reason.
    fallbacks: Counter[str] = field(default_factory=Counter)


counts = Stats()


def stats(*, reset: bool = False) -> Stats:
    """The counts since the last reset."""
    counts.routed += _replay.take_count()
    copy = Stats(counts.routed, counts.fallbacks.copy())
    if reset:
        counts.routed = 0
        counts.fallbacks.clear()
    return copy


@dataclass(frozen=True)
class Settings:
    """The arguments of `enable`."""

    simulate: str | None = None
    dynamic: bool | None = None
    options: Options = field(default_factory=Options)

    def check(self) -> None:
        """Raises for a wrong argument, which would else send every call to PyTorch."""
        check_options(self.options)
        if self.simulate:
            Device.simulate(self.simulate)

    def get_device(self, place: torch.device) -> Device:
        if place.type == "cuda":
            return Device.open(place.index, "hip" if torch.version.hip else "cuda")
        if place.type == "cpu" and self.simulate:
            return Device.simulate(self.simulate)
        raise Refusal(f"the tensors are on the {place.type}")


class _Programs:
    """Every loaded program, for the life of the process: a captured graph may use it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._programs: dict[object, Future[Program]] = {}
        self._sizes: dict[object, list[Convolution]] = {}

    def get(self, problem: Convolution, device: Device, settings: Settings) -> Program:
        context = (device, *sorted(settings.options.items()))
        mine: Future[Program] = Future()
        with self._lock:
            problem = self._generalize(problem, context, settings.dynamic)
            future = self._programs.setdefault((problem, context), mine)
        if future is mine:
            try:
                mine.set_result(compile(problem, device=device, **settings.options).load(device))
            except BaseException as error:
                with self._lock:
                    del self._programs[problem, context]
                mine.set_exception(error)
        return future.result()

    def _generalize(
        self, problem: Convolution, context: object, dynamic: bool | None
    ) -> Convolution:
        """Once a layer has seen many sizes, the last of them stands for all the rest."""
        if dynamic is False:
            return problem
        axes = zip(problem.layouts["x"], problem.x, strict=True)
        layer = replace(problem, x=tuple(size if axis == "c" else 1 for axis, size in axes))
        seen = self._sizes.setdefault((layer, context, dynamic), [])
        if problem in seen:
            return problem
        if not seen or not seen[-1].dynamic:
            seen.append(replace(problem, dynamic=bool(dynamic) or len(seen) == _MAX_STATIC_SIZES))
        return seen[-1]


_programs = _Programs()


class Call:
    """Runs one operation on tensors with the sizes, strides and types of `tensors`."""

    def __init__(self, operation: Operation, tensors: Sequence[Tensor], settings: Settings) -> None:
        """Raises `Error` if PyTorch must run it. Reads no tensor's data."""
        self._place = tensors[0].device
        operation.check_types(tensors)
        operation.check_sizes(tensors)
        result = operation.allocate(tensors, "meta")
        self._result = (tuple(result.shape), result.stride())
        self._dtype = result.dtype
        problem, sources = describe(operation, tensors, result)
        self._sources = [(each.index, each.needs_copy, each.order) for each in sources]
        program = _programs.get(problem, settings.get_device(self._place), settings)
        self._launcher = program.bind(problem.get_buffer_shapes())
        self._workspace_bytes = [
            self._launcher.buffer_bytes[each.index]
            for each in program.buffers
            if each.role == "workspace"
        ]
        self._ordinal = program.device.ordinal

    def get_step(self, result: int, places: Sequence[int]) -> _replay.Step | None:
        """This call as that result of an op, among whose tensors its own have `places`."""
        if any(needs_copy for _, needs_copy, _ in self._sources):
            return None
        sources = [places[index] for index, _, _ in self._sources]
        return _replay.Step(result, sources, self._launcher, self._workspace_bytes, _ALIGNMENT)

    def __call__(self, tensors: Sequence[Tensor]) -> Tensor:
        # PyTorch reuses the memory of temporaries only later on the same stream.
        addresses, temporaries = [], []
        for index, needs_copy, order in self._sources:
            address = tensors[index].data_ptr()
            if needs_copy or address % _ALIGNMENT:
                temporaries.append(
                    tensors[index].permute(order).clone(memory_format=torch.contiguous_format)
                )
                address = temporaries[-1].data_ptr()
            addresses.append(address)
        result = tensors[0].new_empty_strided(*self._result, dtype=self._dtype)
        addresses.append(result.data_ptr())
        for size in self._workspace_bytes:
            temporaries.append(torch.empty(size, dtype=torch.uint8, device=self._place))
            addresses.append(temporaries[-1].data_ptr())
        if self._ordinal is None:
            self._launcher.run_on_host(addresses)
        else:
            self._launcher.launch(addresses, torch._C._cuda_getCurrentRawStream(self._ordinal))
        counts.routed += 1
        return result
