//===- LaneSum.h - Adds up tiles across lanes -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_ALGORITHMS_LANESUM_H
#define CONV_LIB_ALGORITHMS_LANESUM_H

#include "Epilogue.h"
#include "conv/Algorithms/Work.h"

namespace mlir::conv {

/// A workgroup of `owners` x `sharers` lanes, in which the sharers of each
/// owner hold partial sums of the same results. Adds them in a fixed order,
/// through LDS, and stores the results.
struct LaneSum {
  int owners, sharers;
  /// The sums that each lane holds.
  int64_t elements;

  /// Whether adjacent lanes share a sum.
  bool isSharerFirst = false;

  /// The words from one sharer's partial sums to the next's, and from one
  /// element's to the next's. Odd numbers spread adjacent lanes over the banks.
  int64_t getSharerPitch() const {
    return isSharerFirst && owners > 2 ? owners | 1 : owners;
  }
  int64_t getPitch() const { return getSharerPitch() * sharers | 1; }
  int64_t getLdsBytes() const;
  Effort getEffort() const;
  /// `locate` takes an owner and a position in its tile.
  void
  emit(Kernel &kernel, const Output &output, Value sums, const Index &owner,
       const Index &sharer,
       function_ref<ResultPlace(const Index &, ArrayRef<Index>)> locate) const;
};

} // namespace mlir::conv

#endif // CONV_LIB_ALGORITHMS_LANESUM_H
