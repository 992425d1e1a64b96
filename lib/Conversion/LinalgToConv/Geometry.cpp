//===- Geometry.cpp - From indexing maps to layouts -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Forward and backward weights have one form:
//
//   result[o] += image[o * a + t * b] * filter[t]
//
// They differ in whether the summed axis without a window is the channels or
// the batch, which changes the speed but not the result.

#include "Geometry.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::conv;
using llvm::createStringError;
using llvm::formatv;

namespace {
/// The index `position * positionStep + tap * tapStep + offset` of an axis of
/// the image, where `position` is a parallel loop and `tap` a reduction.
struct Subscript {
  std::optional<unsigned> position, tap;
  int64_t positionStep = 1, tapStep = 1, offset = 0;

  bool isOneLoop() const {
    return !(position && tap) && positionStep == 1 && tapStep == 1 &&
           offset == 0;
  }
  unsigned getLoop() const { return position ? *position : tap.value_or(0); }
};

/// The loops of an op, by the tensors that they index.
struct Loops {
  SmallVector<int64_t> extents;
  /// The image's axes, without those of extent 1 that no loop indexes.
  SmallVector<Subscript> image;
  /// In all three tensors; in the filter and the result.
  SmallVector<unsigned> groups, filters;
  /// Without a window: in the image and the result; in both inputs.
  SmallVector<unsigned> free, summed;
  unsigned windows = 0;
};
} // namespace

static constexpr char kUnnamed = '?';

/// Adds `expr * scale` to `subscript`, if that stays a subscript.
static bool accumulate(AffineExpr expr, int64_t scale,
                       ArrayRef<utils::IteratorType> iterators,
                       Subscript &subscript) {
  auto isSmall = [](int64_t value) {
    return value >= 0 && value <= kMaxExtent;
  };
  if (!isSmall(scale))
    return false;
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return isSmall(constant.getValue()) &&
           isSmall(subscript.offset += constant.getValue() * scale);
  if (auto dim = dyn_cast<AffineDimExpr>(expr)) {
    bool isParallel =
        iterators[dim.getPosition()] == utils::IteratorType::parallel;
    (isParallel ? subscript.positionStep : subscript.tapStep) = scale;
    return !std::exchange(isParallel ? subscript.position : subscript.tap,
                          dim.getPosition());
  }
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (expr.getKind() == AffineExprKind::Add)
    return accumulate(binary.getLHS(), scale, iterators, subscript) &&
           accumulate(binary.getRHS(), scale, iterators, subscript);
  auto factor = expr.getKind() == AffineExprKind::Mul
                    ? dyn_cast<AffineConstantExpr>(binary.getRHS())
                    : AffineConstantExpr();
  return factor && isSmall(factor.getValue()) &&
         accumulate(binary.getLHS(), scale * factor.getValue(), iterators,
                    subscript);
}

/// Whether each axis has a loop of its own, or has extent 1 and index 0.
static bool isPlainlyIndexed(linalg::LinalgOp op, OpOperand *operand) {
  AffineMap map = op.getMatchingIndexingMap(operand);
  return llvm::all_of(llvm::zip(map.getResults(), op.getShape(operand)),
                      [&](auto axis) {
                        auto [expr, extent] = axis;
                        return isa<AffineDimExpr>(expr)
                                   ? llvm::count(map.getResults(), expr) == 1
                                   : expr == 0 && extent == 1;
                      });
}

/// Loops of extent 1 are dropped from `loops` while more than one is left.
static void dropUnitLoops(SmallVector<unsigned> &loops,
                          ArrayRef<int64_t> extents) {
  for (size_t i = 0; i < loops.size() && loops.size() > 1;)
    if (extents[loops[i]] == 1)
      loops.erase(loops.begin() + static_cast<ptrdiff_t>(i));
    else
      ++i;
}

