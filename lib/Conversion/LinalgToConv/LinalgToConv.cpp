//===- LinalgToConv.cpp - Patterns from linalg to conv ops ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "conv/Conversion/LinalgToConv.h"

#include "Absorb.h"
#include "ChannelTiles.h"
#include "Elementwise.h"
#include "Geometry.h"
#include "Product.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::conv;
using llvm::createStringError;

namespace {
struct Match {
  Draft draft;
  /// The image and the filter.
  std::array<Factor, 2> factors;
};
} // namespace

static bool slidesOver(linalg::LinalgOp op, OpOperand *operand) {
  return llvm::any_of(op.getMatchingIndexingMap(operand).getResults(),
                      llvm::IsaPred<AffineBinaryOpExpr>);
}

static llvm::Expected<Match> matchConvolution(linalg::LinalgOp op,
                                              bool matmuls) {
  if (op.getNumDpsInits() != 1 || op.getNumDpsInputs() < 2 ||
      !hasPlainOperands(op))
    return createStringError("it needs two inputs and one result, all dense "
                             "tensors or all strided memrefs");
  Match match;
  if (llvm::Error error = matchProduct(op).moveInto(match.factors))
    return error;
  auto &[image, filter] = match.factors;
  if (!slidesOver(op, image.operand) &&
      (slidesOver(op, filter.operand) ||
       op.getRank(filter.operand) > op.getRank(image.operand)))
    std::swap(image, filter);
  Draft &draft = match.draft;
  if (llvm::Error error =
          matchGeometry(op, image.operand, filter.operand, matmuls)
              .moveInto(draft))
    return error;
  draft.operands = {.lhs = image.tensor,
                    .rhs = filter.tensor,
                    .init = op.getDpsInits().front()};
  draft.spec.inputUnsigned = image.isUnsigned;
  draft.spec.weightUnsigned = filter.isUnsigned;
  if (std::optional<std::string> reason = draft.settle())
    return createStringError(*reason);
  if (Type sum = getElementTypeOrSelf(draft.operands.init);
      sum.getIntOrFloatBitWidth() > 32)
    return createStringError(
        llvm::formatv("it accumulates in {0}; a conv op has 32 bits", sum));
  return match;
}

/// The loops to merge, if `op` is a convolution on tiles of channels.
static SmallVector<TiledLoop> matchTiledConvolution(linalg::LinalgOp op) {
  if (llvm::none_of(op.getDpsInputOperands(),
                    [&](OpOperand *input) { return slidesOver(op, input); }))
    return {};
  SmallVector<TiledLoop> loops = findChannelTiles(op);
  Block scratch;
  OpBuilder builder(op.getContext());
  builder.setInsertionPointToEnd(&scratch);
  linalg::GenericOp untiled =
      loops.empty() ? nullptr : createUntiled(builder, op, loops);
  if (!untiled || llvm::errorToBool(
                      matchConvolution(untiled, /*matmuls=*/false).takeError()))
    return {};
  return loops;
}

/// Linalg adds to its destination; `absorbOperandProducers` later drops a zero.
static Value addDestination(OpBuilder &builder, Location loc,
                            ValueRange elements) {
  return emitSum(builder, loc, elements[0], elements[1], elements[1].getType());
}

namespace {
struct ImportLinalg : OpInterfaceRewritePattern<linalg::LinalgOp> {
  ImportLinalg(MLIRContext *context, bool matmuls)
      : OpInterfaceRewritePattern(context), matmuls(matmuls) {}

