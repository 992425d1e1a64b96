//===- WholeRegisters.h - Loops over every lane -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_SIMULATOR_ISA_WHOLEREGISTERS_H
#define CONV_LIB_SIMULATOR_ISA_WHOLEREGISTERS_H

#include "Isa/Numbers.h"
#include "Machine/Wave.h"

namespace mlir::conv::sim {

/// Calls `visit(lane)` for each lane, in vectors: none may depend on another.
template <typename Visit>
[[gnu::always_inline]] inline void forEachLane(unsigned laneCount,
                                               Visit visit) {
  __builtin_assume(laneCount % 32 == 0 && laneCount > 0);
#pragma clang loop vectorize(assume_safety) interleave_count(4) unroll(disable)
  for (size_t lane = 0; lane < laneCount; ++lane)
    visit(lane);
}

/// Sets `to[lane] = f(from[lane], lane)`.
template <typename F>
void transform(Lanes &to, const Lanes &from, unsigned laneCount, F f) {
  forEachLane(laneCount,
              [&, f](size_t lane) { to[lane] = f(from[lane], lane); });
}

inline void broadcast(Lanes &to, u32 value, unsigned laneCount) {
  std::fill_n(to.begin(), 32, value);
  if (laneCount > 32)
    std::fill_n(to.begin() + 32, 32, value);
}

/// Flushes f32 subnormals. A choice would become a masked store, which is slow.
inline void flushLanes(Lanes &to, const Lanes &from, unsigned laneCount) {
  transform(to, from, laneCount, [](u32 bits, unsigned) {
    u32 isSubnormal = i32((bits & 0x7fffffff) - 0x00800000) >> 31;
    return bits & ~(isSubnormal >> 1);
  });
}

/// Gives each lane its bit of `mask`.
inline void spreadMask(Lanes &to, u64 mask, unsigned laneCount) {
  transform(to, to, laneCount, [=](u32, unsigned lane) {
    return (lane < 32 ? u32(mask) : u32(mask >> 32)) >> lane % 32 & 1;
  });
}

[[gnu::always_inline]] inline void
executePlain(Wave &wave, const PlainOperation &operation) {
  std::array<Lanes, 4> spares;
  std::array<const Lanes *, 4> sources;
  for (size_t i = 0; i < operation.sourceCount; ++i) {
    u32 source = operation.sources[i];
    PlainOperation::Kind kind = operation.kinds[i];
    if (kind == PlainOperation::Vector) [[likely]] {
      sources[i] = wave.getVector(source);
      continue;
    }
    sources[i] = &spares[i];
    if (kind == PlainOperation::Mask)
      spreadMask(spares[i], wave.getScalars({uint16_t(source), 2}),
                 wave.laneCount);
    else
      broadcast(spares[i],
                kind == PlainOperation::Scalar ? wave.scalar(source) : source,
                wave.laneCount);
  }
  Lanes *result = wave.getVector(operation.result);
  if (!operation.flushed || !wave.flushesF32()) [[likely]]
    return operation.function(result, sources.data(), wave.laneCount);
  for (size_t i = 0; i < operation.sourceCount; ++i) {
    if (operation.flushed >> i & 1 && wave.flushesF32Inputs()) {
      flushLanes(spares[i], *sources[i], wave.laneCount);
      sources[i] = &spares[i];
    }
  }
  operation.function(result, sources.data(), wave.laneCount);
  if (operation.flushed & PlainOperation::flushedResult &&
      wave.flushesF32Results())
    flushLanes(*result, *result, wave.laneCount);
}

} // namespace mlir::conv::sim

#endif // CONV_LIB_SIMULATOR_ISA_WHOLEREGISTERS_H
