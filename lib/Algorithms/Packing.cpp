//===- Packing.cpp - Rewrites tensors through the workspace ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Packing.h"

#include "Spread.h"

using namespace mlir;
using namespace mlir::conv;

static constexpr int kThreads = 128;

Packing::Copy::Copy(const Tensor &source, const Tensor &destination, Dim inner,
                    int64_t innerVector, const Target &target)
    : source(source), destination(destination), inner(inner),
      innerVector(innerVector),
      innerBlocks(ceilDiv(destination.extents[inner], innerVector)) {
  SmallVector<Digit> digits;
  Index restElements = 1;
  for (Dim dim : source.getOrder()) {
    if (dim != inner) {
      rest.push_back(dim);
      digits.push_back({dim, source.extents[dim]});
      restElements *= source.extents[dim];
    }
  }
  Run alongRest = Run::along(source, digits, target);
  Run alongInner =
      Run::along(source, Digit{inner, source.extents[inner]}, target);

  // Small tensors are better spread over many lanes than read in wide pieces.
  restVector = alongRest.vector;
  int64_t fullGrid = int64_t{target.computeUnits} * kThreads * 2;
  while (restVector > 1 &&
         innerBlocks.typical() * restElements.typical() < fullGrid * restVector)
    restVector /= 2;
  loads = innerVector / std::min(alongInner.vector, innerVector);
  // Adjacent lanes write a whole sector, or more if their reads stay long.
  int64_t mostLanes = restVector > 2 || target.sectorBytes > 32 ? 4 : 2;
  int64_t block = destination.channelBlock;
  innerLanes = alongInner.stride < alongRest.stride
                   ? innerBlocks
                   : getPowerOf2Divisor(block ? block / innerVector
                                              : innerBlocks.getDivisor(),
                                        mostLanes);
  restBlocks = ceilDiv(restElements, restVector);
  blocks = innerBlocks * restBlocks;
}

/// The elements of `size` that a lane writes along an axis.
static int64_t getVector(const Index &extent, int64_t size) {
  return std::min(kWidestAccessBytes / size,
                  static_cast<int64_t>(llvm::PowerOf2Ceil(extent.typical())));
}

void Packing::add(Tensor &tensor, Dim inner, int64_t block, bool isOuterNext,
                  Workspace &workspace) {
  Tensor source = tensor;
  std::array<Dim, kRank> order = tensor.getOrder();
  auto moveForward = [&](Dim dim, int place) {
    auto *found = llvm::find(order, dim);
    std::rotate(order.begin() + place, found, found + 1);
  };
  moveForward(inner, 0);
  if (isOuterNext)
    moveForward(Outer, 1);
  Index &extent = tensor.extents[inner];
  int64_t vector = std::min(getVector(extent, precision.getBytes()),
                            block ? block : INT64_MAX);
  int64_t granule = block ? block : vector;
  extent = ceilDiv(extent, granule) * granule;
  tensor.elementType = precision.type;
  tensor.parts = precision.parts;
  tensor.channelBlock = block;
  tensor.partStride = workspace.place(tensor, order, tensor.parts);
  (tensor.isConstant ? constantCopies : copies)
      .emplace_back(source, tensor, inner, vector, problem.target);
}

void Packing::addResult(Tensor &result, Workspace &workspace) {
  Tensor destination = result;
  Dim inner = result.getOrder()[0];
  std::array<Dim, kRank> order = kDims;
  std::ranges::reverse(order);
  workspace.place(result, order, 1);
  resultCopy.emplace_back(
      result, destination, inner,
      getVector(result.extents[inner], result.getElementBytes()),
      problem.target);
}

void Packing::addWork(Work &work) const {
  if (!copies.empty())
    work.launches.push_back(getWork(copies));
}

void Packing::addResultWork(Work &work) const {
  if (!resultCopy.empty())
    work.launches.push_back(getWork(resultCopy));
}

/// The same workgroups make every copy.
Index Packing::countWorkgroups(ArrayRef<Copy> some) {
  constexpr int64_t kBeyondAny = int64_t{1} << 40;
  Index most;
  for (const Copy &copy : some) {
    Index next = ceilDiv(copy.blocks, kThreads), gain = next - most;
    // The quotient is -1 if the gain is negative, and else 0.
    most = most == 0 ? next : next + gain * (gain / kBeyondAny);
  }
  return most;
}

