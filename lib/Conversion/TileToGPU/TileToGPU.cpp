//===- TileToGPU.cpp - Tile ops to a vendor's dialects --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "conv/Conversion/TileToGPU.h"

#include "KernelLowering.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::conv;
using namespace mlir::conv::tile;

namespace {

struct TileToGPUPass
    : PassWrapper<TileToGPUPass, OperationPass<gpu::GPUModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(TileToGPUPass)
  StringRef getArgument() const override { return "tile-to-gpu"; }
  StringRef getDescription() const override {
    return "Lower tile ops to the instructions of the module's target";
  }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<amdgpu::AMDGPUDialect, LLVM::LLVMDialect,
                    memref::MemRefDialect, NVVM::NVVMDialect,
                    ROCDL::ROCDLDialect, vector::VectorDialect>();
  }
  void runOnOperation() override;
};

} // namespace

FailureOr<Target> conv::getModuleTarget(gpu::GPUModuleOp module) {
  auto id = module->getAttrOfType<StringAttr>(kTargetAttr);
  if (!id)
    return emitError(module.getLoc())
           << "gpu.module needs a '" << kTargetAttr << "' string attribute";
  std::string error;
  if (std::optional<Target> target = Target::lookup(id.getValue(), error))
    return *target;
  return emitError(module.getLoc(), error);
}

/// Each element of a tile is lowered on its own.
static WalkResult checkTileSizes(Operation *op) {
  // A view that a unit reads from LDS is not held in registers.
  bool isShared = isa<ViewOp>(op) && !op->use_empty() &&
                  llvm::all_of(op->getUsers(), llvm::IsaPred<MmaOp>);
  uint64_t maxElements = isShared ? 1 << 20 : kMaxTileElements;
  for (Type type : op->getResultTypes()) {
    auto view = dyn_cast<ViewType>(type);
    VectorType tile = view ? view.getTile() : dyn_cast<VectorType>(type);
    if (!tile)
      continue;
    uint64_t elements = 1;
    for (uint64_t extent : tile.getShape())
      elements = llvm::SaturatingMultiply(elements, extent);
    if (elements > maxElements)
      return op->emitOpError("gives ")
             << tile << "; a tile has at most " << maxElements << " elements";
  }
  return WalkResult::advance();
}

void TileToGPUPass::runOnOperation() {
  gpu::GPUModuleOp module = getOperation();
  auto isTileOp = [](Operation *op) {
    return isa_and_present<TileDialect>(op->getDialect())
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  for (auto kernel : llvm::to_vector(module.getOps<gpu::GPUFuncOp>())) {
    if (!kernel.walk(isTileOp).wasInterrupted())
      continue;
    FailureOr<Target> target = getModuleTarget(module);
    if (failed(target) || kernel.walk(checkTileSizes).wasInterrupted() ||
        failed(KernelLowering(kernel, *target).run())) {
      signalPassFailure();
      return;
    }
  }
}

std::unique_ptr<Pass> conv::createTileToGPUPass() {
  return std::make_unique<TileToGPUPass>();
}
