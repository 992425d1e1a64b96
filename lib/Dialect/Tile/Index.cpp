//===- Index.cpp - Integer expressions with known ranges ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "conv/Dialect/Tile/Index.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

using namespace mlir;
using namespace mlir::conv::tile;
using llvm::divideFloorSigned;

/// Ranges stop here, so that products of dynamic extents cannot overflow.
static constexpr int64_t kUnbounded = int64_t{1} << 62;

static int64_t saturate(__int128 value) {
  return static_cast<int64_t>(
      std::clamp<__int128>(value, -kUnbounded, kUnbounded));
}

static int64_t times(int64_t lhs, int64_t rhs) {
  return saturate(static_cast<__int128>(lhs) * rhs);
}

static IndexContext &getContext(const Index &lhs, const Index &rhs) {
  return *(lhs.isConstant() ? rhs : lhs).getTerms().front().atom->context;
}

size_t Index::Hash::operator()(const Index &index) const {
  auto hash = static_cast<size_t>(index.constant);
  for (auto [atom, factor] : index.terms)
    hash = (hash * 1000003 + atom->id) * 8191 + static_cast<size_t>(factor);
  return hash;
}

const Atom *Index::getAtom() const {
  bool isAtom = terms.size() == 1 && terms[0].factor == 1 && constant == 0;
  return isAtom ? terms[0].atom : nullptr;
}

int64_t Index::min() const {
  __int128 sum = constant;
  for (auto [atom, factor] : terms)
    sum += times(factor, factor > 0 ? atom->min : atom->max);
  return saturate(sum);
}

int64_t Index::max() const {
  __int128 sum = constant;
  for (auto [atom, factor] : terms)
    sum += times(factor, factor > 0 ? atom->max : atom->min);
  return saturate(sum);
}

bool Index::isNonNegative() const {
  Index least = *this;
  for (auto [atom, factor] : terms)
    if (atom->kind == Atom::Remainder && factor < 0 && !atom->rhs.isConstant())
      least += (atom->rhs - 1 - Index(atom)).scale(factor);
  return min() >= 0 || least.min() >= 0;
}

int64_t Index::sumTypical() const {
  __int128 sum = constant;
  for (auto [atom, factor] : terms)
    sum += times(factor, atom->typical);
  return saturate(sum);
}

int64_t Index::getDivisor() const {
  int64_t divisor = std::abs(constant);
  for (const Term &term : terms)
    divisor = std::gcd(divisor, term.factor);
  return divisor;
}

bool Index::isUniform() const {
  return llvm::all_of(terms, [](Term term) { return term.atom->uniform; });
}

unsigned Index::getDepth() const {
  unsigned depth = 0;
  for (const Term &term : terms)
    depth = std::max(depth, term.atom->depth);
  return depth;
}

unsigned Index::countAtoms() const {
  unsigned count = 0;
  for (const Term &term : terms)
    count += 1 + term.atom->lhs.countAtoms() + term.atom->rhs.countAtoms();
  return count;
}

Index Index::filter(function_ref<bool(const Term &)> keep) const {
  Index kept;
  llvm::copy_if(terms, std::back_inserter(kept.terms), keep);
  return kept;
}

Index Index::scale(int64_t factor) const {
  if (factor == 0 || isConstant())
    return times(constant, factor);
  Index scaled = *this;
  scaled.constant = times(constant, factor);
  for (Term &term : scaled.terms)
    term.factor = times(term.factor, factor);
  return scaled;
}

Index Index::divideTerms(int64_t divisor) const {
  Index divided = *this;
  divided.constant = 0;
  for (Term &term : divided.terms)
    term.factor /= divisor;
  return divided;
}

/// A value as `high * base + low`, with `low` in [0, base).
struct Index::Digits {
  Index high;
  int64_t base;
  Index low;
};

/// Finds the greatest divisor of `base`, or with zero any number, at which the
/// sum parts without a carry.
std::optional<Index::Digits> Index::splitDigits(int64_t base) const {
  SmallVector<int64_t> factors;
  for (const Term &term : terms)
    factors.push_back(std::abs(term.factor));
  llvm::sort(factors, std::greater<>());
  for (int64_t factor : factors) {
    base = std::gcd(base, factor);
    if (base == 1)
      break;
    Index high = filter([&](Term term) { return term.factor % base == 0; });
    Index low = *this - high;
    int64_t carry = divideFloorSigned(low.min(), base);
    if (carry == divideFloorSigned(low.max(), base))
      return Digits{high.divideTerms(base) + carry, base, low - carry * base};
  }
  return std::nullopt;
}

Index Index::keepSign() const {
  // A bound on a quotient is a bound on its dividend.
  if (terms.size() == 1 && terms[0].atom->kind == Atom::Quotient &&
      terms[0].atom->rhs.isConstant() && std::abs(terms[0].factor) == 1) {
    const Atom &quotient = *terms[0].atom;
    return (terms[0].factor == 1
                ? quotient.lhs + quotient.rhs * constant
                : quotient.rhs * (constant + 1) - 1 - quotient.lhs)
        .keepSign();
  }
  std::optional<Digits> digits = splitDigits(0);
  return digits ? digits->high.keepSign() : *this;
}

