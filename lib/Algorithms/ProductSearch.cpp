//===- ProductSearch.cpp - The configurations of a staged product ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ProductSearch.h"

#include "Search.h"

using namespace mlir;
using namespace mlir::conv;

llvm::Expected<CheckedProduct>
CheckedProduct::get(const Problem &problem, const Correlation &correlation,
                    const Workspace &workspace, bool operandsAreF32,
                    const ProductConfig &config) {
  llvm::Expected<Precision> precision =
      Precision::get(problem, config.shape.choice, operandsAreF32);
  if (!precision)
    return precision.takeError();
  if (config.patch.window && !correlation.sumsPositions &&
      !llvm::isPowerOf2_32(config.shape.depth))
    return llvm::createStringError("a patch's depth must be a power of 2");
  if (config.band > 1 &&
      (!correlation.canFormBand() || correlation.sumsPositions))
    return llvm::createStringError(
        "a band needs adjacent taps and adjacent outputs along the width, and "
        "does not serve backward weights");
  if (config.fill &&
      (!correlation.canFillPhases() || config.fold || config.band > 1))
    return llvm::createStringError(
        "filling needs backward data with 2 to 16 phases, one tap along each "
        "strided axis, and no fold or band");
  CheckedProduct checked;
  checked.operands = std::make_unique<ProductOperands>(
      problem, correlation, *precision,
      OperandChoice(correlation, *precision, config), workspace);
  checked.kernel = std::make_unique<ProductKernel>(*checked.operands, config);
  if (std::optional<StringRef> reason = checked.kernel->whyInvalid())
    return llvm::createStringError(*reason);
  return checked;
}

namespace {

using Visit = Search<ProductConfig>::Visit;

constexpr int64_t kMostKeptChannels = 128;

class ProductSearch {
public:
  ProductSearch(const Problem &problem, const Correlation &correlation,
                const Workspace &workspace, bool usePatches,
                bool operandsAreF32,
                function_ref<double(const Work &, const ProductConfig &)> offer)
      : problem(problem), target(problem.target), correlation(correlation),
        workspace(workspace), usePatches(usePatches),
        operandsAreF32(operandsAreF32), offer(offer) {}
  void run();

private:
  const ProductOperands &getOperands(const ProductConfig &config);
  bool isSweep() const { return usePatches && correlation.sumsPositions; }
  void complete(ProductConfig &config);
  double evaluate(ProductConfig &config);
  SmallVector<std::array<int, 2>> getPackings(const Precision &precision) const;
  SmallVector<int> getBoxWidths(const ProductConfig &config);
  /// The ways to go through phases and bands.
  SmallVector<Phasing> getPhasings(const Product &product) const;
  void seedShapes(ProductConfig config, Visit visit);
  void seedSweeps(ProductConfig config, Visit visit);
  bool move(const ProductConfig &config, int kind, Visit visit);

  const Problem &problem;
  const Target &target;
  const Correlation &correlation;
  const Workspace &workspace;
  bool usePatches, operandsAreF32;
  function_ref<double(const Work &, const ProductConfig &)> offer;
  SmallVector<std::pair<ProductChoice, Precision>> precisions;
  std::vector<std::pair<OperandChoice, std::unique_ptr<ProductOperands>>> known;
};

} // namespace

static Unit getUnit(const ProductConfig &config) {
  return static_cast<Unit>(config.shape.choice.unit);
}

const ProductOperands &ProductSearch::getOperands(const ProductConfig &config) {
  const Precision &precision =
      llvm::find_if(precisions, [&](const auto &entry) {
        return entry.first == config.shape.choice;
      })->second;
  OperandChoice choice(correlation, precision, config);
  for (auto &[other, operands] : known)
    if (choice == other)
      return *operands;
  return *known
              .emplace_back(choice, std::make_unique<ProductOperands>(
                                        problem, correlation, precision, choice,
                                        workspace))
              .second;
}

/// Rounds what a move has left at odds with the rest.
void ProductSearch::complete(ProductConfig &config) {
  ProductShape &shape = config.shape;
  config.split = 1;
  config.exchange |= shape.layers > 1;
  config.patch.slide &= shape.tiles[Image] > 1;
  auto roundUp = [](int &value, int64_t multiple) {
    value = static_cast<int>(llvm::alignTo(value, multiple));
  };
  if (config.patch.slide)
    roundUp(config.patch.boxWidth, shape.tiles[Image]);
  if (isSweep()) {
    const Precision &precision = getOperands(config).precision;
    tile::Fragment fragment(*precision.product, shape.width);
    int64_t widest = std::max<int64_t>(
        fragment.getDepth(),
        fragment.depthGroups * kWidestAccessBytes / precision.getBytes());
    roundUp(shape.depth,
            std::lcm(config.patch.boxWidth, widest * shape.layers));
  }
}

