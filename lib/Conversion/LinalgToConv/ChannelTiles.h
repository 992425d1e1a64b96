//===- ChannelTiles.h - Channels that are split into tiles ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_CONVERSION_LINALGTOCONV_CHANNELTILES_H
#define CONV_LIB_CONVERSION_LINALGTOCONV_CHANNELTILES_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::conv {

/// Two loops that run over one logical axis, as those of `NCHWc` do.
struct TiledLoop {
  unsigned outer, inner;
};

/// The tiled channel loops of an op with the loops of a convolution. Empty if a
/// layout can name them as they are.
SmallVector<TiledLoop> findChannelTiles(linalg::LinalgOp op);

/// Builds the op that has one loop for each of `loops`, on unpacked operands.
/// Null, with nothing built, unless the tiles are each operand's last axes.
linalg::GenericOp createUntiled(OpBuilder &builder, linalg::LinalgOp op,
                                ArrayRef<TiledLoop> loops);

/// Replaces `op` with a pack of `untiled`, which `createUntiled` gave for it.
void replaceWithPack(PatternRewriter &rewriter, linalg::LinalgOp op,
                     ArrayRef<TiledLoop> loops, linalg::GenericOp untiled);

/// Moves `op` ahead of a pad or an elementwise op, or cancels it with a pack.
LogicalResult hoistUnpack(linalg::UnPackOp op, PatternRewriter &rewriter);

} // namespace mlir::conv

#endif // CONV_LIB_CONVERSION_LINALGTOCONV_CHANNELTILES_H
