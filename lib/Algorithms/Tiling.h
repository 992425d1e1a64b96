//===- Tiling.h - How a product covers a correlation ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_ALGORITHMS_TILING_H
#define CONV_LIB_ALGORITHMS_TILING_H

#include "Feed.h"

namespace mlir::conv {

/// A column of the product: one output position of one image.
struct Site {
  Index batch;
  std::array<Index, kSpatialRank> outputs;
  SmallVector<Index, 2> conditions = {};
};

/// A position along the depth of the product: one tap of one channel.
struct Term {
  Index channel;
  std::array<Index, kSpatialRank> taps;
  SmallVector<Index, 2> conditions = {};
};

/// The part of the problem that a workgroup is at.
struct Cursor {
  const Slides &slides;
  Index group, columnTile, step;

  Cursor advance(const Index &steps) const {
    return {slides, group, columnTile, step + steps};
  }
};

/// What a tiling adds to the work that a kernel states.
struct TilingWork {
  /// The conditions of an access that change from step to step.
  int64_t imageMasks = 0, filterMasks = 0;
  ImageReads imageReads;
  /// What a step spends on the image beyond its feed and the product.
  Effort extraEffort;
  /// The mean number of times that a workgroup loads an element of the image.
  double imageLoads = 1;
  /// The steps from one such load to the next.
  double repeatSteps = 0;
  /// The most of what is staged that can lie inside the image.
  double imageShare = 1;
  /// Whether a step's terms differ in their taps. A loop of few such steps is
  /// worth spelling out, to fold its indices.
  bool findsTaps = false;
};

/// Maps the columns and the depth of a tile product to outputs and taps, and
/// stages the image for it. This is all that tells GEMM from direct
/// convolution.
class Tiling {
public:
  Tiling(const Correlation &correlation, const Slides &slides,
         const TileProduct &product, const Target &target)
      : correlation(correlation), slides(slides), product(product),
        target(target) {}
  virtual ~Tiling() = default;

  virtual Index countColumnTiles() const = 0;
  virtual Index countSteps(const Slides &phase) const = 0;
  /// The column of the tile that the product's `column` computes.
  virtual Index reorder(const Index &column) const { return column; }
  virtual bool reorders() const { return false; }
  virtual Site getSite(const Index &columnTile, const Index &column) const = 0;
  virtual Term getTerm(const Cursor &cursor, const Index &k) const = 0;

  /// The image's element at some coordinates of its feed, and their place in
  /// LDS.
  virtual Access locateImage(const Cursor &cursor,
                             ArrayRef<Index> at) const = 0;
  virtual Index placeImage(ArrayRef<Index> at) const = 0;
  /// The place in LDS of what the product reads for a column and a term.
  virtual Access readImage(const Cursor &cursor, const Index &column,
                           const Index &k) const = 0;

  Feed imageFeed;
  Run filterAlongDepth, resultAlongColumns;
  /// The adjacent columns that a lane has in its tiles.
  int64_t heldColumns = 1;
  TilingWork work;

protected:
  /// The index that runs over an axis's outputs or taps, as a tensor sees it.
  Digit getImageOutputs(int axis) const;
  Digit getImageTaps(int axis) const;
  Digit getFilterTaps(int axis) const;
  Digit getResultOutputs(int axis) const;
  /// Whether some output reads padding along an axis, for some taps only.
  bool isMasked(int axis) const;
  /// The spatial axis of a box's axis, which are counted from the width.
  static constexpr int toAxis(int boxAxis) {
    return kSpatialRank - 1 - boxAxis;
  }

  /// How a row of a patch is loaded: in vectors, which start `lead` positions
  /// ahead of it.
  struct RowAlignment {
    int64_t vector, lead;
  };
  /// For rows of `length` that start multiples of `apart` from each other.
  RowAlignment alignRow(int64_t length, int64_t apart) const;

  const Correlation &correlation;
  /// The traversal of any one phase.
  const Slides &slides;
  const TileProduct &product;
  const Target &target;
};

/// Implicit GEMM: columns are consecutive outputs, and each step gathers a
/// column's terms straight from the image.
std::unique_ptr<Tiling> makeGatherTiling(const Correlation &correlation,
                                         const Slides &slides,
                                         const TileProduct &product,
                                         const Target &target);

/// The choices of a direct convolution.
struct PatchShape {
  /// The trailing axes whose taps are all read from one patch.
  int window = 0;
  /// The outputs of a tile along the last axis.
  int boxWidth = 0;
  /// Whether a lane's tiles are adjacent outputs, so that their taps share
  /// reads.
  int slide = 0;
  /// Whether one patch, of all channels and for all taps, is staged before the
  /// loop and stays. The window then only says which taps a step takes.
  int keep = 0;
};

/// The taps that one patch serves.
int64_t countPatchTaps(const Slides &slides, int window);

/// Direct convolution: columns are a box of outputs, and each step stages the
/// patch under it, halo included, for `channels` channels. Null if the box does
/// not suit the product.
std::unique_ptr<Tiling> makePatchTiling(const Correlation &correlation,
                                        const Slides &slides,
                                        const TileProduct &product,
                                        const Target &target, PatchShape shape,
                                        int64_t channels);

/// Direct convolution where the taps are many and the outputs few, as in
/// backward weights: a lane's tiles are all outputs of the window, the depth is
/// a box of taps, and each step stages the patch under that box. Null if the
/// shape does not suit the product.
std::unique_ptr<Tiling> makeSweepTiling(const Correlation &correlation,
                                        const Slides &slides,
                                        const TileProduct &product,
                                        const Target &target, PatchShape shape);

} // namespace mlir::conv

#endif // CONV_LIB_ALGORITHMS_TILING_H
