//===- Problem.h - A convolution op as solvers see it -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_ALGORITHMS_PROBLEM_H
#define CONV_ALGORITHMS_PROBLEM_H

#include "conv/Algorithms/Correlation.h"
#include "conv/Dialect/Conv/ConvOps.h"
#include "conv/Target/Target.h"

namespace mlir::conv {

/// On a convolution op: the alignment of its buffers, if that is not 16 bytes.
inline constexpr StringLiteral kAlignmentAttr = "conv.alignment";
inline constexpr int kDefaultAlignment = 16;
/// On a convolution op: its filter has the same values at each launch.
inline constexpr StringLiteral kConstantFilterAttr = "conv.constant_filter";
/// On a launch that reads such a filter, and writes only an uninitialized
/// global: it need run only once.
inline constexpr StringLiteral kOnceAttr = "conv.once";
/// On a convolution op that has usual sizes: the plan for all others.
inline constexpr StringLiteral kGeneralPlanAttr = "conv.general_plan";
/// On an `scf.if` that picks between two sets of launches for one convolution.
inline constexpr StringLiteral kVariantsAttr = "conv.variants";

/// A number that is known only at the launch.
struct DynamicSize {
  enum Kind : uint8_t { Extent, Stride, Offset };
  const tile::Atom *variable;
  Kind kind;
  /// The position in `Problem::buffers`, and the memref's axis.
  int buffer;
  unsigned axis;
};

/// The sizes that the kernels of a dynamic problem must serve.
enum class Coverage : uint8_t {
  AnySize,
  /// Those aligned as the op's typical shape is. A solver may ask for more in
  /// `Work::conditions`. Without a typical shape this is `AnySize`.
  UsualSizes
};

/// A convolution and the GPU that is to run it.
class Problem {
public:
  Problem(ConvOpInterface op, Target target, int alignment, bool allowTF32,
          Coverage coverage = Coverage::UsualSizes);

  ConvOpInterface getOp() const { return op; }
  tile::IndexContext &getIndexContext() const { return context; }
  bool isInteger() const { return sumType.isInteger(); }
  /// The location of the kernels, which tells the two coverages of an op apart.
  Location getLoc() const;
  static Location getGeneralLoc(ConvOpInterface op);

  Target target;
  bool allowTF32;
  /// What a search may aim for; the planner enforces it.
  int64_t workspaceLimit = INT64_MAX;
  /// f32 or i32.
  Type sumType;
  Correlation correlation;
  /// The op's shaped operands, and then the prepared filter. The last two are
  /// null until they are allocated.
  SmallVector<Value> buffers;
  SmallVector<DynamicSize> dynamicSizes;
  /// Whether other kernels take the sizes at which a condition is negative.
  bool isGuarded = false;
  SmallVector<Index, 0> conditions;
  /// The starts of the workspace and of the memory for a prepared filter, with
  /// no type or extents.
  Tensor workspace, prepared;

private:
  friend class ProblemReader;
  ConvOpInterface op;
  Coverage coverage;
  mutable tile::IndexContext context;
};

} // namespace mlir::conv

#endif // CONV_ALGORITHMS_PROBLEM_H
