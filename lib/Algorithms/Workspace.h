//===- Workspace.h - Places tensors in the workspace ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_ALGORITHMS_WORKSPACE_H
#define CONV_LIB_ALGORITHMS_WORKSPACE_H

#include "conv/Algorithms/Problem.h"
#include "conv/Algorithms/Work.h"

namespace mlir::conv {

/// Hands out regions of a problem's workspace, one after another. Constant
/// tensors go instead to memory that is kept between launches.
class Workspace {
public:
  explicit Workspace(const Problem &problem)
      : scratch{&problem.workspace}, prepared{&problem.prepared},
        isGuarded(problem.isGuarded) {}

  /// Moves `tensor` into `copies` new regions, each laid out densely in
  /// `order`, and returns the elements from one copy to the next.
  Index place(Tensor &tensor, ArrayRef<Dim> order, int64_t copies) {
    constexpr int64_t kRegionAlignment = 256;
    int64_t granule = kRegionAlignment / tensor.getElementBytes();
    Index elements = ceilDiv(tensor.makeDense(order), granule) * granule;
    auto &[start, bytes] = tensor.isConstant ? prepared : scratch;
    tensor.buffer = start->buffer;
    tensor.byteOffset = start->byteOffset + bytes;
    tensor.alignment = start->alignment;
    bytes += elements * (copies * tensor.getElementBytes());
    return elements;
  }

  /// A plan states its workspace as a number, so dynamic sizes can count only
  /// where other kernels take those that need more.
  bool isBounded() const { return isGuarded || isStatic(); }
  bool isStatic() const { return scratch.bytes.isConstant(); }
  int64_t getBytes() const { return scratch.bytes.typical(); }

  /// Work with this memory, and no launches yet.
  Work startWork() const {
    return {.workspaceBytes = scratch.bytes,
            .preparedBytes = prepared.bytes.getConstant()};
  }

private:
  struct Memory {
    const Tensor *start;
    Index bytes = {};
  };
  Memory scratch, prepared;
  bool isGuarded;
};

} // namespace mlir::conv

#endif // CONV_LIB_ALGORITHMS_WORKSPACE_H
