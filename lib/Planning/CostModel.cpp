//===- CostModel.cpp - The time that some work takes ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CostModel.h"

#include <cmath>

using namespace mlir::conv;

namespace {

/// How a kind of GPU answers to work. The shares are of the target table's
/// peaks. The rest is fitted, by least squares on the logarithms of times:
/// measured ones on sm_90 and simulated ones on AMD. A rate is for a compute
/// unit and a cycle, and exceeds the hardware's where `overlap` adds the rest.
struct Rates {
  double clockShare, memoryShare;
  /// What a launch adds to the floor, and to a real kernel.
  double floorLaunchUs, launchUs;
  double lanes, ldsBytes, accessLanes, cacheLines, l2Bytes;
  /// In cycles: a wait for memory, for a prefetch and for a barrier, and the
  /// start of a workgroup.
  double memoryLatency, prefetchLatency, barrierLatency, workgroupLatency;
  /// The cycles from one instruction of a wave to its next.
  double issueInterval;
};

Rates getRates(const Target &target) {
  // clang-format off
  if (!target.isAMD())
    return {0.88, 0.83, 2.1, 1.4, 235, 125, 88, 2.4, 66, 235, 1120, 18, 70, 2.1};
  if (target.waveSize == 32)
    return {0.92, 0.85, 3, 3.6, 450, 400, 5, 4, 30, 270, 300, 15, 230, 0.6};
  if (target.family < Family::CDNA1)
    return {0.92, 0.78, 3, 3.1, 400, 290, 8.6, 0.75, 36, 170, 200, 300, 230, 2.8};
  return {target.chiplets > 1 ? 0.8 : 0.92, 0.78, 3, 3.6, 340, 2.8 * target.ldsBanks,
          12, 0.9, target.chiplets > 1 ? 56.0 : 35.0, 165, 195, 20, 225, 5.6};
  // clang-format on
}

/// The time of two things that overlap, but not perfectly.
double overlap(double a, double b) { return std::sqrt(a * a + b * b); }

/// The cycles for which some effort takes each part of a compute unit.
struct Demand {
  Demand(const Effort &effort, const LaunchWork &launch, const Rates &rates)
      : matrix(launch.product ? effort.multiplyAdds / launch.product->rate : 0),
        vector(effort.laneInstructions / rates.lanes),
        lds(effort.ldsBytes / rates.ldsBytes),
        accesses(effort.laneAccesses / rates.accessLanes),
        lines(effort.cacheLines / rates.cacheLines),
        l2(effort.l2Bytes / rates.l2Bytes),
        waits(effort.barriers * rates.barrierLatency +
              effort.roundTrips * rates.memoryLatency) {}

  double matrix, vector, lds, accesses, lines, l2, waits;
};

/// The cycles of some effort for a compute unit.
struct Cycles {
  /// For which its busiest parts are taken.
  double busy;
  /// From start to end, for a workgroup that has the compute unit to itself.
  double alone;
};

/// One launch's time from its work and the target's rates.
class Estimate {
public:
  Estimate(const LaunchWork &launch, const Target &target);

  double getUs() const { return us; }
  Traits getTraits() const;

private:
  Cycles getCycles(const Effort &effort, const Demand &demand) const;
  double getLaunchCycles() const;

  const LaunchWork &launch;
  const Target &target;
  Rates rates;
  Unit unit;
  Demand step, once;
  int resident;
  /// The workgroups of the busiest compute unit, which decides.
  int64_t perUnit;
  double cyclesPerUs, bytesPerUs, cacheBytes;
  double us = INFINITY;
};

} // namespace

