//===- Problem.cpp - A convolution op as solvers see it -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "conv/Algorithms/Problem.h"

#include "mlir/IR/Matchers.h"

#include <map>
#include <numeric>

using namespace mlir;
using namespace mlir::conv;

/// The axis of the op that each `Dim` of a tensor stands for, going forward.
static std::array<Axis, kRank> getAxes(Role role) {
  return {role == Role::W ? Axis::K : Axis::N,
          Axis::G,
          role == Role::Y ? Axis::K : Axis::C,
          Axis::D,
          Axis::H,
          Axis::W};
}

namespace mlir::conv {

/// Fills in a problem from its op.
class ProblemReader {
public:
  ProblemReader(Problem &problem, int alignment)
      : problem(problem), op(problem.op), spec(op.getSpec()),
        alignment(alignment) {}
  void read();

private:
  Index addDynamicSize(DynamicSize::Kind kind, int buffer, unsigned axis,
                       int64_t typical);
  /// Replaces `size` with `usual`, for kernels that serve only sizes like that.
  void assume(Index &size, const Index &usual);
  /// Takes `size` for a multiple of as much of `most` as its typical value is,
  /// and returns that.
  int64_t assumeAligned(Index &size, int64_t most);
  void assumeUsualExtents();
  void readExtents();
  Index &getExtent(Role role, Axis axis);
  Tensor readBuffer(int buffer, ArrayRef<Index> shape,
                    SmallVectorImpl<Index> &strides);
  SmallVector<Index> getShape(Role role);
  Tensor readTensor(Role role, int buffer, AffineMap indexing);
  void mergeAxes(int outer);

  Problem &problem;
  ConvOpInterface op;
  ConvSpec spec;
  int alignment;
  /// Spatial extents belong to one tensor; the others are shared, under X.
  std::map<std::pair<Role, Axis>, Index> extents;
  PerRole<Tensor> tensors;
  SmallVector<Tensor, 0> operands;
  std::array<Movement, kSpatialRank> movements;
};

} // namespace mlir::conv

Index ProblemReader::addDynamicSize(DynamicSize::Kind kind, int buffer,
                                    unsigned axis, int64_t typical) {
  Index size =
      problem.context.makeVariable({.max = kMaxExtent, .typical = typical});
  problem.dynamicSizes.push_back({size.getAtom(), kind, buffer, axis});
  return size;
}

Index &ProblemReader::getExtent(Role role, Axis axis) {
  return extents[{llvm::is_contained(kSpatialAxes, axis) ? role : Role::X,
                  axis}];
}

void ProblemReader::assume(Index &size, const Index &usual) {
  if (size != usual)
    problem.conditions.append({size - usual, usual - size});
  size = usual;
}

int64_t ProblemReader::assumeAligned(Index &size, int64_t most) {
  int64_t granule = std::gcd(size.typical(), most);
  assume(size, size / granule * granule);
  return granule;
}

void ProblemReader::assumeUsualExtents() {
  for (Role role : kRoles) {
    // Only the fastest axes, up to one wide access, decide how lanes load.
    int64_t wanted = kDefaultAlignment * 8 /
                     op.getTensor(role).getType().getElementTypeBitWidth();
    // A lane that sums positions takes as many of them, in any layout.
    if (role == Role::Y && op.getDirection() == Direction::BackwardWeights)
      assumeAligned(getExtent(role, Axis::W), wanted);
    StringRef layout = spec.layouts[role];
    for (char letter : llvm::reverse(layout.ltrim(static_cast<char>(Axis::N))))
      wanted /=
          assumeAligned(getExtent(role, static_cast<Axis>(letter)), wanted);
  }
  for (Axis axis : kSpatialAxes) {
    // With few channels to a group, a lane takes a block of positions.
    for (Role role : {Role::X, Role::Y})
      if (getExtent(Role::X, Axis::C).typical() <= 2)
        assumeAligned(getExtent(role, axis), 4);
    Window window = spec.getWindow(axis);
    Index &x = getExtent(Role::X, axis), &y = getExtent(Role::Y, axis);
    Index reach = (getExtent(Role::W, axis) - 1) * window.dilation;
    if (window.stride == 1 && reach == window.padLow + window.padHigh &&
        !y.isConstant() && x.typical() == y.typical())
      assume(y, x);
  }
}

