//===- BufferRoles.cpp - What a function does with its buffers ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Packaging.h"
#include "conv/Dialect/Conv/ConvOps.h"

#include "mlir/Dialect/MemRef/Utils/MemRefUtils.h"

using namespace mlir;
using namespace mlir::conv;

/// Looks through the views that keep every element in its place.
static Value skipReshapes(Value buffer) {
  while (isa_and_present<memref::CastOp, memref::CollapseShapeOp,
                         memref::ExpandShapeOp>(buffer.getDefiningOp()))
    buffer = buffer.getDefiningOp()->getOperand(0);
  return buffer;
}

static Value skipViews(Value buffer) {
  while (auto view = buffer.getDefiningOp<ViewLikeOpInterface>())
    buffer = view.getViewSource();
  return buffer;
}

static bool isDense(Value buffer) {
  auto type = dyn_cast<MemRefType>(buffer.getType());
  return type && (type.getLayout().isIdentity() ||
                  (memref::isStaticShapeAndContiguousRowMajor(type) &&
                   type.getStridesAndOffset().second == 0));
}

void conv::giveResultsOwnBuffers(func::FuncOp function) {
  auto exit = dyn_cast<func::ReturnOp>(function.front().getTerminator());
  if (!exit)
    return;
  ImplicitLocOpBuilder builder(exit.getLoc(), exit);
  DenseSet<Value> returned;
  for (OpOperand &result : exit->getOpOperands()) {
    auto type = dyn_cast<MemRefType>(result.get().getType());
    Value root = skipReshapes(result.get());
    if (!type || !type.getLayout().isIdentity() ||
        (root.getDefiningOp<memref::AllocOp>() && returned.insert(root).second))
      continue;
    SmallVector<Value> sizes;
    for (int64_t axis = 0; axis < type.getRank(); ++axis)
      if (type.isDynamicDim(axis))
        sizes.push_back(memref::DimOp::create(builder, result.get(), axis));
    Value copy = memref::AllocOp::create(builder, type, sizes);
    memref::CopyOp::create(builder, result.get(), copy);
    result.set(copy);
  }
}

/// Whether `op`, which writes to `operand`, sets every byte of its root.
static bool overwritesAll(Operation *op, Value operand) {
  Value root = skipViews(operand);
  if (skipReshapes(operand) != root || !isDense(root))
    return false;
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  if (!structured)
    return isa<ConvOpInterface, memref::CopyOp>(op);
  return llvm::all_of(structured.getDpsInitsMutable(), [&](OpOperand &init) {
    return structured.getMatchingIndexingMap(&init).isProjectedPermutation();
  });
}

/// The number of the argument or result that is all of `buffer`.
static std::optional<unsigned> findPosition(func::FuncOp function,
                                            Value buffer) {
  SmallVector<Value> boundary(function.getArguments());
  llvm::append_range(boundary, function.front().getTerminator()->getOperands());
  for (auto [position, value] : llvm::enumerate(boundary))
    if (skipReshapes(value) == skipReshapes(buffer))
      return position;
  return std::nullopt;
}

/// An addend may be the result's memory if nothing else reads it and nothing
/// else touches the result: each element is read just before it is written.
static std::optional<unsigned> findAlias(func::FuncOp function,
                                         Value argument) {
  auto getUses = [](Value buffer) {
    return llvm::count_if(buffer.getUsers(), [](Operation *user) {
      return !isa<memref::DimOp, func::ReturnOp>(user);
    });
  };
  for (Operation *user : argument.getUsers()) {
    auto op = dyn_cast<ConvOpInterface>(user);
    if (!op || getUses(argument) != 1 || getUses(op.getInit()) != 1 ||
        skipViews(op.getInit()) != op.getInit() ||
        argument.getType() != op.getInit().getType())
      continue;
    for (auto [operand, map] :
         llvm::zip_equal(op.getEpilogueOperands(), op.getEpilogueIndexing()))
      if (operand == argument && map.isIdentity())
        return findPosition(function, op.getInit());
  }
  return std::nullopt;
}

SmallVector<ArgumentUse> conv::analyzeArguments(func::FuncOp function) {
  using enum runtime::Role;
  SmallVector<ArgumentUse> uses(function.getNumArguments());
  SmallVector<bool> isRead(uses.size());
  auto findArgument = [&](Value buffer) -> std::optional<unsigned> {
    auto argument = dyn_cast_if_present<BlockArgument>(
        buffer && isa<MemRefType>(buffer.getType()) ? skipViews(buffer)
                                                    : nullptr);
    if (!argument || argument.getOwner() != &function.front())
      return std::nullopt;
    return argument.getArgNumber();
  };

  for (Operation &op : function.front()) {
    // The effects of a launch are unknown.
    if (isa<gpu::LaunchFuncOp>(op))
      for (Value operand : op.getOperands())
        if (auto index = findArgument(operand);
            index && uses[*index].role == In)
          uses[*index].role = InOut;
    SmallVector<MemoryEffects::EffectInstance> effects;
    if (auto interface = dyn_cast<MemoryEffectOpInterface>(op))
      interface.getEffects(effects);
    auto conv = dyn_cast<ConvOpInterface>(op);
    Value scratch = conv ? conv.getWorkspace() : nullptr;
    for (const auto &effect : effects)
      if (auto index = findArgument(effect.getValue());
          index && isa<MemoryEffects::Read>(effect.getEffect()))
        isRead[*index] = true;
    for (const auto &effect : effects) {
      std::optional<unsigned> index = findArgument(effect.getValue());
      if (!index || !isa<MemoryEffects::Write>(effect.getEffect()) ||
          uses[*index].role != In)
        continue;
      if (effect.getValue() == scratch && scratch.hasOneUse() &&
          isa<BlockArgument>(scratch))
        uses[*index].role = Workspace;
      else if (!isRead[*index] && overwritesAll(&op, effect.getValue()))
        uses[*index].role = Out;
      else
        uses[*index].role = InOut;
    }
  }
  for (auto [argument, use] : llvm::zip_equal(function.getArguments(), uses))
    use.mayAlias = findAlias(function, argument);
  return uses;
}
