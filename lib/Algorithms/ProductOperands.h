//===- ProductOperands.h - What a product is given --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_ALGORITHMS_PRODUCTOPERANDS_H
#define CONV_LIB_ALGORITHMS_PRODUCTOPERANDS_H

#include "Packing.h"
#include "Tiling.h"

namespace mlir::conv {

/// How an operand is packed: not at all, or with some axis innermost. Only the
/// image can have its width there.
enum PackedAxis : uint8_t { Unpacked, PackChannel, PackOuter, PackWidth };

/// The configuration of every solver that stages both operands in LDS.
struct ProductConfig {
  ProductShape shape;
  /// The steps that LDS holds, and those on their way to registers.
  int stages = 2, prefetch = 1;
  /// The workgroups that share each sum.
  int split = 1;
  /// Whether results pass through LDS on their way out.
  int exchange = 0;
  std::array<int, 2> pack = {Unpacked, Unpacked};
  /// Whether the result is first written with its width innermost.
  int packResult = 0;
  /// The last axes whose phases, in strided backward data, count as rows.
  int fold = 0;
  /// Whether the one phase that has a tap also stores those that have none.
  int fill = 0;
  /// The adjacent outputs that count as rows.
  int band = 1;
  /// With a window, `shape.depth` counts the channels of a step, except in
  /// backward weights.
  PatchShape patch;

  Parameters getParameters();
};

/// Whether a step stages a patch for a few channels and all their taps.
inline bool hasChannelPatch(const Correlation &correlation,
                            const ProductConfig &config) {
  return config.patch.window && !correlation.sumsPositions;
}

/// The part of a configuration that decides its `ProductOperands`.
struct OperandChoice {
  OperandChoice(const Correlation &correlation, const Precision &precision,
                const ProductConfig &config);
  bool operator==(const OperandChoice &) const = default;

  int productIndex;
  std::array<int, 2> pack;
  bool packsResult;
  /// A patch's operands are packed in blocks of the channels of one step.
  int64_t packedBlock = 0;
  Phasing phasing;
};

/// What many configurations share: the operands as the main kernel finds them.
struct ProductOperands {
  ProductOperands(const Problem &problem, Correlation given,
                  const Precision &precision, const OperandChoice &choice,
                  Workspace workspace);
  ProductOperands(const ProductOperands &) = delete;

  const Problem &problem;
  Correlation correlation;
  Precision precision;
  Workspace workspace;
  Packing packing;
  Phasing phasing;
  /// The traversal of any one phase.
  Slides slides;
  /// The phases that are rows, and those that are workgroups.
  int64_t rowPhases, gridPhases;
  /// Whether a row's phase varies faster than its channel.
  bool isPhaseFirst;
  Run filterAlongRows, resultAlongRows;
  /// The mean number of taps of a phase, over the most.
  double tapShare = 1;
  /// What the main kernel moves of the op's own tensors, and of the workspace.
  double memoryBytes = 0, workspaceBytes = 0;
};

} // namespace mlir::conv

#endif // CONV_LIB_ALGORITHMS_PRODUCTOPERANDS_H
