//===- Api.h - The calls shared by HIP and CUDA -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_RUNTIME_API_H
#define CONV_LIB_RUNTIME_API_H

#include "conv/Runtime/Device.h"

#include <mutex>

namespace mlir::conv::runtime {

/// A function of the GPU's library; it returns zero or an error code.
template <typename... Parameters>
struct Call {
  int (*function)(Parameters...) = nullptr;
  const char *name = "";
};

/// CUDA's `CUlaunchAttribute`, for an attribute whose value is an int.
struct LaunchAttribute {
  /// `CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION`
  static constexpr int startEarly = 6;
  int id;
  alignas(8) std::array<int, 16> value;
};

/// CUDA's `CUlaunchConfig`.
struct LaunchConfig {
  std::array<unsigned, 3> grid, block;
  unsigned dynamicLdsBytes;
  Stream stream;
  LaunchAttribute *attributes;
  unsigned attributeCount;
};

/// The part of HIP's module API and of CUDA's driver API that the runtime
/// uses. The two agree on these signatures, once a handle or a 64-bit device
/// address is written `void *`.
struct Api {
  Platform platform = Platform::HIP;

  Call<unsigned> init;
  Call<int *> getVersion;
  Call<int *> getDeviceCount;
  Call<void **, size_t> allocate;
  Call<void *> free;
  Call<void *, const void *, size_t> copyToDevice;
  Call<void *, void *, size_t> copyToHost;
  Call<void *, void *, size_t> copyOnDevice;
  Call<void *, unsigned char, size_t> fill;
  Call<void *> unloadModule;
  Call<void **, void *, const char *> getKernel;
  Call<void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
       unsigned, Stream, void **, void **>
      launch;
  Call<Stream *, unsigned> createStream;
  Call<Stream> destroyStream;
  Call<Stream> synchronizeStream;
  Call<void **, unsigned> createEvent;
  Call<void *> destroyEvent;
  Call<void *, Stream> recordEvent;
  Call<void *> synchronizeEvent;
  Call<float *, void *, void *> getElapsedMs;
  Call<Stream, int> beginCapture;
  Call<Stream, void **> endCapture;
  Call<void *> destroyGraph;
  Call<void **, void *, unsigned long long> instantiateGraph;
  Call<void *> destroyInstance;
  Call<void *, Stream> launchInstance;

  // HIP only.
  const char *(*hipGetErrorString)(int) = nullptr;
  Call<> getLastError;
  Call<int *> getDevice;
  Call<int> setDevice;
  Call<void *, int> getProperties;
  Call<void **, const void *> loadModule;
  Call<void *, size_t, unsigned> registerHost;
  Call<void **, void *, unsigned> mapHost;
  Call<void *> unregisterHost;

  // CUDA only.
  Call<int, const char **> getErrorString;
  Call<int *, int> getDeviceHandle;
  Call<char *, int, int> getDeviceName;
  Call<int *, int, int> getDeviceAttribute;
  Call<void **, int> retainPrimaryContext;
  Call<void **> getContext;
  Call<void *> setContext;
  Call<void **, const void *, unsigned, int *, void **> loadModuleWithOptions;
  Call<void *, int, int> setKernelAttribute;
  /// Null before CUDA 12.3.
  Call<const LaunchConfig *, void *, void **, void **> launchWithAttributes;

  // The simulator only.
  Call<const char *, int> configureSimulator;
  Call<int> setComputeUnits;
  Call<void *, const char *, int> declareBuffer;
  Call<const void *, unsigned long long> checkWritten;

  /// Calls `call`, and throws `DeviceError` if it fails.
  template <typename... Parameters>
  void check(const Call<Parameters...> &call,
             std::type_identity_t<Parameters>... arguments) const {
    if (!call.function)
      throw DeviceError(concat("the GPU's library has no ", call.name));
    if (int code = call.function(arguments...))
      throw DeviceError(takeError(call.name, code));
  }

  /// Describes a failure, and has the library forget it.
  std::string takeError(const char *call, int code) const;

  /// Each library is opened once and stays loaded. Both throw `Error`.
  static const Api &get(Platform platform);
  static const Api &getSimulator();
};

/// Makes a device the calling thread's current one, and then restores the last.
class Device::Scope {
public:
  explicit Scope(const Device &device);
  Scope(const Scope &) = delete;
  Scope &operator=(const Scope &) = delete;
  ~Scope();

private:
  const Device &device;
  /// The simulator's target and mode belong to the whole process.
  std::unique_lock<std::recursive_mutex> simulatorLock;
  void *previousContext = nullptr;
  int previousOrdinal = 0;
};

} // namespace mlir::conv::runtime

#endif // CONV_LIB_RUNTIME_API_H
