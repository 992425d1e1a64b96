//===- ProductKernel.cpp - A convolution as a staged product --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ProductKernel.h"

#include "Epilogue.h"

using namespace mlir;
using namespace mlir::conv;

/// The depth of a step: a patch's channels for each of its taps, rounded up.
static int getStepDepth(const ProductOperands &operands,
                        const ProductConfig &config) {
  constexpr int64_t kTooDeep = 1 << 16;
  if (!hasChannelPatch(operands.correlation, config))
    return config.shape.depth;
  int64_t taps = countPatchTaps(operands.slides, config.patch.window);
  return static_cast<int>(llvm::alignTo(
      std::min(taps, kTooDeep) * config.shape.depth,
      int64_t{operands.precision.product->k} * config.shape.layers));
}

ProductKernel::ProductKernel(const ProductOperands &operands,
                             const ProductConfig &config)
    : operands(operands), correlation(operands.correlation),
      target(operands.problem.target), config(config),
      product(config.shape, operands.precision, getStepDepth(operands, config),
              /*batch=*/1, {&correlation.filter, &correlation.image}),
      reason(product.whyInvalid()), workspace(operands.workspace) {
  if (!reason)
    reason = whyUnsuited();
  if (reason)
    return;

  if (hasChannelPatch(correlation, config)) {
    product.limitReadLength(config.shape.depth /
                            product.getFragment().depthGroups);
    tiling = makePatchTiling(correlation, operands.slides, product, target,
                             config.patch, config.shape.depth);
  } else if (config.patch.window) {
    tiling = makeSweepTiling(correlation, operands.slides, product, target,
                             config.patch);
  } else {
    tiling = makeGatherTiling(correlation, operands.slides, product, target);
  }
  if (!tiling) {
    reason = "the box does not suit the tile, or its patch exceeds LDS";
    return;
  }
  LdsLayout layout = LdsLayout::choose(
      product, Filter, operands.filterAlongRows, tiling->filterAlongDepth);
  std::array<Spread::Axis, 2> axes = {
      {{product.getRows(Filter), operands.filterAlongRows},
       {product.getDepth(), tiling->filterAlongDepth}}};
  filterFeed = Feed(correlation.filter, product, target, axes,
                    layout.isTransposed ? 0 : 1, layout);

  planStores();
  if (config.prefetch > 1 && areStepsCopied())
    reason =
        "nothing passes through registers, so there is nothing to prefetch";
  if (product.countInstructions() * config.prefetch >
      product.getMostInstructions())
    reason = "the prefetched steps together must have at most 384 matrix or "
             "1152 vector instructions";
  if (!workspace.isBounded())
    reason = "the workspace would depend on dynamic extents";
  // The second level of sums is rounded, but it too has a longest chain.
  if (getBlock() && operands.precision.parts == 2 &&
      countSteps(operands.slides).typical() / getBlock() >
          getLongestRoundedChain(operands.problem))
    reason = "the sum is too long for split products";

  rowTiles = ceilDiv(correlation.getRows() * operands.rowPhases,
                     product.getRows(Filter));
  workgroups = rowTiles * tiling->countColumnTiles() * correlation.getGroups() *
               (operands.gridPhases * config.split);
}

