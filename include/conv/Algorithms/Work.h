//===- Work.h - What a configuration asks of the GPU ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_ALGORITHMS_WORK_H
#define CONV_ALGORITHMS_WORK_H

#include "conv/Dialect/Tile/Index.h"
#include "conv/Target/Target.h"
#include "llvm/ADT/SmallVector.h"

namespace mlir::conv {

/// What one workgroup does in some part of a kernel.
struct Effort {
  /// Issued on the launch's product instruction, padding included.
  double multiplyAdds = 0;
  /// Other instructions, counted for each lane.
  double laneInstructions = 0;
  /// Bytes that LDS is busy for, bank conflicts included.
  double ldsBytes = 0;
  /// Global loads and stores, counted for each lane.
  double laneAccesses = 0;
  /// The cache lines that those instructions touch, each counted for itself.
  double cacheLines = 0;
  /// Bytes that pass between the compute unit and L2.
  double l2Bytes = 0;
  double barriers = 0;
  /// Times that the workgroup waits for global memory.
  double roundTrips = 0;

  Effort &operator+=(const Effort &other) { return add(other, 1); }
  Effort &add(const Effort &other, double times) {
    for (double Effort::*field :
         {&Effort::multiplyAdds, &Effort::laneInstructions, &Effort::ldsBytes,
          &Effort::laneAccesses, &Effort::cacheLines, &Effort::l2Bytes,
          &Effort::barriers, &Effort::roundTrips})
      this->*field += other.*field * times;
    return *this;
  }
};

/// One kernel launch, for typical extents.
struct LaunchWork {
  int64_t workgroups = 0;
  int threads = 0;
  int64_t ldsBytes = 0;
  /// An estimate for one lane.
  int64_t registers = 0;
  /// Null if the launch multiplies nothing.
  const Product *product = nullptr;
  /// The mean number of steps of the main loop.
  double steps = 0;
  /// How many steps ahead its loads are issued.
  int lookahead = 0;
  Effort step = {}, once = {};
  /// The bytes of the op's own tensors that the launch moves.
  double memoryBytes = 0;
  /// The bytes of workspace that it moves, which caches may hold.
  double workspaceBytes = 0;

  /// The shares of a step's loads that reach LDS through registers, that are
  /// transposed there, that are copied in pieces too short for a bank row, and
  /// that an earlier step has made too.
  double relayedShare = 0, transposedShare = 0, scatteredShare = 0,
         repeatedShare = 0;
  /// The steps since that earlier step.
  double repeatSteps = 0;
  /// The share of a step's bytes from L2 that it does not use, but a later may.
  double spareShare = 0;
  /// The mean number of steps of a workgroup, over the most.
  double evenness = 1;
  /// Neighbouring workgroups, so many, read one part of the image. So many such
  /// runs of them read one filter, of which a step takes `filterBytes`.
  double imageReaders = 1, filterReaders = 1, filterBytes = 0;
  /// Whether LDS is read at the offsets of taps, whether each lane works out
  /// its taps anew in each step, and whether values are split into parts.
  bool isShifted = false, findsTaps = false, isSplit = false;

  /// How many workgroups a compute unit holds at a time; zero if none fits.
  int countResident(const Target &target) const;
};

/// All that a solver states about one of its configurations.
struct Work {
  /// Without those that prepare a constant filter, which run only once.
  llvm::SmallVector<LaunchWork, 4> launches;
  tile::Index workspaceBytes = {};
  /// What is kept of a constant filter from one launch to the next.
  int64_t preparedBytes = 0;
  /// The launches serve the dynamic sizes at which none of these is negative.
  llvm::SmallVector<tile::Index, 0> conditions = {};

  /// Says which of the target's limits a launch breaks, or nothing.
  std::optional<std::string> whyNotFit(const Target &target) const;
};

} // namespace mlir::conv

#endif // CONV_ALGORITHMS_WORK_H
