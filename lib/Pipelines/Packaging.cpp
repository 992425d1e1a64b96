//===- Packaging.cpp - From host functions to a manifest ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Packaging.h"

#include "Placement.h"
#include "conv/Algorithms/Problem.h"
#include "conv/Dialect/Conv/ZeroPoints.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::conv;
using runtime::Expression;
using enum Expression::Kind;

static std::string getName(DictionaryAttr attrs, StringRef prefix,
                           unsigned index) {
  auto name = attrs ? attrs.getAs<StringAttr>("conv.name") : nullptr;
  return name ? name.str() : (prefix + Twine(index)).str();
}

namespace {
/// Reads one host function. Its members throw `runtime::Error`.
class FunctionWriter {
public:
  FunctionWriter(int64_t alignment, SymbolTable &symbols,
                 runtime::Package &package)
      : alignment(alignment), symbols(symbols), package(package) {}

  void addArgument(func::FuncOp source, BlockArgument argument,
                   runtime::Role role);
  void addResults(func::FuncOp source, func::ReturnOp exit);
  void addAliases(ArrayRef<ArgumentUse> uses);
  void add(Operation *op);
  runtime::Function finish(StringRef name);

private:
  Expression addSymbol(runtime::Symbol symbol);
  void addBuffer(std::string name, DictionaryAttr attrs, const View &view,
                 runtime::Role role);
  Expression getInteger(Value value, StringRef what) const;
  const View &getView(Value value) const;
  void addLaunch(gpu::LaunchFuncOp op);
  void addVariants(scf::IfOp op);
  void require(const Expression &slack, StringRef rule);

  int64_t alignment;
  SymbolTable &symbols;
  runtime::Package &package;
  runtime::Function function;
  HostValues values;
  std::vector<PendingPointer> pointers;
  DenseMap<Value, size_t> bufferIndices;
  /// The buffer's name for each argument and result; empty for a scalar.
  std::vector<std::string> names;
};
} // namespace

Expression FunctionWriter::addSymbol(runtime::Symbol symbol) {
  function.symbols.push_back(std::move(symbol));
  return Expression::symbol(std::ssize(function.symbols) - 1);
}

void FunctionWriter::addBuffer(std::string name, DictionaryAttr attrs,
                               const View &view, runtime::Role role) {
  auto type = cast<MemRefType>(view.root.getType());
  if (!type.getElementType().isIntOrIndexOrFloat())
    runtime::fail(name, " must hold integers or floats");
  bool isUnsigned = attrs && attrs.contains("conv.unsigned");
  bufferIndices[view.root] = function.buffers.size();
  names.push_back(name);
  function.buffers.push_back(
      {.name = std::move(name),
       .bytes = view.getSpanBytes(),
       .role = role,
       .alignment = std::max(alignment, getElementBytes(type)),
       .elementType = llvm::formatv("{0}{1}", isUnsigned ? "u" : "",
                                    type.getElementType()),
       .shape = view.sizes});
}

void FunctionWriter::addArgument(func::FuncOp source, BlockArgument argument,
                                 runtime::Role role) {
  unsigned index = argument.getArgNumber();
  std::string name = getName(source.getArgAttrDict(index), "arg", index);
  auto type = dyn_cast<MemRefType>(argument.getType());
  if (!type) {
    if (!argument.getType().isIndex() && !argument.getType().isInteger(32))
      runtime::fail(llvm::formatv("{0} is {1}; an argument must be a ranked "
                                  "tensor or memref, an i32 or an index",
                                  name, argument.getType())
                        .str());
    names.emplace_back();
    return values.bind(
        argument,
        addSymbol({name, argument.getType().isIndex() ? 0 : INT32_MIN}));
  }

  auto getSize = [&](int64_t size, const std::string &part) {
    return ShapedType::isDynamic(size) ? addSymbol({name + "." + part})
                                       : Expression(size);
  };
  std::vector<Expression> sizes;
  for (auto [axis, size] : llvm::enumerate(type.getShape()))
    sizes.push_back(getSize(size, std::to_string(axis)));
  View view = View::getDense(argument, sizes);
  if (!type.getLayout().isIdentity()) {
    SmallVector<int64_t> strides;
    int64_t offset = 0;
    auto isNegative = [](int64_t step) {
      return step < 0 && ShapedType::isStatic(step);
    };
    if (failed(type.getStridesAndOffset(strides, offset)) ||
        isNegative(offset) || llvm::any_of(strides, isNegative))
      runtime::fail(llvm::formatv("{0} is {1}; it must have strides and an "
                                  "offset that are not negative",
                                  name, type)
                        .str());
    for (auto [axis, stride] : llvm::enumerate(strides))
      view.strides[axis] = getSize(stride, "stride" + std::to_string(axis));
    view.offset = getSize(offset, "offset");
  }
  addBuffer(name, source.getArgAttrDict(index), view, role);
  values.bind(argument, view);
}

