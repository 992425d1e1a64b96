//===- HostValues.h - Host code as launch-time expressions ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_PIPELINES_HOSTVALUES_H
#define CONV_LIB_PIPELINES_HOSTVALUES_H

#include "conv/Runtime/Expression.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpDefinition.h"

#include <optional>

namespace mlir::conv {

/// Combines two expressions, folding constants and identities.
runtime::Expression combine(runtime::Expression::Kind kind,
                            runtime::Expression left,
                            runtime::Expression right);

/// The distance between neighbouring elements.
int64_t getElementBytes(MemRefType type);

/// Where a memref's elements lie. Offset and strides count elements from the
/// base pointer, which is what a kernel receives.
struct View {
  /// The argument, allocation or global that holds the elements.
  Value root;
  /// From the start of the root to the base pointer.
  runtime::Expression baseBytes = 0;
  runtime::Expression offset = 0;
  std::vector<runtime::Expression> sizes = {}, strides = {};

  /// The row-major view of all of `root`.
  static View getDense(Value root, std::vector<runtime::Expression> sizes);

  /// The bytes from the base pointer to the end of the last element.
  runtime::Expression getSpanBytes() const;
};

/// The integers and memrefs of a host function, as expressions of its size
/// symbols. A boolean is 0 or 1.
class HostValues {
public:
  void bind(Value integer, runtime::Expression value);
  void bind(Value buffer, View view);

  /// Binds the results of `op` if it only computes sizes or views from values
  /// that are bound.
  void evaluate(Operation *op);

  /// Lets later expressions be simpler. Returns whether this was not known.
  bool assumeNotNegative(Value value) {
    return notNegative.insert(value).second;
  }

  /// Null if the value is not known before launch.
  const runtime::Expression *getInteger(Value value) const;
  const View *getView(Value value) const;

private:
  std::optional<std::vector<runtime::Expression>>
  getIntegers(ArrayRef<OpFoldResult> values) const;
  bool evaluateBySign(Operation *op, ArrayRef<runtime::Expression> operands);
  void evaluateArithmetic(Operation *op);
  void evaluateMemRef(Operation *op);

  DenseMap<Value, runtime::Expression> integers;
  DenseMap<Value, View> views;
  DenseSet<Value> notNegative;
};

} // namespace mlir::conv

#endif // CONV_LIB_PIPELINES_HOSTVALUES_H
