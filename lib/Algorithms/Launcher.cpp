//===- Launcher.cpp - Builds the host side of a convolution ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Launcher.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::conv;

/// HIP counts a grid's lanes in 32 bits, so longer grids get a second axis.
static constexpr int64_t kLongestGridRow = int64_t{1} << 21;

Launcher::Launcher(const Problem &problem, StringRef solverName, bool isNarrow,
                   PatternRewriter &rewriter)
    : problem(problem), name(("conv_" + solverName).str()), rewriter(rewriter),
      loc(problem.getLoc()), isNarrow(isNarrow) {
  llvm::replace(name, '-', '_');
  auto parent = problem.getOp()->getParentOfType<ModuleOp>();
  rewriter.modifyOpInPlace(parent, [&] {
    parent->setAttr(gpu::GPUDialect::getContainerModuleAttrName(),
                    rewriter.getUnitAttr());
  });
  // Counting on from the last op's name keeps a large module linear.
  unsigned number = 0;
  if (auto last = dyn_cast<gpu::GPUModuleOp>(parent.getBody()->back()))
    if (!last.getName().rsplit('_').second.getAsInteger(10, number))
      ++number;
  while (parent.lookupSymbol("conv_kernels_" + std::to_string(number)))
    ++number;
  {
    OpBuilder::InsertionGuard guard(rewriter);
    rewriter.setInsertionPointToEnd(parent.getBody());
    module = gpu::GPUModuleOp::create(rewriter, loc,
                                      "conv_kernels_" + std::to_string(number));
    module->setAttr(tile::kTargetAttr,
                    rewriter.getStringAttr(problem.target.getId()));
  }
}

static Value readSize(const DynamicSize &size, const Problem &problem,
                      OpBuilder &builder) {
  Location loc = problem.getLoc();
  Value buffer = problem.buffers[size.buffer];
  if (size.kind == DynamicSize::Extent)
    return memref::DimOp::create(builder, loc, buffer, size.axis);
  auto metadata =
      memref::ExtractStridedMetadataOp::create(builder, loc, buffer);
  return size.kind == DynamicSize::Offset
             ? Value(metadata.getOffset())
             : Value(metadata.getStrides()[size.axis]);
}

Value conv::emitOnHost(const Index &index, const Problem &problem,
                       OpBuilder &builder) {
  Location loc = problem.getLoc();
  SmallVector<OpFoldResult> sizes;
  AffineExpr expr =
      index.toAffine(builder.getContext(), [&](const tile::Atom *variable) {
        for (const DynamicSize &size : problem.dynamicSizes)
          if (size.variable == variable)
            sizes.push_back(readSize(size, problem, builder));
        return builder.getAffineSymbolExpr(sizes.size() - 1);
      });
  return getValueOrCreateConstantIndexOp(
      builder, loc,
      affine::makeComposedFoldedAffineApply(
          builder, loc, AffineMap::get(0, sizes.size(), expr), sizes));
}

Value Launcher::passArgument(const Kernel::Argument &argument, Type type) {
  if (argument.size)
    return arith::IndexCastOp::create(
        rewriter, loc, type, readSize(*argument.size, problem, rewriter));
  if (argument.divisor != 0) {
    Value divisor = arith::MaxSIOp::create(
        rewriter, loc, materialize(argument.divisor), materialize(1));
    Value whole = arith::DivUIOp::create(
        rewriter, loc, materialize((int64_t{1} << 62) - 1), divisor);
    Value base = materialize(int64_t{1} << 31);
    return arith::IndexCastOp::create(
        rewriter, loc, type,
        argument.isHigh
            ? Value(arith::DivUIOp::create(rewriter, loc, whole, base))
            : arith::RemUIOp::create(rewriter, loc, whole, base));
  }
  if (!argument.buffer)
    return argument.scalar;
  Value buffer = problem.buffers[*argument.buffer];
  if (buffer.getType() == type)
    return buffer;
  return memref::ExtractStridedMetadataOp::create(rewriter, loc, buffer)
      .getBaseBuffer();
}