void ProductKernel::planStores() {
  const Tensor &result = correlation.getResult();
  resultRuns = {operands.resultAlongRows, tiling->resultAlongColumns};
  int64_t storedBytes = result.getElementBytes();
  if (config.split > 1) {
    // Where neither axis of the tile runs along the result, the shares follow
    // the tile, and only their sum is scattered.
    std::array<Dim, kRank> order = result.getOrder();
    if (resultRuns[Filter].vector == 1 && resultRuns[Image].vector == 1 &&
        !operands.isPhaseFirst) {
      std::rotate(order.begin(), llvm::find(order, Channel),
                  llvm::find(order, Channel) + 1);
      resultRuns = {
          Run{1, correlation.getRows().typical(),
              getPowerOf2Divisor(correlation.getRows().getDivisor(), 4)},
          Run{correlation.getRows().typical() + 1, 1, 1}};
    }
    splitSum = std::make_unique<SplitSum>(operands.problem, correlation.output,
                                          config.split, order, workspace);
    storedBytes = 4;
    for (Run &run : resultRuns)
      run.vector = std::min<int64_t>(run.vector, 4);
  }
  if (config.exchange) {
    constexpr int64_t kLeastBudgetBytes = 16384;
    isEpilogueEarly = product.getLayers() == 1 && !splitSum && !config.fill &&
                      readsOnlyChannels(correlation.output) && storedBytes <= 4;
    int64_t loopBytes = getLdsBytes(Filter) + getLdsBytes(Image);
    // Columns that each fill a sector may leave in any order.
    constexpr int64_t kSectorBytes = 64;
    isReorderEarly = tiling->reorders() && (resultRuns[Filter].stride != 1 ||
                                            std::min(resultRuns[Filter].length,
                                                     product.getRows(Filter)) *
                                                    storedBytes <
                                                kSectorBytes);
    exchange = Exchange(product, resultRuns, isEpilogueEarly ? storedBytes : 4,
                        storedBytes, std::max(loopBytes, kLeastBudgetBytes),
                        isReorderEarly);
  }
}

std::optional<StringRef> ProductKernel::whyUnsuited() const {
  const tile::Fragment &fragment = product.getFragment();
  bool holdsOperands = !fragment.readsLds() && fragment.unit != Unit::Vector;
  if (product.getLayers() > 1 && !config.exchange)
    return "layers need the exchange, which adds them";
  if (config.fold && !correlation.canFoldPhases())
    return "phases cannot be folded where stride and dilation both exceed 1";
  if (config.fill && config.split > 1)
    return "a split's sum cannot fill phases";
  if (config.patch.slide &&
      (!holdsOperands || !hasChannelPatch(correlation, config)))
    return "sliding needs a patch of channels, and a matrix unit that reads "
           "registers";
  if (config.packResult && config.split > 1)
    return "a split's sum writes the result, which then needs no packing";
  if (config.patch.keep &&
      (!hasChannelPatch(correlation, config) || config.split > 1 ||
       correlation.getChannels().max() > config.shape.depth))
    return "keeping needs a patch of all channels, and no split";
  if (config.patch.window && config.patch.boxWidth == 0)
    return "a patch needs a box width";
  if (config.patch.window && correlation.sumsPositions && !holdsOperands)
    return "a patch in backward weights needs a matrix unit that reads "
           "registers";
  if (hasChannelPatch(correlation, config) && fragment.readsLds() &&
      config.shape.depth < fragment.getDepth() * product.getLayers())
    return "for wgmma, a patch's depth must fill an instruction of each layer";
  return std::nullopt;
}

int64_t ProductKernel::getSlotBytes(Operand operand) const {
  return getFeed(operand).getSlotElements() * operands.precision.getBytes();
}

Chain ProductKernel::getChain() const {
  return {operands.problem, countSteps(operands.slides) / config.prefetch,
          product.getDepthPerTeam() * config.prefetch,
          operands.precision.longestChain};
}

std::pair<Index, Slides> ProductKernel::getRow(const Index &row,
                                               const Index &gridPhase) const {
  const Index &channels = correlation.getRows();
  int64_t phases = operands.rowPhases;
  Index channel = row / phases, phase = row % phases;
  if (!operands.isPhaseFirst && phases > 1) {
    // Rows past the last phase get a channel past the last.
    channel = row % channels + row / channels / phases * channels;
    phase = row / channels % phases;
  }
  return {channel,
          correlation.getSlides(operands.phasing, gridPhase * phases + phase)};
}