LaunchWork Packing::getWork(ArrayRef<Copy> some) const {
  LaunchWork work{.workgroups = countWorkgroups(some).typical(),
                  .threads = kThreads,
                  .registers = 64};
  for (const Copy &copy : some) {
    double lanes = static_cast<double>(copy.blocks.typical()) /
                   static_cast<double>(std::max<int64_t>(work.workgroups, 1));
    auto elements = static_cast<double>(copy.innerVector * copy.restVector);
    int parts = copy.destination.parts;
    double accesses =
        lanes * static_cast<double>(copy.loads + copy.restVector * parts);
    double bytes =
        lanes * elements *
        static_cast<double>(copy.source.getElementBytes() +
                            copy.destination.getElementBytes() * parts);
    double conversion =
        converts(copy) ? precision.getConversionCost(copy.source) : 0;
    work.once += {.laneInstructions = 60 * kThreads + accesses * 3 +
                                      lanes * elements * (0.6 + conversion),
                  .laneAccesses = accesses,
                  .cacheLines = bytes / 48,
                  .l2Bytes = bytes,
                  .roundTrips = 1};
    for (const Tensor *tensor : {&copy.source, &copy.destination})
      (tensor->buffer == problem.workspace.buffer ? work.workspaceBytes
                                                  : work.memoryBytes) +=
          tensor->getBytes();
  }
  return work;
}

void Packing::emit(Kernel &kernel, const Copy &copy) const {
  Index workgroups = countWorkgroups(copy);
  Index number =
      kernel.getLocalWorkgroup(workgroups) * kThreads + kernel.getThread();
  // The slowest axis of the source stays slowest, so that its slices are read
  // and written while they are in the caches.
  SmallVector<Index> extents = llvm::map_to_vector(
      copy.rest, [&](Dim dim) { return copy.source.extents[dim]; });
  Index slice = 1;
  for (auto [dim, extent] : llvm::zip_equal(copy.rest, extents))
    if (copy.source.strides[dim].typical() <
        copy.source.strides[copy.inner].typical())
      slice *= extent;
  Index sliceBlocks = slice.getDivisor() % copy.restVector == 0
                          ? slice / copy.restVector
                          : copy.restBlocks;
  SmallVector<Index> digits = tile::delinearize(
      number, {copy.innerLanes, sliceBlocks, copy.innerBlocks / copy.innerLanes,
               copy.restBlocks / sliceBlocks});
  auto locate = [&](const Tensor &tensor, ArrayRef<Index> at) {
    Point point;
    point[copy.inner] =
        (digits[2] * copy.innerLanes + digits[0]) * copy.innerVector + at[0];
    Index rest =
        (digits[3] * sliceBlocks + digits[1]) * copy.restVector + at[1];
    for (auto [dim, digit] :
         llvm::zip_equal(copy.rest, tile::delinearize(rest, extents)))
      point[dim] = digit;
    return tensor.at(point)
        .within(number, copy.blocks)
        .within(kernel.getWorkgroup(), workgroups);
  };
  Value tile = kernel.load(copy.source, {copy.innerVector, copy.restVector},
                           [&](auto at) { return locate(copy.source, at); });
  Tiles parts = converts(copy) ? precision.convert(kernel, copy.source, tile)
                               : Tiles{tile};
  for (auto [part, values] : llvm::enumerate(parts)) {
    Tensor destination = copy.destination;
    destination.origin = destination.partStride * static_cast<int64_t>(part);
    kernel.store(values, destination,
                 [&](auto at) { return locate(destination, at); });
  }
}

void Packing::emit(Launcher &launcher) const {
  for (const Copy &copy : constantCopies)
    launcher.prepare("pack_filter", getWork(copy),
                     [&](Kernel &kernel) { emit(kernel, copy); });
  launcher.launch("pack", countWorkgroups(copies), getWork(copies),
                  [&](Kernel &kernel) {
                    for (const Copy &copy : copies)
                      emit(kernel, copy);
                  });
}

void Packing::emitResult(Launcher &launcher) const {
  for (const Copy &copy : resultCopy)
    launcher.launch("unpack", countWorkgroups(copy), getWork(copy),
                    [&](Kernel &kernel) { emit(kernel, copy); });
}
