//===- Arithmetic.cpp - Tile arithmetic, element by element ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arithmetic.h"

#include "Contraction.h"
#include "conv/Dialect/Tile/Fragment.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::conv;
using namespace mlir::conv::tile;

/// Calls `body` with each point of `extents`, in row-major order.
static void forEachPoint(ArrayRef<int64_t> extents,
                         function_ref<void(ArrayRef<int64_t>)> body) {
  SmallVector<int64_t> strides = computeStrides(extents);
  for (int64_t number : llvm::seq(computeProduct(extents)))
    body(mlir::delinearize(number, strides));
}

Value ArithmeticEmitter::widen(Element element, Type elementType, Type wide) {
  Value scalar = repacker.getScalar(element, elementType);
  Value &known = widened[scalar];
  if (!known)
    known = convertScalarToDtype(builder, loc, scalar, wide,
                                 /*isUnsignedCast=*/false);
  return known;
}

void ArithmeticEmitter::addProduct(Element lhs, Type lhsType, Element rhs,
                                   Type rhsType, Element &sum, Type wide) {
  if (!lhs.chunk || !rhs.chunk)
    return;
  Value a = widen(lhs, lhsType, wide), b = widen(rhs, rhsType, wide);
  Value c = repacker.getScalar(sum, wide);
  if (wide.isInteger())
    sum = {arith::AddIOp::create(builder, loc, c,
                                 arith::MulIOp::create(builder, loc, a, b))};
  else
    sum = {LLVM::FMulAddOp::create(builder, loc, a, b, c)};
}

/// One instruction's worth of a product, on operands that are given row by row.
void ArithmeticEmitter::multiplyTiles(const Product &product, Type type,
                                      ArrayRef<Element> lhs,
                                      ArrayRef<Element> rhs,
                                      MutableArrayRef<Element> sums,
                                      Type sumType) {
  if (product.unit == Unit::Vector && sums.size() > 1) {
    size_t rows = lhs.size() / product.k;
    for (size_t held : llvm::seq(sums.size()))
      multiplyTiles(product, type,
                    lhs.slice(held % rows * product.k, product.k),
                    rhs.slice(held / rows * product.k, product.k),
                    sums.slice(held, 1), sumType);
  } else if (product.k == 1) {
    addProduct(lhs[0], type, rhs[0], type, sums[0], sumType);
  } else {
    SmallVector<Value> results =
        backend.multiply(product, type, lhs, rhs, sums, repacker);
    for (auto [held, sum] : llvm::enumerate(sums))
      sum = results.size() == 1 ? Element{results[0], static_cast<int>(held)}
                                : Element{results[held]};
  }
}

FailureOr<Registers> ArithmeticEmitter::emit(MmaOp op, const Product &product,
                                             const Registers &lhs,
                                             const Registers &rhs,
                                             Registers sums) {
  Fragment fragment(product, product.n);
  ArrayRef<int64_t> shape = op.getType().getShape();
  std::array types = {cast<VectorType>(op.getLhs().getType()),
                      cast<VectorType>(op.getRhs().getType())};
  int64_t depth = types[Lhs].getDimSize(3), part = fragment.depthPerLane;
  if (fragment.readsLds() || depth % part != 0 ||
      shape[3] != fragment.getSumsPerLane() ||
      types[Lhs].getDimSize(2) != fragment.rowsPerLane[Lhs] ||
      types[Rhs].getDimSize(2) != fragment.rowsPerLane[Rhs])
    return op.emitOpError("has tiles that do not fit its product instruction");

  auto gather = [&](const Registers &operand, Side side, int64_t tile,
                    int64_t step) {
    SmallVector<Element> elements;
    int64_t rows = fragment.rowsPerLane[side];
    for (int64_t row : llvm::seq(rows))
      llvm::append_range(
          elements,
          operand.slice((tile * rows + row) * depth + step * part, part));
    return elements;
  };
  // The depth is outermost, so that no instruction waits for the one before.
  forEachPoint({depth / part, shape[0], shape[1], shape[2]}, [&](auto point) {
    int64_t lhsTile = point[1] * shape[1] + point[2];
    int64_t rhsTile = point[1] * shape[2] + point[3];
    multiplyTiles(
        product, lhs.elementType, gather(lhs, Lhs, lhsTile, point[0]),
        gather(rhs, Rhs, rhsTile, point[0]),
        MutableArrayRef(sums.elements)
            .slice((lhsTile * shape[2] + point[3]) * shape[3], shape[3]),
        sums.elementType);
  });
  return sums;
}

