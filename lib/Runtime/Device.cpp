//===- Device.cpp - A GPU, real or simulated ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "conv/Runtime/Device.h"

#include "Api.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace mlir::conv::runtime {

namespace {

/// The fields of HIP's first `hipDeviceProp_t` that the runtime reads.
struct HipProperties {
  std::array<char, 256> name;
  std::array<char, 80> beforeCount;
  int multiProcessorCount;
  std::array<char, 56> beforeArchitecture;
  std::array<char, 256> gcnArchName;
  std::array<char, 2048> rest;
};
static_assert(offsetof(HipProperties, multiProcessorCount) == 336 &&
              offsetof(HipProperties, gcnArchName) == 396);

/// Values of `CUdevice_attribute`.
constexpr int multiprocessorCount = 16;
constexpr int computeCapabilityMajor = 75;
constexpr int computeCapabilityMinor = 76;

} // namespace

static std::string toString(const std::array<char, 256> &text) {
  return {text.data(), strnlen(text.data(), text.size())};
}

/// A target ID without its feature suffixes.
static std::string_view getProcessor(std::string_view id) {
  return id.substr(0, id.find(':'));
}

std::optional<Target> Device::findTarget() const {
  std::string error;
  return Target::lookup(getProcessor(targetId), error);
}

static int countDevices(const Api &api) {
  int count = 0;
  api.check(api.getDeviceCount, &count);
  return count;
}

Device Device::identify(const Api &api, int ordinal) {
  if (int count = countDevices(api); ordinal < 0 || ordinal >= count)
    fail("there is no GPU ", ordinal, "; the count is ", count);
  Device device(api, ordinal);
  if (api.platform == Platform::HIP) {
    alignas(8) HipProperties properties{};
    api.check(api.getProperties, &properties, ordinal);
    device.name = toString(properties.name);
    device.targetId = toString(properties.gcnArchName);
    // On RDNA, HIP counts workgroup processors, each of two compute units.
    std::optional<Target> target = device.findTarget();
    bool isRDNA = target && target->family >= Family::RDNA2;
    device.computeUnits = properties.multiProcessorCount * (isRDNA ? 2 : 1);
    return device;
  }
  int handle = 0, major = 0, minor = 0;
  std::array<char, 256> name{};
  api.check(api.getDeviceHandle, &handle, ordinal);
  api.check(api.getDeviceName, name.data(), name.size(), handle);
  api.check(api.getDeviceAttribute, &device.computeUnits, multiprocessorCount,
            handle);
  api.check(api.getDeviceAttribute, &major, computeCapabilityMajor, handle);
  api.check(api.getDeviceAttribute, &minor, computeCapabilityMinor, handle);
  device.name = toString(name);
  device.targetId = concat("sm_", major, minor);
  return device;
}

Device Device::open(Platform platform, int ordinal) {
  const Api &api = Api::get(platform);
  Device device = identify(api, ordinal);
  if (platform == Platform::CUDA) {
    int handle = 0;
    api.check(api.getDeviceHandle, &handle, ordinal);
    api.check(api.retainPrimaryContext, &device.context, handle);
  }
  return device;
}

std::optional<Device> Device::findPresent(std::optional<int> ordinal,
                                          std::string_view targetId,
                                          std::string &whyNone) {
  for (auto [platform, name] :
       {std::pair(Platform::HIP, "HIP"), std::pair(Platform::CUDA, "CUDA")}) {
    auto note = [&](const auto &...why) {
      whyNone += concat(whyNone.empty() ? "" : "; ", name, ": ", why...);
    };
    try {
      const Api &api = Api::get(platform);
      // A GPU that is built into the processor may come before the card.
      int next = ordinal.value_or(0);
      do {
        Device device = identify(api, next);
        if (targetId.empty() ? device.findTarget().has_value()
                             : device.canRun(targetId))
          return open(platform, next);
        note(device.name, " is ", device.targetId, ", not ",
             targetId.empty() ? "a target" : targetId);
      } while (!ordinal && ++next < countDevices(api));
    } catch (const Error &error) {
      note(error.what());
    }
  }
  return std::nullopt;
}

Device Device::simulate(const Target &target) {
  if (!target.isAMD())
    fail("no ", target.name,
         " GPU is present, and the simulator runs only AMD code");
  Device device(Api::getSimulator(), 0);
  device.name = target.name + " simulator";
  device.targetId = target.getId();
  device.computeUnits = target.computeUnits;
  return device;
}

bool Device::isSimulated() const {
  return api->configureSimulator.function != nullptr;
}

bool Device::canRun(std::string_view id) const {
  size_t end = id.find(':');
  if (getProcessor(id) != getProcessor(targetId))
    return false;
  while (end != std::string_view::npos && !isSimulated()) {
    size_t start = end;
    end = id.find(':', start + 1);
    if (targetId.find(id.substr(start, end - start)) == std::string::npos)
      return false;
  }
  return true;
}

void Device::synchronize(Stream stream) const {
  Scope scope(*this);
  api->check(api->synchronizeStream, stream);
}

Device::Scope::Scope(const Device &device) : device(device) {
  const Api &api = *device.api;
  if (device.isSimulated()) {
    static std::recursive_mutex mutex;
    simulatorLock = std::unique_lock(mutex);
    api.check(api.configureSimulator, device.targetId.c_str(),
              static_cast<int>(device.simulation));
  } else if (api.platform == Platform::CUDA) {
    api.check(api.getContext, &previousContext);
    if (previousContext != device.context)
      api.check(api.setContext, device.context);
  } else {
    api.check(api.getDevice, &previousOrdinal);
    if (previousOrdinal != device.ordinal)
      api.check(api.setDevice, device.ordinal);
  }
}

Device::Scope::~Scope() {
  const Api &api = *device.api;
  if (api.platform == Platform::CUDA && previousContext != device.context)
    api.setContext.function(previousContext);
  if (api.platform == Platform::HIP && !device.isSimulated() &&
      previousOrdinal != device.ordinal)
    api.setDevice.function(previousOrdinal);
}

} // namespace mlir::conv::runtime
