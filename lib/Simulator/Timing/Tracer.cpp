//===- Tracer.cpp - Running workgroups for their addresses ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Timing/Trace.h"

#include "llvm/ADT/STLExtras.h"

using namespace mlir::conv::sim;
using State = Wave::State;

/// A workgroup's trace ends after this many instructions; the rest are counted.
static constexpr uint64_t maxRecordedInstructions = 1 << 20;

Tracer::Tracer(const Dispatch &dispatch, const Chip &chip, uint64_t opening)
    : totals(dispatch.program.instructions.size()),
      group(dispatch, /*isChecked=*/false), chip(chip), opening(opening) {}

static void mark(RegisterBits &unknown, llvm::ArrayRef<RegisterRange> ranges,
                 bool value) {
  for (RegisterRange range : ranges)
    for (unsigned i = 0; i < range.count; ++i)
      unknown.set(range.first + i, value);
}

static bool isAnyUnknown(const RegisterBits &unknown,
                         llvm::ArrayRef<RegisterRange> ranges) {
  return llvm::any_of(ranges,
                      [&](RegisterRange range) { return unknown.any(range); });
}

/// Runs a dual-issue pair if the inputs of either operation are known.
static void executePairIfKnown(Wave &wave, const Instruction &instruction,
                               size_t firstReads, RegisterBits &unknown) {
  llvm::ArrayRef<RegisterRange> reads = instruction.reads;
  bool skipsFirst = isAnyUnknown(unknown, reads.take_front(firstReads));
  bool skipsSecond = isAnyUnknown(unknown, reads.drop_front(firstReads));
  unknown.set(instruction.writes.front().first, skipsFirst);
  unknown.set(instruction.writes.back().first, skipsSecond);
  if (!skipsFirst || !skipsSecond)
    instruction.execute(wave);
}

/// Runs an ALU instruction if its inputs are known. Returns false if the path
/// of the wave depends on one that is not.
static bool executeIfKnown(Wave &wave, const Instruction &instruction,
                           RegisterBits &unknown) {
  uint64_t found = instruction.pipe == Pipe::Matrix, known = 0;
  for (RegisterMask mask : instruction.touched) {
    found |= unknown.words[mask.word] & mask.bits;
    known |= ~unknown.words[mask.word] & mask.bits;
  }
  // Most arithmetic on loaded values changes nothing that is known.
  if (found && !known && instruction.run && !instruction.reads.empty())
    return true;
  if (!found) {
    instruction.execute(wave);
    return true;
  }
  if (instruction.firstOperationReads) {
    executePairIfKnown(wave, instruction, *instruction.firstOperationReads,
                       unknown);
    return true;
  }
  // The compiler leaves any register in the upper half of an addend when it
  // wants only the lower half of the sum.
  bool hasUnknownUpperHalf = unknown.test(instruction.upperHalfRead);
  if (hasUnknownUpperHalf)
    unknown.set(instruction.upperHalfRead, false);
  bool isSkipped = instruction.pipe == Pipe::Matrix ||
                   isAnyUnknown(unknown, instruction.reads);
  if (hasUnknownUpperHalf)
    unknown.set(instruction.upperHalfRead, true);
  mark(unknown, instruction.writes, isSkipped);
  if (hasUnknownUpperHalf)
    unknown.set(instruction.writes.front().first + 1, true);
  if (!isSkipped)
    instruction.execute(wave);
  return !isSkipped ||
         (instruction.pipe != Pipe::Branch && !unknown.test(reg::Exec));
}

