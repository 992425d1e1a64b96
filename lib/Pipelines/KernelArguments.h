//===- KernelArguments.h - Values of the host in a kernel -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_PIPELINES_KERNELARGUMENTS_H
#define CONV_LIB_PIPELINES_KERNELARGUMENTS_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::conv {

/// Whether `op` computes on scalars, as the host and a kernel both can.
bool isScalarArithmetic(Operation *op);

/// Makes values of the host available in a kernel, as arguments of the block in
/// which `device` builds.
struct KernelArguments {
  ImplicitLocOpBuilder host, device;
  /// What the launch must pass for the new arguments.
  SmallVector<Value> operands = {};
  /// What stands for each value in the kernel.
  IRMapping passed = {};

  Value pass(Value value);

private:
  Value add(Value operand);
  Value passBuffer(Value buffer, MemRefType type);
};

} // namespace mlir::conv

#endif // CONV_LIB_PIPELINES_KERNELARGUMENTS_H
