//===- Planner.cpp - Chooses a solver and a configuration -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "conv/Planning/Planner.h"

#include "CostModel.h"
#include "conv/Algorithms/Solver.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace mlir;
using namespace mlir::conv;

/// The configurations of each solver that a report keeps for the tuner.
static constexpr size_t kRankedPerSolver = 24;

/// How far behind another solver a configuration may start, and still be
/// improved.
static constexpr double kHopeless = 2.5;

/// How many times the typical size a dynamic workspace has room for.
static constexpr int64_t kWorkspaceHeadroom = 4;

/// The algorithm as options and reports spell it.
static std::string getName(Algorithm algorithm) {
  std::string name = stringifyAlgorithm(algorithm).str();
  llvm::replace(name, '_', '-');
  return name;
}

static llvm::Error checkOptions(const PlanOptions &options) {
  SmallVector<std::string> algorithms{"auto"}, solvers;
  for (uint32_t number = 0; number <= getMaxEnumValForAlgorithm(); ++number)
    algorithms.push_back(getName(static_cast<Algorithm>(number)));
  for (const Solver *solver : getSolvers())
    solvers.push_back(solver->getName().str());
  auto refuse = [](const Twine &why) { return llvm::createStringError(why); };
  if (!llvm::is_contained(algorithms, options.algorithm))
    return refuse("unknown algorithm '" + options.algorithm +
                  "'; the algorithms are " + llvm::join(algorithms, ", "));
  std::vector<std::string> named = options.disabledSolvers;
  if (!options.solver.empty())
    named.push_back(options.solver);
  for (const std::string &name : named)
    if (!findSolver(name))
      return refuse("unknown solver '" + name + "'; the solvers are " +
                    llvm::join(solvers, ", "));
  if (!options.config.empty() && options.solver.empty())
    return refuse("the configuration '" + options.config +
                  "' needs its solver named");
  if (options.workspaceLimit.value_or(0) < 0)
    return refuse("the workspace limit is " + Twine(*options.workspaceLimit) +
                  "; it cannot be negative");
  if (options.computeUnits < 0 || options.computeUnits > 1 << 16)
    return refuse("the compute-unit count is " + Twine(options.computeUnits) +
                  "; it must be from 1 to 65536");
  if (options.alignment <= 0 || !llvm::isPowerOf2_32(options.alignment))
    return refuse("the alignment is " + Twine(options.alignment) +
                  "; it must be a power of 2");
  return llvm::Error::success();
}

/// Why the options leave `solver` out, or nothing.
static std::optional<std::string> whyExcluded(const Solver &solver,
                                              const PlanOptions &options) {
  if (llvm::is_contained(options.disabledSolvers, solver.getName()))
    return "it is disabled";
  if (!options.solver.empty() && options.solver != solver.getName())
    return "the solver " + options.solver + " is forced";
  if (options.algorithm != "auto" &&
      options.algorithm != getName(solver.getAlgorithm()))
    return "the algorithm " + options.algorithm + " is forced";
  return std::nullopt;
}

static int64_t getWorkspaceLimit(const Problem &problem,
                                 const PlanOptions &options) {
  constexpr double kLeastLimit = 32 << 20;
  const Correlation &correlation = problem.correlation;
  double own = correlation.image.getBytes() + correlation.filter.getBytes() +
               correlation.getResult().getBytes();
  // Dynamic tensors may turn out far smaller than the typical ones.
  int64_t limit = options.workspaceLimit.value_or(static_cast<int64_t>(
      problem.dynamicSizes.empty() ? std::max(own, kLeastLimit) : kLeastLimit));
  // Both plans of a guarded problem may keep a prepared filter.
  return problem.isGuarded && correlation.filter.isConstant ? limit / 2 : limit;
}

