//===- Options.h - What restricts and reports a choice ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_PLANNING_OPTIONS_H
#define CONV_PLANNING_OPTIONS_H

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace mlir::conv {

/// Restrictions on the planner's choice.
struct PlanOptions {
  std::string target = "gfx942";
  /// "auto", or the one algorithm that may be chosen.
  std::string algorithm = "auto";
  /// Default: the larger of 32 MiB and the problem's own tensors.
  std::optional<int64_t> workspaceLimit;
  /// If not empty, the one solver that may be chosen.
  std::string solver;
  /// If not empty, the configuration of `solver`, as a `Candidate` spells it.
  std::string config;
  std::vector<std::string> disabledSolvers;
  /// If not zero, replaces the compute-unit count of the target table.
  int computeUnits = 0;
  /// Lets f32 products use TF32 or xf32.
  bool allowTF32 = false;
  /// The bytes to which every buffer is aligned.
  int alignment = 16;
  /// In a package, takes each argument that is a filter to be constant.
  bool constantFilter = false;
};

/// A solver with one of its configurations, or with its reason for refusing.
struct Candidate {
  std::string solver;
  std::string algorithm;
  /// Comma-separated `name=value` pairs.
  std::string config;
  /// The modelled time; nothing when the solver refuses.
  std::optional<double> costUs;
  int64_t workspaceBytes = 0;
  std::string reason;
};

/// What the planner found for one convolution.
struct PlanReport {
  Candidate chosen;
  /// Every solver, with its cheapest configuration or its reason.
  std::vector<Candidate> solvers;
  /// The configurations worth timing, over all solvers, cheapest first.
  std::vector<Candidate> ranking;
  /// Where those serve only sizes like the typical ones: the same for all other
  /// sizes. The first is chosen.
  std::vector<Candidate> generalRanking;
  /// max(operations / peak, bytes / bandwidth) + launch, in microseconds.
  double floorUs = 0;
};

} // namespace mlir::conv

#endif // CONV_PLANNING_OPTIONS_H
