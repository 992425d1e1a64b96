//===- ProductWork.cpp - The work that a product states -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Epilogue.h"
#include "ProductKernel.h"

using namespace mlir;
using namespace mlir::conv;

/// Each lane stores its sums where the instruction left them.
Effort ProductKernel::getDirectStoreEffort() const {
  Operand inner =
      resultRuns[Image].stride < resultRuns[Filter].stride ? Image : Filter;
  Run run = resultRuns[inner];
  const tile::Fragment &fragment = product.getFragment();
  double size =
      splitSum ? 4
               : static_cast<double>(correlation.getResult().getElementBytes());
  int64_t held = inner == Image ? tiling->heldColumns : 1;
  int64_t adjacent = fragment.getAdjacentSums(product.getSide(inner)) * held;
  auto vector = static_cast<double>(getPowerOf2Divisor(adjacent, run.vector));
  // The elements that one instruction stores in one line.
  tile::Side side = product.getSide(inner);
  auto together = static_cast<double>(
      std::min<int64_t>(run.length, fragment.getAdjacentInWave(side) * held));
  together =
      run.stride > 2 ? 1 : together * vector / static_cast<double>(adjacent);
  auto elements =
      static_cast<double>(product.getRows(Filter) * product.getRows(Image));
  return {.laneInstructions = elements / vector * 3,
          .laneAccesses = elements / vector,
          .cacheLines = elements / together,
          .l2Bytes = elements * std::max(size, target.sectorBytes / together)};
}

