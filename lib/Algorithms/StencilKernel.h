//===- StencilKernel.h - A convolution in each lane's registers -*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_ALGORITHMS_STENCILKERNEL_H
#define CONV_LIB_ALGORITHMS_STENCILKERNEL_H

#include "Config.h"
#include "LaneSum.h"
#include "Precision.h"
#include "SplitSum.h"

namespace mlir::conv {

struct StencilConfig {
  /// A lane's tile of results: images, groups, channels, and outputs by axis.
  std::array<int, kRank> results = {1, 1, 1, 1, 1, 1};
  /// The terms that it adds in one step: channels, and taps by axis.
  std::array<int, kSpatialRank + 1> terms = {1, 1, 1, 1};
  int threads = 256;
  /// The lanes, and the workgroups, that share each sum.
  int sharers = 1, split = 1;
  /// Whether a lane takes all phases of strided backward data.
  int fold = 0;
  /// Whether two f16 products are one instruction.
  int dot = 0;

  Parameters getParameters();
};

/// Each lane loads a small block of the image and of the filter, and slides one
/// over the other. Nothing is staged: where a group has few channels there is
/// little to share, and the caches serve the halo.
class StencilKernel {
public:
  /// `slides` are those of any one phase, with `getPhasing(config)`.
  StencilKernel(const Problem &problem, const Slides &slides,
                const StencilConfig &config);

  static Phasing getPhasing(const StencilConfig &config) {
    return {.foldedAxes = config.fold ? kSpatialRank : 0};
  }
  static bool canUseDot(const Problem &problem);
  std::optional<StringRef> whyInvalid() const;
  Work getWork() const;
  void emit(Launcher &launcher) const;

private:
  /// The positions of the image that a lane holds along one axis.
  struct Span {
    int64_t outputs, taps;
    /// If not zero, the span has every so many positions; otherwise it has one
    /// entry for each pair of an output and a tap.
    int64_t spacing;
    int64_t extent;
  };
  /// The first result of a lane's tile, before its phase is applied.
  struct Origin {
    Point point;
    Index phase;
  };
  /// The tensors of a correlation.
  enum Part : uint8_t { ImagePart, FilterPart, ResultPart };
  /// What a lane does with its block of one tensor.
  struct Traffic;

  /// The extents of a lane's block.
  std::array<int64_t, kRank> getBlock(Part part) const;
  /// The most elements of a block that one access takes.
  int64_t getVector(Part part, const std::array<int64_t, kRank> &block) const;
  /// The digits of a lane's number, from the fastest: how many values each has,
  /// and how many elements it moves the lane's block.
  SmallVector<std::pair<int64_t, int64_t>, 12> getLaneDigits(Part part) const;
  Traffic getTraffic(Part part) const;
  const Tensor &getTensor(Part part) const {
    return part == ResultPart  ? correlation.getResult()
           : part == ImagePart ? correlation.image
                               : correlation.filter;
  }
  /// The entry of `config.terms` along which products are paired: the channels
  /// if they are many or lie together in memory, else the width.
  int getPairedTerm() const {
    return config.terms[0] > 1 && (config.terms.back() == 1 ||
                                   correlation.image.strides[Channel] == 1)
               ? 0
               : kSpatialRank;
  }
  Chain getChain() const {
    return {problem, steps, termsPerStep, getLongestRoundedChain(problem)};
  }
  LaunchWork getMainWork() const;
  Origin getOrigin(const Index &item) const;
  Slides getSlides(const Origin &origin, const Index &folded) const;
  Value addStep(Kernel &kernel, const Origin &origin, const Index &item,
                Value sums) const;
  void emitMain(Kernel &kernel) const;

  const Problem &problem;
  const Correlation &correlation;
  const Slides &slides;
  StencilConfig config;
  std::array<Span, kSpatialRank> spans;
  int64_t foldedPhases, sumsPerLane, termsPerStep;
  /// The tiles along each axis, from the fastest, of the results and the terms.
  std::array<Dim, kRank> resultOrder;
  SmallVector<Dim, 4> termOrder;
  SmallVector<Index, kRank + 1> resultTiles, termTiles;
  Index resultItems = 1, termItems = 1, steps, ownerGroups;
  /// Whether neighbouring lanes share a sum, because its terms are neighbours.
  bool isSharerFirst;
  Workspace workspace;
  std::unique_ptr<SplitSum> splitSum;
};

} // namespace mlir::conv

#endif // CONV_LIB_ALGORITHMS_STENCILKERNEL_H
