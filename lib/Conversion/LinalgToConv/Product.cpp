//===- Product.cpp - The body of a convolution ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Product.h"

#include "Elementwise.h"
#include "conv/Dialect/Conv/ZeroPoints.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::conv;
using llvm::createStringError;

static OpOperand *findOperand(linalg::LinalgOp op, Value inner) {
  auto argument = dyn_cast<BlockArgument>(inner);
  if (!argument || argument.getOwner() != op.getBlock())
    return nullptr;
  return op.getOpOperandsMatchingBBargs()[argument.getArgNumber()];
}

static OpFoldResult matchZeroPoint(linalg::LinalgOp op, Value inner) {
  auto widened = inner.getDefiningOp<arith::ExtSIOp>();
  OpOperand *operand = findOperand(op, widened ? widened.getIn() : inner);
  OpFoldResult value =
      operand ? getUniformElement(operand->get()) : getAsOpFoldResult(inner);
  if (!value || (operand && op.isDpsInit(operand)))
    return nullptr;
  if (std::optional<int64_t> constant = getConstantIntValue(value))
    return llvm::isInt<32>(*constant)
               ? Builder(op).getI32IntegerAttr(static_cast<int32_t>(*constant))
               : OpFoldResult();
  auto scalar = dyn_cast<Value>(value);
  return scalar && scalar.getType().isSignlessInteger(32) &&
                 scalar.getParentBlock() != op.getBlock()
             ? value
             : nullptr;
}

/// A conv op cannot hold i32 inputs, so their widening is absorbed at once.
static void skipIntegerWidening(Factor &factor) {
  std::optional<Elementwise> producer =
      matchElementwise(factor.tensor.getDefiningOp());
  Operation *cast = producer ? producer->yielded.getDefiningOp() : nullptr;
  if (!isa_and_present<arith::ExtSIOp, arith::ExtUIOp>(cast) ||
      (factor.isUnsigned && isa<arith::ExtSIOp>(cast)))
    return;
  Value narrow = producer->getAlignedTensor(cast->getOperand(0));
  if (!narrow || !getElementTypeOrSelf(narrow).isInteger(8))
    return;
  factor.tensor = narrow;
  factor.isUnsigned = isa<arith::ExtUIOp>(cast);
}

/// Linalg takes any i32. One that the host knows is checked at the launch.
static llvm::Error checkZeroPoint(const Factor &factor) {
  if (!factor.zeroPoint)
    return llvm::Error::success();
  ByteRange range(factor.isUnsigned);
  if (std::optional<int64_t> constant = getConstantIntValue(factor.zeroPoint);
      constant && !range.contains(*constant))
    return createStringError(
        llvm::formatv("a zero point is {0}; a conv op needs one {1}", *constant,
                      range.str()));
  if (auto value = dyn_cast<Value>(factor.zeroPoint);
      value && isLoaded(value) && !range.alwaysContains(value))
    return createStringError(
        llvm::formatv("a loaded zero point might not be {0}; widen it from a "
                      "byte, or clamp it",
                      range.str()));
  return llvm::Error::success();
}

static llvm::Expected<Factor> matchFactor(linalg::LinalgOp op, Value value) {
  Factor factor;
  if (auto difference = value.getDefiningOp<arith::SubIOp>()) {
    factor.zeroPoint = matchZeroPoint(op, difference.getRhs());
    if (!factor.zeroPoint)
      return createStringError("a zero point is neither a constant nor one i32 "
                               "for the whole tensor");
    value = difference.getLhs();
  }
  if (Operation *cast = value.getDefiningOp();
      isa_and_present<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>(cast)) {
    factor.isUnsigned = isa<arith::ExtUIOp>(cast);
    value = cast->getOperand(0);
  }
  factor.operand = findOperand(op, value);
  if (Operation *other = value.getDefiningOp())
    return createStringError(llvm::formatv(
        "a factor comes from '{0}', not from an input that is at most widened",
        other->getName()));
  if (!factor.operand || op.isDpsInit(factor.operand) ||
      !isa<ShapedType>(factor.operand->get().getType()))
    return createStringError("a factor is not an element of an input");
  factor.tensor = factor.operand->get();
  skipIntegerWidening(factor);
  if (llvm::Error error = checkZeroPoint(factor))
    return error;
  return factor;
}

/// The op whose first two operands are multiplied and added to the result.
static Operation *findMultiplication(linalg::LinalgOp op) {
  Operation *sum =
      op.getBlock()->getTerminator()->getOperand(0).getDefiningOp();
  auto isResult = [&](Value value) {
    return findOperand(op, value) == op.getDpsInitOperand(0);
  };
  if (auto fused = dyn_cast_if_present<math::FmaOp>(sum))
    return isResult(fused.getC()) ? sum : nullptr;
  if (!isa_and_present<arith::AddFOp, arith::AddIOp>(sum) ||
      llvm::none_of(sum->getOperands(), isResult))
    return nullptr;
  Operation *term =
      sum->getOperand(isResult(sum->getOperand(0)) ? 1 : 0).getDefiningOp();
  return isa_and_present<arith::MulFOp, arith::MulIOp>(term) ? term : nullptr;
}

llvm::Expected<std::array<Factor, 2>> conv::matchProduct(linalg::LinalgOp op) {
  Operation *multiplication = findMultiplication(op);
  if (!multiplication ||
      !llvm::all_of(op.getBlock()->without_terminator(), [](Operation &inner) {
        return isMemoryEffectFree(&inner);
      }))
    return createStringError(
        "the body does not just add a product to the result");
  std::array<Factor, 2> factors;
  for (auto [factor, value] : llvm::zip(factors, multiplication->getOperands()))
    if (llvm::Error error = matchFactor(op, value).moveInto(factor))
      return error;
  if (factors[0].operand == factors[1].operand)
    return createStringError("the body multiplies an input by itself");
  if (factors[0].operand->getOperandNumber() >
      factors[1].operand->getOperandNumber())
    std::swap(factors[0], factors[1]);
  return factors;
}
