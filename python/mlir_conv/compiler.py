"""Compiling, explaining and tuning."""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

from typing_extensions import Unpack

from ._native import Cache, Error, Handle, call_for_json, check, encode, encode_words, library
from .convolution import Convolution
from .device import DEFAULT_TARGET, Device
from .program import Program

#: MLIR text, or a description of one convolution.
Source = str | Convolution
PathLike = str | os.PathLike[str]

_CACHE_BYTES = 512 << 20
_PLACE = re.compile(r"^<source>:\d+:\d+: ('conv\.\w+' op is invalid: )?")


class Options(TypedDict, total=False):
    """Restrictions on the choice; each is the option of conv-driver of that name."""

    target: str
    algorithm: str
    workspace_limit: int
    solver: str
    config: str
    compute_units: int
    tf32: bool
    alignment: int
    tuning_db: PathLike
    tune_candidates: int
    tune_seconds: float


@dataclass(frozen=True)
class Candidate:
    """A solver with its modelled time, or with its reason for refusing."""

    solver: str
    algorithm: str
    config: str = ""
    workspace_bytes: int = 0
    cost_us: float | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Plan:
    """What the planner found for one convolution."""

    chosen: Candidate
    candidates: Sequence[Candidate]
    #: The choice came from the tuning database.
    tuned: bool

    def __str__(self) -> str:
        return "\n".join(
            f"{'*' if each.solver == self.chosen.solver else ' '} {each.solver:24}"
            + (each.reason or f"{each.cost_us:.1f} us (modelled) {each.config}")
            for each in self.candidates
        )


@dataclass(frozen=True)
class Timing:
    """One candidate that the tuner ran."""

    solver: str
    config: str
    time_us: float
    #: "measured" or "simulated".
    time_source: str


class Package:
    """Code for one target, and how to launch it."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle
        self.manifest: dict[str, Any] = call_for_json(library.convGetManifest, handle)

    @staticmethod
    def read(directory: PathLike) -> "Package":
        path = encode(directory)
        return Package(Handle(library.convReadPackage, library.convDestroyPackage, path))

    def write(self, directory: PathLike) -> None:
        check(library.convWritePackage(self._handle, encode(directory)))

    def load(self, device: Device | None = None, function: str = "") -> Program:
        """Loads the only function, or the named one, by default on `Device.choose`."""
        _check_device(device)
        device = device or Device.choose(self.manifest["target"])
        arguments = (device.handle, self._handle, encode(function))
        handle = Handle(library.convLoad, library.convUnload, *arguments)
        functions = self.manifest["functions"]
        entry = next(each for each in functions if function in ("", each["name"]))
        return Program(handle, device, entry)


@contextlib.contextmanager
def _reading(source: Source) -> Iterator[bytes]:
    """Gives the text. An error has no place in text that the caller did not write."""
    try:
        yield _get_text(source)
    except Error as error:
        if isinstance(source, Convolution):
            raise Error(_PLACE.sub("", str(error))) from None
        raise


def _get_text(source: Source) -> bytes:
    if isinstance(source, Convolution):
        return encode(source.to_mlir())
    if not isinstance(source, str):
        raise TypeError(f"source is a {type(source).__name__}; it must be a str or a Convolution")
    return encode(source)


def _check_device(device: Device | None) -> None:
    if not isinstance(device, Device | None):
        raise TypeError(f"device is {device!r}; it must be a Device")


def _get_words(options: Options, device: Device | None = None) -> Any:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"{min(unknown)!r} is not one of {list(Options.__annotations__)}")
    _check_device(device)
    given = {name: value for name, value in options.items() if value is not None}
    if device is None and "target" not in given:
        device = Device.choose()
    if device is not None:
        given = {"target": device.target, "compute_units": device.compute_units} | given
    words = ["--tf32"] if given.pop("tf32", False) else []
    words += [f"--{name.replace('_', '-')}={value}" for name, value in given.items()]
    return encode_words(words)


def check_options(options: Options) -> None:
    """Raises what `compile` would for any source. Opens no GPU."""
    given: Any = {"target": DEFAULT_TARGET} | {k: v for k, v in options.items() if v is not None}
    explain("", **given)


def _get_cache_directory() -> Path:
    if chosen := os.environ.get("MLIR_CONV_CACHE_DIR"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "mlir-conv")


def compile(
    source: Source,
    *,
    device: Device | None = None,
    cache: bool | PathLike = True,
    **options: Unpack[Options],
) -> Package:
    """Compiles for `target`, or else for `device`, or else for `Device.choose()`.

    `cache` is a directory, or says whether to use the default one.
    """
    directory = _get_cache_directory() if cache is True else cache
    store = Cache(encode(directory), _CACHE_BYTES) if directory else None
    with _reading(source) as text:
        arguments = (text, _get_words(options, device), store)
        return Package(Handle(library.convCompile, library.convDestroyPackage, *arguments))


def explain(
    source: Source, *, device: Device | None = None, **options: Unpack[Options]
) -> list[Plan]:
    """The plan of each convolution in `source`; generates no code."""
    with _reading(source) as text:
        plans = call_for_json(library.convPlan, text, _get_words(options, device))
    return [
        Plan(
            Candidate(**plan["chosen"]),
            [Candidate(**each) for each in plan["candidates"]],
            plan["tuned"],
        )
        for plan in plans
    ]


def tune(
    problem: Convolution | str,
    *,
    device: Device | None = None,
    **options: Unpack[Options],
) -> list[Timing]:
    """Times the best candidates for a convolution or a MIOpenDriver line, fastest first.

    The tuning database keeps them, and `compile` takes the winner from then on.
    """
    device = device or Device.choose(options.get("target"))
    words = _get_words(options, device)
    line, source = (
        (problem.to_line(), _get_text(problem))
        if isinstance(problem, Convolution)
        else (problem, None)
    )
    timings = call_for_json(library.convTune, encode(line), source, words, device.handle)
    return [Timing(**each) for each in timings]
