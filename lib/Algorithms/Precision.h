//===- Precision.h - The instruction and the type of products ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_ALGORITHMS_PRECISION_H
#define CONV_LIB_ALGORITHMS_PRECISION_H

#include "Config.h"
#include "Kernel.h"
#include "conv/Algorithms/Work.h"

namespace mlir::conv {

/// A product instruction as a configuration names it.
struct ProductChoice {
  int unit = 0, type = 0;

  void addParameters(Parameters &parameters);
  bool operator==(const ProductChoice &) const = default;
};

/// How a problem's operands reach a product instruction without breaking the
/// bounds on the result.
class Precision {
public:
  /// `operandsAreF32` is for solvers that multiply sums of inputs, and whose
  /// own rounding leaves no room for that of split f32 products.
  static llvm::Expected<Precision> get(const Problem &problem,
                                       ProductChoice choice,
                                       bool operandsAreF32 = false);
  /// The choices that `get` accepts and that no other beats in every respect.
  static SmallVector<ProductChoice> getChoices(const Problem &problem,
                                               bool operandsAreF32 = false);

  int64_t getBytes() const { return type.getIntOrFloatBitWidth() / 8; }
  /// The instructions that one product takes.
  int getProductCount() const { return parts == 2 ? 3 : 1; }
  /// Whether a tensor's elements can be multiplied as they are.
  bool takesAsIs(const Tensor &tensor) const;
  /// The lane instructions that `convert` spends on an element.
  double getConversionCost(const Tensor &tensor) const;
  /// Keeps `work` from the dynamic sizes at which `get` would have refused.
  void addConditions(const Problem &problem, Work &work) const;
  /// Turns a tile of `tensor` into one tile for each part.
  Tiles convert(Kernel &kernel, const Tensor &tensor, Value tile) const;

  const Product *product;
  /// The position of `product` in the target's list.
  int productIndex;
  Type type;
  /// Two if a value is the sum of a high and a low bf16.
  int parts;
  /// The most terms that one accumulator may add in a row.
  int64_t longestChain;

  /// A unit that flushes f16 subnormals gets operands times `kSubnormalScale`,
  /// which makes them all normal. Values from 64 on then overflow, and a
  /// workgroup that meets one starts again with `widened`, an f32 product.
  bool isScaled() const { return widened >= 0; }
  static constexpr double kSubnormalScale = 1024;
  int widened = -1;
};

/// Whether an f32 problem's epilogue may saturate, as a clamp or tanh does.
/// That shrinks the results but not their errors, so the sums need full
/// precision.
bool magnifiesF32Errors(const Problem &problem);

/// The results beyond the 1024 over which errors even out.
Index countSpareResults(const Problem &problem);

/// The most terms that a lane may add in a row with plain multiply-adds.
int64_t getLongestRoundedChain(const Problem &problem);

/// How a loop keeps from adding more than `longest` terms in a row.
struct Chain {
  Chain(const Problem &problem, const Index &steps, int64_t termsPerStep,
        int64_t longest);
  void addCondition(Work &work) const {
    if (spareSteps.min() < 0)
      work.conditions.push_back(spareSteps);
  }

  /// The steps after which it sets its sums aside, or zero for never.
  int64_t block = 0;
  /// Negative at the sizes that would have needed a block.
  Index spareSteps;
};

/// A tile of `tensor` as f32, or as i32 less its zero point.
Value widenToSums(Kernel &kernel, const Tensor &tensor, Value tile);

} // namespace mlir::conv

#endif // CONV_LIB_ALGORITHMS_PRECISION_H
