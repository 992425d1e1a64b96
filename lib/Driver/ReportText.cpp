//===- ReportText.cpp - Prints records as MIOpenDriver does ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Report.h"

#include <algorithm>
#include <iomanip>
#include <ostream>

namespace mlir::conv::driver {

using runtime::concat;

static std::string fixed(double value, int digits) {
  return concat(std::fixed, std::setprecision(digits), value);
}

std::string describe(const Candidate &plan) {
  return plan.config.empty() ? plan.solver
                             : concat(plan.solver, "(", plan.config, ")");
}

std::string describe(const Trial &trial) {
  const auto &[compiled, outcome, fault] = trial;
  std::string text =
      concat(describe(compiled.plan), ": ",
             fixed(compiled.plan.costUs.value_or(0), 2), " us modelled");
  if (!compiled.failure.empty() || !fault.empty())
    return concat(text, ", FAILED: ", compiled.failure, fault);
  if (outcome.timeUs)
    text += concat(", ", fixed(*outcome.timeUs, 2), " us");
  if (outcome.verdict)
    text += outcome.isWrong() ? ", FAILED: " + outcome.verdict->fault
                              : ", verified";
  return text;
}

static void printCandidate(std::ostream &out, const Candidate &candidate,
                           bool isChosen) {
  out << (isChosen ? "* " : "  ") << std::left << std::setw(15)
      << candidate.algorithm << std::setw(22) << candidate.solver << ' '
      << std::right;
  if (!candidate.costUs) {
    out << "refuses: " << candidate.reason << '\n';
    return;
  }
  out << std::setw(10) << fixed(*candidate.costUs, 2) << " us modelled  "
      << candidate.config;
  if (candidate.workspaceBytes > 0)
    out << "  workspace " << candidate.workspaceBytes;
  out << '\n';
}

void printSolvers(std::ostream &out, const PlanReport &report) {
  // A tuned configuration need not be its solver's cheapest.
  for (const Candidate &best : report.solvers) {
    bool isChosen = best.solver == report.chosen.solver;
    printCandidate(out, isChosen ? report.chosen : best, isChosen);
  }
}

/// The value of `miopenConvAlgorithm_t`.
static int getAlgorithmNumber(std::string_view algorithm) {
  if (algorithm == "gemm")
    return 0;
  if (algorithm == "winograd")
    return 3;
  return algorithm == "implicit-gemm" ? 5 : 1;
}

static void printStats(std::ostream &out, const Job &job,
                       const Problem &problem, double ms) {
  std::string outputs, filters, name;
  for (int i = problem.is3D ? 0 : 1; i < 3; ++i) {
    const Axis &axis = problem.axes[i];
    outputs += concat(problem.getOutputSize(axis), ", ");
    filters += concat(axis.filter, ", ");
    name += concat(axis.filter, i < 2 ? "x" : "u");
  }
  std::string channels = concat(problem.outChannels, ", ");
  bool countsBytes = job.direction != Direction::BackwardWeights;
  int64_t read =
      countsBytes ? job.inputs[0].countBytes() + job.inputs[1].countBytes() : 0;
  int64_t written = countsBytes ? job.result.countBytes() : 0;
  double flops = 2 * job.countMultiplyAdds();
  double perNanosecond = ms > 0 ? 1e-6 / ms : 0;
  constexpr std::array<std::string_view, 3> prefixes = {"fwd", "bwdd", "bwdw"};
  out << "stats: name, n, c, "
      << (problem.is3D ? "do, ho, wo, z, y, x" : "ho, wo, x, y")
      << ", k, flopCnt, bytesRead, bytesWritten, GFLOPs, GB/s, timeMs\n"
      << "stats: " << prefixes[static_cast<int>(job.direction)] << "-conv"
      << name << problem.axes[1].stride << ", " << problem.batch << ", "
      << problem.inChannels << ", "
      << (job.direction == Direction::BackwardData
              ? filters + channels + outputs
              : outputs + filters + channels)
      << ' ' << fixed(flops, 0) << ", " << read << ", " << written << ", "
      << fixed(flops * perNanosecond, 0) << ", "
      << fixed(static_cast<double>(read + written) * perNanosecond, 0) << ", "
      << fixed(ms, 6) << '\n';
}

static void printTime(std::ostream &out, std::string_view title,
                      double timeUs) {
  out << "GPU Kernel Time " << title
      << " Conv. Elapsed: " << fixed(timeUs / 1e3, 6) << " ms (average)\n";
}

static void printVerdict(std::ostream &out, std::string_view title,
                         const Verdict &verdict) {
  if (verdict.fault.empty())
    out << title << " Verifies OK on CPU reference (" << verdict.error << " < "
        << verdict.limit << ")\n";
  else
    out << title << " FAILED: " << verdict.error
        << (verdict.error <= verdict.limit ? " <= " : " > ") << verdict.limit
        << "\n  " << verdict.fault << '\n';
}

void printText(std::ostream &out, const Record &record, const Command &command,
               const Options &options) {
  constexpr std::array<std::string_view, 3> titles = {
      "Forward", "Backward Data", "Backward Weights"};
  constexpr std::array<std::string_view, 3> checks = {
      "Forward Convolution", "Backward Convolution Data",
      "Backward Convolution Weights"};
  int direction = static_cast<int>(record.job.direction);
  std::string_view title = titles[direction];
  const Candidate &chosen = record.plan.chosen;
  out << title << " on " << record.target << ": ";
  if (chosen.solver.empty())
    out << "nothing to sum";
  else
    out << chosen.algorithm << ", " << (record.isTuned ? "tuned " : "")
        << "solver " << describe(chosen);
  out << ", workspace " << chosen.workspaceBytes << " bytes";
  if (record.compileMs)
    out << ", compiled in " << fixed(*record.compileMs, 0) << " ms";
  out << '\n';
  if (options.explain)
    printSolvers(out, record.plan);
  if (options.showRanking) {
    out << "Ranking:\n";
    for (const Candidate &each : record.plan.ranking)
      printCandidate(out, each, describe(each) == describe(chosen));
  }

  const Outcome &outcome = record.outcome;
  if (outcome.timeUs) {
    out << "Time source: " << record.timeSource << '\n';
    if (command.wallClock)
      out << "Wall-clock Time " << title
          << " Conv. Elapsed: " << outcome.wallClockMs
          << " ms, Auxiliary API calls: " << record.compileMs.value_or(0)
          << " ms (GWSS: 0)\n";
    out << "MIOpen " << title
        << " Conv. Algorithm: " << getAlgorithmNumber(chosen.algorithm)
        << ", Solution: 0/" << chosen.solver << '\n';
    printTime(out, title, *outcome.timeUs);
    printStats(out, record.job, command.problem, *outcome.timeUs / 1e3);
  }
  if (!record.fault.empty())
    out << (direction == 0 ? "RunForwardGPU()" : "RunBackwardGPU()")
        << " FAILED, rc = 0x1\n  " << record.fault << '\n';
  if (outcome.verdict)
    printVerdict(out, checks[direction], *outcome.verdict);
  if (record.bias && record.bias->timeUs)
    printTime(out, "Backward Bias", *record.bias->timeUs);
  if (record.bias && record.bias->verdict)
    printVerdict(out, "Backward Convolution Bias", *record.bias->verdict);
}

void printSummary(std::ostream &out, std::vector<Record> records) {
  auto getTimeUs = [](const Record &record) {
    return record.outcome.timeUs.value_or(
        record.plan.chosen.costUs.value_or(0));
  };
  auto getTotalUs = [&](const Record &record) {
    return getTimeUs(record) * static_cast<double>(record.count);
  };
  std::ranges::sort(records, std::greater(), getTotalUs);
  double sumUs = 0;
  for (const Record &record : records)
    sumUs += getTotalUs(record);
  out << "\n  total us  share   count    each us  source     x floor  "
         "algorithm      direction   problem\n";
  for (const Record &record : records) {
    double floorUs = record.plan.floorUs;
    out << std::right << std::setw(10) << fixed(getTotalUs(record), 1)
        << std::setw(6)
        << fixed(sumUs > 0 ? 100 * getTotalUs(record) / sumUs : 0, 1) << '%'
        << std::setw(8) << record.count << std::setw(11)
        << fixed(getTimeUs(record), 2) << "  " << std::left << std::setw(10)
        << (record.outcome.timeUs ? record.timeSource : "modelled")
        << std::right << std::setw(8)
        << (floorUs > 0 ? fixed(getTimeUs(record) / floorUs, 2) : "-") << "  "
        << std::left << std::setw(15) << record.plan.chosen.algorithm
        << std::setw(12) << getName(record.job.direction) << record.problem
        << (record.isWrong() ? "  FAILED\n" : "\n");
  }
  out << std::right << std::setw(10) << fixed(sumUs, 1) << "  in all\n";
}

} // namespace mlir::conv::driver
