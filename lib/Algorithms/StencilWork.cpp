//===- StencilWork.cpp - What a stencil asks of the GPU -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Precision.h"
#include "Spread.h"
#include "StencilKernel.h"
#include "conv/Dialect/Tile/Fragment.h"

#include <cmath>
#include <numeric>

using namespace mlir;
using namespace mlir::conv;

struct StencilKernel::Traffic {
  double elements = 1;
  /// What holds the block as it arrives, and as the products need it.
  double registers = 0, widenedRegisters = 0;
  Effort effort;
};

std::array<int64_t, kRank> StencilKernel::getBlock(Part part) const {
  const std::array<int, kRank> &results = config.results;
  std::array<int64_t, kRank> block{
      results[part == FilterPart ? Channel : Outer], results[Group],
      part == ResultPart ? results[Channel] : config.terms[0]};
  for (int axis = 0; axis < kSpatialRank; ++axis) {
    Dim dim = getSpatialDim(axis);
    int64_t phases = config.fold ? correlation.getPhases(axis) : 1;
    block[dim] =
        std::min(part == ImagePart    ? spans[axis].extent
                 : part == FilterPart ? spans[axis].taps * phases
                                      : results[dim] * phases,
                 std::max<int64_t>(getTensor(part).extents[dim].typical(), 1));
  }
  return block;
}

int64_t
StencilKernel::getVector(Part part,
                         const std::array<int64_t, kRank> &block) const {
  const Tensor &tensor = getTensor(part);
  int64_t widest =
      std::min(kWidestAccessBytes, tensor.alignment) / tensor.getElementBytes();
  // A block that covers its inner axes runs on into the next.
  int64_t run = 1;
  for (Dim dim : tensor.getOrder()) {
    if (tensor.strides[dim] != run)
      break;
    int64_t aligned = block[dim];
    if (dim >= Depth && part == ImagePart) {
      // Only the middle of a window is aligned, to what moves it.
      const Span &span = spans[dim - Depth];
      const Slide &slide = slides[dim - Depth];
      aligned = std::gcd(
          slide.outputs == span.outputs ? 0 : span.outputs * slide.stride,
          slide.taps == span.taps ? 0 : span.taps * slide.dilation);
      if (span.spacing != 1 || !slide.imageOrigin.isConstant() ||
          block[dim] < 2)
        aligned = 1;
    } else if (dim >= Depth && !config.fold &&
               correlation.getPhases(dim - Depth) > 1) {
      break;
    }
    run *= std::gcd(aligned, tensor.extents[dim].getDivisor());
    if (tensor.extents[dim] != block[dim])
      break;
  }
  return getPowerOf2Divisor(run, widest);
}

SmallVector<std::pair<int64_t, int64_t>, 12>
StencilKernel::getLaneDigits(Part part) const {
  const Tensor &tensor = getTensor(part);
  SmallVector<std::pair<int64_t, int64_t>, 12> digits;
  auto add = [&](int64_t &lanes, const Index &tiles, Dim dim, int64_t move) {
    int64_t count = std::min(lanes, tiles.typical());
    if (count < 2)
      return;
    digits.emplace_back(count, move * tensor.strides[dim].typical());
    lanes = llvm::divideCeilSigned(lanes, count);
  };
  auto addSharers = [&] {
    int64_t lanes = part == ResultPart ? 1 : config.sharers;
    for (auto [dim, tiles] : llvm::zip_equal(termOrder, termTiles))
      add(lanes, tiles, dim,
          config.terms[dim - Channel] * (dim >= Depth && part == ImagePart
                                             ? slides[dim - Depth].dilation
                                             : 1));
  };
  if (isSharerFirst)
    addSharers();
  int64_t lanes = config.threads / config.sharers;
  add(lanes, resultTiles[0], Width, part == ImagePart ? 0 : 1);
  for (auto [dim, tiles] :
       llvm::zip_equal(resultOrder, llvm::drop_begin(resultTiles))) {
    int64_t move = config.results[dim];
    if (dim >= Depth)
      move *= part == ImagePart ? slides[dim - Depth].stride
                                : slides[dim - Depth].resultStep;
    bool stays = part == ImagePart
                     ? dim == Channel
                     : part == FilterPart && dim != Channel && dim != Group;
    add(lanes, tiles, part == FilterPart && dim == Channel ? Outer : dim,
        stays ? 0 : move);
  }
  if (!isSharerFirst)
    addSharers();
  return digits;
}

