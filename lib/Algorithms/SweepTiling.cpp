//===- SweepTiling.cpp - A patch under a box of taps ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Tiling.h"

using namespace mlir;
using namespace mlir::conv;
using llvm::divideCeilSigned;

namespace {

/// The axes of a box of taps or of its patch, from the fastest.
enum BoxAxis : uint8_t { AlongWidth, AlongHeight, AlongChannels };
constexpr int kBoxRank = 3;
using Box = std::array<int64_t, kBoxRank>;

/// A column is a member of the batch and an output. The lanes of an instruction
/// differ in the member alone, so that neighbouring outputs are neighbouring
/// tiles, whose terms a lane reads once and shifts in its registers.
class SweepTiling final : public Tiling {
public:
  using Tiling::Tiling;

  bool chooseBox(PatchShape shape);
  bool layOutPatch();

  Index countColumnTiles() const override {
    return llvm::product_of(getTileCounts(), Index(1));
  }
  Index countSteps(const Slides &) const override {
    return llvm::product_of(getStepCounts(), Index(1));
  }
  Site getSite(const Index &columnTile, const Index &column) const override;
  Term getTerm(const Cursor &cursor, const Index &k) const override;
  Access locateImage(const Cursor &cursor, ArrayRef<Index> at) const override;
  Index placeImage(ArrayRef<Index> at) const override;
  Access readImage(const Cursor &cursor, const Index &column,
                   const Index &k) const override;

private:
  const Index &getTaps(int boxAxis) const {
    return boxAxis == AlongChannels ? correlation.getChannels()
                                    : slides[toAxis(boxAxis)].taps;
  }
  /// The tiles along the width, the height, the depth and the batch.
  SmallVector<Index, 4> getTileCounts() const;
  /// The boxes along the width, the height, the depth and the channels.
  SmallVector<Index, 4> getStepCounts() const;
  /// The outputs along the width and the height, and the member, of a column.
  std::array<Index, 3> splitColumn(const Index &column) const;
  void describeReads();

  /// The outputs of a tile along the width and the height.
  std::array<int64_t, 2> outputs = {1, 1};
  /// The members of the batch in a tile, and in each of a lane's tiles.
  int64_t members = 0, laneMembers = 0;
  Box box = {}, patch = {};
  /// The positions ahead of a row that align it for wide loads, and those
  /// that LDS leaves empty ahead of that.
  int64_t lead = 0, indent = 0;
  /// A row is dealt into a run for each step of the dilation.
  int64_t runs = 1, runLength = 0;
  /// The elements from one member to the next. Each `skewedMembers` of them,
  /// which one lane writes, start `skew` further on.
  int64_t memberPitch = 0, skewedMembers = 1, skew = 0;
};

} // namespace

bool SweepTiling::chooseBox(PatchShape shape) {
  for (int axis = 0; axis < std::min(shape.window, 2); ++axis)
    outputs[axis] = slides[toAxis(axis)].outputs.typical();
  int64_t tiles = product.getTiles(Image),
          rows = product.getDepth() / shape.boxWidth;
  if (outputs[0] > tiles || tiles % (outputs[0] * outputs[1]) != 0 ||
      rows == 0 || product.getDepth() % shape.boxWidth != 0)
    return false;
  laneMembers = product.getRows(Image) / tiles;
  members = product.getRows(Image) / (outputs[0] * outputs[1]);

  // The height that wastes least, and of those the greatest, for its halo.
  double leastTerms = INFINITY;
  for (int64_t height = rows; height > 0; --height) {
    if (rows % height != 0)
      continue;
    auto pad = [&](int axis, int64_t extent) {
      return static_cast<double>(
          llvm::alignTo(getTaps(axis).typical(), extent));
    };
    double terms = pad(AlongHeight, height) *
                   pad(AlongChannels, rows / height) *
                   (1 + 0.1 * static_cast<double>(outputs[1] - 1) /
                            static_cast<double>(height));
    if (terms < leastTerms) {
      leastTerms = terms;
      box = {shape.boxWidth, height, rows / height};
    }
  }
  return true;
}

