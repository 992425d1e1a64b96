//===- TokenChain.cpp - The launches of an async op -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TokenChain.h"

#include "conv/Dialect/Tile/TileOps.h"

using namespace mlir;
using namespace mlir::conv;

/// Gives `kernel` a last argument, without which it does nothing.
static void addSwitch(gpu::GPUFuncOp kernel, RewriterBase &rewriter) {
  OpBuilder::InsertionGuard guard(rewriter);
  Location loc = kernel.getLoc();
  Block &body = kernel.front();
  (void)kernel.insertArgument(body.getNumArguments(), rewriter.getI32Type(), {},
                              loc);
  rewriter.setInsertionPointToStart(&body);
  // These lead the kernel, and must not be nested.
  for (auto reciprocal : body.getOps<tile::ReciprocalOp>())
    rewriter.setInsertionPointAfter(reciprocal);
  Value isOn = arith::TruncIOp::create(rewriter, loc, rewriter.getI1Type(),
                                       body.getArguments().back());
  auto branch = scf::IfOp::create(rewriter, loc, isOn);
  Block *inner = branch.thenBlock();
  inner->getOperations().splice(inner->begin(), body.getOperations(),
                                std::next(branch->getIterator()),
                                body.getTerminator()->getIterator());
}

namespace {
struct Chain {
  /// `isPicked` is null outside any branch.
  void add(Block::iterator first, Block::iterator end, Value isPicked);
  void addBranch(scf::IfOp branch, Value isPicked);
  void addLaunch(gpu::LaunchFuncOp launch, Value isPicked);

  RewriterBase &rewriter;
  /// What the next launch waits for.
  SmallVector<Value> tokens;
};
} // namespace

void Chain::add(Block::iterator first, Block::iterator end, Value isPicked) {
  for (Operation &op :
       llvm::make_early_inc_range(llvm::make_range(first, end))) {
    rewriter.setInsertionPoint(&op);
    if (auto branch = dyn_cast<scf::IfOp>(op))
      addBranch(branch, isPicked);
    else if (auto launch = dyn_cast<gpu::LaunchFuncOp>(op))
      addLaunch(launch, isPicked);
  }
}

void Chain::addBranch(scf::IfOp branch, Value isPicked) {
  Location loc = branch.getLoc();
  Value always = arith::ConstantIntOp::create(rewriter, loc, 1, 1);
  Value outer = isPicked ? isPicked : always;
  Value taken =
      rewriter.createOrFold<arith::AndIOp>(loc, branch.getCondition(), outer);
  Value other = arith::XOrIOp::create(rewriter, loc, taken, outer);
  for (auto [block, condition] : {std::pair(branch.thenBlock(), taken),
                                  std::pair(branch.elseBlock(), other)}) {
    add(block->begin(), block->end(), condition);
    rewriter.eraseOp(block->getTerminator());
    rewriter.inlineBlockBefore(block, branch);
  }
  rewriter.eraseOp(branch);
}

void Chain::addLaunch(gpu::LaunchFuncOp launch, Value isPicked) {
  Location loc = launch.getLoc();
  auto kernel = SymbolTable::lookupNearestSymbolFrom<gpu::GPUFuncOp>(
      launch, launch.getKernel());
  gpu::KernelDim3 grid = launch.getGridSizeOperandValues();
  SmallVector<Value> operands = launch.getKernelOperands();
  if (isPicked) {
    Value one = arith::ConstantIndexOp::create(rewriter, loc, 1);
    for (Value *size : {&grid.x, &grid.y})
      *size = arith::SelectOp::create(rewriter, loc, isPicked, *size, one);
    operands.push_back(
        arith::ExtUIOp::create(rewriter, loc, rewriter.getI32Type(), isPicked));
    // Several launches may share a kernel.
    if (kernel.getNumArguments() < operands.size())
      addSwitch(kernel, rewriter);
  }
  auto chained = gpu::LaunchFuncOp::create(
      rewriter, loc, kernel, grid, launch.getBlockSizeOperandValues(),
      launch.getDynamicSharedMemorySize(), operands,
      rewriter.getType<gpu::AsyncTokenType>(), tokens);
  chained->setDiscardableAttrs(launch->getDiscardableAttrDictionary());
  tokens = chained.getResults();
  rewriter.eraseOp(launch);
}

void conv::replaceWithTokenChain(Block::iterator first, ConvOpInterface op,
                                 RewriterBase &rewriter) {
  Chain chain{rewriter, op.getAsyncDependencies()};
  chain.add(first, op->getIterator(), nullptr);
  rewriter.setInsertionPoint(op);
  if (op.getAsyncToken() && chain.tokens.size() == 1)
    rewriter.replaceOp(op, chain.tokens);
  else
    rewriter.replaceOpWithNewOp<gpu::WaitOp>(op, op->getResultTypes(),
                                             chain.tokens);
}