void Tracer::record(const Wave &wave, WaveTrace &trace, bool inDetail) {
  const Instruction &instruction = *wave.current;
  const Dispatch &dispatch = group.dispatch;
  Step step = {uint32_t(&instruction - dispatch.program.instructions.data())};
  if (!inDetail && instruction.pipe == Pipe::Lds)
    return;
  for (unsigned piece = 0; piece < instruction.pieces; ++piece) {
    Access access;
    instruction.locate(wave, piece, access);
    if (access.space == Space::Lds) {
      LdsCost cost = getLdsCost(access, instruction.isStore, dispatch.target,
                                wave.laneCount);
      InstructionTotals &sums = totals[step.instruction];
      sums.ldsExecutions += piece == 0;
      sums.ldsCycles += cost.cycles;
      sums.conflictCycles += cost.conflictCycles;
      step.cycles += cost.cycles;
      continue;
    }
    size_t before = trace.lines.size();
    unsigned sectors = access.space == Space::Global
                           ? coalesce(access, chip.lineBytes, trace.lines)
                           : 0;
    step.isScratch = access.space == Space::Scratch;
    step.lineCount = trace.lines.size() - before;
    step.cycles =
        std::max(sectors, wave.laneCount * std::max(access.bytes, 4U) /
                              Chip::l1BytesPerCycle);
  }
  trace.steps.push_back(step);
}

bool Tracer::runWave(Wave &wave, RegisterBits &unknown, WaveTrace &trace,
                     uint64_t recordLimit, bool inDetail) {
  const Instruction *first = group.dispatch.program.instructions.data();
  while (wave.state == State::Running) {
    if (opening && wave.instructionsRun == recordLimit) {
      wave.state = State::Ended;
      break;
    }
    const Instruction &instruction = *(wave.current = wave.next++);
    auto index = uint32_t(&instruction - first);
    ++totals[index].executions;
    bool isRecorded = wave.instructionsRun++ < recordLimit;
    if (!isRecorded && wave.instructionsRun > group.options.instructionLimit)
      wave.fail("hang: the wave does not end");
    if (!instruction.locate) {
      if (isRecorded && inDetail)
        trace.steps.push_back({index});
      if (!skipsValues)
        instruction.execute(wave);
      else if (!executeIfKnown(wave, instruction, unknown))
        return false;
      continue;
    }
    if (isAnyUnknown(unknown, instruction.addressReads))
      return false;
    if (isRecorded)
      record(wave, trace, inDetail);
    // Scratch may hold spilled addresses.
    bool isNeeded = !skipsValues || instruction.pipe == Pipe::ScalarMemory;
    if (!isNeeded && group.dispatch.kernel.scratchBytes &&
        instruction.pipe == Pipe::VectorMemory) {
      Access access;
      instruction.locate(wave, 0, access);
      isNeeded = access.space == Space::Scratch;
    }
    if (isNeeded)
      instruction.execute(wave);
    mark(unknown, instruction.writes, !isNeeded);
  }
  return true;
}

WorkgroupTrace Tracer::trace(uint64_t workgroup, bool inDetail) {
  std::vector<InstructionTotals> earlier;
  if (skipsValues)
    earlier = totals;
  group.start(workgroup);
  size_t waveCount = group.waves.size();
  WorkgroupTrace result = {std::vector<WaveTrace>(waveCount)};
  std::vector<RegisterBits> unknown(waveCount);
  uint64_t recordLimit =
      (opening ? opening : maxRecordedInstructions) / waveCount;
  for (bool isRunning = true; isRunning;) {
    isRunning = false;
    for (auto [wave, bits, waveTrace] :
         llvm::zip(group.waves, unknown, result.waves)) {
      if (wave->state == State::Ended)
        continue;
      wave->state = State::Running;
      isRunning = true;
      if (runWave(*wave, bits, waveTrace, recordLimit, inDetail))
        continue;
      skipsValues = false;
      totals = earlier;
      return trace(workgroup, inDetail);
    }
    if (!skipsValues)
      group.lds.passBarrier();
  }
  for (auto &wave : group.waves) {
    result.instructions += wave->instructionsRun;
    result.recordedInstructions += std::min(wave->instructionsRun, recordLimit);
  }
  return result;
}

WorkgroupTrace Tracer::retrace(uint64_t workgroup) {
  std::vector<InstructionTotals> earlier = totals;
  WorkgroupTrace result = trace(workgroup, /*inDetail=*/true);
  for (auto [now, before] : llvm::zip_equal(totals, earlier))
    now.executions = before.executions;
  return result;
}
