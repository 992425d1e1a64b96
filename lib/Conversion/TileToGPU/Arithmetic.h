//===- Arithmetic.h - Tile arithmetic, element by element -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_CONVERSION_TILETOGPU_ARITHMETIC_H
#define CONV_LIB_CONVERSION_TILETOGPU_ARITHMETIC_H

#include "Backend.h"

namespace mlir::conv::tile {

/// Spells out one arithmetic tile op.
class ArithmeticEmitter {
public:
  ArithmeticEmitter(OpBuilder &builder, Location loc, Backend &backend)
      : builder(builder), loc(loc), backend(backend), repacker(builder, loc) {}

  FailureOr<Registers> emit(MmaOp op, const Product &product,
                            const Registers &lhs, const Registers &rhs,
                            Registers sums);
  FailureOr<Registers> emit(MmaOp op, const Product &product, const View &lhs,
                            const View &rhs, Registers sums);
  Registers emit(ContractOp op, const Target &target, const Registers &lhs,
                 const Registers &rhs, Registers sums);
  Registers emit(TransformOp op, const Registers &source);
  /// `scalars` holds the values that the region takes from outside.
  SmallVector<Registers> emit(MapOp op, ArrayRef<const Registers *> inputs,
                              IRMapping &scalars);
  Registers emit(AwaitOp op, Registers sums);
  /// Whether any element is infinite or NaN.
  Value emitIsNotFinite(const Registers &tile);

private:
  /// The element as a scalar of the wider type `wide`.
  Value widen(Element element, Type elementType, Type wide);
  /// Two floats, widened to the halves of a packed operand.
  Value widenPair(const Registers &tile, int64_t first, int64_t second);
  /// `sum += lhs * rhs`, where the sum has type `wide`.
  void addProduct(Element lhs, Type lhsType, Element rhs, Type rhsType,
                  Element &sum, Type wide);
  void multiplyTiles(const Product &product, Type type, ArrayRef<Element> lhs,
                     ArrayRef<Element> rhs, MutableArrayRef<Element> sums,
                     Type sumType);

  OpBuilder &builder;
  Location loc;
  Backend &backend;
  Repacker repacker;
  DenseMap<Value, Value> widened;
};

} // namespace mlir::conv::tile

#endif // CONV_LIB_CONVERSION_TILETOGPU_ARITHMETIC_H
