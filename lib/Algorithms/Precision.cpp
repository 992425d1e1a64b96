//===- Precision.cpp - The instruction and the type of products -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Precision.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/Support/FormatVariadic.h"

#include <variant>

using namespace mlir;
using namespace mlir::conv;

// In the order of `Unit` and of `Number`.
static constexpr StringLiteral kUnitNames[] = {
    "vector", "mfma", "wmma_paired", "wmma", "mma_sync", "wgmma"};
static constexpr StringLiteral kNumberNames[] = {
    "f32",      "tf32",   "f16",        "bf16",      "i8",
    "f8e4m3fn", "f8e5m2", "f8e4m3fnuz", "f8e5m2fnuz"};

void ProductChoice::addParameters(Parameters &parameters) {
  parameters.push_back({"unit", &unit, 0, 0, 0, kUnitNames});
  parameters.push_back({"type", &type, 0, 0, 0, kNumberNames});
}

static Type getType(Number number, Builder builder) {
  switch (number) {
  case Number::F32:
  case Number::TF32:
    return builder.getF32Type();
  case Number::F16:
    return builder.getF16Type();
  case Number::BF16:
    return builder.getBF16Type();
  case Number::I8:
    return builder.getI8Type();
  case Number::F8E4M3FN:
    return builder.getType<Float8E4M3FNType>();
  case Number::F8E5M2:
    return builder.getType<Float8E5M2Type>();
  case Number::F8E4M3FNUZ:
    return builder.getType<Float8E4M3FNUZType>();
  case Number::F8E5M2FNUZ:
    return builder.getType<Float8E5M2FNUZType>();
  }
  llvm_unreachable("unknown number");
}

static bool needsF32Accuracy(const Problem &problem) {
  const Correlation &correlation = problem.correlation;
  return correlation.image.elementType.isF32() ||
         correlation.filter.elementType.isF32();
}

bool conv::magnifiesF32Errors(const Problem &problem) {
  int bends = 0;
  for (Operation &op : problem.getOp().getEpilogue().getOps()) {
    if (isa<math::MathDialect>(op.getDialect()) &&
        !isa<math::FmaOp, math::RsqrtOp, math::SqrtOp>(op))
      bends += 2;
    bends += isa<arith::MaximumFOp, arith::MaxNumFOp, arith::MinimumFOp,
                 arith::MinNumFOp, arith::SelectOp>(op);
  }
  return bends > 1 && needsF32Accuracy(problem);
}

int64_t conv::getLongestRoundedChain(const Problem &problem) {
  // The error of n rounded additions is about 2e-8 sqrt(n).
  if (problem.isInteger())
    return INT64_MAX;
  return needsF32Accuracy(problem) ? 1 << 14 : 1 << 18;
}

Chain::Chain(const Problem &problem, const Index &steps, int64_t termsPerStep,
             int64_t longest) {
  int64_t most = std::max<int64_t>(longest / termsPerStep, 1);
  if (longest == INT64_MAX || steps.max() <= most)
    return;
  // The launch can check the steps only if all workgroups have as many.
  if (problem.isGuarded && problem.correlation.countPhases() == 1 &&
      steps.typical() <= most)
    spareSteps = most - steps;
  else
    block = most;
}

Index conv::countSpareResults(const Problem &problem) {
  return problem.correlation.getResult().countElements() - 1024;
}

/// Two parts keep 16 bits. The error, 4.5e-6 in the mean, could by chance pass
/// the f32 bound where the result has few elements or each few terms.
static std::array<Index, 2> getSplitConditions(const Problem &problem) {
  constexpr int64_t kFewestTerms = 8;
  const Correlation &correlation = problem.correlation;
  Index terms = correlation.getChannels();
  for (Dim dim : {Depth, Height, Width})
    terms *= correlation.filter.extents[dim];
  return {countSpareResults(problem),
          terms - kFewestTerms * correlation.countPhases()};
}

void Precision::addConditions(const Problem &problem, Work &work) const {
  if (parts == 2 && needsF32Accuracy(problem) && !problem.dynamicSizes.empty())
    llvm::append_range(work.conditions, getSplitConditions(problem));
}

