//===- HostValues.cpp - Host code as launch-time expressions --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "HostValues.h"

#include "conv/Runtime/Error.h"

using namespace mlir;
using namespace mlir::conv;
using runtime::Expression;
using enum Expression::Kind;

/// An expression is a tree, so a value that is reused doubles at each step.
static constexpr size_t maxExpressionNodes = 4096;

static size_t countNodes(const Expression &value) {
  size_t count = 1;
  for (const Expression &operand : value.operands)
    count += countNodes(operand);
  return count;
}

static bool isSame(const Expression &left, const Expression &right) {
  return left.kind == right.kind && left.value == right.value &&
         std::ranges::equal(left.operands, right.operands, isSame);
}

Expression conv::combine(Expression::Kind kind, Expression left,
                         Expression right) {
  auto is = [](const Expression &value, int64_t constant) {
    return value.isConstant() && value.value == constant;
  };
  if (left.isConstant() && right.isConstant())
    return Expression(kind, left, right).evaluate();
  if (kind == Subtract && right.isConstant())
    return combine(Add, std::move(left), combine(Subtract, 0, right));
  if (left.isConstant() && (kind == Add || kind == Multiply))
    std::swap(left, right);
  bool scales = kind == Multiply || kind == FloorDivide || kind == CeilDivide;
  if ((scales && is(right, 1)) || (kind == Add && is(right, 0)) ||
      ((kind == Min || kind == Max) && isSame(left, right)))
    return left;
  if ((kind == Multiply && is(right, 0)) ||
      (kind == Subtract && isSame(left, right)))
    return 0;
  if (kind == left.kind && (kind == Add || kind == Multiply) &&
      right.isConstant() && left.operands[1].isConstant())
    return combine(kind, left.operands[0],
                   combine(kind, left.operands[1], right));
  return {kind, std::move(left), std::move(right)};
}

static Expression isAtLeast(const Expression &left, const Expression &right) {
  return combine(
      Max, combine(Min, combine(Add, combine(Subtract, left, right), 1), 1), 0);
}

static Expression negate(const Expression &condition) {
  return combine(Subtract, 1, condition);
}

/// The operands of an unsigned predicate must not be negative.
static Expression compare(arith::CmpIPredicate predicate,
                          const Expression &left, const Expression &right) {
  using enum arith::CmpIPredicate;
  switch (predicate) {
  case eq:
    return combine(Min, isAtLeast(left, right), isAtLeast(right, left));
  case ne:
    return negate(compare(eq, left, right));
  case sge:
  case uge:
    return isAtLeast(left, right);
  case sle:
  case ule:
    return isAtLeast(right, left);
  case slt:
  case ult:
    return negate(isAtLeast(left, right));
  case sgt:
  case ugt:
    return negate(isAtLeast(right, left));
  }
  llvm_unreachable("unknown predicate");
}

/// The quotient rounded toward zero.
static Expression truncateDivide(const Expression &left,
                                 const Expression &right) {
  return combine(Add, combine(FloorDivide, combine(Max, left, 0), right),
                 combine(CeilDivide, combine(Min, left, 0), right));
}

static Expression convert(AffineExpr expr, unsigned numDims,
                          ArrayRef<Expression> operands) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return constant.getValue();
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return operands[dim.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return operands[numDims + symbol.getPosition()];
  // In the order of AffineExprKind.
  static constexpr Expression::Kind kinds[] = {Add, Multiply, Modulo,
                                               FloorDivide, CeilDivide};
  auto binary = cast<AffineBinaryOpExpr>(expr);
  return combine(kinds[static_cast<int>(expr.getKind())],
                 convert(binary.getLHS(), numDims, operands),
                 convert(binary.getRHS(), numDims, operands));
}

static Expression reduce(Expression::Kind kind, AffineMap map,
                         ArrayRef<Expression> operands) {
  Expression result = convert(map.getResult(0), map.getNumDims(), operands);
  for (AffineExpr expr : map.getResults().drop_front())
    result = combine(kind, result, convert(expr, map.getNumDims(), operands));
  return result;
}

