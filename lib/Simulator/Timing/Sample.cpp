//===- Sample.cpp - A sample of a grid, and its memory traffic ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Timing/Sample.h"

#include "Timing/Cache.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/MathExtras.h"

#include <future>
#include <map>

using llvm::divideCeil;
using namespace mlir::conv;
using namespace mlir::conv::sim;

/// Wave instructions that are traced, and that the compute unit simulates.
static constexpr uint64_t traceBudget = 6'000'000, unitBudget = 600'000;
/// A line is still on its way until each wave has made this many more accesses.
static constexpr uint32_t inFlightSteps = 2;
static constexpr uint64_t maxWindows = 4, maxUnitRounds = 8;

namespace {

/// One chiplet's array caches, its L2 and its share of the last-level cache.
class SharedCaches {
public:
  SharedCaches(const Dispatch &dispatch, const Chip &chip,
               const std::set<uint64_t> &warm)
      : dispatch(dispatch), target(dispatch.target), chip(chip), warm(warm),
        l2(target.l2Bytes / chip.lineBytes),
        lastLevel(target.lastLevelCacheBytes / target.chiplets /
                  chip.lineBytes),
        played(dispatch.program.instructions.size()) {}

  /// Plays workgroups that are resident together, all waves in step, and sets
  /// the level of each line. They stand for `round` workgroups.
  void play(llvm::MutableArrayRef<WorkgroupTrace> traces, uint64_t round);
  /// Corrects what was played for the lines that it would have shared with the
  /// rest of its round. `alone` has played the openings of the same workgroups,
  /// and `together` those of a round, which are `times` as many.
  void shareReads(const SharedCaches &alone, const SharedCaches &together,
                  double times);
  /// Adds the traffic, times `scale`, to `sample`, and notes what was written.
  void report(double scale, Sample &sample, std::set<uint64_t> &written) const;

private:
  struct Line {
    uint32_t filledAt;
    uint8_t dirtySectors;
    Level source;
  };
  /// By instruction.
  struct Flow {
    std::vector<Traffic> reads, writes;
  };

  void access(uint32_t instruction, LineUse &use, Cache<uint32_t> *array);
  bool isWarm(const Allocation &buffer) const {
    return warm.contains(buffer.address) &&
           int64_t(buffer.bytes) <=
               std::max(target.lastLevelCacheBytes, target.l2Bytes / 2);
  }

  const Dispatch &dispatch;
  const Target &target;
  const Chip &chip;
  const std::set<uint64_t> &warm;
  /// Each holds the time at which a line was filled.
  std::vector<Cache<uint32_t>> arrays;
  Cache<Line> l2;
  /// Holds the dirty sectors.
  Cache<uint8_t> lastLevel;
  /// By the allocation's address.
  std::map<uint64_t, Flow> flows;
  /// How often each instruction was played.
  std::vector<double> played;
  uint32_t now = 0;
  uint64_t lineCount = 0;
};

} // namespace

void SharedCaches::access(uint32_t instruction, LineUse &use,
                          Cache<uint32_t> *array) {
  ++lineCount;
  bool isStore = dispatch.program.instructions[instruction].isStore, isHit;
  if (array && !isStore) {
    uint32_t &filledAt = array->touch(use.line, isHit);
    if (!isHit)
      filledAt = now;
    use.level = uint8_t(Level::Array);
    if (now - filledAt >= inFlightSteps)
      return;
  }
  Line &line = l2.touch(use.line, isHit);
  if (!isHit)
    line = {now, 0, Level::L2};
  use.level =
      uint8_t(now - line.filledAt < inFlightSteps ? line.source : Level::L2);
  unsigned freshSectors = isStore ? use.sectors & ~line.dirtySectors : 0;
  if (isStore ? !freshSectors : isHit)
    return;
  const Allocation *buffer =
      dispatch.memory.findNearest(use.line * chip.lineBytes);
  if (!buffer)
    return;
  uint8_t &dirty = lastLevel.touch(use.line, isHit);
  if (!isHit || !target.lastLevelCacheBytes) {
    isHit = false;
    dirty = 0;
  }
  Flow &flow = flows[buffer->address];
  std::vector<Traffic> &parts = isStore ? flow.writes : flow.reads;
  if (parts.size() <= instruction)
    parts.resize(instruction + 1);
  Traffic &traffic = parts[instruction];
  if (isStore) {
    traffic.l2Misses += 64 * std::popcount(freshSectors);
    traffic.dram += 64 * std::popcount(freshSectors & ~dirty);
    line.dirtySectors |= freshSectors;
    dirty |= freshSectors;
    return;
  }
  isHit |= isWarm(*buffer);
  line.source = isHit ? Level::LastLevel : Level::Dram;
  use.level = uint8_t(line.source);
  traffic.l2Misses += chip.lineBytes;
  traffic.dram += isHit ? 0 : chip.lineBytes;
}