static llvm::Expected<Loops>
classifyLoops(linalg::LinalgOp op, OpOperand *image, OpOperand *filter) {
  OpOperand *result = op.getDpsInitOperand(0);
  if (!isPlainlyIndexed(op, filter) || !isPlainlyIndexed(op, result))
    return createStringError(
        "the filter and the result must have one loop for each axis");
  auto indexes = [&](OpOperand *operand, unsigned loop) {
    return op.getMatchingIndexingMap(operand).isFunctionOfDim(loop);
  };
  SmallVector<utils::IteratorType> iterators = op.getIteratorTypesArray();
  Loops loops;
  loops.extents = op.getStaticLoopRanges();
  SmallVector<unsigned> imageUses(op.getNumLoops());
  for (auto [expr, extent] : llvm::zip(
           op.getMatchingIndexingMap(image).getResults(), op.getShape(image))) {
    if (expr == 0 && extent == 1)
      continue;
    Subscript subscript;
    if (!accumulate(expr, 1, iterators, subscript) ||
        (!subscript.position && !subscript.tap))
      return createStringError(
          formatv("the input is read at '{0}', which is not `position * stride "
                  "+ tap * dilation`",
                  expr));
    bool isGroup = subscript.position && indexes(filter, *subscript.position);
    if (isGroup && !subscript.isOneLoop())
      return createStringError(
          formatv("the filter changes with the position in '{0}'", expr));
    for (std::optional<unsigned> loop : {subscript.position, subscript.tap})
      if (loop && ++imageUses[*loop] > 1)
        return createStringError(
            formatv("loop d{0} indexes two axes of the input", *loop));
    if (!subscript.isOneLoop())
      ++loops.windows;
    else if (isGroup)
      loops.groups.push_back(subscript.getLoop());
    else
      (subscript.position ? loops.free : loops.summed)
          .push_back(subscript.getLoop());
    loops.image.push_back(subscript);
  }
  for (unsigned loop = 0; loop < op.getNumLoops(); ++loop) {
    bool isParallel = iterators[loop] == utils::IteratorType::parallel;
    unsigned inputs = imageUses[loop] + (indexes(filter, loop) ? 1 : 0);
    if (loops.extents[loop] != 1 && (isParallel != indexes(result, loop) ||
                                     inputs < (isParallel ? 1U : 2U)))
      return createStringError(formatv(
          "loop d{0} is no batch, group, channel, position or tap", loop));
    if (isParallel && imageUses[loop] == 0 && inputs == 1)
      loops.filters.push_back(loop);
  }
  for (SmallVector<unsigned> *kind : {&loops.groups, &loops.filters})
    dropUnitLoops(*kind, loops.extents);
  if (loops.groups.size() > 1 || loops.filters.size() > 1)
    return createStringError(formatv("there are {0} group loops and {1} output "
                                     "channel loops; each can be one at most",
                                     loops.groups.size(),
                                     loops.filters.size()));
  if (!loops.groups.empty() &&
      ShapedType::isDynamic(loops.extents[loops.groups.front()]))
    return createStringError("the number of groups is dynamic");
  return loops;
}

/// A gradient sums over a batch that leads both inputs, and over more positions
/// than the filter has taps.
static bool looksLikeBackwardWeights(const Loops &loops, AffineMap imageMap,
                                     AffineMap filterMap) {
  auto leads = [&](unsigned loop) {
    return imageMap.getResult(0).isFunctionOfDim(loop) &&
           filterMap.getResult(0).isFunctionOfDim(loop);
  };
  bool hasBatch =
      loops.summed.empty()
          ? !loops.free.empty() && !loops.filters.empty()
          : filterMap.getNumResults() > 0 && leads(loops.summed.front());
  auto getCount = [&](unsigned loop) {
    return ShapedType::isDynamic(loops.extents[loop])
               ? static_cast<double>(kMaxExtent)
               : static_cast<double>(loops.extents[loop]);
  };
  double terms = 1;
  double positions = 1;
  for (const Subscript &subscript : loops.image) {
    if (subscript.tap &&
        (loops.summed.empty() || *subscript.tap != loops.summed.front()))
      terms *= getCount(*subscript.tap);
    if (subscript.position && !subscript.isOneLoop())
      positions *= getCount(*subscript.position);
  }
  return hasBatch && terms > 1 && terms >= positions;
}

