//===- Tiling.cpp - A convolution's result, tile by tile ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "conv/Dialect/Conv/ConvOps.h"
#include "conv/Dialect/Conv/Transforms.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Interfaces/TilingInterface.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"

using namespace mlir;
using namespace mlir::conv;

using Box = SmallVector<Range>;

static Box getWholeBox(OpBuilder &builder, Location loc, Value value) {
  Box box;
  for (int64_t i = 0; i < cast<ShapedType>(value.getType()).getRank(); ++i)
    box.push_back({builder.getIndexAttr(0),
                   linalg::createFoldedDimOp(builder, loc, value, i),
                   builder.getIndexAttr(1)});
  return box;
}

/// Whether `range` is known to be all of an axis of the result.
static bool isWhole(ConvOpInterface op, int64_t axis, const Range &range) {
  return isZeroInteger(range.offset) &&
         ValueBoundsConstraintSet::areEqual(range.size, {op.getInit(), axis})
             .value_or(false);
}

static std::optional<std::string> whyNotTileable(ConvOpInterface op,
                                                 const ConvSpec &spec,
                                                 Axis axis,
                                                 const Range &range) {
  if (axis == Axis::G && !getConstantIntValue(range.size))
    return "a tile needs a constant number of groups";
  if (spec.groups > 1 &&
      spec.holdsGroups(getResultRole(op.getDirection()), axis))
    return "the axis holds the channels of all groups";
  if (!llvm::is_contained(kSpatialAxes, axis))
    return std::nullopt;
  if (op.getDirection() == Direction::BackwardData)
    return "backward data is tiled over images, groups and channels";
  if (!spec.findAxis(Role::X, axis))
    return "x lacks the axis";
  Window window = spec.getWindow(axis);
  if (!op.isOnTensors() && (window.padLow > 0 || window.padHigh > 0))
    return "a memref cannot be padded";
  return std::nullopt;
}

/// Moves the padding of `axis` out of the op, since it differs between tiles.
static void padExplicitly(OpBuilder &builder, ConvOpInterface op, Axis axis,
                          ConvOperands &operands) {
  ConvSpec spec = op.getSpec();
  Window window = spec.getWindow(axis);
  if (window.padLow <= 0 && window.padHigh <= 0)
    return;
  Location loc = op.getLoc();
  Type element = op.getX().getType().getElementType();
  Value fill = operands.inputZeroPoint
                   ? builder.createOrFold<arith::TruncIOp>(
                         loc, element, operands.inputZeroPoint)
                   : arith::ConstantOp::create(builder, loc,
                                               builder.getZeroAttr(element));
  auto getAmounts = [&](int64_t amount) {
    return llvm::map_to_vector(
        spec.layouts.x, [&](char letter) -> OpFoldResult {
          return builder.getIndexAttr(letter == static_cast<char>(axis)
                                          ? std::max<int64_t>(amount, 0)
                                          : 0);
        });
  };
  operands.lhs = tensor::PadOp::create(builder, loc, Type(), operands.lhs,
                                       getAmounts(window.padLow),
                                       getAmounts(window.padHigh), fill);
}

/// The positions of padded x that `tile` of the result reads along `axis`.
static Range getPatch(OpBuilder &builder, ConvOpInterface op, Axis axis,
                      const Range &tile) {
  ConvSpec spec = op.getSpec();
  Window window = spec.getWindow(axis);
  bool isForward = op.getDirection() == Direction::Forward;
  int64_t tileStep = isForward ? window.stride : window.dilation;
  int64_t sumStep = isForward ? window.dilation : window.stride;
  std::optional<unsigned> summed =
      spec.findAxis(getRhsRole(op.getDirection()), axis);
  OpFoldResult terms = summed ? linalg::createFoldedDimOp(builder, op.getLoc(),
                                                          op.getRhs(), *summed)
                              : builder.getIndexAttr(1);
  AffineExpr first = builder.getAffineDimExpr(0);
  AffineExpr second = builder.getAffineDimExpr(1);
  return {affine::makeComposedFoldedAffineApply(
              builder, op.getLoc(),
              first * tileStep - std::min<int64_t>(window.padLow, 0),
              {tile.offset}),
          affine::makeComposedFoldedAffineApply(builder, op.getLoc(),
                                                (first - 1) * tileStep +
                                                    (second - 1) * sumStep + 1,
                                                {tile.size, terms}),
          tile.stride};
}

/// Narrows an input's `box` to `tile` of the batch, the groups or the channels.
/// Where the input merges groups and channels, only whole groups are a box.
static LogicalResult narrowInput(OpBuilder &builder, ConvOpInterface op,
                                 Role role, Axis axis, const Range &tile,
                                 Box &box) {
  ConvSpec spec = op.getSpec();
  if (std::optional<unsigned> position = spec.findAxis(role, axis)) {
    box[*position] = tile;
    return success(spec.groups == 1 || !spec.holdsGroups(role, axis));
  }
  std::optional<unsigned> merged =
      spec.findAxis(role, role == Role::X ? Axis::C : Axis::K);
  if (axis != Axis::G || !merged)
    return success();
  AffineExpr channels = builder.getAffineDimExpr(0) *
                        builder.getAffineSymbolExpr(0).floorDiv(spec.groups);
  OpFoldResult all = box[*merged].size;
  box[*merged].offset = affine::makeComposedFoldedAffineApply(
      builder, op.getLoc(), channels, {tile.offset, all});
  box[*merged].size = affine::makeComposedFoldedAffineApply(
      builder, op.getLoc(), channels, {tile.size, all});
  return success();
}

