//===- HipModule.cpp - HIP's module and launch calls ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Hip/HipState.h"
#include "Text.h"

#include "llvm/Support/MemoryBuffer.h"

#include <cstring>

using namespace mlir::conv::sim;
using namespace mlir::conv::sim::hip;

static CodeObject &getModule(Device &device, const void *module) {
  auto found = device.modules.find(module);
  if (found == device.modules.end())
    throw BadInput("the module is not loaded");
  return *found->second;
}

static const Kernel &getKernel(Device &device, const void *function) {
  for (const auto &[handle, module] : device.modules)
    for (const Kernel &kernel : module->kernels)
      if (&kernel == function)
        return kernel;
  throw BadInput("the function is in no loaded module");
}

/// Reads the list of HIP_LAUNCH_PARAM_* keys and values.
static std::vector<uint8_t> readArgumentBuffer(void **extra) {
  enum Key : uint8_t { Pointer = 1, Size = 2, End = 3 };
  const uint8_t *buffer = nullptr;
  size_t bytes = 0;
  for (; *extra && std::bit_cast<uintptr_t>(*extra) != End; extra += 2) {
    if (std::bit_cast<uintptr_t>(*extra) == Pointer)
      buffer = static_cast<const uint8_t *>(extra[1]);
    else if (std::bit_cast<uintptr_t>(*extra) == Size)
      bytes = *static_cast<size_t *>(extra[1]);
  }
  return {buffer, buffer ? buffer + bytes : buffer};
}

static std::vector<uint8_t>
packArguments(const Device &device, const Kernel &kernel, void **parameters) {
  std::vector<uint8_t> block(kernel.argumentBytes);
  for (const KernelArgument &argument : kernel.arguments) {
    if (argument.isHidden())
      continue;
    const void *value = *parameters++;
    if (!value)
      throw BadInput(concat("kernel '", kernel.name,
                            "' is given no argument for offset ",
                            argument.offset));
    uint64_t address = 0;
    if (argument.kind == "global_buffer" && argument.bytes == sizeof address) {
      address = device.translate(*static_cast<void *const *>(value));
      value = &address;
    }
    std::memcpy(&block[argument.offset], value, argument.bytes);
  }
  return block;
}

static void *load(Device &device, std::string_view file) {
  auto loaded = std::make_unique<CodeObject>(
      file, device.getTarget(CodeObject::findProcessor(file)), device.memory);
  void *module = loaded.get();
  device.modules[module] = std::move(loaded);
  return module;
}

extern "C" {

int hipModuleLoadData(void **module, const void *image) {
  return withDevice(
      [&](Device &device) {
        *module = load(device, {static_cast<const char *>(image),
                                CodeObject::getFileBytes(image)});
      },
      InvalidImage);
}

int hipModuleLoad(void **module, const char *path) {
  auto file = llvm::MemoryBuffer::getFile(path);
  return withDevice(
      [&](Device &device) {
        if (!file)
          throw BadInput(concat("cannot read \"", path,
                                "\": ", file.getError().message()));
        *module = load(device, (*file)->getBuffer());
      },
      file ? InvalidImage : FileNotFound);
}

int hipModuleUnload(void *module) {
  return withDevice(
      [&](Device &device) { device.modules.erase(&getModule(device, module)); },
      InvalidHandle);
}

int hipModuleGetFunction(void **function, void *module, const char *name) {
  return withDevice(
      [&](Device &device) {
        *function =
            const_cast<Kernel *>(&getModule(device, module).getKernel(name));
      },
      NotFound);
}

int hipModuleLaunchKernel(void *function, unsigned gridX, unsigned gridY,
                          unsigned gridZ, unsigned blockX, unsigned blockY,
                          unsigned blockZ, unsigned ldsBytes, void *,
                          void **parameters, void **extra) {
  return withDevice([&](Device &device) {
    if (gridX > INT32_MAX || std::max(gridY, gridZ) > 65536)
      throw BadInput(concat("the grid is ", gridX, "x", gridY, "x", gridZ,
                            "; HIP takes under 2^31 by 65536 by 65536"));
    Launch launch = {&getKernel(device, function),
                     {gridX, gridY, gridZ},
                     {blockX, blockY, blockZ},
                     ldsBytes,
                     {}};
    if (parameters)
      launch.arguments = packArguments(device, *launch.kernel, parameters);
    else if (extra)
      launch.arguments = readArgumentBuffer(extra);
    if (device.mode == ConvSimTime || device.mode == ConvSimResultsAndTime)
      device.clockUs += device.timer.time(launch, device.memory).timeUs;
    if (device.mode != ConvSimTime)
      run(launch, device.memory, {.onlyEnds = device.mode == ConvSimEnds});
  });
}
}
