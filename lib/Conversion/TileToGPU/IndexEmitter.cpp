//===- IndexEmitter.cpp - Indices to hoisted arithmetic -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "IndexEmitter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace mlir::conv::tile;

Index IndexEmitter::bind(Value value, int64_t min, int64_t max, bool uniform) {
  if (min == max)
    return min;
  Index variable =
      context.makeVariable({.min = min,
                            .max = std::max(min, max),
                            .uniform = uniform,
                            .depth = static_cast<unsigned>(scopes.size() - 1)});
  variables[variable.getAtom()] = value;
  return variable;
}

void IndexEmitter::addReciprocal(const Index &divisor, Value high, Value low) {
  ImplicitLocOpBuilder b(loc, builder);
  IntegerType i32 = b.getI32Type();
  Value below = arith::MaxSIOp::create(b, emit(divisor - 1, i32), emit(0, i32));
  Value zeros = LLVM::CountLeadingZerosOp::create(b, i32, below,
                                                  /*is_zero_poison=*/false);
  Value shift = arith::SubIOp::create(b, emit(32, i32), zeros);
  Value whole = arith::OrIOp::create(
      b, arith::ShLIOp::create(b, high, shift),
      arith::ShRUIOp::create(b, low,
                             arith::SubIOp::create(b, zeros, emit(1, i32))));
  reciprocals[divisor] = {shift, arith::AddIOp::create(b, whole, emit(1, i32))};
}

void IndexEmitter::enter(Operation *loop) {
  scopes.back().innerLoop = loop;
  scopes.emplace_back();
}

void IndexEmitter::hoistTo(unsigned depth) {
  if (depth + 1 < scopes.size())
    builder.setInsertionPoint(scopes[depth].innerLoop);
}

IntegerType IndexEmitter::getType(const Index &index) const {
  bool fits = llvm::isInt<32>(index.min()) && llvm::isInt<32>(index.max());
  return builder.getIntegerType(narrow || fits ? 32 : 64);
}

Value IndexEmitter::getConstant(int64_t value, Type type) {
  return emit(value, cast<IntegerType>(type));
}

Value IndexEmitter::convert(Value value, IntegerType type, bool isSigned) {
  if (value.getType() == type)
    return value;
  if (type.getWidth() == 32)
    return arith::TruncIOp::create(builder, loc, type, value);
  if (isSigned)
    return arith::ExtSIOp::create(builder, loc, type, value);
  return arith::ExtUIOp::create(builder, loc, type, value);
}

Value IndexEmitter::emit(const Index &index, IntegerType type) {
  Scope &scope = scopes[index.getDepth()];
  auto &known = type.getWidth() == 32 ? scope.narrow : scope.wide;
  if (auto found = known.find(index); found != known.end())
    return found->second;
  OpBuilder::InsertionGuard guard(builder);
  hoistTo(index.getDepth());
  Value value = build(index, type);
  return known[index] = value;
}

Value IndexEmitter::build(const Index &index, IntegerType type) {
  if (index.isConstant())
    return arith::ConstantIntOp::create(
        builder, loc, type,
        llvm::SignExtend64(index.getConstant(), type.getWidth()));
  if (const Atom *atom = index.getAtom())
    return buildAtom(atom, type);

  // Add the constant last, so that it can be an instruction's offset, and
  // before it the part that changes most often. Uniform terms are summed apart.
  auto rank = [](Index::Term term) {
    return std::pair(term.atom->depth, term.atom->uniform);
  };
  Index last = index.getConstant();
  if (last == 0) {
    auto top = rank(*llvm::max_element(
        index.getTerms(), [&](auto a, auto b) { return rank(a) < rank(b); }));
    last = index.filter([&](Index::Term term) { return rank(term) == top; });
  }
  auto [atom, factor] = index.getTerms().back();
  if (last == index)
    last = Index(atom) * factor;
  if (last == index) {
    Value lhs = emit(Index(atom), type);
    return arith::MulIOp::create(builder, loc, lhs, emit(factor, type));
  }
  Value lhs = emit(index - last, type);
  return arith::AddIOp::create(builder, loc, lhs, emit(last, type));
}

/// A factor and a shift that divide each of 0 to `max` by `divisor` within 32
/// bits. GPUs multiply such numbers four times as fast as they find high words.
static std::optional<std::pair<int64_t, int>> findReciprocal(int64_t max,
                                                             int64_t divisor) {
  for (int shift = 1; shift < 32 && llvm::isUInt<24>(max); ++shift) {
    int64_t one = int64_t{1} << shift,
            factor = llvm::divideCeilSigned(one, divisor);
    if (!llvm::isUInt<32>(factor * max) || llvm::isPowerOf2_64(divisor))
      break;
    if ((factor * divisor - one) * max < one)
      return std::pair(factor, shift);
  }
  return std::nullopt;
}

