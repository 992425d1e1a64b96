//===- Trace.h - What the waves of a workgroup did --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_SIMULATOR_TIMING_TRACE_H
#define CONV_LIB_SIMULATOR_TIMING_TRACE_H

#include "Machine/Workgroup.h"
#include "Timing/Chip.h"

namespace mlir::conv::sim {

enum class Level : uint8_t { Array, L2, LastLevel, Dram };

/// A cache line that an instruction touches.
struct LineUse {
  /// The address divided by the line size.
  uint64_t line : 58;
  /// A bit for each 64 bytes.
  uint64_t sectors : 2;
  /// The Level whose latency it sees when the first cache misses.
  uint64_t level : 2;
};

struct Step {
  uint32_t instruction;
  /// How long it holds the LDS or the first cache.
  uint16_t cycles = 0;
  /// How many of the wave's `lines` are its own.
  uint8_t lineCount = 0;
  /// Scratch has no lines in the trace.
  bool isScratch = false;
};

struct WaveTrace {
  std::vector<Step> steps;
  std::vector<LineUse> lines;
};

struct WorkgroupTrace {
  std::vector<WaveTrace> waves;
  /// The instructions that ran, and those of them before the trace was full.
  uint64_t instructions = 0, recordedInstructions = 0;
};

/// Sums for one instruction of the program.
struct InstructionTotals {
  /// Over all traced workgroups.
  uint64_t executions = 0;
  /// Over the workgroups that were traced in detail.
  uint64_t ldsExecutions = 0, ldsCycles = 0, conflictCycles = 0;
};

/// Runs workgroups for their addresses and branches alone. It skips whatever
/// depends on vector loads, unless an address or a branch turns out to.
class Tracer {
public:
  /// Given an `opening`, each workgroup stops after so many instructions.
  Tracer(const Dispatch &dispatch, const Chip &chip, uint64_t opening = 0);

  /// A trace without detail has only the steps that touch global memory.
  WorkgroupTrace trace(uint64_t workgroup, bool inDetail);
  /// Traces a workgroup again, in detail, without counting it twice.
  WorkgroupTrace retrace(uint64_t workgroup);

  std::vector<InstructionTotals> totals;

private:
  /// Returns false if it needs a value that was skipped.
  bool runWave(Wave &wave, RegisterBits &unknown, WaveTrace &trace,
               uint64_t recordLimit, bool inDetail);
  void record(const Wave &wave, WaveTrace &trace, bool inDetail);

  Workgroup group;
  const Chip &chip;
  uint64_t opening;
  bool skipsValues = true;
};

struct LdsCost {
  unsigned cycles = 0, conflictCycles = 0;
};

/// The cycles for which one piece of an LDS instruction holds the banks.
LdsCost getLdsCost(const Access &access, bool isStore, const Target &target,
                   unsigned laneCount);

/// Appends the distinct lines of a global access, and returns how many 64-byte
/// sectors it touches.
unsigned coalesce(const Access &access, unsigned lineBytes,
                  std::vector<LineUse> &lines);

} // namespace mlir::conv::sim

#endif // CONV_LIB_SIMULATOR_TIMING_TRACE_H
