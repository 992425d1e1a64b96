//===- Winograd.cpp - The transforms of F(m x m, 3 x 3) -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Winograd.h"

#include "Solvers.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace mlir;
using namespace mlir::conv;

static constexpr int kTaps = 3;
/// The finite interpolation points; a tile takes the first m + 1. With 1/2 and
/// -2, F(4,3) has two thirds of the error that it has with 2 and -2.
static constexpr double kPoints[] = {0, 1, -1, 0.5, -2};

/// The power of two that brings every row's sum of magnitudes to 1 or less.
static double getShrinkage(ArrayRef<double> matrix, int columns) {
  double gain = 1;
  for (; !matrix.empty(); matrix = matrix.drop_front(columns)) {
    double sum = 0;
    for (double entry : matrix.take_front(columns))
      sum += std::abs(entry);
    gain = std::max(gain, sum);
  }
  return std::exp2(-std::ceil(std::log2(gain)));
}

/// Toom-Cook: the filter is a polynomial, evaluated at each point and at
/// infinity. The image's rows are the Lagrange numerators of those points.
Winograd::Winograd(const Problem &problem, int outputs)
    : problem(problem), correlation(problem.correlation),
      slides(correlation.getSlides({}, 0)), outputs(outputs),
      span(outputs + kTaps - 1) {
  ArrayRef<double> points = ArrayRef(kPoints).take_front(span - 1);
  resultMatrix.resize(static_cast<size_t>(outputs) * span);
  for (int plane = 0; plane < span; ++plane) {
    bool isFinite = plane < std::ssize(points);
    double point = isFinite ? points[plane] : 0, denominator = 1;
    std::vector<double> numerator(span);
    numerator[0] = 1;
    for (auto [other, root] : llvm::enumerate(points)) {
      if (static_cast<int>(other) == plane)
        continue;
      for (int power = span - 1; power >= 0; --power)
        numerator[power] =
            (power ? numerator[power - 1] : 0) - root * numerator[power];
      denominator *= isFinite ? point - root : 1;
    }
    llvm::append_range(imageMatrix, numerator);
    auto evaluate = [&](int power, int highest) {
      return isFinite ? std::pow(point, power)
                      : static_cast<double>(power == highest);
    };
    for (int tap = 0; tap < kTaps; ++tap)
      filterMatrix.push_back(evaluate(tap, kTaps - 1) / denominator);
    for (int output = 0; output < outputs; ++output)
      resultMatrix[output * span + plane] = evaluate(output, outputs - 1);
  }
  // Narrower types cannot come near the range of f32.
  auto hasFullRange = [](Type type) { return type.isF32() || type.isBF16(); };
  if (hasFullRange(correlation.image.elementType) ||
      hasFullRange(correlation.filter.elementType)) {
    imageScale = std::pow(getShrinkage(imageMatrix, span), 2);
    filterScale = getShrinkage(filterMatrix, kTaps);
    for (double &entry : filterMatrix)
      entry *= filterScale;
  }
}

std::optional<std::string> Winograd::whyNot(const Problem &problem) {
  ConvOpInterface op = problem.getOp();
  if (op.getDirection() == Direction::BackwardWeights)
    return "the direction is backward weights; Winograd serves the other two";
  // The filter transform halves values, which integers cannot hold.
  if (problem.isInteger())
    return "the elements are integers; Winograd needs floats";
  ConvSpec spec = op.getSpec();
  for (auto [axis, filter] :
       llvm::zip_equal(kSpatialAxes, op.getSizes().spatial.w)) {
    Window window = spec.getWindow(axis);
    int64_t needed = axis == Axis::D ? 1 : kTaps;
    if (filter != needed)
      return llvm::formatv(
          "along {0} the filter is {1}; Winograd needs {2}",
          static_cast<char>(axis),
          ShapedType::isDynamic(filter) ? "dynamic" : std::to_string(filter),
          needed);
    if (window.stride != 1 || (filter > 1 && window.dilation != 1))
      return llvm::formatv("along {0} the stride is {1} and the dilation {2}; "
                           "Winograd needs 1 and 1",
                           static_cast<char>(axis), window.stride,
                           window.dilation);
  }
  return whyEmpty(problem);
}

std::optional<StringRef> Winograd::whyInvalid() const {
  // The inverse transform magnifies the rounding of the sums over channels:
  // with 256 of them, to 5e-7 for F(2,3) and 2e-6 for F(4,3).
  constexpr int64_t kMostChannels = 16384, kMostChannelsOf4 = 1024;

  if (outputs != 2 && outputs != 4)
    return "a tile must have 2 or 4 outputs a side";
  if (correlation.getChannels().max() >
      (outputs == 2 ? kMostChannels : kMostChannelsOf4))
    return "the channels must be static, and at most 16384 for a tile of 2 or "
           "1024 for a tile of 4, to keep the bound on the error";
  if (outputs == 4 && countSpareResults(problem).typical() < 0)
    return "a tile of 4 needs 1024 results, over which its error evens out";
  if (outputs == 4 && magnifiesF32Errors(problem))
    return "a tile of 4 would not keep the f32 bound after this epilogue";
  return std::nullopt;
}