/// Offers `config` with each useful split, and leaves it with the fewest stages
/// that it had to give up to fit.
double ProductSearch::evaluate(ProductConfig &config) {
  complete(config);
  if (config.shape.depth > kMostDepth)
    return INFINITY;
  const ProductOperands &operands = getOperands(config);
  Work whole;
  LaunchWork *main = nullptr;
  for (;; --config.stages) {
    ProductKernel kernel(operands, config);
    if (kernel.whyInvalid())
      return INFINITY;
    whole = kernel.getWork();
    main = &whole.launches.rbegin()[config.packResult];
    if (config.stages == 1 ||
        (main->ldsBytes <= target.ldsBytesPerWorkgroup &&
         config.stages <= main->steps / operands.tapShare + 1))
      break;
  }
  double best = offer(whole, config);
  int64_t wanted =
      int64_t{target.computeUnits} * std::min(main->countResident(target), 2);
  if (main->workgroups >= wanted)
    return best;
  for (int shares : SplitSum::getChoices(
           main->workgroups, wanted, static_cast<int64_t>(main->steps) / 2)) {
    ProductConfig split = config;
    split.split = shares;
    ProductKernel kernel(operands, split);
    if (!kernel.whyInvalid())
      best = std::min(best, offer(kernel.getWork(), split));
  }
  return best;
}

/// The ways to pack the filter and the image that change something.
SmallVector<std::array<int, 2>>
ProductSearch::getPackings(const Precision &precision) const {
  auto gains = [&](const Tensor &tensor, Dim inner) {
    int64_t vector =
        Run::along(tensor, Digit{inner, tensor.extents[inner]}, target).vector;
    bool needsConversion = !problem.isInteger() && !precision.takesAsIs(tensor);
    return tensor.buffer != problem.workspace.buffer &&
           (needsConversion ||
            vector * precision.getBytes() < kWidestAccessBytes);
  };
  SmallVector<std::array<int, 2>> packings{{Unpacked, Unpacked}};
  auto add = [&](int filter, int image) {
    if (!llvm::is_contained(packings, std::array{filter, image}))
      packings.push_back({filter, image});
  };
  int filter = gains(correlation.filter, Channel) ? PackChannel : Unpacked;
  bool sumsPositions = correlation.sumsPositions;
  if (isSweep())
    return packings;
  // A band reads a few channels of one group, whose rows must then be whole.
  if (usePatches && correlation.getGroups() != 1 &&
      correlation.getChannels().typical() <= 2 &&
      correlation.image.getOrder()[0] < Depth &&
      correlation.filter.extents[Width].typical() > 7)
    packings.push_back({Unpacked, PackWidth});
  if (!sumsPositions)
    add(filter, Unpacked);
  add(filter, gains(correlation.image, Channel) ? PackChannel : Unpacked);
  if (sumsPositions) {
    int image = gains(correlation.image, Outer) ? PackOuter : Unpacked;
    add(Unpacked, image);
    add(gains(correlation.filter, Outer) ? PackOuter : Unpacked, image);
  }
  return packings;
}

SmallVector<int> ProductSearch::getBoxWidths(const ProductConfig &config) {
  const Slide &slide = getOperands(config).slides.back();
  int64_t width = (isSweep() ? slide.taps : slide.outputs).typical();
  SmallVector<int> widths;
  for (int64_t candidate : std::initializer_list<int64_t>{
           width,
           llvm::alignToPowerOf2(width, 8) <= 256 ? (width + 7) / 8 * 8 : 256,
           (width + 1) / 2, 8, 16, 32, 64, 128})
    if (candidate <= 256 && candidate < 2 * width + 8 &&
        (!isSweep() || candidate % 4 == 0) &&
        !llvm::is_contained(widths, candidate))
      widths.push_back(static_cast<int>(candidate));
  return widths;
}