void ProblemReader::readExtents() {
  Sizes sizes = op.getSizes(), hints = op.getTypicalSizes();
  auto read = [&](Role role, Axis axis, int64_t size, int64_t hint,
                  int64_t guess) {
    Index &extent = getExtent(role, axis);
    extent = size;
    if (ShapedType::isStatic(size))
      return;
    int64_t groups = spec.holdsGroups(role, axis) ? spec.groups : 1;
    int64_t typical = ShapedType::isStatic(hint) ? hint : guess;
    extent = addDynamicSize(DynamicSize::Extent, static_cast<int>(role),
                            spec.findAxis(role, axis).value_or(0),
                            std::max<int64_t>(typical, 1) * groups) /
             groups;
  };
  // Without a hint, plan for a layer in the middle of a usual network.
  read(Role::X, Axis::N, sizes.batch, hints.batch, 8);
  read(Role::X, Axis::G, sizes.groups, hints.groups, 8);
  read(Role::X, Axis::C, sizes.c, hints.c, 64);
  read(Role::Y, Axis::K, sizes.k, hints.k, 64);
  for (Role role : kRoles)
    for (auto [number, axis] : llvm::enumerate(kSpatialAxes))
      read(role, axis, sizes.spatial[role][number], hints.spatial[role][number],
           role == Role::W ? 3 : 56);
  problem.isGuarded = problem.coverage == Coverage::UsualSizes &&
                      !spec.typicalX.empty() && !problem.dynamicSizes.empty();
  if (problem.isGuarded)
    assumeUsualExtents();
}

SmallVector<Index> ProblemReader::getShape(Role role) {
  SmallVector<Index> shape;
  for (char letter : spec.layouts[role]) {
    auto axis = static_cast<Axis>(letter);
    shape.push_back(getExtent(role, axis) *
                    (spec.holdsGroups(role, axis) ? spec.groups : 1));
  }
  return shape;
}

/// A tensor with no axes yet, and the strides of its buffer's own axes.
Tensor ProblemReader::readBuffer(int buffer, ArrayRef<Index> shape,
                                 SmallVectorImpl<Index> &strides) {
  strides.resize(shape.size());
  Index stride = 1;
  for (size_t axis : llvm::reverse(llvm::seq(shape.size()))) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  Tensor tensor;
  tensor.buffer = buffer;
  tensor.alignment = alignment;
  Value value = problem.buffers[buffer];
  if (!value)
    return tensor;
  tensor.elementType = cast<ShapedType>(value.getType()).getElementType();
  auto memref = dyn_cast<MemRefType>(value.getType());
  if (!memref || memref.getLayout().isIdentity())
    return tensor;

  auto [given, offset] = memref.getStridesAndOffset();
  auto read = [&](int64_t known, DynamicSize::Kind kind, unsigned axis,
                  int64_t typical) -> Index {
    if (ShapedType::isStatic(known))
      return known;
    Index size = addDynamicSize(kind, buffer, axis, typical);
    if (problem.isGuarded && typical == 1)
      assume(size, 1);
    else if (problem.isGuarded)
      assumeAligned(size, kDefaultAlignment / tensor.getElementBytes());
    return size;
  };
  for (auto [axis, known] : llvm::enumerate(given))
    strides[axis] =
        read(known, DynamicSize::Stride, axis, strides[axis].typical());
  tensor.byteOffset =
      read(offset, DynamicSize::Offset, 0, 0) * tensor.getElementBytes();
  tensor.alignment = std::gcd(tensor.alignment, tensor.byteOffset.getDivisor());
  return tensor;
}

/// Reads a buffer that `indexing` reaches from the axes of `role`.
Tensor ProblemReader::readTensor(Role role, int buffer, AffineMap indexing) {
  SmallVector<Index> whole = getShape(role), shape, own;
  for (AffineExpr result : indexing.getResults()) {
    auto dim = dyn_cast<AffineDimExpr>(result);
    shape.push_back(dim ? whole[dim.getPosition()] : 1);
  }
  Tensor tensor = readBuffer(buffer, shape, own);
  tensor.alignment = std::max(tensor.alignment, tensor.getElementBytes());
  for (auto [dim, axis] : llvm::zip_equal(kDims, getAxes(role))) {
    tensor.extents[dim] = getExtent(role, axis);
    std::optional<unsigned> position = spec.findAxis(role, axis);
    if (position)
      position = indexing.getResultPosition(
          getAffineDimExpr(*position, op.getContext()));
    if (!position)
      continue;
    tensor.strides[dim] = own[*position];
    if (spec.holdsGroups(role, axis))
      tensor.strides[Group] = own[*position] * tensor.extents[dim];
  }
  return tensor;
}

/// Merges an axis into the next if the filter does not slide along that one.
/// Rows then no longer end, so a 1x1 layer loads whole vectors at any width.
void ProblemReader::mergeAxes(int outer) {
  Dim slow = getSpatialDim(outer), fast = getSpatialDim(outer + 1);
  const Index extent = tensors.x.extents[fast];
  Movement inner = movements[outer + 1], kept = movements[outer];
  SmallVector<Tensor *> sliding{&tensors.x, &tensors.y}, filters{&tensors.w};
  for (Tensor &operand : operands)
    (op.getDirection() == Direction::BackwardWeights ? filters : sliding)
        .push_back(&operand);
  auto isAdjacent = [&](Tensor *tensor) {
    return extent == 1 || tensor->extents[slow] == 1 ||
           tensor->strides[slow] == tensor->strides[fast] * extent;
  };
  // A dynamic extent cannot become part of a dilation or a padding.
  bool needsSize = tensors.w.extents[slow] != 1 || kept.pad != 0;
  if ((!extent.isConstant() && needsSize) || extent == 0 ||
      tensors.y.extents[fast] != extent || tensors.w.extents[fast] != 1 ||
      inner.pad != 0 ||
      (extent != 1 && (inner.stride != 1 || kept.stride != 1)) ||
      !llvm::all_of(sliding, isAdjacent))
    return;
  for (Tensor *tensor : llvm::concat<Tensor *>(sliding, filters)) {
    if (tensor->extents[fast] == 1)
      tensor->strides[fast] = tensor->strides[slow];
    tensor->extents[fast] *= std::exchange(tensor->extents[slow], 1);
  }
  int64_t size = extent.getConstant();
  movements[outer + 1] = {
      kept.stride, tensors.w.extents[fast] == 1 ? 1 : kept.dilation * size,
      kept.pad * size};
  movements[outer] = {};
}

