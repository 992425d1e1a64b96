//===- Variants.cpp - The kernels that serve each size --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Variants.h"

#include "Launcher.h"
#include "ProductKernel.h"
#include "Solvers.h"
#include "StencilKernel.h"
#include "TokenChain.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::conv;

/// The most that a tensor may span in a kernel with 32-bit dynamic indices.
static constexpr int64_t kNarrowBytes = (int64_t{1} << 31) - (1 << 20);

/// The byte offset of each tensor's last element.
static SmallVector<Index> getSpans(const Correlation &correlation) {
  SmallVector<const Tensor *> tensors{&correlation.image, &correlation.filter,
                                      &correlation.getResult()};
  llvm::append_range(tensors,
                     llvm::make_pointer_range(correlation.output.operands));
  return llvm::map_to_vector(tensors, [](const Tensor *tensor) {
    Index last = 0;
    for (Dim dim : kDims)
      last += (tensor->extents[dim] - 1) * tensor->strides[dim];
    return last * tensor->getElementBytes() + tensor->byteOffset;
  });
}

/// Whether none of `conditions` is negative; null if none is dynamic.
static Value emitAll(ArrayRef<Index> conditions, const Problem &problem,
                     OpBuilder &builder) {
  Location loc = problem.getLoc();
  Value least;
  for (const Index &condition : conditions) {
    if (condition.isConstant())
      continue;
    Value value = emitOnHost(condition, problem, builder);
    least = least ? arith::MinSIOp::create(builder, loc, least, value) : value;
  }
  return least ? arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::sge,
                                       least, emitOnHost(0, problem, builder))
               : Value();
}

/// Branches on `condition`, with `emitThen` on one side, and leaves the builder
/// on the other.
static void emitBranch(Value condition, OpBuilder &builder,
                       function_ref<void()> emitThen) {
  auto branch = scf::IfOp::create(builder, condition.getLoc(), condition,
                                  /*withElseRegion=*/true);
  branch->setAttr(kVariantsAttr, builder.getUnitAttr());
  builder.setInsertionPoint(branch.thenYield());
  emitThen();
  builder.setInsertionPoint(branch.elseYield());
}

/// Memory that outlives the call.
static Value createGlobal(ConvOpInterface op, int64_t bytes,
                          PatternRewriter &rewriter) {
  auto type = MemRefType::get(
      {bytes}, rewriter.getI8Type(), MemRefLayoutAttrInterface(),
      cast<MemRefType>(op.getInit().getType()).getMemorySpace());
  // The launcher's module was the last to be added, and has a name of its own.
  Operation *module = &op->getParentOfType<ModuleOp>().getBody()->back();
  std::string name = SymbolTable::getSymbolName(module).str() + "_prepared";
  OpBuilder::InsertionGuard guard(rewriter);
  rewriter.setInsertionPoint(module);
  memref::GlobalOp::create(rewriter, op.getLoc(), name,
                           rewriter.getStringAttr("private"), type,
                           rewriter.getUnitAttr(), /*constant=*/false,
                           rewriter.getI64IntegerAttr(kDefaultAlignment));
  // Preparing launches stand ahead of the branches.
  rewriter.setInsertionPointToStart(op->getBlock());
  return memref::GetGlobalOp::create(rewriter, op.getLoc(), type, name);
}