/// Visits `config` with a few very different tiles.
void ProductSearch::seedShapes(ProductConfig config, Visit visit) {
  struct Seed {
    std::array<int, 2> teams, tiles;
    int layers = 1, width = 8, swap = 0;
  };
  static constexpr Seed kWaveSeeds[] = {
      {{2, 2}, {4, 4}},    {{1, 4}, {4, 4}}, {{2, 2}, {2, 2}}, {{1, 4}, {4, 2}},
      {{1, 4}, {1, 4}},    {{1, 4}, {1, 2}}, {{1, 4}, {2, 1}}, {{4, 1}, {1, 1}},
      {{1, 1}, {2, 2}, 4}, {{1, 1}, {1, 1}}};
  static constexpr Seed kVectorSeeds[] = {
      {{4, 4}, {2, 2}},  {{2, 8}, {2, 2}},    {{4, 4}, {1, 1}},
      {{1, 16}, {1, 1}}, {{2, 2}, {1, 1}, 4}, {{1, 4}, {1, 1}}};
  static constexpr Seed kWarpgroupSeeds[] = {
      {{2, 1}, {1, 1}, 1, 224},   {{2, 1}, {1, 1}, 1, 128},
      {{1, 2}, {1, 1}, 1, 112},   {{1, 1}, {1, 1}, 1, 64},
      {{1, 1}, {1, 1}, 1, 32},    {{1, 2}, {1, 1}, 1, 32, 1},
      {{1, 2}, {1, 2}, 1, 8, 1},  {{1, 2}, {1, 2}, 1, 64, 1},
      {{1, 2}, {1, 1}, 1, 256, 1}};
  Unit unit = getUnit(config);
  ArrayRef<Seed> seeds = unit == Unit::WGMMA ? ArrayRef<Seed>(kWarpgroupSeeds)
                         : unit == Unit::Vector ? ArrayRef<Seed>(kVectorSeeds)
                                                : kWaveSeeds;
  int depth = config.shape.depth;
  int64_t rows =
      correlation.getRows().typical() * getOperands(config).rowPhases;
  for (const Seed &seed : seeds) {
    if (unit != Unit::WGMMA &&
        int64_t{8} * seed.teams[Filter] * seed.tiles[Filter] >
            std::max<int64_t>(rows, 8))
      continue;
    ProductShape &shape = config.shape;
    shape = {shape.choice,
             seed.teams,
             seed.tiles,
             seed.layers,
             usePatches ? depth : depth * std::min(seed.layers, 2),
             seed.swap,
             seed.width};
    if (unit == Unit::MMASync)
      shape.tiles[Image] *= 2;
    if (!usePatches) {
      visit(config);
      continue;
    }
    // The width that wastes least, and of those the widest up to 32.
    int64_t width = getOperands(config).slides.back().outputs.typical();
    bool isLine = getOperands(config).slides[1].outputs == 1;
    SmallVector<int> widths = getBoxWidths(config);
    config.patch.boxWidth = *llvm::min_element(widths, [&](int a, int b) {
      auto rank = [&](int box) {
        return std::pair(llvm::alignTo(width, box), box > 32 ? box : -box);
      };
      return rank(a) < rank(b);
    });
    if (unit == Unit::WGMMA)
      config.patch.boxWidth = isLine ? (seed.swap ? 64 : seed.width) : 8;
    config.patch.boxWidth = std::min(
        config.patch.boxWidth,
        unit == Unit::WGMMA ? 256 : 16 * seed.teams[Image] * seed.tiles[Image]);
    config.patch.slide = unit != Unit::WGMMA && unit != Unit::Vector &&
                         config.band == 1 && shape.tiles[Image] >= 4 &&
                         width >= 12;
    visit(config);
  }
}

/// Visits `config` with a few ways to share the outputs of its window.
void ProductSearch::seedSweeps(ProductConfig config, Visit visit) {
  constexpr int64_t kMostTiles = 16;
  const Slides &slides = getOperands(config).slides;
  int64_t outputs = slides[2].outputs.typical() *
                    (config.patch.window > 1 ? slides[1].outputs.typical() : 1);
  if (outputs > kMostTiles || getUnit(config) == Unit::WGMMA ||
      getUnit(config) == Unit::Vector)
    return;
  int64_t width = slides[2].taps.typical();
  static constexpr int kWidths[] = {32, 16, 8};
  config.patch.boxWidth = *llvm::min_element(kWidths, [&](int a, int b) {
    return llvm::alignTo(width, a) < llvm::alignTo(width, b);
  });
  for (auto [teams, tiles, layers] :
       {std::tuple(1, 1, 4), {1, 2, 4}, {2, 1, 2}, {2, 2, 1}}) {
    config.shape = {config.shape.choice,
                    {layers == 1 ? teams : 1, teams},
                    {tiles + (layers == 2), static_cast<int>(outputs)},
                    layers,
                    64};
    config.shape.swap = 1;
    visit(config);
  }
}