Index Index::coalesce() const {
  for (auto [atom, factor] : terms) {
    // Under a dynamic stride, the remainder is the last factor of a product.
    bool isProduct = atom->kind == Atom::Product;
    const Atom *digit = isProduct ? atom->rhs.getAtom() : atom;
    if (digit->kind != Atom::Remainder)
      continue;
    Index spelledOut = (digit->lhs - digit->lhs / digit->rhs * digit->rhs) *
                       (isProduct ? atom->lhs : 1);
    Index other = *this + (spelledOut - Index(atom)).scale(factor);
    if (other.countAtoms() < countAtoms())
      return other.coalesce();
  }
  return *this;
}

Index Index::add(const Index &lhs, const Index &rhs) {
  Index sum = saturate(static_cast<__int128>(lhs.constant) + rhs.constant);
  if (lhs.isConstant() && rhs.isConstant())
    return sum;
  const auto *left = lhs.terms.begin();
  for (Index::Term term : rhs.terms) {
    for (; left != lhs.terms.end() && left->atom->id < term.atom->id; ++left)
      sum.terms.push_back(*left);
    if (left != lhs.terms.end() && left->atom == term.atom)
      term.factor += (left++)->factor;
    if (term.factor != 0)
      sum.terms.push_back(term);
  }
  sum.terms.append(left, lhs.terms.end());
  return sum;
}

/// Orders the factors from those that change least, so that equal products are
/// one atom, and the product of the first few can leave a loop.
static Index multiplyAtoms(const Atom *lhs, const Atom *rhs) {
  SmallVector<const Atom *> factors;
  for (const Atom *atom : {lhs, rhs}) {
    for (; atom->kind == Atom::Product; atom = atom->lhs.getAtom())
      factors.push_back(atom->rhs.getAtom());
    factors.push_back(atom);
  }
  std::ranges::sort(factors, {}, [](const Atom *atom) {
    return std::tuple(atom->depth, !atom->uniform, atom->id);
  });
  Index product(factors.front());
  for (const Atom *atom : llvm::drop_begin(factors))
    product = lhs->context->makeOperation(Atom::Product, product, Index(atom));
  return product;
}

Index Index::multiply(const Index &lhs, const Index &rhs) {
  if (rhs.isConstant())
    return lhs.scale(rhs.constant);
  Index product = rhs.scale(lhs.constant);
  for (auto [left, leftFactor] : lhs.terms) {
    product += Index(left).scale(times(leftFactor, rhs.constant));
    for (auto [right, rightFactor] : rhs.terms)
      product +=
          multiplyAtoms(left, right).scale(times(leftFactor, rightFactor));
  }
  return product;
}

Index Index::divide(const Index &lhs, const Index &rhs) {
  if (!rhs.isConstant()) {
    if (lhs.min() >= 0 && lhs.max() < std::max<int64_t>(rhs.min(), 1))
      return 0;
    // Dividing by the known factor first shows which dividends stay together.
    if (int64_t factor = rhs.getDivisor(); factor > 1)
      return lhs / factor / (rhs / factor);
    return getContext(lhs, rhs).makeOperation(Atom::Quotient, lhs, rhs);
  }
  int64_t divisor = rhs.constant;
  if (lhs.isConstant())
    return divideFloorSigned(lhs.constant, divisor);
  Index whole =
      lhs.filter([&](Index::Term term) { return term.factor % divisor == 0; })
          .divideTerms(divisor) +
      divideFloorSigned(lhs.constant, divisor);
  Index rest = lhs - whole.scale(divisor);
  int64_t least = divideFloorSigned(rest.min(), divisor);
  if (least == divideFloorSigned(rest.max(), divisor))
    return whole + least;
  if (std::optional<Index::Digits> digits = rest.splitDigits(divisor))
    return whole + digits->high / (divisor / digits->base);
  const Atom *inner = rest.getAtom();
  if (inner && inner->kind == Atom::Quotient)
    return whole + inner->lhs / inner->rhs.scale(divisor);
  return whole + getContext(lhs, rhs).makeOperation(Atom::Quotient, rest, rhs);
}

