//===- Api.cpp - Opens HIP and CUDA at run time ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Api.h"

#include <dlfcn.h>
#include <filesystem>
#include <link.h>
#include <vector>

namespace fs = std::filesystem;

namespace mlir::conv::runtime {

/// The path of a loaded library whose file name starts with `stem`, or nothing.
/// PyTorch brings its own HIP, and a second copy would not know its memory.
static std::string findLoaded(std::string_view stem) {
  std::pair<std::string_view, std::string> search(stem, "");
  dl_iterate_phdr(
      [](dl_phdr_info *info, size_t, void *data) {
        auto &[wanted, found] = *static_cast<decltype(search) *>(data);
        if (fs::path(info->dlpi_name).filename().string().starts_with(wanted))
          found = info->dlpi_name;
        return found.empty() ? 0 : 1;
      },
      &search);
  return search.second;
}

/// A library that is there but does not load gives a better reason than one
/// that is absent, whose message starts with its own name.
static void *openFirst(const std::vector<std::string> &names) {
  std::string reason;
  for (const std::string &name : names) {
    if (name.empty())
      continue;
    if (void *library = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL))
      return library;
    std::string message = dlerror();
    if (!message.starts_with(name + ": cannot open"))
      reason = concat(name, " does not load: ", message);
    else if (reason.empty())
      reason = message;
  }
  fail(reason);
}

/// HIP gives only "invalid device" or "no device" for the usual causes.
static void startHIP(const Api &api) {
  if (int code = api.init.function ? api.init.function(0) : 0)
    throw DeviceError(concat(api.takeError(api.init.name, code),
                             " (ROCm must know the card, and the user needs "
                             "access to /dev/kfd and /dev/dri)"));
  // The version is major * 10^7 + minor * 10^5 + patch.
  int version = 0;
  api.check(api.getVersion, &version);
  if (version < 50300000)
    fail("the version is ", version / 10000000, ".", version / 100000 % 100,
         "; code objects of version 5 need 5.3 or later");
}

static void startCUDA(Api &api) {
  api.check(api.init, 0);
  int version = 0;
  api.check(api.getVersion, &version);
  // Earlier graphs cannot capture an early start.
  if (version < 12030)
    api.launchWithAttributes.function = nullptr;
}

