//===- CodeGen.cpp - From LLVM dialect kernels to code --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CodeGen.h"

#include "AdjustKernels.h"
#include "conv/Pipelines/Passes.h"
#include "mlir/IR/Threading.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/ROCDL/ROCDLToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/Frontend/Offloading/Utility.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

#include <mutex>

using namespace mlir;
using namespace mlir::conv;

/// Kernels arrive unrolled, vectorized and scheduled, so most of -O3 would
/// find nothing. What remains is to fold the address arithmetic and to hoist
/// it out of the loops.
static constexpr StringLiteral optimizations =
    "always-inline,globaldce,"
    "function(sroa,infer-address-spaces,early-cse,"
    "instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop-mssa(loop-rotate,licm),early-cse<memssa>,"
    "instcombine<no-verify-fixpoint>,simplifycfg,infer-alignment,adce)";

/// Version 5 loads on ROCm 5.3 and later; version 6 needs ROCm 6.3.
static constexpr unsigned codeObjectVersion = 500;

static void initializeBackEnds() {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTarget();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUAsmParser();
    LLVMInitializeAMDGPUAsmPrinter();
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
  });
}

static llvm::Triple getTriple(const Target &target) {
  return llvm::Triple(target.isAMD() ? "amdgcn-amd-amdhsa"
                                     : "nvptx64-nvidia-cuda");
}

/// Spells a target ID's ":xnack-" as LLVM's "-xnack", after the wave size.
static std::string getAMDFeatures(const Target &target) {
  std::string features = "+wavefrontsize" + std::to_string(target.waveSize);
  // Spread over a pair of compute units, a workgroup would reach LDS at half
  // the rate.
  if (target.family >= Family::RDNA2)
    features += ",+cumode";
  for (StringRef suffix : llvm::split(target.features, ':'))
    if (!suffix.empty())
      features += ("," + suffix.take_back() + suffix.drop_back()).str();
  return features;
}

static std::unique_ptr<llvm::TargetMachine>
createMachine(const Target &target) {
  initializeBackEnds();
  llvm::Triple triple = getTriple(target);
  std::string error;
  llvm::TargetOptions options;
  options.MCOptions.AsmVerbose = target.isAMD();
  // wgmma needs the architecture-specific "a" variant, new in PTX 8.0.
  return std::unique_ptr<llvm::TargetMachine>(
      llvm::TargetRegistry::lookupTarget(triple, error)
          ->createTargetMachine(
              triple, target.isAMD() ? target.name : target.name + "a",
              target.isAMD() ? getAMDFeatures(target) : "+ptx80", options,
              llvm::Reloc::PIC_, std::nullopt,
              llvm::CodeGenOptLevel::Aggressive));
}

/// The full-rate v_mad_f32, v_mac_f32 and v_mad_mix_f32 of these families
/// cannot keep f32 subnormals. f16 subnormals are always kept.
static bool flushesF32Subnormals(const Target &target) {
  return target.family == Family::GCN3 || target.family == Family::GCN5;
}

static llvm::Error prepareForAMD(llvm::Module &module, const Target &target,
                                 const llvm::TargetMachine &machine) {
  module.addModuleFlag(llvm::Module::Error, "amdhsa_code_object_version",
                       codeObjectVersion);
  bool flushes = flushesF32Subnormals(target);
  if (llvm::Error error = linkDeviceLibrary(module, target, flushes))
    return error;
  for (llvm::Function &function : module) {
    if (function.isDeclaration())
      continue;
    function.addFnAttr("target-cpu", machine.getTargetCPU());
    if (flushes && !function.hasFnAttribute("denormal-fp-math-f32"))
      function.addFnAttr("denormal-fp-math-f32", "preserve-sign,preserve-sign");
  }
  return llvm::Error::success();
}

/// Modules are joined later, PTX as plain text, so what is local to one needs a
/// name that no other has. The name of a kernel is such a name.
static void qualifyLocalNames(llvm::Module &module) {
  auto kernel = llvm::find_if(module, [](const llvm::Function &function) {
    return function.hasKernelCallingConv();
  });
  if (kernel == module.end())
    return;
  for (llvm::GlobalObject &object : module.global_objects())
    if (isa<llvm::GlobalVariable>(object) || object.hasLocalLinkage())
      object.setName(kernel->getName() + "$" + object.getName());
}

static void optimize(llvm::Module &module, llvm::TargetMachine &machine) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager callGraphs;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(callGraphs);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, callGraphs, modules);

  std::string pipeline = optimizations.str();
  // It drops the hidden arguments and the registers that a kernel never reads.
  if (machine.getTargetTriple().isAMDGCN())
    pipeline += ",amdgpu-attributor";
  llvm::ModulePassManager passes;
  llvm::cantFail(builder.parsePassPipeline(passes, pipeline));
  passes.run(module, modules);
}

static std::string emit(llvm::Module &module, llvm::TargetMachine &machine,
                        llvm::CodeGenFileType type) {
  SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  llvm::legacy::PassManager passes;
  machine.addPassesToEmitFile(passes, stream, nullptr, type);
  passes.run(module);
  return std::string(bytes);
}

