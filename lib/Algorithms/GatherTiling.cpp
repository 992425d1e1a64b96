//===- GatherTiling.cpp - Implicit GEMM's view of the image ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Tiling.h"

using namespace mlir;
using namespace mlir::conv;

/// Lists the spatial axes from the fastest, with `other` before or after them.
template <typename T, typename Spatial>
static SmallVector<T, 4> merge(T other, bool isFirst, Spatial spatial) {
  SmallVector<T, 4> all{spatial(2), spatial(1), spatial(0)};
  all.insert(isFirst ? all.begin() : all.end(), other);
  return all;
}

/// Undoes `merge`.
static void unmerge(ArrayRef<Index> all, bool isFirst, Index &other,
                    std::array<Index, kSpatialRank> &spatial) {
  other = isFirst ? all.front() : all.back();
  llvm::copy(llvm::reverse(all.slice(isFirst, kSpatialRank)), spatial.begin());
}

/// Whether `dim` is faster in memory than every spatial axis.
static bool isInnermost(const Tensor &tensor, Dim dim) {
  return llvm::all_of(std::array{Depth, Height, Width}, [&](Dim spatial) {
    return tensor.extents[spatial] == 1 ||
           tensor.strides[dim].typical() < tensor.strides[spatial].typical();
  });
}

namespace {

class GatherTiling final : public Tiling {
public:
  GatherTiling(const Correlation &correlation, const Slides &slides,
               const TileProduct &product, const Target &target);

  Index countColumnTiles() const override {
    return ceilDiv(correlation.getBatch() * slides[0].outputs *
                       slides[1].outputs * slides[2].outputs,
                   product.getRows(Image));
  }
  Index countSteps(const Slides &phase) const override {
    return ceilDiv(countTerms(phase), product.getDepth());
  }
  Site getSite(const Index &columnTile, const Index &column) const override;
  Term getTerm(const Cursor &cursor, const Index &k) const override;
  Access locateImage(const Cursor &cursor, ArrayRef<Index> at) const override;
  Index placeImage(ArrayRef<Index> at) const override {
    return imageFeed.getLayout().getOffset(at[0], at[1]);
  }
  Access readImage(const Cursor &, const Index &column,
                   const Index &k) const override {
    return {placeImage({column, k})};
  }

private:
  Index countTerms(const Slides &phase) const {
    return correlation.getChannels() * phase[0].taps * phase[1].taps *
           phase[2].taps;
  }

  bool isBatchFirst, isChannelFirst;
};

} // namespace

GatherTiling::GatherTiling(const Correlation &correlation, const Slides &slides,
                           const TileProduct &product, const Target &target)
    : Tiling(correlation, slides, product, target),
      isBatchFirst(isInnermost(correlation.image, Outer)),
      // With the channel first, a step mostly stays within one tap.
      isChannelFirst(isInnermost(correlation.filter, Channel) ||
                     isInnermost(correlation.image, Channel) ||
                     correlation.countPhases() > 1) {
  Digit batch{Outer, correlation.getBatch()};
  Digit channel{Channel, correlation.getChannels()};
  auto along = [&](const Tensor &tensor, const Digit &other, bool isFirst,
                   Digit (Tiling::*spatial)(int) const) {
    return (&tensor == &correlation.image ? Run::alongLoads : Run::along)(
        tensor,
        merge(other, isFirst, [&](int axis) { return (this->*spatial)(axis); }),
        target);
  };
  const Tensor &image = correlation.image;
  Run columns =
      along(image, batch, isBatchFirst, &GatherTiling::getImageOutputs);
  Run depth =
      along(image, channel, isChannelFirst, &GatherTiling::getImageTaps);
  filterAlongDepth = along(correlation.filter, channel, isChannelFirst,
                           &GatherTiling::getFilterTaps);
  resultAlongColumns = along(correlation.getResult(), batch, isBatchFirst,
                             &GatherTiling::getResultOutputs);

  // A few taps make short runs; outputs then coalesce better, even with a
  // stride.
  constexpr int64_t kShortRun = 16;
  if (depth.vector == 1 && depth.length < kShortRun &&
      columns.length > depth.length &&
      columns.stride * image.getElementBytes() <= kWidestAccessBytes)
    depth.stride = std::max(depth.stride, columns.stride + 1);
  LdsLayout layout = LdsLayout::choose(product, Image, columns, depth);
  std::array<Spread::Axis, 2> axes = {
      {{product.getRows(Image), columns}, {product.getDepth(), depth}}};
  imageFeed =
      Feed(image, product, target, axes, layout.isTransposed ? 0 : 1, layout);

  for (int axis = 0; axis < kSpatialRank; ++axis) {
    work.imageMasks += isMasked(axis);
    const Slide &slide = slides[axis];
    work.imageLoads *= std::max(
        1.0, static_cast<double>(
                 std::min(slide.taps.typical(), slide.outputs.typical())) /
                 static_cast<double>(std::max(slide.stride, slide.dilation)));
  }
  if (isChannelFirst)
    work.repeatSteps = static_cast<double>(channel.count.typical()) /
                       static_cast<double>(product.getDepth());
  // Otherwise each element along the depth has a tap of its own.
  bool sharesTap =
      countTerms(slides) == channel.count ||
      (isChannelFirst && channel.count.getDivisor() % product.getDepth() == 0);
  if (!sharesTap) {
    int64_t block = layout.isTransposed ? 1 : imageFeed.getSpread().getBlock(1);
    work.imageMasks =
        (work.imageMasks + 2) * std::max<int64_t>(block / depth.vector, 1);
    work.findsTaps = true;
  }
}

Site GatherTiling::getSite(const Index &columnTile, const Index &column) const {
  Site site;
  unmerge(
      tile::delinearize(columnTile * product.getRows(Image) + column,
                        merge(correlation.getBatch(), isBatchFirst,
                              [&](int axis) { return slides[axis].outputs; })),
      isBatchFirst, site.batch, site.outputs);
  return site;
}

Term GatherTiling::getTerm(const Cursor &cursor, const Index &k) const {
  Index number = cursor.step * product.getDepth() + k;
  Term term;
  term.conditions.push_back(countTerms(cursor.slides) - 1 - number);
  unmerge(
      tile::delinearize(
          number, merge(correlation.getChannels(), isChannelFirst,
                        [&](int axis) { return cursor.slides[axis].taps; })),
      isChannelFirst, term.channel, term.taps);
  return term;
}

Access GatherTiling::locateImage(const Cursor &cursor,
                                 ArrayRef<Index> at) const {
  Site site = getSite(cursor.columnTile, at[0]);
  Term term = getTerm(cursor, at[1]);
  Point point{site.batch, cursor.group, term.channel};
  for (int axis = 0; axis < kSpatialRank; ++axis)
    point[getSpatialDim(axis)] =
        cursor.slides[axis].getImage(site.outputs[axis], term.taps[axis]);
  Access access = correlation.image.at(point);
  access.conditions.append(term.conditions);
  return access;
}

std::unique_ptr<Tiling> conv::makeGatherTiling(const Correlation &correlation,
                                               const Slides &slides,
                                               const TileProduct &product,
                                               const Target &target) {
  return std::make_unique<GatherTiling>(correlation, slides, product, target);
}