void FunctionWriter::addResults(func::FuncOp source, func::ReturnOp exit) {
  for (auto [index, result] : llvm::enumerate(exit.getOperands())) {
    std::string name =
        getName(source.getResultAttrDict(index), "result", index);
    auto type = dyn_cast<MemRefType>(result.getType());
    if (!type || !type.getLayout().isIdentity())
      runtime::fail(
          llvm::formatv("{0} is {1}; a result must be a ranked tensor "
                        "or a row-major memref",
                        name, result.getType())
              .str());
    addBuffer(name, source.getResultAttrDict(index), getView(result),
              runtime::Role::Out);
  }
}

void FunctionWriter::addAliases(ArrayRef<ArgumentUse> uses) {
  for (auto [name, use] : llvm::zip(names, uses))
    if (use.mayAlias)
      std::ranges::find(function.buffers, name, &runtime::Buffer::name)
          ->mayAlias = names[*use.mayAlias];
}

Expression FunctionWriter::getInteger(Value value, StringRef what) const {
  if (const Expression *known = values.getInteger(value))
    return *known;
  runtime::fail(llvm::formatv("{0} is an {1} from '{2}'; it must be an integer "
                              "computed from sizes and integer arguments",
                              what, value.getType(),
                              value.getDefiningOp()->getName())
                    .str());
}

const View &FunctionWriter::getView(Value value) const {
  if (const View *view = values.getView(value))
    return *view;
  runtime::fail(llvm::formatv("a buffer comes from '{0}'; it must be a view of "
                              "an argument, an allocation or a constant",
                              value.getDefiningOp()->getName())
                    .str());
}

void FunctionWriter::addLaunch(gpu::LaunchFuncOp op) {
  auto getConstant = [&](Value value, StringRef what) {
    Expression known = getInteger(value, what);
    if (!known.isConstant())
      runtime::fail(what.str(), " must be a constant");
    return known.value;
  };
  if (op.hasClusterSize())
    runtime::fail("a launch cannot have a cluster size");
  runtime::Launch launch;
  launch.kernel = op.getKernelName().str();
  launch.isOnce = op->hasAttr(kOnceAttr);
  gpu::KernelDim3 grid = op.getGridSizeOperandValues();
  gpu::KernelDim3 block = op.getBlockSizeOperandValues();
  for (auto [axis, size] : llvm::enumerate(std::array{grid.x, grid.y, grid.z}))
    launch.grid[axis] = getInteger(size, "a grid size");
  for (auto [axis, size] :
       llvm::enumerate(std::array{block.x, block.y, block.z}))
    launch.block[axis] = getConstant(size, "a block size");
  if (Value bytes = op.getDynamicSharedMemorySize())
    launch.dynamicLdsBytes = getConstant(bytes, "the dynamic LDS");
  for (auto [index, operand] : llvm::enumerate(op.getKernelOperands())) {
    if (isa<MemRefType>(operand.getType())) {
      pointers.push_back({function.launches.size(), index, getView(operand)});
      launch.args.emplace_back();
      continue;
    }
    if (!operand.getType().isInteger(32))
      runtime::fail(llvm::formatv("a kernel takes {0}; only buffers and i32 "
                                  "can be passed",
                                  operand.getType())
                        .str());
    launch.args.emplace_back(getInteger(operand, "a kernel's argument"));
  }
  function.launches.push_back(std::move(launch));
}