/// The parts in which `product` takes a value of `from`; zero if it cannot.
static int countParts(Type from, const Product &product, Type type) {
  if (from.isInteger() || type.isInteger())
    return from == type;
  if (type.isF32())
    return product.type == Number::F32 || from.isF32();
  if (type.isF16() && product.flushesSubnormals)
    return from.isF16() && product.unit != Unit::Vector;
  if (from == type ||
      (from.getIntOrFloatBitWidth() == 8 && type.getIntOrFloatBitWidth() == 16))
    return 1;
  return type.isBF16() ? 2 : 0;
}

/// The precision of one of the target's products, or the rule that it breaks.
static std::variant<Precision, StringRef> tryProduct(const Problem &problem,
                                                     const Product &product,
                                                     bool operandsAreF32) {
  // Matrix units truncate, which loses up to 1e-7 of a positive sum with each
  // instruction.
  constexpr int64_t kF32Instructions = 48, kHalfInstructions = 2048;

  const Correlation &correlation = problem.correlation;
  Builder builder(problem.sumType.getContext());
  Type type = getType(product.type, builder);
  auto partsFor = [&](const Tensor &tensor) {
    return countParts(operandsAreF32 ? builder.getF32Type()
                                     : tensor.elementType,
                      product, type);
  };
  auto [fewest, parts] =
      std::minmax({partsFor(correlation.image), partsFor(correlation.filter)});
  if (fewest == 0)
    return "cannot hold the operands' values";
  if (product.type == Number::TF32 && !problem.allowTF32)
    return "is not allowed unless TF32 is asked for";
  if (product.type == Number::TF32 && operandsAreF32)
    return "would have its rounding magnified past the TF32 bound";
  bool isStrict = needsF32Accuracy(problem) && product.type != Number::TF32;
  if (parts == 2 && isStrict &&
      (operandsAreF32 || magnifiesF32Errors(problem) ||
       llvm::any_of(getSplitConditions(problem),
                    [](const Index &spare) { return spare.typical() < 0; })))
    return "would not keep the f32 bound on this problem";

  Precision precision{
      &product, static_cast<int>(&product - problem.target.products.data()),
      type, parts, getLongestRoundedChain(problem)};
  if (product.unit != Unit::Vector && product.type != Number::F32 &&
      !problem.isInteger())
    precision.longestChain = (isStrict ? kF32Instructions : kHalfInstructions) *
                             product.k / precision.getProductCount();
  if (type.isF16() && product.flushesSubnormals)
    for (auto [index, other] : llvm::enumerate(problem.target.products))
      if (other.unit == product.unit && other.type == Number::F32)
        precision.widened = static_cast<int>(index);
  return precision;
}

llvm::Expected<Precision> Precision::get(const Problem &problem,
                                         ProductChoice choice,
                                         bool operandsAreF32) {
  StringRef reason = "is not among the target's instructions";
  for (const Product &product : problem.target.products) {
    if (product.unit != static_cast<Unit>(choice.unit) ||
        product.type != static_cast<Number>(choice.type))
      continue;
    auto outcome = tryProduct(problem, product, operandsAreF32);
    if (auto *precision = std::get_if<Precision>(&outcome))
      return *precision;
    reason = std::get<StringRef>(outcome);
  }
  return llvm::createStringError(
      llvm::formatv("unit={0} with type={1} {2}", kUnitNames[choice.unit],
                    kNumberNames[choice.type], reason));
}

SmallVector<ProductChoice> Precision::getChoices(const Problem &problem,
                                                 bool operandsAreF32) {
  SmallVector<Precision> usable;
  for (const Product &product : problem.target.products) {
    auto outcome = tryProduct(problem, product, operandsAreF32);
    if (auto *precision = std::get_if<Precision>(&outcome))
      usable.push_back(*precision);
  }
  auto getRank = [](const Precision &precision) {
    return std::tuple(precision.product->rate / precision.getProductCount(),
                      -precision.getBytes(), -precision.productIndex);
  };
  SmallVector<ProductChoice> choices;
  for (const Precision &precision : usable) {
    // A slower instruction may still win by needing no split, or by reading
    // any layout where the faster one reads LDS itself.
    auto beats = [&](const Precision &other) {
      return getRank(other) > getRank(precision) &&
             other.parts <= precision.parts &&
             (other.product->unit != Unit::WGMMA ||
              precision.product->unit == Unit::WGMMA);
    };
    if (llvm::none_of(usable, beats))
      choices.push_back({static_cast<int>(precision.product->unit),
                         static_cast<int>(precision.product->type)});
  }
  return choices;
}

