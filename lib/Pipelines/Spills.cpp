//===- Spills.cpp - Other plans for kernels that spill --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CodeGen.h"
#include "PlanModule.h"
#include "conv/Algorithms/Problem.h"
#include "conv/Dialect/Conv/ConvOps.h"
#include "conv/Pipelines/Passes.h"
#include "conv/Planning/Planner.h"

using namespace mlir;
using namespace mlir::conv;

/// The places in a ranking that are tried. Neighbours tend to spill alike.
static constexpr size_t kAttempts[] = {1, 2, 4, 8, 16, 32};

/// Compiles only the kernels of `op` at `loc`, so that an attempt costs the
/// same in a large module.
static bool fitsRegisters(ConvOpInterface op, Location loc,
                          const PlanReport &report,
                          const PlanOptions &options) {
  OwningOpRef<ModuleOp> module = ModuleOp::create(op.getLoc());
  auto builder =
      ImplicitLocOpBuilder::atBlockEnd(op.getLoc(), module->getBody());
  auto function = func::FuncOp::create(
      builder, "attempt", builder.getFunctionType(op->getOperandTypes(), {}));
  builder.setInsertionPointToEnd(function.addEntryBlock());
  IRMapping mapping;
  for (auto [operand, argument] :
       llvm::zip_equal(op->getOperands(), function.getArguments())) {
    if (matchPattern(operand, m_Constant()))
      builder.clone(*operand.getDefiningOp(), mapping);
    else
      mapping.map(operand, argument);
  }
  applyPlan(cast<ConvOpInterface>(builder.clone(*op, mapping)), report,
            options);
  func::ReturnOp::create(builder);

  PassManager passes(op.getContext());
  buildKernelPipeline(passes);
  if (failed(passes.run(*module)))
    return false;
  for (auto kernels :
       llvm::make_early_inc_range(module->getOps<gpu::GPUModuleOp>()))
    if (kernels.getLoc() != loc)
      kernels.erase();
  auto parts = generateAllCode(*module, /*keepAssembly=*/false);
  return succeeded(parts) &&
         llvm::none_of(*parts, std::mem_fn(&KernelCode::spills));
}

/// Moves the choice for the kernels at `loc` on to one that does not spill.
static bool replan(ConvOpInterface op, Location loc, PlanReport &report,
                   const PlanOptions &options) {
  bool isGeneral = loc != op.getLoc();
  ArrayRef<Candidate> ranking =
      isGeneral ? report.generalRanking : report.ranking;
  PlanReport attempt = report;
  for (size_t place : kAttempts) {
    if (place >= ranking.size())
      break;
    (isGeneral ? attempt.generalRanking.front() : attempt.chosen) =
        ranking[place];
    if (fitsRegisters(op, loc, attempt, options)) {
      report = std::move(attempt);
      return true;
    }
  }
  return false;
}

void conv::locateApart(ModuleOp module) {
  Builder builder(module);
  int64_t number = 0;
  module.walk([&](ConvOpInterface op) {
    op->setLoc(
        builder.getFusedLoc({op.getLoc()}, builder.getIndexAttr(number++)));
  });
}

bool conv::replanSpills(ModuleOp module, const DenseSet<Location> &spilled,
                        MutableArrayRef<PlannedConvolution> convolutions,
                        const PlanOptions &options) {
  SmallVector<ConvOpInterface> ops;
  module.walk([&](ConvOpInterface op) { ops.push_back(op); });
  // Equal convolutions share the kernels of the first.
  llvm::StringMap<PlanReport> replacements;
  for (auto [op, planned] : llvm::zip_equal(ops, convolutions)) {
    PlanReport &report = planned.report;
    // An equal op may come with a plan, and then has fewer choices.
    std::string key = planned.signature + report.chosen.solver +
                      report.chosen.config +
                      std::to_string(report.ranking.size());
    for (Location loc : {op.getLoc(), Problem::getGeneralLoc(op)})
      if (spilled.contains(loc) &&
          !(planned.isStoredPlan && loc == op.getLoc()) &&
          replan(op, loc, report, options))
        replacements[key] = report;
    if (auto found = replacements.find(key); found != replacements.end()) {
      report = found->second;
      applyPlan(op, report, options);
    }
  }
  return !replacements.empty();
}
