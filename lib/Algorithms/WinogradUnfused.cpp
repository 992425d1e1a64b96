//===- WinogradUnfused.cpp - Winograd around a batched GEMM ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ProductSearch.h"
#include "Solvers.h"
#include "Winograd.h"

using namespace mlir;
using namespace mlir::conv;

namespace {

constexpr int kMostSlices = 64;

struct UnfusedConfig {
  int tile = 2;
  /// The turns in which the image's tiles pass through the workspace.
  int slices = 1;
  ProductConfig product;

  Parameters getParameters() {
    Parameters parameters{{"tile", &tile, 2, 2, 4},
                          {"slices", &slices, 1, 1, kMostSlices}};
    parameters.append(product.getParameters());
    return parameters;
  }
};

/// The launches before and after the GEMM, and the GEMM as a correlation of
/// tensors in the workspace. It wins with many channels and few tiles.
class Transforms {
public:
  Transforms(const Problem &problem, int tile, int slices = 1)
      : problem(problem), winograd(problem, tile), workspace(problem) {
    // Slices are whole vectors, and if large whole tiles of the GEMM.
    Index tiles = winograd.countRows(Image);
    if (slices > 1 && tiles.isConstant()) {
      int64_t granule = std::clamp<int64_t>(
          llvm::bit_floor<uint64_t>(tiles.getConstant() / slices / 4), 4, 128);
      Index slice = ceilDiv(tiles, slices * granule) * granule;
      turns = ceilDiv(tiles, slice).getConstant();
      tiles = slice;
    }
    auto isChannelFirst = [](const Tensor &tensor) {
      return tensor.strides[Channel].typical() <
             tensor.strides[Width].typical();
    };
    const Correlation &given = problem.correlation;
    gemm.filter =
        winograd.placePlanes(Filter, winograd.countRows(Filter),
                             given.filter.strides[Channel].typical() <
                                 given.filter.strides[Outer].typical(),
                             workspace);
    gemm.image = winograd.placePlanes(Image, tiles, isChannelFirst(given.image),
                                      workspace);
    Tensor &sums = gemm.output.tensor;
    sums = gemm.image;
    sums.extents[Channel] = given.getRows();
    workspace.place(sums,
                    isChannelFirst(given.getResult())
                        ? ArrayRef({Channel, Width, Group})
                        : ArrayRef({Width, Channel, Group}),
                    1);
  }

  std::optional<StringRef> whyInvalid() const {
    if (!workspace.isStatic())
      return "the workspace would depend on dynamic extents";
    return winograd.whyInvalid();
  }

  Work surround(Work work) const {
    getPlanes().addWork(work);
    work.launches.push_back(getInverseWork());
    SmallVector<LaunchWork, 4> turn = work.launches;
    for (int64_t number = 1; number < turns; ++number)
      work.launches.append(turn);
    getFilterPlanes().addWork(work);
    return work;
  }

  void emit(const ProductKernel &product, Launcher &launcher) const {
    getFilterPlanes().emit(launcher);
    launcher.repeat(turns, [&](Launcher::Turn turn) {
      getPlanes().emit(launcher, turn);
      product.emit(launcher);
      emitInverse(launcher, turn);
    });
  }

  const Correlation &getGemm() const { return gemm; }
  const Workspace &getWorkspace() const { return workspace; }

private:
  /// With a single turn, one launch transforms both operands.
  WinogradPlanes getPlanes() const {
    if (turns > 1)
      return {winograd, {{Image, gemm.image}}};
    return {winograd, {{Filter, gemm.filter}, {Image, gemm.image}}};
  }
  WinogradPlanes getFilterPlanes() const {
    if (turns > 1)
      return {winograd, {{Filter, gemm.filter}}};
    return {winograd, {}};
  }

  void emitInverse(Launcher &launcher, Launcher::Turn turn) const {
    LaunchWork work = getInverseWork();
    launcher.launch("inverse", work.workgroups, work, [&](Kernel &kernel) {
      const Tensor &sums = gemm.getResult();
      Winograd::Item item =
          WinogradPlanes::getItem(kernel, sums, Width, winograd.getPlanes());
      Value planes = kernel.load(sums, {winograd.getPlanes()}, [&](auto at) {
        return sums.at(winograd.getPlanePoint(Image, at[0], item));
      });
      item.row += turn(kernel) * sums.extents[Width];
      winograd.storeSums(kernel, planes, [&](auto) { return item; });
    });
  }

