//===- Runtime.cpp - Devices and launches in the C API --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Handles.h"

#include <deque>

using namespace mlir::conv;
using namespace mlir::conv::runtime;

struct ConvMemory {
  Memory memory;
};

struct ConvProgram {
  Device device;
  Program program;
  const EntryPoint *entry = nullptr;
};

ConvStatus convReadPackage(const char *directory, ConvPackage **package) {
  return guard([&] {
    require(package, "package");
    *package = new ConvPackage{Package::read(require(directory, "directory"))};
  });
}

ConvStatus convWritePackage(const ConvPackage *package, const char *directory) {
  return guard([&] {
    require(package, "package")->package.write(require(directory, "directory"));
  });
}

ConvStatus convGetManifest(const ConvPackage *package, char **json) {
  return guard([&] {
    returnString(require(package, "package")->package.printManifest(), json);
  });
}

void convDestroyPackage(ConvPackage *package) { delete package; }

static Device openDevice(ConvPlatform platform, int ordinal) {
  if (platform == ConvHIP || platform == ConvCUDA)
    return Device::open(platform == ConvHIP ? Platform::HIP : Platform::CUDA,
                        ordinal);
  if (platform != ConvAnyPlatform)
    fail("the platform is ", static_cast<int>(platform),
         "; it must be a ConvPlatform");
  std::string whyNone;
  std::optional<Device> present = Device::findPresent(ordinal, {}, whyNone);
  if (!present)
    fail("neither HIP nor CUDA has a GPU ", ordinal, ": ", whyNone);
  return *present;
}

ConvStatus convOpenDevice(ConvPlatform platform, int ordinal,
                          ConvDevice **device) {
  return guard([&] {
    require(device, "device");
    *device = new ConvDevice{openDevice(platform, ordinal)};
  });
}

ConvStatus convOpenSimulator(const char *target, ConvDevice **device) {
  return guard([&] {
    require(device, "device");
    std::string error;
    std::optional<Target> facts =
        Target::lookup(require(target, "target"), error);
    if (!facts)
      fail(error);
    *device = new ConvDevice{Device::simulate(*facts)};
  });
}

const char *convGetDeviceTarget(const ConvDevice *device) {
  return device ? device->device.getTargetId().c_str() : "";
}

int convGetDeviceComputeUnits(const ConvDevice *device) {
  return device ? device->device.getComputeUnits() : 0;
}

ConvStatus convSynchronize(const ConvDevice *device, void *stream) {
  return guard([&] { require(device, "device")->device.synchronize(stream); });
}

void convCloseDevice(ConvDevice *device) { delete device; }

ConvStatus convAllocate(const ConvDevice *device, size_t bytes,
                        ConvMemory **memory) {
  return guard([&] {
    require(memory, "memory");
    *memory = new ConvMemory{{require(device, "device")->device, bytes}};
  });
}

void *convGetAddress(const ConvMemory *memory) {
  return memory ? memory->memory.getAddress() : nullptr;
}

/// The `count` items at `pointer`, which may be null if there are none.
template <typename T>
static std::span<T> getSpan(T *pointer, size_t count, const char *name) {
  return {count ? require(pointer, name) : pointer, count};
}

ConvStatus convUpload(ConvMemory *memory, const void *source, size_t bytes) {
  return guard([&] {
    require(memory, "memory")
        ->memory.upload(
            getSpan(static_cast<const char *>(source), bytes, "source"));
  });
}

ConvStatus convDownload(const ConvMemory *memory, void *destination,
                        size_t bytes) {
  return guard([&] {
    require(memory, "memory")
        ->memory.download(
            getSpan(static_cast<char *>(destination), bytes, "destination"));
  });
}

void convFree(ConvMemory *memory) { delete memory; }

ConvStatus convLoad(const ConvDevice *device, const ConvPackage *package,
                    const char *function, ConvProgram **program) {
  return guard([&] {
    require(program, "program");
    const Device &owner = require(device, "device")->device;
    std::unique_ptr<ConvProgram> loaded(
        new ConvProgram{owner, {owner, require(package, "package")->package}});
    loaded->entry = &loaded->program.getEntryPoint(function ? function : "");
    *program = loaded.release();
  });
}

size_t convGetBufferCount(const ConvProgram *program) {
  return program ? program->entry->getFunction().buffers.size() : 0;
}

