//===- AssertSizes.cpp - Rules for values of the launch -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "conv/Dialect/Conv/ConvOps.h"
#include "conv/Dialect/Conv/ZeroPoints.h"
#include "conv/Pipelines/Passes.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

using namespace mlir;
using namespace mlir::conv;
using arith::CmpIPredicate;

namespace {
/// Emits the checks for one convolution.
class SizeChecker {
public:
  explicit SizeChecker(ConvOpInterface op)
      : builder(op.getLoc(), op), op(op), spec(op.getSpec()) {}

  void checkExtents() {
    checkShared(Axis::N, Role::X, Role::Y);
    checkShared(Axis::C, Role::X, Role::W);
    checkShared(Axis::K, Role::W, Role::Y);
    for (Role role : kRoles)
      if (spec.findAxis(role, Axis::G))
        require(CmpIPredicate::eq, getExtent(role, Axis::G),
                getConstant(spec.groups),
                "axis g of " + getName(role) + " must equal the group count");
    for (Axis axis : spec.getSpatialAxes())
      checkWindow(axis);
    checkEpilogue();
  }

  void checkZeroPoints() {
    checkZeroPoint(op.getInputZeroPoint(), spec.inputUnsigned, "input");
    checkZeroPoint(op.getWeightZeroPoint(), spec.weightUnsigned, "weight");
  }

private:
  Value getConstant(int64_t value) {
    return arith::ConstantIndexOp::create(builder, value);
  }

  Value getDim(Value buffer, unsigned position) {
    return builder.createOrFold<memref::DimOp>(buffer, position);
  }

  Value getExtent(Role role, Axis axis) {
    std::optional<unsigned> position = spec.findAxis(role, axis);
    return position ? getDim(op.getTensor(role), *position) : getConstant(1);
  }

  Value getLinear(Value value, int64_t factor, int64_t addend) {
    return builder.createOrFold<arith::AddIOp>(
        builder.createOrFold<arith::MulIOp>(value, getConstant(factor)),
        getConstant(addend));
  }

  void require(Value holds, const Twine &rule) {
    if (!matchPattern(holds, m_One()))
      cf::AssertOp::create(builder, holds, rule.str());
  }

  void require(CmpIPredicate predicate, Value lhs, Value rhs,
               const Twine &rule) {
    require(builder.createOrFold<arith::CmpIOp>(predicate, lhs, rhs), rule);
  }

  void checkShared(Axis axis, Role first, Role second) {
    auto getTotal = [&](Role role) {
      bool isPerGroup = axis != Axis::N && !spec.holdsGroups(role, axis);
      return getLinear(getExtent(role, axis), isPerGroup ? spec.groups : 1, 0);
    };
    require(CmpIPredicate::eq, getTotal(first), getTotal(second),
            getName(first) + " and " + getName(second) +
                " must agree on axis " + Twine(static_cast<char>(axis)));
  }

  void checkWindow(Axis axis) {
    Window window = spec.getWindow(axis);
    Value outputs = getExtent(Role::Y, axis);
    Value end = builder.createOrFold<arith::AddIOp>(
        getLinear(outputs, window.stride, -window.stride),
        getLinear(getExtent(Role::W, axis), window.dilation,
                  1 - window.dilation));
    Value padded =
        getLinear(getExtent(Role::X, axis), 1, window.padLow + window.padHigh);
    require(builder.createOrFold<arith::OrIOp>(
                builder.createOrFold<arith::CmpIOp>(CmpIPredicate::sle, end,
                                                    padded),
                builder.createOrFold<arith::CmpIOp>(CmpIPredicate::eq, outputs,
                                                    getConstant(0))),
            "along axis " + Twine(static_cast<char>(axis)) +
                ", the last window of y must end within the padded x");
  }

  void checkZeroPoint(Value point, bool isUnsigned, StringRef side) {
    ByteRange range(isUnsigned);
    if (!point || range.alwaysContains(point))
      return;
    for (auto [predicate, bound] :
         {std::pair(CmpIPredicate::sge, range.least),
          std::pair(CmpIPredicate::sle, range.greatest)})
      require(predicate, point,
              arith::ConstantIntOp::create(builder, bound, 32),
              "the " + side + " zero point must be " + range.str());
  }

  void checkEpilogue() {
    for (auto [operand, map] :
         llvm::zip_equal(op.getEpilogueOperands(), op.getEpilogueIndexing()))
      for (auto [position, expr] : llvm::enumerate(map.getResults()))
        if (auto dim = dyn_cast<AffineDimExpr>(expr))
          require(CmpIPredicate::eq, getDim(operand, position),
                  getDim(op.getInit(), dim.getPosition()),
                  "an epilogue operand must have the result's extents");
  }

  ImplicitLocOpBuilder builder;
  ConvOpInterface op;
  ConvSpec spec;
};

struct AssertSizesPass : PassWrapper<AssertSizesPass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(AssertSizesPass)

  StringRef getArgument() const override { return "conv-assert-sizes"; }
  StringRef getDescription() const override {
    return "Assert the rules that dynamic extents and zero points hide from "
           "the verifier";
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<cf::ControlFlowDialect>();
  }

  void runOnOperation() override {
    auto isDynamic = [](Type type) {
      auto buffer = dyn_cast<MemRefType>(type);
      return buffer && !buffer.hasStaticShape();
    };
    getOperation()->walk([&](ConvOpInterface op) {
      SizeChecker checker(op);
      checker.checkZeroPoints();
      if (!op.isOnTensors() && llvm::any_of(op->getOperandTypes(), isDynamic))
        checker.checkExtents();
    });
  }
};
} // namespace

std::unique_ptr<Pass> conv::createAssertSizesPass() {
  return std::make_unique<AssertSizesPass>();
}