  LaunchWork getInverseWork() const {
    constexpr int kThreads = WinogradPlanes::kThreads;
    int64_t items =
        gemm.getResult().countElements().typical() / winograd.getPlanes();
    double accesses = 1.4 * winograd.getPlanes() * kThreads;
    return {
        .workgroups = llvm::divideCeilSigned(items, kThreads),
        .threads = kThreads,
        .registers = 32 + 2 * winograd.getPlanes(),
        .once = {.laneInstructions =
                     (winograd.getInverseCost() + 60) * kThreads + accesses * 2,
                 .laneAccesses = accesses,
                 .cacheLines = accesses / 16,
                 .l2Bytes = accesses * 4,
                 .roundTrips = 1},
        .memoryBytes = problem.correlation.getOutputBytes() *
                       winograd.getShare(Image, gemm.image),
        .workspaceBytes = gemm.getResult().getBytes()};
  }

  const Problem &problem;
  Winograd winograd;
  Workspace workspace;
  Correlation gemm;
  int64_t turns = 1;
};

/// Calls `use` with the launches of a configuration, if that is valid.
llvm::Error withLaunches(
    const Problem &problem, StringRef text,
    function_ref<void(const Transforms &, const ProductKernel &)> use) {
  llvm::Expected<UnfusedConfig> config = parse<UnfusedConfig>(text);
  if (!config)
    return config.takeError();
  Transforms transforms(problem, config->tile, config->slices);
  if (std::optional<StringRef> reason = transforms.whyInvalid())
    return llvm::createStringError(*reason);
  llvm::Expected<CheckedProduct> product = CheckedProduct::get(
      problem, transforms.getGemm(), transforms.getWorkspace(),
      /*operandsAreF32=*/true, config->product);
  if (!product)
    return product.takeError();
  use(transforms, *product->kernel);
  return llvm::Error::success();
}

/// The fewest slices whose planes keep the limit on workspace, or else one.
int countSlices(const Problem &problem, int tile) {
  for (int slices = 1; slices <= kMostSlices; slices += 1 + slices / 8) {
    Work work = Transforms(problem, tile, slices).getWorkspace().startWork();
    if (work.workspaceBytes.typical() + work.preparedBytes <=
        problem.workspaceLimit)
      return slices;
  }
  return 1;
}

class WinogradUnfusedSolver final : public Solver {
public:
  StringRef getName() const override { return "winograd-unfused"; }
  Algorithm getAlgorithm() const override { return Algorithm::Winograd; }
  std::optional<std::string> whyNot(const Problem &problem) const override {
    if (std::optional<std::string> reason = Winograd::whyNot(problem))
      return reason;
    return std::optional<std::string>(Transforms(problem, 2).whyInvalid());
  }

  void enumerate(const Problem &problem, Offer offer) const override {
    // The larger tile needs less of everything, unless it is mostly padding.
    const Point &extents = problem.correlation.getResult().extents;
    bool isTiny =
        std::min(extents[Height].typical(), extents[Width].typical()) <= 2;
    int tile = isTiny || Winograd(problem, 4).whyInvalid() ? 2 : 4;
    int slices = countSlices(problem, tile);
    Transforms transforms(problem, tile, slices);
    searchProducts(problem, transforms.getGemm(), transforms.getWorkspace(),
                   /*usePatches=*/false, /*operandsAreF32=*/true,
                   [&](const Work &work, const ProductConfig &config) {
                     return offer(transforms.surround(work), [&] {
                       return spell(UnfusedConfig{tile, slices, config});
                     });
                   });
  }

  llvm::Expected<Work> describe(const Problem &problem,
                                StringRef config) const override {
    Work work;
    if (llvm::Error error = withLaunches(
            problem, config,
            [&](const Transforms &transforms, const ProductKernel &product) {
              work = transforms.surround(product.getWork());
            }))
      return error;
    return work;
  }
  void emit(const Problem &problem, StringRef config,
            Launcher &launcher) const override {
    cantFail(withLaunches(
        problem, config,
        [&](const Transforms &transforms, const ProductKernel &product) {
          transforms.emit(product, launcher);
        }));
  }
};

} // namespace

const Solver &conv::getWinogradUnfusedSolver() {
  static const WinogradUnfusedSolver solver;
  return solver;
}
