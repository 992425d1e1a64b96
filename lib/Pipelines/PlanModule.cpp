//===- PlanModule.cpp - Planning each distinct convolution once -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PlanModule.h"

#include "conv/Dialect/Conv/ConvOps.h"
#include "conv/Planning/Planner.h"
#include "conv/Planning/Signature.h"

using namespace mlir;
using namespace mlir::conv;

/// The first stored plan that applies and that `options` allow.
static std::optional<PlanReport> findStoredPlan(ConvOpInterface op,
                                                StringRef signature,
                                                const CompileOptions &options) {
  if (!options.findStoredPlan || !options.plan.solver.empty())
    return std::nullopt;
  PlanOptions forced = options.plan;
  for (const Candidate &stored : options.findStoredPlan(signature)) {
    forced.solver = stored.solver;
    forced.config = stored.config;
    if (auto report = llvm::expectedToStdOptional(choosePlan(op, forced)))
      return report;
  }
  return std::nullopt;
}

static FailureOr<PlannedConvolution>
plan(ConvOpInterface op, std::string signature, const CompileOptions &options) {
  PlanOptions restrictions = options.plan;
  if (PlanAttr given = op.getPlanAttr()) {
    restrictions.algorithm = "auto";
    restrictions.solver = given.getSolver();
    restrictions.config = given.getConfig();
  }
  llvm::Expected<PlanReport> report = choosePlan(op, restrictions);
  if (!report)
    return emitError(op.getLoc(), llvm::toString(report.takeError()));
  std::optional<PlanReport> stored;
  if (!op.getPlanAttr())
    stored = findStoredPlan(op, signature, options);
  if (stored)
    report->chosen = stored->chosen;
  return PlannedConvolution{std::move(signature), std::move(*report),
                            stored.has_value()};
}

FailureOr<std::vector<PlannedConvolution>>
conv::planModule(ModuleOp module, const CompileOptions &options) {
  std::vector<PlannedConvolution> convolutions;
  DenseMap<std::pair<Attribute, Attribute>, size_t> firsts;
  WalkResult walk = module.walk([&](ConvOpInterface op) {
    std::string signature = getSignature(op);
    auto [first, isNew] = firsts.try_emplace(
        {StringAttr::get(op.getContext(), signature), op.getPlanAttr()},
        convolutions.size());
    FailureOr<PlannedConvolution> planned =
        isNew ? plan(op, std::move(signature), options)
              : convolutions[first->second];
    if (failed(planned))
      return WalkResult::interrupt();
    applyPlan(op, planned->report, options.plan);
    convolutions.push_back(std::move(*planned));
    return WalkResult::advance();
  });
  if (walk.wasInterrupted())
    return failure();
  return convolutions;
}
