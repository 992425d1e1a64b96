//===- OutlineLeftovers.cpp - Plain kernels for other ops -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CodeGen.h"
#include "KernelArguments.h"
#include "conv/Pipelines/Passes.h"

#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::conv;

static constexpr int32_t blockSize = 256;
/// Threads stride over the elements, so any size fits this many workgroups.
static constexpr int64_t maxGridSize = 1 << 20;

static Value multiplyParallelExtents(ImplicitLocOpBuilder &builder,
                                     linalg::LinalgOp op,
                                     SmallVectorImpl<Value> &extents) {
  Value total = arith::ConstantIndexOp::create(builder, 1);
  for (auto [range, iterator] :
       llvm::zip_equal(op.createLoopRanges(builder, op.getLoc()),
                       op.getIteratorTypesArray())) {
    extents.push_back(
        getValueOrCreateConstantIndexOp(builder, op.getLoc(), range.size));
    if (iterator == utils::IteratorType::parallel)
      total = builder.createOrFold<arith::MulIOp>(total, extents.back());
  }
  return total;
}

/// Asserts that the operands of `op` cover an iteration space of `extents`.
static void assertExtents(ImplicitLocOpBuilder &builder, linalg::LinalgOp op,
                          ValueRange extents) {
  Value one = arith::ConstantIndexOp::create(builder, 1);
  auto last = llvm::map_to_vector(extents, [&](Value extent) {
    return builder.createOrFold<arith::SubIOp>(extent, one);
  });
  for (OpOperand &operand : op->getOpOperands()) {
    AffineMap map = op.getMatchingIndexingMap(&operand);
    for (auto [axis, expr] : llvm::enumerate(map.getResults())) {
      Value end = arith::AddIOp::create(
          builder,
          affine::expandAffineExpr(builder, op.getLoc(), expr, last, {}), one);
      Value fits = arith::CmpIOp::create(
          builder,
          isa<AffineDimExpr>(expr) ? arith::CmpIPredicate::eq
                                   : arith::CmpIPredicate::sle,
          end, memref::DimOp::create(builder, operand.get(), axis));
      cf::AssertOp::create(builder, fits,
                           ("the operands of " + op->getName().getStringRef() +
                            " must agree in their extents")
                               .str());
    }
  }
}

/// Emits the body of `op` for one point of its iteration space.
static void emitPoint(ImplicitLocOpBuilder &builder, linalg::LinalgOp op,
                      ValueRange point) {
  auto getIndices = [&](OpOperand &operand) {
    return *affine::expandAffineMap(builder, op.getLoc(),
                                    op.getMatchingIndexingMap(&operand), point);
  };
  IRMapping mapping;
  for (OpOperand *operand : op.getOpOperandsMatchingBBargs()) {
    Value element = operand->get();
    if (isa<MemRefType>(element.getType()))
      element = memref::LoadOp::create(builder, element, getIndices(*operand));
    mapping.map(op.getMatchingBlockArgument(operand), element);
  }
  for (Operation &inner : op.getBlock()->without_terminator()) {
    if (auto index = dyn_cast<linalg::IndexOp>(inner))
      mapping.map(index.getResult(), point[index.getDim()]);
    else
      builder.clone(inner, mapping);
  }
  for (auto [value, init] :
       llvm::zip_equal(op.getBlock()->getTerminator()->getOperands(),
                       op.getDpsInitsMutable()))
    memref::StoreOp::create(builder, mapping.lookupOrDefault(value), init.get(),
                            getIndices(init));
}

/// Replaces `op`, inside a kernel, by loops in which a thread takes points of
/// the parallel axes and walks the others in order.
static void distribute(linalg::LinalgOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  SmallVector<Value> extents;
  Value total = multiplyParallelExtents(builder, op, extents);
  Value zero = arith::ConstantIndexOp::create(builder, 0);
  Value one = arith::ConstantIndexOp::create(builder, 1);
  Value threads = arith::ConstantIndexOp::create(builder, blockSize);
  Value first = arith::AddIOp::create(
      builder,
      arith::MulIOp::create(
          builder, gpu::BlockIdOp::create(builder, gpu::Dimension::x), threads),
      gpu::ThreadIdOp::create(builder, gpu::Dimension::x));
  Value step = arith::ConstantIndexOp::create(builder, maxGridSize * blockSize);
  auto enterLoop = [&](Value start, Value end, Value stride) {
    auto loop = scf::ForOp::create(builder, start, end, stride);
    builder.setInsertionPointToStart(loop.getBody());
    return loop.getInductionVar();
  };

  Value rest = enterLoop(first, total, step);
  SmallVector<Value> point(extents.size());
  SmallVector<unsigned> parallel, reduced;
  op.getParallelDims(parallel);
  op.getReductionDims(reduced);
  for (unsigned axis : llvm::reverse(parallel)) {
    point[axis] = arith::RemUIOp::create(builder, rest, extents[axis]);
    rest = arith::DivUIOp::create(builder, rest, extents[axis]);
  }
  for (unsigned axis : reduced)
    point[axis] = enterLoop(zero, extents[axis], one);
  emitPoint(builder, op, point);
  op.erase();
}