StencilKernel::Traffic StencilKernel::getTraffic(Part part) const {
  constexpr double kLineBytes = kCacheLineBytes;
  const Target &target = problem.target;
  double sector = target.sectorBytes;
  const Tensor &tensor = getTensor(part);
  std::array<int64_t, kRank> block = getBlock(part);
  auto size = static_cast<double>(tensor.getElementBytes());
  auto vector = static_cast<double>(getVector(part, block));
  Traffic traffic;
  traffic.elements = static_cast<double>(llvm::product_of(block));
  double accesses = traffic.elements / vector;
  Dim fastest = tensor.getOrder()[0];
  if (part == ImagePart && fastest >= Depth && vector > 1 &&
      spans[fastest - Depth].taps > 1)
    accesses += 1.2 * traffic.elements / static_cast<double>(block[fastest]);

  // The pieces of memory that some digits cover, and the bytes of each.
  auto cover = [&](ArrayRef<std::pair<int64_t, int64_t>> digits, double bytes,
                   double gap) {
    double pieces = 1;
    for (auto [count, move] : digits) {
      double distance = static_cast<double>(move) * size;
      if (distance <= std::max(bytes, gap))
        bytes += static_cast<double>(count - 1) * distance;
      else
        pieces *= static_cast<double>(count);
    }
    return std::pair(pieces, bytes);
  };
  auto sortByMove = [](auto &digits) {
    llvm::sort(digits, llvm::less_second());
  };
  SmallVector<std::pair<int64_t, int64_t>, 12> all = getLaneDigits(part), wave;
  int64_t lanes = target.waveSize;
  for (auto [count, move] : all) {
    wave.emplace_back(std::min(count, lanes), move);
    lanes = llvm::divideCeilSigned(lanes, count);
  }
  sortByMove(wave);
  auto [pieces, bytes] = cover(wave, vector * size, kLineBytes);
  double lines = std::min<double>(
      pieces * (std::max(bytes - sector, 0.0) / kLineBytes + 1),
      target.waveSize);

  // Loads come from L2 once for a workgroup; each store goes there by itself.
  double threads =
      part == ResultPart ? config.threads / config.sharers : config.threads;
  double waves = std::ceil(threads / target.waveSize), l2Bytes = 0;
  if (part == ResultPart) {
    auto [stores, each] = cover(wave, vector * size, sector);
    l2Bytes = accesses * waves * stores * std::max(each, sector);
  } else {
    for (Dim dim : kDims)
      all.emplace_back(block[dim], tensor.strides[dim].typical());
    sortByMove(all);
    auto [loads, each] = cover(all, size, sector);
    l2Bytes = loads * (std::max(each, sector) + sector / 2);
  }

  // AMD multiplies f16 into f32 as it is.
  bool isWidened = size < 4 && !(tensor.elementType.isF16() && target.isAMD() &&
                                 target.family != Family::GCN3);
  traffic.registers = std::max(accesses, traffic.elements * size / 4);
  traffic.widenedRegisters = isWidened ? traffic.elements : traffic.registers;
  traffic.effort = {.laneInstructions =
                        (accesses * 2 + (isWidened ? traffic.elements : 0)) *
                        threads,
                    .laneAccesses = accesses * threads,
                    .cacheLines = accesses * lines * waves,
                    .l2Bytes = l2Bytes};
  return traffic;
}

LaunchWork StencilKernel::getMainWork() const {
  constexpr double kSetUpInstructions = 70, kStepInstructions = 30;
  Traffic image = getTraffic(ImagePart), filter = getTraffic(FilterPart);
  LaneSum laneSum{config.threads / config.sharers, config.sharers, sumsPerLane,
                  isSharerFirst};
  LaunchWork work{.workgroups = ownerGroups.typical() * config.split,
                  .threads = config.threads,
                  .ldsBytes = laneSum.getLdsBytes(),
                  .product = &problem.target.products.front(),
                  .steps = static_cast<double>(steps.typical()),
                  .step = image.effort,
                  .once = laneSum.getEffort(),
                  .memoryBytes = correlation.getNeededImageBytes() +
                                 correlation.filter.getBytes()};
  auto sums = static_cast<double>(sumsPerLane);
  double products = filter.elements * sums /
                    static_cast<double>(foldedPhases * config.results[Channel] *
                                        config.results[Group]);
  if (config.dot) {
    // Pairs that memory does not hold together take an instruction and a
    // register.
    int terms = config.terms[getPairedTerm()];
    products *= std::ceil(terms / 2.0) / terms;
    Dim paired = getPairedTerm() ? Width : Channel;
    for (Part part : {ImagePart, FilterPart}) {
      Traffic &traffic = part == ImagePart ? image : filter;
      bool isSliding =
          part == ImagePart && paired == Width && config.results[Width] > 1;
      bool isTogether = getTensor(part).strides[paired] == 1 && terms % 2 == 0;
      work.step.laneInstructions +=
          traffic.elements * config.threads *
          ((isSliding ? 0.5 : 0) + (isTogether && !isSliding ? 0 : 0.4));
      if (part == FilterPart)
        traffic.widenedRegisters = traffic.elements / 2 + 8;
    }
  }
  if (tile::packsProducts(problem.target, correlation.image.elementType) &&
      sumsPerLane % 2 == 0)
    products = std::min(products, (products + image.elements) / 2);
  work.step += filter.effort;
  work.step +=
      {.multiplyAdds = products * config.threads,
       .laneInstructions = steps == 1 ? 0 : kStepInstructions * config.threads};
  work.once += getTraffic(ResultPart).effort;
  work.once.laneInstructions +=
      (kSetUpInstructions + sums * getEpilogueCost(problem) / config.sharers) *
      config.threads;

  // Without a loop, sums are born as the image's registers die.
  work.registers = static_cast<int64_t>(
      24 + filter.widenedRegisters +
      (steps == 1 ? std::max(sums, image.registers) +
                        std::min(sums, image.registers) / 2
                  : sums * (getChain().block ? 2 : 1) + image.registers + 8));
  // A window that moves is loaded whole, even where the image is smaller.
  int64_t loaded =
      int64_t{config.results[Outer]} * config.results[Group] * config.terms[0];
  std::array<int64_t, kRank> block = getBlock(ImagePart);
  for (auto [axis, span] : llvm::enumerate(spans))
    loaded *= slides[axis].outputs.max() <= span.outputs &&
                      slides[axis].taps.max() <= span.taps
                  ? block[Depth + axis]
                  : span.extent;
  work.registers = std::max(work.registers,
                            loaded * correlation.image.getElementBytes() / 4);
  (splitSum ? work.workspaceBytes : work.memoryBytes) +=
      splitSum ? splitSum->getSharedBytes() : correlation.getOutputBytes();
  return work;
}
