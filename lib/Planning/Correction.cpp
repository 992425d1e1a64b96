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

struct Network {
  Layer<std::tuple_size_v<Traits>, 16> first;
  Layer<16, 8> second;
  Layer<8, 1> last;
};
} // namespace

static constexpr size_t kMembers = 4;
/// In the order of `Kind`.
static constexpr Network kCommittees[][kMembers] = {
#include "Weights/GCN.inc"
#include "Weights/NVIDIA.inc"
#include "Weights/RDNA.inc"
};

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
static float getVote(const Network &network, const Traits &traits) {
  return applyLayer(
      network.last,
      applyLayer(network.second, applyLayer(network.first, traits)))[0];
}

double mlir::conv::getCorrection(const Traits &traits, Kind kind) {
  double mean = 0, meanSquare = 0;
  for (const Network &member : kCommittees[static_cast<int>(kind)]) {
    double vote = getVote(member, traits);
    mean += vote / kMembers;
    meanSquare += vote * vote / kMembers;
  }
  // A search finds whatever is costed too low. The members disagree on work
  // unlike any that was timed, so their spread counts against it.
  double spread = std::sqrt(std::max(meanSquare - mean * mean, 0.0));
  return std::clamp(std::exp(mean + spread), 0.6, 4.0);
}
