//===- Spread.h - Shares a block of memory among lanes ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_ALGORITHMS_SPREAD_H
#define CONV_LIB_ALGORITHMS_SPREAD_H

#include "Kernel.h"
#include "conv/Algorithms/Work.h"

namespace mlir::conv {

inline constexpr int64_t kWidestAccessBytes = 16;
inline constexpr int64_t kCacheLineBytes = 128;

/// The greatest power of two, up to `most`, that divides `value`.
inline int64_t getPowerOf2Divisor(int64_t value, int64_t most) {
  return int64_t{1} << llvm::countr_zero(static_cast<uint64_t>(value | most));
}

/// One axis of a tensor, as part of an index that runs over several.
struct Digit {
  Dim dim;
  Index count;
  /// How far the coordinate moves when the digit grows by one.
  int64_t step = 1;
  /// A number that divides whatever else is added to the coordinate; zero if
  /// nothing is.
  int64_t shift = 0;
};

/// How memory looks along an index.
struct Run {
  /// The elements from one value of the index to the next.
  int64_t stride = INT64_MAX;
  /// For how many values that stride holds.
  int64_t length = 1;
  /// The most elements that one access can take.
  int64_t vector = 1;
  /// The bytes, up to a cache line, on a multiple of which it usually starts.
  int64_t alignment = kCacheLineBytes;
  /// An access reads this many elements for each that it needs.
  int64_t spacing = 1;

  /// `digits` go from the fastest to the slowest.
  static Run along(const Tensor &tensor, ArrayRef<Digit> digits,
                   const Target &target);
  /// The same for loads, which may also read what a stride of 2 leaves out.
  static Run alongLoads(const Tensor &tensor, ArrayRef<Digit> digits,
                        const Target &target);
};

/// Gives each lane of a workgroup some small blocks of a larger one, so that
/// accesses are wide and neighbouring lanes touch neighbouring memory.
class Spread {
public:
  struct Axis {
    int64_t extent;
    Run run;
    /// The elements that LDS holds adjacent along this axis.
    int64_t packed = 1;
  };

  Spread() = default;
  /// Given the `waveSize`, lanes that transpose parts of one line of LDS do so
  /// together.
  Spread(ArrayRef<Axis> axes, int threads, int64_t elementBytes,
         int waveSize = 0);

  /// A lane's tile: its rounds, then its block along each axis.
  Shape getShape() const;
  /// The coordinates of a position in that tile. Adds to `conditions` if some
  /// lanes have nothing to do in the last round.
  SmallVector<Index> locate(const Index &thread, ArrayRef<Index> position,
                            SmallVectorImpl<Index> &conditions) const;

  int getFastestAxis() const { return order[0]; }
  int64_t getBlock(int axis) const { return block[axis]; }
  /// Whether a lane's rounds can share one address and one set of conditions.
  bool hasRegularRounds() const { return isGrid; }
  /// The elements along the fastest axis that neighbouring lanes take.
  int64_t getRunLength() const {
    return (isGrid ? lanes : counts)[order[0]] * block[order[0]];
  }
  int64_t getVector() const { return vector; }
  int64_t getSpacing() const { return vector > 1 ? fastest.spacing : 1; }
  int64_t countElements() const { return blocks * blockElements; }
  int64_t countElementsPerLane() const { return rounds * blockElements; }
  /// The registers that hold a lane's elements as they arrive.
  int64_t countRegisters() const;
  /// The global accesses.
  Effort getGlobalEffort(const Target &target) const;

private:
  static constexpr int kMaxAxes = 5;
  int rank = 0, threads = 0;
  /// The lanes whose blocks are neighbours along `matedAxis`. To all else they
  /// count as one lane.
  int mates = 1, matedAxis = 0;
  int64_t elementBytes = 0, rounds = 0, blocks = 0, blockElements = 1,
          vector = 1;
  Run fastest;
  std::array<int, kMaxAxes> order = {};
  std::array<int64_t, kMaxAxes> block = {}, counts = {}, lanes = {};
  bool isGrid = false;
};

} // namespace mlir::conv

#endif // CONV_LIB_ALGORITHMS_SPREAD_H