void Launcher::launch(StringRef role, const Index &workgroups,
                      const LaunchWork &work,
                      function_ref<void(Kernel &)> emitBody) {
  if (workgroups != 0)
    launches.push_back(addLaunch(role, workgroups, work, emitBody));
}

void Launcher::repeat(int64_t turns, function_ref<void(Turn)> emitOnce) {
  if (turns == 1)
    return emitOnce([](Kernel &) { return Index(); });
  size_t first = launches.size();
  Value zero = arith::ConstantIntOp::create(rewriter, loc, 0, 32);
  emitOnce([&](Kernel &kernel) { return kernel.getArgument(zero, turns - 1); });
  for (int64_t turn = 1; turn < turns; ++turn) {
    IRMapping mapping;
    mapping.map(zero, arith::ConstantIntOp::create(rewriter, loc, turn, 32));
    for (gpu::LaunchFuncOp launch : llvm::drop_begin(launches, first))
      rewriter.clone(*launch, mapping);
  }
}

void Launcher::prepare(StringRef role, const LaunchWork &work,
                       function_ref<void(Kernel &)> emitBody) {
  // It must run whichever variant the sizes of that one call pick.
  OpBuilder::InsertionGuard guard(rewriter);
  rewriter.setInsertionPoint(problem.getOp()->getBlock()->findAncestorOpInBlock(
      *rewriter.getInsertionPoint()));
  addLaunch(role, work.workgroups, work, emitBody)
      ->setAttr(kOnceAttr, rewriter.getUnitAttr());
}

gpu::LaunchFuncOp Launcher::addLaunch(StringRef role, const Index &workgroups,
                                      const LaunchWork &work,
                                      function_ref<void(Kernel &)> emitBody) {
  std::array<Index, 2> grid = {workgroups, 1};
  if ((isNarrow ? workgroups.typical() : workgroups.max()) > kLongestGridRow)
    grid = {kLongestGridRow, ceilDiv(workgroups, kLongestGridRow)};

  OpBuilder builder = OpBuilder::atBlockEnd(module.getBody());
  auto function = gpu::GPUFuncOp::create(
      builder, loc, role.empty() ? name : name + "_" + role.str(),
      builder.getFunctionType({}, {}));
  Block &body = function.front();
  Kernel kernel(problem, body, workgroups, grid, work.threads, isNarrow);
  emitBody(kernel);
  gpu::ReturnOp::create(kernel.getBuilder(), loc);
  function.setFunctionType(
      builder.getFunctionType(body.getArgumentTypes(), {}));
  function->setAttr(gpu::GPUDialect::getKernelFuncAttrName(),
                    builder.getUnitAttr());
  function.setKnownBlockSize(ArrayRef{work.threads, 1, 1});
  function->setAttr(tile::kLdsBytesAttr,
                    builder.getI64IntegerAttr(work.ldsBytes));
  // The estimate of registers must not be enforced so tightly that they spill.
  LaunchWork roomy = work;
  roomy.registers =
      std::max<int64_t>(work.registers * 9 / 8, work.lookahead ? 96 : 40);
  function->setAttr(tile::kResidentAttr,
                    builder.getI64IntegerAttr(
                        std::max(roomy.countResident(problem.target), 1)));
  if (isNarrow)
    function->setAttr(tile::kNarrowAttr, builder.getUnitAttr());

  SmallVector<Value> operands;
  for (auto [argument, type] :
       llvm::zip_equal(kernel.getArguments(), body.getArgumentTypes()))
    operands.push_back(passArgument(argument, type));
  Value one = materialize(1), dynamicLds;
  if (!problem.target.isAMD() && work.ldsBytes)
    dynamicLds = arith::ConstantIntOp::create(rewriter, loc, work.ldsBytes, 32);
  Value row = materialize(grid[0]);
  if (grid[0] != workgroups && !workgroups.isConstant())
    row = arith::MinSIOp::create(rewriter, loc, row, materialize(workgroups));
  return gpu::LaunchFuncOp::create(
      rewriter, loc, function, gpu::KernelDim3{row, materialize(grid[1]), one},
      gpu::KernelDim3{materialize(work.threads), one, one}, dynamicLds,
      operands);
}

void Launcher::finish() {
  if (module.getBody()->empty())
    rewriter.eraseOp(module);
}