static std::optional<Expression> compute(Operation *op,
                                         ArrayRef<Expression> in) {
  using namespace arith;
  using Result = std::optional<Expression>;
  auto as = [&](Expression::Kind kind) {
    return [=](Operation *) { return combine(kind, in[0], in[1]); };
  };
  if (op->getResult(0).getType().isInteger(1))
    return TypeSwitch<Operation *, Result>(op)
        .Case([&](CmpIOp cmp) {
          return compare(cmp.getPredicate(), in[0], in[1]);
        })
        .Case<AndIOp>(as(Min))
        .Case<OrIOp>(as(Max))
        .Case([&](XOrIOp) { return compare(CmpIPredicate::ne, in[0], in[1]); })
        .Default(std::nullopt);
  return TypeSwitch<Operation *, Result>(op)
      .Case<AddIOp>(as(Add))
      .Case<SubIOp>(as(Subtract))
      .Case<MulIOp>(as(Multiply))
      .Case<FloorDivSIOp, DivUIOp>(as(FloorDivide))
      .Case<CeilDivSIOp, CeilDivUIOp>(as(CeilDivide))
      .Case<RemUIOp>(as(Modulo))
      .Case<MinSIOp, MinUIOp>(as(Min))
      .Case<MaxSIOp, MaxUIOp>(as(Max))
      .Case([&](DivSIOp) { return truncateDivide(in[0], in[1]); })
      .Case([&](RemSIOp) {
        return combine(Subtract, in[0],
                       combine(Multiply, truncateDivide(in[0], in[1]), in[1]));
      })
      .Case([&](SelectOp) {
        return combine(
            Add, in[2],
            combine(Multiply, in[0], combine(Subtract, in[1], in[2])));
      })
      // The runtime refuses an argument that does not fit in 32 bits.
      .Case<IndexCastOp, IndexCastUIOp, ExtSIOp, ExtUIOp, TruncIOp>(
          [&](Operation *) -> Result {
            auto isNarrow = [](Type type) {
              return type.isInteger() && type.getIntOrFloatBitWidth() < 32;
            };
            Type from = op->getOperand(0).getType();
            if (isNarrow(op->getResult(0).getType()) ||
                (isNarrow(from) &&
                 isa<ExtUIOp, IndexCastUIOp>(op) != from.isInteger(1)))
              return std::nullopt;
            return in[0];
          })
      .Case<affine::AffineApplyOp, affine::AffineMinOp>(
          [&](auto apply) { return reduce(Min, apply.getAffineMap(), in); })
      .Case([&](affine::AffineMaxOp max) {
        return reduce(Max, max.getMap(), in);
      })
      .Default(std::nullopt);
}

/// Whether `op` reads its operands as unsigned i32. Those of other types are
/// sizes, which are not negative.
static bool takesUnsignedI32(Operation *op) {
  using namespace arith;
  auto comparison = dyn_cast<CmpIOp>(op);
  return (isa<CeilDivUIOp, DivUIOp, ExtUIOp, IndexCastUIOp, MaxUIOp, MinUIOp,
              RemUIOp>(op) ||
          (comparison && comparison.getPredicate() >= CmpIPredicate::ult)) &&
         op->getOperand(0).getType().isInteger(32);
}

int64_t conv::getElementBytes(MemRefType type) {
  uint64_t bytes = DataLayout().getTypeSize(type.getElementType());
  return static_cast<int64_t>(llvm::bit_ceil(bytes));
}

View View::getDense(Value root, std::vector<Expression> sizes) {
  std::vector<Expression> strides(sizes.size(), 1);
  for (size_t axis = sizes.size(); axis-- > 1;)
    strides[axis - 1] = combine(Multiply, strides[axis], sizes[axis]);
  return {
      .root = root, .sizes = std::move(sizes), .strides = std::move(strides)};
}

Expression View::getSpanBytes() const {
  auto type = cast<MemRefType>(root.getType());
  Expression elements = 1;
  if (type.getLayout().isIdentity()) {
    for (const Expression &size : sizes)
      elements = combine(Multiply, elements, size);
  } else {
    Expression isOccupied = 1;
    for (auto [size, stride] : llvm::zip_equal(sizes, strides)) {
      elements = combine(Add, elements,
                         combine(Multiply, combine(Add, size, -1), stride));
      isOccupied = combine(Min, isOccupied, size);
    }
    elements = combine(Multiply, combine(Add, elements, offset), isOccupied);
  }
  return combine(Multiply, elements, getElementBytes(type));
}

void HostValues::bind(Value integer, Expression value) {
  if (countNodes(value) > maxExpressionNodes)
    runtime::fail("a size is computed in more than ", maxExpressionNodes,
                  " steps");
  if (value.isConstant() && value.value >= 0)
    notNegative.insert(integer);
  integers[integer] = std::move(value);
}

void HostValues::bind(Value buffer, View view) {
  views[buffer] = std::move(view);
}

const Expression *HostValues::getInteger(Value value) const {
  auto found = integers.find(value);
  return found == integers.end() ? nullptr : &found->second;
}

const View *HostValues::getView(Value value) const {
  auto found = views.find(value);
  return found == views.end() ? nullptr : &found->second;
}

std::optional<std::vector<Expression>>
HostValues::getIntegers(ArrayRef<OpFoldResult> values) const {
  std::vector<Expression> results;
  for (OpFoldResult value : values) {
    if (isa<Attribute>(value))
      results.emplace_back(*getConstantIntValue(value));
    else if (const Expression *known = getInteger(cast<Value>(value)))
      results.push_back(*known);
    else
      return std::nullopt;
  }
  return results;
}

