//===- WinogradKernel.cpp - Winograd in one kernel ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "WinogradKernel.h"

using namespace mlir;
using namespace mlir::conv;

FusedKernel::FusedKernel(const Problem &problem, const Winograd &winograd,
                         const Precision &precision, const FusedConfig &config)
    : problem(problem), winograd(winograd), precision(precision),
      config(config),
      product(config.shape, precision, config.shape.depth, winograd.getPlanes(),
              {&winograd.getTensor(Filter), &winograd.getTensor(Image)}),
      reason(product.whyInvalid()), workspace(problem) {
  if (reason)
    return;
  if (config.packFilter)
    packedFilter = winograd.placePlanes(
        Filter, winograd.countRows(Filter),
        product.getFragment().unit != Unit::Vector, workspace);
  if (!workspace.isStatic())
    reason = "the workspace would depend on dynamic extents";

  for (Operand operand : kOperands) {
    const Tensor &tensor =
        isPacked(operand) ? packedFilter : winograd.getTensor(operand);
    SmallVector<Spread::Axis, 3> axes{
        {product.getRows(operand), operand == Filter
                                       ? winograd.getRun(tensor, Outer)
                                       : winograd.getRunOfTiles(tensor)},
        {product.getDepth(), winograd.getRun(tensor, Channel)}};
    bool isVector = product.getFragment().unit == Unit::Vector;
    // A lane's nine taps are a run of their own, so lanes may as well follow
    // the rows, which lets a second workgroup's slot fit.
    if (isVector && config.stages == 0 && operand == Filter &&
        axes[1].run.stride == winograd.countInputs(Filter) &&
        axes[0].run.stride > axes[1].run.stride)
      std::swap(axes[0].run, axes[1].run);
    LdsLayout layout =
        LdsLayout::choose(product, operand, axes[0].run, axes[1].run);
    // Lanes that write along the rows need no padding to miss each other.
    isDense[operand] =
        isVector && layout.line == 1 && axes[0].run.stride < axes[1].run.stride;
    if (isDense[operand])
      layout = {.pitch = axes[0].extent,
                .elements = axes[0].extent * axes[1].extent};
    layouts[operand] = layout;
    tiles[operand] =
        ceilDiv(winograd.countRows(operand), product.getRows(operand));
    if (isPacked(operand)) {
      axes.push_back({winograd.getPlanes(), winograd.getRun(tensor, Group)});
      layout.elements = getPartElements(operand);
      packedFeed = Feed(tensor, product, problem.target, axes, 1, layout);
      if (packedFeed.isAsync() && config.stages == 0)
        reason = "asynchronous copies need a stage";
      continue;
    }
    // Each item already fills many registers, so a lane takes a word of them.
    axes[1].packed = std::min<int64_t>(4 / precision.getBytes(), layout.line);
    for (Spread::Axis &axis : axes)
      axis.run.vector = std::min<int64_t>(axis.run.vector, 2);
    spreads[operand] =
        Spread(axes, product.getThreads(), tensor.getElementBytes());
  }

  // Enough for a pass that gives each of 256 lanes a tile of 2.
  constexpr int64_t kLeastExchangeBytes = 20 << 10;
  const Tensor &result = problem.correlation.getResult();
  exchange = Exchange(
      product,
      {winograd.getRun(result, Channel), winograd.getRunOfTiles(result)},
      /*passedBytes=*/4, result.getElementBytes(),
      std::max(getLoopBytes(), kLeastExchangeBytes),
      /*keepColumnsWhole=*/false, /*mayDivideBoth=*/true);
}

