//===- ZeroPoints.cpp - The range of a zero point -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "conv/Dialect/Conv/ZeroPoints.h"

#include "mlir/Interfaces/InferIntRangeInterface.h"

using namespace mlir;
using namespace mlir::conv;

/// Front ends take at most five casts and additions from a byte to an i32.
static constexpr int kMaxDepth = 8;

static IntegerValueRange inferRange(Value value, int depth) {
  IntegerValueRange range = IntegerValueRange::getMaxRange(value);
  auto op = value.getDefiningOp<InferIntRangeInterface>();
  auto isInteger = [](Type type) { return type.isIntOrIndex(); };
  if (!op || depth == kMaxDepth ||
      !llvm::all_of(op->getOperandTypes(), isInteger))
    return range;
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return inferRange(operand, depth + 1);
  });
  op.inferResultRangesFromOptional(
      operands, [&](Value result, const IntegerValueRange &inferred) {
        if (result == value && !inferred.isUninitialized())
          range = inferred;
      });
  return range;
}

bool ByteRange::alwaysContains(Value value) const {
  ConstantIntRanges range = inferRange(value, 0).getValue();
  return contains(range.smin().getSExtValue()) &&
         contains(range.smax().getSExtValue());
}

std::string ByteRange::str() const {
  return llvm::formatv("from {0} to {1}", least, greatest);
}

bool conv::isLoaded(Value value) {
  SetVector<Value> sources;
  sources.insert(value);
  for (size_t i = 0; i < sources.size(); ++i) {
    Operation *producer = sources[i].getDefiningOp();
    if (isa_and_present<memref::LoadOp, tensor::ExtractOp>(producer))
      return true;
    if (producer && isa_and_present<arith::ArithDialect, math::MathDialect>(
                        producer->getDialect()))
      sources.insert_range(producer->getOperands());
  }
  return false;
}
