//===- Kernel.cpp - Builds a kernel from tile ops -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Kernel.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::conv;
using tile::Atom;

class Kernel::Symbols {
public:
  Symbols(Kernel &kernel, ArrayRef<Index> position)
      : kernel(kernel), position(position) {}

  AffineExpr convert(const Index &index) {
    if (kernel.isNarrow)
      kernel.addReciprocals(index);
    OpBuilder &builder = kernel.builder;
    return index.toAffine(builder.getContext(), [&](const Atom *variable) {
      const auto *dim = llvm::find(position, Index(variable));
      if (dim != position.end())
        return builder.getAffineDimExpr(dim - position.begin());
      Value value = kernel.getVariable(variable);
      if (!llvm::is_contained(values, value))
        values.push_back(value);
      return builder.getAffineSymbolExpr(llvm::find(values, value) -
                                         values.begin());
    });
  }

  SmallVector<Value> values;

private:
  Kernel &kernel;
  ArrayRef<Index> position;
};

Kernel::Kernel(const Problem &problem, Block &body, const Index &workgroups,
               std::array<Index, 2> grid, int threads, bool isNarrow)
    : problem(problem), body(body), builder(OpBuilder::atBlockEnd(&body)),
      loc(problem.getLoc()), workgroups(workgroups), isNarrow(isNarrow) {
  auto getBlock = [&](gpu::Dimension dimension, const Index &count) -> Index {
    int64_t bound = std::min<int64_t>(count.max(), INT32_MAX);
    if (bound == 1)
      return 0;
    return bind(gpu::BlockIdOp::create(builder, loc, builder.getIndexType(),
                                       dimension, builder.getIndexAttr(bound)),
                bound - 1);
  };
  workgroup = getBlock(gpu::Dimension::x, grid[0]);
  workgroup += getBlock(gpu::Dimension::y, grid[1]) * grid[0];
  isNeeded = grid[1] == 1 ? 0 : workgroups - 1 - workgroup;

  int lanes = problem.target.waveSize, waves = threads / lanes;
  thread =
      bind(gpu::LaneIdOp::create(builder, loc, builder.getIndexAttr(lanes)),
           lanes - 1, /*uniform=*/false);
  if (waves > 1)
    thread += bind(gpu::SubgroupIdOp::create(builder, loc,
                                             builder.getIndexAttr(waves)),
                   waves - 1) *
              lanes;
  start = &body.front();
}

Index Kernel::bind(Value value, int64_t max, bool uniform) {
  Index variable =
      problem.getIndexContext().makeVariable({.max = max, .uniform = uniform});
  variables[variable.getAtom()] = value;
  return variable;
}

Index Kernel::getLocalWorkgroup(const Index &count) {
  int64_t chiplets = problem.target.chiplets;
  if (chiplets == 1 || count.max() <= chiplets || isNeeded != 0)
    return workgroup;
  // Workgroups visit the chiplets in turn. Each gets a run of numbers, which is
  // one longer for the first `extra` of them.
  Index chiplet = workgroup % chiplets, extra = count % chiplets;
  Index isShort = (chiplet + chiplets - extra) / chiplets;
  Index number = chiplet * (count / chiplets + 1) -
                 (chiplet - extra) * isShort + workgroup / chiplets;
  return bind(tile::BoundOp::create(builder, loc, builder.getIndexType(),
                                    materialize(number), workgroup.max()),
              workgroup.max());
}

Value Kernel::addArgument(Argument argument, Type type) {
  for (auto [known, value] : llvm::zip_equal(arguments, body.getArguments()))
    if (known == argument)
      return value;
  // Buffers come first, in the op's order.
  auto rank = [](const Argument &any) { return any.buffer.value_or(INT_MAX); };
  auto *place = llvm::find_if(arguments, [&](const Argument &known) {
    return rank(known) > rank(argument);
  });
  unsigned position = place - arguments.begin();
  arguments.insert(place, argument);
  return body.insertArgument(position, type, loc);
}

const DynamicSize *Kernel::findSize(const Atom *variable) const {
  const auto *size =
      llvm::find_if(problem.dynamicSizes, [&](const DynamicSize &candidate) {
        return candidate.variable == variable;
      });
  return size == problem.dynamicSizes.end() ? nullptr : size;
}

bool Kernel::addReciprocals(const Index &index) {
  bool hasOnlySizes = true;
  for (auto [atom, factor] : index.getTerms()) {
    bool ofLhs = addReciprocals(atom->lhs), ofRhs = addReciprocals(atom->rhs);
    hasOnlySizes &= atom->kind == Atom::Variable ? findSize(atom) != nullptr
                                                 : ofLhs && ofRhs;
    Argument low{.divisor = atom->rhs},
        high{.divisor = atom->rhs, .isHigh = true};
    if (atom->kind == Atom::Product || atom->rhs.isConstant() || !ofRhs ||
        llvm::is_contained(arguments, low))
      continue;
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPoint(start);
    Value divisor = materialize(atom->rhs);
    Value highPart = addArgument(high, builder.getI32Type());
    tile::ReciprocalOp::create(builder, loc, divisor, highPart,
                               addArgument(low, builder.getI32Type()));
  }
  return hasOnlySizes;
}

