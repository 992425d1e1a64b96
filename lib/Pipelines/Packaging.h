//===- Packaging.h - From host functions to a manifest ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_PIPELINES_PACKAGING_H
#define CONV_LIB_PIPELINES_PACKAGING_H

#include "conv/Runtime/Package.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::conv {

/// What a function does with one of its memref arguments.
struct ArgumentUse {
  runtime::Role role = runtime::Role::In;
  /// The argument or result that may be the same memory; results are numbered
  /// after the arguments.
  std::optional<unsigned> mayAlias;
};

/// Rewrites packs, reshapes and the like into ops of which plain kernels and
/// views can be made.
std::unique_ptr<Pass> createDecomposeLeftoversPass();

/// Asserts the bounds of the dynamic slices of `function`, and spells out the
/// strides of its dynamic reshapes.
void resolveDynamicViews(func::FuncOp function);

/// Copies each result of `function` that is not an allocation of its own into
/// one, so that the caller can provide its memory.
void giveResultsOwnBuffers(func::FuncOp function);

/// Copies what each load of `function` reads into a buffer that nothing else
/// uses, unless it is in one, so that a kernel may load it later.
void isolateLoads(func::FuncOp function);

/// Moves loads, after `isolateLoads`, into the lowered kernels that take their
/// values.
std::unique_ptr<Pass> createSinkLoadsPass();

/// One entry for each argument. Launches hide their effects, so this reads a
/// function whose convolutions are not yet lowered.
SmallVector<ArgumentUse> analyzeArguments(func::FuncOp function);

/// Marks each convolution whose filter is part of a constant global, or of an
/// argument that is only read and has `conv.constant`. With `allArguments`, any
/// such argument counts.
void markConstantFilters(func::FuncOp function, bool allArguments,
                         SymbolTable &symbols);

/// Appends to `package` the function that makes the launches of `function`,
/// and the constants that they read.
LogicalResult addToPackage(func::FuncOp function, ArrayRef<ArgumentUse> uses,
                           int64_t alignment, SymbolTable &symbols,
                           runtime::Package &package);

} // namespace mlir::conv

#endif // CONV_LIB_PIPELINES_PACKAGING_H