  LogicalResult matchAndRewrite(linalg::LinalgOp op,
                                PatternRewriter &rewriter) const override {
    if (SmallVector<TiledLoop> loops = matchTiledConvolution(op);
        !loops.empty()) {
      replaceWithPack(rewriter, op, loops, createUntiled(rewriter, op, loops));
      return success();
    }
    llvm::Expected<Match> match = matchConvolution(op, matmuls);
    if (!match)
      return rewriter.notifyMatchFailure(op, toString(match.takeError()));
    Draft &draft = match->draft;
    for (auto [role, factor] : llvm::zip(draft.getInputRoles(), match->factors))
      if (auto constant = dyn_cast_if_present<Attribute>(factor.zeroPoint))
        draft.getZeroPoint(role) = arith::ConstantOp::create(
            rewriter, op.getLoc(), cast<TypedAttr>(constant));
      else
        draft.getZeroPoint(role) = dyn_cast_if_present<Value>(factor.zeroPoint);
    ConvOperands &operands = draft.operands;
    operands.epilogueOperands = {operands.init};
    operands.epilogueMaps = {
        rewriter.getMultiDimIdentityMap(draft.getResultLayout().size())};
    operands.init = getDestination(rewriter, operands.init);
    rewriter.replaceOp(op, createConv(rewriter, op.getLoc(), draft.direction,
                                      draft.spec, operands, addDestination));
    return success();
  }

  bool matmuls;
};

struct Absorb : OpInterfaceRewritePattern<ConvOpInterface> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;

  LogicalResult matchAndRewrite(ConvOpInterface op,
                                PatternRewriter &rewriter) const override {
    if (isCommitted(op))
      return rewriter.notifyMatchFailure(op, "it is planned or scheduled");
    auto applies = [&](auto step) { return succeeded(step(op, rewriter)); };
    // The typical shapes describe the inputs as they are.
    ConvSpec spec = op.getSpec();
    bool mayChangeInputs = spec.typicalX.empty() && spec.typicalW.empty();
    // Pads and crops come before the direction is decided: they are its terms.
    constexpr std::array kInputSteps = {
        absorbInputView,       absorbBufferPad,      absorbWidening,
        absorbSignShift,       absorbDequantization, recoverBackwardData,
        recoverScatteredResult};
    constexpr std::array kResultSteps = {absorbOperandProducers,
                                         absorbBufferInit, absorbResultReshape,
                                         absorbConsumers, absorbBufferConsumer};
    return success((mayChangeInputs && llvm::any_of(kInputSteps, applies)) ||
                   llvm::any_of(kResultSteps, applies));
  }
};
} // namespace

bool conv::isLinalgConvolution(Operation *operation, bool matmuls) {
  auto op = dyn_cast<linalg::LinalgOp>(operation);
  return op && (!llvm::errorToBool(matchConvolution(op, matmuls).takeError()) ||
                !matchTiledConvolution(op).empty());
}

void conv::populateLinalgToConvPatterns(RewritePatternSet &patterns,
                                        bool matmuls) {
  patterns.add<ImportLinalg>(patterns.getContext(), matmuls);
}

void conv::populateAbsorptionPatterns(RewritePatternSet &patterns) {
  patterns.add<Absorb>(patterns.getContext());
  patterns.add(hoistUnpack);
}

static std::optional<std::string> explainLeftPad(ConvOpInterface op) {
  auto pad = op.getLhs().getDefiningOp<tensor::PadOp>();
  if (!pad || isCommitted(op))
    return std::nullopt;
  Draft draft = Draft::of(op);
  std::optional<View> view = matchView(pad);
  std::optional<std::string> reason =
      view ? readThrough(*view, getLhsRole(op.getDirection()), draft)
           : "its amounts or its value are not constant";
  if (!reason)
    return std::nullopt;
  return "the pad ahead of this convolution stays: " + *reason;
}

std::optional<std::string> conv::explainNearMiss(Operation *operation) {
  if (auto conv = dyn_cast<ConvOpInterface>(operation))
    return explainLeftPad(conv);
  auto op = dyn_cast<linalg::LinalgOp>(operation);
  if (!op || op.getNumReductionLoops() == 0)
    return std::nullopt;
  // Pooling slides a window too, but reads one input.
  auto read =
      llvm::filter_to_vector(op.getDpsInputOperands(), [&](OpOperand *input) {
        return op.payloadUsesValueFromOperand(input);
      });
  if (read.size() < 2 || llvm::none_of(read, [&](OpOperand *input) {
        return slidesOver(op, input);
      }))
    return std::nullopt;
  llvm::Expected<Match> match = matchConvolution(op, /*matmuls=*/false);
  if (match)
    return std::nullopt;
  return "not imported as a convolution: " + toString(match.takeError());
}
