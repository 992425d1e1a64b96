//===- Correlation.cpp - Every direction as one sliding sum ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "conv/Algorithms/Correlation.h"

#include "llvm/Support/MathExtras.h"

#include <numeric>

using namespace mlir;
using namespace mlir::conv;

const Index &Correlation::getChannels() const {
  const Index &inImage = image.extents[Channel];
  const Index &inFilter = filter.extents[Channel];
  return inImage.typical() > inFilter.typical() ? inImage : inFilter;
}

int64_t Correlation::getPhases(int axis) const {
  if (!isTransposed)
    return 1;
  return std::clamp<int64_t>(getResult().extents[getSpatialDim(axis)].max(), 1,
                             movements[axis].stride);
}

int64_t Correlation::countPhases(int axes) const {
  int64_t phases = 1;
  for (int axis = kSpatialRank - axes; axis < kSpatialRank; ++axis)
    phases = phases * getPhases(axis);
  return phases;
}

bool Correlation::canFoldPhases() const {
  return llvm::all_of(movements, [&](Movement movement) {
    return !isTransposed || movement.stride == 1 || movement.dilation == 1;
  });
}

bool Correlation::canFillPhases() const {
  constexpr int64_t kMostPhases = 16;
  return countPhases() > 1 && countPhases() <= kMostPhases &&
         llvm::all_of(llvm::seq(kSpatialRank), [&](int axis) {
           int64_t stride = movements[axis].stride;
           return stride == 1 || (filter.extents[getSpatialDim(axis)] == 1 &&
                                  getPhases(axis) == stride);
         });
}

bool Correlation::canFormBand() const {
  return movements.back().dilation == 1 &&
         (!isTransposed || movements.back().stride == 1);
}

/// Position i of the result takes tap r from position j of the image when
/// i + pad = j stride + r dilation. With i = o stride + phase and no dilation,
/// j - o has the same range for every phase.
static void foldPhase(Slide &slide, Movement movement, const Index &phase) {
  auto [stride, dilation, pad] = movement;
  Index first = ceilDiv(pad + 1 - slide.taps, stride);
  slide.taps = (Index(pad) + stride - 1) / stride - first + 1;
  slide.imageOrigin = first;
  slide.filterOrigin = phase + pad - first * stride;
  slide.filterStep = -stride;
  slide.resultOrigin = phase;
}

/// Taps that are `period` apart reach the same phase of the result. A phase is
/// named by its first tap, and by a `skew` that is not zero for those phases
/// that no tap reaches.
static void selectPhase(Slide &slide, Movement movement, const Index &phase,
                        bool isExact) {
  auto [stride, dilation, pad] = movement;
  int64_t common = std::gcd(stride, dilation), period = stride / common;
  Index firstTap = phase % period, skew = phase / period;
  Index isReached = 1 - ceilDiv(skew, common);
  Index reach = firstTap * dilation + skew - pad;
  Index allTaps = slide.taps;
  slide.taps = isExact ? ceilDiv(allTaps - firstTap, period) * isReached
                       : ceilDiv(allTaps, period);
  slide.dilation = dilation / common;
  slide.imageOrigin = 0 - reach / stride - (slide.taps - 1) * slide.dilation;
  slide.filterOrigin = firstTap + (slide.taps - 1) * period;
  if (!isExact)
    slide.filterOrigin += (1 - isReached) * (allTaps + period);
  slide.filterStep = -period;
  slide.resultOrigin = reach % stride;
}

/// The number by which `selectPhase` knows the phase of a position.
static Index namePhase(Movement movement, const Index &position) {
  auto [stride, dilation, pad] = movement;
  int64_t common = std::gcd(stride, dilation), period = stride / common;
  // Euclid's algorithm inverts the dilation modulo the period.
  int64_t inverse = 0, nextInverse = 1;
  for (int64_t a = period, b = dilation / common; b != 0;
       a = std::exchange(b, a % b))
    inverse = std::exchange(nextInverse, inverse - a / b * nextInverse);
  Index reach = position + pad;
  return reach / common % period * llvm::mod(inverse, period) % period +
         reach % common * period;
}

/// Widens a window to serve all outputs of a band, of which this is `member`.
static void formBand(Slide &slide, Phasing phasing, const Index &member) {
  int64_t granule = phasing.tapGranule;
  int64_t lead = llvm::mod(slide.imageOrigin.getConstant(),
                           std::gcd(granule, slide.stride * phasing.band));
  slide.taps =
      ceilDiv(slide.taps + lead + (phasing.band - 1) * slide.stride, granule) *
      granule;
  slide.imageOrigin += -lead;
  slide.filterOrigin += (member * slide.stride + lead) * -slide.filterStep;
  slide.resultOrigin += member;
  slide.outputs = ceilDiv(slide.outputs, phasing.band);
  slide.stride *= phasing.band;
  slide.resultStep *= phasing.band;
}

Slides Correlation::getSlides(Phasing phasing, const Index &phase) const {
  Slides slides;
  Index rest = phase / phasing.band;
  for (int axis = kSpatialRank - 1; axis >= 0; --axis) {
    Movement movement = movements[axis];
    Slide &slide = slides[axis];
    slide.outputs = getResult().extents[getSpatialDim(axis)];
    slide.taps = filter.extents[getSpatialDim(axis)];
    if (!isTransposed) {
      slide.stride = movement.stride;
      slide.dilation = movement.dilation;
      slide.imageOrigin = -movement.pad;
      continue;
    }
    slide.outputs = ceilDiv(slide.outputs, movement.stride);
    slide.resultStep = movement.stride;
    int64_t phases = getPhases(axis);
    if (axis >= kSpatialRank - phasing.foldedAxes && movement.stride > 1)
      foldPhase(slide, movement, rest % phases);
    else if (phases < movement.stride)
      selectPhase(slide, movement, namePhase(movement, rest % phases),
                  /*isExact=*/false);
    else
      selectPhase(slide, movement, rest % phases, phasing.isExact);
    rest = rest / phases;
  }
  if (phasing.band > 1 || phasing.tapGranule > 1)
    formBand(slides.back(), phasing, phase % phasing.band);
  return slides;
}

double Correlation::countMultiplyAdds() const {
  auto count = [](const Index &extent) {
    return static_cast<double>(extent.typical());
  };
  const Tensor &positions = isTransposed ? image : getResult();
  double products = count(getBatch()) * count(getGroups()) * count(getRows()) *
                    count(getChannels());
  for (Dim dim : {Depth, Height, Width})
    products *= count(positions.extents[dim]) * count(filter.extents[dim]);
  return products;
}

double Correlation::getNeededImageBytes() const {
  constexpr int64_t kSectorBytes = 64;
  double bytes = image.getBytes();
  for (int axis = 0; axis < kSpatialRank && !isTransposed; ++axis) {
    Dim dim = getSpatialDim(axis);
    double read = static_cast<double>(getResult().extents[dim].typical()) *
                  static_cast<double>(filter.extents[dim].typical());
    auto extent = static_cast<double>(image.extents[dim].typical());
    if (read < extent &&
        image.strides[dim].typical() * image.getElementBytes() >= kSectorBytes)
      bytes *= read / extent;
  }
  return bytes;
}

double Correlation::getOutputBytes() const {
  double bytes = getResult().getBytes();
  for (const Tensor &operand : output.operands)
    bytes += operand.getBytes();
  return bytes;
}
