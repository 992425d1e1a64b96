//===- PlanPass.cpp - The conv-plan pass ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "conv/Planning/PlanPass.h"

#include "conv/Planning/Planner.h"
#include "conv/Planning/Signature.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::conv;

namespace {

struct PlanPass : WithPlanOptions<PassWrapper<PlanPass, OperationPass<>>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PlanPass)
  StringRef getArgument() const override { return "conv-plan"; }
  StringRef getDescription() const override {
    return "Choose a solver and its configuration for each convolution";
  }

  /// By signature, given plan and given target.
  using Reports =
      DenseMap<std::tuple<Attribute, Attribute, Attribute>, PlanReport>;

  void runOnOperation() override {
    Reports reports;
    getOperation()->walk([&](ConvOpInterface op) {
      if (failed(plan(op, reports)))
        signalPassFailure();
    });
  }

  LogicalResult plan(ConvOpInterface op, Reports &reports) {
    PlanOptions options = getPlanOptions();
    if (PlanAttr given = op.getPlanAttr()) {
      options.algorithm = "auto";
      options.solver = given.getSolver();
      options.config = given.getConfig();
      if (op.getTargetAttr() && !target.hasValue())
        options.target = op.getTargetAttr().str();
    }
    Reports::key_type key = {StringAttr::get(&getContext(), getSignature(op)),
                             op.getPlanAttr(), op.getTargetAttr()};
    if (!reports.contains(key)) {
      llvm::Expected<PlanReport> chosen = choosePlan(op, options);
      if (!chosen)
        return emitError(op.getLoc(), toString(chosen.takeError()));
      reports[key] = std::move(*chosen);
    }
    const PlanReport &report = reports[key];
    applyPlan(op, report, options);
    if (!explain)
      return success();
    for (const Candidate &candidate : report.solvers) {
      InFlightDiagnostic remark = emitRemark(op.getLoc(), candidate.solver);
      if (!candidate.costUs)
        remark << " refuses: " << candidate.reason;
      else
        remark << (candidate.solver == report.chosen.solver ? " is chosen, and"
                                                            : "")
               << llvm::formatv(" takes {0:F1} us (modelled) with '{1}'",
                                *candidate.costUs, candidate.config);
    }
    return success();
  }
};

} // namespace

std::unique_ptr<Pass> conv::createPlanPass(const PlanOptions &options,
                                           bool explain) {
  auto pass = std::make_unique<PlanPass>();
  if (options.target != PlanOptions().target)
    pass->target = options.target;
  pass->algorithm = options.algorithm;
  if (options.workspaceLimit)
    pass->workspaceLimit = *options.workspaceLimit;
  pass->solver = options.solver;
  pass->config = options.config;
  pass->disabledSolvers = options.disabledSolvers;
  pass->computeUnits = options.computeUnits;
  pass->allowTF32 = options.allowTF32;
  pass->alignment = options.alignment;
  pass->explain = explain;
  return pass;
}
