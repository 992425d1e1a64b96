//===- Correction.cpp - What the estimate leaves out ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Correction.h"

#include <algorithm>
#include <cmath>

using namespace mlir::conv;

namespace {
/// A row of weights for each input, and a last row of biases.
template <size_t Inputs, size_t Outputs>
using Layer = float[Inputs + 1][Outputs];
} // namespace

#include "Correction.inc"

template <size_t Inputs, size_t Outputs>
[[gnu::always_inline]] static inline std::array<float, Outputs>
applyLayer(const float (&layer)[Inputs + 1][Outputs],
           const std::array<float, Inputs> &inputs) {
  std::array<float, Outputs> sums;
  std::ranges::copy(layer[Inputs], sums.begin());
  for (size_t input = 0; input < Inputs; ++input)
    for (size_t output = 0; output < Outputs; ++output)
      sums[output] += std::max(inputs[input], 0.0F) * layer[input][output];
  return sums;
}

// Each sum keeps its order, so the result is the same on every processor.
#ifdef __x86_64__
[[gnu::target_clones("avx2", "default")]]
#endif
static std::array<float, std::size(kFirst)> getVotes(const Traits &traits) {
  std::array<float, std::size(kFirst)> votes;
  for (size_t member = 0; member < votes.size(); ++member)
    votes[member] = applyLayer(
        kLast[member],
        applyLayer(kSecond[member], applyLayer(kFirst[member], traits)))[0];
  return votes;
}

double mlir::conv::getCorrection(const Traits &traits) {
  constexpr size_t kMembers = std::size(kFirst);
  double mean = 0, meanSquare = 0;
  for (double vote : getVotes(traits)) {
    mean += vote / kMembers;
    meanSquare += vote * vote / kMembers;
  }
  // A search finds whatever is costed too low. The members disagree on work
  // unlike any that was timed, so their spread counts against it.
  double spread = std::sqrt(std::max(meanSquare - mean * mean, 0.0));
  return std::clamp(std::exp(mean + spread), 0.6, 4.0);
}
