//===- KernelsToLLVM.cpp - Lowering kernels to the LLVM dialect -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CodeGen.h"
#include "ExpandArithmetic.h"
#include "conv/Pipelines/Passes.h"

#include "mlir/Conversion/AMDGPUToROCDL/AMDGPUToROCDL.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/GPUToROCDL/GPUToROCDLPass.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/NVVMToLLVM/NVVMToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/AMDGPU/Utils/Chipset.h"
#include "mlir/Dialect/Affine/Transforms/Transforms.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::conv;

/// The back ends abort on a float that is wider than theirs.
static LogicalResult checkFloats(gpu::GPUModuleOp module) {
  WalkResult walk = module.walk([](Operation *op) -> WalkResult {
    for (Type type : op->getResultTypes())
      if (auto element = dyn_cast<FloatType>(getElementTypeOrSelf(type));
          element && element.getWidth() > 64)
        return emitError(op->getLoc()) << "a kernel computes in " << element
                                       << "; the widest float is f64";
    return WalkResult::advance();
  });
  return failure(walk.wasInterrupted());
}

/// Upstream's lowerings print the message, which takes a device library.
static LogicalResult expandAssertion(cf::AssertOp op,
                                     PatternRewriter &rewriter) {
  auto branch = scf::IfOp::create(rewriter, op.getLoc(), op.getArg(),
                                  /*withElseRegion=*/true);
  rewriter.setInsertionPoint(branch.elseYield());
  LLVM::Trap::create(rewriter, op.getLoc());
  rewriter.eraseOp(op);
  return success();
}

/// Rewrites what has no direct counterpart in the LLVM dialect.
static LogicalResult expand(gpu::GPUModuleOp module, const Target &target) {
  RewritePatternSet patterns(module.getContext());
  populateArithmeticExpansions(patterns, target);
  patterns.add(expandAssertion);
  populateGpuGlobalIdPatterns(patterns);
  populateAffineToStdConversionPatterns(patterns);
  affine::populateAffineExpandIndexOpsPatterns(patterns);
  memref::populateExpandStridedMetadataPatterns(patterns);
  vector::populateVectorBitCastLoweringPatterns(patterns);
  vector::populateVectorBroadcastLoweringPatterns(patterns);
  vector::populateVectorInsertExtractStridedSliceTransforms(patterns);
  vector::populateVectorMaskMaterializationPatterns(
      patterns, /*force32BitVectorIndices=*/true);
  vector::populateVectorShapeCastLoweringPatterns(patterns);
  vector::populateVectorStepLoweringPatterns(patterns);
  vector::populateVectorTransposeLoweringPatterns(
      patterns, vector::VectorTransposeLowering::EltWise);
  return applyPatternsGreedily(
      module, std::move(patterns),
      GreedyRewriteConfig()
          .setUseTopDownTraversal()
          .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled));
}

static void addAMDLowering(const Target &target, LLVMTypeConverter &converter,
                           RewritePatternSet &patterns,
                           ConversionTarget &legal) {
  amdgpu::Chipset chipset = *amdgpu::Chipset::parse(target.name);
  amdgpu::populateCommonGPUTypeAndAttributeConversions(converter);
  populateAMDGPUToROCDLConversionPatterns(converter, patterns, chipset);
  populateGpuToROCDLConversionPatterns(converter, patterns,
                                       gpu::amd::Runtime::HIP, chipset);
  configureGpuToROCDLConversionLegality(legal);
}

static void addNVIDIALowering(LLVMTypeConverter &converter,
                              RewritePatternSet &patterns,
                              ConversionTarget &legal) {
  configureGpuToNVVMTypeConverter(converter);
  // Below the generic patterns, so that libdevice is the last resort.
  populateGpuToNVVMConversionPatterns(converter, patterns, /*benefit=*/0);
  legal.addLegalDialect<LLVM::LLVMDialect>();
  legal.addLegalOp<gpu::GPUModuleOp>();
  // These have a native instruction only for approximate results.
  legal.addIllegalOp<LLVM::CosOp, LLVM::ExpOp, LLVM::Exp2Op, LLVM::LogOp,
                     LLVM::Log10Op, LLVM::Log2Op, LLVM::PowOp, LLVM::SinOp>();
  populateNVVMToLLVMConversionPatterns(patterns);
  legal.addDynamicallyLegalDialect<NVVM::NVVMDialect>([](Operation *op) {
    auto ptx = dyn_cast<NVVM::BasicPtxBuilderInterface>(op);
    return !ptx || ptx.hasIntrinsic();
  });
}

