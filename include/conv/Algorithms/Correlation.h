//===- Correlation.h - Every direction as one sliding sum -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_ALGORITHMS_CORRELATION_H
#define CONV_ALGORITHMS_CORRELATION_H

#include "conv/Algorithms/Tensor.h"

namespace mlir::conv {

/// How one spatial axis is traversed: output `o` and tap `t` multiply the image
/// at `getImage(o, t)` with the filter at `getFilter(t)`, and add to the result
/// at `getResult(o)`. What falls outside a tensor is left out.
struct Slide {
  Index outputs, taps;
  int64_t stride = 1, dilation = 1;
  Index imageOrigin = {}, filterOrigin = {}, resultOrigin = {};
  int64_t filterStep = 1, resultStep = 1;

  Index getImage(const Index &output, const Index &tap) const {
    return imageOrigin + output * stride + tap * dilation;
  }
  Index getFilter(const Index &tap) const {
    return filterOrigin + tap * filterStep;
  }
  Index getResult(const Index &output) const {
    return resultOrigin + output * resultStep;
  }
};
using Slides = std::array<Slide, kSpatialRank>;

/// Strided backward data is a dense convolution for each phase of the result.
/// This says how to go through the phases.
struct Phasing {
  /// Along so many of the last axes, all phases read the same window of the
  /// image, as output channels do. These are the fastest digits of a phase.
  int foldedAxes = 0;
  /// Along the others, each phase has just its own taps, not as many as the
  /// longest. Their number then depends on the phase.
  bool isExact = false;
  /// So many adjacent outputs of a row count as phases, the very fastest digit,
  /// that read one longer window. Their filters form a band matrix, which fills
  /// the rows of a matrix instruction where there are few output channels.
  int band = 1;
  /// A row of taps is padded with zeros to a multiple of this.
  int tapGranule = 1;
  /// Only the first phase has a tap, so only that is computed, and the others
  /// are stored with it.
  bool fills = false;

  bool operator==(const Phasing &) const = default;
};

/// The filter's movement along one axis of the forward problem.
struct Movement {
  int64_t stride = 1, dilation = 1, pad = 0;
};

/// Where sums go.
struct Output {
  Tensor tensor;
  /// False for raw sums in the workspace.
  bool hasEpilogue = false;
  /// What the epilogue reads, with the axes of `tensor`.
  SmallVector<Tensor, 0> operands = {};
};

/// The one form that kernels are written for:
///
///   result[b, g, m, o] = sum over c, t of image[b, g, c, o, t] filter[m, g, c,
///   t]
///
/// Backward data slides the flipped filter over y. Backward weights slides y
/// over x, with batch and channel exchanged, and stride and dilation too.
struct Correlation {
  Tensor image, filter;
  Output output;
  std::array<Movement, kSpatialRank> movements;
  /// The movements are those of the convolution that this one transposes.
  bool isTransposed = false;
  /// The taps are the positions of an image, as in backward weights.
  bool sumsPositions = false;

  const Tensor &getResult() const { return output.tensor; }
  const Index &getBatch() const { return getResult().extents[Outer]; }
  const Index &getGroups() const { return getResult().extents[Group]; }
  const Index &getRows() const { return getResult().extents[Channel]; }
  /// Packing may have padded the channels of either operand.
  const Index &getChannels() const;

  /// One for each step of the stride, or for each position if those are fewer.
  int64_t getPhases(int axis) const;
  /// The phases along the last `axes` axes.
  int64_t countPhases(int axes = kSpatialRank) const;
  bool canFoldPhases() const;
  bool canFillPhases() const;
  /// Whether a `Phasing` can have a band.
  bool canFormBand() const;
  /// The traversal for one of `countPhases()` phases, times the band.
  Slides getSlides(Phasing phasing, const Index &phase) const;

  /// The products that a direct sum needs, padding included.
  double countMultiplyAdds() const;
  /// The bytes of the image that some product needs, in whole cache sectors.
  double getNeededImageBytes() const;
  double getOutputBytes() const;
};

} // namespace mlir::conv

#endif // CONV_ALGORITHMS_CORRELATION_H
