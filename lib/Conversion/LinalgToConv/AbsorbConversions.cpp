//===- AbsorbConversions.cpp - Inputs in their narrow types ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Absorb.h"
#include "EpilogueComposer.h"
#include "conv/Dialect/Conv/ZeroPoints.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::conv;

/// The tensor to whose elements a linalg op applies an op that `accepts` likes.
static Value findUnarySource(Value tensor,
                             function_ref<bool(Operation *)> accepts) {
  std::optional<Elementwise> producer =
      matchElementwise(tensor.getDefiningOp());
  Operation *inner = producer ? producer->yielded.getDefiningOp() : nullptr;
  return inner && accepts(inner)
             ? producer->getAlignedTensor(inner->getOperand(0))
             : nullptr;
}

LogicalResult conv::absorbWidening(ConvOpInterface op,
                                   PatternRewriter &rewriter) {
  Draft draft = Draft::of(op);
  for (Role role : draft.getInputRoles()) {
    Value &input = draft.getTensor(role);
    input = findUnarySource(input, llvm::IsaPred<arith::ExtFOp>);
    if (!input)
      return failure();
  }
  if (draft.settle())
    return failure();
  draft.replace(rewriter, op);
  return success();
}

LogicalResult conv::absorbSignShift(ConvOpInterface op,
                                    PatternRewriter &rewriter) {
  constexpr int64_t kShift = 128;
  Draft draft = Draft::of(op);
  for (Role role : draft.getInputRoles()) {
    Value source = findUnarySource(draft.getTensor(role), [](Operation *inner) {
      return isa<arith::AddIOp, arith::SubIOp, arith::XOrIOp>(inner) &&
             getConstantIntValue(inner->getOperand(1)) == -kShift;
    });
    if (!source || draft.isUnsigned(role))
      continue;
    draft.getTensor(role) = source;
    draft.isUnsigned(role) = true;
    if (draft.settle())
      return failure();
    Value &zeroPoint = draft.getZeroPoint(role);
    Value shift =
        arith::ConstantIntOp::create(rewriter, op.getLoc(), kShift, 32);
    zeroPoint = zeroPoint ? rewriter.createOrFold<arith::AddIOp>(
                                op.getLoc(), zeroPoint, shift)
                          : shift;
    draft.replace(rewriter, op);
    return success();
  }
  return failure();
}

namespace {
/// A scalar in the body of an elementwise op.
struct Term {
  Elementwise owner;
  Value inner;
};

/// A float tensor as `(bytes - zeroPoint) * scales`.
struct Dequantization {
  Value bytes;
  bool isUnsigned = false;
  std::optional<Term> zeroPoint;
  SmallVector<Term> scales;
};
} // namespace

/// Follows the first operand of each op, across linalg ops, back to the bytes.
static std::optional<Dequantization> matchDequantization(Value tensor) {
  Dequantization match;
  bool isWidened = false;
  while (std::optional<Elementwise> producer =
             matchElementwise(tensor.getDefiningOp())) {
    Value value = producer->yielded;
    while (!producer->findInput(value)) {
      Operation *inner = value.getDefiningOp();
      bool isLast = inner->getNumOperands() == 1 &&
                    inner->getOperand(0).getType().isInteger(8);
      if (isa<arith::MulFOp>(inner) && !match.zeroPoint &&
          value.getType().isF32())
        match.scales.push_back({*producer, inner->getOperand(1)});
      else if (isa<arith::SubFOp, arith::SubIOp>(inner) && !match.zeroPoint &&
               value.getType().getIntOrFloatBitWidth() >= 16)
        match.zeroPoint = {*producer, inner->getOperand(1)};
      else if (isLast && isa<arith::UIToFPOp, arith::ExtUIOp>(inner))
        match.isUnsigned = true;
      else if (!isa<arith::SIToFPOp, arith::ExtSIOp>(inner))
        return std::nullopt;
      isWidened = isLast;
      value = inner->getOperand(0);
    }
    tensor = producer->getAlignedTensor(value);
    if (!tensor || isWidened)
      break;
  }
  match.bytes = tensor;
  return tensor && isWidened ? std::optional(match) : std::nullopt;
}

/// The value of an integer constant, or of a small and whole float one.
static std::optional<int64_t> getWholeConstant(Value value) {
  std::optional<int64_t> number = getConstantIntValue(value);
  if (FloatAttr real; matchPattern(value, m_Constant(&real)) &&
                      real.getValue().isInteger() &&
                      std::abs(real.getValueAsDouble()) <= UINT8_MAX)
    number = static_cast<int64_t>(real.getValueAsDouble());
  return number;
}

/// How many products one sum has at most; infinite if that is dynamic.
static double countTerms(ConvOpInterface op) {
  Role role = getRhsRole(op.getDirection());
  char kept = op.getDirection() == Direction::BackwardData ? 'c' : 'k';
  ConvSpec spec = op.getSpec();
  double terms = 1;
  for (char letter : spec.layouts[role]) {
    int64_t extent = spec.getExtent(role, op.getRhs().getType().getShape(),
                                    static_cast<Axis>(letter));
    if (letter != kept && letter != 'g')
      terms *= ShapedType::isDynamic(extent)
                   ? std::numeric_limits<double>::infinity()
                   : static_cast<double>(extent);
  }
  return terms;
}

LogicalResult conv::absorbDequantization(ConvOpInterface op,
                                         PatternRewriter &rewriter) {
  if (!op.getLhs().getType().getElementType().isF32())
    return failure();
  Draft draft = Draft::of(op);
  PerRole<Dequantization> inputs;
  for (Role role : draft.getInputRoles()) {
    std::optional<Dequantization> match =
        matchDequantization(draft.getTensor(role));
    if (!match)
      return failure();
    inputs[role] = *match;
    draft.getTensor(role) = match->bytes;
    draft.isUnsigned(role) = match->isUnsigned;
  }

  // A scale that varies along a summed axis cannot be indexed, so `finish`
  // fails.
  EpilogueComposer composer(op, draft);
  OpBuilder &builder = composer.getBuilder();
  Value sum = arith::SIToFPOp::create(
      builder, op.getLoc(), builder.getF32Type(), composer.getAccumulator());
  PerRole<int64_t> zeroPoints;
  double largestSum = countTerms(op);
  for (Role role : draft.getInputRoles()) {
    Axes axes = composer.getSpace().getAxes(role, draft.spec.layouts[role]);
    auto emit = [&](const Term &term) {
      return composer.apply(term.owner, term.inner, axes);
    };
    for (const Term &scale : inputs[role].scales)
      sum = arith::MulFOp::create(builder, op.getLoc(), sum, emit(scale));
    const std::optional<Term> &term = inputs[role].zeroPoint;
    std::optional<int64_t> zeroPoint = term ? getWholeConstant(emit(*term)) : 0;
    ByteRange range(inputs[role].isUnsigned);
    if (!zeroPoint || !range.contains(*zeroPoint))
      return failure();
    zeroPoints[role] = *zeroPoint;
    largestSum *= static_cast<double>(
        std::max(*zeroPoint - range.least, range.greatest - *zeroPoint));
  }
  if (largestSum > INT32_MAX ||
      failed(composer.finish(composer.applyOldEpilogue(sum))) || draft.settle())
    return failure();
  for (Role role : draft.getInputRoles())
    draft.getZeroPoint(role) = arith::ConstantIntOp::create(
        rewriter, op.getLoc(), zeroPoints[role], 32);
  rewriter.replaceOp(op, composer.create(rewriter));
  return success();
}
