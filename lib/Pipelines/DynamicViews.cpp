//===- DynamicViews.cpp - Slices and reshapes with dynamic sizes ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Packaging.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

using namespace mlir;
using namespace mlir::conv;

/// Upstream's `expand-strided-metadata` crashes where one axis is split into
/// several dynamic ones.
static void replaceWithStrides(memref::ExpandShapeOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  auto source = memref::ExtractStridedMetadataOp::create(builder, op.getSrc());
  SmallVector<OpFoldResult> sizes = op.getMixedOutputShape();
  auto [knownStrides, knownOffset] = op.getResultType().getStridesAndOffset();
  // The type and the operands must agree on what is static.
  auto choose = [&](int64_t known, Value computed) {
    return ShapedType::isStatic(known) ? builder.getIndexAttr(known)
                                       : OpFoldResult(computed);
  };
  SmallVector<OpFoldResult> strides(sizes.size());
  for (auto [group, innermost] :
       llvm::zip_equal(op.getReassociationIndices(), source.getStrides())) {
    Value stride = innermost;
    for (int64_t axis : llvm::reverse(group)) {
      Value size =
          getValueOrCreateConstantIndexOp(builder, op.getLoc(), sizes[axis]);
      sizes[axis] = choose(op.getResultType().getDimSize(axis), size);
      strides[axis] = choose(knownStrides[axis], stride);
      stride = arith::MulIOp::create(builder, stride, size);
    }
  }
  op.replaceAllUsesWith(memref::ReinterpretCastOp::create(
                            builder, op.getResultType(), source.getBaseBuffer(),
                            choose(knownOffset, source.getOffset()), sizes,
                            strides)
                            .getResult());
  op.erase();
}

static void assertBounds(memref::SubViewOp op) {
  OpBuilder builder(op);
  Location loc = op.getLoc();
  AffineExpr offset, size, step, extent;
  bindSymbols(op.getContext(), offset, size, step, extent);
  // An empty slice may start at the end.
  auto slack = AffineMap::get(
      0, 4, {offset, size, extent - 1 - offset - (size - 1) * step},
      op.getContext());
  for (auto [axis, range] :
       llvm::enumerate(getOrCreateRanges(op, builder, loc))) {
    OpFoldResult least = affine::makeComposedFoldedAffineMin(
        builder, loc, slack,
        {range.offset, range.size, range.stride,
         memref::getMixedSize(builder, loc, op.getSource(),
                              static_cast<int64_t>(axis))});
    if (getConstantIntValue(least).value_or(-1) >= 0)
      continue;
    Value holds = arith::CmpIOp::create(
        builder, loc, arith::CmpIPredicate::sge,
        getValueOrCreateConstantIndexOp(builder, loc, least),
        arith::ConstantIndexOp::create(builder, loc, 0));
    cf::AssertOp::create(builder, loc, holds,
                         "a slice or a pad must lie within its buffer");
  }
}

void conv::resolveDynamicViews(func::FuncOp function) {
  function.getContext()
      ->loadDialect<affine::AffineDialect, cf::ControlFlowDialect>();
  for (Operation &op : llvm::make_early_inc_range(function.front())) {
    if (auto slice = dyn_cast<memref::SubViewOp>(op);
        slice &&
        (op.getNumOperands() > 1 || !slice.getSourceType().hasStaticShape()))
      assertBounds(slice);
    if (auto split = dyn_cast<memref::ExpandShapeOp>(op);
        split && split.getResultType().getNumDynamicDims() >
                     split.getSrcType().getNumDynamicDims())
      replaceWithStrides(split);
  }
}
