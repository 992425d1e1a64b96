//===- Feed.h - Brings an operand from memory to LDS ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_ALGORITHMS_FEED_H
#define CONV_LIB_ALGORITHMS_FEED_H

#include "LdsLayout.h"

namespace mlir::conv {

/// One operand's way into LDS: an asynchronous copy where the target has them
/// and nothing must change on the way, or else through registers, where blocks
/// are transposed and values converted.
class Feed {
public:
  /// Takes the coordinates of an element in the staged block.
  using Place = function_ref<Index(ArrayRef<Index>)>;

  Feed() = default;
  /// The axis that runs along the lines of `layout` is `lineAxis`.
  /// `needsRegisters` rules out a copy, as where neighbours along that axis are
  /// not neighbours in LDS.
  Feed(const Tensor &tensor, const TileProduct &product, const Target &target,
       MutableArrayRef<Spread::Axis> axes, int lineAxis,
       const LdsLayout &layout, bool needsRegisters = false);

  const LdsLayout &getLayout() const { return layout; }
  const Spread &getSpread() const { return spread; }
  bool isAsync() const { return isCopied; }
  bool transposes() const { return spread.getFastestAxis() != lineAxis; }
  /// The elements of one LDS slot, with all parts.
  int64_t getSlotElements() const { return layout.elements * precision->parts; }
  /// What a step takes from global memory.
  double countLoadedBytes() const {
    return static_cast<double>(spread.countElements() *
                               tensor->getElementBytes() * tensor->parts);
  }
  int64_t countRegisters(int64_t masks, int prefetch = 1) const;
  /// `masks` is the number of conditions that change from step to step.
  Effort getStepEffort(const Target &target, int64_t masks) const;

  /// The tiles that `stage` needs. `locate` takes block coordinates.
  Tiles fetch(Kernel &kernel, Locator locate) const;
  /// Fills a slot of `buffer` from the front of `fetched`, which it shortens.
  void stage(Kernel &kernel, ValueRange &fetched, Locator locate, Value buffer,
             const Index &slot, Place place, double scale = 1) const;

private:
  /// The spread's shape, and a last axis for what is loaded between elements.
  Shape getShape() const;
  Access locatePart(Kernel &kernel, ArrayRef<Index> position, int part,
                    Locator locate) const;
  /// The accesses of a lane that need conditions of their own.
  int64_t countMaskedAccesses() const;

  const Tensor *tensor = nullptr;
  const Precision *precision = nullptr;
  LdsLayout layout;
  Spread spread;
  int lineAxis = 0, threads = 0;
  bool isCopied = false;
};

} // namespace mlir::conv

#endif // CONV_LIB_ALGORITHMS_FEED_H
