//===- Traits.cpp - What the correction sees of a launch ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// The weights know each trait by its position, so new ones go last.

#include "Estimate.h"

using namespace mlir::conv;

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

  // How far workgroups differ in length, and SIMDs in their waves.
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
