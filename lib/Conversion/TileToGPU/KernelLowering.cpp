//===- KernelLowering.cpp - Indices, loops and products -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "KernelLowering.h"
#include "Carried.h"
#include "conv/Dialect/Tile/Fragment.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::conv;
using namespace mlir::conv::tile;

SmallVector<Index> KernelLowering::apply(AffineMap map, ValueRange operands) {
  SmallVector<Index> all = getIndices(operands);
  return llvm::map_to_vector(map.getResults(), [&](AffineExpr result) {
    return Index::fromAffine(result, all,
                             ArrayRef(all).drop_front(map.getNumDims()));
  });
}

/// Lowers a workgroup's, a wave's or a lane's number.
LogicalResult KernelLowering::lowerId(Operation *op,
                                      std::optional<APInt> bound) {
  Type i32 = builder.getI32Type();
  bool isBlock = isa<gpu::BlockIdOp>(op), isLane = isa<gpu::LaneIdOp>(op);
  Value id =
      isBlock ? Value(builder.clone(*op)->getResult(0))
              : Value(gpu::ThreadIdOp::create(builder, loc, gpu::Dimension::x));
  id = arith::IndexCastUIOp::create(builder, loc, i32, id);
  Value waveSize = emitter.getConstant(target.waveSize, i32);
  if (isLane)
    id = arith::RemUIOp::create(builder, loc, id, waveSize);
  else if (!isBlock)
    id = backend->makeUniform(
        arith::DivUIOp::create(builder, loc, id, waveSize));
  int64_t count = bound ? bound->getSExtValue() : INT32_MAX;
  indices[op->getResult(0)] = emitter.bind(id, 0, count - 1, !isLane);
  return success();
}

LogicalResult KernelLowering::lowerScalar(Operation *op) {
  // A size that the launch passes.
  if (isa<arith::IndexCastUIOp>(op) &&
      op->getOperand(0).getType().isInteger(32)) {
    indices[op->getResult(0)] = emitter.bind(
        scalars.lookupOrDefault(op->getOperand(0)), 0, INT32_MAX, true);
    return success();
  }
  if (isa<arith::IndexCastOp>(op) && op->getResult(0).getType().isInteger(32)) {
    scalars.map(op->getResult(0),
                emitter.emit(indices[op->getOperand(0)], builder.getI32Type()));
    return success();
  }
  auto isScalar = [](Type type) { return type.isIntOrFloat(); };
  if (op->getNumRegions() || !llvm::all_of(op->getOperandTypes(), isScalar) ||
      !llvm::all_of(op->getResultTypes(), isScalar))
    return op->emitOpError(isa<LoopOp>(op)
                               ? "must go through tile-pipeline first"
                               : "cannot stand in a kernel of tile ops");
  builder.clone(*op, scalars);
  return success();
}

LogicalResult KernelLowering::lower(arith::ConstantOp op) {
  if (op.getType().isIndex()) {
    indices[op] = cast<IntegerAttr>(op.getValue()).getInt();
    return success();
  }
  auto splat = dyn_cast<SplatElementsAttr>(op.getValue());
  if (!splat)
    return lowerScalar(op);
  Registers tile = Registers::getZeros(cast<VectorType>(op.getType()));
  if (splat != builder.getZeroAttr(op.getType()))
    llvm::fill(tile.elements,
               Element{arith::ConstantOp::create(
                   builder, loc, splat.getSplatValue<TypedAttr>())});
  return define(op, tile);
}

LogicalResult KernelLowering::lower(affine::AffineApplyOp op) {
  Index result = apply(op.getMap(), op.getOperands()).front();
  indices[op] = result;
  return success();
}

LogicalResult KernelLowering::lower(affine::AffineMinOp op) {
  SmallVector<Index> options = apply(op.getMap(), op.getOperands());
  IntegerType type = builder.getI32Type();
  int64_t min = INT64_MAX, max = INT64_MAX;
  for (const Index &option : options) {
    min = std::min(min, option.min());
    max = std::min(max, option.max());
    if (emitter.getType(option).getWidth() > type.getWidth())
      type = emitter.getType(option);
  }
  Value least;
  for (const Index &option : options) {
    Value value = emitter.emit(option, type);
    least = least ? arith::MinSIOp::create(builder, loc, least, value) : value;
  }
  bool uniform = llvm::all_of(options, std::mem_fn(&Index::isUniform));
  indices[op] = emitter.bind(least, min, max, uniform);
  return success();
}