bool Precision::takesAsIs(const Tensor &tensor) const {
  return tensor.elementType == type && tensor.parts == parts &&
         !tensor.isUnsigned;
}

double Precision::getConversionCost(const Tensor &tensor) const {
  if (takesAsIs(tensor))
    return isScaled() ? 0.5 : 0;
  bool isFloat8 = tensor.getElementBytes() == 1 && !type.isInteger();
  return (parts == 2 ? 7 : 1) + (isFloat8 ? 8 : 0);
}

/// Splits an f32 into a high and a low bf16. Unless the target `rounds` to
/// those itself, this adds half of the last place and truncates, which takes
/// half the instructions of rounding to even with a test for NaN.
static SmallVector<Value> split(OpBuilder &builder, Location loc, Value value,
                                bool rounds) {
  ImplicitLocOpBuilder b(loc, builder);
  Type f32 = b.getF32Type(), bf16 = b.getBF16Type(), i32 = b.getI32Type();
  auto real = [&](float number) {
    return arith::ConstantOp::create(b, b.getF32FloatAttr(number));
  };
  auto word = [&](uint32_t bits) {
    return arith::ConstantIntOp::create(b, static_cast<int32_t>(bits), 32);
  };
  auto as = [&](Type type, Value bits) -> Value {
    return arith::BitcastOp::create(b, type, bits);
  };
  auto truncate = [&](Value bits) {
    return as(bf16, arith::TruncIOp::create(
                        b, b.getI16Type(),
                        arith::ShRUIOp::create(b, bits, word(16))));
  };
  // A finite high part leaves infinity and NaN to the low one, unharmed.
  float largest = APFloat::getLargest(APFloat::BFloat()).convertToFloat();
  Value finite = arith::MaxNumFOp::create(b, value, real(-largest));
  finite = arith::MinNumFOp::create(b, finite, real(largest));
  if (rounds) {
    Value high = arith::TruncFOp::create(b, bf16, finite);
    Value rest =
        arith::SubFOp::create(b, value, arith::ExtFOp::create(b, f32, high));
    return {high, arith::TruncFOp::create(b, bf16, rest)};
  }
  Value high = arith::AddIOp::create(b, as(i32, finite), word(0x8000));
  Value rest = arith::SubFOp::create(
      b, value, as(f32, arith::AndIOp::create(b, high, word(0xffff0000))));
  // An integer sum would carry out of a NaN's payload.
  Value power =
      as(f32, arith::AndIOp::create(b, as(i32, rest), word(0xff800000)));
  Value low = math::FmaOp::create(b, power, real(1.0F / 256), rest);
  return {truncate(high), truncate(as(i32, low))};
}

Tiles Precision::convert(Kernel &kernel, const Tensor &tensor,
                         Value tile) const {
  Type from = cast<VectorType>(tile.getType()).getElementType();
  if (from == type && parts == 1 && !tensor.isUnsigned)
    return {tile};
  return kernel.map(
      tile,
      [&](OpBuilder &builder, Location loc,
          ValueRange element) -> SmallVector<Value> {
        // Flipping the top bit subtracts 128, which the zero point makes up
        // for.
        if (tensor.isUnsigned)
          return {arith::XOrIOp::create(
              builder, loc, element[0],
              arith::ConstantIntOp::create(builder, loc, INT8_MIN, 8))};
        Value wide = convertScalarToDtype(builder, loc, element[0],
                                          builder.getF32Type(), false);
        if (parts == 2)
          return split(builder, loc, wide,
                       kernel.getProblem().target.roundsToBF16);
        return {convertScalarToDtype(builder, loc, wide, type, false)};
      });
}

Value conv::widenToSums(Kernel &kernel, const Tensor &tensor, Value tile) {
  Type sumType = kernel.getProblem().sumType;
  if (tensor.elementType == sumType)
    return tile;
  Value zeroPoint = tensor.zeroPoint ? kernel.getZeroPoint(tensor) : Value();
  return kernel.map(tile,
                    [&](OpBuilder &builder, Location loc,
                        ValueRange element) -> SmallVector<Value> {
                      Value wide = convertScalarToDtype(
                          builder, loc, element[0], sumType, tensor.isUnsigned);
                      if (zeroPoint)
                        wide = arith::SubIOp::create(builder, loc, wide,
                                                     zeroPoint);
                      return {wide};
                    })[0];
}