Estimate::Estimate(const LaunchWork &launch, const Target &target)
    : launch(launch), target(target), rates(getRates(target)),
      unit(launch.product ? launch.product->unit : Unit::Vector),
      step(launch.step, launch, rates), once(launch.once, launch, rates),
      resident(launch.countResident(target)),
      perUnit(llvm::divideCeilSigned(launch.workgroups, target.computeUnits)),
      cyclesPerUs(target.peakClockGHz * rates.clockShare * 1e3),
      bytesPerUs(target.memoryGBPerSecond * rates.memoryShare * 1e3),
      cacheBytes(static_cast<double>(
          std::max(target.l2Bytes / 2, target.lastLevelCacheBytes))) {
  // The cost of workspace that stays in the caches, beside that of DRAM.
  constexpr double kCachedShare = 0.4;
  if (resident == 0 || launch.threads % target.waveSize != 0)
    return;
  double bytes =
      launch.memoryBytes +
      launch.workspaceBytes *
          std::clamp(launch.workspaceBytes / cacheBytes, kCachedShare, 1.0);
  us = rates.launchUs +
       overlap(getLaunchCycles() / cyclesPerUs, bytes / bytesPerUs);
}

Cycles Estimate::getCycles(const Effort &effort, const Demand &demand) const {
  // With one LDS slot, so much of the staging cannot hide behind products.
  constexpr double kExposedStaging = 0.4;
  // Only some matrix units run beside the vector unit.
  bool isShared = unit == Unit::Vector || unit == Unit::WMMAPaired ||
                  unit == Unit::WMMA ||
                  (unit == Unit::MFMA && launch.product->type == Number::F32 &&
                   target.family >= Family::CDNA3);
  double arithmetic = isShared ? demand.matrix + demand.vector
                               : overlap(demand.matrix, demand.vector);
  double memory = overlap(overlap(demand.accesses, demand.lines), demand.l2);

  double waves = static_cast<double>(launch.threads) / target.waveSize;
  double idleSimds = std::ceil(waves / target.simdsPerComputeUnit) *
                     target.simdsPerComputeUnit / waves;
  double issue =
      std::max(demand.vector,
               effort.laneInstructions / launch.threads * rates.issueInterval);
  double products = overlap(demand.matrix * idleSimds, demand.lds);
  bool takesTurns = launch.step.barriers > 1;
  double alone = unit == Unit::WGMMA && !takesTurns ? overlap(products, issue)
                                                    : products + issue;
  return {overlap(overlap(arithmetic, demand.lds), memory),
          overlap(alone, memory) +
              (effort.barriers > 1 ? memory * kExposedStaging : 0) +
              demand.waits};
}

double Estimate::getLaunchCycles() const {
  // Workgroups drift apart, so that the last round is not quite a whole one.
  constexpr double kLockstep = 0.7;
  Cycles ofStep = getCycles(launch.step, step),
         ofOnce = getCycles(launch.once, once);
  ofStep.alone =
      launch.lookahead
          ? overlap(ofStep.alone, rates.prefetchLatency / launch.lookahead)
          : ofStep.alone + rates.memoryLatency;
  double busy = launch.steps * ofStep.busy + ofOnce.busy;
  double alone =
      launch.steps * ofStep.alone + ofOnce.alone + rates.workgroupLatency;

  // Workgroups run in rounds, and those of a round hide each other's waits.
  auto getRound = [&](int64_t count) {
    double all = static_cast<double>(count) * busy;
    return count ? std::sqrt(all * all +
                             std::max(alone * alone - busy * busy, 0.0))
                 : 0;
  };
  int64_t rounds = perUnit / resident;
  double fullRound = getRound(resident);
  double cycles =
      static_cast<double>(rounds) * fullRound + getRound(perUnit % resident);
  if (perUnit > resident)
    cycles = kLockstep * cycles + (1 - kLockstep) * fullRound *
                                      static_cast<double>(launch.workgroups) /
                                      (target.computeUnits * resident);
  // No launch ends before its longest workgroup.
  if (launch.evenness < 1)
    cycles = std::max(cycles, alone + (1 / launch.evenness - 1) * launch.steps *
                                          ofStep.alone);
  return cycles;
}