namespace {

/// The cheapest configuration of each way to cut up the work. Those that differ
/// in less, such as their stages, would only crowd out a tuner's real choices.
class Ranking {
public:
  void offer(const Work &work, double cost, int64_t workspaceBytes,
             const Candidate &blank, function_ref<std::string()> spell) {
    llvm::hash_code cut = llvm::hash_value(work.workspaceBytes.typical());
    for (const LaunchWork &launch : work.launches)
      cut = llvm::hash_combine(
          cut, launch.product, launch.workgroups * launch.threads,
          launch.lookahead ? launch.threads : static_cast<int>(launch.steps));
    auto *rival = llvm::find_if(
        entries, [&](const Entry &entry) { return entry.first == cut; });
    if (rival == entries.end() && entries.size() == kRankedPerSolver)
      --rival;
    if (rival != entries.end()) {
      if (rival->second.costUs <= cost)
        return;
      entries.erase(rival);
    }
    auto *place = llvm::partition_point(entries, [&](const Entry &entry) {
      return entry.second.costUs <= cost;
    });
    Candidate &candidate = entries.insert(place, {cut, blank})->second;
    candidate.config = spell();
    candidate.costUs = cost;
    candidate.workspaceBytes = workspaceBytes;
  }

  std::vector<Candidate> getCandidates() const {
    auto candidates = llvm::make_second_range(entries);
    return {candidates.begin(), candidates.end()};
  }

private:
  using Entry = std::pair<llvm::hash_code, Candidate>;
  SmallVector<Entry, 0> entries;
};

} // namespace

/// The cheapest configurations of `solver`, cheapest first, or one candidate
/// with the reason why it has none.
static std::vector<Candidate> rank(const Solver &solver, const Problem &problem,
                                   const PlanOptions &options,
                                   double costToBeat) {
  Candidate blank;
  blank.solver = solver.getName();
  blank.algorithm = getName(solver.getAlgorithm());
  std::optional<std::string> refusal = whyExcluded(solver, options);
  if (!refusal)
    refusal = solver.whyNot(problem);

  Ranking ranking;
  int64_t limit = problem.workspaceLimit;
  std::optional<int64_t> leastWorkspace;
  auto offer = [&](const Work &work,
                   function_ref<std::string()> spell) -> double {
    double cost = getCostUs(work, problem.target);
    if (!std::isfinite(cost))
      return cost;
    int64_t bytes = work.workspaceBytes.typical();
    if (int64_t all = bytes + work.preparedBytes; all > limit) {
      leastWorkspace = std::min(leastWorkspace.value_or(INT64_MAX), all);
      return INFINITY;
    }
    if (!work.workspaceBytes.isConstant())
      bytes = std::min(bytes * kWorkspaceHeadroom, limit - work.preparedBytes);
    ranking.offer(work, cost, bytes, blank, spell);
    // A search need not spend time on what no tuning could save.
    return cost > kHopeless * costToBeat ? INFINITY : cost;
  };
  if (!refusal && options.config.empty()) {
    solver.enumerate(problem, offer);
  } else if (!refusal) {
    if (llvm::Expected<Work> work = solver.check(problem, options.config))
      offer(*work, [&] { return options.config; });
    else
      refusal = toString(work.takeError());
  }
  if (std::vector<Candidate> found = ranking.getCandidates(); !found.empty())
    return found;
  if (!refusal && leastWorkspace)
    refusal = llvm::formatv("it needs {0} bytes of workspace; the limit is {1}",
                            *leastWorkspace, limit);
  blank.reason = refusal.value_or(
      "none of its tiles fits the LDS and registers of " + problem.target.name);
  return {blank};
}

