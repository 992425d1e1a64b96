//===- KernelArguments.cpp - Values of the host in a kernel ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "KernelArguments.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::conv;

bool conv::isScalarArithmetic(Operation *op) {
  return isa_and_present<arith::ArithDialect, math::MathDialect>(
             op->getDialect()) &&
         llvm::all_of(op->getOperandTypes(), [](Type type) {
           return type.isSignlessIntOrIndexOrFloat();
         });
}

Value KernelArguments::pass(Value value) {
  if (passed.contains(value))
    return passed.lookup(value);
  Type type = value.getType();
  Operation *producer = value.getDefiningOp();
  // A launch takes no scalar but an i32, so the kernel computes the others.
  if (matchPattern(value, m_Constant()) ||
      (producer && isScalarArithmetic(producer) && !type.isIndex() &&
       !type.isInteger(32))) {
    for (Value operand : producer->getOperands())
      pass(operand);
    device.clone(*producer, passed);
  } else if (auto buffer = dyn_cast<MemRefType>(type)) {
    passed.map(value, passBuffer(value, buffer));
  } else if (type.isIndex()) {
    Value narrow = arith::IndexCastOp::create(host, host.getI32Type(), value);
    passed.map(value, arith::IndexCastOp::create(device, type, add(narrow)));
  } else {
    passed.map(value, add(value));
  }
  return passed.lookup(value);
}

Value KernelArguments::add(Value operand) {
  operands.push_back(operand);
  return device.getBlock()->addArgument(operand.getType(), device.getLoc());
}

/// A bare pointer has no sizes, so the dynamic ones travel beside it.
Value KernelArguments::passBuffer(Value buffer, MemRefType type) {
  auto parts = memref::ExtractStridedMetadataOp::create(host, buffer);
  auto passEach = [&](ArrayRef<int64_t> known, ValueRange values) {
    SmallVector<OpFoldResult> results;
    for (auto [constant, value] : llvm::zip_equal(known, values))
      results.push_back(ShapedType::isDynamic(constant)
                            ? OpFoldResult(pass(value))
                            : device.getIndexAttr(constant));
    return results;
  };
  auto [strides, offset] = type.getStridesAndOffset();
  Value base = add(parts.getBaseBuffer());
  OpFoldResult start = passEach(offset, parts.getOffset()).front();
  SmallVector<OpFoldResult> sizes = passEach(type.getShape(), parts.getSizes());
  return memref::ReinterpretCastOp::create(
      device, type, base, start, sizes, passEach(strides, parts.getStrides()));
}