/// Gives each loop its letter, and each spatial one its window.
static llvm::Expected<std::string> nameLoops(const Loops &loops, Draft &draft) {
  bool isForward = draft.direction == Direction::Forward;
  SmallVector<unsigned> batches = isForward ? loops.free : loops.summed;
  SmallVector<unsigned> channels = isForward ? loops.summed : loops.free;
  std::string letters(loops.extents.size(), kUnnamed);
  if (!channels.empty())
    letters[*llvm::max_element(channels, [&](unsigned a, unsigned b) {
      return loops.extents[a] < loops.extents[b];
    })] = 'c';
  // Two axes of pixels are likelier than a batch of rows, unless the batch
  // leads a window.
  bool isOneImage =
      batches.size() + loops.windows == 2 && !batches.empty() &&
      (loops.windows == 0 || loops.image.front().getLoop() != batches.front());
  if (!batches.empty() && !isOneImage)
    letters[batches.front()] = 'n';
  for (unsigned loop : loops.filters)
    letters[loop] = 'k';
  for (unsigned loop : loops.groups) {
    letters[loop] = 'g';
    draft.spec.groups = loops.extents[loop];
  }
  SmallVector<Subscript> spatial =
      llvm::filter_to_vector(loops.image, [&](const Subscript &subscript) {
        unsigned loop = subscript.getLoop();
        return !subscript.isOneLoop() ||
               (letters[loop] == kUnnamed && loops.extents[loop] != 1);
      });
  if (spatial.size() > kSpatialAxes.size())
    return createStringError(
        formatv("there are {0} spatial axes; a convolution has 1 to 3",
                spatial.size()));
  draft.spec.windows.resize(std::max<size_t>(spatial.size(), 1));
  for (auto [subscript, axis, window] :
       llvm::zip(spatial, draft.spec.getSpatialAxes(), draft.spec.windows)) {
    for (std::optional<unsigned> loop : {subscript.position, subscript.tap})
      if (loop)
        letters[*loop] = static_cast<char>(axis);
    window = {.stride = isForward ? subscript.positionStep : subscript.tapStep,
              .dilation =
                  isForward ? subscript.tapStep : subscript.positionStep,
              .padLow = -subscript.offset};
  }
  return letters;
}

static llvm::Error nameAxes(AffineMap map, StringRef loopLetters, Role role,
                            Draft &draft) {
  std::string &layout = draft.spec.layouts[role];
  for (AffineExpr expr : map.getResults()) {
    char letter = kUnnamed;
    expr.walk([&](AffineExpr part) {
      if (auto dim = dyn_cast<AffineDimExpr>(part))
        letter = loopLetters[dim.getPosition()];
    });
    layout += letter;
  }
  // With one channel a group, the usual name of the axis is the channels'.
  if (char channels = role == Role::X ? 'c' : 'k';
      !StringRef(layout).contains(channels))
    llvm::replace(layout, 'g', channels);
  for (auto [position, letter] : llvm::enumerate(layout))
    if (letter == kUnnamed)
      letter = draft.takeSpareLetter(role, layout, position).value_or(kUnnamed);
  if (StringRef(layout).contains(kUnnamed))
    return createStringError(
        formatv("{0} has {1} axes, more than a layout can name", getName(role),
                layout.size()));
  return llvm::Error::success();
}

llvm::Expected<Draft> conv::matchGeometry(linalg::LinalgOp op, OpOperand *image,
                                          OpOperand *filter, bool matmuls) {
  llvm::Expected<Loops> loops = classifyLoops(op, image, filter);
  if (!loops)
    return loops.takeError();
  // Several axes of pixels tell a 1x1 convolution from other contractions.
  bool hasPixels = (loops->free.size() > 1) != (loops->summed.size() > 1);
  if (loops->windows == 0 && !hasPixels && !matmuls)
    return createStringError("it has no window");

  AffineMap imageMap = op.getMatchingIndexingMap(image);
  AffineMap filterMap = op.getMatchingIndexingMap(filter);
  Draft draft;
  if (looksLikeBackwardWeights(*loops, imageMap, filterMap))
    draft.direction = Direction::BackwardWeights;
  llvm::Expected<std::string> letters = nameLoops(*loops, draft);
  if (!letters)
    return letters.takeError();
  PerRole<AffineMap> maps{.x = imageMap};
  maps[getRhsRole(draft.direction)] = filterMap;
  maps[getResultRole(draft.direction)] =
      op.getMatchingIndexingMap(op.getDpsInitOperand(0));
  for (Role role : kRoles)
    if (llvm::Error error = nameAxes(maps[role], *letters, role, draft))
      return error;
  return draft;
}