/// One buffer of `program`, once `sizes` are known to keep its rules.
static const Buffer &getBuffer(const ConvProgram *program, size_t index,
                               std::span<const int64_t> sizes) {
  const Function &function = require(program, "program")->entry->getFunction();
  if (index >= function.buffers.size())
    fail("the buffer's index is ", index, "; the function has ",
         function.buffers.size(), " buffers");
  function.checkSizes(sizes);
  return function.buffers[index];
}

ConvStatus convGetBufferBytes(const ConvProgram *program, size_t buffer,
                              const int64_t *sizes, size_t sizeCount,
                              int64_t *bytes) {
  return guard([&] {
    std::span values = getSpan(sizes, sizeCount, "sizes");
    *require(bytes, "bytes") =
        getBuffer(program, buffer, values).bytes.evaluate(values);
  });
}

ConvStatus convGetBufferExtent(const ConvProgram *program, size_t buffer,
                               size_t axis, const int64_t *sizes,
                               size_t sizeCount, int64_t *extent) {
  return guard([&] {
    std::span values = getSpan(sizes, sizeCount, "sizes");
    const Buffer &found = getBuffer(program, buffer, values);
    if (axis >= found.shape.size())
      fail("the axis is ", axis, "; ", found.name, " has ", found.shape.size());
    *require(extent, "extent") = found.shape[axis].evaluate(values);
  });
}

static ConvStatus enqueue(decltype(&EntryPoint::launch) launches,
                          const ConvProgram *program, void *const *buffers,
                          size_t bufferCount, const int64_t *sizes,
                          size_t sizeCount, void *stream) {
  return guard([&] {
    (require(program, "program")->entry->*launches)(
        getSpan(buffers, bufferCount, "buffers"),
        getSpan(sizes, sizeCount, "sizes"), stream);
  });
}

ConvStatus convLaunch(const ConvProgram *program, void *const *buffers,
                      size_t bufferCount, const int64_t *sizes,
                      size_t sizeCount, void *stream) {
  return enqueue(&EntryPoint::launch, program, buffers, bufferCount, sizes,
                 sizeCount, stream);
}

ConvStatus convPrepare(const ConvProgram *program, void *const *buffers,
                       size_t bufferCount, const int64_t *sizes,
                       size_t sizeCount, void *stream) {
  return enqueue(&EntryPoint::prepare, program, buffers, bufferCount, sizes,
                 sizeCount, stream);
}

ConvStatus convLaunchPrepared(const ConvProgram *program, void *const *buffers,
                              size_t bufferCount, const int64_t *sizes,
                              size_t sizeCount, void *stream) {
  return enqueue(&EntryPoint::launchPrepared, program, buffers, bufferCount,
                 sizes, sizeCount, stream);
}

static void runOnHost(const ConvProgram &program, std::span<void *const> hosts,
                      std::span<const int64_t> sizes) {
  const Function &function = program.entry->getFunction();
  if (hosts.size() != function.buffers.size())
    fail("function \"", function.name, "\" got ", hosts.size(),
         " buffers; it takes ", function.buffers.size());
  function.checkSizes(sizes);
  std::deque<Memory> memories;
  std::vector<void *> addresses;
  std::vector<std::pair<const Memory *, std::span<char>>> results;
  for (size_t i = 0; i < hosts.size(); ++i) {
    const Buffer &buffer = function.buffers[i];
    auto bytes = static_cast<size_t>(buffer.bytes.evaluate(sizes));
    Memory &memory = memories.emplace_back(program.device, bytes);
    addresses.push_back(memory.getAddress());
    if (buffer.role == Role::Workspace)
      continue;
    std::span host =
        getSpan(static_cast<char *>(hosts[i]), bytes, buffer.name.c_str());
    if (buffer.role != Role::Out)
      memory.upload(host);
    if (buffer.role != Role::In)
      results.emplace_back(&memory, host);
  }
  program.entry->launch(addresses, sizes);
  program.device.synchronize();
  for (auto [memory, host] : results)
    memory->download(host);
}

ConvStatus convRunOnHost(const ConvProgram *program, void *const *buffers,
                         size_t bufferCount, const int64_t *sizes,
                         size_t sizeCount) {
  return guard([&] {
    runOnHost(*require(program, "program"),
              getSpan(buffers, bufferCount, "buffers"),
              getSpan(sizes, sizeCount, "sizes"));
  });
}

void convUnload(ConvProgram *program) { delete program; }