bool ProductSearch::move(const ProductConfig &config, int kind, Visit visit) {
  Unit unit = getUnit(config);
  const ProductShape &shape = config.shape;
  SmallVector<int, 8> tiles{1, 2, 3, 4, 5, 6, 7, 8};
  if (unit == Unit::WGMMA || unit == Unit::Vector)
    tiles.truncate(unit == Unit::WGMMA ? 2 : 3);
  auto change = [&](auto field, ArrayRef<int> values) {
    return vary(config, field, values, visit);
  };
  switch (kind) {
  case 0:
  case 1:
    if (isSweep() && kind == Image)
      tiles = {shape.tiles[Image], std::min(shape.tiles[Image] * 2, 16)};
    // Far smaller or larger tiles are for other seeds to reach.
    llvm::erase_if(tiles, [&](int count) {
      return count * 2 < shape.tiles[kind] ||
             count > std::max(shape.tiles[kind] * 2, 3);
    });
    return change([&](auto &c) -> int & { return c.shape.tiles[kind]; }, tiles);
  case 2:
    // Double or halve the teams one way, and perhaps the other way to match.
    for (auto [grown, shrunk] : {std::pair(0, 1),
                                 {1, 0},
                                 {0, 2},
                                 {1, 2},
                                 {2, 0},
                                 {2, 1},
                                 {0, 3},
                                 {1, 3},
                                 {2, 3},
                                 {3, 0},
                                 {3, 1},
                                 {3, 2}}) {
      ProductConfig next = config;
      int spare = 2;
      std::array fields = {&next.shape.teams[0], &next.shape.teams[1],
                           &next.shape.layers, &spare};
      *fields[grown] *= 2;
      *fields[shrunk] /= 2;
      if (*fields[shrunk] == 0 || next.shape.teams[Filter] > 16 ||
          next.shape.teams[Image] > 32 || next.shape.layers > 16)
        continue;
      if (grown == 2 && !usePatches && next.shape.depth < 256)
        next.shape.depth *= 2;
      visit(next);
      // The same tile, shared by more or fewer teams.
      if (grown < 2 && shrunk == 3 && next.shape.tiles[grown] % 2 == 0) {
        next.shape.tiles[grown] /= 2;
        visit(next);
      }
    }
    return true;
  case 3:
    return unit != Unit::WGMMA ||
           change([](auto &c) -> int & { return c.shape.width; },
                  {8, 16, 24, 32, 48, 56, 64, 80, 96, 112, 128, 144, 160, 192,
                   224, 256});
  case 4: {
    ProductConfig next = config;
    next.shape.depth = shape.depth * 2;
    visit(next);
    next.shape.depth = std::max(shape.depth / 2, 1);
    visit(next);
    // As much in flight, in smaller steps.
    if (target.hasAsyncCopy)
      next.stages = std::min(config.stages * 2, 6);
    else
      next.prefetch = std::min(config.prefetch * 2, 4);
    visit(next);
    return true;
  }
  case 5:
    return change([](auto &c) -> int & { return c.stages; },
                  target.hasAsyncCopy ? ArrayRef({1, 2, 3, 4, 6})
                                      : ArrayRef({1, 2}));
  case 6:
    for (int swap : {0, 1})
      for (int exchange : {0, 1}) {
        ProductConfig next = config;
        next.shape.swap = swap;
        next.exchange = exchange;
        visit(next);
      }
    return true;
  case 7:
    return change([](auto &c) -> int & { return c.prefetch; }, {1, 2, 3, 4});
  case 8:
    return usePatches &&
           change([](auto &c) -> int & { return c.patch.boxWidth; },
                  getBoxWidths(config));
  case 9:
    return !isSweep() &&
           change([](auto &c) -> int & { return c.patch.slide; }, {0, 1});
  case 10: {
    // A kept patch has all channels, and a step then takes one row of taps.
    const Index &channels = correlation.getChannels();
    if (!usePatches || channels.max() > kMostKeptChannels)
      return true;
    ProductConfig next = config;
    next.patch.keep = !config.patch.keep;
    next.patch.window = 1;
    next.shape.depth = static_cast<int>(llvm::PowerOf2Ceil(channels.max()));
    visit(next);
    return true;
  }
  case 11:
    return config.pack[Image] != PackWidth ||
           change([](auto &c) -> int & { return c.packResult; }, {0, 1});
  case 12:
    // One team fewer may cover the same rows, columns or box, if need be
    // with smaller tiles.
    for (Operand operand : kOperands) {
      for (int finer : {1, 2}) {
        ProductConfig next = config;
        next.shape.teams[operand] = shape.teams[operand] * finer - 1;
        next.shape.tiles[operand] /= finer;
        if (shape.teams[operand] >= 4 && next.shape.teams[operand] < 16 &&
            shape.tiles[operand] % finer == 0)
          visit(next);
      }
    }
    return true;
  case 13:
    if (config.band == 1)
      return false;
    for (int band : {config.band / 2, config.band * 2}) {
      ProductConfig next = config;
      next.band = band;
      next.patch.boxWidth =
          llvm::divideCeilSigned(config.patch.boxWidth * config.band, band);
      if (band <= 32)
        visit(next);
    }
    return true;
  default:
    return false;
  }
}