Index Winograd::countRows(Operand operand) const {
  if (operand == Filter)
    return correlation.getRows();
  return correlation.getBatch() * slides[0].outputs *
         ceilDiv(slides[1].outputs, outputs) *
         ceilDiv(slides[2].outputs, outputs);
}

Point Winograd::getCorner(const Index &tile) const {
  SmallVector<Index> digits =
      tile::delinearize(tile, {ceilDiv(slides[2].outputs, outputs),
                               ceilDiv(slides[1].outputs, outputs),
                               slides[0].outputs, correlation.getBatch()});
  return {digits[3], 0, 0, digits[2], digits[1] * outputs, digits[0] * outputs};
}

Run Winograd::getRun(const Tensor &tensor, Dim dim) const {
  return Run::along(tensor, Digit{dim, tensor.extents[dim]}, problem.target);
}

Run Winograd::getRunOfTiles(const Tensor &tensor) const {
  return Run::along(
      tensor, Digit{Width, ceilDiv(slides[2].outputs, outputs), outputs, 1},
      problem.target);
}

/// The instructions of `applyTwice`.
static double countOperations(ArrayRef<double> matrix, int columns) {
  auto rows = static_cast<double>(std::ssize(matrix)) / columns;
  auto terms =
      static_cast<double>(std::ssize(matrix) - llvm::count(matrix, 0.0));
  return (terms - (llvm::is_contained(matrix, 1.0) ? rows : 0)) *
         (rows + columns);
}

double Winograd::getTransformCost(Operand operand) const {
  bool isTouched = !getTensor(operand).elementType.isF32() ||
                   (operand == Image && imageScale != 1);
  return (isTouched ? countInputs(operand) : 0) +
         (operand == Filter ? countOperations(filterMatrix, kTaps)
                            : countOperations(imageMatrix, span));
}

double Winograd::getInverseCost() const {
  return countOperations(resultMatrix, span) +
         outputs * outputs * (1 + getEpilogueCost(problem));
}

Value Winograd::applyTwice(Kernel &kernel, Value tile, ArrayRef<double> matrix,
                           int columns) {
  int64_t rows = std::ssize(matrix) / columns;
  // The Kronecker product of identities around the matrix.
  auto expand = [&](int64_t before, int64_t after) {
    std::vector<double> entries;
    for (int64_t to = 0; to < before * rows * after; ++to)
      for (int64_t from = 0; from < before * columns * after; ++from)
        entries.push_back(
            to % after == from % after &&
                    to / after / rows == from / after / columns
                ? matrix[to / after % rows * columns + from / after % columns]
                : 0);
    return entries;
  };
  return kernel.transform(kernel.transform(tile, 0, expand(columns, 1)), 0,
                          expand(1, rows));
}

Value Winograd::load(Kernel &kernel, Operand operand, ArrayRef<int64_t> shape,
                     ItemLocator locate) const {
  Shape whole{countInputs(operand)};
  whole.append(shape.begin(), shape.end());
  return kernel.load(getTensor(operand), whole, [&](ArrayRef<Index> at) {
    Item item = locate(at.drop_front());
    Point point = operand == Filter ? Point{item.row} : getCorner(item.row);
    point[Group] = item.group;
    point[Channel] = item.channel;
    int64_t side = operand == Filter ? kTaps : span;
    for (auto [axis, tap] :
         llvm::enumerate(std::array{Index(), at[0] / side, at[0] % side})) {
      Index &position = point[getSpatialDim(static_cast<int>(axis))];
      position = operand == Filter ? slides[axis].getFilter(tap)
                                   : slides[axis].getImage(position, tap);
    }
    Access access = getTensor(operand).at(point);
    access.conditions.append(item.conditions);
    return access;
  });
}

Value Winograd::transform(Kernel &kernel, Operand operand, Value inputs) const {
  inputs = widenToSums(kernel, getTensor(operand), inputs);
  if (operand == Filter)
    return applyTwice(kernel, inputs, filterMatrix, kTaps);
  return applyTwice(kernel, kernel.scale(inputs, imageScale), imageMatrix,
                    span);
}

void Winograd::storeSums(Kernel &kernel, Value planes,
                         ItemLocator locate) const {
  Value sums = kernel.scale(applyTwice(kernel, planes, resultMatrix, span),
                            1 / (imageScale * filterScale * filterScale));
  conv::storeSums(kernel, correlation.output, sums, [&](ArrayRef<Index> at) {
    Item item = locate(at.drop_front());
    ResultPlace place{getCorner(item.row)};
    place.point[Group] = item.group;
    place.point[Channel] = item.channel;
    place.point[Height] += at[0] / outputs;
    place.point[Width] += at[0] % outputs;
    place.conditions.append(item.conditions);
    return place;
  });
}

