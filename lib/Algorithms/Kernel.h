//===- Kernel.h - Builds a kernel from tile ops -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_ALGORITHMS_KERNEL_H
#define CONV_LIB_ALGORITHMS_KERNEL_H

#include "conv/Algorithms/Problem.h"
#include "conv/Dialect/Tile/TileOps.h"

namespace mlir::conv {

using Shape = SmallVector<int64_t, 8>;
/// Says where the element at a position of a tile lies.
using Locator = function_ref<Access(ArrayRef<Index>)>;
using Tiles = SmallVector<Value>;

/// What `tile.loop` takes. A loop with no stages needs only `compute`.
struct LoopParts {
  Index steps;
  SmallVector<Type> sums;
  int stages = 0, prefetch = 1;
  int64_t block = 0;
  bool unroll = false;
  function_ref<Tiles(const Index &step)> fetch = nullptr;
  function_ref<void(const Index &step, ValueRange fetched)> stage = nullptr;
  function_ref<Tiles(const Index &step, ValueRange sums)> compute = nullptr;
};

/// The body of one gpu.func. Buffers and sizes become its arguments when they
/// are first used.
class Kernel {
public:
  /// Something that the launch must pass: a buffer, a size, a host value, or a
  /// part of a `tile.reciprocal`.
  struct Argument {
    std::optional<int> buffer = {};
    const DynamicSize *size = nullptr;
    Value scalar = {};
    Index divisor = {};
    bool isHigh = false;
    bool operator==(const Argument &) const = default;
  };

  /// `grid` has at least `workgroups` entries. With `isNarrow`, all indices fit
  /// in 32 bits.
  Kernel(const Problem &problem, Block &body, const Index &workgroups,
         std::array<Index, 2> grid, int threads, bool isNarrow);

  const Problem &getProblem() const { return problem; }
  OpBuilder &getBuilder() { return builder; }
  Location getLoc() const { return loc; }
  ArrayRef<Argument> getArguments() const { return arguments; }

  const Index &getThread() const { return thread; }
  const Index &getWorkgroup() const { return workgroup; }
  /// The workgroup, numbered so that neighbours share a chiplet's L2.
  Index getLocalWorkgroup() { return getLocalWorkgroup(workgroups); }
  /// The same among the first `count`. What the others get means nothing.
  Index getLocalWorkgroup(const Index &count);

  Value getLds(int64_t byteOffset, Type elementType, int swizzle = 0);
  Value makeView(Value buffer, ArrayRef<int64_t> shape, Locator locate);
  Value makeView(const Tensor &tensor, ArrayRef<int64_t> shape, Locator locate);
  Value load(Value buffer, ArrayRef<int64_t> shape, Locator locate);
  /// Elements outside the tensor read as its zero point.
  Value load(const Tensor &tensor, ArrayRef<int64_t> shape, Locator locate);
  /// `destination` is an LDS buffer or a tensor.
  template <typename Destination>
  void store(Value tile, const Destination &destination, Locator locate) {
    tile::StoreOp::create(builder, loc, tile,
                          makeView(destination, getShape(tile), locate));
  }
  void barrier() { tile::SyncOp::create(builder, loc, tile::Sync::Barrier); }

  Tiles map(ValueRange inputs, tile::ElementBuilder body);
  Value transform(Value tile, int axis, ArrayRef<double> matrix);
  Value scale(Value tile, double factor);
  /// Leaves `axis` with extent 1.
  Value sum(Value tile, int axis);
  /// `maps` gives the three operands' positions for a point of `extents`.
  Value contract(
      Value lhs, Value rhs, Value sums, ArrayRef<int64_t> extents,
      function_ref<std::array<SmallVector<Index>, 3>(ArrayRef<Index>)> maps,
      std::optional<int> pairedAxis);
  Value splat(ArrayRef<int64_t> shape, TypedAttr value);
  Tiles loop(const LoopParts &parts);
  /// `sums`, or if any lane's are not finite what `again` gives.
  Value retry(Value sums, function_ref<Value()> again);

  /// An i32 of the host, from zero to `max`, as an index.
  Index getArgument(Value scalar, int64_t max);
  /// The low 32 bits of `index`.
  Value getI32(const Index &index);
  /// The tensor's zero point as an i32 of the kernel; zero if it has none.
  Value getZeroPoint(const Tensor &tensor);

  static ArrayRef<int64_t> getShape(Value tile) {
    return cast<VectorType>(tile.getType()).getShape();
  }

private:
  /// Collects the operands of affine maps.
  class Symbols;
  Index bind(Value value, int64_t max, bool uniform = true);
  Value addArgument(Argument argument, Type type);
  Value getVariable(const tile::Atom *variable);
  Value materialize(const Index &index);
  const DynamicSize *findSize(const tile::Atom *variable) const;
  /// Has the launch pass the reciprocals of the sizes that `index` divides by.
  /// Returns whether it depends on nothing but sizes.
  bool addReciprocals(const Index &index);
  SmallVector<Index> makePosition(ArrayRef<int64_t> shape);

  const Problem &problem;
  Block &body;
  OpBuilder builder;
  Location loc;
  Index workgroups, workgroup, thread;
  /// Negative in the workgroups that only round the grid up.
  Index isNeeded;
  bool isNarrow;
  /// The first op after those that read the sizes.
  Operation *start = nullptr;
  SmallVector<Argument> arguments;
  DenseMap<const tile::Atom *, Value> variables;
};

} // namespace mlir::conv

#endif // CONV_LIB_ALGORITHMS_KERNEL_H