SmallVector<Phasing> ProductSearch::getPhasings(const Product &product) const {
  // Folding multiplies zeros. That is free while the rows are too few anyway,
  // and along the width it can be worth it to store whole lines.
  constexpr int64_t kMostFoldedRows = 128;
  int64_t rows = correlation.getRows().typical();
  SmallVector<Phasing> phasings(1);
  if (correlation.canFillPhases()) {
    phasings.push_back({.fills = true});
  } else if (correlation.countPhases() > 1 && correlation.canFoldPhases()) {
    // With one position in the image, the folded problem is a plain product.
    bool isPoint = llvm::all_of(
        ArrayRef(correlation.image.extents).take_back(kSpatialRank),
        [](const Index &extent) { return extent == 1; });
    if (isPoint || rows * correlation.countPhases() <= kMostFoldedRows)
      phasings.push_back({.foldedAxes = kSpatialRank});
    else if (correlation.countPhases(1) > 1 &&
             correlation.getResult().getOrder()[0] == Width)
      phasings.push_back({.foldedAxes = 1});
  }
  if (usePatches && !correlation.sumsPositions && correlation.canFormBand() &&
      product.unit != Unit::WGMMA && rows > 0 && rows <= 8 &&
      correlation.filter.extents[Width] != 1)
    phasings.push_back(
        {.band = static_cast<int>(llvm::bit_floor<uint64_t>(16 / rows))});
  return phasings;
}

void ProductSearch::run() {
  auto evaluateOne = [&](ProductConfig &config) { return evaluate(config); };
  Search<ProductConfig> search(evaluateOne);
  for (ProductChoice choice : Precision::getChoices(problem, operandsAreF32))
    precisions.emplace_back(
        choice, cantFail(Precision::get(problem, choice, operandsAreF32)));

  int family = 0;
  auto seed = [&](ProductConfig config) { search.seed(config, family); };
  for (auto &[choice, precision] : precisions) {
    int k = precision.product->k, size = static_cast<int>(precision.getBytes());
    ProductConfig config;
    config.shape.choice = choice;
    config.stages = target.hasAsyncCopy ? 4 : 2;
    config.exchange = 1;
    bool isWide =
        precision.product->unit == Unit::WGMMA && precision.parts == 1;
    config.shape.depth = std::max(k, (isWide ? 128 : 64) / size);
    if (usePatches) {
      auto channels = static_cast<int>(llvm::PowerOf2Ceil(
          std::min<int64_t>(correlation.getChannels().typical(), 512)));
      config.shape.depth = std::min(std::max(k, 32 / size), channels);
    }
    for (std::array<int, 2> pack : getPackings(precision)) {
      config.pack = pack;
      for (Phasing phasing : getPhasings(*precision.product)) {
        config.fold = phasing.foldedAxes;
        config.fill = phasing.fills;
        config.band = phasing.band;
        // A patch of one axis is for filters too large for a patch of two.
        for (int window : {2, 1, 0}) {
          if ((window > 0) != usePatches ||
              (window == 1 &&
               (isSweep() ? correlation.getResult() : correlation.filter)
                       .extents[Height] == 1))
            continue;
          config.patch.window = window;
          if (isSweep())
            seedSweeps(config, seed);
          else
            seedShapes(config, seed);
          ++family;
        }
      }
    }
  }
  search.improve(/*mostSeeds=*/5, /*mostOfFamily=*/2,
                 [&](const ProductConfig &config, int kind, Visit visit) {
                   return move(config, kind, visit);
                 });
}

void conv::searchProducts(
    const Problem &problem, const Correlation &correlation,
    const Workspace &workspace, bool usePatches, bool operandsAreF32,
    function_ref<double(const Work &, const ProductConfig &)> offer) {
  ProductSearch(problem, correlation, workspace, usePatches, operandsAreF32,
                offer)
      .run();
}
