//===- ConstantFilters.cpp - Filters that never change --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Packaging.h"
#include "conv/Algorithms/Problem.h"

using namespace mlir;
using namespace mlir::conv;

/// Looks through the views that no value of the launch moves.
static Value skipFixedViews(Value buffer) {
  while (auto view = buffer.getDefiningOp<ViewLikeOpInterface>()) {
    if (!llvm::all_of(view->getOperands(), [&](Value operand) {
          return operand == view.getViewSource() ||
                 matchPattern(operand, m_Constant());
        }))
      break;
    buffer = view.getViewSource();
  }
  return buffer;
}

void conv::markConstantFilters(func::FuncOp function, bool allArguments,
                               SymbolTable &symbols) {
  SmallVector<ArgumentUse> uses = analyzeArguments(function);
  auto isConstant = [&](Value root) {
    if (auto global = root.getDefiningOp<memref::GetGlobalOp>())
      return symbols.lookup<memref::GlobalOp>(global.getName()).getConstant();
    auto argument = dyn_cast<BlockArgument>(root);
    auto type = dyn_cast<MemRefType>(root.getType());
    return argument && type && type.hasStaticShape() &&
           uses[argument.getArgNumber()].role == runtime::Role::In &&
           (allArguments ||
            function.getArgAttr(argument.getArgNumber(), "conv.constant"));
  };
  for (auto op : function.front().getOps<ConvOpInterface>()) {
    op->removeAttr(kConstantFilterAttr);
    if (op.getDirection() != Direction::BackwardWeights &&
        isConstant(skipFixedViews(op.getW())))
      op->setAttr(kConstantFilterAttr, UnitAttr::get(op.getContext()));
  }
}
