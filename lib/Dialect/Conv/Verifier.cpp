//===- Verifier.cpp - Checks on operands and the epilogue -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "conv/Dialect/Conv/ConvOps.h"

#include "conv/Dialect/Conv/ZeroPoints.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace mlir::conv;

/// `getSpec` pairs these lists up, so their lengths are checked ahead of it.
static LogicalResult verifyWindowLists(Operation *op) {
  auto length = [&](StringRef name) {
    return op->getAttrOfType<DenseI64ArrayAttr>(name).size();
  };
  for (StringRef name : {"dilations", "pad_low", "pad_high"})
    if (length(name) != length("strides"))
      return op->emitOpError()
             << "has " << length("strides") << " strides, but " << length(name)
             << " entries in " << name;
  return success();
}

static LogicalResult verifyStrides(Operation *op, MemRefType type) {
  auto [strides, offset] = type.getStridesAndOffset();
  std::optional<int64_t> last = ShapedType::isStatic(offset) ? offset : 0;
  for (auto [stride, extent] : llvm::zip(strides, type.getShape())) {
    if (ShapedType::isDynamic(stride))
      continue;
    if (stride < 0)
      return op->emitOpError() << "has an operand of " << type
                               << "; strides must not be negative";
    if (last && ShapedType::isStatic(extent))
      last =
          llvm::checkedMulAdd(stride, std::max<int64_t>(extent - 1, 1), *last);
  }
  if (!last || *last < 0 ||
      *last >= kMaxTensorBytes / (type.getElementTypeBitWidth() / 8))
    return op->emitOpError()
           << "has an operand of " << type << "; a tensor may span up to "
           << kMaxTensorBytes << " bytes";
  return success();
}

static LogicalResult verifyOperandKinds(ConvOpInterface op) {
  for (Type type : op->getOperandTypes()) {
    if (isa<ShapedType>(type) && isa<TensorType>(type) != op.isOnTensors())
      return op.emitOpError()
             << "mixes " << type << " with " << op.getInit().getType()
             << "; operands are all tensors or all memrefs";
    if (auto memref = dyn_cast<MemRefType>(type);
        memref && failed(verifyStrides(op, memref)))
      return failure();
  }
  if (op.isOnTensors() &&
      (op.getAsyncToken() || !op.getAsyncDependencies().empty()))
    return op.emitOpError("is async on tensors; tokens order memrefs only");
  if (op->getNumResults() != (op.isOnTensors() || op.getAsyncToken() ? 1 : 0))
    return op.emitOpError()
           << "has " << op->getNumResults()
           << " results; it returns a tensor, a token or nothing";
  return success();
}

static LogicalResult verifyZeroPoints(ConvOpInterface op) {
  if ((op.getInputZeroPoint() || op.getWeightZeroPoint()) &&
      !op.getAccumulatorType().isInteger())
    return op.emitOpError()
           << "has a zero point, but its inputs hold "
           << op.getLhs().getType().getElementType() << "; zero points need i8";
  for (auto [zeroPoint, isUnsigned] :
       {std::pair<Value, bool>(op.getInputZeroPoint(),
                               op.getSpec().inputUnsigned),
        std::pair<Value, bool>(op.getWeightZeroPoint(),
                               op.getSpec().weightUnsigned)}) {
    ByteRange range(isUnsigned);
    std::optional<int64_t> value =
        zeroPoint ? getConstantIntValue(zeroPoint) : std::nullopt;
    if (value && !range.contains(*value))
      return op.emitOpError()
             << "has a zero point of " << *value << "; for "
             << (isUnsigned ? "u8" : "i8") << " it must be " << range.str();
  }
  return success();
}

static LogicalResult verifyEpilogueOperands(ConvOpInterface op) {
  OperandRange operands = op.getEpilogueOperands();
  SmallVector<AffineMap> maps = op.getEpilogueIndexing();
  if (operands.size() > kMaxEpilogueOperands)
    return op.emitOpError()
           << "has " << operands.size() << " epilogue operands; the limit is "
           << kMaxEpilogueOperands;
  if (maps.size() != operands.size())
    return op.emitOpError()
           << "has " << operands.size() << " epilogue operands, but "
           << maps.size() << " maps";
  ShapedType result = op.getInit().getType();
  for (auto [index, operand, map] : llvm::enumerate(operands, maps)) {
    auto type = cast<ShapedType>(operand.getType());
    auto error = [&] {
      return op.emitOpError() << "epilogue operand " << index << " is " << type;
    };
    if (!isStorableElement(type.getElementType()))
      return error()
             << "; its elements need an input's type, f64, i16, i32 or i64";
    if (!map.isProjectedPermutation() || map.getNumDims() != result.getRank())
      return error() << " with map " << AffineMapAttr::get(map)
                     << "; it needs a projected permutation of the result's "
                     << result.getRank() << " axes";
    if (failed(verifyCompatibleShape(
            applyPermutationMap(map, result.getShape()), type.getShape())))
      return error() << ", which does not match " << result << " through "
                     << AffineMapAttr::get(map);
  }
  return success();
}