bool SweepTiling::layOutPatch() {
  const Tensor &image = correlation.image;
  const Slide &inRow = slides.back(), &inColumn = slides[toAxis(AlongHeight)];
  int64_t size = product.getPrecision().getBytes();
  int64_t widest = kWidestAccessBytes / size;
  auto span = [&](const Slide &slide, int axis) {
    return (outputs[axis] - 1) * slide.stride +
           (box[axis] - 1) * slide.dilation + 1;
  };
  // Rows that no tap reads are left out.
  patch = {span(inRow, AlongWidth),
           outputs[1] > 1 ? span(inColumn, AlongHeight) : box[AlongHeight],
           box[AlongChannels]};
  if (std::max({patch[AlongWidth], patch[AlongHeight], inRow.dilation}) >
      target.ldsBytesPerWorkgroup)
    return false;

  auto [vector, ahead] =
      alignRow(patch[AlongWidth], box[AlongWidth] * inRow.dilation);
  lead = ahead;
  runs = inRow.dilation;
  int64_t granule = std::max(vector, std::min<int64_t>(widest / 2 * runs, 8));
  patch[AlongWidth] =
      divideCeilSigned(patch[AlongWidth] + lead, granule) * granule;
  // What was aligned in memory is so in LDS, for the widest reads.
  if (lead && inRow.stride == 1 && outputs[0] > 1)
    indent = llvm::mod(inRow.imageOrigin.getConstant() - lead, runs * widest) /
             vector * vector;
  runLength =
      divideCeilSigned(indent + patch[AlongWidth], runs * widest) * widest;

  std::array<Digit, kBoxRank + 1> digits = {
      {{Width, patch[AlongWidth], 1, vector},
       {Height, patch[AlongHeight], outputs[1] > 1 ? 1 : inColumn.dilation, 1},
       {Channel, patch[AlongChannels], 1, patch[AlongChannels]},
       {Outer, members, 1, members}}};
  std::array<Spread::Axis, kBoxRank + 1> axes;
  for (auto [axis, digit] : llvm::zip_equal(axes, digits))
    axis = {digit.count.getConstant(), Run::along(image, digit, target)};

  // In 16-byte pieces, the members that one phase reads must not meet.
  int64_t pieces =
      runLength / widest * runs * patch[AlongHeight] * patch[AlongChannels];
  int64_t apart =
      8 / std::min<int64_t>(LdsLayout::countRowsPerPhase(product), 8);
  memberPitch =
      static_cast<int64_t>(llvm::alignTo(pieces, 2 * apart, apart)) * widest;
  skewedMembers = members;
  if (axes.back().run.vector > 1 && members > 8) {
    skewedMembers = 8;
    skew = std::max<int64_t>(64 / members, 1) * widest;
  }
  int64_t elements = members * memberPitch + members / skewedMembers * skew;
  if (elements * size > target.ldsBytesPerWorkgroup)
    return false;
  imageFeed = Feed(image, product, target, axes, AlongWidth,
                   {.line = widest,
                    .pitch = widest,
                    .elements = static_cast<int64_t>(
                        llvm::alignTo(elements, kCacheLineBytes / size))},
                   /*needsRegisters=*/runs > 1);
  work.imageMasks = 2;
  describeReads();

  std::array<Digit, 2> taps = {
      {{Width, box[AlongWidth], 1, box[AlongWidth]},
       {Height, box[AlongHeight], 1, box[AlongHeight]}}};
  if (getTaps(AlongWidth) == box[AlongWidth])
    taps[0].shift = 0;
  filterAlongDepth = Run::along(correlation.filter, taps, target);
  for (int axis : {AlongWidth, AlongHeight})
    work.filterMasks += getTaps(axis).getDivisor() % box[axis] != 0;
  resultAlongColumns =
      Run::along(correlation.getResult(),
                 Digit{Outer, laneMembers, 1, laneMembers}, target);
  return true;
}

void SweepTiling::describeReads() {
  const tile::Fragment &fragment = product.getFragment();
  auto length = static_cast<double>(product.getReadLength());
  auto size = static_cast<double>(product.getPrecision().getBytes());
  auto width = static_cast<double>(outputs[0]);
  // Each run is read whole, with a ragged end or two that cost a word each.
  double whole = std::min(width, static_cast<double>(runs));
  double reads =
      whole +
      (width > whole) * (lead ? 2 : 1) *
          std::ceil((width - whole) *
                    static_cast<double>(slides.back().stride) * size / 8);
  work.imageReads.count = std::min(reads / width, 2.0);
  work.imageReads.registers = 0.8;
  if (box[AlongWidth] % product.getReadLength() != 0)
    work.imageReads.count =
        length /
        static_cast<double>(std::gcd(box[AlongWidth], product.getReadLength()));
  double words = static_cast<double>(
                     product.getTiles(Image) *
                     fragment.rowsPerLane[product.getSide(Image)] *
                     product.getPrecision().parts * product.getDepthPerTeam()) /
                 fragment.depthGroups * size / 4;
  work.extraEffort.laneInstructions =
      words * (width - whole) / width * product.getThreads();
}

