//===- Planner.h - Chooses a solver and a configuration ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_PLANNING_PLANNER_H
#define CONV_PLANNING_PLANNER_H

#include "conv/Dialect/Conv/ConvOps.h"
#include "conv/Planning/Options.h"
#include "mlir/Pass/Pass.h"
#include "llvm/Support/Error.h"

namespace mlir::conv {

/// Costs every solver that `options` allow, and picks the cheapest. If none
/// applies, the error gives each one's reason. The op is not changed.
llvm::Expected<PlanReport> choosePlan(ConvOpInterface op,
                                      const PlanOptions &options);

/// Records the choice of `report` as the plan of `op`.
void applyPlan(ConvOpInterface op, const PlanReport &report,
               const PlanOptions &options);

} // namespace mlir::conv

#endif // CONV_PLANNING_PLANNER_H
