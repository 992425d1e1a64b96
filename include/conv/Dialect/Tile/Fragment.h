//===- Fragment.h - How lanes hold a product's tiles ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_DIALECT_TILE_FRAGMENT_H
#define CONV_DIALECT_TILE_FRAGMENT_H

#include "conv/Dialect/Tile/Index.h"
#include "conv/Target/Target.h"

namespace mlir::conv::tile {

/// The operands of a product: rows x depth, and columns x depth.
enum Side : uint8_t { Lhs, Rhs };

/// The lane layouts of one product instruction, which is all that tells the
/// units apart above the back ends.
///
/// A lane holds a few rows of each operand and one of `depthGroups` parts of
/// their depth. Which positions of the depth those are does not matter while
/// both operands agree, so a lane can read adjacent ones.
struct Fragment {
  /// `columns` is the width of an instruction that has a choice of widths.
  Fragment(const Product &product, int columns);

  Unit unit;
  /// The lanes that share one instruction.
  int lanes;
  /// The rows and the columns of its result.
  std::array<int, 2> extent;
  std::array<int, 2> rowsPerLane = {1, 1};
  int depthGroups = 1;
  int depthPerLane;

  int getDepth() const { return depthGroups * depthPerLane; }
  int getSumsPerLane() const { return extent[Lhs] * extent[Rhs] / lanes; }
  bool readsLds() const { return unit == Unit::WGMMA; }
  /// How many of a lane's sums are adjacent along `side`.
  int getAdjacentSums(Side side) const;
  /// How many are adjacent when each lane of a wave gives that many.
  int getAdjacentInWave(Side side) const;

  /// The row of an operand that `lane` holds in place `held`.
  Index getRow(Side side, const Index &lane, const Index &held) const;
  Index getDepthGroup(const Index &lane) const;
  /// The row and the column of the sum that `lane` holds in place `held`.
  std::array<Index, 2> getSum(const Index &lane, const Index &held) const;
};

/// The instruction that adds two f16 products and keeps subnormals, or null.
const Product *findF16Dot(const Target &target);
/// Whether a contraction of floats of `type` does two multiply-adds at once.
/// f16 does not, since a single one widens it for free.
inline bool packsProducts(const Target &target, Type type) {
  return target.hasPackedF32 && isa<FloatType>(type) && !type.isF16();
}

} // namespace mlir::conv::tile

#endif // CONV_DIALECT_TILE_FRAGMENT_H