Traits Estimate::getTraits() const {
  Traits traits;
  auto *next = traits.begin();
  auto add = [&](std::initializer_list<double> values) {
    for (double value : values)
      *next++ = static_cast<float>(std::min(value, 2.0));
  };
  auto flag = [&](std::initializer_list<bool> values) {
    next = llvm::copy(values, next);
  };
  // From 1 at zero, through a half at `half`, towards 0.
  auto fall = [](double value, double half) { return half / (half + value); };

  // The shares of the time for which each part is taken.
  auto rounds = static_cast<double>(std::max<int64_t>(perUnit, 1));
  double ofOnce = rounds / (us * cyclesPerUs), ofStep = launch.steps * ofOnce;
  add({step.matrix * ofStep, step.vector * ofStep, step.lds * ofStep,
       step.accesses * ofStep, step.lines * ofStep, step.l2 * ofStep,
       step.waits * ofStep});
  add({once.vector * ofOnce, once.lds * ofOnce, once.accesses * ofOnce,
       once.lines * ofOnce, once.l2 * ofOnce, once.waits * ofOnce});
  add({launch.memoryBytes / bytesPerUs / us,
       launch.workspaceBytes / bytesPerUs / us, rates.launchUs / us,
       fall(us, 100)});

  // How the work fills the GPU.
  double waves = static_cast<double>(launch.threads) / target.waveSize /
                 target.simdsPerComputeUnit;
  double together = std::min<double>(resident, rounds);
  add({1 / together, together / rounds, fall(waves, 1),
       fall(waves * together, 2),
       static_cast<double>(launch.workgroups) / target.computeUnits / rounds,
       rounds / (std::ceil(rounds / together) * together),
       static_cast<double>(launch.registers) / 256,
       static_cast<double>(launch.registers) * waves * together /
           target.registerFile,
       static_cast<double>(launch.ldsBytes) * together /
           target.ldsBytesPerComputeUnit});

  // How well loads can be hidden, and how they meet the caches.
  double stepCycles = together / std::max(ofStep, 1e-12);
  add({fall(launch.steps, 4), fall(stepCycles, 1000),
       fall(stepCycles * launch.lookahead, 2000), fall(launch.lookahead, 1),
       fall(launch.step.cacheLines * together * 128, target.vectorCacheBytes),
       fall(launch.step.l2Bytes * launch.lookahead * together, 32768),
       fall(launch.memoryBytes + launch.workspaceBytes,
            static_cast<double>(target.l2Bytes * target.chiplets)),
       launch.relayedShare, launch.transposedShare, launch.scatteredShare,
       launch.repeatedShare,
       fall(launch.step.laneInstructions / launch.threads, 200),
       fall(launch.step.laneAccesses / launch.threads, 8)});
  // What a later step needs again is found in a cache, unless the steps between
  // have pushed it out.
  auto getMissShare = [&](double bytes) {
    auto getKept = [&](double steps) {
      double filled = launch.step.l2Bytes * together * steps / bytes;
      return fall(filled * filled, 1);
    };
    return (1 - launch.spareShare * getKept(launch.lookahead)) *
           (1 - launch.repeatedShare * getKept(launch.repeatSteps));
  };
  double least = (1 - launch.spareShare) * (1 - launch.repeatedShare);
  double l2Share = static_cast<double>(target.l2Bytes * target.chiplets) /
                   target.computeUnits;
  add({launch.spareShare, step.l2 * ofStep * least,
       step.l2 * ofStep * getMissShare(target.vectorCacheBytes),
       (getMissShare(l2Share) - least) * launch.step.l2Bytes * launch.steps *
           static_cast<double>(launch.workgroups) / bytesPerUs / us});
  for (const Effort &effort : {launch.step, launch.once})
    add({fall(effort.l2Bytes / (effort.laneAccesses + 1), 8),
         fall(effort.l2Bytes / (effort.cacheLines + 1), 64)});

  flag({!launch.product, unit == Unit::Vector, unit == Unit::WGMMA,
        launch.product && launch.product->type == Number::F32, launch.isSplit,
        launch.findsTaps, launch.isShifted, launch.step.barriers > 1,
        launch.once.barriers > 0, target.chiplets > 1,
        target.products.back().unit == Unit::Vector,
        target.family == Family::RDNA4 || target.family == Family::CDNA4});

  add({1 - launch.evenness, (1 - launch.evenness) / rounds,
       waves / std::ceil(waves)});
  // What passes behind an L2 if only workgroups that run together share lines.
  double running = std::max(
      std::min<double>(launch.workgroups, target.computeUnits * together) /
          target.chiplets,
      1.0);
  double toShare =
      launch.steps * static_cast<double>(launch.workgroups) / bytesPerUs / us;
  double ofFilter = launch.filterBytes * toShare /
                    std::clamp(running / launch.imageReaders, 1.0,
                               std::max(launch.filterReaders, 1.0));
  double ofImage = (launch.step.l2Bytes - launch.filterBytes) * toShare /
                   std::min(running, launch.imageReaders);
  double filterBytes = launch.filterBytes * launch.steps * launch.imageReaders;
  add({fall(1, ofFilter), fall(1, ofImage),
       fall(1, ofFilter) *
           fall(static_cast<double>(target.l2Bytes), filterBytes),
       fall(launch.step.l2Bytes * toShare, 2),
       fall(launch.step.l2Bytes * running,
            static_cast<double>(target.l2Bytes) / 4),
       fall(launch.memoryBytes + launch.workspaceBytes, cacheBytes)});
  // How chips of one kind differ.
  add({fall(bytesPerUs / cyclesPerUs / target.computeUnits, 4),
       fall(l2Share, 65536)});
  flag({launch.product && launch.product->flushesSubnormals,
        launch.product && launch.product->type == Number::I8});
  // A few waves cannot keep DRAM busy, and parts of lines may each reach it.
  double filled =
      static_cast<double>(launch.workgroups) * waves / target.computeUnits;
  add({launch.memoryBytes / bytesPerUs / us * fall(filled, 0.5) * 4,
       fall(1, launch.once.l2Bytes * static_cast<double>(launch.workgroups) /
                   bytesPerUs / us) *
           2});
  assert(next == traits.end());
  return traits;
}

