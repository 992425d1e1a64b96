//===- CostModel.h - The time that some work takes --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_PLANNING_COSTMODEL_H
#define CONV_LIB_PLANNING_COSTMODEL_H

#include "Correction.h"
#include "conv/Algorithms/Problem.h"
#include "conv/Algorithms/Work.h"

namespace mlir::conv {

/// The modelled time of all launches, in microseconds, from cold caches.
/// Infinite if one does not fit the target.
double getCostUs(const Work &work, const Target &target);

Kind getKind(const Target &target);

/// A launch's microseconds before their correction, and what that is given.
std::pair<double, Traits> getEstimate(const LaunchWork &launch,
                                      const Target &target);

/// max(operations / peak, bytes / bandwidth) + launch, for a direct sum.
double getFloorUs(const Problem &problem);

} // namespace mlir::conv

#endif // CONV_LIB_PLANNING_COSTMODEL_H
