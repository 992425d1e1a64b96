//===- Device.h - A GPU, real or simulated ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_RUNTIME_DEVICE_H
#define CONV_RUNTIME_DEVICE_H

#include "conv/Runtime/Package.h"
#include "conv/Target/Target.h"

#include <functional>
#include <memory>
#include <span>
#include <string>

namespace mlir::conv::runtime {

struct Api;

enum class Platform : uint8_t { HIP, CUDA };

/// How much of each launch the simulator runs.
enum class Simulation : uint8_t {
  Results,
  ResultsAndTime,
  /// Runs a sample of the workgroups, so results are incomplete.
  Time,
  /// Runs the first and last workgroups, so results are incomplete.
  Ends,
};

/// A `hipStream_t` or `CUstream`; null is the default stream.
using Stream = void *;

/// A handle on one GPU. Copies are cheap and name the same GPU. Members throw
/// `DeviceError` when the GPU's library reports a failure.
class Device {
public:
  /// Opens the platform's library, preferring the copy that the process has
  /// already loaded. Throws `Error` when the library or the GPU is missing.
  static Device open(Platform platform, int ordinal = 0);

  /// The first GPU of HIP's and then CUDA's that has `ordinal`, if one is
  /// given, and runs `targetId`, or any target if that is empty. `whyNone` gets
  /// what speaks against each platform and GPU.
  static std::optional<Device> findPresent(std::optional<int> ordinal,
                                           std::string_view targetId,
                                           std::string &whyNone);

  /// Opens libconv-hip-sim.so from beside the running program or library, or
  /// from ../lib. Throws `Error` for a target that is not AMD's.
  static Device simulate(const Target &target);

  /// The product's name, such as "AMD Instinct MI300X".
  const std::string &getName() const { return name; }
  /// The target ID that the GPU reports, such as "gfx942:sramecc+:xnack-".
  const std::string &getTargetId() const { return targetId; }
  int getComputeUnits() const { return computeUnits; }
  bool isSimulated() const;
  /// The processor's row of the target table, if it has one.
  std::optional<Target> findTarget() const;

  /// Whether code for `id` loads here: the processor is the same, and every
  /// feature that `id` fixes has that mode.
  bool canRun(std::string_view id) const;

  /// Applies to programs that are loaded through this handle afterwards.
  void setSimulation(Simulation mode) { simulation = mode; }

  /// Waits for `stream`; a fault in a kernel is reported here.
  void synchronize(Stream stream = nullptr) const;

  /// The microseconds that the work which `enqueue` puts on its stream takes.
  /// On a GPU the work is captured in a graph, and the result is the median of
  /// seven replays after two warm-ups; fewer when a replay takes long. The
  /// simulator runs it once, with cold caches.
  double measureUs(const std::function<void(Stream)> &enqueue) const;

private:
  friend class Memory;
  friend class Program;
  friend class EntryPoint;
  class Scope;

  Device(const Api &api, int ordinal) : api(&api), ordinal(ordinal) {}

  /// Takes none of the GPU's memory, as CUDA's context would.
  static Device identify(const Api &api, int ordinal);

  const Api *api;
  int ordinal;
  /// CUDA's primary context, which is retained for the life of the process.
  void *context = nullptr;
  std::string name;
  std::string targetId;
  int computeUnits = 0;
  Simulation simulation = Simulation::Results;
};

/// Throws `Error`, ending in `advice`, unless the host has `bytes` of memory.
/// Linux grants more than it has, and then kills the process.
void checkHostMemory(uint64_t bytes, std::string_view advice);

/// Memory on a device. Every member has finished its work when it returns.
class Memory {
public:
  Memory(Device device, size_t bytes);
  /// Lets the device use the host's memory in place, which spares the simulator
  /// a copy. For HIP only.
  Memory(Device device, std::span<char> host);
  Memory(const Memory &) = delete;
  Memory &operator=(const Memory &) = delete;
  ~Memory();

  /// Null when the size is zero.
  void *getAddress() const { return address; }

  void upload(std::span<const char> source, size_t offset = 0);
  void download(std::span<char> destination) const;
  /// Copies `bytes` from the start of `source`, on the same GPU, to `offset`.
  void copy(const Memory &source, size_t bytes, size_t offset);
  void fill(uint8_t byte);

  /// Tells the simulator the memory's name and role, which it then enforces; an
  /// `Out` or `Workspace` memory becomes uninitialized. A GPU ignores this.
  void declare(const std::string &name, Role role);
  /// In the simulator, throws `DeviceError` if a byte has never been written.
  void checkWritten() const;

private:
  void checkRange(size_t offset, size_t count) const;

  Device device;
  size_t bytes;
  void *address = nullptr;
  /// Null unless this is the host's memory.
  void *host = nullptr;
};

} // namespace mlir::conv::runtime

#endif // CONV_RUNTIME_DEVICE_H
