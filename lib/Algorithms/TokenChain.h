//===- TokenChain.h - The launches of an async op ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_ALGORITHMS_TOKENCHAIN_H
#define CONV_LIB_ALGORITHMS_TOKENCHAIN_H

#include "conv/Dialect/Conv/ConvOps.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::conv {

/// Makes the launches from `first` up to `op` one chain that starts at the
/// tokens of `op`, and replaces `op` with its end.
///
/// Upstream's lowering of tokens to streams cannot follow one through a branch.
/// So every variant is launched, and one that is not picked gets a single
/// workgroup that returns at once.
void replaceWithTokenChain(Block::iterator first, ConvOpInterface op,
                           RewriterBase &rewriter);

} // namespace mlir::conv

#endif // CONV_LIB_ALGORITHMS_TOKENCHAIN_H