static FailureOr<TilingResult> tileConv(OpBuilder &builder, ConvOpInterface op,
                                        const Box &tile) {
  Location loc = op.getLoc();
  Direction direction = op.getDirection();
  ConvSpec spec = op.getSpec();
  SmallVector<std::pair<Axis, Range>> tiled;
  for (auto [position, letter, range] :
       llvm::enumerate(spec.layouts[getResultRole(direction)], tile)) {
    if (isWhole(op, static_cast<int64_t>(position), range))
      continue;
    if (auto reason =
            whyNotTileable(op, spec, static_cast<Axis>(letter), range))
      return op.emitOpError()
             << "cannot be tiled along " << Twine(letter) << ": " << *reason;
    tiled.emplace_back(static_cast<Axis>(letter), range);
  }
  if (op.getAsyncToken())
    return op.emitOpError("cannot be tiled while it returns a token");

  ConvOperands operands = getConvOperands(op);
  Box lhs = getWholeBox(builder, loc, operands.lhs);
  Box rhs = getWholeBox(builder, loc, operands.rhs);
  for (auto [axis, range] : tiled) {
    if (const Axis *spatial = llvm::find(spec.getSpatialAxes(), axis);
        spatial != spec.getSpatialAxes().end()) {
      padExplicitly(builder, op, axis, operands);
      lhs[spec.layouts.x.find(static_cast<char>(axis))] =
          getPatch(builder, op, axis, range);
      Window &window = spec.windows[spatial - spec.getSpatialAxes().begin()];
      window.padLow = window.padHigh = 0;
    } else if (failed(narrowInput(builder, op, getLhsRole(direction), axis,
                                  range, lhs)) ||
               failed(narrowInput(builder, op, getRhsRole(direction), axis,
                                  range, rhs))) {
      return op.emitOpError()
             << "cannot be tiled along " << Twine(static_cast<char>(axis))
             << ": an input merges the axis with the groups";
    }
    if (axis == Axis::G)
      spec.groups = getConstantIntValue(range.size).value_or(spec.groups);
  }

  TilingResult result;
  auto slice = [&](Value &value, const Box &box) {
    auto [offsets, sizes, strides] = getOffsetsSizesAndStrides(box);
    result.generatedSlices.push_back(
        op.isOnTensors() ? tensor::ExtractSliceOp::create(
                               builder, loc, value, offsets, sizes, strides)
                               .getOperation()
                         : memref::SubViewOp::create(builder, loc, value,
                                                     offsets, sizes, strides));
    value = result.generatedSlices.back()->getResult(0);
  };
  slice(operands.lhs, lhs);
  slice(operands.rhs, rhs);
  slice(operands.init, tile);
  for (auto [operand, map] :
       llvm::zip(operands.epilogueOperands, operands.epilogueMaps))
    slice(operand, llvm::map_to_vector(map.getResults(), [&](AffineExpr axis) {
            return tile[cast<AffineDimExpr>(axis).getPosition()];
          }));

  // A tile is another problem, with a plan of its own.
  operands.workspace = nullptr;
  spec.typicalX = spec.typicalW = {};
  ConvOpInterface part = cloneConv(builder, op, spec, operands);
  part.setPlanAttr(nullptr);
  part.setTargetAttr(nullptr);
  result.tiledOps = {part};
  result.tiledValues = part->getResults();
  return result;
}

namespace {
template <typename OpType>
struct TilingModel
    : TilingInterface::ExternalModel<TilingModel<OpType>, OpType> {
  SmallVector<utils::IteratorType> getLoopIteratorTypes(Operation *op) const {
    return SmallVector<utils::IteratorType>(
        cast<OpType>(op).getInit().getType().getRank(),
        utils::IteratorType::parallel);
  }

  Box getIterationDomain(Operation *op, OpBuilder &builder) const {
    return getWholeBox(builder, op->getLoc(), cast<OpType>(op).getInit());
  }

  FailureOr<TilingResult>
  getTiledImplementation(Operation *op, OpBuilder &builder,
                         ArrayRef<OpFoldResult> offsets,
                         ArrayRef<OpFoldResult> sizes) const {
    Box tile;
    for (auto [offset, size] : llvm::zip(offsets, sizes))
      tile.push_back({offset, size, builder.getIndexAttr(1)});
    return tileConv(builder, cast<ConvOpInterface>(op), tile);
  }

  LogicalResult
  getResultTilePosition(Operation * /*op*/, OpBuilder & /*builder*/,
                        unsigned /*result*/, ArrayRef<OpFoldResult> offsets,
                        ArrayRef<OpFoldResult> sizes,
                        SmallVector<OpFoldResult> &resultOffsets,
                        SmallVector<OpFoldResult> &resultSizes) const {
    resultOffsets.assign(offsets);
    resultSizes.assign(sizes);
    return success();
  }

  FailureOr<TilingResult>
  generateResultTileValue(Operation *op, OpBuilder &builder,
                          unsigned /*result*/, ArrayRef<OpFoldResult> offsets,
                          ArrayRef<OpFoldResult> sizes) const {
    return getTiledImplementation(op, builder, offsets, sizes);
  }
};
} // namespace

void conv::registerTilingModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, ConvDialect * /*dialect*/) {
    context->loadDialect<affine::AffineDialect>();
    ForwardOp::attachInterface<TilingModel<ForwardOp>>(*context);
    BackwardDataOp::attachInterface<TilingModel<BackwardDataOp>>(*context);
    BackwardWeightsOp::attachInterface<TilingModel<BackwardWeightsOp>>(
        *context);
  });
}
