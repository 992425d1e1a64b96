//===- ProductOperands.cpp - What a product is given ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ProductOperands.h"

using namespace mlir;
using namespace mlir::conv;

Parameters ProductConfig::getParameters() {
  static constexpr StringLiteral kPackedAxes[] = {"none", "channel", "outer",
                                                  "width"};
  Parameters parameters;
  shape.addParameters(parameters);
  parameters.append({{"stages", &stages, 2, 1, 8},
                     {"prefetch", &prefetch, 1, 1, 4},
                     {"split", &split, 1, 1, 1024},
                     {"exchange", &exchange, 0, 0, 1},
                     {"pack_filter", &pack[Filter], Unpacked, 0, 0,
                      ArrayRef(kPackedAxes).drop_back()},
                     {"pack_image", &pack[Image], Unpacked, 0, 0, kPackedAxes},
                     {"pack_result", &packResult, 0, 0, 1},
                     {"fold", &fold, 0, 0, kSpatialRank},
                     {"fill", &fill, 0, 0, 1},
                     {"band", &band, 1, 1, 64},
                     {"window", &patch.window, 0, 0, kSpatialRank},
                     {"box_width", &patch.boxWidth, 0, 0, 4096},
                     {"slide", &patch.slide, 0, 0, 1},
                     {"keep", &patch.keep, 0, 0, 1}});
  return parameters;
}

OperandChoice::OperandChoice(const Correlation &correlation,
                             const Precision &precision,
                             const ProductConfig &config)
    : productIndex(precision.productIndex), pack(config.pack),
      packsResult(config.packResult),
      phasing{config.fold, /*isExact=*/config.patch.window == 0, config.band} {
  phasing.fills = config.fill;
  if (!hasChannelPatch(correlation, config))
    return;
  if (llvm::is_contained(pack, PackChannel))
    packedBlock = config.shape.depth;
  // With few channels, a lane reads as many taps at once as stay aligned.
  tile::Fragment fragment(*precision.product, config.shape.width);
  int64_t taps = std::min<int64_t>(fragment.depthPerLane,
                                   kWidestAccessBytes / precision.getBytes()) /
                 config.shape.depth;
  int64_t apart =
      config.band *
      (correlation.isTransposed ? 1 : correlation.movements.back().stride) *
      (config.patch.slide ? config.shape.tiles[Image] : 1);
  if (taps > 1 && correlation.canFormBand())
    phasing.tapGranule = static_cast<int>(std::gcd(taps, apart));
}

ProductOperands::ProductOperands(const Problem &problem, Correlation given,
                                 const Precision &givenPrecision,
                                 const OperandChoice &choice, Workspace start)
    : problem(problem), correlation(std::move(given)),
      precision(givenPrecision), workspace(std::move(start)),
      packing(problem, precision), phasing(choice.phasing) {
  auto count = [&](const Tensor &tensor, double bytes) {
    (tensor.buffer == problem.workspace.buffer ? workspaceBytes
                                               : memoryBytes) += bytes;
  };
  for (Operand operand : kOperands) {
    Tensor &tensor = operand == Filter ? correlation.filter : correlation.image;
    int64_t block =
        choice.pack[operand] == PackChannel ? choice.packedBlock : 0;
    if (choice.pack[operand] != Unpacked)
      packing.add(
          tensor,
          std::array{Channel, Outer, Width}[choice.pack[operand] - PackChannel],
          block, operand == Filter && block, workspace);
    count(tensor, operand == Filter ? tensor.getBytes()
                                    : correlation.getNeededImageBytes());
  }
  if (choice.packsResult)
    packing.addResult(correlation.output.tensor, workspace);

  int64_t phases = phasing.fills ? 1 : correlation.countPhases() * phasing.band;
  rowPhases = correlation.countPhases(phasing.foldedAxes) * phasing.band;
  gridPhases = phases / rowPhases;
  slides = correlation.getSlides(
      phasing, phasing.fills ? Index()
                             : problem.getIndexContext().makeVariable(
                                   {.max = phases - 1}));
  if (phasing.isExact)
    for (int axis = 0; axis < kSpatialRank - phasing.foldedAxes; ++axis)
      if (!slides[axis].taps.isConstant() && correlation.getPhases(axis) > 1)
        tapShare *=
            static_cast<double>(
                correlation.filter.extents[getSpatialDim(axis)].typical()) /
            static_cast<double>(correlation.getPhases(axis) *
                                slides[axis].taps.typical());

  const Tensor &result = correlation.getResult();
  const Target &target = problem.target;
  isPhaseFirst = rowPhases > 1 && result.getOrder()[0] >= Depth;
  Digit channels{Channel, correlation.getRows()};
  int64_t inRow = correlation.getPhases(2) * phasing.band;
  Digit phase{Width, inRow, 1, inRow};
  resultAlongRows = Run::along(result, isPhaseFirst ? phase : channels, target);
  channels.dim = Outer;
  filterAlongRows = Run::along(correlation.filter, channels, target);
  if (isPhaseFirst)
    filterAlongRows.vector = 1;
}