LaunchWork ProductKernel::getMainWork() const {
  constexpr int64_t kFixedRegisters = 24;
  constexpr double kSetUpInstructions = 150, kLoopInstructions = 12;
  const TilingWork &tiled = tiling->work;
  int64_t block = getBlock();
  int threads = product.getThreads();
  int64_t steps = countSteps(operands.slides).typical();
  int64_t sums = product.countSumsPerLane();
  int64_t imageRegisters =
      tiling->imageFeed.countRegisters(std::min<int64_t>(tiled.imageMasks, 2),
                                       isKept(Image) ? 1 : config.prefetch);
  LaunchWork work{.workgroups = workgroups.typical(),
                  .threads = threads,
                  .ldsBytes = getLdsBytes(Filter) + getLdsBytes(Image),
                  .registers = kFixedRegisters +
                               product.countRegisters(tiled.imageReads) +
                               (block ? sums : 0) +
                               filterFeed.countRegisters(tiled.filterMasks,
                                                         config.prefetch) +
                               (isKept(Image) ? 0 : imageRegisters),
                  .product = operands.precision.product,
                  .steps = static_cast<double>(steps) * operands.tapShare,
                  .lookahead = config.prefetch,
                  .step = product.getStepEffort(tiled.imageReads),
                  .memoryBytes = operands.memoryBytes,
                  .workspaceBytes = operands.workspaceBytes};
  work.registers = std::max(work.registers, kFixedRegisters + imageRegisters);
  int copiedAhead =
      config.stages -
      (product.getFragment().readsLds() && config.stages > 2 ? 2 : 1);
  if (areStepsCopied())
    work.lookahead = copiedAhead;
  else if (filterFeed.isAsync() || tiling->imageFeed.isAsync())
    work.lookahead = std::clamp(copiedAhead, 1, config.prefetch);
  work.isShifted = tiled.imageReads.isShifted;
  work.findsTaps = tiled.findsTaps;
  work.isSplit = operands.precision.parts > 1;
  if (block)
    work.step.laneInstructions +=
        static_cast<double>(2 * sums * threads) / static_cast<double>(block);
  auto getStepBytes = [&](Operand operand) {
    return isKept(operand) ? 0 : static_cast<double>(getSlotBytes(operand));
  };
  for (Operand operand : kOperands) {
    const Feed &feed = getFeed(operand);
    double share =
        getStepBytes(operand) / (getStepBytes(Filter) + getStepBytes(Image));
    work.relayedShare += feed.isAsync() ? 0 : share;
    work.transposedShare += feed.transposes() ? share : 0;
    if (feed.isAsync())
      work.scatteredShare +=
          share * kWidestAccessBytes /
          static_cast<double>(
              std::max(feed.getLayout().line * operands.precision.getBytes(),
                       kWidestAccessBytes));
    work.repeatedShare +=
        operand == Image ? share * (1 - 1 / tiled.imageLoads) : 0;
  }
  Effort filter = filterFeed.getStepEffort(target, tiled.filterMasks);
  work.step += filter;
  work.filterBytes = filter.l2Bytes;
  work.imageReaders =
      static_cast<double>(rowTiles.typical() * operands.gridPhases);
  work.filterReaders =
      static_cast<double>(tiling->countColumnTiles().typical());
  work.evenness = operands.tapShare;
  Effort image = tiling->imageFeed.getStepEffort(target, tiled.imageMasks);
  image.cacheLines *= tiled.imageShare;
  image.l2Bytes *= tiled.imageShare;
  image += tiled.extraEffort;
  double usedBytes = filterFeed.countLoadedBytes();
  if (isKept(Image)) {
    work.once += image;
    ++work.once.roundTrips;
  } else {
    work.step += image;
    usedBytes += tiling->imageFeed.countLoadedBytes() * tiled.imageShare;
  }
  work.repeatSteps = tiled.repeatSteps;
  work.spareShare = std::max(1 - usedBytes / work.step.l2Bytes, 0.0);
  work.step += {.laneInstructions = kLoopInstructions * threads,
                .barriers = config.stages == 1 ? 2.0 : 1.0};

  auto results =
      static_cast<double>(product.getRows(Filter) * product.getRows(Image));
  Effort stores =
      config.exchange ? exchange.getEffort(target) : getDirectStoreEffort();
  if (config.fill) {
    // Phases that are neighbours in memory leave in one access.
    const Tensor &result = correlation.getResult();
    int64_t together = result.strides[Width] == 1
                           ? std::gcd(result.extents[Width].getDivisor(),
                                      correlation.getPhases(2))
                           : 1;
    int64_t times = correlation.countPhases() / together;
    stores.add({.laneInstructions = stores.laneAccesses * 3,
                .laneAccesses = stores.laneAccesses,
                .cacheLines = stores.cacheLines,
                .l2Bytes = stores.l2Bytes},
               static_cast<double>(times - 1));
  }
  work.once += stores;
  work.once +=
      {.laneInstructions =
           (kSetUpInstructions + static_cast<double>(sums)) * threads +
           (splitSum ? 0 : results * getEpilogueCost(operands.problem)),
       .roundTrips = 1};
  if (config.exchange) {
    work.ldsBytes = std::max(work.ldsBytes, exchange.getLdsBytes());
    work.registers = std::max(
        work.registers, kFixedRegisters + sums +
                            std::min<int64_t>(exchange.countRegisters(), 32));
  }
  bool isScratch =
      correlation.getResult().buffer == operands.problem.workspace.buffer;
  (splitSum || isScratch ? work.workspaceBytes : work.memoryBytes) +=
      splitSum ? splitSum->getSharedBytes() : correlation.getOutputBytes();
  // Stores that leave gaps are merged with the other phases' in L2, or in DRAM.
  if (std::min(resultRuns[Filter].stride, resultRuns[Image].stride) > 1 &&
      operands.gridPhases > 1)
    work.memoryBytes += 4 * correlation.getResult().getBytes();
  return work;
}

Work ProductKernel::getWork() const {
  Work work = workspace.startWork();
  operands.packing.addWork(work);
  work.launches.push_back(getMainWork());
  getChain().addCondition(work);
  operands.precision.addConditions(operands.problem, work);
  if (splitSum)
    work.launches.push_back(splitSum->getWork());
  operands.packing.addResultWork(work);
  return work;
}
