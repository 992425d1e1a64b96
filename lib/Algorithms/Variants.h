//===- Variants.h - The kernels that serve each size ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_ALGORITHMS_VARIANTS_H
#define CONV_LIB_ALGORITHMS_VARIANTS_H

#include "conv/Algorithms/Solver.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::conv {

/// A valid configuration, and the sizes that it serves.
struct Variant {
  std::unique_ptr<Problem> problem;
  const Solver *solver = nullptr;
  StringRef config;
  Work work;
};

/// Replaces an op with the launches of the first of its `variants` that serves
/// the sizes at hand. The last must not be guarded.
///
/// Dynamic extents would need 64-bit indices throughout, which are slow to run
/// and to compile. So unless the typical tensors are that large, the variants
/// have 32-bit ones, and a small kernel takes the sizes that need more.
void replaceWithLaunches(MutableArrayRef<Variant> variants,
                         PatternRewriter &rewriter);

} // namespace mlir::conv

#endif // CONV_LIB_ALGORITHMS_VARIANTS_H