/// The sums of a workgroup, whose first step is that of `start`.
Value ProductKernel::emitLoop(Kernel &kernel, const Cursor &start,
                              const Index &firstRow, const Index &gridPhase,
                              bool isRetry) const {
  std::array<Value, 2> buffers =
      placeInLds(kernel, operands.precision.type,
                 {filterFeed.getLayout(), tiling->imageFeed.getLayout()},
                 {getLdsBytes(Filter), getLdsBytes(Image)});

  double scale = operands.precision.isScaled() && !isRetry
                     ? Precision::kSubnormalScale
                     : 1;
  auto locate = [&](Operand operand, const Index &step) {
    return [&, operand, step](ArrayRef<Index> at) {
      Cursor cursor = start.advance(step);
      if (operand == Image)
        return tiling->locateImage(cursor, at);
      auto [channel, slides] = getRow(firstRow + at[0], gridPhase);
      Term term = tiling->getTerm(cursor, at[1]);
      Point point{channel, cursor.group, term.channel};
      for (int axis = 0; axis < kSpatialRank; ++axis)
        point[getSpatialDim(axis)] = slides[axis].getFilter(term.taps[axis]);
      Access access = correlation.filter.at(point);
      access.conditions.append(term.conditions);
      return access;
    };
  };
  auto stageOne = [&](Operand operand, const Index &step, ValueRange &fetched) {
    getFeed(operand).stage(
        kernel, fetched, locate(operand, step), buffers[operand],
        step % getSlots(operand),
        [&](ArrayRef<Index> at) {
          return operand == Image
                     ? tiling->placeImage(at)
                     : filterFeed.getLayout().getOffset(at[0], at[1]);
        },
        scale);
  };
  if (isKept(Image)) {
    Tiles patch = tiling->imageFeed.fetch(kernel, locate(Image, 0));
    ValueRange fetched = patch;
    stageOne(Image, 0, fetched);
  }
  auto fetch = [&](const Index &step) {
    Tiles tiles;
    for (Operand operand : kOperands)
      if (!isKept(operand))
        tiles.append(getFeed(operand).fetch(kernel, locate(operand, step)));
    return tiles;
  };
  auto stage = [&](const Index &step, ValueRange fetched) {
    for (Operand operand : kOperands)
      if (!isKept(operand))
        stageOne(operand, step, fetched);
  };
  auto compute = [&](const Index &step, ValueRange sums) {
    auto getSource = [&](Operand operand) -> TileProduct::Source {
      const Feed &feed = getFeed(operand);
      return {buffers[operand], feed.getLayout().elements,
              [&, operand](const Index &, const Index &row, const Index &k) {
                Access access =
                    operand == Image
                        ? tiling->readImage(start.advance(step), row, k)
                        : Access{feed.getLayout().getOffset(row, k)};
                access.offset +=
                    step % getSlots(operand) * feed.getSlotElements();
                return access;
              }};
    };
    return product.multiply(kernel, sums, {getSource(Filter), getSource(Image)},
                            isRetry);
  };

  Index steps = countSteps(start.slides);
  int64_t mostUnrolled =
      std::max(tiling->work.findsTaps ? 5 : 2, config.prefetch);
  Tiles sums =
      kernel.loop({.steps = steps,
                   .sums = product.getSumTypes(operands.problem.sumType),
                   .stages = config.stages,
                   .prefetch = config.prefetch,
                   .block = getBlock(),
                   .unroll = steps.max() <= mostUnrolled,
                   .fetch = fetch,
                   .stage = stage,
                   .compute = compute});
  return kernel.scale(product.finish(kernel, sums, steps), 1 / (scale * scale));
}

