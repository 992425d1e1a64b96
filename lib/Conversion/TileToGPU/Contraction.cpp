//===- Contraction.cpp - The products of a tile.contract ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Contraction.h"

#include "conv/Dialect/Tile/Index.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::conv::tile;

Contraction::Contraction(ContractOp op, const Registers &lhs,
                         const Registers &rhs)
    : lhs(lhs), rhs(rhs), extents(op.getExtents()),
      strides(computeStrides(extents)) {
  SmallVector<AffineExpr> places;
  for (auto [map, type] : llvm::zip_equal(
           op.getMaps().getAsValueRange<AffineMapAttr>(), op.getOperandTypes()))
    places.push_back(
        linearize(op.getContext(), map.getResults(),
                  computeStrides(cast<VectorType>(type).getShape())));
  for (int64_t number : llvm::seq(computeProduct(extents))) {
    auto point =
        llvm::to_vector_of<Index, 12>(mlir::delinearize(number, strides));
    auto getPlace = [&](int operand) {
      return Index::fromAffine(places[operand], point, {}).getConstant();
    };
    terms.push_back({getPlace(0), getPlace(1), getPlace(2)});
  }
}

std::vector<Contraction::Pair> Contraction::pairUp(std::optional<size_t> axis,
                                                   bool shareSums) const {
  int64_t extent = axis ? extents[*axis] : 1,
          stride = axis ? strides[*axis] : 1;
  std::vector<Pair> pairs;
  auto addAlone = [&](const Term &term) {
    if (exists(term))
      pairs.emplace_back(term, std::nullopt);
  };
  for (auto [number, term] : llvm::enumerate(terms)) {
    int64_t position = static_cast<int64_t>(number) / stride % extent;
    if (position % 2 == 0) {
      if (position + 1 == extent)
        addAlone(term);
      continue;
    }
    const Term &first = terms[number - stride];
    if ((first.sum == term.sum) == shareSums && exists(first) && exists(term)) {
      pairs.emplace_back(first, term);
    } else {
      addAlone(first);
      addAlone(term);
    }
  }
  // Going through the left operand in order keeps few of its elements live.
  llvm::sort(pairs);
  return pairs;
}

std::optional<size_t> Contraction::findPackedAxis() const {
  auto countInstructions = [&](std::optional<size_t> axis) {
    std::vector<Pair> pairs = pairUp(axis, /*shareSums=*/false);
    DenseSet<std::tuple<const Registers *, int64_t, int64_t>> moves;
    auto gather = [&](const Registers &tile, int64_t first, int64_t second) {
      Element a = tile.elements[first], b = tile.elements[second];
      // An instruction picks its halves from one aligned pair of registers.
      if (a.chunk != b.chunk || a.position / 2 != b.position / 2)
        moves.insert({&tile, first, second});
    };
    for (auto [term, next] : pairs) {
      if (next) {
        gather(lhs, term.lhs, next->lhs);
        gather(rhs, term.rhs, next->rhs);
      }
    }
    return pairs.size() + moves.size();
  };
  std::optional<size_t> best;
  size_t least = countInstructions(std::nullopt);
  for (auto [axis, extent] : llvm::enumerate(extents)) {
    if (size_t count = extent > 1 ? countInstructions(axis) : least;
        count < least) {
      least = count;
      best = axis;
    }
  }
  return best;
}
