//===- PatchTiling.cpp - Direct convolution's view of the image -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Tiling.h"

#include <numeric>

using namespace mlir;
using namespace mlir::conv;
using llvm::divideCeilSigned;

/// A unit that reads LDS itself takes its rows in groups of this many.
static constexpr int64_t kRowGroup = 8;

int64_t conv::countPatchTaps(const Slides &slides, int window) {
  int64_t taps = 1;
  for (const Slide &slide : ArrayRef(slides).take_back(window))
    taps *= slide.taps.typical();
  return taps;
}

namespace {

/// The axes of a box or a patch, from the fastest: width, height, depth, batch.
constexpr int kBoxRank = kSpatialRank + 1;
using Box = std::array<int64_t, kBoxRank>;

class PatchTiling final : public Tiling {
public:
  PatchTiling(const Correlation &correlation, const Slides &slides,
              const TileProduct &product, const Target &target,
              PatchShape shape, int64_t channels)
      : Tiling(correlation, slides, product, target), window(shape.window),
        isKept(shape.keep), channels(channels) {
    heldColumns = shape.slide ? product.getTiles(Image) : 1;
  }

  bool chooseBox(int64_t width);
  bool layOutPatch();

  Index countColumnTiles() const override {
    return llvm::product_of(getTileCounts(), Index(1));
  }
  Index countSteps(const Slides &phase) const override {
    return llvm::product_of(getStepCounts(phase), Index(1));
  }
  Index reorder(const Index &column) const override;
  bool reorders() const override {
    return heldColumns > 1 || (product.getFragment().readsLds() && box[1] > 1 &&
                               box[0] > kRowGroup);
  }
  Site getSite(const Index &columnTile, const Index &column) const override;
  Term getTerm(const Cursor &cursor, const Index &k) const override;
  Access locateImage(const Cursor &cursor, ArrayRef<Index> at) const override;
  Index placeImage(ArrayRef<Index> at) const override;
  Access readImage(const Cursor &cursor, const Index &column,
                   const Index &k) const override;

private:
  const Index &getExtent(int boxAxis) const {
    return boxAxis == kSpatialRank ? correlation.getBatch()
                                   : slides[toAxis(boxAxis)].outputs;
  }
  /// Whether the patch has every position along an axis, not only the outputs'.
  bool hasHalo(int boxAxis) const {
    return (boxAxis < window || isKept) && slides[toAxis(boxAxis)].taps != 1;
  }
  /// Pads the patch's rows so that reads which span several avoid conflicts.
  void chooseRowPitch();
  void describeReads(const Run &alongWidth);
  SmallVector<Index, 4> getTileCounts() const;
  /// The taps outside the window, then the blocks of channels.
  SmallVector<Index, 4> getStepCounts(const Slides &phase) const;
  /// The channel, then the taps within the window, of a term of a step.
  SmallVector<Index> splitTerm(const Index &k,
                               SmallVectorImpl<Index> &conditions) const;

  int window;
  bool isKept;
  int64_t channels;
  Box box = {1, 1, 1, 1}, patch = {};
  /// The positions ahead of the halo that align the patch's rows for wide
  /// loads.
  int64_t lead = 0;
  /// A row's positions are dealt into this many runs, so that strided outputs
  /// read adjacent ones.
  int64_t runs = 1;
  /// The positions from one row to the next.
  int64_t rowPitch = 0;
  /// Whether a lane reads several taps at once, because the channels are few.
  bool readsTaps = false;
};

} // namespace

bool PatchTiling::chooseBox(int64_t width) {
  int64_t room = product.getRows(Image) / width;
  box[0] = width;
  for (int axis = 1; axis < kBoxRank && room > 0; ++axis) {
    int64_t extent = getExtent(axis).typical();
    box[axis] = divideCeilSigned(extent, divideCeilSigned(extent, room));
    // One instruction takes a strip of rows, or in one dimension part of a row.
    if (axis == 1 && product.getFragment().readsLds()) {
      int64_t rows = product.getInstructionRows(Image),
              strip = rows / kRowGroup;
      if (extent > 1)
        box[1] =
            std::min(room / strip, divideCeilSigned(box[1], strip)) * strip;
      if (box[1] == 0 || width % (extent > 1 ? kRowGroup : rows) != 0)
        return false;
    }
    room /= box[axis];
  }
  return width <= product.getRows(Image) && width % heldColumns == 0;
}

