//===- SelfTest.cpp - Verifies every solver on random problems ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "AbortGuard.h"
#include "Executor.h"
#include "Prefetcher.h"
#include "RandomCase.h"
#include "Report.h"
#include "Session.h"
#include "conv/Driver/Build.h"

#include <iomanip>
#include <iostream>

namespace mlir::conv::driver {

using namespace runtime;

namespace {

/// A job with a package from each solver that takes it.
struct CompiledJob {
  Job job;
  PlanOptions options;
  std::vector<CompiledPlan> candidates;
};

/// What one solver did on one type.
struct Tally {
  int64_t runs = 0, failures = 0, spills = 0;
  double largestError = 0;
};

/// By solver and type.
using Tallies = std::map<std::pair<std::string, std::string>, Tally>;

} // namespace

/// One of the solver's ranked configurations, since the tuner may choose any.
static Candidate pickConfiguration(const PlanReport &report,
                                   const Candidate &best, uint64_t pick) {
  std::vector<Candidate> own;
  for (const Candidate &candidate : report.ranking)
    if (candidate.solver == best.solver)
      own.push_back(candidate);
  return own.empty() || pick % 2 == 0 ? best : own[pick / 2 % own.size()];
}

static std::vector<CompiledJob> compileCase(const RandomCase &drawn,
                                            const Executor &executor) {
  std::vector<CompiledJob> jobs;
  std::string line = drawn.print();
  for (Job &job : getJobs(drawn.problem, executor.target)) {
    CompiledJob &compiled =
        jobs.emplace_back(CompiledJob{std::move(job), executor.plan, {}});
    PlanOptions &options = compiled.options;
    options.allowTF32 =
        drawn.problem.allowTF32.value_or(false) && !compiled.job.isBiasGradient;
    options.alignment = drawn.alignment;
    options.constantFilter |= drawn.hasConstantFilter;
    if (drawn.computeUnits)
      options.computeUnits = drawn.computeUnits;
    if (drawn.workspaceLimit)
      options.workspaceLimit = drawn.workspaceLimit;
    Build planned = build(compiled.job, {options, /*planOnly=*/true}, line);
    bool isForced = options.algorithm != "auto" || !options.solver.empty();
    if (isForced &&
        (!planned.compiled.failure.empty() || compiled.job.isBiasGradient))
      continue;
    if (planned.signature.empty() || compiled.job.isBiasGradient) {
      compiled.candidates.push_back(
          build(compiled.job, {options}, line).compiled);
      continue;
    }
    for (const Candidate &best : planned.report.solvers)
      if (best.costUs)
        compiled.candidates.push_back(buildCandidate(
            compiled.job, options,
            pickConfiguration(planned.report, best, drawn.pick), line));
  }
  return jobs;
}

/// Says how the workspace breaks its promise, or nothing.
static std::string checkWorkspace(const CompiledJob &compiled,
                                  const CompiledPlan &candidate) {
  int64_t used = 0, kept = 0, tensors = 0;
  for (const Buffer &buffer : candidate.package.getFunction().buffers)
    (buffer.isKept                    ? kept
     : buffer.role == Role::Workspace ? used
                                      : tensors) += buffer.bytes.evaluate();
  int64_t limit = compiled.options.workspaceLimit.value_or(
      std::max<int64_t>(32 << 20, tensors));
  if (used == candidate.plan.workspaceBytes && used + kept <= limit)
    return {};
  return concat("the workspace has ", used, " bytes, and ", kept,
                " more are kept; the plan says ", candidate.plan.workspaceBytes,
                " and the limit is ", limit);
}

/// Says why a candidate fails, or nothing. Throws if a real GPU is lost.
static std::string check(const CompiledJob &compiled,
                         const CompiledPlan &candidate, Bench &bench,
                         Tally &tally) {
  if (!candidate.failure.empty())
    return candidate.failure;
  for (const KernelResources &kernel : candidate.package.kernels)
    tally.spills += kernel.spillBytes > 0 ? 1 : 0;
  // Timing repeats the run on a GPU, which checks that the bits stay the same.
  Outcome outcome =
      bench.run(candidate.package, {.verify = true,
                                    .time = !bench.getDevice().isSimulated(),
                                    .allowTF32 = compiled.options.allowTF32});
  Verdict verdict = outcome.verdict.value_or(Verdict());
  if (!verdict.fault.empty())
    return concat("error ", verdict.error, ": ", verdict.fault);
  tally.largestError = std::max(tally.largestError, verdict.error);
  return checkWorkspace(compiled, candidate);
}

/// Such as "convfp16", with what widens the promised error.
static std::string getGroup(const RandomCase &drawn) {
  Problem plain = drawn.problem;
  plain.isFused = false;
  std::string line = plain.print();
  return line.substr(0, line.find(' ')) + (plain.allowTF32 ? " -M 0" : "");
}

/// The command that runs `candidate` alone.
static std::string getCommand(const Executor &executor, const RandomCase &drawn,
                              const Job &job, const Candidate &plan) {
  std::string command =
      concat("conv-driver --target ", executor.plan.target, ' ', drawn.print());
  if (!plan.solver.empty() && !job.isBiasGradient)
    command += concat(" --solver ", plan.solver, " --config=", plan.config);
  return command;
}

/// Prints each failure. Returns false if a real GPU is lost.
static bool runCase(int64_t number, const RandomCase &drawn,
                    const CompiledJob &compiled, const Executor &executor,
                    Tallies &tallies) {
  Bench bench(compiled.job, executor.getDevice(), [&](size_t index) {
    return generateInput(compiled.job, index, drawn.distribution);
  });
  for (const CompiledPlan &candidate : compiled.candidates) {
    const Candidate &plan = candidate.plan;
    Tally &tally = tallies[{plan.solver.empty() ? "(none)" : plan.solver,
                            getGroup(drawn)}];
    std::string name = concat("case ", number, ": ",
                              getCommand(executor, drawn, compiled.job, plan));
    std::string failure;
    bool hasLostDevice = false;
    try {
      AbortGuard guard(executor, name);
      failure = check(compiled, candidate, bench, tally);
    } catch (const Error &error) {
      failure = error.what();
      hasLostDevice = executor.present.has_value();
    }
    ++tally.runs;
    if (failure.empty())
      continue;
    ++tally.failures;
    std::cout << "FAILED " << name << "\n  " << failure << std::endl;
    if (hasLostDevice)
      return false;
  }
  return true;
}

static Status printTallies(const Tallies &tallies) {
  Tally total;
  std::cout << "solver                type           runs  failed  spilled  "
               "largest error\n";
  for (const auto &[key, tally] : tallies) {
    std::cout << std::left << std::setw(22) << key.first << std::setw(12)
              << key.second << std::right << std::setw(7) << tally.runs
              << std::setw(8) << tally.failures << std::setw(9) << tally.spills
              << "  " << concat(std::setprecision(2), tally.largestError)
              << '\n';
    total.runs += tally.runs;
    total.failures += tally.failures;
  }
  std::cout << total.runs - total.failures << " runs verified, "
            << total.failures << " failed\n";
  if (total.runs == 0)
    fail("no case suits the forced algorithm or solver");
  return total.failures > 0 ? WrongResult : Done;
}

Status runSelfTest(const Options &options) {
  if (!options.rest.empty())
    fail("--self-test makes its own problems; it cannot take '",
         options.rest.front(), "'");
  Executor executor(options, /*needsDevice=*/true);
  Device device = executor.getDevice();
  std::cout << "Self-test of " << device.getName() << " ("
            << device.getTargetId() << ", " << device.getComputeUnits()
            << " compute units), cases " << options.seed << " to "
            << options.seed + options.selfTestCases - 1 << std::endl;
  if (!executor.present)
    std::cout << "No card is tested. " << executor.whyAbsent << std::endl;

  Prefetcher<std::vector<CompiledJob>> cases(
      options.selfTestCases, [&](size_t i) {
        return compileCase(
            RandomCase::get(options.seed + static_cast<int64_t>(i),
                            options.distribution),
            executor);
      });
  Tallies tallies;
  for (int64_t number = options.seed;
       number < options.seed + options.selfTestCases; ++number) {
    RandomCase drawn = RandomCase::get(number, options.distribution);
    for (const CompiledJob &compiled : cases.next())
      if (!runCase(number, drawn, compiled, executor, tallies))
        return printTallies(tallies);
  }
  return printTallies(tallies);
}

} // namespace mlir::conv::driver
