//===- LaneSum.cpp - Adds up tiles across lanes ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "LaneSum.h"

#include "Spread.h"

using namespace mlir;
using namespace mlir::conv;

/// The partial sums that a lane adds in one round.
static constexpr int64_t kFanIn = 16;

int64_t LaneSum::getLdsBytes() const {
  return sharers == 1 ? 0 : elements * getPitch() * 4;
}

Effort LaneSum::getEffort() const {
  Effort effort;
  for (int64_t left = sharers; left > 1; left /= std::min(left, kFanIn)) {
    auto words = static_cast<double>(
        std::max(elements * left, sharers * std::min(left, kFanIn)) * owners);
    effort += {.laneInstructions = 3 * words + 40.0 * owners * sharers,
               .ldsBytes = 8 * words,
               .barriers = 2};
  }
  return effort;
}

void LaneSum::emit(
    Kernel &kernel, const Output &output, Value sums, const Index &owner,
    const Index &sharer,
    function_ref<ResultPlace(const Index &, ArrayRef<Index>)> locate) const {
  if (sharers == 1) {
    storeSums(kernel, output, sums, [&](auto at) { return locate(owner, at); });
    return;
  }
  auto shape = llvm::to_vector_of<Index>(llvm::reverse(Kernel::getShape(sums)));
  Value buffer = kernel.getLds(0, kernel.getProblem().sumType);
  int64_t pitch = getPitch(), threads = int64_t{owners} * sharers;
  kernel.store(sums, buffer, [&](ArrayRef<Index> position) {
    Index element = 0;
    for (auto [at, extent] : llvm::zip_equal(position, llvm::reverse(shape)))
      element = element * extent + at;
    return Access{element * pitch + sharer * getSharerPitch() + owner};
  });

  // Each round leaves fewer partial sums, which all lanes share anew.
  for (int64_t left = sharers; left > 1;) {
    int64_t fanIn = std::min(left, kFanIn);
    left /= fanIn;
    int64_t items = elements * left * owners;
    auto getItem = [&](const Index &round) {
      return round * threads + kernel.getThread();
    };
    auto locateItem = [&](ArrayRef<Index> at) {
      Index item = getItem(at[0]);
      return Access{item / (left * owners) * pitch + item % owners +
                    (item / owners % left + at[1] * left) * getSharerPitch()}
          .within(item, items);
    };
    kernel.barrier();
    sums = kernel.sum(
        kernel.load(buffer, {llvm::divideCeilSigned(items, threads), fanIn},
                    locateItem),
        1);
    if (left > 1) {
      // Each lane overwrites a word that it alone has read.
      kernel.store(sums, buffer, locateItem);
      continue;
    }
    storeSums(kernel, output, sums, [&](ArrayRef<Index> at) {
      Index item = getItem(at[0]);
      SmallVector<Index> position = tile::delinearize(item / owners, shape);
      std::ranges::reverse(position);
      ResultPlace place = locate(item % owners, position);
      place.conditions.push_back(items - 1 - item);
      return place;
    });
  }
}
