//===- SplitSum.cpp - A reduction split among workgroups ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "SplitSum.h"

#include "LaneSum.h"
#include "Spread.h"

using namespace mlir;
using namespace mlir::conv;

static constexpr int kThreads = 256;
static constexpr int kMostShares = 1024;

SplitSum::SplitSum(const Problem &problem, const Output &output, int shares,
                   const std::array<Dim, kRank> &order, Workspace &workspace)
    : output(output), order(order), shares(shares) {
  partial.elementType = problem.sumType;
  partial.extents = output.tensor.extents;
  shareStride = workspace.place(partial, order, shares);

  // Keep a lane's loads few enough to be in flight together.
  constexpr int64_t kMostLoads = 16, kFewestLoads = 4;
  Index elements = partial.countElements();
  line = elements;
  if (order[0] != output.tensor.getOrder()[0] &&
      partial.extents[order[0]].typical() >= 16) {
    line = partial.extents[order[0]];
    for (Dim dim : llvm::drop_begin(order))
      lines *= partial.extents[dim];
    block = {8, 8};
  }
  vector = getPowerOf2Divisor(line.getDivisor(), 4);
  Index items = ceilDiv(line, vector * block[0]) * ceilDiv(lines, block[1]) *
                (block[0] * block[1]);
  int64_t lanes = items.typical();
  int64_t fullGrid = int64_t{problem.target.computeUnits} * kThreads;
  while (shares > sharers * kMostLoads ||
         (shares > sharers * kFewestLoads && lanes * sharers < fullGrid &&
          sharers < kThreads / 8))
    sharers *= 2;
  workgroups = ceilDiv(items, kThreads / sharers);
}

Output SplitSum::getShare(const Index &share) const {
  Output shared{partial};
  shared.tensor.origin = share * shareStride;
  return shared;
}

LaunchWork SplitSum::getWork() const {
  LaneSum laneSum{kThreads / sharers, sharers, vector};
  int64_t loads = llvm::divideCeilSigned(shares, sharers);
  auto accesses = static_cast<double>((loads + 1) * kThreads);
  auto bytes = accesses * 4 * static_cast<double>(vector);
  LaunchWork work{.workgroups = workgroups.typical(),
                  .threads = kThreads,
                  .ldsBytes = laneSum.getLdsBytes(),
                  .registers = 32 + loads * vector,
                  .once = laneSum.getEffort(),
                  .memoryBytes = output.tensor.getBytes(),
                  .workspaceBytes = getSharedBytes()};
  work.once += {.laneInstructions = bytes / 4 + accesses * 2 + 50 * kThreads,
                .laneAccesses = accesses,
                .cacheLines = bytes / kCacheLineBytes,
                .l2Bytes = bytes,
                .roundTrips = 1};
  return work;
}

void SplitSum::emit(Launcher &launcher) const {
  launcher.launch("sum", workgroups, getWork(), [&](Kernel &kernel) {
    int owners = kThreads / sharers;
    Index owner = kernel.getThread() % owners,
          sharer = kernel.getThread() / owners;
    Index workgroup = kernel.getLocalWorkgroup();
    auto getElement = [&](const Index &lane, const Index &held) {
      Index item = workgroup * owners + lane;
      if (lines == 1)
        return Access{item * vector + held}.within(item * vector + held, line);
      SmallVector<Index> digits = tile::delinearize(
          item, {block[0], block[1], ceilDiv(line, vector * block[0]), 0});
      Index along = (digits[2] * block[0] + digits[0]) * vector + held;
      Index across = digits[3] * block[1] + digits[1];
      return Access{across * line + along}
          .within(along, line)
          .within(across, lines);
    };
    Value all =
        kernel.load(partial, {llvm::divideCeilSigned(shares, sharers), vector},
                    [&](auto at) {
                      Index share = at[0] * sharers + sharer;
                      Access access = getElement(owner, at[1]);
                      access.offset += share * shareStride;
                      return access.within(share, shares);
                    });
    SmallVector<Index> extents = llvm::map_to_vector(
        order, [&](Dim dim) { return partial.extents[dim]; });
    LaneSum{owners, sharers, vector}.emit(
        kernel, output, kernel.sum(all, 0), owner, sharer,
        [&](const Index &lane, ArrayRef<Index> at) {
          Access element = getElement(lane, at[1]);
          ResultPlace place;
          place.conditions.append(element.conditions);
          for (auto [dim, digit] : llvm::zip_equal(
                   order, tile::delinearize(element.offset, extents)))
            place.point[dim] = digit;
          return place;
        });
  });
}

SmallVector<int> SplitSum::getChoices(int64_t workgroups, int64_t wanted,
                                      int64_t steps) {
  SmallVector<int> choices;
  for (int64_t total : {wanted / 2, wanted, wanted * 2}) {
    int64_t shares = std::min<int64_t>(
        {total / std::max<int64_t>(workgroups, 1), steps, kMostShares});
    if (shares < 2)
      continue;
    // No share should be left without steps.
    shares =
        llvm::divideCeilSigned(steps, llvm::divideCeilSigned(steps, shares));
    if (!llvm::is_contained(choices, shares))
      choices.push_back(static_cast<int>(shares));
  }
  return choices;
}
