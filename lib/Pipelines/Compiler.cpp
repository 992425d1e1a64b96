//===- Compiler.cpp - From MLIR to a package ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "conv/Pipelines/Compiler.h"

#include "CodeGen.h"
#include "Packaging.h"
#include "PlanModule.h"
#include "conv/Conversion/Import.h"
#include "conv/InitAll.h"
#include "conv/Pipelines/Passes.h"
#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::conv;

namespace {
/// Collects the diagnostics of a context while it lives.
class DiagnosticLog {
public:
  explicit DiagnosticLog(MLIRContext *context)
      : handler(context, [this](Diagnostic &diagnostic) { add(diagnostic); }) {}

  llvm::Expected<CompileResult> finish(FailureOr<CompileResult> result) const {
    if (failed(result))
      return takeError();
    result->remarks = remarks;
    return std::move(*result);
  }

  /// The errors, and then the remarks, which may say why an op was not taken.
  llvm::Error takeError() const {
    return llvm::createStringError(StringRef(errors + remarks).rtrim());
  }

private:
  void add(const Diagnostic &diagnostic) {
    bool isError = diagnostic.getSeverity() == DiagnosticSeverity::Error;
    llvm::raw_string_ostream stream(isError ? errors : remarks);
    auto at = diagnostic.getLocation()->findInstanceOf<FileLineColLoc>();
    // MLIR spells an empty name "-".
    if (at && at.getFilename() != "-")
      stream << at.getFilename().getValue() << ':' << at.getLine() << ':'
             << at.getColumn() << ": ";
    stream << (isError ? "" : "note: ") << diagnostic << '\n';
  }

  std::string errors, remarks;
  ScopedDiagnosticHandler handler;
};
} // namespace

static LogicalResult run(ModuleOp module,
                         function_ref<void(PassManager &)> addPasses) {
  PassManager passes(module.getContext());
  addPasses(passes);
  return passes.run(module);
}

/// A package has no host code to fall back on, so whatever the import leaves
/// must become linalg, of which plain kernels can be made.
static void addImportStages(PassManager &passes) {
  passes.addPass(createImportPass({.matmuls = true, .assertExtents = true}));
  OpPassManager &functions = passes.nest<func::FuncOp>();
  functions.addPass(tosa::createTosaToLinalgNamed());
  functions.addPass(tosa::createTosaToLinalg());
  functions.addPass(createTosaToArithPass({.includeApplyRescale = true}));
  functions.addPass(createTosaToTensorPass());
  functions.addPass(createDecomposeLeftoversPass());
  functions.addPass(createConvertElementwiseToLinalgPass());
  functions.addPass(createLinalgElementwiseOpFusionPass());
  buildBufferPipeline(passes);
}

/// Compiles every module of kernels and links them as one. `spilled` gets the
/// locations of those that spill.
static LogicalResult addCode(ModuleOp module, const Target &target,
                             bool keepAssembly, CompileResult &result,
                             DenseSet<Location> &spilled) {
  auto kernels = llvm::to_vector(module.getOps<gpu::GPUModuleOp>());
  for (gpu::GPUModuleOp op : kernels)
    if (op->getAttr(tile::kTargetAttr) !=
        StringAttr::get(op.getContext(), result.package.target))
      return emitError(op.getLoc())
             << "gpu.module @" << op.getName() << " needs " << tile::kTargetAttr
             << " = \"" << result.package.target << '"';
  if (kernels.empty())
    return success();
  auto parts = generateAllCode(module, keepAssembly);
  if (failed(parts))
    return failure();
  if (llvm::Error error = link(*parts, target).moveInto(result.package.code))
    return emitError(module.getLoc(), llvm::toString(std::move(error)));
  for (auto [op, part] : llvm::zip_equal(kernels, *parts)) {
    llvm::append_range(result.package.kernels, part.usage);
    result.assembly += part.assembly;
    if (part.spills())
      spilled.insert(op.getLoc());
  }
  return success();
}

/// The package of a module whose convolutions have plans.
static FailureOr<CompileResult> lower(ModuleOp planned, const Target &target,
                                      const CompileOptions &options,
                                      DenseSet<Location> &spilled) {
  OwningOpRef<ModuleOp> copy = planned.clone();
  ModuleOp module = *copy;
  Location nowhere = UnknownLoc::get(module.getContext());
  llvm::MapVector<func::FuncOp, SmallVector<ArgumentUse>> functions;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (!function.isPublic())
      continue;
    giveResultsOwnBuffers(function);
    isolateLoads(function);
    functions[function] = analyzeArguments(function);
    resolveDynamicViews(function);
  }
  if (functions.empty())
    return emitError(nowhere, "the module has no public func.func to compile");
  if (failed(run(module, [&](PassManager &passes) {
        passes.addPass(createOutlineLeftoversPass(options.plan.target));
        buildKernelPipeline(passes);
        passes.addPass(createSinkLoadsPass());
        passes.addNestedPass<func::FuncOp>(
            memref::createExpandStridedMetadataPass());
      })))
    return failure();

  CompileResult result;
  result.package.target = options.plan.target;
  if (!target.isAMD()) {
    result.package.codeFile = "kernels.ptx";
    result.package.kernelsWait = true;
  }
  SymbolTable symbols(module);
  for (auto &[function, uses] : functions)
    if (failed(addToPackage(function, uses, options.plan.alignment, symbols,
                            result.package)))
      return failure();
  try {
    result.package.validate();
  } catch (const runtime::Error &invalid) {
    return emitError(nowhere, invalid.what());
  }
  if (failed(addCode(module, target, options.keepAssembly, result, spilled)))
    return failure();
  return result;
}

static FailureOr<CompileResult> compileInPlace(ModuleOp module,
                                               const CompileOptions &options) {
  std::string error;
  std::optional<Target> target = Target::lookup(options.plan.target, error);
  if (!target)
    return emitError(UnknownLoc::get(module.getContext()), error);
  if (failed(run(module, addImportStages)))
    return failure();
  SymbolTable globals(module);
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isPublic())
      markConstantFilters(function, options.plan.constantFilter, globals);
  auto convolutions = planModule(module, options);
  if (failed(convolutions))
    return failure();

  FailureOr<CompileResult> result = CompileResult();
  if (!options.planOnly) {
    locateApart(module);
    DenseSet<Location> spilled;
    result = lower(module, *target, options, spilled);
    if (succeeded(result) &&
        replanSpills(module, spilled, *convolutions, options.plan))
      result = lower(module, *target, options, spilled);
  }
  if (succeeded(result))
    result->convolutions = std::move(*convolutions);
  return result;
}

static DialectRegistry getRegistry() {
  DialectRegistry registry;
  registerDialects(registry);
  registerKernelTranslations(registry);
  return registry;
}

llvm::Expected<CompileResult> conv::compile(ModuleOp module,
                                            const CompileOptions &options) {
  module.getContext()->appendDialectRegistry(getRegistry());
  DiagnosticLog log(module.getContext());
  if (failed(verify(module)))
    return log.takeError();
  OwningOpRef<ModuleOp> copy = module.clone();
  return log.finish(compileInPlace(*copy, options));
}

llvm::Expected<CompileResult> conv::compile(StringRef source,
                                            const CompileOptions &options,
                                            StringRef sourceName) {
  MLIRContext context(getRegistry());
  context.printOpOnDiagnostic(false);
  DiagnosticLog log(&context);
  source.consume_front("\xEF\xBB\xBF");
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(source, sourceName), SMLoc());
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, &context);
  if (!module)
    return log.takeError();
  return log.finish(compileInPlace(*module, options));
}
