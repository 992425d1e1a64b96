//===- Packing.cpp - Rewrites operands into the workspace -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Packing.h"

#include "Spread.h"

using namespace mlir;
using namespace mlir::conv;

static constexpr int kThreads = 128;

void Packing::add(Tensor &tensor, Dim inner, int64_t block, bool isOuterNext,
                  Workspace &workspace) {
  Copy &copy = (tensor.isConstant ? constantCopies : copies).emplace_back();
  copy.source = tensor;
  copy.inner = inner;
  SmallVector<Digit> digits;
  for (Dim dim : tensor.getOrder()) {
    if (dim != inner) {
      copy.rest.push_back(dim);
      digits.push_back({dim, tensor.extents[dim]});
    }
  }
  Run alongRest = Run::along(tensor, digits, problem.target);
  Run alongInner =
      Run::along(tensor, Digit{inner, tensor.extents[inner]}, problem.target);

  Index &extent = tensor.extents[inner];
  copy.innerVector = std::min<int64_t>(
      {kWidestAccessBytes / precision.getBytes(), block ? block : INT64_MAX,
       static_cast<int64_t>(llvm::PowerOf2Ceil(extent.typical()))});
  int64_t granule = block ? block : copy.innerVector;
  extent = ceilDiv(extent, granule) * granule;
  tensor.elementType = precision.type;
  tensor.parts = precision.parts;
  tensor.channelBlock = block;
  SmallVector<Dim> order{inner};
  order.append(copy.rest);
  if (isOuterNext)
    std::rotate(order.begin() + 1, llvm::find(order, Outer),
                llvm::find(order, Outer) + 1);
  tensor.partStride = workspace.place(tensor, order, tensor.parts);
  copy.packed = tensor;

  // Small tensors are better spread over many lanes than read in wide pieces.
  Index innerBlocks = extent / copy.innerVector;
  Index rest = 1;
  for (const Digit &digit : digits)
    rest *= digit.count;
  copy.restVector = alongRest.vector;
  int64_t fullGrid = int64_t{problem.target.computeUnits} * kThreads * 2;
  while (copy.restVector > 1 &&
         innerBlocks.typical() * rest.typical() < fullGrid * copy.restVector)
    copy.restVector /= 2;
  copy.loads = copy.innerVector / std::min(alongInner.vector, copy.innerVector);
  // Adjacent lanes write a whole sector, or more if their reads stay long.
  int64_t mostLanes =
      copy.restVector > 2 || problem.target.sectorBytes > 32 ? 4 : 2;
  copy.innerLanes =
      alongInner.stride < alongRest.stride
          ? innerBlocks
          : getPowerOf2Divisor(granule / copy.innerVector *
                                   (block ? 1 : innerBlocks.getDivisor()),
                               mostLanes);
  copy.restBlocks = ceilDiv(rest, copy.restVector);
  copy.blocks = innerBlocks * copy.restBlocks;
}

void Packing::addWork(Work &work) const {
  if (!copies.empty())
    work.launches.push_back(getWork(copies));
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
    double accesses =
        lanes *
        static_cast<double>(copy.loads + copy.restVector * precision.parts);
    double bytes = lanes * elements *
                   static_cast<double>(copy.source.getElementBytes() +
                                       precision.getBytes() * precision.parts);
    work.once += {.laneInstructions =
                      60 * kThreads + accesses * 3 +
                      lanes * elements *
                          (0.6 + precision.getConversionCost(copy.source)),
                  .laneAccesses = accesses,
                  .cacheLines = bytes / 48,
                  .l2Bytes = bytes,
                  .roundTrips = 1};
    work.memoryBytes += copy.source.getBytes();
    work.workspaceBytes += copy.packed.getBytes();
  }
  return work;
}

void Packing::emit(Kernel &kernel, const Copy &copy) const {
  Index workgroups = countWorkgroups(copy);
  Index number =
      kernel.getLocalWorkgroup(workgroups) * kThreads + kernel.getThread();
  Index innerBlocks = copy.packed.extents[copy.inner] / copy.innerVector;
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
      number, {copy.innerLanes, sliceBlocks, innerBlocks / copy.innerLanes,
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
  Tiles parts = problem.isInteger()
                    ? Tiles{tile}
                    : precision.convert(kernel, copy.source, tile);
  for (auto [part, values] : llvm::enumerate(parts)) {
    Tensor destination = copy.packed;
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
