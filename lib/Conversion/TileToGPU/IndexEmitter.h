//===- IndexEmitter.h - Indices to hoisted arithmetic -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_CONVERSION_TILETOGPU_INDEXEMITTER_H
#define CONV_LIB_CONVERSION_TILETOGPU_INDEXEMITTER_H

#include "conv/Dialect/Tile/Index.h"
#include "mlir/IR/Builders.h"

namespace mlir::conv::tile {

/// Emits index arithmetic once, outside every loop that it does not depend on,
/// and in 32 bits wherever its range allows.
class IndexEmitter {
public:
  /// With `narrow`, every index is taken to fit in 32 bits.
  IndexEmitter(OpBuilder &builder, Location loc, bool narrow)
      : builder(builder), loc(loc), narrow(narrow), scopes(1) {}

  /// A variable of the current loop that `value`, an i32 or i64, holds.
  Index bind(Value value, int64_t min, int64_t max, bool uniform);

  /// Takes in what a `tile.reciprocal` promises.
  void addReciprocal(const Index &divisor, Value high, Value low);

  /// Brackets the emission of a loop's body.
  void enter(Operation *loop);
  void leave() { scopes.pop_back(); }

  /// i32 if that can hold `index`, or i64.
  IntegerType getType(const Index &index) const;
  Value emit(const Index &index) { return emit(index, getType(index)); }
  /// `index` modulo the width of `type`.
  Value emit(const Index &index, IntegerType type);
  /// Whether none of `conditions` is negative; null if there are none.
  Value emitAll(ArrayRef<Index> conditions);
  Value getConstant(int64_t value, Type type);

private:
  struct Scope {
    /// The loop, inside this scope, whose body is being emitted.
    Operation *innerLoop = nullptr;
    std::unordered_map<Index, Value, Index::Hash> narrow, wide;
    DenseMap<std::pair<Value, Value>, Value> conjunctions;
    std::unordered_multimap<Index, std::pair<Index, Value>, Index::Hash> checks;
  };

  Value build(const Index &index, IntegerType type);
  Value buildAtom(const Atom *atom, IntegerType type);
  /// The quotient of `atom`, with `dividend`, not negative, in place of its
  /// own.
  Value divide(const Atom *atom, Value dividend);
  Value emitCheck(const Index &value, const Index &limit);
  Value convert(Value value, IntegerType type, bool isSigned);
  /// Moves the builder to where code of `depth` belongs.
  void hoistTo(unsigned depth);

  OpBuilder &builder;
  Location loc;
  bool narrow;
  IndexContext context;
  DenseMap<const Atom *, Value> variables;
  std::vector<Scope> scopes;
  /// For a divisor d: the least s with d <= 2^s, and 2^(31 + s) / d rounded up.
  std::unordered_map<Index, std::pair<Value, Value>, Index::Hash> reciprocals;
};

} // namespace mlir::conv::tile

#endif // CONV_LIB_CONVERSION_TILETOGPU_INDEXEMITTER_H
