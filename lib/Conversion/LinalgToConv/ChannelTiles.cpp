//===- ChannelTiles.cpp - Channels that are split into tiles --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// No layout of a conv op splits the channels. So a convolution on tiles becomes
// a plain one between unpacks and a pack, and each unpack then moves back until
// it meets the pack that it undoes.

#include "ChannelTiles.h"

#include "Elementwise.h"
#include "Reshape.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::conv;

/// How many ops a search for a pack passes, which keeps the import linear.
static constexpr size_t kMaxSearchedOps = 64;

namespace {
/// How one operand is packed, and how it is indexed once it is not.
struct Packing {
  SmallVector<int64_t> tiledAxes;
  SmallVector<OpFoldResult> tiles;
  AffineMap map;
};
} // namespace

SmallVector<TiledLoop> conv::findChannelTiles(linalg::LinalgOp op) {
  // The loops of one logical axis index the same operands, and no window.
  llvm::MapVector<uint64_t, SmallVector<unsigned>> loopsByOperands;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  for (unsigned loop = 0; loop < op.getNumLoops(); ++loop) {
    uint64_t operands = 0;
    bool slides = false;
    for (AffineMap map : maps) {
      bool isAxis = llvm::is_contained(map.getResults(),
                                       getAffineDimExpr(loop, op.getContext()));
      operands = 2 * operands + (isAxis ? 1 : 0);
      slides |= !isAxis && map.isFunctionOfDim(loop);
    }
    if (!slides)
      loopsByOperands[operands].push_back(loop);
  }
  SmallVector<int64_t> extents = op.getStaticLoopRanges();
  SmallVector<TiledLoop> tiled;
  bool tilesResult = false;
  bool hasSeveralTiles = false;
  for (const auto &[operands, loops] : loopsByOperands) {
    if (loops.size() != 2 || llvm::popcount(operands) < 2)
      continue;
    AffineMap map = *llvm::find_if(
        maps, [&](AffineMap each) { return each.isFunctionOfDim(loops[0]); });
    auto getPosition = [&](unsigned loop) {
      return map.getResultPosition(getAffineDimExpr(loop, op.getContext()));
    };
    auto [outer, inner] = std::ranges::minmax(loops, {}, getPosition);
    tiled.push_back({outer, inner});
    tilesResult |= maps.back().isFunctionOfDim(inner);
    hasSeveralTiles |= extents[outer] != 1 && extents[inner] != 1;
  }
  return tilesResult && hasSeveralTiles ? tiled : SmallVector<TiledLoop>();
}

static std::optional<Packing> findPacking(linalg::LinalgOp op,
                                          OpOperand &operand,
                                          ArrayRef<TiledLoop> loops) {
  AffineMap map = op.getMatchingIndexingMap(&operand);
  auto count = static_cast<unsigned>(llvm::count_if(
      loops, [&](TiledLoop loop) { return map.isFunctionOfDim(loop.inner); }));
  if (count > map.getNumResults() || llvm::any_of(loops, [&](TiledLoop loop) {
        return map.isFunctionOfDim(loop.outer) !=
               map.isFunctionOfDim(loop.inner);
      }))
    return std::nullopt;
  Builder builder(op.getContext());
  Packing packing{.map = map.getSliceMap(0, map.getNumResults() - count)};
  for (unsigned axis = packing.map.getNumResults(); axis < map.getNumResults();
       ++axis) {
    const TiledLoop *loop = llvm::find_if(loops, [&](TiledLoop each) {
      return map.getResult(axis) == builder.getAffineDimExpr(each.inner);
    });
    int64_t tile = op.getShape(&operand)[axis];
    if (loop == loops.end() || tile <= 0 ||
        packing.map.isFunctionOfDim(loop->inner))
      return std::nullopt;
    AffineExpr outer = builder.getAffineDimExpr(loop->outer);
    std::optional<unsigned> position = packing.map.getResultPosition(outer);
    if (!position || llvm::is_contained(packing.tiledAxes, *position) ||
        packing.map.dropResult(*position).isFunctionOfDim(loop->outer))
      return std::nullopt;
    packing.tiledAxes.push_back(*position);
    packing.tiles.push_back(builder.getIndexAttr(tile));
  }
  return packing;
}

static Value createUnpack(OpBuilder &builder, Value tiled,
                          ArrayRef<int64_t> axes,
                          ArrayRef<OpFoldResult> tiles) {
  if (axes.empty())
    return tiled;
  Location loc = tiled.getLoc();
  Value empty = linalg::UnPackOp::createDestinationTensor(builder, loc, tiled,
                                                          tiles, axes, {});
  return linalg::UnPackOp::create(builder, loc, tiled, empty, axes, tiles)
      .getResult();
}

linalg::GenericOp conv::createUntiled(OpBuilder &builder, linalg::LinalgOp op,
                                      ArrayRef<TiledLoop> loops) {
  if (!op.hasPureTensorSemantics() || !hasPlainOperands(op) ||
      op.getNumDpsInits() != 1 || op.hasIndexSemantics() ||
      op.getBlock()->getNumArguments() != op->getNumOperands())
    return nullptr;
  SmallVector<Packing> packings;
  for (OpOperand &operand : op->getOpOperands()) {
    std::optional<Packing> packing = findPacking(op, operand, loops);
    if (!packing)
      return nullptr;
    packings.push_back(*packing);
  }

  llvm::SmallBitVector isInner(op.getNumLoops());
  for (TiledLoop loop : loops)
    isInner.set(loop.inner);
  SmallVector<utils::IteratorType> iterators;
  for (auto [loop, iterator] : llvm::enumerate(op.getIteratorTypesArray()))
    if (!isInner[loop])
      iterators.push_back(iterator);
  SmallVector<Value> operands;
  SmallVector<AffineMap> maps;
  for (auto [operand, packing] : llvm::zip(op->getOperands(), packings)) {
    operands.push_back(
        createUnpack(builder, operand, packing.tiledAxes, packing.tiles));
    maps.push_back(compressDims(packing.map, isInner));
  }
  Value init = operands.pop_back_val();
  auto untiled = linalg::GenericOp::create(builder, op.getLoc(), init.getType(),
                                           operands, init, maps, iterators);
  IRMapping mapping;
  op->getRegion(0).cloneInto(&untiled.getRegion(), mapping);
  return untiled;
}

