//===- LdsLayout.cpp - Where an operand's tile lies in LDS ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "LdsLayout.h"

using namespace mlir;
using namespace mlir::conv;

/// The bytes after which LDS banks, and the rows of a swizzle, repeat.
static constexpr int64_t kBankBytes = 128;

/// Completes a layout for a tile of `along` x `across` elements of `size`. With
/// a `skew`, planes start that many bytes apart among the banks.
static LdsLayout measure(LdsLayout layout, int64_t along, int64_t across,
                         int64_t size, std::optional<int64_t> skew = {}) {
  int64_t planes = llvm::divideCeilSigned(along, layout.line);
  int64_t period = kBankBytes << layout.swizzle;
  int64_t bytes = across * layout.line * size;
  bytes = static_cast<int64_t>(skew && planes > 1
                                   ? llvm::alignTo(bytes, kBankBytes, *skew)
                                   : llvm::alignTo(bytes, period));
  layout.pitch = bytes / size;
  // Whatever follows starts on the period of any swizzle.
  layout.elements =
      static_cast<int64_t>(llvm::alignTo(planes * bytes, period)) / size;
  return layout;
}

/// The skew that spreads the lanes of one LDS phase over all banks.
static int64_t getSkew(const TileProduct &product, int64_t lineBytes,
                       bool runsAlongRows) {
  switch (product.getFragment().unit) {
  case Unit::MFMA:
    // A 16-byte phase takes half of its rows from the next plane. One of 8
    // bytes stays in its plane, which leaves the skew to the writes.
    if (lineBytes == 8)
      return runsAlongRows ? kWidestAccessBytes : 8;
    return lineBytes < 8 ? kBankBytes / 2 : 0;
  case Unit::MMASync:
    return kBankBytes / 4;
  default:
    return kWidestAccessBytes;
  }
}

LdsLayout LdsLayout::choose(const TileProduct &product, Operand operand,
                            Run rows, Run depth) {
  int64_t size = product.getPrecision().getBytes();
  int64_t rowCount = product.getRows(operand), depthCount = product.getDepth();
  auto swizzled = [&](int64_t extent, bool isTransposed) {
    int64_t bytes = getPowerOf2Divisor(extent * size, kBankBytes);
    return LdsLayout{.isTransposed = isTransposed,
                     .line = bytes / size,
                     .swizzle = llvm::countr_zero<uint64_t>(bytes / 16)};
  };
  // Lines too short to be swizzled can be skewed instead.
  auto measureSwizzled = [&](LdsLayout layout, int64_t along, int64_t across) {
    return measure(layout, along, across, size,
                   layout.swizzle ? std::nullopt
                                  : std::optional(kWidestAccessBytes));
  };
  bool runsAlongRows = rows.stride < depth.stride;
  Unit unit = product.getFragment().unit;
  if (unit == Unit::WGMMA && runsAlongRows && size == 2 && rows.vector > 1)
    return measureSwizzled(swizzled(product.getInstructionRows(operand), true),
                           rowCount, depthCount);

  int64_t readBytes =
      std::min(product.getReadLength() * size, kWidestAccessBytes);
  bool readsWholeRows = !runsAlongRows && readBytes == kWidestAccessBytes &&
                        unit != Unit::MMASync && unit != Unit::WGMMA;
  LdsLayout rowMajor = swizzled(depthCount, false);
  // Swizzled planes cannot be skewed, so writes across short ones would meet.
  if (readsWholeRows && rowMajor.line < std::min(depthCount, kBankBytes / size))
    return chooseShiftable(product, rowCount, depthCount);
  if (unit == Unit::WGMMA || readsWholeRows)
    return measureSwizzled(rowMajor, depthCount, rowCount);
  if (unit == Unit::MMASync && !runsAlongRows)
    return measure({.line = 4 * readBytes / size}, depthCount, rowCount, size,
                   4 * readBytes);
  // A lane that transposes a block writes adjacent rows, which puts its
  // neighbours on the same banks unless they are swizzled.
  LdsLayout planes{.line = readBytes / size};
  if (runsAlongRows && rows.vector > 1 && readBytes == kWidestAccessBytes) {
    planes.swizzle = 3;
    if (unit != Unit::MMASync)
      return measure(planes, depthCount, rowCount, size);
  }
  if (runsAlongRows && rows.vector > 2 && readBytes == 8 &&
      unit == Unit::MFMA) {
    planes.swizzle = 2;
    return measure(planes, depthCount, rowCount, size, 0);
  }
  return measure(planes, depthCount, rowCount, size,
                 getSkew(product, readBytes, runsAlongRows));
}

int64_t LdsLayout::countRowsPerPhase(const TileProduct &product) {
  int64_t bytes = std::clamp<int64_t>(product.getReadLength() *
                                          product.getPrecision().getBytes(),
                                      4, kWidestAccessBytes);
  switch (product.getFragment().unit) {
  case Unit::MFMA:
    return bytes == kWidestAccessBytes ? 4 : 16;
  case Unit::MMASync:
    return kBankBytes / 4 / bytes;
  case Unit::WGMMA:
  case Unit::Vector:
    return 1;
  default:
    return std::min<int64_t>(kBankBytes / bytes, 16);
  }
}

LdsLayout LdsLayout::chooseShiftable(const TileProduct &product, int64_t rows,
                                     int64_t depth) {
  int64_t size = product.getPrecision().getBytes();
  int64_t line =
      std::min({product.getReadLength(), kWidestAccessBytes / size, depth});
  if (product.getFragment().unit != Unit::MFMA || line * size < 8)
    return measure({.line = line}, depth, rows, size,
                   getSkew(product, line * size, /*runsAlongRows=*/false));
  // With both halves of a 16-byte phase in one plane, no read spans planes, and
  // so those can be skewed to suit the writes.
  if (line * size == kWidestAccessBytes)
    line = std::min(line * 2, depth);
  int64_t skew = std::max({static_cast<int64_t>(llvm::bit_floor<uint64_t>(
                               kBankBytes * line / depth)),
                           line * size, kWidestAccessBytes}) %
                 kBankBytes;
  return measure({.line = line}, depth, rows, size, skew);
}

std::array<Value, 2> conv::placeInLds(Kernel &kernel, Type elementType,
                                      const std::array<LdsLayout, 2> &layouts,
                                      std::array<int64_t, 2> bytes) {
  // The larger swizzle goes first, so that both start on their periods.
  Operand first =
      layouts[Filter].swizzle >= layouts[Image].swizzle ? Filter : Image;
  std::array<Value, 2> buffers;
  for (Operand operand : kOperands)
    buffers[operand] = kernel.getLds(operand == first ? 0 : bytes[first],
                                     elementType, layouts[operand].swizzle);
  return buffers;
}