void PatchTiling::chooseRowPitch() {
  rowPitch = divideCeilSigned(patch[0], runs) * runs;
  int64_t lanes = LdsLayout::countRowsPerPhase(product);
  if (lanes == 1 || (!readsTaps && box[0] / heldColumns % lanes == 0))
    return;
  // Banks are counted in the positions that a phase reads for one column.
  int64_t unit =
      readsTaps
          ? std::min(product.getReadLength(),
                     kWidestAccessBytes / product.getPrecision().getBytes()) /
                channels
          : 1;
  int64_t slot = readsTaps && product.getFragment().unit == Unit::MMASync
                     ? unit * 4
                     : unit;
  int64_t width = box[0] / heldColumns;
  int64_t across = readsTaps ? slides.back().stride * heldColumns : 1;
  int64_t down = hasHalo(1) ? slides[1].stride : 1;
  auto countConflicts = [&](int64_t pitch) {
    constexpr int kPhases = 3;
    int rounds = 0;
    for (int64_t phase = 0, x = 0, start = 0; phase < kPhases; ++phase) {
      std::array<uint8_t, 16> hits = {};
      for (int64_t lane = 0; lane < lanes; ++lane) {
        ++hits[(start + x * across) / slot & (lanes - 1)];
        if (++x == width)
          x = 0, start += pitch * down;
      }
      rounds += *llvm::max_element(hits);
    }
    return static_cast<double>(rounds) / kPhases;
  };
  int64_t least = llvm::alignTo(rowPitch, unit);
  int64_t most = least + std::min(least / 2, (lanes - 1) * slot);
  work.imageReads.conflicts = INFINITY;
  for (int64_t pitch = least; pitch <= most && work.imageReads.conflicts > 1;
       pitch += unit) {
    if (double conflicts = countConflicts(pitch);
        conflicts < work.imageReads.conflicts) {
      work.imageReads.conflicts = conflicts;
      rowPitch = pitch;
    }
  }
}

void PatchTiling::describeReads(const Run &alongWidth) {
  const Slide &slide = slides.back();
  const Precision &precision = product.getPrecision();
  int64_t length = product.getReadLength(), taps = slide.taps.typical();
  // The taps of a row that meet in a lane's registers, and what they read.
  int64_t together = std::max<int64_t>(length / channels, 1);
  int64_t chunk = length * product.getFragment().depthGroups;
  if (channels >= chunk ||
      (taps * channels % chunk == 0 && slide.stride * channels % chunk == 0))
    together = taps;
  int64_t span =
      (heldColumns - 1) * slide.stride + (together - 1) * slide.dilation;
  int64_t distinct = span / std::gcd(slide.stride, slide.dilation) + 1;
  double share = std::min(1.0, static_cast<double>(distinct) /
                                   static_cast<double>(heldColumns * together));
  work.imageReads.isShifted = true;
  work.imageReads.count = share;
  if (share < 1 && together == taps)
    work.imageReads.registers =
        static_cast<double>(std::max<int64_t>(channels / chunk, 1));

  // What is adjacent of a lane's terms takes one read, of at least a word.
  int64_t adjacent =
      channels * (readsTaps ? std::gcd(taps, slide.stride * heldColumns) : 1);
  if (adjacent < length) {
    work.imageReads.count *=
        static_cast<double>(length) / static_cast<double>(adjacent);
    work.imageReads.conflicts *=
        static_cast<double>(
            std::max<int64_t>(adjacent * precision.getBytes(), 4)) /
        static_cast<double>(length * precision.getBytes());
  }

  // Lanes that each write several positions of a row are that far apart.
  const Spread &spread = imageFeed.getSpread();
  int64_t lineBytes = imageFeed.getLayout().line * precision.getBytes();
  int64_t apart = spread.getBlock(0) / std::gcd(spread.getBlock(0), runs) *
                  lineBytes / kWidestAccessBytes;
  if (alongWidth.stride == 1 && llvm::isPowerOf2_64(runs) && apart > 1 &&
      !imageFeed.isAsync())
    work.extraEffort.ldsBytes =
        static_cast<double>(imageFeed.getSlotElements() * precision.getBytes() *
                            (std::min<int64_t>(apart, 8) - 1));
}

