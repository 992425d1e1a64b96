//===- Memory.cpp - Memory on a device ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Api.h"

#include <cstring>
#include <unistd.h>

namespace mlir::conv::runtime {

void checkHostMemory(uint64_t bytes, std::string_view advice) {
  uint64_t hostBytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (bytes > hostBytes)
    fail("running this problem needs ", bytes >> 20,
         " MiB of host memory; there are ", hostBytes >> 20, " MiB. ", advice);
}

Memory::Memory(Device owner, size_t bytes)
    : device(std::move(owner)), bytes(bytes) {
  if (bytes == 0)
    return;
  Device::Scope scope(device);
  const Api &api = *device.api;
  int code = api.allocate.function(&address, bytes);
  if (code == 0)
    return;
  std::string message =
      concat("cannot allocate ", bytes, " bytes on ", device.getName(), ": ",
             api.takeError(api.allocate.name, code));
  // The same code in HIP and CUDA. The job is too large; no kernel is at fault.
  constexpr int outOfMemory = 2;
  if (code == outOfMemory)
    throw Error(message);
  throw DeviceError(message);
}

Memory::Memory(Device owner, std::span<char> shared)
    : device(std::move(owner)), bytes(shared.size()), host(shared.data()) {
  if (bytes == 0)
    return;
  constexpr unsigned mapped = 2;
  Device::Scope scope(device);
  device.api->check(device.api->registerHost, host, bytes, mapped);
  device.api->check(device.api->mapHost, &address, host, 0);
}

Memory::~Memory() {
  if (!address)
    return;
  try {
    Device::Scope scope(device);
    if (host)
      device.api->unregisterHost.function(host);
    else
      device.api->free.function(address);
  } catch (const Error &) {
    // The library has shut down, and has freed the memory itself.
    return;
  }
}

void Memory::checkRange(size_t offset, size_t count) const {
  if (offset > bytes || count > bytes - offset)
    fail("a copy of ", count, " bytes at ", offset, " leaves a buffer of ",
         bytes);
}

// Copies and fills may return early, and another stream does not wait for them.

void Memory::upload(std::span<const char> source, size_t offset) {
  checkRange(offset, source.size());
  if (source.empty())
    return;
  Device::Scope scope(device);
  device.api->check(device.api->copyToDevice,
                    static_cast<char *>(address) + offset, source.data(),
                    source.size());
  device.synchronize();
}

void Memory::download(std::span<char> destination) const {
  checkRange(0, destination.size());
  if (destination.empty())
    return;
  Device::Scope scope(device);
  device.api->check(device.api->copyToHost, destination.data(), address,
                    destination.size());
}

void Memory::copy(const Memory &source, size_t count, size_t offset) {
  checkRange(offset, count);
  source.checkRange(0, count);
  if (count == 0)
    return;
  Device::Scope scope(device);
  device.api->check(device.api->copyOnDevice,
                    static_cast<char *>(address) + offset, source.address,
                    count);
  device.synchronize();
}

void Memory::fill(uint8_t byte) {
  if (bytes == 0)
    return;
  if (host) {
    std::memset(host, byte, bytes);
    return;
  }
  Device::Scope scope(device);
  device.api->check(device.api->fill, address, byte, bytes);
  device.synchronize();
}

void Memory::declare(const std::string &name, Role role) {
  if (bytes == 0 || !device.isSimulated())
    return;
  device.api->check(device.api->declareBuffer, address, name.c_str(),
                    static_cast<int>(role));
}

void Memory::checkWritten() const {
  if (bytes > 0 && device.isSimulated())
    device.api->check(device.api->checkWritten, address, bytes);
}

} // namespace mlir::conv::runtime