namespace mlir::conv::tile {

Index operator%(const Index &lhs, const Index &rhs) {
  if (!rhs.isConstant()) {
    if (lhs.min() >= 0 && lhs.max() < std::max<int64_t>(rhs.min(), 1))
      return lhs;
    if (int64_t factor = rhs.getDivisor(); factor > 1)
      return lhs / factor % (rhs / factor) * factor + lhs % factor;
    return getContext(lhs, rhs).makeOperation(Atom::Remainder, lhs, rhs);
  }
  int64_t divisor = rhs.constant;
  if (lhs.isConstant())
    return llvm::mod(lhs.constant, divisor);
  Index rest = lhs.filter([&](Index::Term term) {
    return term.factor % divisor != 0;
  }) + llvm::mod(lhs.constant, divisor);
  int64_t least = divideFloorSigned(rest.min(), divisor);
  if (least == divideFloorSigned(rest.max(), divisor))
    return rest - least * divisor;
  if (std::optional<Index::Digits> digits = rest.splitDigits(divisor))
    return (digits->high % (divisor / digits->base)).scale(digits->base) +
           digits->low;
  const Atom *inner = rest.getAtom();
  if (inner && inner->kind == Atom::Remainder &&
      inner->rhs.getDivisor() % divisor == 0)
    return inner->lhs % divisor;
  return getContext(lhs, rhs).makeOperation(Atom::Remainder, rest, rhs);
}

SmallVector<Index> delinearize(Index index, ArrayRef<Index> extents) {
  SmallVector<Index> coordinates(extents.size());
  // Unit extents at the slow end would only add a useless division.
  while (extents.size() > 1 && extents.back() == 1)
    extents = extents.drop_back();
  for (auto [position, extent] : llvm::enumerate(extents)) {
    // Every coordinate lies past an empty extent.
    bool isLast = position + 1 == extents.size() || extent == 0;
    coordinates[position] = isLast ? index : index % extent;
    if (!isLast)
      index = index / extent;
  }
  return coordinates;
}

} // namespace mlir::conv::tile

AffineExpr
Index::toAffine(MLIRContext *context,
                function_ref<AffineExpr(const Atom *)> variable) const {
  auto convert = [&](const Atom *atom) {
    if (atom->kind == Atom::Variable)
      return variable(atom);
    AffineExpr lhs = atom->lhs.toAffine(context, variable);
    AffineExpr rhs = atom->rhs.toAffine(context, variable);
    if (atom->kind == Atom::Product)
      return lhs * rhs;
    return atom->kind == Atom::Quotient ? lhs.floorDiv(rhs) : lhs % rhs;
  };
  AffineExpr sum = getAffineConstantExpr(0, context);
  for (auto [atom, factor] : terms)
    sum = sum + convert(atom) * factor;
  return sum + constant;
}

Index Index::fromAffine(AffineExpr expr, ArrayRef<Index> dims,
                        ArrayRef<Index> symbols) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return constant.getValue();
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return dims[dim.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return symbols[symbol.getPosition()];
  auto binary = cast<AffineBinaryOpExpr>(expr);
  Index lhs = fromAffine(binary.getLHS(), dims, symbols);
  Index rhs = fromAffine(binary.getRHS(), dims, symbols);
  if (expr.getKind() == AffineExprKind::Add)
    return lhs + rhs;
  if (expr.getKind() == AffineExprKind::Mul)
    return lhs * rhs;
  // Division by zero is undefined; any value will do.
  if (rhs.isConstant() && rhs.constant <= 0)
    return 0;
  if (expr.getKind() == AffineExprKind::Mod)
    return lhs % rhs;
  return expr.getKind() == AffineExprKind::FloorDiv ? lhs / rhs
                                                    : ceilDiv(lhs, rhs);
}

const Atom *IndexContext::adopt(const Atom &atom) {
  Atom &owned = atoms.emplace_back(atom);
  owned.id = atoms.size();
  owned.context = this;
  return &owned;
}

Index IndexContext::makeOperation(Atom::Kind kind, const Index &lhs,
                                  const Index &rhs) {
  size_t hash = (Index::Hash()(lhs) * 31 + Index::Hash()(rhs)) * 4 + kind;
  for (auto [key, atom] : llvm::make_range(operations.equal_range(hash)))
    if (atom->kind == kind && atom->lhs == lhs && atom->rhs == rhs)
      return Index(atom);

  Atom atom{.kind = kind,
            .lhs = lhs,
            .rhs = rhs,
            .uniform = lhs.isUniform() && rhs.isUniform(),
            .depth = std::max(lhs.getDepth(), rhs.getDepth())};
  int64_t typicalDivisor = std::max<int64_t>(rhs.typical(), 1);
  if (kind == Atom::Remainder) {
    atom.max = std::max<int64_t>(rhs.max() - 1, 0);
    atom.typical = llvm::mod(lhs.typical(), typicalDivisor);
  } else {
    auto apply = [&](int64_t left, int64_t right) {
      return kind == Atom::Product
                 ? times(left, right)
                 : divideFloorSigned(left, std::max<int64_t>(right, 1));
    };
    std::tie(atom.min, atom.max) =
        std::minmax({apply(lhs.min(), rhs.min()), apply(lhs.min(), rhs.max()),
                     apply(lhs.max(), rhs.min()), apply(lhs.max(), rhs.max())});
    atom.typical = apply(lhs.typical(), rhs.typical());
  }
  return Index(operations.emplace(hash, adopt(atom))->second);
}
