//===- Build.h - Compiles one job -------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_DRIVER_BUILD_H
#define CONV_DRIVER_BUILD_H

#include "conv/Pipelines/Compiler.h"
#include "conv/Problem/Command.h"
#include "conv/Tuning/Tuner.h"

namespace mlir::conv::driver {

/// Compiles MLIR text, with the plans that `database` has if it is not null. An
/// empty `sourceName` leaves places out of messages. Throws `runtime::Error`.
CompileResult compileSource(std::string_view source,
                            std::string_view sourceName, CompileOptions options,
                            const TuningDatabase *database,
                            bool includeSimulated = true);

/// `plan`, with what the line's own flags say of the solver and of TF32.
PlanOptions restrictPlan(PlanOptions plan, const Command &command);

/// How to compile a job.
struct BuildOptions {
  PlanOptions plan;
  bool planOnly = false;
  bool keepAssembly = false;
  /// If not null, stored winners go before the planner's choice.
  const TuningDatabase *database = nullptr;
  bool includeSimulated = true;
};

/// A compiled job; if it was refused, only `compiled.failure` is set.
struct Build {
  CompiledPlan compiled;
  PlanReport report;
  std::string signature;
  bool isStoredPlan = false;
  std::string assembly;
};

/// Threads may call these at once. `line` names the job if the compiler
/// crashes.
Build build(const Job &job, const BuildOptions &options,
            const std::string &line);

/// Compiles `job` with the solver and configuration of `plan`.
CompiledPlan buildCandidate(const Job &job, PlanOptions options,
                            const Candidate &plan, const std::string &line);

} // namespace mlir::conv::driver

#endif // CONV_DRIVER_BUILD_H
