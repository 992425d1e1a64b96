//===- StencilKernel.cpp - A convolution in each lane's registers ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "StencilKernel.h"
#include "conv/Dialect/Tile/Fragment.h"

#include "Precision.h"
#include "Spread.h"

#include <numeric>

using namespace mlir;
using namespace mlir::conv;

Parameters StencilConfig::getParameters() {
  return {{"threads", &threads, 256, 32, 1024},
          {"images", &results[Outer], 1, 1, 16},
          {"groups", &results[Group], 1, 1, 16},
          {"rows", &results[Channel], 1, 1, 16},
          {"outputs_d", &results[Depth], 1, 1, 32},
          {"outputs_h", &results[Height], 1, 1, 32},
          {"outputs_w", &results[Width], 1, 1, 32},
          {"channels", &terms[0], 1, 1, 16},
          {"taps_d", &terms[1], 1, 1, 32},
          {"taps_h", &terms[2], 1, 1, 32},
          {"taps_w", &terms[3], 1, 1, 32},
          {"sharers", &sharers, 1, 1, 1024},
          {"split", &split, 1, 1, 1024},
          {"fold", &fold, 0, 0, 1},
          {"dot", &dot, 0, 0, 1}};
}

StencilKernel::StencilKernel(const Problem &problem, const Slides &slides,
                             const StencilConfig &config)
    : problem(problem), correlation(problem.correlation), slides(slides),
      config(config), foldedPhases(config.fold ? correlation.countPhases() : 1),
      sumsPerLane(llvm::product_of(config.results, foldedPhases)),
      termsPerStep(llvm::product_of(config.terms, int64_t{1})),
      workspace(problem) {
  const Tensor &image = correlation.image, &result = correlation.getResult();
  for (int axis = 0; axis < kSpatialRank; ++axis) {
    int64_t outputs = config.results[getSpatialDim(axis)];
    int64_t taps = config.terms[axis + 1];
    int64_t stride = outputs > 1 ? slides[axis].stride : 0;
    int64_t dilation = taps > 1 ? slides[axis].dilation : 0;
    int64_t spacing = std::max<int64_t>(std::gcd(stride, dilation), 1);
    int64_t extent =
        ((outputs - 1) * stride + (taps - 1) * dilation) / spacing + 1;
    spans[axis] = extent <= outputs * taps
                      ? Span{outputs, taps, spacing, extent}
                      : Span{outputs, taps, 0, outputs * taps};
  }

  // Lanes follow the larger tensor: the result, or else the image.
  bool sumsPositions = problem.correlation.sumsPositions;
  resultOrder = (sumsPositions ? image : result).getOrder();
  int64_t resultStride = INT64_MAX, termStride = INT64_MAX;
  resultTiles.push_back(correlation.countPhases() / foldedPhases);
  for (Dim dim : resultOrder) {
    resultTiles.push_back(ceilDiv(dim >= Depth ? slides[dim - Depth].outputs
                                               : result.extents[dim],
                                  config.results[dim]));
    if (resultTiles.back() != 1 && dim != Channel &&
        (dim < Depth || !sumsPositions))
      resultStride = std::min(resultStride, image.strides[dim].typical());
  }
  for (Dim dim : image.getOrder()) {
    if (dim < Channel)
      continue;
    termOrder.push_back(dim);
    termTiles.push_back(ceilDiv(dim == Channel ? correlation.getChannels()
                                               : slides[dim - Depth].taps,
                                config.terms[dim - Channel]));
    if (termTiles.back() != 1)
      termStride = std::min(termStride, image.strides[dim].typical());
  }
  isSharerFirst = termStride < resultStride;
  resultItems = llvm::product_of(resultTiles, Index(1));
  termItems = llvm::product_of(termTiles, Index(1));
  steps = ceilDiv(termItems, int64_t{config.sharers} * config.split);
  ownerGroups =
      ceilDiv(resultItems, std::max(config.threads / config.sharers, 1));
  if (config.split > 1)
    splitSum =
        std::make_unique<SplitSum>(problem, correlation.output, config.split,
                                   result.getOrder(), workspace);
}

bool StencilKernel::canUseDot(const Problem &problem) {
  return problem.correlation.image.elementType.isF16() &&
         problem.correlation.filter.elementType.isF16() &&
         tile::findF16Dot(problem.target);
}

std::optional<StringRef> StencilKernel::whyInvalid() const {
  constexpr int64_t kMostProducts = 2304;
  if (!llvm::isPowerOf2_32(config.sharers) ||
      config.threads % config.sharers != 0)
    return "the sharers must be a power of 2 that divides the threads";
  if (config.fold && !correlation.canFoldPhases())
    return "phases cannot be folded where stride and dilation both exceed 1";
  if (sumsPerLane > kMostProducts / termsPerStep)
    return "a step must have at most 2304 products in a lane";
  if (config.dot && (!canUseDot(problem) || config.terms[getPairedTerm()] == 1))
    return "dot needs f16, an instruction for it, and two channels or two taps "
           "of a row in a step";
  if (!workspace.isBounded())
    return "the workspace would depend on dynamic extents";
  return std::nullopt;
}

Work StencilKernel::getWork() const {
  Work work = workspace.startWork();
  work.launches.push_back(getMainWork());
  getChain().addCondition(work);
  if (splitSum)
    work.launches.push_back(splitSum->getWork());
  return work;
}

StencilKernel::Origin StencilKernel::getOrigin(const Index &item) const {
  SmallVector<Index> digits = tile::delinearize(item, resultTiles);
  Origin origin{{}, digits[0]};
  for (auto [dim, digit] :
       llvm::zip_equal(resultOrder, llvm::drop_begin(digits)))
    origin.point[dim] = digit * config.results[dim];
  return origin;
}

