//===- CostModel.cpp - The time that some work takes ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CostModel.h"

#include "Estimate.h"

#include <cmath>

using namespace mlir::conv;

static Rates getRates(const Target &target) {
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
static double overlap(double a, double b) { return std::sqrt(a * a + b * b); }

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