static gpu::GPUModuleOp createModule(SymbolTable &symbols, Location loc,
                                     StringRef target, unsigned number) {
  OpBuilder builder(loc.getContext());
  auto module = gpu::GPUModuleOp::create(builder, loc,
                                         "leftover_" + std::to_string(number));
  module->setAttr(tile::kTargetAttr, builder.getStringAttr(target));
  symbols.insert(module);
  symbols.getOp()->setAttr(gpu::GPUDialect::getContainerModuleAttrName(),
                           builder.getUnitAttr());
  return module;
}

static void outline(linalg::LinalgOp op, gpu::GPUModuleOp module) {
  auto builder =
      ImplicitLocOpBuilder::atBlockEnd(op.getLoc(), module.getBody());
  auto kernel = gpu::GPUFuncOp::create(
      builder, ("linalg_" + op->getName().stripDialect()).str(),
      builder.getFunctionType({}, {}));
  kernel->setAttr(gpu::GPUDialect::getKernelFuncAttrName(),
                  builder.getUnitAttr());
  kernel.setKnownBlockSize(ArrayRef{blockSize, 1, 1});
  builder.setInsertionPointToStart(&kernel.getBody().front());

  KernelArguments arguments{{op.getLoc(), op}, builder};
  SetVector<Value> used(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), used);
  for (Value value : used)
    arguments.pass(value);
  kernel.setFunctionType(
      builder.getFunctionType(ValueRange(arguments.operands).getTypes(), {}));
  distribute(cast<linalg::LinalgOp>(builder.clone(*op, arguments.passed)));
  gpu::ReturnOp::create(builder);

  ImplicitLocOpBuilder &host = arguments.host;
  SmallVector<Value> extents;
  Value one = arith::ConstantIndexOp::create(host, 1);
  Value threads = arith::ConstantIndexOp::create(host, blockSize);
  Value grid = host.createOrFold<arith::MinSIOp>(
      host.createOrFold<arith::CeilDivSIOp>(
          multiplyParallelExtents(host, op, extents), threads),
      arith::ConstantIndexOp::create(host, maxGridSize));
  if (op.hasDynamicShape())
    assertExtents(host, op, extents);
  gpu::LaunchFuncOp::create(host, kernel, gpu::KernelDim3{grid, one, one},
                            gpu::KernelDim3{threads, one, one},
                            /*dynamicSharedMemorySize=*/nullptr,
                            arguments.operands);
  op.erase();
}

static bool isStridedOrScalar(Type type) {
  auto buffer = dyn_cast<MemRefType>(type);
  return buffer ? buffer.isStrided() : type.isIntOrIndexOrFloat();
}

namespace {
struct OutlineLeftoversPass
    : PassWrapper<OutlineLeftoversPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(OutlineLeftoversPass)

  explicit OutlineLeftoversPass(const std::string &id) { target = id; }
  OutlineLeftoversPass(const OutlineLeftoversPass &other)
      : PassWrapper(other) {}

  StringRef getArgument() const override { return "conv-outline-leftovers"; }
  StringRef getDescription() const override {
    return "Turn linalg ops and copies on memrefs into plain kernels";
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<cf::ControlFlowDialect, gpu::GPUDialect,
                    linalg::LinalgDialect, scf::SCFDialect>();
  }

  void runOnOperation() override {
    SmallVector<Operation *> leftovers;
    for (auto function : getOperation().getOps<func::FuncOp>())
      for (Operation &op : function.getOps())
        if (isa<linalg::LinalgOp, memref::CopyOp>(op) &&
            llvm::all_of(op.getOperandTypes(), isStridedOrScalar))
          leftovers.push_back(&op);

    SymbolTable symbols(getOperation());
    for (auto [number, op] : llvm::enumerate(leftovers)) {
      if (auto copy = dyn_cast<memref::CopyOp>(op)) {
        OpBuilder builder(copy);
        op = linalg::CopyOp::create(builder, copy.getLoc(), copy.getSource(),
                                    copy.getTarget());
        copy.erase();
      }
      outline(cast<linalg::LinalgOp>(op),
              createModule(symbols, op->getLoc(), target, number));
    }
  }

  Option<std::string> target{*this, "target",
                             llvm::cl::desc("The GPU to compile for")};
};
} // namespace

std::unique_ptr<Pass>
conv::createOutlineLeftoversPass(const std::string &target) {
  return std::make_unique<OutlineLeftoversPass>(target);
}