static llvm::Expected<PlanReport> rankAll(const Problem &problem,
                                          const PlanOptions &options) {
  PlanReport report;
  report.floorUs = getFloorUs(problem);
  SmallVector<std::string> refusals;
  for (const Solver *solver : getSolvers()) {
    std::vector<Candidate> ranking =
        rank(*solver, problem, options,
             report.ranking.empty()
                 ? INFINITY
                 : report.ranking.front().costUs.value_or(INFINITY));
    report.solvers.push_back(ranking.front());
    if (!ranking.front().costUs) {
      if (!whyExcluded(*solver, options))
        refusals.push_back(
            (solver->getName() + ": " + ranking.front().reason).str());
      continue;
    }
    // A later solver adds nothing with a configuration of an earlier one.
    llvm::erase_if(ranking, [&](const Candidate &candidate) {
      return llvm::any_of(report.ranking, [&](const Candidate &earlier) {
        return earlier.costUs == candidate.costUs;
      });
    });
    std::vector<Candidate> merged;
    std::ranges::merge(report.ranking, ranking, std::back_inserter(merged), {},
                       &Candidate::costUs, &Candidate::costUs);
    report.ranking = std::move(merged);
  }
  if (report.ranking.empty())
    return llvm::createStringError("no solver applies: " +
                                   (refusals.empty()
                                        ? "the options leave out every one"
                                        : llvm::join(refusals, "; ")));
  report.chosen = report.ranking.front();
  return report;
}

/// Follows a general plan that the op has. A configuration that `options` force
/// need suit only the usual sizes.
static llvm::Expected<PlanReport> rankForAnySize(const Problem &problem,
                                                 PlanOptions options) {
  if (auto given = problem.getOp()->getAttrOfType<PlanAttr>(kGeneralPlanAttr)) {
    options.algorithm = "auto";
    options.solver = given.getSolver();
    options.config = given.getConfig();
    if (llvm::Error invalid = checkOptions(options))
      return invalid;
    return rankAll(problem, options);
  }
  if (!options.config.empty())
    if (auto report = llvm::expectedToStdOptional(rankAll(problem, options)))
      return *report;
  options.config.clear();
  return rankAll(problem, options);
}

llvm::Expected<PlanReport> conv::choosePlan(ConvOpInterface op,
                                            const PlanOptions &options) {
  std::string error;
  std::optional<Target> target = Target::lookup(options.target, error);
  if (!target)
    return llvm::createStringError(error);
  if (llvm::Error invalid = checkOptions(options))
    return invalid;
  if (options.computeUnits)
    target->computeUnits = options.computeUnits;

  int alignment = std::min(options.alignment, kDefaultAlignment);
  Problem problem(op, *target, alignment, options.allowTF32);
  problem.workspaceLimit = getWorkspaceLimit(problem, options);
  llvm::Expected<PlanReport> report = rankAll(problem, options);
  if (!report || !problem.isGuarded)
    return report;

  Problem general(op, *target, alignment, options.allowTF32, Coverage::AnySize);
  general.workspaceLimit = problem.workspaceLimit;
  llvm::Expected<PlanReport> other = rankForAnySize(general, options);
  if (!other)
    return other.takeError();
  report->generalRanking = std::move(other->ranking);
  return report;
}

static PlanAttr getPlanAttr(MLIRContext *context, const Candidate &candidate) {
  return PlanAttr::getWithCostUs(
      context, findSolver(candidate.solver)->getAlgorithm(), candidate.solver,
      candidate.config, candidate.workspaceBytes, candidate.costUs.value_or(0));
}

void conv::applyPlan(ConvOpInterface op, const PlanReport &report,
                     const PlanOptions &options) {
  Builder builder(op.getContext());
  Candidate chosen = report.chosen;
  if (!report.generalRanking.empty()) {
    const Candidate &general = report.generalRanking.front();
    op->setAttr(kGeneralPlanAttr, getPlanAttr(op.getContext(), general));
    // The two share the op's one workspace.
    chosen.workspaceBytes =
        std::max(chosen.workspaceBytes, general.workspaceBytes);
  }
  op.setPlanAttr(getPlanAttr(op.getContext(), chosen));
  op.setTargetAttr(builder.getStringAttr(options.target));
  if (options.alignment < kDefaultAlignment)
    op->setAttr(kAlignmentAttr, builder.getI64IntegerAttr(options.alignment));
}
