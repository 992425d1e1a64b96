//===- Index.h - Integer expressions with known ranges ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_DIALECT_TILE_INDEX_H
#define CONV_DIALECT_TILE_INDEX_H

#include "mlir/IR/AffineExpr.h"
#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/MathExtras.h"

#include <deque>
#include <unordered_map>

namespace mlir::conv::tile {

struct Atom;
class IndexContext;

/// A sum of atoms with constant factors, kept in a canonical form.
///
/// Unlike an AffineExpr, it knows the range of each variable. So with `e` in
/// [0, 8), `(8 t + e) floordiv 64` becomes `t floordiv 8`, which shows that a
/// lane's eight elements lie in one row and can be one load. Static extents
/// fold away in the same code that keeps dynamic ones.
class Index {
public:
  struct Term {
    const Atom *atom;
    int64_t factor;
    bool operator==(const Term &) const = default;
  };
  struct Hash {
    size_t operator()(const Index &index) const;
  };

  Index(int64_t constant = 0) : constant(constant) {}
  explicit Index(const Atom *atom) : terms{{atom, 1}} {}

  ArrayRef<Term> getTerms() const { return terms; }
  int64_t getConstant() const { return constant; }
  bool isConstant() const { return terms.empty(); }
  /// The atom, if the index is nothing else.
  const Atom *getAtom() const;

  int64_t min() const;
  int64_t max() const;
  /// Whether no value is negative. Beyond `min`, it knows that a remainder is
  /// below its divisor.
  bool isNonNegative() const;
  /// The value when each variable has its usual one: what costs are based on.
  int64_t typical() const { return isConstant() ? constant : sumTypical(); }
  /// The greatest number known to divide the value; zero for zero.
  int64_t getDivisor() const;
  /// Whether all lanes of a wave have the same value.
  bool isUniform() const;
  /// How many loops lie around the innermost variable.
  unsigned getDepth() const;

  /// The terms that `keep` accepts, without the constant.
  Index filter(function_ref<bool(const Term &)> keep) const;
  /// An index that is negative exactly when this one is, without the terms that
  /// are too small to decide that.
  Index keepSign() const;
  /// Undoes a split into quotient and remainder whose parts are adjacent again.
  Index coalesce() const;

  AffineExpr toAffine(MLIRContext *context,
                      function_ref<AffineExpr(const Atom *)> variable) const;
  static Index fromAffine(AffineExpr expr, ArrayRef<Index> dims,
                          ArrayRef<Index> symbols);

  bool operator==(const Index &) const = default;
  // A search does little but arithmetic on small constants, so that is inline.
  friend Index operator+(const Index &lhs, const Index &rhs) {
    return areSmall(lhs, rhs) ? lhs.constant + rhs.constant : add(lhs, rhs);
  }
  friend Index operator-(const Index &lhs, const Index &rhs) {
    return areSmall(lhs, rhs) ? lhs.constant - rhs.constant
                              : add(lhs, rhs.scale(-1));
  }
  friend Index operator*(const Index &lhs, const Index &rhs) {
    return areSmall(lhs, rhs) ? lhs.constant * rhs.constant
                              : multiply(lhs, rhs);
  }
  /// Rounds down. The divisor must be positive.
  friend Index operator/(const Index &lhs, const Index &rhs) {
    return areSmall(lhs, rhs)
               ? llvm::divideFloorSigned(lhs.constant, rhs.constant)
               : divide(lhs, rhs);
  }
  /// The remainder that goes with `/`: never negative.
  friend Index operator%(const Index &lhs, const Index &rhs);
  Index &operator+=(const Index &rhs) { return *this = *this + rhs; }
  Index &operator*=(const Index &rhs) { return *this = *this * rhs; }

private:
  struct Digits;
  static bool areSmall(const Index &lhs, const Index &rhs) {
    return lhs.isConstant() && rhs.isConstant() &&
           llvm::isInt<31>(lhs.constant) && llvm::isInt<31>(rhs.constant);
  }
  static Index add(const Index &lhs, const Index &rhs);
  static Index multiply(const Index &lhs, const Index &rhs);
  static Index divide(const Index &lhs, const Index &rhs);
  Index scale(int64_t factor) const;
  /// Divides each factor, which `divisor` must divide, and drops the constant.
  Index divideTerms(int64_t divisor) const;
  int64_t sumTypical() const;
  unsigned countAtoms() const;
  std::optional<Digits> splitDigits(int64_t base) const;

  /// In the order in which their atoms were made.
  SmallVector<Term, 3> terms;
  int64_t constant = 0;
};

inline Index ceilDiv(const Index &lhs, const Index &rhs) {
  return (lhs + rhs - 1) / rhs;
}

/// Splits `index` into coordinates, the first of which varies fastest. The last
/// is not reduced, so an index past the end gives a coordinate past its extent.
SmallVector<Index> delinearize(Index index, ArrayRef<Index> extents);

/// A variable, or an operation that a sum cannot express.
struct Atom {
  enum Kind : uint8_t { Variable, Quotient, Remainder, Product };
  Kind kind = Variable;
  Index lhs = {}, rhs = {};
  int64_t min = 0, max = 0, typical = 0;
  bool uniform = true;
  unsigned depth = 0;
  unsigned id = 0;
  IndexContext *context = nullptr;
};

/// Owns atoms, and makes equal ones identical.
class IndexContext {
public:
  IndexContext() = default;
  IndexContext(const IndexContext &) = delete;
  IndexContext &operator=(const IndexContext &) = delete;

  /// A new variable with the range, uniformity and depth that `atom` gives.
  Index makeVariable(const Atom &atom) { return Index(adopt(atom)); }
  /// `lhs` and `rhs` under an operation that does not simplify.
  Index makeOperation(Atom::Kind kind, const Index &lhs, const Index &rhs);

private:
  const Atom *adopt(const Atom &atom);

  std::deque<Atom> atoms;
  std::unordered_multimap<size_t, const Atom *> operations;
};

} // namespace mlir::conv::tile

#endif // CONV_DIALECT_TILE_INDEX_H