bool PatchTiling::layOutPatch() {
  const Tensor &image = correlation.image;
  std::array<Spread::Axis, kBoxRank + 1> axes;
  int64_t positions = 1;
  const Slide &inRow = slides.back();
  readsTaps =
      channels < product.getReadLength() && inRow.dilation == 1 &&
      std::gcd(inRow.taps.typical(), inRow.stride * heldColumns) % 2 == 0;
  for (int axis = 0; axis < kBoxRank; ++axis) {
    Digit digit{Outer, box[axis], 1, box[axis]};
    patch[axis] = box[axis];
    if (axis < kSpatialRank) {
      const Slide &slide = slides[toAxis(axis)];
      digit = getImageOutputs(toAxis(axis));
      digit.count = box[axis];
      if (axis >= window && !isKept)
        work.imageMasks += isMasked(toAxis(axis));
      if (hasHalo(axis)) {
        patch[axis] = (box[axis] - 1) * slide.stride +
                      (slide.taps.typical() - 1) * slide.dilation + 1;
        digit = {digit.dim, patch[axis], 1, 1};
        work.imageShare *= std::min(
            1.0, static_cast<double>(image.extents[digit.dim].typical()) /
                     static_cast<double>(patch[axis]));
      }
    }
    if (axis == 0 && hasHalo(0)) {
      auto [vector, ahead] = alignRow(patch[0], box[0] * inRow.stride);
      lead = ahead;
      patch[0] = divideCeilSigned(patch[0] + lead, vector) * vector;
      digit = {Width, patch[0], 1, vector};
      runs = readsTaps ? 1 : inRow.stride * heldColumns;
    }
    axes[axis] = {patch[axis], Run::along(image, digit, target)};
    if (axis == 0)
      chooseRowPitch();
    positions *= axis == 0 ? rowPitch : patch[axis];
    if (positions * channels > target.ldsBytesPerWorkgroup)
      return false;
  }
  Digit channel{Channel, channels, 1, channels};
  axes.back() = {channels, Run::along(image, channel, target)};
  imageFeed = Feed(image, product, target, axes, kBoxRank,
                   LdsLayout::chooseShiftable(product, positions, channels),
                   /*needsRegisters=*/isKept);

  describeReads(axes[0].run);
  filterAlongDepth = Run::along(correlation.filter, channel, target);
  // A band's taps each have a bound of their own.
  if (!inRow.filterOrigin.isConstant() && channels < product.getReadLength())
    work.filterMasks = 2;
  if (channels == 1)
    filterAlongDepth = {1, inRow.taps.typical(), 1};
  Digit row = getResultOutputs(kSpatialRank - 1);
  row.count = box[0];
  resultAlongColumns = Run::along(correlation.getResult(), row, target);
  if (row.count == getExtent(0))
    resultAlongColumns.length *= box[1];
  return true;
}

SmallVector<Index, 4> PatchTiling::getTileCounts() const {
  return llvm::map_to_vector<4>(llvm::seq(kBoxRank), [&](int axis) {
    return ceilDiv(getExtent(axis), box[axis]);
  });
}

SmallVector<Index, 4> PatchTiling::getStepCounts(const Slides &phase) const {
  SmallVector<Index, 4> counts;
  for (int axis = 0; axis < kSpatialRank; ++axis)
    counts.push_back(axis < window ? 1 : phase[toAxis(axis)].taps);
  counts.push_back(ceilDiv(correlation.getChannels(), channels));
  return counts;
}

Index PatchTiling::reorder(const Index &column) const {
  if (!reorders())
    return column;
  if (heldColumns > 1) {
    int64_t lanes = product.getRows(Image) / heldColumns;
    return column % lanes * heldColumns + column / lanes;
  }
  SmallVector<Index> digits =
      tile::delinearize(column, {kRowGroup, box[1], box[0] / kRowGroup, 0});
  return (digits[3] * box[1] + digits[1]) * box[0] + digits[2] * kRowGroup +
         digits[0];
}

