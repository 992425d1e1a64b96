//===- ProductKernel.h - A convolution as a staged product ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_ALGORITHMS_PRODUCTKERNEL_H
#define CONV_LIB_ALGORITHMS_PRODUCTKERNEL_H

#include "Epilogue.h"
#include "Exchange.h"
#include "ProductOperands.h"
#include "SplitSum.h"

namespace mlir::conv {

/// The launches of one configuration: packing, the product, and a split's sum.
class ProductKernel {
public:
  ProductKernel(const ProductOperands &operands, const ProductConfig &config);
  ProductKernel(const ProductKernel &) = delete;

  /// Says why the configuration is not valid, or nothing.
  std::optional<StringRef> whyInvalid() const { return reason; }
  Work getWork() const;
  void emit(Launcher &launcher) const;

private:
  /// The output channel and the traversal that a row of the product has.
  std::pair<Index, Slides> getRow(const Index &row,
                                  const Index &gridPhase) const;
  std::optional<StringRef> whyUnsuited() const;
  /// Chooses how sums leave: to the result or a split's shares, and by which
  /// way.
  void planStores();
  LaunchWork getMainWork() const;
  Effort getDirectStoreEffort() const;
  int64_t getSlotBytes(Operand operand) const;
  /// Whether an operand is staged once, before the loop.
  bool isKept(Operand operand) const {
    return operand == Image && config.patch.keep;
  }
  /// Whether no step passes anything through registers.
  bool areStepsCopied() const {
    return filterFeed.isAsync() &&
           (tiling->imageFeed.isAsync() || isKept(Image));
  }
  int getSlots(Operand operand) const {
    return isKept(operand) ? 1 : config.stages;
  }
  int64_t getLdsBytes(Operand operand) const {
    return getSlotBytes(operand) * getSlots(operand);
  }
  const Feed &getFeed(Operand operand) const {
    return operand == Filter ? filterFeed : tiling->imageFeed;
  }
  Index countSteps(const Slides &phase) const {
    return ceilDiv(tiling->countSteps(phase),
                   int64_t{config.split} * config.prefetch) *
           config.prefetch;
  }
  Chain getChain() const;
  int64_t getBlock() const { return getChain().block * config.prefetch; }
  Value emitLoop(Kernel &kernel, const Cursor &start, const Index &firstRow,
                 const Index &gridPhase, bool isRetry) const;
  /// Stores a tile of sums, and with `fill` the phases that have no tap.
  void storePhases(Kernel &kernel, const Output &output, Value sums,
                   ResultLocator locate) const;
  void emitMain(Kernel &kernel) const;

  const ProductOperands &operands;
  const Correlation &correlation;
  const Target &target;
  ProductConfig config;
  TileProduct product;
  std::optional<StringRef> reason;
  std::unique_ptr<Tiling> tiling;
  Feed filterFeed;
  Exchange exchange;
  /// Whether the epilogue runs before the exchange, which then moves less.
  bool isEpilogueEarly = false;
  /// Whether columns take their places in the tile before the exchange.
  bool isReorderEarly = false;
  std::array<Run, 2> resultRuns;
  Workspace workspace;
  std::unique_ptr<SplitSum> splitSum;
  Index rowTiles, workgroups;
};

} // namespace mlir::conv

#endif // CONV_LIB_ALGORITHMS_PRODUCTKERNEL_H