void ProblemReader::read() {
  Direction direction = op.getDirection();
  Role result = getResultRole(direction);
  for (Role role : kRoles)
    problem.buffers.push_back(op.getTensor(role));
  llvm::append_range(problem.buffers, op.getEpilogueOperands());
  problem.buffers.append({op.getWorkspace(), Value()});

  readExtents();
  for (Role role : kRoles)
    tensors[role] = readTensor(role, static_cast<int>(role),
                               AffineMap::getMultiDimIdentityMap(
                                   spec.layouts[role].size(), op.getContext()));
  int buffer = kRoles.size();
  for (AffineMap indexing : op.getEpilogueIndexing())
    operands.push_back(readTensor(result, buffer++, indexing));
  SmallVector<Index> strides;
  problem.workspace = readBuffer(buffer, Index(), strides);
  problem.prepared.buffer = buffer + 1;
  problem.prepared.alignment = kDefaultAlignment;

  Tensor &lhs = tensors[getLhsRole(direction)];
  Tensor &rhs = tensors[getRhsRole(direction)];
  lhs.zeroPoint = op.getInputZeroPoint();
  lhs.isUnsigned = spec.inputUnsigned;
  rhs.zeroPoint = op.getWeightZeroPoint();
  rhs.isUnsigned = spec.weightUnsigned;
  // What is prepared once cannot depend on a value of the launch.
  rhs.isConstant =
      op->hasAttr(kConstantFilterAttr) && result != Role::W &&
      (!rhs.zeroPoint || matchPattern(rhs.zeroPoint, m_Constant())) &&
      rhs.countElements().isConstant() &&
      llvm::none_of(problem.dynamicSizes, [&](const DynamicSize &size) {
        return size.buffer == rhs.buffer;
      });

  for (auto [axis, movement] : llvm::enumerate(movements)) {
    Window window = spec.getWindow(kSpatialAxes[axis]);
    movement = {window.stride, window.dilation, window.padLow};
    // What is never stepped over may as well be small.
    Dim dim = getSpatialDim(static_cast<int>(axis));
    if (tensors.w.extents[dim] == 1)
      movement.dilation = 1;
    if (tensors.y.extents[dim] != 1)
      continue;
    const Index &positions = tensors.x.extents[dim],
                &taps = tensors.w.extents[dim];
    movement.stride = std::clamp<int64_t>(positions.max(), 1, window.stride);
    // Each position of backward data then has one tap, as a phase of its own.
    if (direction == Direction::BackwardData && positions.isConstant() &&
        taps.isConstant() && taps != 1 && window.dilation == 1)
      movement.stride = std::max(positions.max(), taps.max());
  }
  for (int outer : {1, 0, 1})
    mergeAxes(outer);

  auto transpose = [](Tensor &tensor) {
    std::swap(tensor.extents[Outer], tensor.extents[Channel]);
    std::swap(tensor.strides[Outer], tensor.strides[Channel]);
  };
  if (direction != Direction::Forward)
    transpose(rhs);
  if (direction == Direction::BackwardWeights) {
    transpose(lhs);
    transpose(tensors.w);
    llvm::for_each(operands, transpose);
    for (Movement &movement : movements)
      std::swap(movement.stride, movement.dilation);
  }
  problem.correlation = {lhs,
                         rhs,
                         {tensors[result], true, operands},
                         movements,
                         direction == Direction::BackwardData,
                         direction == Direction::BackwardWeights};
}

Problem::Problem(ConvOpInterface op, Target target, int alignment,
                 bool allowTF32, Coverage coverage)
    : target(std::move(target)), allowTF32(allowTF32),
      sumType(op.getAccumulatorType()), op(op), coverage(coverage) {
  ProblemReader(*this, alignment).read();
}

Location Problem::getLoc() const {
  return coverage == Coverage::AnySize ? getGeneralLoc(op) : op->getLoc();
}

Location Problem::getGeneralLoc(ConvOpInterface op) {
  return NameLoc::get(StringAttr::get(op.getContext(), "general"), op.getLoc());
}