void SharedCaches::play(llvm::MutableArrayRef<WorkgroupTrace> traces,
                        uint64_t round) {
  struct Cursor {
    const Step *step, *end;
    LineUse *line;
    Cache<uint32_t> *array;
  };
  std::vector<Cursor> cursors;
  // Workgroups go to the arrays in turn. A part of a round fills fewer arrays.
  size_t count = divideCeil(target.computeUnits * traces.size(),
                            chip.computeUnitsPerArray * round);
  if (chip.arrayCacheBytes && arrays.size() < count)
    arrays.resize(count,
                  Cache<uint32_t>(chip.arrayCacheBytes / chip.lineBytes));
  for (auto [index, trace] : llvm::enumerate(traces))
    for (WaveTrace &wave : trace.waves)
      cursors.push_back({wave.steps.data(),
                         wave.steps.data() + wave.steps.size(),
                         wave.lines.data(),
                         arrays.empty() ? nullptr : &arrays[index % count]});
  for (; !cursors.empty(); ++now) {
    for (auto [index, at] : llvm::enumerate(cursors)) {
      // The host cannot foresee reads that hop between thousands of traces.
      const Cursor &later = cursors[std::min(index + 8, cursors.size() - 1)];
      __builtin_prefetch(later.step);
      __builtin_prefetch(later.line);
      __builtin_prefetch(later.line + 8);
      while (at.step != at.end && !at.step->lineCount &&
             dispatch.program.instructions[at.step->instruction].pipe !=
                 Pipe::VectorMemory)
        ++at.step;
      if (at.step == at.end)
        continue;
      for (LineUse use : std::span(at.line, at.step->lineCount))
        l2.prefetch(use.line);
      ++played[at.step->instruction];
      for (unsigned i = 0; i < at.step->lineCount; ++i)
        access(at.step->instruction, *at.line++, at.array);
      ++at.step;
    }
    std::erase_if(cursors, [](Cursor at) { return at.step == at.end; });
  }
}

static Traffic addUp(llvm::ArrayRef<Traffic> parts) {
  Traffic sum;
  for (Traffic part : parts)
    sum = {sum.l2Misses + part.l2Misses, sum.dram + part.dram};
  return sum;
}

void SharedCaches::shareReads(const SharedCaches &alone,
                              const SharedCaches &together, double times) {
  for (auto &[address, flow] : flows) {
    if (!alone.flows.contains(address) || !together.flows.contains(address))
      continue;
    Traffic few = addUp(alone.flows.at(address).reads);
    Traffic all = addUp(together.flows.at(address).reads);
    for (double Traffic::*bytes : {&Traffic::l2Misses, &Traffic::dram})
      for (Traffic &part : flow.reads)
        if (few.*bytes > 0)
          part.*bytes *= all.*bytes / (few.*bytes * times);
  }
}