SmallVector<Index, 4> SweepTiling::getTileCounts() const {
  return {ceilDiv(slides[2].outputs, outputs[0]),
          ceilDiv(slides[1].outputs, outputs[1]), slides[0].outputs,
          ceilDiv(correlation.getBatch(), members)};
}

SmallVector<Index, 4> SweepTiling::getStepCounts() const {
  return {ceilDiv(getTaps(AlongWidth), box[AlongWidth]),
          ceilDiv(getTaps(AlongHeight), box[AlongHeight]), slides[0].taps,
          ceilDiv(getTaps(AlongChannels), box[AlongChannels])};
}

std::array<Index, 3> SweepTiling::splitColumn(const Index &column) const {
  SmallVector<Index> digits =
      tile::delinearize(column, {laneMembers, outputs[0], outputs[1], 0});
  return {digits[1], digits[2], digits[3] * laneMembers + digits[0]};
}

Site SweepTiling::getSite(const Index &columnTile, const Index &column) const {
  SmallVector<Index> corner = tile::delinearize(columnTile, getTileCounts());
  auto [x, y, member] = splitColumn(column);
  return {corner[3] * members + member,
          {corner[2], corner[1] * outputs[1] + y, corner[0] * outputs[0] + x}};
}

Term SweepTiling::getTerm(const Cursor &cursor, const Index &k) const {
  SmallVector<Index> corner = tile::delinearize(cursor.step, getStepCounts());
  SmallVector<Index> at = tile::delinearize(k, llvm::to_vector_of<Index>(box));
  return {corner[3] * box[AlongChannels] + at[AlongChannels],
          {corner[2], corner[1] * box[AlongHeight] + at[AlongHeight],
           corner[0] * box[AlongWidth] + at[AlongWidth]},
          {countSteps(slides) - 1 - cursor.step}};
}

Access SweepTiling::locateImage(const Cursor &cursor,
                                ArrayRef<Index> at) const {
  Site corner = getSite(cursor.columnTile, 0);
  Term term = getTerm(cursor, 0);
  Point point{corner.batch + at[kBoxRank], cursor.group,
              term.channel + at[AlongChannels]};
  for (int axis = 0; axis < kSpatialRank; ++axis)
    point[getSpatialDim(axis)] =
        slides[axis].getImage(corner.outputs[axis], term.taps[axis]);
  point[Height] += at[AlongHeight] * (outputs[1] > 1 ? 1 : slides[1].dilation);
  point[Width] += at[AlongWidth] - lead;
  Access access = correlation.image.at(point);
  access.conditions.append(term.conditions);
  return access;
}

Index SweepTiling::placeImage(ArrayRef<Index> at) const {
  const Index &member = at[kBoxRank];
  Index row = at[AlongChannels] * patch[AlongHeight] + at[AlongHeight];
  Index position = at[AlongWidth] + indent;
  return member * memberPitch + member / skewedMembers * skew +
         (row * runs + position % runs) * runLength + position / runs;
}

Access SweepTiling::readImage(const Cursor &, const Index &column,
                              const Index &k) const {
  auto [x, y, member] = splitColumn(column);
  SmallVector<Index> at = tile::delinearize(k, llvm::to_vector_of<Index>(box));
  at[AlongWidth] =
      at[AlongWidth] * slides[2].dilation + x * slides[2].stride + lead;
  if (outputs[1] > 1)
    at[AlongHeight] =
        at[AlongHeight] * slides[1].dilation + y * slides[1].stride;
  at.push_back(member);
  return {placeImage(at)};
}

std::unique_ptr<Tiling> conv::makeSweepTiling(const Correlation &correlation,
                                              const Slides &slides,
                                              const TileProduct &product,
                                              const Target &target,
                                              PatchShape shape) {
  auto tiling =
      std::make_unique<SweepTiling>(correlation, slides, product, target);
  if (!tiling->chooseBox(shape) || !tiling->layOutPatch())
    return nullptr;
  return tiling;
}
