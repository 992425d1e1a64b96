//===- Placement.h - The memory that each pointer gets ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_PIPELINES_PLACEMENT_H
#define CONV_LIB_PIPELINES_PLACEMENT_H

#include "HostValues.h"
#include "conv/Runtime/Package.h"

namespace mlir::conv {

/// An argument of a launch. Which roots are buffers of the caller is known only
/// at the return, so launches first hold views.
struct PendingPointer {
  size_t launch, argument;
  View view;
};

/// What is known of the roots of a function's views.
struct Roots {
  const HostValues &values;
  SymbolTable &globals;
  /// Those that are arguments and results, with their buffers' numbers.
  const DenseMap<Value, size_t> &buffers;
  /// What the kernels assume of the caller's addresses.
  int64_t alignment;
};

/// Sets the arguments that `pointers` stand for. Adds to `function` the
/// workspaces that hold its temporaries, and to `package` its constants. Throws
/// `runtime::Error`.
void placePointers(ArrayRef<PendingPointer> pointers, const Roots &roots,
                   runtime::Function &function, runtime::Package &package);

} // namespace mlir::conv

#endif // CONV_LIB_PIPELINES_PLACEMENT_H
