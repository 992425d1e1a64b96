//===- HipDevice.cpp - HIP's device, stream and event calls ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Hip/HipState.h"

#include <cstring>
#include <mutex>
#include <utility>

using namespace mlir::conv;
using namespace mlir::conv::sim;
using namespace mlir::conv::sim::hip;

static thread_local std::string lastMessage;
static thread_local int lastStatus = Success, messageStatus = Success;

int hip::withDevice(const std::function<void(Device &)> &call,
                    Status ifBadInput) {
  // Never destroyed: a caller's destructors may run after this library's.
  static Device &device = *new Device;
  static std::mutex mutex;
  auto fail = [](Status status, const char *message) {
    lastMessage = message;
    return lastStatus = messageStatus = status;
  };
  try {
    std::scoped_lock lock(mutex);
    call(device);
    return Success;
  } catch (const Fault &fault) {
    return fail(LaunchFailure, fault.what());
  } catch (const std::bad_alloc &) {
    return fail(OutOfMemory, "out of memory");
  } catch (const std::exception &error) {
    return fail(ifBadInput, error.what());
  }
}

static Target findTarget(std::string_view id) {
  std::string error;
  std::optional<Target> target = Target::lookup(id, error);
  if (!target)
    throw BadInput(error);
  if (!target->isAMD())
    throw BadInput(target->name + " is not an AMD target");
  return *target;
}

Target Device::getTarget(std::string_view ifUnconfigured) const {
  Target target = findTarget(targetId.empty() ? ifUnconfigured : targetId);
  if (computeUnits)
    target.computeUnits = computeUnits;
  return target;
}

static double &getEventTime(Device &device, const void *event) {
  auto found = device.events.find(event);
  if (found == device.events.end())
    throw BadInput("the event does not exist");
  return *found->second;
}

template <typename Version>
static int getProperties(void *result, int ordinal) {
  if (int status = hipSetDevice(ordinal))
    return status;
  return withDevice([&](Device &device) {
    Target target = device.getTarget();
    Version properties = {};
    (target.name + " simulator").copy(properties.name.data(), 255);
    target.getId().copy(properties.gcnArchName.data(), 255);
    properties.totalGlobalMem = size_t(1) << Memory::slotBits;
    properties.sharedMemPerBlock = target.ldsBytesPerWorkgroup;
    properties.warpSize = target.waveSize;
    properties.maxThreadsPerBlock = target.maxWorkgroupSize;
    // On RDNA, HIP counts workgroup processors, each of two compute units.
    properties.multiProcessorCount = target.family >= Family::RDNA2
                                         ? (target.computeUnits + 1) / 2
                                         : target.computeUnits;
    std::memcpy(result, &properties, sizeof properties);
  });
}

extern "C" {

int convSimConfigure(const char *target, int mode) {
  return withDevice([&](Device &device) {
    if (mode < ConvSimResults || mode > ConvSimEnds)
      throw BadInput("mode " + std::to_string(mode) + " is no ConvSimMode");
    device.targetId = findTarget(target).getId();
    device.mode = ConvSimMode(mode);
  });
}

int convSimSetComputeUnits(int count) {
  return withDevice([&](Device &device) {
    if (count < 0)
      throw BadInput("the count of compute units is negative");
    device.computeUnits = count;
  });
}

const char *hipGetErrorString(int status) {
  if (status == Success)
    return "no error";
  return status == messageStatus ? lastMessage.c_str() : "an earlier error";
}

const char *hipGetErrorName(int status) { return hipGetErrorString(status); }

int hipGetLastError() { return std::exchange(lastStatus, Success); }

int hipInit(unsigned) { return Success; }

/// That of the headers which the calls are checked against, 7.1.
int hipRuntimeGetVersion(int *version) {
  *version = 70100000;
  return Success;
}

int hipGetDeviceCount(int *count) {
  *count = 1;
  return Success;
}

int hipGetDevice(int *ordinal) {
  *ordinal = 0;
  return Success;
}

int hipSetDevice(int ordinal) {
  return withDevice(
      [&](Device &) {
        if (ordinal != 0)
          throw BadInput("there is no device " + std::to_string(ordinal));
      },
      InvalidDevice);
}

int hipGetDeviceProperties(void *result, int ordinal) {
  return getProperties<Properties>(result, ordinal);
}

int hipGetDevicePropertiesR0600(void *result, int ordinal) {
  return getProperties<PropertiesR0600>(result, ordinal);
}

int hipDeviceSynchronize() { return Success; }

int hipStreamCreateWithFlags(void **stream, unsigned) {
  *stream = new char;
  return Success;
}

int hipStreamCreate(void **stream) {
  return hipStreamCreateWithFlags(stream, 0);
}

int hipStreamDestroy(void *stream) {
  delete static_cast<char *>(stream);
  return Success;
}

int hipStreamSynchronize(void *) { return Success; }

int hipStreamQuery(void *) { return Success; }

int hipEventCreateWithFlags(void **event, unsigned) {
  return withDevice([&](Device &device) {
    auto time = std::make_unique<double>();
    *event = time.get();
    device.events[*event] = std::move(time);
  });
}

int hipEventCreate(void **event) { return hipEventCreateWithFlags(event, 0); }

int hipEventDestroy(void *event) {
  return withDevice(
      [&](Device &device) {
        getEventTime(device, event);
        device.events.erase(event);
      },
      InvalidHandle);
}

int hipEventRecord(void *event, void *) {
  return withDevice(
      [&](Device &device) {
        getEventTime(device, event) = device.clockUs;
        device.timer = {};
      },
      InvalidHandle);
}

int hipEventSynchronize(void *event) {
  return withDevice([&](Device &device) { getEventTime(device, event); },
                    InvalidHandle);
}

int hipEventQuery(void *event) { return hipEventSynchronize(event); }

int hipStreamWaitEvent(void *, void *event, unsigned) {
  return hipEventSynchronize(event);
}

int hipEventElapsedTime(float *milliseconds, void *start, void *stop) {
  return withDevice(
      [&](Device &device) {
        *milliseconds = float(
            (getEventTime(device, stop) - getEventTime(device, start)) / 1e3);
      },
      InvalidHandle);
}
}