static llvm::Expected<std::vector<runtime::KernelResources>>
readUsage(StringRef object) {
  llvm::StringMap<llvm::offloading::amdgpu::AMDGPUKernelMetaData> kernels;
  uint16_t version = 0;
  if (llvm::Error error = llvm::offloading::amdgpu::getAMDGPUMetaDataFromImage(
          {object, "kernels"}, kernels, version))
    return error;
  std::vector<runtime::KernelResources> usage;
  for (const auto &[name, kernel] : kernels)
    usage.push_back({name.str(), kernel.VGPRCount, kernel.SGPRCount,
                     kernel.PrivateSegmentSize, kernel.GroupSegmentList});
  std::ranges::sort(usage, {}, &runtime::KernelResources::name);
  return usage;
}

/// Appends LLVM's errors to `errors`. The default handler exits the process.
static void collectErrors(llvm::LLVMContext &context, std::string &errors) {
  context.setDiagnosticHandlerCallBack(
      [](const llvm::DiagnosticInfo *info, void *text) {
        if (info->getSeverity() != llvm::DS_Error)
          return;
        llvm::raw_string_ostream stream(*static_cast<std::string *>(text));
        llvm::DiagnosticPrinterRawOStream printer(stream);
        info->print(printer);
      },
      &errors, /*RespectFilters=*/true);
}

void conv::registerKernelTranslations(DialectRegistry &registry) {
  registerBuiltinDialectTranslation(registry);
  registerGPUDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  registerNVVMDialectTranslation(registry);
  registerROCDLDialectTranslation(registry);
}

std::string conv::getDataLayout(const Target &target) {
  return getTriple(target).computeDataLayout();
}

/// Gives either the assembly or the object.
static FailureOr<KernelCode> runBackEnd(gpu::GPUModuleOp op, bool asAssembly) {
  FailureOr<Target> target = getModuleTarget(op);
  if (failed(target))
    return failure();
  llvm::LLVMContext context;
  std::string errors;
  collectErrors(context, errors);
  std::unique_ptr<llvm::Module> module = translateModuleToLLVMIR(
      op, context, op.getName(), /*disableVerification=*/true);
  if (!module)
    return failure();

  // Setting a machine up costs as much as a small kernel, so a thread keeps its
  // last one, unless that has met an error.
  thread_local std::pair<std::string, std::unique_ptr<llvm::TargetMachine>>
      spare;
  auto [spareId, machine] = std::exchange(spare, {});
  if (spareId != target->getId())
    machine = createMachine(*target);
  module->setTargetTriple(machine->getTargetTriple());
  module->setDataLayout(machine->createDataLayout());
  if (llvm::raw_string_ostream stream(errors);
      llvm::verifyModule(*module, &stream))
    return emitError(op.getLoc(), StringRef(errors).rtrim());
  if (target->isAMD())
    if (llvm::Error error = prepareForAMD(*module, *target, *machine))
      return emitError(op.getLoc(), llvm::toString(std::move(error)));
  keepWavesTogether(*module);
  optimize(*module, *machine);
  if (target->isAMD())
    sinkConstantOffsets(*module);
  else
    waitForPreviousKernel(*module);
  qualifyLocalNames(*module);
  for (llvm::Function &function : *module)
    if (function.isDeclaration() && !function.isIntrinsic() &&
        !function.use_empty())
      return emitError(op.getLoc())
             << "a kernel calls '" << function.getName()
             << "', which nothing defines on " << target->name;

  KernelCode code;
  using enum llvm::CodeGenFileType;
  (asAssembly ? code.assembly : code.object) =
      emit(*module, *machine,
           target->isAMD() && !asAssembly ? ObjectFile : AssemblyFile);
  if (!errors.empty())
    return emitError(op.getLoc(), errors);
  spare = {target->getId(), std::move(machine)};
  if (target->isAMD() && !asAssembly)
    if (llvm::Error error = readUsage(code.object).moveInto(code.usage))
      return emitError(op.getLoc(), llvm::toString(std::move(error)));
  return code;
}

FailureOr<KernelCode> conv::generateCode(gpu::GPUModuleOp op,
                                         bool keepAssembly) {
  FailureOr<KernelCode> code;
  auto run = [&] {
    code = runBackEnd(op, /*asAssembly=*/false);
    // A clone of the LLVM module has its uses in another order, and so other
    // code.
    if (succeeded(code) && keepAssembly)
      code->assembly =
          runBackEnd(op, /*asAssembly=*/true).value_or(KernelCode()).assembly;
  };
  if (llvm::Error error = catchFatalErrors(run))
    return emitError(op.getLoc()) << "LLVM cannot compile these kernels: "
                                  << llvm::toString(std::move(error));
  return code;
}

FailureOr<std::vector<KernelCode>> conv::generateAllCode(ModuleOp module,
                                                         bool keepAssembly) {
  PassManager passes(module.getContext());
  passes.enableVerifier(false);
  passes.addNestedPass<gpu::GPUModuleOp>(createKernelsToLLVMPass());
  if (failed(passes.run(module)))
    return failure();
  auto kernels = llvm::to_vector(module.getOps<gpu::GPUModuleOp>());
  std::vector<KernelCode> parts(kernels.size());
  if (failed(failableParallelForEachN(
          module.getContext(), 0, kernels.size(), [&](size_t index) {
            FailureOr<KernelCode> code =
                generateCode(kernels[index], keepAssembly);
            if (succeeded(code))
              parts[index] = std::move(*code);
            return LogicalResult(code);
          })))
    return failure();
  return parts;
}