Site PatchTiling::getSite(const Index &columnTile, const Index &column) const {
  SmallVector<Index> corner = tile::delinearize(columnTile, getTileCounts());
  SmallVector<Index> inBox =
      tile::delinearize(column, llvm::to_vector_of<Index>(box));
  Site site;
  site.conditions.push_back(llvm::product_of(box) - 1 - column);
  for (int axis = 0; axis < kBoxRank; ++axis)
    (axis == kSpatialRank ? site.batch : site.outputs[toAxis(axis)]) =
        corner[axis] * box[axis] + inBox[axis];
  return site;
}

SmallVector<Index>
PatchTiling::splitTerm(const Index &k,
                       SmallVectorImpl<Index> &conditions) const {
  SmallVector<Index> extents{channels};
  for (int axis = 0; axis < kSpatialRank; ++axis)
    extents.push_back(axis < window ? slides[toAxis(axis)].taps : 1);
  conditions.push_back(channels * countPatchTaps(slides, window) - 1 - k);
  return tile::delinearize(k, extents);
}

Term PatchTiling::getTerm(const Cursor &cursor, const Index &k) const {
  Term term;
  term.conditions.push_back(countSteps(cursor.slides) - 1 - cursor.step);
  SmallVector<Index> outer =
      tile::delinearize(cursor.step, getStepCounts(cursor.slides));
  SmallVector<Index> inner = splitTerm(k, term.conditions);
  term.channel = outer.back() * channels + inner[0];
  for (int axis = 0; axis < kSpatialRank; ++axis)
    term.taps[toAxis(axis)] = outer[axis] + inner[axis + 1];
  return term;
}

Access PatchTiling::locateImage(const Cursor &cursor,
                                ArrayRef<Index> at) const {
  Site corner = getSite(cursor.columnTile, 0);
  Term term = getTerm(cursor, 0);
  Point point{corner.batch + at[kSpatialRank], cursor.group,
              term.channel + at[kBoxRank]};
  for (int axis = 0; axis < kSpatialRank; ++axis) {
    const Slide &slide = cursor.slides[toAxis(axis)];
    point[getSpatialDim(toAxis(axis))] =
        slide.getImage(corner.outputs[toAxis(axis)], term.taps[toAxis(axis)]) +
        at[axis] * (hasHalo(axis) ? 1 : slide.stride) - (axis == 0 ? lead : 0);
  }
  Access access = correlation.image.at(point);
  access.conditions.append(term.conditions);
  return access;
}

Index PatchTiling::placeImage(ArrayRef<Index> at) const {
  int64_t runLength = divideCeilSigned(patch[0], runs);
  Index row = (at[3] * patch[2] + at[2]) * patch[1] + at[1];
  return imageFeed.getLayout().getOffset(
      row * rowPitch + at[0] % runs * runLength + at[0] / runs, at[kBoxRank]);
}

Access PatchTiling::readImage(const Cursor &cursor, const Index &column,
                              const Index &k) const {
  Access access;
  SmallVector<Index> term = splitTerm(k, access.conditions);
  // Columns past the box read anything within the patch.
  SmallVector<Index> at =
      tile::delinearize(reorder(column), {box[0], box[1], box[2], box[3], 0});
  // Steps past the last, whose filter is zero, must stay within the patch too.
  SmallVector<Index> ofStep(kSpatialRank);
  if (isKept)
    ofStep = tile::delinearize(cursor.step % countSteps(slides),
                               getStepCounts(slides));
  for (int axis = 0; axis < kSpatialRank; ++axis) {
    const Slide &slide = slides[toAxis(axis)];
    if (hasHalo(axis))
      at[axis] = at[axis] * slide.stride +
                 (ofStep[axis] + term[axis + 1]) * slide.dilation;
  }
  at[0] += lead;
  at[kBoxRank] = term[0];
  access.offset = placeImage(at);
  return access;
}

std::unique_ptr<Tiling>
conv::makePatchTiling(const Correlation &correlation, const Slides &slides,
                      const TileProduct &product, const Target &target,
                      PatchShape shape, int64_t channels) {
  auto tiling = std::make_unique<PatchTiling>(correlation, slides, product,
                                              target, shape, channels);
  if (!tiling->chooseBox(shape.boxWidth) || !tiling->layOutPatch())
    return nullptr;
  return tiling;
}
