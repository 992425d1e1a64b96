//===- Estimate.h - A launch's time before its correction -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_PLANNING_ESTIMATE_H
#define CONV_LIB_PLANNING_ESTIMATE_H

#include "Correction.h"
#include "conv/Algorithms/Work.h"

#include <cmath>

namespace mlir::conv {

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

} // namespace mlir::conv

#endif // CONV_LIB_PLANNING_ESTIMATE_H
