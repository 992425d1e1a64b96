//===- StencilSolvers.cpp - Direct stencils, and naive --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Search.h"
#include "Solvers.h"
#include "StencilKernel.h"

using namespace mlir;
using namespace mlir::conv;

/// The traversal of any one phase.
static Slides getAnySlides(const Problem &problem,
                           const StencilConfig &config) {
  const Correlation &correlation = problem.correlation;
  return correlation.getSlides(StencilKernel::getPhasing(config),
                               problem.getIndexContext().makeVariable(
                                   {.max = correlation.countPhases() - 1}));
}

static llvm::Expected<Work> describeStencil(const Problem &problem,
                                            const StencilConfig &config) {
  Slides slides = getAnySlides(problem, config);
  StencilKernel kernel(problem, slides, config);
  if (std::optional<StringRef> reason = kernel.whyInvalid())
    return llvm::createStringError(*reason);
  return kernel.getWork();
}

static void emitStencil(const Problem &problem, const StencilConfig &config,
                        Launcher &launcher) {
  StencilKernel(problem, getAnySlides(problem, config), config).emit(launcher);
}

/// The tile sizes worth trying along an axis of `extent`.
static SmallVector<int> getTileSizes(const Index &extent, int most) {
  int64_t typical = extent.typical();
  SmallVector<int> sizes;
  for (int size = 1; size <= std::min<int64_t>(most, typical); ++size)
    if (size == typical || (llvm::isPowerOf2_32(size) && size <= 16) ||
        (typical % size == 0 && size <= 14))
      sizes.push_back(size);
  return sizes;
}

namespace {

using Visit = Search<StencilConfig>::Visit;

/// The configurations with one way to go through the phases.
class StencilSearch {
public:
  StencilSearch(const Problem &problem, int fold, Offer offer)
      : problem(problem), offer(offer) {
    start.fold = fold;
    slides = getAnySlides(problem, start);
    const Correlation &correlation = problem.correlation;
    for (Dim dim : kDims)
      resultSizes[dim] =
          dim >= Depth ? getTileSizes(slides[dim - Depth].outputs, 32)
                       : getTileSizes(correlation.getResult().extents[dim], 8);
    termSizes[0] = getTileSizes(correlation.getChannels(), 8);
    for (int axis = 0; axis < kSpatialRank; ++axis)
      termSizes[axis + 1] = getTileSizes(slides[axis].taps, 32);
  }

  void run() {
    auto evaluateOne = [&](StencilConfig &config) { return evaluate(config); };
    Search<StencilConfig> search(evaluateOne);
    // Start from rows of taps or whole filters, with and without wide groups.
    auto largest = [](ArrayRef<int> sizes, int most) {
      return *(llvm::upper_bound(sizes, most) - 1);
    };
    bool sumsPositions = problem.correlation.sumsPositions;
    for (int groups : {1, 2, 4})
      for (int height : {1, 4, 14})
        for (int channels : {1, 4}) {
          StencilConfig config = start;
          config.results = {
              largest(resultSizes[Outer], sumsPositions ? channels : 1),
              largest(resultSizes[Group], groups),
              largest(resultSizes[Channel], channels),
              1,
              largest(resultSizes[Height], height),
              largest(resultSizes[Width], sumsPositions ? 7
                                          : height > 4  ? 2
                                                        : 4)};
          config.terms = {
              largest(termSizes[0], sumsPositions ? 1 : channels), 1,
              largest(termSizes[2], height > 1 && !sumsPositions ? 7 : height),
              largest(termSizes[3], 8)};
          config.sharers = sumsPositions ? 32 : 1;
          config.dot =
              StencilKernel::canUseDot(problem) && config.terms.back() > 3;
          search.seed(config, groups);
        }
    search.seed(start, 0);
    search.improve(/*mostSeeds=*/4, /*mostOfFamily=*/2,
                   [&](const StencilConfig &config, int kind, Visit visit) {
                     return move(config, kind, visit);
                   });
  }

private:
  /// Offers `config` with each useful split.
  double evaluate(StencilConfig config) const {
    StencilKernel whole(problem, slides, config);
    if (whole.whyInvalid())
      return INFINITY;
    Work work = whole.getWork();
    auto spelling = [&] { return spell(config); };
    double best = offer(work, spelling);
    const LaunchWork &main = work.launches[0];
    int64_t wanted = int64_t{problem.target.computeUnits} *
                     std::min(main.countResident(problem.target), 4);
    for (int shares : SplitSum::getChoices(main.workgroups, wanted,
                                           static_cast<int64_t>(main.steps))) {
      config.split = shares;
      StencilKernel split(problem, slides, config);
      if (!split.whyInvalid())
        best = std::min(best, offer(split.getWork(), spelling));
    }
    return best;
  }

