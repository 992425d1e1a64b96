//===- HipApi.h - The part of HIP that is simulated -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_SIMULATOR_HIP_HIPAPI_H
#define CONV_LIB_SIMULATOR_HIP_HIPAPI_H

// A test compares each of these with AMD's headers. There, a handle is a
// pointer to a struct, and an `int` may be an enum.

#include <array>
#include <cstddef>

namespace mlir::conv::sim::hip {

/// The values of hipError_t that are returned.
enum Status : int { // NOLINT(performance-enum-size): HIP's size.
  Success = 0,
  InvalidValue = 1,
  OutOfMemory = 2,
  InvalidDevice = 101,
  InvalidImage = 200,
  FileNotFound = 301,
  InvalidHandle = 400,
  NotFound = 500,
  LaunchFailure = 719,
};

/// The start of hipDeviceProp_tR0000, which the unversioned call fills.
struct Properties {
  std::array<char, 256> name;
  size_t totalGlobalMem, sharedMemPerBlock;
  int regsPerBlock, warpSize, maxThreadsPerBlock;
  std::array<int, 13> unfilled;
  int multiProcessorCount;
  std::array<int, 14> alsoUnfilled;
  std::array<char, 256> gcnArchName;
};

/// The start of hipDeviceProp_tR0600, which programs built with ROCm 6 or later
/// ask for.
struct PropertiesR0600 {
  std::array<char, 256> name;
  std::array<char, 32> identifiers;
  size_t totalGlobalMem, sharedMemPerBlock;
  int regsPerBlock, warpSize;
  size_t memPitch;
  int maxThreadsPerBlock;
  std::array<int, 16> unfilled;
  int multiProcessorCount;
  std::array<int, 192> alsoUnfilled;
  std::array<char, 256> gcnArchName;
};

// clang-format off
#define CONV_HIP_CALLS(CALL)                                                   \
  CALL(const char *, hipGetErrorString, int)                                   \
  CALL(const char *, hipGetErrorName, int)                                     \
  CALL(int, hipGetLastError, void)                                             \
  CALL(int, hipInit, unsigned)                                                 \
  CALL(int, hipRuntimeGetVersion, int *)                                       \
  CALL(int, hipGetDeviceCount, int *)                                          \
  CALL(int, hipGetDevice, int *)                                               \
  CALL(int, hipSetDevice, int)                                                 \
  CALL(int, hipGetDeviceProperties, void *, int)                               \
  CALL(int, hipGetDevicePropertiesR0600, void *, int)                          \
  CALL(int, hipDeviceSynchronize, void)                                        \
  CALL(int, hipStreamCreate, void **)                                          \
  CALL(int, hipStreamCreateWithFlags, void **, unsigned)                       \
  CALL(int, hipStreamDestroy, void *)                                          \
  CALL(int, hipStreamSynchronize, void *)                                      \
  CALL(int, hipStreamQuery, void *)                                            \
  CALL(int, hipStreamWaitEvent, void *, void *, unsigned)                      \
  CALL(int, hipEventCreate, void **)                                           \
  CALL(int, hipEventCreateWithFlags, void **, unsigned)                        \
  CALL(int, hipEventDestroy, void *)                                           \
  CALL(int, hipEventRecord, void *, void *)                                    \
  CALL(int, hipEventSynchronize, void *)                                       \
  CALL(int, hipEventQuery, void *)                                             \
  CALL(int, hipEventElapsedTime, float *, void *, void *)                      \
  CALL(int, hipMalloc, void **, size_t)                                        \
  CALL(int, hipFree, void *)                                                   \
  CALL(int, hipHostMalloc, void **, size_t, unsigned)                          \
  CALL(int, hipHostFree, void *)                                               \
  CALL(int, hipHostRegister, void *, size_t, unsigned)                         \
  CALL(int, hipHostUnregister, void *)                                         \
  CALL(int, hipHostGetDevicePointer, void **, void *, unsigned)                \
  CALL(int, hipMemcpy, void *, const void *, size_t, int)                      \
  CALL(int, hipMemcpyAsync, void *, const void *, size_t, int, void *)         \
  CALL(int, hipMemcpyHtoD, void *, void *, size_t)                             \
  CALL(int, hipMemcpyDtoH, void *, void *, size_t)                             \
  CALL(int, hipMemcpyDtoD, void *, void *, size_t)                             \
  CALL(int, hipMemcpyHtoDAsync, void *, void *, size_t, void *)                \
  CALL(int, hipMemcpyDtoHAsync, void *, void *, size_t, void *)                \
  CALL(int, hipMemcpyDtoDAsync, void *, void *, size_t, void *)                \
  CALL(int, hipMemset, void *, int, size_t)                                    \
  CALL(int, hipMemsetAsync, void *, int, size_t, void *)                       \
  CALL(int, hipMemsetD8, void *, unsigned char, size_t)                        \
  CALL(int, hipMemsetD8Async, void *, unsigned char, size_t, void *)           \
  CALL(int, hipMemsetD16Async, void *, unsigned short, size_t, void *)         \
  CALL(int, hipMemsetD32Async, void *, int, size_t, void *)                    \
  CALL(int, hipModuleLoad, void **, const char *)                              \
  CALL(int, hipModuleLoadData, void **, const void *)                          \
  CALL(int, hipModuleUnload, void *)                                           \
  CALL(int, hipModuleGetFunction, void **, void *, const char *)               \
  CALL(int, hipModuleLaunchKernel, void *, unsigned, unsigned, unsigned,       \
       unsigned, unsigned, unsigned, unsigned, void *, void **, void **)
// clang-format on

} // namespace mlir::conv::sim::hip

#endif // CONV_LIB_SIMULATOR_HIP_HIPAPI_H
