//===- SplitSum.h - A reduction split among workgroups ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_ALGORITHMS_SPLITSUM_H
#define CONV_LIB_ALGORITHMS_SPLITSUM_H

#include "Launcher.h"
#include "Workspace.h"

namespace mlir::conv {

/// Each of several workgroups leaves its share of a sum in the workspace, and a
/// second launch adds the shares in a fixed order and applies the epilogue.
class SplitSum {
public:
  /// `order` is the order of axes in which the shares are best written.
  SplitSum(const Problem &problem, const Output &output, int shares,
           const std::array<Dim, kRank> &order, Workspace &workspace);

  /// Where the first launch puts share number `share`.
  Output getShare(const Index &share) const;
  double getSharedBytes() const { return partial.getBytes() * shares; }
  LaunchWork getWork() const;
  void emit(Launcher &launcher) const;

  /// The numbers of shares, above one, worth trying for a launch of
  /// `workgroups` that each take `steps`, when `wanted` workgroups would fill
  /// the GPU.
  static SmallVector<int> getChoices(int64_t workgroups, int64_t wanted,
                                     int64_t steps);

private:
  const Output &output;
  Tensor partial;
  std::array<Dim, kRank> order;
  int shares;
  Index shareStride;
  /// Shares that lie in another order than the result are `lines` of a matrix.
  /// Adjacent lanes then take a `block` of it, so that neither their reads nor
  /// their writes are all apart.
  Index line, lines = 1;
  std::array<int64_t, 2> block = {1, 1};
  /// The elements of a lane, and the lanes that share their sum.
  int64_t vector = 1;
  int sharers = 1;
  Index workgroups;
};

} // namespace mlir::conv

#endif // CONV_LIB_ALGORITHMS_SPLITSUM_H