Kind mlir::conv::getKind(const Target &target) {
  if (!target.isAMD())
    return Kind::NVIDIA;
  return target.waveSize == 32 ? Kind::RDNA : Kind::GCN;
}

double mlir::conv::getCostUs(const Work &work, const Target &target) {
  double cost = 0;
  for (const LaunchWork &launch : work.launches) {
    Estimate estimate(launch, target);
    if (!std::isfinite(estimate.getUs()))
      return INFINITY;
    cost +=
        estimate.getUs() * getCorrection(estimate.getTraits(), getKind(target));
  }
  return cost;
}

std::pair<double, Traits> mlir::conv::getEstimate(const LaunchWork &launch,
                                                  const Target &target) {
  Estimate estimate(launch, target);
  return {estimate.getUs(), estimate.getTraits()};
}

double mlir::conv::getFloorUs(const Problem &problem) {
  const Target &target = problem.target;
  const Correlation &correlation = problem.correlation;
  Type type = correlation.image.elementType;
  int rate = 1;
  for (const Product &product : target.products) {
    bool isWide = product.type == Number::F32 ||
                  (product.type == Number::TF32 && problem.allowTF32);
    bool isHalf = product.type == Number::F16 || product.type == Number::BF16;
    if (isWide || (isHalf && !type.isF32()) ||
        (product.type == Number::I8 && type.isInteger()))
      rate = std::max(rate, product.rate);
  }
  Rates rates = getRates(target);
  double bytes = correlation.getNeededImageBytes() +
                 correlation.filter.getBytes() + correlation.getOutputBytes();
  return rates.floorLaunchUs +
         std::max(correlation.countMultiplyAdds() / rate / target.computeUnits /
                      (target.peakClockGHz * rates.clockShare * 1e3),
                  bytes / (target.memoryGBPerSecond * rates.memoryShare * 1e3));
}
