//===- Spread.cpp - Shares a block of memory among lanes ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Spread.h"

#include <numeric>

using namespace mlir;
using namespace mlir::conv;
using llvm::divideCeilSigned;

Run Run::along(const Tensor &tensor, ArrayRef<Digit> digits,
               const Target &target) {
  Run run;
  int64_t granule = 1, shift = 0;
  std::array<bool, kRank> isInRun = {};
  bool canGrow = true, isStatic = true;
  for (const Digit &digit : digits) {
    if (digit.count == 1)
      continue;
    const Index &extent = tensor.extents[digit.dim];
    int64_t stride = tensor.strides[digit.dim].typical() * digit.step;
    int64_t count = digit.count.typical();
    bool isBlocked = digit.dim == Channel && tensor.channelBlock;
    bool isWhole = digit.step == 1 && digit.shift == 0 && digit.count == extent;
    if (run.stride == INT64_MAX) {
      run.stride = std::abs(stride);
      shift = digit.shift;
      isStatic = extent.isConstant();
      if (stride == 1 && tensor.strides[digit.dim].isConstant())
        granule = std::gcd(std::gcd(digit.count.getDivisor(), digit.shift),
                           extent.getDivisor());
    } else if (canGrow && isWhole && stride == run.stride * run.length) {
      // Elements in two rows cannot be proved adjacent if rows are dynamic.
      isStatic &= extent.isConstant() && tensor.strides[digit.dim].isConstant();
      granule *= run.stride == 1 && isStatic ? count : 1;
    } else {
      break;
    }
    run.length *= isBlocked ? tensor.channelBlock : count;
    canGrow = isWhole;
    isInRun[digit.dim] = isStatic || run.length == count;
  }

  int64_t size = tensor.getElementBytes(), alignment = tensor.alignment;
  int64_t starts = shift * size;
  for (Dim dim : kDims)
    if (!isInRun[dim] && tensor.extents[dim] != 1) {
      alignment = getPowerOf2Divisor(tensor.strides[dim].getDivisor() * size,
                                     alignment);
      starts |= tensor.strides[dim].typical() * size;
    }
  run.alignment = getPowerOf2Divisor(starts, kCacheLineBytes);
  // AMD's wide accesses need only the alignment of a word.
  if (target.isAMD() && alignment >= 4)
    alignment = kWidestAccessBytes;
  run.vector = getPowerOf2Divisor(
      granule, std::clamp(alignment, size, kWidestAccessBytes) / size);
  return run;
}

Run Run::alongLoads(const Tensor &tensor, ArrayRef<Digit> digits,
                    const Target &target) {
  Run run = along(tensor, digits, target);
  const Digit *first =
      llvm::find_if(digits, [](const Digit &each) { return each.count != 1; });
  // Whole words are better left to a copy engine.
  if (run.stride != 2 || first->step != 2 ||
      (target.hasAsyncCopy && tensor.getElementBytes() >= 4))
    return run;
  Digit dense{first->dim, first->count * 2, 1, first->shift};
  if (int64_t vector = along(tensor, dense, target).vector / 2; vector > 1) {
    run.vector = vector;
    run.spacing = 2;
  }
  return run;
}

Spread::Spread(ArrayRef<Axis> axes, int threads, int64_t elementBytes,
               int waveSize)
    : rank(static_cast<int>(axes.size())), threads(threads),
      elementBytes(elementBytes) {
  int64_t total = 1;
  int packed = -1;
  for (int axis = 0; axis < rank; ++axis) {
    order[axis] = axis;
    block[axis] = 1;
    total *= axes[axis].extent;
    if (axes[axis].packed > 1)
      packed = axis;
  }
  std::sort(order.begin(), order.begin() + rank, [&](int a, int b) {
    return std::tuple(axes[a].extent == 1, axes[a].run.stride, a) <
           std::tuple(axes[b].extent == 1, axes[b].run.stride, b);
  });

  // A block that is long both in memory and in LDS is transposed in registers.
  int first = order[0];
  int64_t word = std::max<int64_t>(4 / elementBytes, 1);
  block[first] = getPowerOf2Divisor(axes[first].extent, axes[first].run.vector);
  if (packed < 0)
    packed = first;
  else
    block[packed] = std::max(
        block[packed],
        getPowerOf2Divisor(axes[packed].extent,
                           packed == first ? std::min(word, axes[packed].packed)
                                           : axes[packed].packed));
  auto countElements = [&] {
    return block[first] * (packed == first ? 1 : block[packed]);
  };
  while (total < countElements() * threads) {
    int64_t &longer = block[block[packed] >= block[first] ? packed : first];
    if (longer <= word)
      break;
    longer /= 2;
  }
  blockElements = countElements();
  vector = std::min(block[first], axes[first].run.vector);
  fastest = axes[first].run;
  if (fastest.length > axes[first].extent) {
    fastest.length = axes[first].extent;
    fastest.alignment =
        getPowerOf2Divisor(fastest.length * elementBytes, fastest.alignment);
  }
  // A run that one lane covers may go on along the next axis.
  if (rank > 1 && fastest.length == block[first] && fastest.stride == 1 &&
      axes[order[1]].run.stride == fastest.length) {
    int next = order[1];
    fastest.length *= std::min(axes[next].run.length, axes[next].extent);
    fastest.alignment = getPowerOf2Divisor(fastest.length * elementBytes,
                                           axes[next].run.alignment);
    if (packed == first) {
      int64_t most = std::max<int64_t>(
          std::min(kWidestAccessBytes / elementBytes, total / threads) /
              blockElements,
          1);
      block[next] = getPowerOf2Divisor(axes[next].extent,
                                       llvm::bit_floor<uint64_t>(most));
      blockElements *= block[next];
    }
    std::swap(order[0], order[1]);
  }

  // Lanes that all wrote the same word of their lines would meet on a few
  // banks. A wave must still load whole cache lines.
  if (waveSize && packed != first && order[0] == first) {
    matedAxis = packed;
    mates = static_cast<int>(std::clamp<int64_t>(
        waveSize * vector * getSpacing() * elementBytes / kCacheLineBytes, 1,
        getPowerOf2Divisor(axes[packed].extent, axes[packed].packed) /
            block[packed]));
  }
  for (int axis = 0; axis < rank; ++axis)
    counts[axis] = axes[axis].extent / block[axis];
  counts[matedAxis] /= mates;
  blocks = total / blockElements;
  rounds = divideCeilSigned(blocks, threads);

  // If the lanes can form a grid that tiles the block, and still read whole
  // runs, then a lane's rounds lie constant distances apart.
  constexpr int64_t kLeastRunBytes = 64;
  int64_t left = threads / mates;
  for (int axis : ArrayRef(order).take_front(rank)) {
    lanes[axis] = std::gcd(counts[axis], left);
    left /= lanes[axis];
  }
  int64_t covered = lanes[order[0]] * block[order[0]];
  isGrid = left == 1 && (covered * elementBytes >= kLeastRunBytes ||
                         covered >= axes[order[0]].run.length ||
                         lanes[order[0]] == counts[order[0]]);
  if (isGrid && order[0] == first)
    fastest.length = std::min(fastest.length, covered);
  if (isGrid && rank > 1 && order[0] == first &&
      axes[order[1]].run.stride == covered && fastest.stride == 1)
    fastest.length *= lanes[order[1]];
}