void conv::replaceWithPack(PatternRewriter &rewriter, linalg::LinalgOp op,
                           ArrayRef<TiledLoop> loops,
                           linalg::GenericOp untiled) {
  Packing packing =
      findPacking(op, *op.getDpsInitOperand(0), loops).value_or(Packing());
  rewriter.replaceOpWithNewOp<linalg::PackOp>(
      op, untiled.getResult(0), getDestination(rewriter, op.getDpsInits()[0]),
      packing.tiledAxes, packing.tiles);
}

/// What is left of a pack and an unpack of the same axes is a transpose.
static LogicalResult cancel(const Reshape &pack, const Reshape &unpack,
                            PatternRewriter &rewriter) {
  SmallVector<int64_t> order;
  for (const ReassociationIndices &group : unpack.groups)
    order.push_back(llvm::find(pack.groups, group) - pack.groups.begin());
  auto op = unpack.result.getDefiningOp<linalg::UnPackOp>();
  ArrayRef<int64_t> shape = cast<ShapedType>(pack.source.getType()).getShape();
  if (!pack.expands || order.size() != shape.size() ||
      !isPermutationVector(order) ||
      applyPermutation(shape, order) != op.getDestType().getShape())
    return failure();
  if (isIdentityPermutation(order))
    rewriter.replaceOp(op, pack.source);
  else
    rewriter.replaceOpWithNewOp<linalg::TransposeOp>(op, pack.source,
                                                     op.getDest(), order);
  return success();
}

static LogicalResult hoistOverPad(linalg::UnPackOp op, tensor::PadOp pad,
                                  PatternRewriter &rewriter) {
  SmallVector<OpFoldResult> low = pad.getMixedLowPad();
  SmallVector<OpFoldResult> high = pad.getMixedHighPad();
  int64_t rank = op.getDestRank();
  Value fill = pad.getConstantPaddingValue();
  for (int64_t axis = 0; axis < op.getSourceRank(); ++axis)
    if ((axis >= rank || llvm::is_contained(op.getInnerDimsPos(), axis)) &&
        !(isZeroInteger(low[axis]) && isZeroInteger(high[axis]) &&
          !pad.getSourceType().isDynamicDim(axis)))
      return failure();
  if (!fill)
    return failure();
  if (fill.getParentRegion() == &pad.getRegion())
    fill = rewriter.clone(*fill.getDefiningOp())->getResult(0);
  rewriter.replaceOpWithNewOp<tensor::PadOp>(
      op, op.getDestType(),
      createUnpack(rewriter, pad.getSource(), op.getInnerDimsPos(),
                   op.getMixedTiles()),
      ArrayRef(low).take_front(rank), ArrayRef(high).take_front(rank), fill);
  return success();
}

static bool comesFromPack(Value tensor) {
  SetVector<Value> sources;
  sources.insert(tensor);
  for (size_t i = 0; i < std::min(sources.size(), kMaxSearchedOps); ++i) {
    Operation *producer = sources[i].getDefiningOp();
    if (isa_and_present<linalg::PackOp, tensor::ExpandShapeOp>(producer))
      return true;
    if (std::optional<Elementwise> elementwise = matchElementwise(producer))
      for (const Elementwise::Input &input : elementwise->inputs)
        sources.insert(input.outer);
  }
  return false;
}

/// The other users of the result get a pack, so that nothing is computed twice.
static LogicalResult hoistOverElementwise(linalg::UnPackOp op,
                                          linalg::LinalgOp producer,
                                          PatternRewriter &rewriter) {
  AffineMap map = producer.getIndexingMapsArray().back();
  SmallVector<TiledLoop> loops;
  for (auto [tile, axis] : llvm::enumerate(op.getInnerDimsPos()))
    loops.push_back({map.getDimPosition(axis),
                     map.getDimPosition(op.getDestRank() + tile)});
  rewriter.setInsertionPoint(producer);
  linalg::GenericOp untiled = createUntiled(rewriter, producer, loops);
  if (!untiled)
    return failure();
  replaceWithPack(rewriter, producer, loops, untiled);
  return success();
}

LogicalResult conv::hoistUnpack(linalg::UnPackOp op,
                                PatternRewriter &rewriter) {
  std::optional<Reshape> unpack = matchReshape(op);
  if (!unpack || op.getInnerDimsPos().empty())
    return rewriter.notifyMatchFailure(op, "it has no whole, constant tiles");
  Operation *producer = op.getSource().getDefiningOp();
  if (std::optional<Reshape> pack = matchReshape(producer))
    return cancel(*pack, *unpack, rewriter);
  if (auto pad = dyn_cast_if_present<tensor::PadOp>(producer);
      pad && isIdentityPermutation(op.getOuterDimsPerm()))
    return hoistOverPad(op, pad, rewriter);
  if (std::optional<Elementwise> elementwise = matchElementwise(producer);
      elementwise && isIdentityPermutation(op.getOuterDimsPerm()) &&
      comesFromPack(op.getSource()))
    return hoistOverElementwise(op, elementwise->op, rewriter);
  return rewriter.notifyMatchFailure(op, "no pack lies ahead of it");
}