void ProductKernel::storePhases(Kernel &kernel, const Output &output,
                                Value sums, ResultLocator locate) const {
  if (!config.fill)
    return storeSums(kernel, output, sums, locate);
  // The sums stay first along their first axis, and zeros follow them.
  int64_t extent = Kernel::getShape(sums)[0];
  SmallVector<double> matrix(correlation.countPhases() * extent * extent);
  for (int64_t position = 0; position < extent; ++position)
    matrix[position * (extent + 1)] = 1;
  storeSums(kernel, output, kernel.transform(sums, 0, matrix),
            [&](ArrayRef<Index> at) {
              SmallVector<Index> own(at);
              own[0] = at[0] % extent;
              ResultPlace place = locate(own);
              Index phase = at[0] / extent;
              for (auto [axis, slide] : llvm::enumerate(operands.slides)) {
                place.point[getSpatialDim(static_cast<int>(axis))] +=
                    (slide.resultOrigin + phase) % slide.resultStep -
                    slide.resultOrigin;
                phase = phase / slide.resultStep;
              }
              return place;
            });
}

void ProductKernel::emitMain(Kernel &kernel) const {
  // Workgroups that read the same lines of the image are neighbours.
  const Tensor &image = correlation.image;
  const Index &groups = correlation.getGroups();
  bool isGroupFirst =
      image.strides[Group].typical() < image.strides[Width].typical();
  SmallVector<Index> id = tile::delinearize(
      kernel.getLocalWorkgroup(),
      {rowTiles, operands.gridPhases, isGroupFirst ? groups : 1,
       tiling->countColumnTiles(), isGroupFirst ? 1 : groups, config.split});
  Slides phase =
      correlation.getSlides(operands.phasing, id[1] * operands.rowPhases);
  Cursor start{phase, id[2] + id[4], id[3], id[5] * countSteps(phase)};
  Index firstRow = id[0] * product.getRows(Filter);
  Value sums = emitLoop(kernel, start, firstRow, id[1], /*isRetry=*/false);
  if (operands.precision.isScaled())
    sums = kernel.retry(sums, [&] {
      return emitLoop(kernel, start, firstRow, id[1], /*isRetry=*/true);
    });

  Output output = splitSum ? splitSum->getShare(id[5]) : correlation.output;
  auto getPlace = [&](const std::array<Index, 2> &rows) {
    auto [channel, slides] = getRow(firstRow + rows[Filter], id[1]);
    Site site = tiling->getSite(start.columnTile, rows[Image]);
    ResultPlace place{{site.batch, start.group, channel}};
    for (int axis = 0; axis < kSpatialRank; ++axis)
      place.point[getSpatialDim(axis)] =
          slides[axis].getResult(site.outputs[axis]);
    place.conditions.append(site.conditions);
    return place;
  };
  auto reorder = [&](const Index &column) { return tiling->reorder(column); };
  auto locateSum = [&](ArrayRef<Index> at) {
    std::array<Index, 2> rows = product.locateSum(kernel.getThread(), at).rows;
    return getPlace({rows[Filter], reorder(rows[Image])});
  };
  if (!config.exchange) {
    storePhases(kernel, output, sums, locateSum);
    return;
  }
  if (isEpilogueEarly) {
    sums = applyEpilogue(kernel, output, sums, [&](ArrayRef<Index> at) {
      return ResultPlace{locateSum(at).point};
    });
    output.hasEpilogue = false;
  }
  auto reorderEarly = [&](const Index &column) {
    return isReorderEarly ? reorder(column) : column;
  };
  exchange.emit(
      kernel, sums, reorderEarly, [&](Value layers, Exchange::Rows getRows) {
        storePhases(
            kernel, output, kernel.sum(layers, 0), [&](ArrayRef<Index> at) {
              SmallVector<Index> conditions;
              auto [row, column] = getRows(at, conditions);
              ResultPlace place =
                  getPlace({row, isReorderEarly ? column : reorder(column)});
              place.conditions.append(conditions);
              return place;
            });
      });
}

void ProductKernel::emit(Launcher &launcher) const {
  operands.packing.emit(launcher);
  launcher.launch("", workgroups, getMainWork(),
                  [&](Kernel &kernel) { emitMain(kernel); });
  if (splitSum)
    splitSum->emit(launcher);
  operands.packing.emitResult(launcher);
}