/// The launches of the variant that is not picked get an empty grid.
void FunctionWriter::addVariants(scf::IfOp op) {
  Expression isPicked = getInteger(op.getCondition(), "a variant's condition");
  for (Region &region : op->getRegions()) {
    size_t first = function.launches.size();
    for (Operation &inner : region.getOps())
      add(&inner);
    for (runtime::Launch &launch : llvm::drop_begin(function.launches, first))
      launch.grid[0] = combine(Multiply, launch.grid[0], isPicked);
    isPicked = combine(Subtract, 1, isPicked);
  }
}

/// Has each launch check that `slack` is not negative.
void FunctionWriter::require(const Expression &slack, StringRef rule) {
  if (!slack.isConstant())
    function.requirements.push_back({slack, rule.str()});
  else if (slack.value < 0)
    runtime::fail("an assertion never holds: ", rule.str());
}

void FunctionWriter::add(Operation *op) {
  if (auto branch = dyn_cast<scf::IfOp>(op);
      branch && op->hasAttr(kVariantsAttr))
    return addVariants(branch);
  if (auto launch = dyn_cast<gpu::LaunchFuncOp>(op))
    return addLaunch(launch);
  if (auto check = dyn_cast<cf::AssertOp>(op))
    return require(
        combine(Add, getInteger(check.getArg(), "an asserted condition"), -1),
        check.getMsg());
  // Launches run in order, so there is nothing to wait for.
  if (isa<memref::DeallocOp, gpu::DeallocOp, gpu::WaitOp>(op))
    return;
  bool touchesTensors =
      llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>) ||
      llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
  if (touchesTensors ||
      (!isMemoryEffectFree(op) && !isa<memref::AllocOp, gpu::AllocOp>(op)))
    runtime::fail(
        "'", op->getName().getStringRef().str(),
        "' is not a convolution, a linalg op, a view or arithmetic on "
        "sizes; use the passes of conv-opt to keep such ops");
  values.evaluate(op);
  if (auto alloc = dyn_cast<memref::AllocOp>(op))
    for (Value size : alloc.getDynamicSizes())
      if (values.assumeNotNegative(size))
        require(getInteger(size, "an extent"),
                "no extent may be negative, as when a filter exceeds its "
                "padded input");
}

runtime::Function FunctionWriter::finish(StringRef name) {
  placePointers(pointers, {values, symbols, bufferIndices, alignment}, function,
                package);
  function.name = name;
  return std::move(function);
}

LogicalResult conv::addToPackage(func::FuncOp function,
                                 ArrayRef<ArgumentUse> uses, int64_t alignment,
                                 SymbolTable &symbols,
                                 runtime::Package &package) {
  Location loc = function.getLoc();
  try {
    if (!function.getBody().hasOneBlock())
      runtime::fail("it has branches; a package is one sequence of launches");
    for (auto check : function.getOps<cf::AssertOp>())
      if (isLoaded(check.getArg()))
        runtime::fail("no launch can check \"", check.getMsg().str(),
                      "\", which depends on the contents of a buffer");
    FunctionWriter writer(alignment, symbols, package);
    for (auto [argument, use] : llvm::zip_equal(function.getArguments(), uses))
      writer.addArgument(function, argument, use.role);
    for (Operation &op : function.front()) {
      loc = op.getLoc();
      if (auto exit = dyn_cast<func::ReturnOp>(op))
        writer.addResults(function, exit);
      else
        writer.add(&op);
    }
    writer.addAliases(uses);
    package.functions.push_back(writer.finish(function.getName()));
    return success();
  } catch (const runtime::Error &error) {
    return emitError(loc) << "cannot package @" << function.getName() << ": "
                          << error.what();
  }
}