LaunchWork FusedKernel::getBlockWork() const {
  const Correlation &correlation = problem.correlation;
  const Target &target = problem.target;
  int threads = product.getThreads();
  LaunchWork work{.workgroups = countBlocks().typical(),
                  .threads = threads,
                  .ldsBytes = std::max(getLoopBytes(), exchange.getLdsBytes()),
                  .registers = (config.stages ? 32 : 8) +
                               product.countRegisters() + winograd.getPlanes(),
                  .product = precision.product,
                  .steps = static_cast<double>(countSteps().typical()),
                  .lookahead = std::min(config.stages, 1),
                  .step = product.getStepEffort(),
                  .once = exchange.getEffort(target),
                  .memoryBytes = correlation.image.getBytes() +
                                 correlation.getOutputBytes()};
  int64_t fetched = 0;
  work.step.barriers = getSlots() == 1 ? 2 : 1;
  for (Operand operand : kOperands) {
    if (isPacked(operand)) {
      fetched += packedFeed.countRegisters(0);
      work.step += packedFeed.getStepEffort(target, 0);
      work.workspaceBytes += packedFilter.getBytes();
      continue;
    }
    const Spread &spread = spreads[operand];
    int inputs = winograd.countInputs(operand), planes = winograd.getPlanes();
    auto items = static_cast<double>(spread.countElementsPerLane() * threads);
    Effort one = spread.getGlobalEffort(target);
    // Neighbouring inputs share accesses, and lines in the vector cache.
    double accesses = inputs * 0.75;
    fetched +=
        spread.countRegisters() * inputs * (operand == Image ? 7 : 4) / 4;
    work.step +=
        {.laneInstructions =
             items * (winograd.getTransformCost(operand) + accesses +
                      planes * (precision.parts == 2 ? 8 : 1)),
         .ldsBytes = items * planes * 4,
         .laneAccesses = one.laneAccesses * accesses,
         .cacheLines = one.cacheLines * accesses,
         .l2Bytes = items * inputs * 0.6 *
                    static_cast<double>(
                        winograd.getTensor(operand).getElementBytes())};
  }
  // What is not fetched ahead is gone before the products' operands are read.
  work.registers =
      config.stages
          ? work.registers + fetched
          : std::max(work.registers, product.countSumsPerLane() + fetched);
  if (!config.packFilter)
    work.memoryBytes += correlation.filter.getBytes();
  auto results =
      static_cast<double>(product.getRows(Filter) * product.getRows(Image));
  double stores = config.tile * config.tile;
  work.once.laneAccesses *= stores;
  work.once.cacheLines *= stores;
  work.once.l2Bytes *= stores / 2;
  work.once += {.laneInstructions =
                    results * winograd.getInverseCost() + 250.0 * threads,
                .roundTrips = 1};
  work.registers = std::max(work.registers, 24 + product.countSumsPerLane() +
                                                exchange.countRegisters());
  return work;
}

LaunchWork FusedKernel::getMainWork() const {
  // What does not change from block to block stays in registers.
  constexpr int64_t kHoistedRegisters = 8;
  constexpr double kHoistedInstructions = 150;
  LaunchWork work = getBlockWork();
  if (!config.grid)
    return work;
  auto turns =
      static_cast<double>(llvm::divideCeilSigned(work.workgroups, config.grid));
  work.workgroups = std::min<int64_t>(work.workgroups, config.grid);
  work.registers += kHoistedRegisters;
  work.steps *= turns;
  work.once = Effort().add(work.once, turns);
  work.once.laneInstructions -=
      (turns - 1) * kHoistedInstructions * work.threads;
  return work;
}

/// On the vector unit the teams of a wave read the same rows of different
/// planes. Without padding, those of the filter would meet on the same banks.
Index FusedKernel::place(Operand operand, const Index &plane, Index row,
                         const Index &k) const {
  int64_t rows = product.getInstructionRows(operand);
  if (isDense[operand] && product.getSide(operand) == tile::Lhs)
    row = (row / rows + plane % 2) % (product.getRows(operand) / rows) * rows +
          row % rows;
  return plane * layouts[operand].elements + layouts[operand].getOffset(row, k);
}

Work FusedKernel::getWork() const {
  Work work = workspace.startWork();
  if (config.packFilter)
    WinogradPlanes(winograd, {{Filter, packedFilter}}).addWork(work);
  work.launches.push_back(getMainWork());
  if (config.tile == 4)
    work.conditions.push_back(countSpareResults(problem));
  precision.addConditions(problem, work);
  return work;
}

