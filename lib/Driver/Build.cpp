//===- Build.cpp - Compiles one job ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "conv/Driver/Build.h"

#include "llvm/Support/PrettyStackTrace.h"

#include <chrono>

namespace mlir::conv::driver {

CompileResult compileSource(std::string_view source,
                            std::string_view sourceName, CompileOptions options,
                            const TuningDatabase *database,
                            bool includeSimulated) {
  // An exception must not pass through MLIR's frames.
  std::string databaseFailure;
  if (database)
    options.findStoredPlan = [&](llvm::StringRef signature) {
      try {
        return database->findPlans(signature, options.plan, includeSimulated);
      } catch (const runtime::Error &error) {
        databaseFailure = error.what();
        return std::vector<Candidate>();
      }
    };
  llvm::Expected<CompileResult> result = compile(source, options, sourceName);
  if (!result)
    runtime::fail(llvm::toString(result.takeError()));
  if (!databaseFailure.empty())
    runtime::fail(databaseFailure);
  return std::move(*result);
}

PlanOptions restrictPlan(PlanOptions plan, const Command &command) {
  if (!command.solver.empty())
    plan.solver = command.solver;
  plan.allowTF32 = command.problem.precision == Precision::F32 &&
                   command.problem.allowTF32.value_or(plan.allowTF32);
  return plan;
}

Build build(const Job &job, const BuildOptions &options,
            const std::string &line) {
  std::string context =
      runtime::concat("Compiling ", getName(job.direction), " of ", line,
                      " --target ", options.plan.target);
  if (!options.plan.solver.empty())
    context +=
        " --solver " + options.plan.solver + " --config=" + options.plan.config;
  llvm::PrettyStackTraceString crashContext(context.c_str());

  Build result;
  CompileResult compiled;
  auto start = std::chrono::steady_clock::now();
  try {
    compiled = compileSource(printMLIR(job), "",
                             {.plan = options.plan,
                              .planOnly = options.planOnly,
                              .keepAssembly = options.keepAssembly},
                             options.database, options.includeSimulated);
  } catch (const runtime::Error &error) {
    result.compiled.failure = error.what();
    return result;
  }
  result.compiled.compileMs = std::chrono::duration<double, std::milli>(
                                  std::chrono::steady_clock::now() - start)
                                  .count();
  result.compiled.package = std::move(compiled.package);
  result.assembly = std::move(compiled.assembly);
  // An empty problem has been folded away.
  if (compiled.convolutions.empty())
    return result;
  PlannedConvolution &convolution = compiled.convolutions.front();
  result.compiled.plan = convolution.report.chosen;
  result.report = std::move(convolution.report);
  result.signature = std::move(convolution.signature);
  result.isStoredPlan = convolution.isStoredPlan;
  return result;
}

CompiledPlan buildCandidate(const Job &job, PlanOptions options,
                            const Candidate &plan, const std::string &line) {
  options.solver = plan.solver;
  options.config = plan.config;
  CompiledPlan compiled = build(job, {std::move(options)}, line).compiled;
  compiled.plan = plan;
  return compiled;
}

} // namespace mlir::conv::driver