/// torch-mlir tests each size of a reshape for -1, which would else double the
/// expression at each step. Returns whether it has bound the result.
bool HostValues::evaluateBySign(Operation *op, ArrayRef<Expression> operands) {
  using namespace arith;
  auto isKnown = [&](Value value) { return notNegative.contains(value); };
  Value result = op->getResult(0);
  if (isa<SelectOp>(op) && operands[0].isConstant()) {
    unsigned picked = operands[0].value != 0 ? 1 : 2;
    if (isKnown(op->getOperand(picked)))
      notNegative.insert(result);
    bind(result, operands[picked]);
    return true;
  }
  if (!llvm::all_of(op->getOperands(), isKnown))
    return false;
  if (isa<AddIOp, MulIOp, DivSIOp, FloorDivSIOp, IndexCastOp, MaxSIOp, MinSIOp,
          SelectOp>(op))
    notNegative.insert(result);
  auto comparison = dyn_cast<CmpIOp>(op);
  if (comparison && comparison.getPredicate() == CmpIPredicate::slt &&
      isSame(operands[1], 0))
    bind(result, 0);
  else if (isa<DivSIOp>(op))
    bind(result, combine(FloorDivide, operands[0], operands[1]));
  return integers.contains(result);
}

void HostValues::evaluateArithmetic(Operation *op) {
  if (op->getNumResults() != 1 || !op->getResult(0).getType().isIntOrIndex())
    return;
  if (APInt value; matchPattern(op, m_ConstantInt(&value))) {
    if (value.getBitWidth() <= 64)
      bind(op->getResult(0), value.getBitWidth() == 1 ? value.getBoolValue()
                                                      : value.getSExtValue());
    return;
  }
  auto operands = getIntegers(SmallVector<OpFoldResult>(op->getOperands()));
  if (!operands || evaluateBySign(op, *operands))
    return;
  // Wraps `value` into the 2^32 numbers that start at `least`.
  auto wrap = [](const Expression &value, int64_t least) {
    return combine(
        Add, combine(Modulo, combine(Add, value, -least), int64_t{1} << 32),
        least);
  };
  if (takesUnsignedI32(op))
    for (Expression &operand : *operands)
      operand = wrap(operand, 0);
  std::optional<Expression> result = compute(op, *operands);
  if (result && takesUnsignedI32(op) &&
      op->getResult(0).getType().isInteger(32))
    result = wrap(*result, INT32_MIN);
  if (result)
    bind(op->getResult(0), *result);
}

void HostValues::evaluateMemRef(Operation *op) {
  if (isa<memref::AllocOp, gpu::AllocOp>(op)) {
    auto buffer = cast<TypedValue<MemRefType>>(op->getResult(0));
    auto dynamic = llvm::filter_to_vector(
        op->getOperands(), [](Value size) { return size.getType().isIndex(); });
    if (!buffer.getType().getLayout().isIdentity())
      return;
    if (auto sizes = getIntegers(getMixedValues(buffer.getType().getShape(),
                                                dynamic, op->getContext())))
      bind(buffer, View::getDense(buffer, *sizes));
    return;
  }
  if (auto global = dyn_cast<memref::GetGlobalOp>(op)) {
    ArrayRef<int64_t> shape = global.getType().getShape();
    return bind(global, View::getDense(global, {shape.begin(), shape.end()}));
  }
  const View *known =
      op->getNumOperands() ? getView(op->getOperand(0)) : nullptr;
  if (!known)
    return;
  View source = *known;
  TypeSwitch<Operation *>(op)
      .Case<memref::CastOp, memref::AssumeAlignmentOp,
            memref::MemorySpaceCastOp>(
          [&](auto cast) { bind(cast.getResult(), source); })
      .Case([&](memref::DimOp dim) {
        std::optional<int64_t> axis = dim.getConstantIndex();
        notNegative.insert(dim);
        if (axis && static_cast<uint64_t>(*axis) < source.sizes.size())
          bind(dim, source.sizes[*axis]);
      })
      .Case([&](memref::ExtractStridedMetadataOp parts) {
        bind(parts.getBaseBuffer(), View{source.root, source.baseBytes});
        bind(parts.getOffset(), source.offset);
        for (size_t axis = 0; axis < source.sizes.size(); ++axis) {
          bind(parts.getSizes()[axis], source.sizes[axis]);
          bind(parts.getStrides()[axis], source.strides[axis]);
        }
      })
      .Case([&](memref::ReinterpretCastOp cast) {
        auto offset = getIntegers(cast.getMixedOffsets());
        auto sizes = getIntegers(cast.getMixedSizes());
        auto strides = getIntegers(cast.getMixedStrides());
        if (offset && sizes && strides)
          bind(cast.getResult(), View{source.root, source.baseBytes,
                                      offset->front(), *sizes, *strides});
      })
      .Case([&](memref::ViewOp view) {
        const Expression *shift = getInteger(view.getByteShift());
        auto sizes = getIntegers(getMixedValues(
            view.getType().getShape(), view.getSizes(), view.getContext()));
        if (!shift || !sizes)
          return;
        View shifted = View::getDense(source.root, *sizes);
        shifted.baseBytes = combine(Add, source.baseBytes, *shift);
        bind(view.getResult(), shifted);
      });
}

void HostValues::evaluate(Operation *op) {
  if (isa<gpu::AllocOp>(op) ||
      isa_and_present<memref::MemRefDialect>(op->getDialect()))
    evaluateMemRef(op);
  else
    evaluateArithmetic(op);
}
