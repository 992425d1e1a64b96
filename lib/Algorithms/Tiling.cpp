//===- Tiling.cpp - How a product covers a correlation --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Tiling.h"

#include <numeric>

using namespace mlir;
using namespace mlir::conv;

Digit Tiling::getImageOutputs(int axis) const {
  const Slide &slide = slides[axis];
  return {getSpatialDim(axis), slide.outputs, slide.stride,
          std::gcd(slide.imageOrigin.getDivisor(),
                   slide.taps == 1 ? 0 : slide.dilation)};
}

Digit Tiling::getImageTaps(int axis) const {
  const Slide &slide = slides[axis];
  return {getSpatialDim(axis), slide.taps, slide.dilation,
          std::gcd(slide.imageOrigin.getDivisor(),
                   slide.outputs == 1 ? 0 : slide.stride)};
}

Digit Tiling::getFilterTaps(int axis) const {
  const Slide &slide = slides[axis];
  return {getSpatialDim(axis), slide.taps, slide.filterStep,
          slide.filterOrigin.getDivisor()};
}

Digit Tiling::getResultOutputs(int axis) const {
  const Slide &slide = slides[axis];
  return {getSpatialDim(axis), slide.outputs, slide.resultStep,
          slide.resultOrigin.getDivisor()};
}

bool Tiling::isMasked(int axis) const {
  const Slide &slide = slides[axis];
  int64_t first = slide.imageOrigin.typical();
  int64_t last = first + (slide.outputs.typical() - 1) * slide.stride +
                 (slide.taps.typical() - 1) * slide.dilation;
  return slide.taps != 1 &&
         (first < 0 ||
          last >= correlation.image.extents[getSpatialDim(axis)].typical());
}

Tiling::RowAlignment Tiling::alignRow(int64_t length, int64_t apart) const {
  const Index &origin = slides.back().imageOrigin;
  if (!origin.isConstant())
    return {1, 0};
  Digit row{Width, kWidestAccessBytes, 1, apart};
  int64_t vector = Run::along(correlation.image, row, target).vector;
  // Whole vectors must waste little.
  while (vector > 2 && vector * 4 > length)
    vector /= 2;
  return {vector, llvm::mod(origin.getConstant(), vector)};
}