Tensor Winograd::placePlanes(Operand operand, const Index &rowCount,
                             bool isChannelFirst, Workspace &workspace) const {
  // Zeros pad the innermost axis to whole vectors.
  constexpr int64_t kVector = kWidestAccessBytes / 4;
  Dim rows = operand == Filter ? Outer : Width;
  Tensor planes;
  planes.elementType = problem.sumType;
  planes.isConstant = getTensor(operand).isConstant;
  planes.extents = {
      1, correlation.getGroups() * getPlanes(), correlation.getChannels(), 1, 1,
      1};
  planes.extents[rows] = rowCount;
  std::array order = {rows, Channel, Group};
  if (isChannelFirst)
    std::swap(order[0], order[1]);
  planes.extents[order[0]] =
      ceilDiv(planes.extents[order[0]], kVector) * kVector;
  workspace.place(planes, order, 1);
  return planes;
}

double Winograd::getShare(Operand operand, const Tensor &planes) const {
  return operand == Filter
             ? 1
             : std::min(1.0,
                        static_cast<double>(planes.extents[Width].typical()) /
                            static_cast<double>(countRows(Image).typical()));
}

Point Winograd::getPlanePoint(Operand operand, const Index &plane,
                              const Item &item) const {
  Point point{0, item.group * getPlanes() + plane, item.channel};
  point[operand == Filter ? Outer : Width] = item.row;
  return point;
}

Winograd::Item WinogradPlanes::getItem(Kernel &kernel, const Tensor &planes,
                                       Dim rows, int planeCount) {
  bool isChannelFirst = planes.strides[Channel] == 1;
  SmallVector<Index> digits =
      tile::delinearize(kernel.getWorkgroup() * kThreads + kernel.getThread(),
                        {planes.extents[isChannelFirst ? Channel : rows],
                         planes.extents[isChannelFirst ? rows : Channel],
                         planes.extents[Group] / planeCount});
  return {digits[isChannelFirst], digits[2], digits[!isChannelFirst]};
}

WinogradPlanes::WinogradPlanes(const Winograd &winograd,
                               ArrayRef<Destination> all)
    : winograd(winograd) {
  for (const Destination &each : all)
    (each.second.isConstant ? constants : destinations).push_back(each);
}

void WinogradPlanes::addWork(Work &work) const {
  if (!destinations.empty())
    work.launches.insert(work.launches.begin(), getWork(destinations));
}

LaunchWork WinogradPlanes::getWork(ArrayRef<Destination> some) const {
  int64_t mostItems = 0;
  for (const auto &[operand, planes] : some)
    mostItems = std::max(mostItems, planes.countElements().typical() /
                                        winograd.getPlanes());
  LaunchWork work{.workgroups = llvm::divideCeilSigned(mostItems, kThreads),
                  .threads = kThreads,
                  .registers = 32 + 2 * winograd.getPlanes()};
  for (const auto &[operand, planes] : some) {
    double items = planes.getBytes() / 4 / winograd.getPlanes() /
                   static_cast<double>(work.workgroups);
    double accesses =
        items * (winograd.countInputs(operand) + winograd.getPlanes());
    work.once +=
        {.laneInstructions = items * winograd.getTransformCost(operand) +
                             accesses * 2 + 60 * kThreads,
         .laneAccesses = accesses,
         .cacheLines = accesses / (operand == Filter ? 3 : 10),
         .l2Bytes = accesses * 4,
         .roundTrips = 1};
    work.memoryBytes += winograd.getTensor(operand).getBytes() *
                        winograd.getShare(operand, planes);
    work.workspaceBytes += planes.getBytes();
  }
  return work;
}

void WinogradPlanes::emit(Kernel &kernel, const Destination &destination,
                          Launcher::Turn turn) const {
  const auto &[operand, planes] = destination;
  Winograd::Item item = getItem(
      kernel, planes, operand == Filter ? Outer : Width, winograd.getPlanes());
  Winograd::Item source = item;
  if (turn && operand == Image)
    source.row += turn(kernel) * planes.extents[Width];
  Value inputs =
      winograd.load(kernel, operand, {}, [&](auto) { return source; });
  kernel.store(winograd.transform(kernel, operand, inputs), planes,
               [&](auto at) {
                 return planes.at(winograd.getPlanePoint(operand, at[0], item));
               });
}

void WinogradPlanes::emit(Launcher &launcher, Launcher::Turn turn) const {
  for (const Destination &destination : constants)
    launcher.prepare("transform_filter", getWork(destination),
                     [&](Kernel &kernel) { emit(kernel, destination, turn); });
  LaunchWork work = getWork(destinations);
  bool hasImage =
      llvm::is_contained(llvm::make_first_range(destinations), Image);
  launcher.launch(hasImage ? "transform" : "transform_filter", work.workgroups,
                  work, [&](Kernel &kernel) {
                    for (const Destination &destination : destinations)
                      emit(kernel, destination, turn);
                  });
}
