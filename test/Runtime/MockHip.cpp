//===- MockHip.cpp - Makes the simulator look like a card -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

//
// The runtime takes this library for a real HIP, so tests reach the paths that
// the simulator skips: graphs, rotating buffers and measured times. Each kernel
// takes 5 us. MOCK_GPU has the cards' target IDs, with commas between them, and
// MOCK_VERSION is HIP's. Each kernel of the module with the number MOCK_FAULT,
// counting from one, fails; of MOCK_ABORT it aborts; of MOCK_IDLE it does
// nothing.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <sstream>
#include <string>
#include <thread>
#include <utility>

/// Calls a function of the simulator, which stays out of the runtime's sight.
template <typename... Arguments>
static int forward(const char *name, Arguments... arguments) {
  static void *simulator = dlopen(SIMULATOR, RTLD_NOW | RTLD_LOCAL);
  return reinterpret_cast<int (*)(Arguments...)>(dlsym(simulator, name))(
      arguments...);
}

static std::string getSetting(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

constexpr int launchFailure = 719;
static int modules = 0, current = 0;
static float clockMs = 0;
/// The time of the graph that is being captured.
static float *capture = nullptr;

/// HIP keeps a failure until it is asked for, and PyTorch asks after each
/// launch.
static struct LastError {
  int status = 0;
  ~LastError() {
    if (status != 0)
      std::puts("an error is left for the next caller");
  }
} lastError;

/// Makes the simulator the card with this ordinal.
static int become(int ordinal) {
  std::istringstream cards(getSetting("MOCK_GPU"));
  std::string card;
  for (int i = 0; i <= ordinal; ++i)
    std::getline(cards, card, ',');
  return forward("convSimConfigure", card.c_str(), 0);
}

/// Events, streams and graphs each hold a time.
static int create(float **handle, float ms = 0) {
  *handle = new float(ms);
  return 0;
}

static int destroy(const float *handle) {
  delete handle;
  return 0;
}

extern "C" {

int hipInit(unsigned) { return become(0); }
const char *hipGetErrorString(int) { return "the mock refuses"; }
int hipGetLastError() { return std::exchange(lastError.status, 0); }

int hipRuntimeGetVersion(int *version) {
  std::istringstream(getSetting("MOCK_VERSION") + " 60342134") >> *version;
  return 0;
}

int hipGetDeviceCount(int *count) {
  *count =
      1 + static_cast<int>(std::ranges::count(getSetting("MOCK_GPU"), ','));
  return 0;
}

int hipGetDevice(int *ordinal) {
  *ordinal = current;
  return 0;
}

int hipSetDevice(int ordinal) { return become(current = ordinal); }

int hipGetDeviceProperties(char *properties, int ordinal) {
  become(ordinal);
  int status = forward(__func__, properties, 0);
  become(current);
  std::memcpy(properties, "Mock card", sizeof("Mock card"));
  return status;
}

int hipMalloc(void **address, size_t bytes) {
  return forward(__func__, address, bytes);
}
int hipFree(void *address) { return forward(__func__, address); }
int hipMemcpyHtoD(void *to, void *from, size_t bytes) {
  return forward(__func__, to, from, bytes);
}
int hipMemcpyDtoH(void *to, void *from, size_t bytes) {
  return forward(__func__, to, from, bytes);
}
int hipMemcpyDtoD(void *to, void *from, size_t bytes) {
  return forward(__func__, to, from, bytes);
}
int hipMemsetD8(void *to, unsigned char byte, size_t bytes) {
  return forward(__func__, to, byte, bytes);
}

int hipModuleLoadData(void **module, const void *image) {
  ++modules;
  return forward(__func__, module, image);
}
int hipModuleUnload(void *module) { return forward(__func__, module); }
int hipModuleGetFunction(void **kernel, void *module, const char *name) {
  return forward(__func__, kernel, module, name);
}

int hipModuleLaunchKernel(void *kernel, unsigned gridX, unsigned gridY,
                          unsigned gridZ, unsigned blockX, unsigned blockY,
                          unsigned blockZ, unsigned ldsBytes, void *stream,
                          void **parameters, void **extra) {
  if (getSetting("MOCK_FAULT") == std::to_string(modules))
    return lastError.status = launchFailure;
  if (getSetting("MOCK_ABORT") == std::to_string(modules))
    std::thread(std::abort).join();
  (capture ? *capture : clockMs) += 0.005F;
  if (capture || getSetting("MOCK_IDLE") == std::to_string(modules))
    return 0;
  return forward(__func__, kernel, gridX, gridY, gridZ, blockX, blockY, blockZ,
                 ldsBytes, stream, parameters, extra);
}

int hipStreamCreateWithFlags(float **stream, unsigned) {
  return create(stream);
}
int hipStreamDestroy(float *stream) { return destroy(stream); }
int hipStreamSynchronize(float *) { return 0; }
int hipStreamBeginCapture(float *, int) { return create(&capture); }

int hipStreamEndCapture(float *, float **graph) {
  *graph = capture;
  capture = nullptr;
  return 0;
}

int hipGraphDestroy(float *graph) { return destroy(graph); }
int hipGraphInstantiateWithFlags(float **instance, float *graph,
                                 unsigned long long) {
  return create(instance, *graph);
}
int hipGraphExecDestroy(float *instance) { return destroy(instance); }

int hipGraphLaunch(float *instance, float *) {
  clockMs += *instance;
  return 0;
}

int hipEventCreateWithFlags(float **event, unsigned) { return create(event); }
int hipEventDestroy(float *event) { return destroy(event); }
int hipEventSynchronize(float *) { return 0; }

int hipEventRecord(float *event, float *) {
  *event = clockMs;
  return 0;
}

int hipEventElapsedTime(float *ms, float *start, float *end) {
  *ms = *end - *start;
  return 0;
}
}