  bool move(const StencilConfig &config, int kind, Visit visit) const {
    if (kind < kRank)
      return vary(
          config, [&](auto &c) -> int & { return c.results[kind]; },
          resultSizes[kind], visit);
    kind -= kRank;
    if (kind <= kSpatialRank)
      return vary(
          config, [&](auto &c) -> int & { return c.terms[kind]; },
          termSizes[kind], visit);
    if (kind == kSpatialRank + 1)
      return vary(
          config, [](auto &c) -> int & { return c.sharers; },
          {1, 4, 8, 16, 32, 64, 128, 256}, visit);
    if (kind == kSpatialRank + 3)
      return StencilKernel::canUseDot(problem) &&
             vary(
                 config, [](auto &c) -> int & { return c.dot; }, {0, 1}, visit);
    return kind == kSpatialRank + 2 &&
           vary(
               config, [](auto &c) -> int & { return c.threads; },
               {64, 128, 256}, visit);
  }

  const Problem &problem;
  Offer offer;
  StencilConfig start;
  Slides slides;
  std::array<SmallVector<int>, kRank> resultSizes;
  std::array<SmallVector<int>, kSpatialRank + 1> termSizes;
};

class DirectStencilSolver final : public Solver {
public:
  StringRef getName() const override { return "direct-stencil"; }
  Algorithm getAlgorithm() const override { return Algorithm::Direct; }
  std::optional<std::string> whyNot(const Problem &problem) const override {
    return whyEmpty(problem);
  }
  void enumerate(const Problem &problem, Offer offer) const override {
    StencilSearch(problem, /*fold=*/0, offer).run();
    const Correlation &correlation = problem.correlation;
    if (correlation.countPhases() > 1 && correlation.canFoldPhases())
      StencilSearch(problem, /*fold=*/1, offer).run();
  }
  llvm::Expected<Work> describe(const Problem &problem,
                                StringRef text) const override {
    llvm::Expected<StencilConfig> config = parse<StencilConfig>(text);
    if (!config)
      return config.takeError();
    return describeStencil(problem, *config);
  }
  void emit(const Problem &problem, StringRef text,
            Launcher &launcher) const override {
    emitStencil(problem, cantFail(parse<StencilConfig>(text)), launcher);
  }
};

/// One lane for each result and one step for each term: the smallest stencil.
class NaiveSolver final : public Solver {
public:
  StringRef getName() const override { return "naive"; }
  Algorithm getAlgorithm() const override { return Algorithm::Naive; }
  std::optional<std::string> whyNot(const Problem &) const override {
    return std::nullopt;
  }
  void enumerate(const Problem &problem, Offer offer) const override {
    offer(cantFail(describeStencil(problem, {})), [] { return std::string(); });
  }
  llvm::Expected<Work> describe(const Problem &problem,
                                StringRef text) const override {
    if (!text.trim().empty())
      return llvm::createStringError("the configuration is '" + text +
                                     "'; naive has no parameters");
    return describeStencil(problem, {});
  }
  void emit(const Problem &problem, StringRef,
            Launcher &launcher) const override {
    emitStencil(problem, {}, launcher);
  }
};

} // namespace

const Solver &conv::getDirectStencilSolver() {
  static const DirectStencilSolver solver;
  return solver;
}

const Solver &conv::getNaiveSolver() {
  static const NaiveSolver solver;
  return solver;
}
