"""Drives libconv-hip-sim.so as a HIP program would."""

import ctypes
import pathlib
import struct
import sys
from ctypes import byref, c_size_t, c_void_p

import packages

hip, folder = ctypes.CDLL(sys.argv[1]), pathlib.Path(sys.argv[2])
hip.hipGetErrorString.restype = ctypes.c_char_p
packages.compile_opencl(pathlib.Path(__file__).with_name("cooperation.cl"), "gfx1100", folder)
IMAGE, BYTES = (folder / "kernels.hsaco").read_bytes(), c_size_t(2048)
RESULTS, TIME, ENDS, OUT = 0, 2, 3, 1


def expect(status, code=0, message=""):
    assert status == code and message in hip.hipGetErrorString(status).decode(), status


def create(call, *arguments):
    handle = c_void_p()
    expect(call(byref(handle), *arguments))
    return handle


def launch(grid):
    """Passes the arguments as one buffer."""
    block = ctypes.create_string_buffer(struct.pack("QQ", source.value, result.value))
    size = c_size_t(16)
    extra = (c_void_p * 5)(1, ctypes.addressof(block), 2, ctypes.addressof(size), 3)
    return hip.hipModuleLaunchKernel(kernel, grid, 1, 1, 128, 1, 1, 0, None, None, extra)


expect(hip.convSimConfigure(b"gfx942", RESULTS))
expect(hip.hipModuleLoadData(byref(c_void_p()), IMAGE), 200, "is for 'gfx1100'")
expect(hip.hipModuleLoadData(byref(c_void_p()), b"text"), 200, "not an ELF file")
expect(hip.convSimConfigure(b"gfx1100", TIME))
expect(hip.hipModuleUnload(create(hip.hipModuleLoadData, IMAGE)))
expect(hip.hipModuleLoad(byref(c_void_p()), bytes(folder / "absent")), 301, "cannot read")
module = create(hip.hipModuleLoad, bytes(folder / "kernels.hsaco"))
properties = ctypes.create_string_buffer(2048)
expect(hip.hipGetDevicePropertiesR0600(properties, 0))
assert b"\0gfx1100\0" in properties.raw
expect(hip.hipModuleGetFunction(byref(c_void_p()), module, b"absent"), 500, "no kernel")
kernel = create(hip.hipModuleGetFunction, module, b"treeSum")
expect(hip.hipMalloc(byref(c_void_p()), c_size_t(57 << 30)), 2, "limit is 56 GiB")
source, result = create(hip.hipMalloc, BYTES), create(hip.hipMalloc, BYTES)
expect(hip.hipMemset(source, 1, BYTES))
expect(hip.hipMemset(source, 1, c_size_t(2049)), 1, "not within one allocation")
expect(hip.convSimDeclareBuffer(result, b"sums", OUT))

start, stop = create(hip.hipEventCreate), create(hip.hipEventCreate)
expect(hip.hipEventRecord(start, None))
expect(launch(4))
expect(hip.hipEventRecord(stop, None))
elapsed = ctypes.c_float()
expect(hip.hipEventElapsedTime(byref(elapsed), start, stop))
assert 3e-3 < elapsed.value < 1e-2, elapsed
expect(hip.convSimCheckWritten(result, BYTES), 719, "2048 of the 2048 bytes of 'sums'")

expect(hip.convSimConfigure(b"gfx1100", ENDS))
expect(launch(4))
expect(hip.convSimCheckWritten(result, BYTES), 719, "1024 of the 2048 bytes")

expect(hip.convSimConfigure(b"gfx1100", RESULTS))
expect(launch(4))
expect(hip.convSimCheckWritten(result, BYTES))
sums = (ctypes.c_uint32 * 512)()
expect(hip.hipMemcpyDtoH(sums, result, BYTES))
assert set(sums) == {128 * 0x01010101 % 2**32}
expect(launch(5), 719, "access outside a buffer")
expect(hip.hipModuleLaunchKernel(kernel, 1, 65537, 1, 128, 1, 1, 0, None, None, None), 1, "65536")
too_few = (c_void_p * 2)(ctypes.addressof(source), None)
expect(hip.hipModuleLaunchKernel(kernel, 1, 1, 1, 128, 1, 1, 0, None, too_few, None), 1, "offset 8")

pinned = create(hip.hipHostMalloc, BYTES, 0)
expect(hip.hipMemsetAsync(source, 7, BYTES, None))
expect(hip.hipMemcpyDtoHAsync(pinned, source, BYTES, None))
assert ctypes.string_at(pinned, BYTES.value) == bytes([7]) * BYTES.value
expect(hip.hipHostFree(pinned))

kernel = create(hip.hipModuleGetFunction, module, b"straddlingStore")
expect(launch(2), 719, "straddles the end of its range")

expect(hip.hipFree(source))
expect(hip.hipFree(source), 1)
expect(hip.hipModuleUnload(module))
expect(launch(4), 1, "in no loaded module")
