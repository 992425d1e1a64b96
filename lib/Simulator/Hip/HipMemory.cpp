//===- HipMemory.cpp - HIP's memory calls ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Hip/HipState.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

using namespace mlir::conv::sim;
using namespace mlir::conv::sim::hip;

uint64_t Device::translate(const void *pointer) const {
  const char *byte = static_cast<const char *>(pointer);
  auto after = hostRanges.upper_bound(byte);
  if (after != hostRanges.begin()) {
    auto [start, range] = *std::prev(after);
    if (uint64_t(byte - start) < range.second)
      return range.first + (byte - start);
  }
  return std::bit_cast<uint64_t>(pointer);
}

static bool isOnDevice(const Device &device, const void *pointer) {
  uint64_t address = device.translate(pointer);
  const Allocation *near = device.memory.findNearest(address);
  return near && address - near->address <= near->bytes;
}

static int copy(void *to, const void *from, size_t bytes,
                std::optional<bool> writesDevice,
                std::optional<bool> readsDevice) {
  return withDevice([&](Device &device) {
    if (!bytes)
      return;
    Memory &memory = device.memory;
    bool writes = writesDevice.value_or(isOnDevice(device, to));
    bool reads = readsDevice.value_or(isOnDevice(device, from));
    if (reads && writes)
      return memory.copy(device.translate(to), device.translate(from), bytes);
    std::memmove(
        writes ? memory.mapForWrite(device.translate(to), bytes).data() : to,
        reads ? memory.mapForRead(device.translate(from), bytes).data() : from,
        bytes);
  });
}

template <typename T>
static int fill(void *to, T value, size_t count) {
  return withDevice([&](Device &device) {
    if (!count)
      return;
    auto bytes =
        device.memory.mapForWrite(device.translate(to), count * sizeof(T));
    for (size_t i = 0; i < count; ++i)
      std::memcpy(&bytes[i * sizeof(T)], &value, sizeof(T));
  });
}

extern "C" {

int hipMalloc(void **pointer, size_t bytes) {
  return withDevice(
      [&](Device &device) {
        *pointer = bytes ? std::bit_cast<void *>(device.memory.allocate(bytes))
                         : nullptr;
      },
      OutOfMemory);
}

int hipFree(void *pointer) {
  return withDevice([&](Device &device) {
    if (pointer)
      device.memory.free(std::bit_cast<uint64_t>(pointer));
  });
}

int hipHostRegister(void *host, size_t bytes, unsigned) {
  return withDevice([&](Device &device) {
    if (isOnDevice(device, host))
      throw BadInput("the memory is registered already");
    device.hostRanges[static_cast<char *>(host)] = {
        device.memory.allocate(bytes, "host memory", host), bytes};
  });
}

int hipHostUnregister(void *host) {
  return withDevice([&](Device &device) {
    device.memory.free(device.translate(host));
    device.hostRanges.erase(static_cast<char *>(host));
  });
}

int hipHostMalloc(void **host, size_t bytes, unsigned) {
  *host = bytes ? std::calloc(bytes, 1) : nullptr;
  if (!*host)
    return bytes ? OutOfMemory : Success;
  int status = hipHostRegister(*host, bytes, 0);
  if (status)
    std::free(std::exchange(*host, nullptr));
  return status;
}

int hipHostFree(void *host) {
  int status = host ? hipHostUnregister(host) : Success;
  if (!status)
    std::free(host);
  return status;
}

int hipHostGetDevicePointer(void **pointer, void *host, unsigned) {
  return withDevice([&](Device &device) {
    if (!isOnDevice(device, host))
      throw BadInput("the memory is not registered");
    *pointer = std::bit_cast<void *>(device.translate(host));
  });
}

int hipMemcpyHtoD(void *to, void *from, size_t bytes) {
  return copy(to, from, bytes, true, false);
}

int hipMemcpyDtoH(void *to, void *from, size_t bytes) {
  return copy(to, from, bytes, false, true);
}

int hipMemcpyDtoD(void *to, void *from, size_t bytes) {
  return copy(to, from, bytes, true, true);
}

int hipMemcpyHtoDAsync(void *to, void *from, size_t bytes, void *) {
  return hipMemcpyHtoD(to, from, bytes);
}

int hipMemcpyDtoHAsync(void *to, void *from, size_t bytes, void *) {
  return hipMemcpyDtoH(to, from, bytes);
}

int hipMemcpyDtoDAsync(void *to, void *from, size_t bytes, void *) {
  return hipMemcpyDtoD(to, from, bytes);
}

/// The pointers say where the bytes are, whatever the kind.
int hipMemcpy(void *to, const void *from, size_t bytes, int) {
  return copy(to, from, bytes, {}, {});
}

int hipMemcpyAsync(void *to, const void *from, size_t bytes, int kind, void *) {
  return hipMemcpy(to, from, bytes, kind);
}

int hipMemset(void *to, int value, size_t bytes) {
  return fill<uint8_t>(to, value, bytes);
}

int hipMemsetAsync(void *to, int value, size_t bytes, void *) {
  return hipMemset(to, value, bytes);
}

int hipMemsetD8(void *to, unsigned char value, size_t count) {
  return fill(to, value, count);
}

int hipMemsetD8Async(void *to, unsigned char value, size_t count, void *) {
  return fill(to, value, count);
}

int hipMemsetD16Async(void *to, unsigned short value, size_t count, void *) {
  return fill(to, value, count);
}

int hipMemsetD32Async(void *to, int value, size_t count, void *) {
  return fill(to, value, count);
}

int convSimDeclareBuffer(void *pointer, const char *name, int role) {
  return withDevice([&](Device &device) {
    if (role < ConvSimIn || role > ConvSimWorkspace)
      throw BadInput("role " + std::to_string(role) + " is no ConvSimRole");
    device.memory.declare(device.translate(pointer), name, Role(role));
  });
}

int convSimCheckWritten(const void *pointer, unsigned long long bytes) {
  return withDevice([&](Device &device) {
    device.memory.checkWritten(device.translate(pointer), bytes);
  });
}
}