static LogicalResult verifyWorkspace(ConvOpInterface op) {
  if (!op.getWorkspace())
    return success();
  ShapedType type = op.getWorkspace().getType();
  if (auto memref = dyn_cast<MemRefType>(type);
      memref && !(memref.isStrided() && memref.isLastDimUnitStride()))
    return op.emitOpError()
           << "has a workspace of " << type << "; it must be contiguous";
  PlanAttr plan = op.getPlanAttr();
  if (plan && type.hasStaticShape() && type.getDimSize(0) < plan.getWorkspace())
    return op.emitOpError()
           << "has a workspace of " << type.getDimSize(0)
           << " bytes, but its plan needs " << plan.getWorkspace();
  return success();
}

LogicalResult conv::detail::verifyConv(ConvOpInterface op) {
  if (failed(verifyWindowLists(op)))
    return failure();
  if (auto reason =
          whyInvalid(op.getDirection(), op.getSpec(), op.getTensorTypes()))
    return op.emitOpError() << "is invalid: " << *reason;
  return success(
      succeeded(verifyEpilogueOperands(op)) && succeeded(verifyWorkspace(op)) &&
      succeeded(verifyOperandKinds(op)) && succeeded(verifyZeroPoints(op)));
}

static bool isScalar(Type type) {
  return isStorableElement(type) ||
         (type.isSignlessInteger() && type.getIntOrFloatBitWidth() <= 64 &&
          type.getIntOrFloatBitWidth() > 0);
}

bool conv::isEpilogueOp(Operation *op) {
  if (isa<RescaleOp, FixedPointOp>(op))
    return true;
  return isa_and_present<arith::ArithDialect, math::MathDialect>(
             op->getDialect()) &&
         llvm::all_of(op->getOperandTypes(), isScalar) &&
         llvm::all_of(op->getResultTypes(), isScalar);
}

static LogicalResult verifyPlainCast(ConvOpInterface op) {
  if (!op.getEpilogueOperands().empty())
    return op.emitOpError("has epilogue operands, but no epilogue");
  Type element = op.getInit().getType().getElementType();
  if (element.isInteger() != op.getAccumulatorType().isInteger())
    return op.emitOpError() << "accumulates in " << op.getAccumulatorType()
                            << "; it needs an epilogue to store " << element;
  return success();
}

LogicalResult conv::detail::verifyEpilogue(ConvOpInterface op) {
  if (op.getEpilogue().empty())
    return verifyPlainCast(op);
  Block &body = op.getEpilogue().front();
  SmallVector<Type> expected = {op.getAccumulatorType()};
  for (Value operand : op.getEpilogueOperands())
    expected.push_back(getElementTypeOrSelf(operand));
  if (!llvm::equal(body.getArgumentTypes(), expected))
    return op.emitOpError()
           << "has an epilogue that takes (" << body.getArgumentTypes()
           << "); the accumulator and the operands give (" << expected << ")";
  auto yield = body.empty() ? YieldOp() : dyn_cast<YieldOp>(body.back());
  if (!yield)
    return op.emitOpError("has an epilogue that does not end with conv.yield");
  Type element = op.getInit().getType().getElementType();
  if (yield.getValue().getType() != element)
    return yield.emitOpError() << "yields " << yield.getValue().getType()
                               << ", but the result holds " << element;
  if (size_t count = body.getOperations().size() - 1; count > kMaxEpilogueOps)
    return op.emitOpError() << "has an epilogue of " << count
                            << " ops; the limit is " << kMaxEpilogueOps;
  for (Operation &inner : body.without_terminator())
    if (!isEpilogueOp(&inner))
      return inner.emitOpError("is in an epilogue, which takes arith and math "
                               "ops on scalars of up to 64 bits");
  return success();
}