static LogicalResult convert(gpu::GPUModuleOp module, const Target &target) {
  MLIRContext *context = module.getContext();
  std::string dataLayout = getDataLayout(target);
  module->setAttr(LLVM::LLVMDialect::getDataLayoutAttrName(),
                  StringAttr::get(context, dataLayout));
  LowerToLLVMOptions options(context);
  options.dataLayout = llvm::DataLayout(dataLayout);
  options.useBarePtrCallConv = true;
  LLVMTypeConverter converter(context, options);

  RewritePatternSet patterns(context);
  ConversionTarget legal(*context);
  if (target.isAMD())
    addAMDLowering(target, converter, patterns, legal);
  else
    addNVIDIALowering(converter, patterns, legal);
  legal.addLegalOp<UnrealizedConversionCastOp>();
  populateSCFToControlFlowConversionPatterns(patterns);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns);
  // On AMD, intrinsics serve only for what ocml lacks.
  populateMathToLLVMConversionPatterns(converter, patterns,
                                       /*approximateLog1p=*/false,
                                       /*benefit=*/target.isAMD() ? 0 : 1);
  populateVectorToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);
  if (failed(applyFullConversion(module, legal, std::move(patterns))))
    return failure();

  SmallVector<UnrealizedConversionCastOp> casts;
  module.walk([&](UnrealizedConversionCastOp op) { casts.push_back(op); });
  reconcileUnrealizedCasts(casts);
  return success();
}

/// The back end budgets registers by the flat size alone.
static void boundWorkgroupSize(gpu::GPUFuncOp kernel) {
  std::optional<ArrayRef<int32_t>> block = kernel.getKnownBlockSize();
  auto flatSize = kernel.getContext()
                      ->getLoadedDialect<ROCDL::ROCDLDialect>()
                      ->getFlatWorkGroupSizeAttrHelper();
  if (!block || flatSize.isAttrPresent(kernel))
    return;
  flatSize.setAttr(
      kernel,
      StringAttr::get(kernel.getContext(),
                      llvm::formatv("{0},{0}", llvm::product_of(*block))));
}

namespace {
struct KernelsToLLVMPass
    : PassWrapper<KernelsToLLVMPass, OperationPass<gpu::GPUModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(KernelsToLLVMPass)

  StringRef getArgument() const override { return "conv-kernels-to-llvm"; }
  StringRef getDescription() const override {
    return "Lower the kernels of a gpu.module to the LLVM dialect for its "
           "conv.target";
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<affine::AffineDialect, amdgpu::AMDGPUDialect,
                    arith::ArithDialect, cf::ControlFlowDialect,
                    LLVM::LLVMDialect, math::MathDialect, memref::MemRefDialect,
                    NVVM::NVVMDialect, ROCDL::ROCDLDialect, scf::SCFDialect,
                    ub::UBDialect, vector::VectorDialect>();
  }

  void runOnOperation() override {
    gpu::GPUModuleOp module = getOperation();
    // A host compiler's own kernels are not ours to lower.
    if (!module->hasAttr(tile::kTargetAttr))
      return markAllAnalysesPreserved();
    FailureOr<Target> target = getModuleTarget(module);
    if (failed(target) || failed(checkFloats(module)))
      return signalPassFailure();
    if (target->isAMD())
      llvm::for_each(module.getOps<gpu::GPUFuncOp>(), boundWorkgroupSize);
    if (failed(expand(module, *target)) || failed(convert(module, *target)))
      signalPassFailure();
  }
};
} // namespace

std::unique_ptr<Pass> conv::createKernelsToLLVMPass() {
  return std::make_unique<KernelsToLLVMPass>();
}
