//===- Packing.h - Rewrites tensors through the workspace -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_ALGORITHMS_PACKING_H
#define CONV_LIB_ALGORITHMS_PACKING_H

#include "Launcher.h"
#include "Precision.h"
#include "Workspace.h"

namespace mlir::conv {

/// One launch that copies operands into the workspace, converted to the type of
/// the products and with another axis innermost. It pays where a main kernel
/// would otherwise transpose or convert each element many times. A constant
/// filter has a launch of its own, which runs once, and so has a result that
/// goes the other way.
class Packing {
public:
  Packing(const Problem &problem, const Precision &precision)
      : problem(problem), precision(precision) {}

  /// Replaces `tensor` with a copy in which `inner` is contiguous and padded to
  /// whole vectors. With a `block`, that axis is cut into blocks, outermost.
  /// The others keep their order, unless `isOuterNext` moves one forward.
  void add(Tensor &tensor, Dim inner, int64_t block, bool isOuterNext,
           Workspace &workspace);
  /// Replaces `result` with a copy in which the width is contiguous.
  void addResult(Tensor &result, Workspace &workspace);

  /// The launches before the main kernel.
  void addWork(Work &work) const;
  void emit(Launcher &launcher) const;
  /// The launch after it.
  void addResultWork(Work &work) const;
  void emitResult(Launcher &launcher) const;

private:
  /// Lanes take blocks of `innerVector` x `restVector` elements, where the rest
  /// is all other axes, merged in the source's order.
  struct Copy {
    Copy(const Tensor &source, const Tensor &destination, Dim inner,
         int64_t innerVector, const Target &target);

    Tensor source, destination;
    Dim inner;
    SmallVector<Dim, kRank> rest;
    int64_t innerVector, restVector;
    /// The loads of a block.
    int64_t loads;
    /// The blocks along `inner`, those of them that adjacent lanes take, and
    /// all along the rest.
    Index innerBlocks, innerLanes, restBlocks;
    Index blocks;
  };
  /// Whether values become the type of the products on the way.
  bool converts(const Copy &copy) const {
    return !problem.isInteger() && &copy != resultCopy.data();
  }
  static Index countWorkgroups(ArrayRef<Copy> some);
  LaunchWork getWork(ArrayRef<Copy> some) const;
  void emit(Kernel &kernel, const Copy &copy) const;

  const Problem &problem;
  const Precision &precision;
  std::vector<Copy> constantCopies, copies, resultCopy;
};

} // namespace mlir::conv

#endif // CONV_LIB_ALGORITHMS_PACKING_H