Value IndexEmitter::divide(const Atom *atom, Value dividend) {
  ImplicitLocOpBuilder b(loc, builder);
  auto type = cast<IntegerType>(dividend.getType());
  if (atom->rhs.isConstant() && atom->lhs.min() >= 0)
    if (auto small = findReciprocal(atom->lhs.max(), atom->rhs.getConstant()))
      return arith::ShRUIOp::create(
          b, arith::MulIOp::create(b, dividend, emit(small->first, type)),
          emit(small->second, type));
  if (auto found = reciprocals.find(atom->rhs);
      found != reciprocals.end() && type.getWidth() == 32) {
    auto [shift, factor] = found->second;
    Value twice = arith::AddIOp::create(b, dividend, dividend);
    return arith::ShRUIOp::create(
        b, arith::MulUIExtendedOp::create(b, twice, factor).getHigh(), shift);
  }
  // An empty tensor makes a divisor zero, and masks whatever comes of it.
  Value divisor = emit(atom->rhs, type);
  if (atom->rhs.min() <= 0)
    divisor = arith::MaxSIOp::create(b, divisor, emit(1, type));
  return arith::DivUIOp::create(b, dividend, divisor);
}

Value IndexEmitter::buildAtom(const Atom *atom, IntegerType type) {
  if (atom->kind == Atom::Variable)
    return convert(variables.lookup(atom), type, atom->min < 0);
  IntegerType own = type;
  if (atom->kind != Atom::Product) {
    own = getType(atom->rhs).getWidth() == 64 ? getType(atom->rhs)
                                              : getType(atom->lhs);
    if (own != type)
      return convert(emit(Index(atom), own), type, atom->min < 0);
  }
  Value lhs = emit(atom->lhs, own), rhs = emit(atom->rhs, own);
  if (atom->kind == Atom::Product)
    return arith::MulIOp::create(builder, loc, lhs, rhs);
  if (atom->kind == Atom::Remainder && atom->rhs.isConstant() &&
      llvm::isPowerOf2_64(atom->rhs.getConstant()))
    return arith::AndIOp::create(builder, loc, lhs, emit(atom->rhs - 1, own));

  Value quotient;
  if (atom->lhs.min() >= 0) {
    quotient = divide(atom, lhs);
  } else {
    // Complementing a negative dividend, and then the quotient, rounds down.
    Value sign = arith::ShRSIOp::create(builder, loc, lhs,
                                        emit(own.getWidth() - 1, own));
    quotient = arith::XOrIOp::create(
        builder, loc,
        divide(atom, arith::XOrIOp::create(builder, loc, lhs, sign)), sign);
  }
  if (atom->kind == Atom::Quotient)
    return quotient;
  if (auto division = quotient.getDefiningOp<arith::DivUIOp>())
    return arith::RemUIOp::create(builder, loc, lhs, division.getRhs());
  return arith::SubIOp::create(
      builder, loc, lhs, arith::MulIOp::create(builder, loc, quotient, rhs));
}

/// Emits `0 <= value < limit`, or with a limit of zero `0 <= value`.
Value IndexEmitter::emitCheck(const Index &value, const Index &limit) {
  unsigned depth = std::max(value.getDepth(), limit.getDepth());
  auto &checks = scopes[depth].checks;
  for (auto &[key, check] : llvm::make_range(checks.equal_range(value)))
    if (check.first == limit)
      return check.second;

  OpBuilder::InsertionGuard guard(builder);
  hoistTo(depth);
  IntegerType type =
      getType(limit).getWidth() == 64 ? getType(limit) : getType(value);
  auto predicate = arith::CmpIPredicate::ult;
  Index lhs = value, rhs = limit;
  if (limit == 0) {
    // Comparing the fixed part with the changing one saves an add in the loop.
    predicate = arith::CmpIPredicate::sge;
    lhs = value.filter([&](Index::Term term) { return !term.atom->uniform; });
    rhs = lhs - value;
    if (getType(lhs) != type || getType(rhs) != type)
      type = builder.getI64Type();
  }
  Value left = emit(lhs, type);
  Value check =
      arith::CmpIOp::create(builder, loc, predicate, left, emit(rhs, type));
  checks.emplace(value, std::pair(limit, check));
  return check;
}

Value IndexEmitter::emitAll(ArrayRef<Index> conditions) {
  SmallVector<Index> sorted(conditions);
  llvm::stable_sort(sorted, [](const Index &a, const Index &b) {
    return a.getDepth() < b.getDepth();
  });
  Value all;
  while (!sorted.empty()) {
    Index value = sorted.front(), limit = 0;
    sorted.erase(sorted.begin());
    // Two sides of one range are a single unsigned comparison.
    auto *other = llvm::find_if(sorted, [&](const Index &candidate) {
      Index width = candidate + value;
      return width.isUniform() && width.getDepth() == 0 && width.min() >= -1 &&
             width.max() >= 0 &&
             width.getTerms().size() < value.getTerms().size();
    });
    if (other != sorted.end()) {
      limit = *other + value + 1;
      sorted.erase(other);
    }
    Value check = emitCheck(value, limit);
    if (all) {
      Value &both = scopes[value.getDepth()].conjunctions[{all, check}];
      OpBuilder::InsertionGuard guard(builder);
      hoistTo(value.getDepth());
      if (!both)
        both = arith::AndIOp::create(builder, loc, all, check);
      check = both;
    }
    all = check;
  }
  return all;
}
