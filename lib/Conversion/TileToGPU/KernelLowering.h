//===- KernelLowering.h - One kernel of tile ops ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_CONVERSION_TILETOGPU_KERNELLOWERING_H
#define CONV_LIB_CONVERSION_TILETOGPU_KERNELLOWERING_H

#include "Arithmetic.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::conv::tile {

/// Writes a kernel's new body ahead of its old one. Indices, views and tiles
/// stay symbolic until an instruction needs them, which a pattern for each op
/// could not arrange.
class KernelLowering {
public:
  KernelLowering(gpu::GPUFuncOp kernel, const Target &target)
      : kernel(kernel), target(target), loc(kernel.getLoc()),
        builder(OpBuilder::atBlockBegin(&kernel.front())),
        emitter(builder, loc, kernel->hasAttr(kNarrowAttr)),
        backend((target.isAMD() ? createAMDGPUBackend : createNVVMBackend)(
            target, builder, loc, emitter)) {}

  LogicalResult run();

private:
  LogicalResult lowerAny(Operation *op);
  LogicalResult lowerId(Operation *op, std::optional<APInt> bound);
  LogicalResult lowerScalar(Operation *op);
  LogicalResult lower(arith::ConstantOp op);
  LogicalResult lower(affine::AffineApplyOp op);
  LogicalResult lower(affine::AffineMinOp op);
  LogicalResult lower(scf::ForOp op);
  LogicalResult lower(scf::IfOp op);
  LogicalResult lower(BoundOp op);
  LogicalResult lower(ReciprocalOp op);
  LogicalResult lower(GlobalOp op);
  LogicalResult lower(LdsOp op);
  LogicalResult lower(ViewOp op);
  LogicalResult lower(LoadOp op);
  LogicalResult lower(StoreOp op);
  LogicalResult lower(CopyOp op);
  LogicalResult lower(MmaOp op);
  LogicalResult lower(ContractOp op);
  LogicalResult lower(TransformOp op);
  LogicalResult lower(MapOp op);
  LogicalResult lower(RetryOp op);
  LogicalResult lower(AwaitOp op);
  LogicalResult lower(SyncOp op);

  SmallVector<Index> getIndices(ValueRange values) {
    return llvm::map_to_vector(values, [&](Value old) { return indices[old]; });
  }
  SmallVector<Index> apply(AffineMap map, ValueRange operands);
  std::vector<Piece> getPieces(const View &view,
                               const View *destination = nullptr) {
    auto rule = [&](const Memory &memory, int64_t bytes) {
      return backend->getAlignment(memory, bytes);
    };
    return findPieces(view, rule, destination);
  }
  SmallVector<Value> read(const Memory &memory, ArrayRef<Piece> pieces);
  ArithmeticEmitter getArithmetic() { return {builder, loc, *backend}; }
  LogicalResult define(Value old, FailureOr<Registers> tile) {
    if (succeeded(tile))
      tiles[old] = std::move(*tile);
    return tile;
  }

  gpu::GPUFuncOp kernel;
  const Target &target;
  Location loc;
  OpBuilder builder;
  IndexEmitter emitter;
  std::unique_ptr<Backend> backend;
  Value lds;
  /// What has been read from LDS since it last could have changed, by offset
  /// and by the logarithm of the width.
  std::unordered_map<Index, std::array<Value, 5>, Index::Hash> ldsReads;

  // What each old value has become.
  IRMapping scalars;
  DenseMap<Value, Index> indices;
  DenseMap<Value, Memory> memories;
  DenseMap<Value, View> views;
  DenseMap<Value, Registers> tiles;
};

} // namespace mlir::conv::tile

#endif // CONV_LIB_CONVERSION_TILETOGPU_KERNELLOWERING_H