Value FusedKernel::emitLoop(Kernel &kernel,
                            const std::array<Index, 2> &firstRows,
                            const Index &group) const {
  std::array<Value, 2> buffers = placeInLds(
      kernel, precision.type, layouts,
      {getSlotBytes(Filter) * getSlots(), getSlotBytes(Image) * getSlots()});
  auto getItem = [&](Operand operand, const Index &step, ArrayRef<Index> at) {
    return Winograd::Item{firstRows[operand] + at[0], group,
                          step * product.getDepth() + at[1]};
  };
  auto locatePacked = [&](const Index &step) {
    return [&, step](ArrayRef<Index> at) {
      return packedFilter.at(
          winograd.getPlanePoint(Filter, at[2], getItem(Filter, step, at)));
    };
  };
  auto getSlot = [&](Operand operand, const Index &step) {
    return step % getSlots() * (getPartElements(operand) * precision.parts);
  };

  auto fetch = [&](const Index &step) {
    Tiles fetched;
    for (Operand operand : kOperands) {
      const Spread &spread = spreads[operand];
      if (isPacked(operand))
        fetched = packedFeed.fetch(kernel, locatePacked(step));
      else
        fetched.push_back(
            winograd.load(kernel, operand, spread.getShape(), [&](auto at) {
              SmallVector<Index> conditions;
              Winograd::Item item =
                  getItem(operand, step,
                          spread.locate(kernel.getThread(), at, conditions));
              item.conditions = conditions;
              return item;
            }));
    }
    return fetched;
  };
  auto stage = [&](const Index &step, ValueRange fetched) {
    for (Operand operand : kOperands) {
      if (isPacked(operand)) {
        packedFeed.stage(kernel, fetched, locatePacked(step), buffers[operand],
                         step % getSlots(), [&](auto at) {
                           return place(operand, at[2], at[0], at[1]);
                         });
        continue;
      }
      Value planes = winograd.transform(kernel, operand, fetched[0]);
      fetched = fetched.drop_front();
      Index offset = getSlot(operand, step);
      for (Value part :
           precision.convert(kernel, winograd.getTensor(operand), planes)) {
        kernel.store(part, buffers[operand], [&](ArrayRef<Index> position) {
          Access access;
          SmallVector<Index> at = spreads[operand].locate(
              kernel.getThread(), position.drop_front(), access.conditions);
          access.offset = offset + place(operand, position[0], at[0], at[1]);
          return access;
        });
        offset += getPartElements(operand);
      }
    }
  };
  auto compute = [&](const Index &step, ValueRange sums) {
    auto getSource = [&](Operand operand) -> TileProduct::Source {
      return {
          buffers[operand], getPartElements(operand),
          [&, operand](const Index &plane, const Index &row, const Index &k) {
            return Access{getSlot(operand, step) +
                          place(operand, plane, row, k)};
          }};
    };
    return product.multiply(kernel, sums,
                            {getSource(Filter), getSource(Image)});
  };
  auto fetchAndCompute = [&](const Index &step, ValueRange sums) {
    Tiles fetched = fetch(step);
    kernel.barrier();
    stage(step, fetched);
    kernel.barrier();
    return compute(step, sums);
  };
  using Compute = decltype(LoopParts::compute);
  return kernel.loop({.steps = countSteps(),
                      .sums = product.getSumTypes(problem.sumType),
                      .stages = config.stages,
                      .unroll = countSteps() == 1,
                      .fetch = fetch,
                      .stage = stage,
                      .compute = config.stages ? Compute(compute)
                                               : Compute(fetchAndCompute)})[0];
}

void FusedKernel::emitBlock(Kernel &kernel, const Index &block) const {
  SmallVector<Index> id = tile::delinearize(
      block, {tiles[Filter], tiles[Image], problem.correlation.getGroups()});
  std::array firstRows = {id[Filter] * product.getRows(Filter),
                          id[Image] * product.getRows(Image)};
  exchange.emit(
      kernel, emitLoop(kernel, firstRows, id[2]),
      [](const Index &same) { return same; },
      [&](Value planes, Exchange::Rows getRows) {
        winograd.storeSums(kernel, planes, [&](ArrayRef<Index> at) {
          Winograd::Item item;
          std::array<Index, 2> rows = getRows(at, item.conditions);
          item.row = firstRows[Image] + rows[Image];
          item.group = id[2];
          item.channel = firstRows[Filter] + rows[Filter];
          return item;
        });
      });
}

void FusedKernel::emit(Launcher &launcher) const {
  if (config.packFilter)
    WinogradPlanes(winograd, {{Filter, packedFilter}}).emit(launcher);
  launcher.launch("", config.grid ? config.grid : countBlocks(), getMainWork(),
                  [&](Kernel &kernel) {
                    Index first = kernel.getLocalWorkgroup();
                    if (!config.grid)
                      return emitBlock(kernel, first);
                    auto takeTurn = [&](const Index &turn, ValueRange) {
                      emitBlock(kernel, first + turn * config.grid);
                      // The next block's first slot overwrites the exchange.
                      if (config.stages)
                        kernel.barrier();
                      return Tiles();
                    };
                    kernel.loop(
                        {.steps = ceilDiv(countBlocks() - first, config.grid),
                         .sums = {},
                         .compute = takeTurn});
                  });
}