static Api bindCalls(Platform platform, void *library) {
  Api api;
  api.platform = platform;
  auto bind = [&](auto &call, const char *hip, const char *cuda) {
    const char *name = platform == Platform::HIP ? hip : cuda;
    if (!name)
      return;
    call.name = name;
    call.function =
        reinterpret_cast<decltype(call.function)>(dlsym(library, name));
  };
  // cuda.h renames some calls to a `_v2` symbol; the plain one takes 32-bit
  // addresses. HIP keeps its first properties struct under the plain name.
  bind(api.init, "hipInit", "cuInit");
  bind(api.getVersion, "hipRuntimeGetVersion", "cuDriverGetVersion");
  bind(api.getDeviceCount, "hipGetDeviceCount", "cuDeviceGetCount");
  bind(api.allocate, "hipMalloc", "cuMemAlloc_v2");
  bind(api.free, "hipFree", "cuMemFree_v2");
  bind(api.copyToDevice, "hipMemcpyHtoD", "cuMemcpyHtoD_v2");
  bind(api.copyToHost, "hipMemcpyDtoH", "cuMemcpyDtoH_v2");
  bind(api.copyOnDevice, "hipMemcpyDtoD", "cuMemcpyDtoD_v2");
  bind(api.fill, "hipMemsetD8", "cuMemsetD8_v2");
  bind(api.unloadModule, "hipModuleUnload", "cuModuleUnload");
  bind(api.getKernel, "hipModuleGetFunction", "cuModuleGetFunction");
  bind(api.launch, "hipModuleLaunchKernel", "cuLaunchKernel");
  bind(api.createStream, "hipStreamCreateWithFlags", "cuStreamCreate");
  bind(api.destroyStream, "hipStreamDestroy", "cuStreamDestroy_v2");
  bind(api.synchronizeStream, "hipStreamSynchronize", "cuStreamSynchronize");
  bind(api.createEvent, "hipEventCreateWithFlags", "cuEventCreate");
  bind(api.destroyEvent, "hipEventDestroy", "cuEventDestroy_v2");
  bind(api.recordEvent, "hipEventRecord", "cuEventRecord");
  bind(api.synchronizeEvent, "hipEventSynchronize", "cuEventSynchronize");
  bind(api.getElapsedMs, "hipEventElapsedTime", "cuEventElapsedTime");
  bind(api.beginCapture, "hipStreamBeginCapture", "cuStreamBeginCapture_v2");
  bind(api.endCapture, "hipStreamEndCapture", "cuStreamEndCapture");
  bind(api.destroyGraph, "hipGraphDestroy", "cuGraphDestroy");
  bind(api.instantiateGraph, "hipGraphInstantiateWithFlags",
       "cuGraphInstantiateWithFlags");
  bind(api.destroyInstance, "hipGraphExecDestroy", "cuGraphExecDestroy");
  bind(api.launchInstance, "hipGraphLaunch", "cuGraphLaunch");
  bind(api.getLastError, "hipGetLastError", nullptr);
  bind(api.getDevice, "hipGetDevice", nullptr);
  bind(api.setDevice, "hipSetDevice", nullptr);
  bind(api.getProperties, "hipGetDeviceProperties", nullptr);
  bind(api.loadModule, "hipModuleLoadData", nullptr);
  bind(api.registerHost, "hipHostRegister", nullptr);
  bind(api.mapHost, "hipHostGetDevicePointer", nullptr);
  bind(api.unregisterHost, "hipHostUnregister", nullptr);
  bind(api.configureSimulator, "convSimConfigure", nullptr);
  bind(api.setComputeUnits, "convSimSetComputeUnits", nullptr);
  bind(api.declareBuffer, "convSimDeclareBuffer", nullptr);
  bind(api.checkWritten, "convSimCheckWritten", nullptr);
  bind(api.getErrorString, nullptr, "cuGetErrorString");
  bind(api.getDeviceHandle, nullptr, "cuDeviceGet");
  bind(api.getDeviceName, nullptr, "cuDeviceGetName");
  bind(api.getDeviceAttribute, nullptr, "cuDeviceGetAttribute");
  bind(api.retainPrimaryContext, nullptr, "cuDevicePrimaryCtxRetain");
  bind(api.getContext, nullptr, "cuCtxGetCurrent");
  bind(api.setContext, nullptr, "cuCtxSetCurrent");
  bind(api.loadModuleWithOptions, nullptr, "cuModuleLoadDataEx");
  bind(api.setKernelAttribute, nullptr, "cuFuncSetAttribute");
  bind(api.launchWithAttributes, nullptr, "cuLaunchKernelEx");
  api.hipGetErrorString = reinterpret_cast<const char *(*)(int)>(
      dlsym(library, "hipGetErrorString"));
  if (platform == Platform::HIP)
    startHIP(api);
  else
    startCUDA(api);
  return api;
}

const Api &Api::get(Platform platform) {
  if (platform == Platform::CUDA) {
    static const Api cuda = bindCalls(
        platform, openFirst({findLoaded("libcuda.so"), "libcuda.so.1"}));
    return cuda;
  }
  static const Api hip =
      bindCalls(platform, openFirst({findLoaded("libamdhip64"),
                                     "libamdhip64.so", "libamdhip64.so.7",
                                     "libamdhip64.so.6", "libamdhip64.so.5",
                                     "/opt/rocm/lib/libamdhip64.so"}));
  return hip;
}

static void *openSimulator() {
  const std::string name = "libconv-hip-sim.so";
  Dl_info info{};
  dladdr(reinterpret_cast<void *>(&openSimulator), &info);
  // For a program, dladdr gives only the name by which it was started.
  std::vector<fs::path> homes = {"/proc/self/exe"};
  if (info.dli_fname)
    homes.insert(homes.begin(),
                 findLoaded(fs::path(info.dli_fname).filename().string()));
  for (const fs::path &home : homes) {
    std::error_code error;
    fs::path folder = fs::canonical(home, error).parent_path();
    if (error)
      continue;
    for (const fs::path &path : {folder / name, folder / "../lib" / name})
      if (fs::exists(path, error))
        return openFirst({path});
  }
  return openFirst({name});
}

const Api &Api::getSimulator() {
  static const Api simulator = bindCalls(Platform::HIP, openSimulator());
  return simulator;
}

std::string Api::takeError(const char *call, int code) const {
  // HIP keeps it for the thread, where PyTorch would take it for the failure of
  // its own next launch.
  if (getLastError.function)
    getLastError.function();
  // The simulator's message says more than the call's name and code.
  if (configureSimulator.function)
    return hipGetErrorString(code);
  const char *text = nullptr;
  if (platform == Platform::HIP && hipGetErrorString)
    text = hipGetErrorString(code);
  else if (getErrorString.function)
    getErrorString.function(code, &text);
  return concat(call, " failed with error ", code, ": ",
                text ? text : "unknown error");
}

} // namespace mlir::conv::runtime
