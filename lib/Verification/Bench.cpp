//===- Bench.cpp - Runs, checks and times packages ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "conv/Verification/Bench.h"

#include <algorithm>
#include <chrono>

namespace mlir::conv::driver {

using namespace runtime;

constexpr int64_t MiB = 1 << 20;

static int64_t countBytes(const Job &job) {
  int64_t bytes = job.result.countBytes();
  for (const Tensor &tensor : job.inputs)
    bytes += tensor.countBytes();
  return bytes;
}

/// The distance between two sets of a tensor, aligned as an allocation is.
static int64_t getPitch(const Tensor &tensor) {
  return (tensor.countBytes() + 511) / 512 * 512;
}

/// Timed calls rotate through enough sets that no cache holds their operands.
static int64_t countSets(const Job &job, const Device &device) {
  int64_t bytes = std::max<int64_t>(countBytes(job), 1);
  if (device.isSimulated() || bytes > 1024 * MiB)
    return 1;
  std::optional<Target> target = device.findTarget();
  int64_t rotated =
      std::max(160 * MiB, target ? 2 * target->lastLevelCacheBytes : 0);
  return std::clamp<int64_t>((rotated + bytes - 1) / bytes, 4, 48);
}

void Bench::loadInputs(const Request &request) {
  if (!inputs.empty())
    return;
  int64_t needed = countBytes(job);
  // A whole reference may copy both inputs to f32.
  if (device.isSimulated() && !request.endsOnly)
    needed +=
        4 * (job.inputs[0].countElements() + job.inputs[1].countElements());
  checkHostMemory(needed, "With -V 0 it needs none");
  for (size_t i = 0; i < job.inputs.size(); ++i)
    inputs.push_back(supply(i));
  result = Data(job.result);
  // Memory from before has no data.
  sets = 0;
}

const Tensor &Bench::getTensor(size_t index) const {
  return index < job.inputs.size() ? job.inputs[index] : job.result;
}

void Bench::allocateSets(int64_t count) {
  if (count <= sets)
    return;
  sets = 0;
  memories.clear();
  for (size_t i = 0; i <= job.inputs.size(); ++i) {
    const Tensor &tensor = getTensor(i);
    if (device.isSimulated() && !inputs.empty()) {
      Data &data = i < inputs.size() ? inputs[i] : result;
      memories.push_back(std::make_unique<Memory>(device, data.getBytes()));
      memories.back()->declare(tensor.name, Role::In);
      continue;
    }
    int64_t pitch = getPitch(tensor);
    Memory &memory = *memories.emplace_back(std::make_unique<Memory>(
        device, (count - 1) * pitch + tensor.countBytes()));
    if (i >= inputs.size())
      continue;
    memory.upload(inputs[i].getBytes());
    for (int64_t set = 1; set < count; ++set)
      memory.copy(memory, tensor.countBytes(), set * pitch);
  }
  sets = count;
}

void *Bench::getAddress(const Buffer &buffer, int64_t set) const {
  int64_t bytes = buffer.bytes.evaluate();
  for (size_t i = 0; i < memories.size(); ++i)
    if (getTensor(i).name == buffer.name && getTensor(i).countBytes() == bytes)
      return static_cast<char *>(memories[i]->getAddress()) +
             set * getPitch(getTensor(i));
  fail("the package wants a buffer \"", buffer.name, "\" of ", bytes,
       " bytes, which the problem lacks");
}

Verdict Bench::verify(const Request &request) {
  if (request.endsOnly)
    return compare(job, inputs,
                   Reference(job, inputs, findWrittenPositions(job, result)),
                   result, request.allowTF32, /*isComplete=*/false);
  // Beside the simulator, even a whole reference costs little time.
  if (device.isSimulated())
    return compare(job, inputs, Reference(job, inputs), result,
                   request.allowTF32);
  if (!reference)
    reference.emplace(job, inputs, samplePositions(job)).keep();
  return compare(job, inputs, *reference, result, request.allowTF32);
}

static Simulation getSimulation(const Request &request) {
  if (request.endsOnly)
    return Simulation::Ends;
  if (!request.time)
    return Simulation::Results;
  return request.verify || request.keepResult ? Simulation::ResultsAndTime
                                              : Simulation::Time;
}

Outcome Bench::run(const Package &package, const Request &request) {
  device.setSimulation(getSimulation(request));
  Program program(device, package);
  const EntryPoint &entry = program.getEntryPoint();
  if (!device.isSimulated() || getSimulation(request) != Simulation::Time)
    loadInputs(request);
  allocateSets(request.time ? countSets(job, device) : 1);
  // The simulator tracks uninitialized bytes, which is stricter than a poison.
  bool isTracked = device.isSimulated() && !request.endsOnly;
  auto poison = [&](Memory &memory, const std::string &name, Role role,
                    uint8_t byte) {
    memory.declare(name, isTracked ? role : Role::InOut);
    if (!isTracked)
      memory.fill(byte);
  };
  Memory &resultMemory = *memories.back();
  poison(resultMemory, job.result.name, Role::Out, getPoisonByte(job));

  std::vector<std::unique_ptr<Memory>> workspaces;
  std::vector<std::vector<void *>> addresses(sets);
  for (const Buffer &buffer : entry.getFunction().buffers) {
    bool isWorkspace = buffer.role == Role::Workspace;
    for (int64_t set = 0; set < sets; ++set) {
      // A prepared filter must be as cold as the filter would be.
      if (isWorkspace && (set == 0 || buffer.isKept))
        poison(*workspaces.emplace_back(
                   std::make_unique<Memory>(device, buffer.bytes.evaluate())),
               buffer.name, buffer.role, 0xFF);
      addresses[set].push_back(isWorkspace ? workspaces.back()->getAddress()
                                           : getAddress(buffer, set));
    }
  }
  for (const std::vector<void *> &set : addresses)
    entry.prepare(set);
  device.synchronize();
  auto launchAll = [&](Stream stream) {
    for (const std::vector<void *> &set : addresses)
      entry.launchPrepared(set, {}, stream);
  };

  Outcome outcome;
  bool timesFirstRun = request.time && device.isSimulated();
  auto start = std::chrono::steady_clock::now();
  if (timesFirstRun)
    outcome.timeUs = device.measureUs(launchAll);
  else
    entry.launchPrepared(addresses.front());
  device.synchronize();
  outcome.wallClockMs = std::chrono::duration<double, std::milli>(
                            std::chrono::steady_clock::now() - start)
                            .count();

  if (request.verify || request.keepResult) {
    if (isTracked)
      resultMemory.checkWritten();
    if (!device.isSimulated())
      resultMemory.download(result.getBytes());
  }
  // A simulated run is not repeated, and the reference needs the memory.
  if (device.isSimulated())
    workspaces.clear();
  if (request.verify)
    outcome.verdict = verify(request);
  if (!request.time || timesFirstRun)
    return outcome;

  bool launches = !entry.getFunction().launches.empty();
  outcome.timeUs =
      launches ? device.measureUs(launchAll) / static_cast<double>(sets) : 0;
  if (outcome.verdict && !outcome.isWrong()) {
    // A race shows as bits that change from run to run.
    if (repeated.getBytes().empty())
      repeated = Data(job.result);
    resultMemory.download(repeated.getBytes());
    if (!std::equal(result.getBytes().begin(), result.getBytes().end(),
                    repeated.getBytes().begin()))
      outcome.verdict->fault = "a later run gave different bits";
  }
  return outcome;
}

} // namespace mlir::conv::driver
