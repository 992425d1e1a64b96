//===- Contraction.h - The products of a tile.contract ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_CONVERSION_TILETOGPU_CONTRACTION_H
#define CONV_LIB_CONVERSION_TILETOGPU_CONTRACTION_H

#include "Registers.h"
#include "conv/Dialect/Tile/TileOps.h"

namespace mlir::conv::tile {

/// Lists the products of a contraction, and pairs them for instructions that do
/// two at once.
class Contraction {
public:
  /// The places of one product's operands and sum in their tiles.
  struct Term {
    int64_t lhs, rhs, sum;
    auto operator<=>(const Term &) const = default;
  };
  using Pair = std::pair<Term, std::optional<Term>>;

  Contraction(ContractOp op, const Registers &lhs, const Registers &rhs);

  /// The axis whose neighbours have sums of their own, and need the fewest
  /// moves to lie in pairs of registers, if that saves instructions.
  std::optional<size_t> findPackedAxis() const;
  /// Each product, with its neighbour along `axis` if they form a pair. Those
  /// must have one sum if they `shareSums`, and else two.
  std::vector<Pair> pairUp(std::optional<size_t> axis, bool shareSums) const;

private:
  bool exists(const Term &term) const {
    return lhs.elements[term.lhs].chunk && rhs.elements[term.rhs].chunk;
  }

  const Registers &lhs, &rhs;
  SmallVector<int64_t> extents, strides;
  /// In row-major order.
  std::vector<Term> terms;
};

} // namespace mlir::conv::tile

#endif // CONV_LIB_CONVERSION_TILETOGPU_CONTRACTION_H