LogicalResult KernelLowering::lower(BoundOp op) {
  Index value = indices[op.getValue()];
  indices[op] =
      emitter.bind(emitter.emit(value), 0, static_cast<int64_t>(op.getMax()),
                   value.isUniform());
  return success();
}

LogicalResult KernelLowering::lower(ReciprocalOp op) {
  if (op->getParentOp() != kernel)
    return op.emitOpError("must stand directly in its kernel");
  emitter.addReciprocal(indices[op.getDivisor()],
                        scalars.lookupOrDefault(op.getHigh()),
                        scalars.lookupOrDefault(op.getLow()));
  return success();
}

LogicalResult KernelLowering::lower(scf::ForOp op) {
  if (!op.getInductionVar().getType().isIndex() ||
      !llvm::all_of(op.getResultTypes(), llvm::IsaPred<VectorType>))
    return op.emitOpError("must count in index and carry only tiles");
  std::vector<Carried> carried;
  for (auto [init, argument] :
       llvm::zip_equal(op.getInitArgs(), op.getRegionIterArgs())) {
    // Sums that an instruction takes as one vector travel as that vector.
    auto mma = argument.use_empty() ? nullptr
                                    : dyn_cast<MmaOp>(*argument.user_begin());
    bool isVector = mma && target.isAMD() &&
                    mma.getProduct() < target.products.size() &&
                    target.products[mma.getProduct()].unit != Unit::Vector;
    carried.emplace_back(tiles[init],
                         isVector ? mma.getType().getDimSize(3) : 1);
  }
  auto pack = [&](ValueRange olds) {
    Repacker repacker(builder, loc);
    SmallVector<Value> values;
    for (auto [tile, old] : llvm::zip_equal(carried, olds))
      tile.pack(tiles[old], repacker, values);
    return values;
  };
  auto unpack = [&](ValueRange olds, ValueRange values) {
    for (auto [tile, old] : llvm::zip_equal(carried, olds))
      tiles[old] = tile.unpack(values);
  };

  Index begin = indices[op.getLowerBound()], end = indices[op.getUpperBound()];
  Index stride = indices[op.getStep()];
  IntegerType type = emitter.getType(end + stride);
  SmallVector<Value> bounds;
  for (const Index &bound : {begin, end, stride})
    bounds.push_back(emitter.emit(bound, type));
  auto loop = scf::ForOp::create(
      builder, loc, bounds[0], bounds[1], bounds[2], pack(op.getInitArgs()),
      [](OpBuilder &, Location, Value, ValueRange) {});
  emitter.enter(loop);
  builder.setInsertionPointToEnd(loop.getBody());
  indices[op.getInductionVar()] = emitter.bind(
      loop.getInductionVar(), begin.min(), end.max() - 1, begin.isUniform());
  unpack(op.getRegionIterArgs(), loop.getRegionIterArgs());
  for (Operation &inner : op.getBody()->without_terminator())
    if (failed(lowerAny(&inner)))
      return failure();
  scf::YieldOp::create(builder, loc, pack(op.getYieldedValues()));
  emitter.leave();
  builder.setInsertionPointAfter(loop);
  unpack(op.getResults(), loop.getResults());
  return success();
}

LogicalResult KernelLowering::lower(scf::IfOp op) {
  if (op.elseBlock())
    return op.emitOpError("cannot have an else in a kernel of tile ops");
  auto branch = scf::IfOp::create(builder, loc,
                                  scalars.lookupOrDefault(op.getCondition()));
  emitter.enter(branch);
  builder.setInsertionPoint(branch.thenYield());
  for (Operation &inner : op.thenBlock()->without_terminator())
    if (failed(lowerAny(&inner)))
      return failure();
  emitter.leave();
  builder.setInsertionPointAfter(branch);
  return success();
}

LogicalResult KernelLowering::lower(MmaOp op) {
  if (op.getProduct() >= target.products.size())
    return op.emitOpError("names product ")
           << op.getProduct() << ", but " << target.name << " has only "
           << target.products.size();
  const Product &product = target.products[op.getProduct()];
  const Registers &sums = tiles.at(op.getSums());
  if (op.readsLds())
    return define(op, getArithmetic().emit(op, product, views.at(op.getLhs()),
                                           views.at(op.getRhs()), sums));
  return define(op, getArithmetic().emit(op, product, tiles.at(op.getLhs()),
                                         tiles.at(op.getRhs()), sums));
}

LogicalResult KernelLowering::lower(ContractOp op) {
  return define(op, getArithmetic().emit(op, target, tiles.at(op.getLhs()),
                                         tiles.at(op.getRhs()),
                                         tiles.at(op.getSums())));
}