Value Kernel::getVariable(const Atom *variable) {
  if (Value known = variables.lookup(variable))
    return known;
  OpBuilder entry = OpBuilder::atBlockBegin(&body);
  return variables[variable] = arith::IndexCastUIOp::create(
             entry, loc, builder.getIndexType(),
             addArgument({.size = findSize(variable)}, builder.getI32Type()));
}

Value Kernel::materialize(const Index &index) {
  if (index.isConstant())
    return arith::ConstantIndexOp::create(builder, loc, index.getConstant());
  Symbols symbols(*this, {});
  AffineExpr expr = symbols.convert(index);
  return affine::AffineApplyOp::create(
      builder, loc, AffineMap::get(0, symbols.values.size(), expr),
      symbols.values);
}

Index Kernel::getArgument(Value scalar, int64_t max) {
  Value index = arith::IndexCastUIOp::create(
      builder, loc, builder.getIndexType(),
      addArgument({.scalar = scalar}, builder.getI32Type()));
  return bind(tile::BoundOp::create(builder, loc, index.getType(), index, max),
              max);
}

Value Kernel::getI32(const Index &index) {
  return arith::IndexCastOp::create(builder, loc, builder.getI32Type(),
                                    materialize(index));
}

Value Kernel::getZeroPoint(const Tensor &tensor) {
  APInt constant(32, 0);
  if (tensor.zeroPoint &&
      !matchPattern(tensor.zeroPoint, m_ConstantInt(&constant)))
    return addArgument({.scalar = tensor.zeroPoint}, builder.getI32Type());
  return arith::ConstantIntOp::create(builder, loc, constant.getSExtValue(),
                                      32);
}

Value Kernel::getLds(int64_t byteOffset, Type elementType, int swizzle) {
  return tile::LdsOp::create(builder, loc,
                             builder.getType<tile::BufferType>(elementType),
                             byteOffset, swizzle);
}

SmallVector<Index> Kernel::makePosition(ArrayRef<int64_t> shape) {
  return llvm::map_to_vector(shape, [&](int64_t extent) {
    return extent == 1
               ? Index()
               : problem.getIndexContext().makeVariable({.max = extent - 1});
  });
}

Value Kernel::makeView(Value buffer, ArrayRef<int64_t> shape, Locator locate) {
  SmallVector<Index> position = makePosition(shape);
  Access access = locate(position);
  Symbols symbols(*this, position);
  AffineExpr offset = symbols.convert(access.offset.coalesce());
  SmallVector<AffineExpr> constraints;
  for (const Index &condition : access.conditions)
    if (condition.min() < 0)
      constraints.push_back(symbols.convert(condition.keepSign()));
  if (constraints.empty())
    constraints.push_back(builder.getAffineConstantExpr(0));

  Type element = cast<tile::BufferType>(buffer.getType()).getElementType();
  size_t count = symbols.values.size();
  return tile::ViewOp::create(
      builder, loc,
      builder.getType<tile::ViewType>(VectorType::get(shape, element)), buffer,
      symbols.values,
      AffineMapAttr::get(AffineMap::get(shape.size(), count, offset)),
      IntegerSetAttr::get(
          IntegerSet::get(shape.size(), count, constraints,
                          SmallVector<bool>(constraints.size()))));
}

Value Kernel::makeView(const Tensor &tensor, ArrayRef<int64_t> shape,
                       Locator locate) {
  auto whole = cast<MemRefType>(problem.buffers[tensor.buffer].getType());
  auto base = MemRefType::get({}, whole.getElementType(), AffineMap(),
                              whole.getMemorySpace());
  Value memref = addArgument(
      {.buffer = tensor.buffer},
      whole.hasStaticShape() && whole.getLayout().isIdentity() ? whole : base);
  const Correlation &correlation = problem.correlation;
  bool isInput = tensor.buffer == correlation.image.buffer ||
                 tensor.buffer == correlation.filter.buffer;
  Value buffer = tile::GlobalOp::create(
      builder, loc, builder.getType<tile::BufferType>(tensor.elementType),
      memref, materialize(tensor.byteOffset), tensor.alignment, isInput);
  return makeView(buffer, shape, [&](ArrayRef<Index> position) {
    Access access = locate(position);
    access.conditions.push_back(isNeeded);
    return access;
  });
}

static Value loadView(OpBuilder &builder, Location loc, Value view,
                      Value fill) {
  return tile::LoadOp::create(
      builder, loc, cast<tile::ViewType>(view.getType()).getTile(), view, fill);
}