Slides StencilKernel::getSlides(const Origin &origin,
                                const Index &folded) const {
  return correlation.getSlides(getPhasing(config), origin.phase + folded);
}

// The tiles' axes are ordered so that a row of the image is used up at a time.
//   image:  depth, height, image, channel, width, group
//   filter: phase, row, group, channel, depth, height, width
//   sums:   image, group, row, depth, height, width, phase
Value StencilKernel::addStep(Kernel &kernel, const Origin &origin,
                             const Index &item, Value sums) const {
  const Point &first = origin.point;
  Point term;
  for (auto [dim, digit] :
       llvm::zip_equal(termOrder, tile::delinearize(item, termTiles)))
    term[dim] = digit * config.terms[dim - Channel];
  auto exists = [&](Access access) {
    access.conditions.push_back(termItems - 1 - item);
    return access;
  };
  const std::array<int, kRank> &results = config.results;

  Value image = kernel.load(
      correlation.image,
      {spans[0].extent, spans[1].extent, results[Outer], config.terms[0],
       spans[2].extent, results[Group]},
      [&](ArrayRef<Index> at) {
        Point point{first[Outer] + at[2], first[Group] + at[5],
                    term[Channel] + at[3]};
        Slides phase = getSlides(origin, 0);
        for (auto [axis, entry] :
             llvm::enumerate(std::array{at[0], at[1], at[4]})) {
          Dim dim = getSpatialDim(static_cast<int>(axis));
          const Span &span = spans[axis];
          point[dim] =
              span.spacing
                  ? phase[axis].getImage(first[dim], term[dim]) +
                        entry * span.spacing
                  : phase[axis].getImage(first[dim] + entry / span.taps,
                                         term[dim] + entry % span.taps);
        }
        return exists(correlation.image.at(point));
      });
  Value filter = kernel.load(
      correlation.filter,
      {foldedPhases, results[Channel], results[Group], config.terms[0],
       config.terms[1], config.terms[2], config.terms[3]},
      [&](ArrayRef<Index> at) {
        Point point{first[Channel] + at[1], first[Group] + at[2],
                    term[Channel] + at[3]};
        for (auto [axis, slide] : llvm::enumerate(getSlides(origin, at[0]))) {
          Dim dim = getSpatialDim(static_cast<int>(axis));
          point[dim] = slide.getFilter(term[dim] + at[4 + axis]);
        }
        return exists(correlation.filter.at(point));
      });
  // Floats widen within the product, which leaves out taps that do not exist.
  if (problem.isInteger()) {
    image = widenToSums(kernel, correlation.image, image);
    filter = widenToSums(kernel, correlation.filter, filter);
  }

  Shape extents(results.begin(), results.end());
  extents.push_back(foldedPhases);
  extents.append(config.terms.begin(), config.terms.end());
  auto getPositions = [&](ArrayRef<Index> at) {
    ArrayRef<Index> terms = at.take_back(config.terms.size());
    auto getEntry = [&](int axis) {
      const Span &span = spans[axis];
      const Index &output = at[getSpatialDim(axis)], &tap = terms[axis + 1];
      return span.spacing ? (output * slides[axis].stride +
                             tap * slides[axis].dilation) /
                                span.spacing
                          : output * span.taps + tap;
    };
    return std::array<SmallVector<Index>, 3>{
        {{getEntry(0), getEntry(1), at[Outer], terms[0], getEntry(2),
          at[Group]},
         {at[kRank], at[Channel], at[Group], terms[0], terms[1], terms[2],
          terms[3]},
         SmallVector<Index>(at.take_front(kRank + 1))}};
  };
  return kernel.contract(image, filter, sums, extents, getPositions,
                         config.dot ? std::optional(kRank + 1 + getPairedTerm())
                                    : std::nullopt);
}

void StencilKernel::emitMain(Kernel &kernel) const {
  int owners = config.threads / config.sharers;
  const Index &thread = kernel.getThread();
  Index owner = isSharerFirst ? thread / config.sharers : thread % owners;
  Index sharer = isSharerFirst ? thread % config.sharers : thread / owners;
  SmallVector<Index> id = tile::delinearize(kernel.getLocalWorkgroup(),
                                            {ownerGroups, config.split});
  auto getItem = [&](const Index &lane) { return id[0] * owners + lane; };

  Shape shape(config.results.begin(), config.results.end());
  shape.push_back(foldedPhases);
  auto compute = [&](const Index &step, ValueRange sums) -> Tiles {
    return {addStep(kernel, getOrigin(getItem(owner)),
                    (id[1] * steps + step) * config.sharers + sharer, sums[0])};
  };
  Value sums = kernel.loop({.steps = steps,
                            .sums = {VectorType::get(shape, problem.sumType)},
                            .block = getChain().block,
                            .unroll = steps == 1,
                            .compute = compute})[0];

  LaneSum{owners, config.sharers, sumsPerLane, isSharerFirst}.emit(
      kernel, splitSum ? splitSum->getShare(id[1]) : correlation.output, sums,
      owner, sharer, [&](const Index &lane, ArrayRef<Index> at) {
        Origin origin = getOrigin(getItem(lane));
        Slides phase = getSlides(origin, at[kRank]);
        ResultPlace place{origin.point, {resultItems - 1 - getItem(lane)}};
        for (Dim dim : kDims) {
          place.point[dim] += at[dim];
          if (dim >= Depth)
            place.point[dim] = phase[dim - Depth].getResult(place.point[dim]);
        }
        return place;
      });
}

void StencilKernel::emit(Launcher &launcher) const {
  launcher.launch("", ownerGroups * config.split, getMainWork(),
                  [&](Kernel &kernel) { emitMain(kernel); });
  if (splitSum)
    splitSum->emit(launcher);
}
