//===- SinkLoads.cpp - Loads of the host, done by kernels -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// A quantized model keeps its zero points and scales in tensors of one element.
// Those are in the GPU's memory, so the kernel that needs one must load it.

#include "KernelArguments.h"
#include "Packaging.h"
#include "conv/Pipelines/Passes.h"

using namespace mlir;
using namespace mlir::conv;

static bool isMovableLoad(Operation *op) {
  auto load = dyn_cast<memref::LoadOp>(op);
  return load && load.getType().isSignlessIntOrIndexOrFloat() &&
         load.getMemRefType().isStrided() &&
         llvm::all_of(
             llvm::zip(load.getIndices(), load.getMemRefType().getShape()),
             [](auto axis) {
               auto [value, extent] = axis;
               int64_t index = getConstantIntValue(value).value_or(-1);
               return index >= 0 && index < extent;
             });
}

/// Whether no op can write to `buffer` between a load and the kernel that
/// repeats it.
static bool isOnlyLoaded(Value buffer) {
  return (isa<BlockArgument>(buffer) ||
          buffer.getDefiningOp<memref::GetGlobalOp>()) &&
         llvm::all_of(buffer.getUsers(), llvm::IsaPred<memref::LoadOp>);
}

void conv::isolateLoads(func::FuncOp function) {
  for (auto load : llvm::to_vector(function.getOps<memref::LoadOp>())) {
    if (!isMovableLoad(load) || isOnlyLoaded(load.getMemRef()))
      continue;
    ImplicitLocOpBuilder builder(load.getLoc(), load);
    builder.setInsertionPointAfter(load);
    Value copy =
        memref::AllocOp::create(builder, MemRefType::get({}, load.getType()));
    auto fill = linalg::FillOp::create(builder, load.getResult(), copy);
    load.getResult().replaceAllUsesExcept(
        memref::LoadOp::create(builder, copy, ValueRange()), fill);
  }
}

/// The loads that `values` are computed from, and the steps between, in order.
static SmallVector<Operation *> findSteps(ValueRange values,
                                          const DenseSet<Operation *> &loaded) {
  SetVector<Operation *> steps;
  auto addProducers = [&](ValueRange results) {
    for (Value value : results)
      if (loaded.contains(value.getDefiningOp()))
        steps.insert(value.getDefiningOp());
  };
  addProducers(values);
  for (size_t i = 0; i < steps.size(); ++i)
    addProducers(steps[i]->getOperands());
  SmallVector<Operation *> sorted = steps.takeVector();
  llvm::sort(sorted, std::mem_fn(&Operation::isBeforeInBlock));
  return sorted;
}

static void sink(gpu::LaunchFuncOp launch, gpu::GPUFuncOp kernel,
                 ArrayRef<Operation *> steps) {
  Block prologue;
  KernelArguments arguments{{launch.getLoc(), launch},
                            {launch.getLoc(), launch.getContext()}};
  arguments.device.setInsertionPointToStart(&prologue);
  for (Operation *step : steps) {
    for (Value operand : step->getOperands())
      arguments.pass(operand);
    arguments.device.clone(*step, arguments.passed);
  }
  Block &entry = kernel.front();
  entry.getOperations().splice(entry.begin(), prologue.getOperations());

  SmallVector<Value> operands = launch.getKernelOperands();
  for (unsigned index = operands.size(); index-- > 0;) {
    if (!llvm::is_contained(steps, operands[index].getDefiningOp()))
      continue;
    entry.getArgument(index).replaceAllUsesWith(
        arguments.passed.lookup(operands[index]));
    (void)kernel.eraseArgument(index);
    operands.erase(operands.begin() + index);
  }
  for (auto [operand, argument] :
       llvm::zip_equal(arguments.operands, prologue.getArguments())) {
    (void)kernel.insertArgument(operands.size(), argument.getType(), {},
                                argument.getLoc());
    argument.replaceAllUsesWith(entry.getArgument(operands.size()));
    operands.push_back(operand);
  }
  launch.getKernelOperandsMutable().assign(operands);
}

namespace {
/// Finds the kernel of a launch, and copies it if other launches share it.
class KernelFinder {
public:
  explicit KernelFinder(ModuleOp module) : symbols(module) {
    module.walk(
        [&](gpu::LaunchFuncOp launch) { ++launchCounts[launch.getKernel()]; });
  }

  /// Null if the kernel is not a `gpu.func`.
  gpu::GPUFuncOp makeOwn(gpu::LaunchFuncOp launch) {
    auto module =
        symbols.lookup<gpu::GPUModuleOp>(launch.getKernelModuleName());
    if (!module)
      return nullptr;
    if (launchCounts[launch.getKernel()]-- > 1) {
      module = module.clone();
      symbols.insert(module);
      launch.setKernelAttr(SymbolRefAttr::get(
          module.getNameAttr(), launch.getKernel().getNestedReferences()));
    }
    return module.lookupSymbol<gpu::GPUFuncOp>(launch.getKernelName());
  }

private:
  SymbolTable symbols;
  DenseMap<Attribute, int> launchCounts;
};

struct SinkLoadsPass : PassWrapper<SinkLoadsPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SinkLoadsPass)

  void runOnOperation() override {
    KernelFinder kernels(getOperation());
    bool hasLoads = false;
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (function.isPublic() && function.getBody().hasOneBlock())
        hasLoads |= sinkAll(function.front(), kernels);
    OpPassManager merge(ModuleOp::getOperationName());
    merge.addPass(createMergeKernelsPass());
    if (hasLoads && failed(runPipeline(merge, getOperation())))
      signalPassFailure();
  }

  static bool sinkAll(Block &block, KernelFinder &kernels) {
    DenseSet<Operation *> loaded;
    auto isLoaded = [&](Value value) {
      return loaded.contains(value.getDefiningOp());
    };
    for (Operation &op : block) {
      if (isMovableLoad(&op) ||
          (isScalarArithmetic(&op) && llvm::any_of(op.getOperands(), isLoaded)))
        loaded.insert(&op);
      op.walk([&](gpu::LaunchFuncOp launch) {
        SmallVector<Operation *> steps =
            findSteps(launch.getKernelOperands(), loaded);
        if (auto kernel = steps.empty() ? nullptr : kernels.makeOwn(launch))
          sink(launch, kernel, steps);
      });
    }
    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
      if (loaded.contains(&op) && op.use_empty())
        op.erase();
    return !loaded.empty();
  }
};
} // namespace

std::unique_ptr<Pass> conv::createSinkLoadsPass() {
  return std::make_unique<SinkLoadsPass>();
}
