//===- GlobalView.h - Checks accesses to global memory ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_SIMULATOR_MACHINE_GLOBALVIEW_H
#define CONV_LIB_SIMULATOR_MACHINE_GLOBALVIEW_H

#include "Machine/Wave.h"

#include "llvm/ADT/DenseMap.h"

namespace mlir::conv::sim {

/// Checks bounds, initialization and races between workgroups. The shadows of
/// an allocation say that some workgroup touched a byte; this says which bytes
/// were first touched by this one.
class GlobalView {
public:
  explicit GlobalView(Memory &memory) : memory(memory) {}

  void reset();

  /// Returns whether any byte is in doubt, and fills `doubts` only if so.
  bool read(const Wave &wave, const Access &access, LaneBytes &values,
            LaneBytes &doubts);
  /// Null `doubts` means none.
  void write(const Wave &wave, const Access &access, const LaneBytes &values,
             const LaneBytes *doubts);
  /// The cell that one lane of an atomic instruction updates. It must be
  /// initialized, unless the instruction only overwrites it.
  uint8_t *getAtomicCell(const Wave &wave, const Access &access, int lane,
                         bool isOverwrite);

  /// Copies what lies inside an allocation, and zeros the rest.
  void readUnchecked(const Access &access, LaneBytes &values) const;

private:
  struct Touched {
    uint64_t read = 0, written = 0;
  };

  Allocation &findBuffer(const Wave &wave, const Access &access,
                         int lane) const;
  Allocation &findWritableBuffer(const Wave &wave, const Access &access,
                                 int lane) const;
  Touched &getTouched(const Allocation &buffer, uint64_t word);
  /// Returns a bit for each uninitialized byte of the lane.
  unsigned noteRead(const Wave &wave, const Access &access, int lane,
                    Allocation &buffer);
  void writeRun(const Wave &wave, Allocation &buffer, uint64_t offset,
                unsigned bytes, const uint8_t *values, int firstLane,
                unsigned laneBytes);

  Memory &memory;
  /// By the address of 64 bytes.
  llvm::DenseMap<uint64_t, Touched> touched;
  uint64_t lastKey = 0;
  Touched *lastTouched = nullptr;
  /// After an atomic or a coherent load, another workgroup's data may have been
  /// handed over in order.
  bool isSynchronized = false;
};

} // namespace mlir::conv::sim

#endif // CONV_LIB_SIMULATOR_MACHINE_GLOBALVIEW_H
