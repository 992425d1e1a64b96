//===- DecomposeLeftovers.cpp - Other tensor ops as linalg ops ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Packaging.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

using namespace mlir;
using namespace mlir::conv;

static LogicalResult lowerPack(linalg::PackOp op, PatternRewriter &rewriter) {
  return linalg::lowerPack(rewriter, op, /*lowerPadLikeWithInsertSlice=*/false);
}

static LogicalResult lowerUnpack(linalg::UnPackOp op,
                                 PatternRewriter &rewriter) {
  return linalg::lowerUnPack(rewriter, op,
                             /*lowerUnpadLikeWithExtractSlice=*/false);
}

static LogicalResult lowerSoftmax(linalg::SoftmaxOp op,
                                  PatternRewriter &rewriter) {
  if (!op.hasPureTensorSemantics())
    return failure();
  rewriter.replaceOp(
      op, op.decomposeOperation(rewriter).value_or(SmallVector<Value>()));
  return success();
}

/// The host cannot store to the GPU's memory.
static LogicalResult lowerScalar(tensor::FromElementsOp op,
                                 PatternRewriter &rewriter) {
  if (op.getElements().size() != 1 ||
      llvm::any_of(op->getUsers(), llvm::IsaPred<tensor::ReshapeOp>))
    return failure();
  Value empty =
      tensor::EmptyOp::create(rewriter, op.getLoc(), op.getType(), {});
  rewriter.replaceOpWithNewOp<linalg::FillOp>(op, op.getElements(), empty);
  return success();
}

static ReassociationIndices getAllAxes(ShapedType type) {
  return llvm::to_vector<2>(llvm::seq(type.getRank()));
}

/// Keeps the sizes on the host, and not in a tensor.
static LogicalResult lowerReshape(tensor::ReshapeOp op,
                                  PatternRewriter &rewriter) {
  auto from = dyn_cast<RankedTensorType>(op.getSource().getType());
  auto to = dyn_cast<RankedTensorType>(op.getType());
  if (!from || !to || from.getRank() == 0 || to.getRank() == 0)
    return failure();
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  SmallVector<OpFoldResult> sizes;
  Value count = arith::ConstantIndexOp::create(builder, 1);
  for (auto [axis, extent] : llvm::enumerate(to.getShape())) {
    bool isDynamic = ShapedType::isDynamic(extent);
    Value size = arith::ConstantIndexOp::create(
        builder, isDynamic ? static_cast<int64_t>(axis) : extent);
    if (isDynamic)
      size = getValueOrCreateCastToIndexLike(
          builder, op.getLoc(), builder.getIndexType(),
          tensor::ExtractOp::create(builder, op.getShape(), size));
    sizes.push_back(isDynamic ? OpFoldResult(size)
                              : builder.getIndexAttr(extent));
    count = arith::MulIOp::create(builder, count, size);
  }
  Value flat = builder.createOrFold<tensor::CollapseShapeOp>(op.getSource(),
                                                             getAllAxes(from));
  cf::AssertOp::create(
      builder,
      arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, count,
                            tensor::DimOp::create(builder, flat, 0)),
      "a reshape must keep the number of elements");
  flat = tensor::CastOp::create(
      builder,
      to.clone(
          {to.hasStaticShape() ? to.getNumElements() : ShapedType::kDynamic}),
      flat);
  rewriter.replaceOpWithNewOp<tensor::ExpandShapeOp>(op, to, flat,
                                                     getAllAxes(to), sizes);
  return success();
}

namespace {
struct DecomposeLeftoversPass
    : PassWrapper<DecomposeLeftoversPass, OperationPass<func::FuncOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(DecomposeLeftoversPass)

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<affine::AffineDialect, cf::ControlFlowDialect,
                    linalg::LinalgDialect, math::MathDialect>();
  }

  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add(lowerPack).add(lowerUnpack).add(lowerSoftmax);
    patterns.add(lowerScalar).add(lowerReshape);
    (void)applyPatternsGreedily(getOperation(), std::move(patterns));
  }
};
} // namespace

std::unique_ptr<Pass> conv::createDecomposeLeftoversPass() {
  return std::make_unique<DecomposeLeftoversPass>();
}
