"""GPUs, real or simulated."""

import functools
from typing import Literal

from ._native import Error, Handle, check, encode, library

Platform = Literal["any", "hip", "cuda"]

_PLATFORMS = {"any": 0, "hip": 1, "cuda": 2}
DEFAULT_TARGET = "gfx942"


class Device:
    """A GPU, from `open`, `simulate` or `choose`."""

    def __init__(self, handle: Handle, ordinal: int | None) -> None:
        self.handle = handle
        #: None for the simulator.
        self.ordinal = ordinal
        #: The target ID, such as "gfx942:sramecc+:xnack-".
        self.target: str = library.convGetDeviceTarget(handle).decode()
        self.compute_units: int = library.convGetDeviceComputeUnits(handle)

    @staticmethod
    @functools.cache
    def open(ordinal: int = 0, platform: Platform = "any") -> "Device":
        """Raises `Error` if there is no such GPU."""
        if platform not in _PLATFORMS:
            raise Error(f"platform is {platform!r}; it must be one of {list(_PLATFORMS)}")
        arguments = (_PLATFORMS[platform], ordinal)
        return Device(Handle(library.convOpenDevice, library.convCloseDevice, *arguments), ordinal)

    @staticmethod
    @functools.cache
    def simulate(target: str = DEFAULT_TARGET) -> "Device":
        """The simulator of an AMD target."""
        handle = Handle(library.convOpenSimulator, library.convCloseDevice, encode(target))
        return Device(handle, None)

    @staticmethod
    @functools.cache
    def choose(target: str | None = None) -> "Device":
        """The GPU that is present if it is a `target`, else the simulator."""
        try:
            present = Device.open()
        except Error:
            return Device.simulate(target or DEFAULT_TARGET)
        if target is None:
            return present
        processor, *features = target.split(":")
        if {processor, *features} <= set(present.target.split(":")):
            return present
        return Device.simulate(target)

    def synchronize(self, stream: int = 0) -> None:
        check(library.convSynchronize(self.handle, stream))

    def __repr__(self) -> str:
        place = "simulated" if self.ordinal is None else f"GPU {self.ordinal}"
        return f"<Device {self.target}, {place}>"