LogicalResult KernelLowering::lower(TransformOp op) {
  return define(op, getArithmetic().emit(op, tiles.at(op.getSource())));
}

LogicalResult KernelLowering::lower(MapOp op) {
  SmallVector<const Registers *> inputs =
      llvm::map_to_vector(op.getInputs(), [&](Value input) {
        return &std::as_const(tiles).at(input);
      });
  for (auto [old, tile] : llvm::zip_equal(
           op.getResults(), getArithmetic().emit(op, inputs, scalars)))
    tiles[old] = tile;
  return success();
}

LogicalResult KernelLowering::lower(RetryOp op) {
  if (!lds)
    return op.emitOpError("needs a kernel with ") << kLdsBytesAttr;
  Registers sums = tiles.at(op.getSums());
  Value again = backend->vote(getArithmetic().emitIsNotFinite(sums), lds);
  sums.loaded = false;
  Carried carried(sums, 1);
  auto pack = [&](const Registers &tile) {
    Repacker repacker(builder, loc);
    SmallVector<Value> values;
    carried.pack(tile, repacker, values);
    return values;
  };
  SmallVector<Value> kept = pack(sums);
  auto branch = scf::IfOp::create(builder, loc, ValueRange(kept).getTypes(),
                                  again, true, true);
  builder.setInsertionPointToEnd(branch.elseBlock());
  scf::YieldOp::create(builder, loc, kept);
  emitter.enter(branch);
  builder.setInsertionPointToEnd(branch.thenBlock());
  Block &body = op.getRegion().front();
  for (Operation &inner : body.without_terminator())
    if (failed(lowerAny(&inner)))
      return failure();
  scf::YieldOp::create(builder, loc, pack(tiles.at(body.back().getOperand(0))));
  emitter.leave();
  builder.setInsertionPointAfter(branch);
  ValueRange results = branch.getResults();
  return define(op, carried.unpack(results));
}

LogicalResult KernelLowering::lower(AwaitOp op) {
  return define(op, getArithmetic().emit(op, tiles.at(op.getSums())));
}

LogicalResult KernelLowering::lower(SyncOp op) {
  if (failed(
          backend->sync(op.getKind(), static_cast<int64_t>(op.getPending()))))
    return op.emitOpError()
           << target.name << " has no " << stringifySync(op.getKind());
  return success();
}

LogicalResult KernelLowering::lowerAny(Operation *op) {
  bool keepsReads = isa<LoadOp, MapOp>(op) ||
                    (op->getNumRegions() == 0 && isMemoryEffectFree(op));
  if (!keepsReads)
    ldsReads.clear();
  LogicalResult result =
      TypeSwitch<Operation *, LogicalResult>(op)
          .Case<gpu::BlockIdOp, gpu::SubgroupIdOp, gpu::LaneIdOp>(
              [&](auto id) { return lowerId(op, id.getUpperBound()); })
          .Case<arith::ConstantOp, affine::AffineApplyOp, affine::AffineMinOp,
                scf::ForOp, scf::IfOp, BoundOp, ReciprocalOp, GlobalOp, LdsOp,
                ViewOp, LoadOp, StoreOp, CopyOp, MmaOp, ContractOp, TransformOp,
                MapOp, RetryOp, AwaitOp, SyncOp>(
              [&](auto known) { return lower(known); })
          .Default([&](Operation *) { return lowerScalar(op); });
  if (!keepsReads)
    ldsReads.clear();
  return result;
}

LogicalResult KernelLowering::run() {
  Block &body = kernel.front();
  if (!kernel.getBody().hasOneBlock() ||
      !llvm::all_of(body.getArgumentTypes(), [](Type type) {
        return isa<MemRefType>(type) || type.isIntOrFloat();
      }))
    return kernel.emitOpError(
        "must have one block, and take only memrefs and scalars");
  SmallVector<Operation *> old =
      llvm::to_vector(llvm::make_pointer_range(body.without_terminator()));
  auto ldsBytes = kernel->getAttrOfType<IntegerAttr>(kLdsBytesAttr);
  lds = backend->setUp(kernel, ldsBytes ? ldsBytes.getInt() : 0);
  for (Operation *op : old)
    if (failed(lowerAny(op)))
      return failure();
  for (Operation *op : llvm::reverse(old))
    op->erase();
  backend->finish();
  for (StringRef name : {kLdsBytesAttr, kNarrowAttr, kResidentAttr})
    kernel->removeAttr(name);
  return success();
}
