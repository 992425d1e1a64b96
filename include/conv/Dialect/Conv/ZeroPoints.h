//===- ZeroPoints.h - The range of a zero point -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_DIALECT_CONV_ZEROPOINTS_H
#define CONV_DIALECT_CONV_ZEROPOINTS_H

#include "mlir/IR/Value.h"

#include <string>

namespace mlir::conv {

/// The values of a byte. Padding reads as the zero point, so that must be one.
struct ByteRange {
  explicit ByteRange(bool isUnsigned)
      : least(isUnsigned ? 0 : INT8_MIN), greatest(least + UINT8_MAX) {}

  bool contains(int64_t value) const {
    return value >= least && value <= greatest;
  }
  /// Whether the ops that compute the i32 `value` can give nothing else.
  bool alwaysContains(Value value) const;
  /// Such as "from 0 to 255".
  std::string str() const;

  int64_t least, greatest;
};

/// Whether `value` is computed from an element of a tensor or a memref.
bool isLoaded(Value value);

} // namespace mlir::conv

#endif // CONV_DIALECT_CONV_ZEROPOINTS_H
