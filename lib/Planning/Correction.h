//===- Correction.h - What the estimate leaves out --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_PLANNING_CORRECTION_H
#define CONV_LIB_PLANNING_CORRECTION_H

#include <array>
#include <cstdint>

namespace mlir::conv {

/// Ratios, from 0 to 2, that say how a launch's work meets its target: which
/// part it keeps how busy, how it fills the GPU, and how far ahead it loads.
/// None is an extent of the problem.
using Traits = std::array<float, 74>;

/// GPUs whose caches and schedulers are alike enough to share a correction.
/// CDNA counts as GCN.
enum class Kind : uint8_t { GCN, NVIDIA, RDNA };

/// The factor, from 0.6 to 4, between an estimated launch time and the true
/// one. It comes from a few small networks, whose weights
/// benchmarks/model/fit.py writes.
double getCorrection(const Traits &traits, Kind kind);

} // namespace mlir::conv

#endif // CONV_LIB_PLANNING_CORRECTION_H