FailureOr<Registers> ArithmeticEmitter::emit(MmaOp op, const Product &product,
                                             const View &lhs, const View &rhs,
                                             Registers sums) {
  ArrayRef<int64_t> shape = op.getType().getShape();
  int64_t depth = lhs.getType().getDimSize(3);
  bool fits = product.unit == Unit::WGMMA && depth % product.k == 0 &&
              shape[3] * 2 == rhs.getType().getDimSize(2);
  forEachPoint({depth / product.k, shape[0], shape[1], shape[2]}, [&](auto at) {
    if (!fits)
      return;
    int64_t first = ((at[1] * shape[1] + at[2]) * shape[2] + at[3]) * shape[3];
    SmallVector<Value> scalars =
        llvm::map_to_vector(sums.slice(first, shape[3]), [&](Element sum) {
          return repacker.getScalar(sum, sums.elementType);
        });
    FailureOr<SmallVector<Value>> results = backend.multiplyFromLds(
        product, {&lhs, &rhs},
        {SmallVector<Index>{at[1], at[2], 0, at[0] * product.k},
         SmallVector<Index>{at[1], at[3], 0, at[0] * product.k}},
        scalars);
    fits = succeeded(results);
    if (fits)
      for (auto [held, result] : llvm::enumerate(*results))
        sums.elements[first + held] = {result};
  });
  if (!fits)
    return op.emitOpError("has views that its product instruction cannot read");
  return sums;
}

Value ArithmeticEmitter::widenPair(const Registers &tile, int64_t first,
                                   int64_t second) {
  Type f32 = builder.getF32Type();
  std::array pair{tile.elements[first], tile.elements[second]};
  if (tile.elementType != f32)
    for (Element &element : pair)
      element = {widen(element, tile.elementType, f32)};
  return repacker.pack(pair, f32, VectorType::get(2, f32));
}

Registers ArithmeticEmitter::emit(ContractOp op, const Target &target,
                                  const Registers &lhs, const Registers &rhs,
                                  Registers sums) {
  const Product *dot = findF16Dot(target);
  Contraction contraction(op, lhs, rhs);
  std::optional<size_t> axis;
  if (dot && lhs.elementType.isF16() && rhs.elementType.isF16() &&
      sums.elementType.isF32())
    axis = op.getPaired();
  bool isDot = axis.has_value();
  if (!isDot && sums.elementType.isF32() &&
      packsProducts(target, lhs.elementType))
    axis = contraction.findPackedAxis();

  for (auto [term, next] : contraction.pairUp(axis, /*shareSums=*/isDot)) {
    Element left = lhs.elements[term.lhs], right = rhs.elements[term.rhs];
    Element &sum = sums.elements[term.sum];
    if (!next) {
      addProduct(left, lhs.elementType, right, rhs.elementType, sum,
                 sums.elementType);
    } else if (isDot) {
      multiplyTiles(*dot, lhs.elementType, {left, lhs.elements[next->lhs]},
                    {right, rhs.elements[next->rhs]}, sum, sums.elementType);
    } else {
      Value a = widenPair(lhs, term.lhs, next->lhs);
      Value b = widenPair(rhs, term.rhs, next->rhs);
      Value c = widenPair(sums, term.sum, next->sum);
      sum = {LLVM::FMulAddOp::create(builder, loc, a, b, c)};
      sums.elements[next->sum] = {sum.chunk, 1};
    }
  }
  return sums;
}

