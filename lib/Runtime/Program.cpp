//===- Program.cpp - Loads a package on a device --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "conv/Runtime/Program.h"

#include "Api.h"
#include "ElfExtent.h"

#include <algorithm>
#include <bit>
#include <map>

namespace mlir::conv::runtime {

/// Values of `CUjit_option` and `CUfunction_attribute`.
constexpr int jitErrorLog = 5;
constexpr int jitErrorLogBytes = 6;
constexpr int maxDynamicSharedBytes = 8;

static void *loadModule(const Api &api, const std::string &code) {
  void *module = nullptr;
  if (api.platform == Platform::HIP) {
    checkElfExtent(code);
    api.check(api.loadModule, &module, code.data());
    return module;
  }
  std::string log(4096, '\0');
  std::array<int, 2> options = {jitErrorLog, jitErrorLogBytes};
  // CUDA takes the size in the place of a pointer.
  std::array<void *, 2> values = {log.data(),
                                  std::bit_cast<void *>(log.size() - 1)};
  try {
    api.check(api.loadModuleWithOptions, &module, code.c_str(), options.size(),
              options.data(), values.data());
  } catch (const DeviceError &error) {
    throw DeviceError(concat(error.what(), "\n", log.c_str()));
  }
  return module;
}

Program::Program(Device owner, Package contents)
    : device(std::move(owner)), package(std::move(contents)),
      constants(device, package.constants.size()),
      prepared(device, std::max<int64_t>(package.preparedBytes, 0)) {
  package.validate();
  if (!device.canRun(package.target))
    fail("the package is for ", package.target, "; the GPU is ",
         device.getTargetId());
  constants.upload(package.constants);
  try {
    load();
  } catch (const Error &) {
    unload();
    throw;
  }
}

void Program::load() {
  Device::Scope scope(device);
  const Api &api = *device.api;
  if (device.isSimulated())
    api.check(api.setComputeUnits, device.getComputeUnits());
  std::map<void *, int64_t> dynamicLdsBytes;
  for (const Function &function : package.functions) {
    EntryPoint &entry = entryPoints.emplace_back();
    entry.device = &device;
    entry.function = &function;
    entry.startsEarly =
        package.kernelsWait && api.launchWithAttributes.function;
    entry.constants = static_cast<char *>(constants.getAddress());
    entry.prepared = static_cast<char *>(prepared.getAddress());
    entry.phases.resize(function.buffers.size());
    for (const Launch &launch : function.launches) {
      for (const Argument &arg : launch.args)
        if (const auto *buffer = std::get_if<BufferArgument>(&arg))
          entry.phases[buffer->index] |= 1
                                         << static_cast<int>(launch.getPhase());
      if (package.code.empty())
        fail("the package has no code for kernel \"", launch.kernel, "\"");
      if (!module)
        module = loadModule(api, package.code);
      void *&kernel = entry.kernels.emplace_back();
      api.check(api.getKernel, &kernel, module, launch.kernel.c_str());
      dynamicLdsBytes[kernel] =
          std::max(dynamicLdsBytes[kernel], launch.dynamicLdsBytes);
    }
  }
  // CUDA gives a kernel more than 48 KiB in all only on request.
  for (auto [kernel, bytes] : dynamicLdsBytes)
    if (api.platform == Platform::CUDA && bytes > 0)
      api.check(api.setKernelAttribute, kernel, maxDynamicSharedBytes,
                static_cast<int>(bytes));
  if (package.preparedBytes == 0)
    return;
  for (const EntryPoint &entry : entryPoints)
    entry.enqueue({Phase::Load}, {}, {}, nullptr);
  device.synchronize();
}

void Program::unload() {
  if (!module)
    return;
  try {
    Device::Scope scope(device);
    device.api->unloadModule.function(module);
  } catch (const Error &) {
    // The library has shut down, and has unloaded the module itself.
    return;
  }
}

Program::~Program() { unload(); }

const EntryPoint &Program::getEntryPoint(std::string_view name) const {
  return entryPoints[&package.getFunction(name) - package.functions.data()];
}

} // namespace mlir::conv::runtime