Value Kernel::load(Value buffer, ArrayRef<int64_t> shape, Locator locate) {
  return loadView(builder, loc, makeView(buffer, shape, locate), Value());
}

Value Kernel::load(const Tensor &tensor, ArrayRef<int64_t> shape,
                   Locator locate) {
  Value fill;
  if (tensor.zeroPoint)
    fill = arith::TruncIOp::create(builder, loc, tensor.elementType,
                                   getZeroPoint(tensor));
  return loadView(builder, loc, makeView(tensor, shape, locate), fill);
}

Tiles Kernel::map(ValueRange inputs, tile::ElementBuilder elementBody) {
  return tile::createMap(builder, loc, inputs, elementBody).getResults();
}

Value Kernel::transform(Value tile, int axis, ArrayRef<double> matrix) {
  Shape shape(getShape(tile));
  shape[axis] = std::ssize(matrix) / shape[axis];
  return tile::TransformOp::create(
      builder, loc,
      cast<VectorType>(tile.getType())
          .cloneWith(shape, getElementTypeOrSelf(tile)),
      tile, axis, matrix);
}

Value Kernel::scale(Value tile, double factor) {
  if (factor == 1)
    return tile;
  int64_t extent = getShape(tile)[0];
  SmallVector<double> diagonal(extent * extent);
  for (int64_t position = 0; position < extent; ++position)
    diagonal[position * (extent + 1)] = factor;
  return transform(tile, 0, diagonal);
}

Value Kernel::retry(Value sums, function_ref<Value()> again) {
  auto op = tile::RetryOp::create(builder, loc, sums.getType(), sums);
  OpBuilder::InsertionGuard guard(builder);
  builder.createBlock(&op.getRegion());
  tile::YieldOp::create(builder, loc, again());
  return op;
}

Value Kernel::sum(Value tile, int axis) {
  int64_t extent = getShape(tile)[axis];
  return extent == 1 ? tile
                     : transform(tile, axis, SmallVector<double>(extent, 1));
}

Value Kernel::contract(
    Value lhs, Value rhs, Value sums, ArrayRef<int64_t> extents,
    function_ref<std::array<SmallVector<Index>, 3>(ArrayRef<Index>)> maps,
    std::optional<int> pairedAxis) {
  SmallVector<Index> point = makePosition(extents);
  Symbols symbols(*this, point);
  SmallVector<AffineMap> converted;
  for (const SmallVector<Index> &position : maps(point))
    converted.push_back(AffineMap::get(
        extents.size(), 0,
        llvm::map_to_vector(
            position, [&](const Index &at) { return symbols.convert(at); }),
        builder.getContext()));
  return tile::ContractOp::create(
      builder, loc, sums.getType(), lhs, rhs, sums, extents,
      builder.getAffineMapArrayAttr(converted),
      pairedAxis ? builder.getI64IntegerAttr(*pairedAxis) : nullptr);
}

Value Kernel::splat(ArrayRef<int64_t> shape, TypedAttr value) {
  return arith::ConstantOp::create(
      builder, loc,
      DenseElementsAttr::get(VectorType::get(shape, value.getType()), value));
}

Tiles Kernel::loop(const LoopParts &parts) {
  // Dynamic extents are checked at the launch to keep indices within 31 bits.
  int64_t most = parts.steps.max();
  if (!problem.dynamicSizes.empty())
    most = std::min<int64_t>(most, INT32_MAX / 2);
  most = std::max<int64_t>(most, 0);
  auto op = tile::LoopOp::create(builder, loc, parts.sums,
                                 materialize(parts.steps), most, parts.stages,
                                 parts.block, parts.unroll, parts.prefetch);
  OpBuilder::InsertionGuard guard(builder);
  auto fill = [&](Region &region, TypeRange takes, int64_t lastStep,
                  function_ref<Tiles(const Index &, ValueRange)> emit) {
    Block *block =
        builder.createBlock(&region, {}, builder.getIndexType(), loc);
    for (Type type : takes)
      block->addArgument(type, loc);
    Tiles tiles =
        emit(bind(block->getArgument(0), std::max<int64_t>(lastStep, 0)),
             block->getArguments().drop_front());
    tile::YieldOp::create(builder, loc, tiles);
    return tiles;
  };
  if (parts.stages) {
    int64_t lastStep = most + parts.stages + parts.prefetch - 1;
    Tiles fetched =
        fill(op.getFetch(), {}, lastStep,
             [&](const Index &step, ValueRange) { return parts.fetch(step); });
    fill(op.getStage(), ValueRange(fetched).getTypes(), lastStep,
         [&](const Index &step, ValueRange tiles) {
           parts.stage(step, tiles);
           return Tiles();
         });
  }
  fill(op.getCompute(), parts.sums, most - 1, parts.compute);
  return op.getResults();
}