Registers ArithmeticEmitter::emit(TransformOp op, const Registers &source) {
  ArrayRef<int64_t> shape = op.getSource().getType().getShape();
  int64_t columns = shape[op.getAxis()];
  int64_t rows = op.getType().getDimSize(op.getAxis());
  int64_t inner = computeStrides(shape)[op.getAxis()];
  // Pairs of f16 are one instruction's operands.
  int width = source.elementType.isF16() && inner % 2 == 0 ? 2 : 1;
  Type type = width == 1 ? source.elementType
                         : VectorType::get(width, source.elementType);
  auto add = [&](Value sum, Value term, double factor) -> Value {
    if (type.isInteger()) {
      Value base = sum ? sum : repacker.getScalar({}, type);
      if (factor < 0)
        return arith::SubIOp::create(builder, loc, base, term);
      return arith::AddIOp::create(builder, loc, base, term);
    }
    if (factor == 1)
      return sum ? arith::AddFOp::create(builder, loc, sum, term) : term;
    if (sum && factor == -1)
      return arith::SubFOp::create(builder, loc, sum, term);
    TypedAttr constant = builder.getFloatAttr(source.elementType, factor);
    if (width > 1)
      constant = DenseElementsAttr::get(cast<ShapedType>(type), constant);
    Value scale = arith::ConstantOp::create(builder, loc, constant);
    if (sum)
      return LLVM::FMulAddOp::create(builder, loc, term, scale, sum);
    return arith::MulFOp::create(builder, loc, term, scale);
  };

  Registers result = Registers::getZeros(op.getType());
  for (int64_t place = 0; place < std::ssize(result.elements); place += width) {
    ArrayRef<double> factors =
        op.getMatrix().slice(place / inner % rows * columns, columns);
    int64_t first = place / inner / rows * columns * inner + place % inner;
    // A term with a factor of one starts the sum for free.
    auto order = llvm::to_vector(llvm::seq(columns));
    llvm::stable_sort(order, [&](int64_t a, int64_t b) {
      return (factors[a] == 1) > (factors[b] == 1);
    });
    Value sum;
    for (int64_t column : order) {
      ArrayRef<Element> term = source.slice(first + column * inner, width);
      if (factors[column] != 0 && (term.front().chunk || term.back().chunk))
        sum = add(sum,
                  width == 1 ? repacker.getScalar(term[0], type)
                             : repacker.pack(term, source.elementType, type),
                  factors[column]);
    }
    result.assign(place, width, sum);
  }
  return result;
}

SmallVector<Registers>
ArithmeticEmitter::emit(MapOp op, ArrayRef<const Registers *> inputs,
                        IRMapping &scalars) {
  SmallVector<Registers> results;
  for (Type type : op.getResultTypes())
    results.push_back(Registers::getZeros(cast<VectorType>(type)));
  if (results.empty())
    return results;
  Block &body = op.getRegion().front();
  for (size_t place : llvm::seq(results[0].elements.size())) {
    for (auto [argument, input] : llvm::zip_equal(body.getArguments(), inputs))
      scalars.map(argument, repacker.getScalar(input->elements[place],
                                               input->elementType));
    for (Operation &scalar : body.without_terminator())
      builder.clone(scalar, scalars);
    for (auto [result, value] :
         llvm::zip_equal(results, body.back().getOperands()))
      result.elements[place] = {scalars.lookupOrDefault(value)};
  }
  return results;
}

Value ArithmeticEmitter::emitIsNotFinite(const Registers &tile) {
  // Zero times anything finite is zero, and times anything else NaN.
  Value zero = repacker.getScalar({}, tile.elementType), sum = zero;
  for (Element element : tile.elements)
    sum = LLVM::FMulAddOp::create(
        builder, loc, repacker.getScalar(element, tile.elementType), zero, sum);
  return arith::CmpFOp::create(builder, loc, arith::CmpFPredicate::UNO, sum,
                               sum);
}

Registers ArithmeticEmitter::emit(AwaitOp, Registers sums) {
  for (Element &sum : sums.elements)
    sum = {backend.pin(repacker.getScalar(sum, sums.elementType))};
  return sums;
}