/// Configurations that are quick to compile and need no workspace, best first.
static SmallVector<std::pair<const Solver *, std::string>>
getCompactPlans(const Problem &problem) {
  constexpr int64_t kFewestForProduct = 8;
  const Correlation &correlation = problem.correlation;
  int64_t rows = correlation.getRows().typical();
  bool sumsPositions =
      problem.getOp().getDirection() == Direction::BackwardWeights;
  SmallVector<std::pair<const Solver *, std::string>> plans;

  SmallVector<Precision> precisions;
  for (const Product &product : problem.target.products) {
    std::optional<Precision> precision = llvm::expectedToStdOptional(
        Precision::get(problem, {static_cast<int>(product.unit),
                                 static_cast<int>(product.type)}));
    if (precision && precision->parts == 1 && !precision->isScaled() &&
        product.unit != Unit::WGMMA && product.type != Number::TF32 &&
        rows >= kFewestForProduct)
      precisions.push_back(*precision);
  }
  std::ranges::sort(precisions, {}, [](const Precision &precision) {
    return std::pair(-precision.product->rate, precision.productIndex);
  });
  for (const Precision &precision : precisions) {
    const Product &product = *precision.product;
    bool isVector = product.unit == Unit::Vector;
    ProductConfig config;
    config.shape.choice = {static_cast<int>(product.unit),
                           static_cast<int>(product.type)};
    config.shape.teams.fill(isVector ? 4 : 2);
    config.shape.tiles.fill(isVector || sumsPositions ? 1 : 2);
    config.shape.depth = std::max(product.k, isVector ? 4 : 16);
    config.stages = 1;
    plans.emplace_back(&getImplicitGemmSolver(), spell(config));
  }

  StencilConfig stencil;
  if (sumsPositions)
    stencil.sharers = stencil.threads;
  else
    stencil.results[Channel] =
        static_cast<int>(std::clamp<int64_t>(rows, 1, 4));
  plans.emplace_back(&getDirectStencilSolver(), spell(stencil));
  plans.emplace_back(&getNaiveSolver(), "");
  return plans;
}

static void emitWideVariant(const Problem &problem, PatternRewriter &rewriter) {
  Launcher launcher(problem, "wide", /*isNarrow=*/false, rewriter);
  for (const auto &[solver, config] : getCompactPlans(problem)) {
    if (!llvm::expectedToStdOptional(solver->check(problem, config)))
      continue;
    solver->emit(problem, config, launcher);
    break;
  }
  launcher.finish();
}

static void emitVariant(Variant &variant, bool isNarrow,
                        PatternRewriter &rewriter) {
  Problem &problem = *variant.problem;
  Launcher launcher(problem, variant.solver->getName(), isNarrow, rewriter);
  if (int64_t bytes = variant.work.preparedBytes)
    problem.buffers[problem.prepared.buffer] =
        createGlobal(problem.getOp(), bytes, rewriter);
  variant.solver->emit(problem, variant.config, launcher);
  launcher.finish();
}

void conv::replaceWithLaunches(MutableArrayRef<Variant> variants,
                               PatternRewriter &rewriter) {
  const Problem &general = *variants.back().problem;
  ConvOpInterface op = general.getOp();
  SmallVector<Index> conditions;
  for (const DynamicSize &size : general.dynamicSizes)
    if (size.kind != DynamicSize::Extent)
      conditions.push_back(kMaxExtent - Index(size.variable));
  if (Value fit = emitAll(conditions, general, rewriter))
    cf::AssertOp::create(rewriter, op.getLoc(), fit,
                         "a dynamic stride or offset must be under 2^31");

  conditions =
      llvm::map_to_vector(getSpans(general.correlation), [](const Index &span) {
        return kNarrowBytes - 1 - span;
      });
  bool isNarrow = !general.dynamicSizes.empty() &&
                  llvm::all_of(conditions, [](const Index &room) {
                    return room.typical() >= kNarrowBytes / 2;
                  });
  Value fits = isNarrow ? emitAll(conditions, general, rewriter) : Value();

  Operation *previous = op->getPrevNode();
  auto emitVariants = [&] {
    for (Variant &variant : variants) {
      auto emit = [&] { emitVariant(variant, isNarrow, rewriter); };
      conditions.assign(variant.problem->conditions);
      conditions.append(variant.work.conditions);
      Value serves = emitAll(conditions, *variant.problem, rewriter);
      if (!serves)
        return emit();
      emitBranch(serves, rewriter, emit);
    }
  };
  // The wide variant's plain products also take the sizes that are too small
  // for the others.
  if (Value isAccurate =
          emitAll(variants.back().work.conditions, general, rewriter))
    fits = fits ? arith::AndIOp::create(rewriter, op.getLoc(), fits, isAccurate)
                : isAccurate;
  variants.back().work.conditions.clear();
  if (fits) {
    emitBranch(fits, rewriter, emitVariants);
    emitWideVariant(general, rewriter);
  } else {
    emitVariants();
  }
  if (!op.getAsyncToken() && op.getAsyncDependencies().empty())
    return rewriter.eraseOp(op);
  replaceWithTokenChain(previous ? std::next(previous->getIterator())
                                 : op->getBlock()->begin(),
                        op, rewriter);
}