void SharedCaches::report(double scale, Sample &sample,
                          std::set<uint64_t> &written) const {
  sample.cacheLines = double(lineCount) * scale;
  for (const auto &[address, flow] : flows) {
    // Scaling would count a buffer that stays in a cache many times over.
    auto bytes = double(llvm::alignTo(
        dispatch.memory.findNearest(address)->bytes, chip.lineBytes));
    Traffic limit = {HUGE_VAL, HUGE_VAL};
    if (2 * bytes <= double(target.l2Bytes))
      limit.dram = limit.l2Misses = bytes * target.chiplets;
    if (bytes <= double(target.lastLevelCacheBytes))
      limit.dram = bytes;
    auto add = [&](llvm::ArrayRef<Traffic> parts, double &dramBytes) {
      Traffic sum = addUp(parts);
      for (size_t instruction = 0; instruction < parts.size(); ++instruction) {
        Traffic part = parts[instruction];
        // A trace that was cut short has all there is of what precedes a loop.
        double own = std::min(scale, sample.executions[instruction] /
                                         std::max(played[instruction], 1.0));
        part.l2Misses *= std::min(own, limit.l2Misses / sum.l2Misses);
        part.dram *= std::min(own, limit.dram / sum.dram);
        sample.traffic[instruction].l2Misses += part.l2Misses;
        sample.traffic[instruction].dram += part.dram;
        sample.l2MissBytes += part.l2Misses;
        dramBytes += part.dram;
      }
    };
    add(flow.reads, sample.dramReadBytes);
    add(flow.writes, sample.dramWriteBytes);
    if (!flow.writes.empty())
      written.insert(address);
  }
}

/// The workgroups to trace, as runs of those that a chiplet is handed in turn.
static std::vector<std::vector<uint64_t>>
chooseWindows(const Dispatch &dispatch, uint64_t affordable,
              uint64_t resident) {
  uint64_t chiplets = dispatch.target.chiplets;
  uint64_t share = divideCeil(dispatch.workgroupCount, chiplets);
  uint64_t count =
      affordable >= share
          ? 1
          : std::clamp<uint64_t>(affordable / resident, 1, maxWindows);
  uint64_t length = std::min(share, affordable / count);
  std::vector<std::vector<uint64_t>> windows(count);
  for (auto [index, window] : llvm::enumerate(windows)) {
    // Each lies in the middle of its own part of the grid.
    uint64_t first = share / count * index + (share / count - length) / 2;
    for (uint64_t turn = first; turn < first + length; ++turn)
      window.push_back(turn * chiplets);
  }
  return windows;
}

/// The instructions of a typical workgroup.
static uint64_t probeCost(const Dispatch &dispatch, const Chip &chip) {
  Tracer tracer(dispatch, chip);
  uint64_t cost = tracer.trace(0, false).instructions;
  if (cost < traceBudget / 16)
    cost = std::max(
        cost, tracer.trace(dispatch.workgroupCount / 2, false).instructions);
  // Starting a wave costs as much as running some instructions.
  return cost + uint64_t(100) * dispatch.wavesPerWorkgroup;
}

/// Evenly spaced workgroups may all be of one kind where kinds alternate, as
/// long and short ones do. This swaps some of those that are `kept` for others,
/// so that their lengths add up like the mean's. `owed` is what they lack so
/// far.
static void balance(Tracer &tracer, llvm::ArrayRef<uint64_t> workgroups,
                    std::vector<WorkgroupTrace> &traces,
                    std::vector<size_t> &kept, double &owed) {
  double mean = 0;
  for (const WorkgroupTrace &trace : traces)
    mean += double(trace.instructions) / double(traces.size());
  for (size_t &index : kept) {
    owed += mean;
    auto getMiss = [&](size_t candidate) {
      return std::abs(double(traces[candidate].instructions) - owed);
    };
    size_t best = index;
    for (size_t other : llvm::seq(traces.size()))
      if (getMiss(other) < getMiss(best) && !llvm::is_contained(kept, other))
        best = other;
    if (getMiss(best) + mean / 4 < getMiss(index)) {
      index = best;
      traces[index] = tracer.retrace(workgroups[index]);
    }
    owed -= double(traces[index].instructions);
  }
}

