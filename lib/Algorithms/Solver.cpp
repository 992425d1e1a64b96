//===- Solver.cpp - The list of solvers and their patterns ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "conv/Algorithms/Solver.h"

#include "Solvers.h"
#include "Variants.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace mlir::conv;

ArrayRef<const Solver *> conv::getSolvers() {
  static const std::array solvers = {
#define CONV_SOLVER(getter) &(getter)(),
#include "Solvers.def"
  };
  return solvers;
}

const Solver *conv::findSolver(StringRef name) {
  const auto *found = llvm::find_if(getSolvers(), [&](const Solver *solver) {
    return solver->getName() == name;
  });
  return found == getSolvers().end() ? nullptr : *found;
}

std::optional<std::string> conv::whyEmpty(const Problem &problem) {
  for (Role role : kRoles)
    if (llvm::is_contained(problem.getOp().getTensor(role).getType().getShape(),
                           0))
      return (getName(role) + " is empty, which only naive accepts").str();
  return std::nullopt;
}

llvm::Expected<Work> Solver::check(const Problem &problem,
                                   StringRef config) const {
  if (std::optional<std::string> reason = whyNot(problem))
    return llvm::createStringError(*reason);
  llvm::Expected<Work> work = describe(problem, config);
  if (work)
    if (std::optional<std::string> reason = work->whyNotFit(problem.target))
      return llvm::createStringError(*reason);
  return work;
}

/// The kernels that `plan` names for some sizes of `op`, if it can be followed.
static llvm::Expected<Variant> readVariant(ConvOpInterface op, PlanAttr plan,
                                           Coverage coverage) {
  auto refuse = [](const Twine &why) { return llvm::createStringError(why); };
  const Solver *solver = findSolver(plan.getSolver());
  if (!solver || solver->getAlgorithm() != plan.getAlgorithm())
    return refuse("algorithm " + stringifyAlgorithm(plan.getAlgorithm()) +
                  " has no solver '" + plan.getSolver() + "'");
  std::string error;
  std::optional<Target> target =
      Target::lookup(op.getTargetAttr().getValue(), error);
  if (!target)
    return refuse(error);
  int64_t alignment = kDefaultAlignment;
  if (auto given = op->getAttrOfType<IntegerAttr>(kAlignmentAttr))
    alignment = given.getValue().getLimitedValue(kDefaultAlignment);
  if (!llvm::isPowerOf2_64(alignment))
    return refuse("its alignment " + Twine(alignment) + " is not a power of 2");

  // A plan that names TF32 is itself the permission.
  auto problem = std::make_unique<Problem>(op, *target, alignment,
                                           /*allowTF32=*/true, coverage);
  llvm::Expected<Work> work = solver->check(*problem, plan.getConfig());
  if (!work)
    return refuse(solver->getName() + ": " + toString(work.takeError()));
  auto scratch = op.getWorkspace()
                     ? cast<MemRefType>(op.getWorkspace().getType())
                     : nullptr;
  int64_t given =
      scratch && scratch.hasStaticShape() && scratch.isLastDimUnitStride()
          ? scratch.getNumElements()
          : 0;
  if (int64_t needed = work->workspaceBytes.typical(); given < needed)
    return refuse("its plan needs " + Twine(needed) +
                  " contiguous bytes of workspace, but it has " + Twine(given) +
                  "; run conv-add-workspace first");
  work->conditions.push_back(given - work->workspaceBytes);
  return Variant{std::move(problem), solver, plan.getConfig(),
                 std::move(*work)};
}

/// The variant of the op's plan, and then the general one if that is guarded.
static llvm::Expected<SmallVector<Variant, 2>> readPlans(ConvOpInterface op) {
  if (!op.getPlanAttr() || !op.getTargetAttr())
    return llvm::createStringError(
        "it has no plan and target; run conv-plan first");
  if (op.isOnTensors())
    return llvm::createStringError("it is on tensors; bufferize it first");
  SmallVector<Variant, 2> variants;
  if (llvm::Error error =
          readVariant(op, op.getPlanAttr(), Coverage::UsualSizes)
              .moveInto(variants.emplace_back()))
    return error;
  if (!variants[0].problem->isGuarded)
    return variants;
  auto general = op->getAttrOfType<PlanAttr>(kGeneralPlanAttr);
  if (llvm::Error error = readVariant(op, general ? general : op.getPlanAttr(),
                                      Coverage::AnySize)
                              .moveInto(variants.emplace_back()))
    return llvm::createStringError("for sizes unlike the typical ones, " +
                                   toString(std::move(error)));
  return variants;
}

std::optional<std::string> conv::whyNotLowered(ConvOpInterface op) {
  if (llvm::Error error = readPlans(op).takeError())
    return toString(std::move(error));
  return std::nullopt;
}

namespace {

class SolverPattern : public OpInterfaceRewritePattern<ConvOpInterface> {
public:
  SolverPattern(MLIRContext *context, const Solver &solver)
      : OpInterfaceRewritePattern(context), solver(solver) {}

  LogicalResult matchAndRewrite(ConvOpInterface op,
                                PatternRewriter &rewriter) const override {
    PlanAttr plan = op.getPlanAttr();
    if (!plan || plan.getSolver() != solver.getName())
      return rewriter.notifyMatchFailure(op, "planned for another solver");
    llvm::Expected<SmallVector<Variant, 2>> variants = readPlans(op);
    if (!variants)
      return rewriter.notifyMatchFailure(op, toString(variants.takeError()));
    replaceWithLaunches(*variants, rewriter);
    return success();
  }

private:
  const Solver &solver;
};

} // namespace

void conv::populateSolverPatterns(RewritePatternSet &patterns) {
  for (const Solver *solver : getSolvers())
    patterns.add<SolverPattern>(patterns.getContext(), *solver);
}