Shape Spread::getShape() const {
  Shape shape{rounds};
  shape.append(block.begin(), block.begin() + rank);
  return shape;
}

SmallVector<Index> Spread::locate(const Index &thread, ArrayRef<Index> position,
                                  SmallVectorImpl<Index> &conditions) const {
  SmallVector<Index> ofLanes, ofRounds, coordinates(rank);
  for (int axis : ArrayRef(order).take_front(rank)) {
    ofLanes.push_back(isGrid ? lanes[axis] : counts[axis]);
    ofRounds.push_back(isGrid ? counts[axis] / lanes[axis] : 1);
  }
  // Mates are this far apart, so that a phase of LDS has each word of its
  // lines.
  constexpr int kLinesPerPhase = 8;
  Index number = thread, mate;
  if (mates > 1) {
    SmallVector<Index> digits =
        tile::delinearize(thread, {kLinesPerPhase, mates, 0});
    number = digits[2] * kLinesPerPhase + digits[0];
    mate = digits[1];
  }
  if (!isGrid)
    number += position[0] * (threads / mates);
  conditions.push_back(blocks / mates - 1 - number);
  for (auto [axis, lane, round] :
       llvm::zip(order, tile::delinearize(number, ofLanes),
                 tile::delinearize(isGrid ? position[0] : 0, ofRounds))) {
    Index place = round * lanes[axis] + lane;
    coordinates[axis] =
        (axis == matedAxis ? place * mates + mate : place) * block[axis] +
        position[axis + 1];
  }
  return coordinates;
}

int64_t Spread::countRegisters() const {
  return countElementsPerLane() / vector *
         divideCeilSigned(vector * getSpacing() * elementBytes, 4);
}

Effort Spread::getGlobalEffort(const Target &target) const {
  int64_t pitch =
      std::clamp<int64_t>(fastest.stride, 1, kCacheLineBytes) * elementBytes;
  // The mean number of lines or sectors that so many elements of a run touch.
  auto touch = [&](int64_t count, int64_t unit) {
    int64_t bytes = (count - 1) * pitch + elementBytes;
    int64_t aligned = std::min(fastest.alignment, unit);
    return std::min(
        static_cast<double>(count),
        static_cast<double>(
            static_cast<int64_t>(llvm::alignToPowerOf2(bytes, aligned)) + unit -
            aligned) /
            static_cast<double>(unit));
  };
  int64_t together = std::min(fastest.length, vector * target.waveSize / mates);
  auto elements = static_cast<double>(countElements());
  double bytesEach = touch(fastest.length, target.sectorBytes) *
                     target.sectorBytes / static_cast<double>(fastest.length);
  // What a short stride skips, later steps tend to find in the first cache.
  if (fastest.stride > 1 && pitch < kCacheLineBytes)
    bytesEach = std::min(bytesEach, 4 * static_cast<double>(elementBytes));
  Effort effort;
  effort.laneAccesses = static_cast<double>(countElementsPerLane() * threads) /
                        static_cast<double>(vector);
  effort.cacheLines = elements / static_cast<double>(together) *
                      touch(together, kCacheLineBytes);
  effort.l2Bytes = elements * bytesEach;
  return effort;
}