Sample sim::sampleGrid(const Dispatch &dispatch, const Chip &chip,
                       std::set<uint64_t> &written) {
  Occupancy occupancy = dispatch.getOccupancy();
  uint64_t perUnit = occupancy.workgroupsPerUnit;
  uint64_t resident =
      perUnit * std::max(1, occupancy.units / dispatch.target.chiplets);
  uint64_t cost = probeCost(dispatch, chip);
  auto windows = chooseWindows(
      dispatch, std::max<uint64_t>(traceBudget / cost, 1), resident);

  Sample sample;
  sample.tracedWorkgroups = windows.size() * windows.front().size();
  uint64_t rounds =
      std::clamp<uint64_t>(unitBudget / (cost * perUnit), 1, maxUnitRounds);
  sample.unitWorkgroups =
      std::min(rounds * perUnit,
               divideCeil(dispatch.workgroupCount, uint64_t(occupancy.units)));
  uint64_t detailed = std::min(sample.unitWorkgroups, sample.tracedWorkgroups);

  Tracer tracer(dispatch, chip);
  SharedCaches caches(dispatch, chip, written);
  auto play = [&](std::vector<WorkgroupTrace> traces,
                  llvm::ArrayRef<size_t> kept) {
    caches.play(traces, std::min(resident, dispatch.workgroupCount));
    for (size_t index : kept)
      sample.unitTraces.push_back(std::move(traces[index]));
  };
  // One round passes through the caches while the next is traced.
  std::future<void> playing = std::async(std::launch::deferred, [] {});
  uint64_t position = 0, nextDetailed = 0, instructions = 0, recorded = 0;
  double owed = 0;
  for (llvm::ArrayRef<uint64_t> rest : windows) {
    for (; !rest.empty();
         rest = rest.drop_front(std::min(resident, rest.size()))) {
      std::vector<WorkgroupTrace> traces;
      std::vector<size_t> kept;
      for (uint64_t workgroup : rest.take_front(resident)) {
        bool inDetail =
            position++ ==
            (2 * nextDetailed + 1) * sample.tracedWorkgroups / (2 * detailed);
        if (inDetail) {
          ++nextDetailed;
          kept.push_back(traces.size());
        }
        const WorkgroupTrace &trace =
            traces.emplace_back(tracer.trace(workgroup, inDetail));
        instructions += trace.instructions;
        recorded += trace.recordedInstructions;
        sample.maxInstructions =
            std::max(sample.maxInstructions, double(trace.instructions));
      }
      balance(tracer, rest, traces, kept, owed);
      playing.get();
      bool isLast = position == sample.tracedWorkgroups;
      playing = std::async(isLast ? std::launch::deferred : std::launch::async,
                           play, std::move(traces), std::move(kept));
    }
  }
  playing.get();

  // Where the budget has no room for a round, the start of each of its
  // workgroups shows what they share.
  std::vector<uint64_t> round =
      chooseWindows(dispatch, resident, resident).front();
  if (sample.tracedWorkgroups < round.size()) {
    Tracer openings(dispatch, chip, traceBudget / 2 / round.size());
    auto playOpenings = [&](llvm::ArrayRef<uint64_t> workgroups) {
      auto traces = llvm::map_to_vector(workgroups, [&](uint64_t workgroup) {
        return openings.trace(workgroup, /*inDetail=*/false);
      });
      SharedCaches fresh(dispatch, chip, written);
      fresh.play(traces, std::min(resident, dispatch.workgroupCount));
      return fresh;
    };
    caches.shareReads(playOpenings(windows.front()), playOpenings(round),
                      double(round.size()) / double(sample.tracedWorkgroups));
  }

  double scale =
      double(dispatch.workgroupCount) / double(sample.tracedWorkgroups);
  sample.meanInstructions =
      double(instructions) / double(sample.tracedWorkgroups);
  sample.totals = std::move(tracer.totals);
  for (const InstructionTotals &totals : sample.totals)
    sample.executions.push_back(double(totals.executions) * scale);
  sample.traffic.resize(sample.totals.size());
  caches.report(scale * double(instructions) / double(recorded), sample,
                written);
  return sample;
}
