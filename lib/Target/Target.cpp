//===- Target.cpp - The target table --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "conv/Target/Target.h"

#include <algorithm>
#include <vector>

using namespace mlir::conv;
using enum Family;
using enum Number;
using enum Unit;

namespace {

constexpr int64_t MiB = 1 << 20;

// clang-format off
constexpr Product gcnProducts[] = {
    {Vector, F32, 1, 1, 1, 64}, {Vector, I8, 1, 1, 1, 48}};
constexpr Product dotProducts[] = {
    {Vector, F32, 1, 1, 1, 64}, {Vector, F16, 1, 1, 2, 128},
    {Vector, I8, 1, 1, 4, 256}};
constexpr Product cdna1Products[] = {
    {Vector, F32, 1, 1, 1, 64}, {Vector, F16, 1, 1, 2, 128},
    {Vector, I8, 1, 1, 4, 256},
    {MFMA, F32, 16, 16, 4, 128}, {MFMA, F16, 16, 16, 16, 512},
    {MFMA, BF16, 16, 16, 8, 256}, {MFMA, I8, 16, 16, 16, 512}};
constexpr Product cdna2Products[] = {
    {Vector, F32, 1, 1, 1, 64}, {Vector, F16, 1, 1, 2, 128, true},
    {Vector, I8, 1, 1, 4, 256},
    {MFMA, F32, 16, 16, 4, 128}, {MFMA, F16, 16, 16, 16, 512, true},
    {MFMA, BF16, 16, 16, 16, 512, true}, {MFMA, I8, 16, 16, 16, 512}};
constexpr Product cdna3Products[] = {
    {Vector, F32, 1, 1, 1, 64}, {Vector, F16, 1, 1, 2, 128},
    {Vector, I8, 1, 1, 4, 256},
    {MFMA, F32, 16, 16, 4, 128}, {MFMA, TF32, 16, 16, 8, 512},
    {MFMA, F16, 16, 16, 16, 1024}, {MFMA, BF16, 16, 16, 16, 1024},
    {MFMA, I8, 16, 16, 32, 2048}, {MFMA, F8E4M3FNUZ, 16, 16, 32, 2048},
    {MFMA, F8E5M2FNUZ, 16, 16, 32, 2048}};
constexpr Product cdna4Products[] = {
    {Vector, F32, 1, 1, 1, 64}, {Vector, F16, 1, 1, 2, 128},
    {Vector, I8, 1, 1, 4, 256},
    {MFMA, F32, 16, 16, 4, 128}, {MFMA, F16, 16, 16, 32, 2048},
    {MFMA, BF16, 16, 16, 32, 2048}, {MFMA, I8, 16, 16, 64, 4096},
    {MFMA, F8E4M3FN, 16, 16, 32, 2048}, {MFMA, F8E5M2, 16, 16, 32, 2048}};
constexpr Product rdna3Products[] = {
    {Vector, F32, 1, 1, 1, 96}, {Vector, F16, 1, 1, 2, 128},
    {Vector, I8, 1, 1, 4, 256},
    {WMMAPaired, F16, 16, 16, 16, 256}, {WMMAPaired, BF16, 16, 16, 16, 256},
    {WMMAPaired, I8, 16, 16, 16, 256}};
constexpr Product rdna4Products[] = {
    {Vector, F32, 1, 1, 1, 96}, {Vector, F16, 1, 1, 2, 128},
    {Vector, I8, 1, 1, 4, 256},
    {WMMA, F16, 16, 16, 16, 512}, {WMMA, BF16, 16, 16, 16, 512},
    {WMMA, I8, 16, 16, 16, 1024}, {WMMA, F8E4M3FN, 16, 16, 16, 1024},
    {WMMA, F8E5M2, 16, 16, 16, 1024}};
constexpr Product hopperProducts[] = {
    {Vector, F32, 1, 1, 1, 128},
    {MMASync, TF32, 16, 8, 8, 512}, {MMASync, F16, 16, 8, 16, 1024},
    {MMASync, BF16, 16, 8, 16, 1024}, {MMASync, I8, 16, 8, 32, 2048},
    {WGMMA, TF32, 64, 8, 8, 1024}, {WGMMA, F16, 64, 8, 16, 2048},
    {WGMMA, BF16, 64, 8, 16, 2048}};
// clang-format on

/// Fills in the facts that every chip of a family shares.
void addFamilyFacts(Target &target) {
  switch (target.family) {
  case GCN3:
  case GCN5:
  case CDNA1:
    break;
  case CDNA4:
    target.ldsBytesPerWorkgroup = target.ldsBytesPerComputeUnit = 160 * 1024;
    target.ldsBanks = 64;
    target.roundsToBF16 = true;
    [[fallthrough]];
  case CDNA3:
    target.vectorCacheBytes = 32768;
    [[fallthrough]];
  case CDNA2:
    target.maxWavesPerSimd = 8;
    target.maxRegisters = 512;
    target.hasPackedF32 = true;
    break;
  case RDNA3:
  case RDNA4:
    target.vectorCacheBytes = 32768;
    [[fallthrough]];
  case RDNA2:
    target.waveSize = 32;
    target.sectorBytes = 128;
    target.simdsPerComputeUnit = 2;
    target.maxWavesPerSimd = 16;
    break;
  case Hopper:
    target.waveSize = 32;
    target.maxWavesPerSimd = 16;
    target.maxRegisters = 255;
    target.ldsBytesPerWorkgroup = 227 * 1024;
    target.ldsBytesPerComputeUnit = 228 * 1024;
    target.vectorCacheBytes = 28 * 1024;
    target.sectorBytes = 32;
    target.hasAsyncCopy = target.roundsToBF16 = true;
    break;
  }
}

std::vector<Target> buildTable() {
  // Name, family, compute units, chiplets, GHz, GB/s, L2, last-level cache,
  // register file, products. The figures are those of the usual card.
  // clang-format off
  std::vector<Target> table = {
      {"gfx803",  GCN3,   64,  1, 1.00, 512,  2 * MiB,  0,         256,  gcnProducts},
      {"gfx900",  GCN5,   64,  1, 1.50, 484,  4 * MiB,  0,         256,  gcnProducts},
      {"gfx902",  GCN5,   11,  1, 1.25, 47,   1 * MiB,  0,         256,  gcnProducts},
      {"gfx904",  GCN5,   20,  1, 1.30, 189,  1 * MiB,  0,         256,  gcnProducts},
      {"gfx906",  GCN5,   60,  1, 1.73, 1024, 4 * MiB,  0,         256,  dotProducts},
      {"gfx909",  GCN5,   3,   1, 1.10, 38,   1 * MiB,  0,         256,  gcnProducts},
      {"gfx90c",  GCN5,   8,   1, 2.00, 51,   1 * MiB,  0,         256,  gcnProducts},
      {"gfx908",  CDNA1,  120, 1, 1.50, 1230, 8 * MiB,  0,         256,  cdna1Products},
      {"gfx90a",  CDNA2,  104, 1, 1.70, 1600, 8 * MiB,  0,         512,  cdna2Products},
      {"gfx942",  CDNA3,  304, 8, 2.10, 5300, 4 * MiB,  256 * MiB, 512,  cdna3Products},
      {"gfx950",  CDNA4,  256, 8, 2.40, 8000, 4 * MiB,  256 * MiB, 512,  cdna4Products},
      {"gfx1030", RDNA2,  80,  1, 2.25, 512,  4 * MiB,  128 * MiB, 1024, dotProducts},
      {"gfx1031", RDNA2,  40,  1, 2.58, 384,  3 * MiB,  96 * MiB,  1024, dotProducts},
      {"gfx1032", RDNA2,  32,  1, 2.59, 256,  2 * MiB,  32 * MiB,  1024, dotProducts},
      {"gfx1033", RDNA2,  8,   1, 1.60, 88,   1 * MiB,  0,         1024, dotProducts},
      {"gfx1034", RDNA2,  16,  1, 2.81, 144,  1 * MiB,  16 * MiB,  1024, dotProducts},
      {"gfx1035", RDNA2,  12,  1, 2.20, 102,  2 * MiB,  0,         1024, dotProducts},
      {"gfx1036", RDNA2,  2,   1, 2.20, 83,   MiB / 4,  0,         1024, dotProducts},
      {"gfx1100", RDNA3,  96,  1, 2.50, 960,  6 * MiB,  96 * MiB,  1536, rdna3Products},
      {"gfx1101", RDNA3,  60,  1, 2.43, 624,  4 * MiB,  64 * MiB,  1536, rdna3Products},
      {"gfx1102", RDNA3,  32,  1, 2.65, 288,  2 * MiB,  32 * MiB,  1024, rdna3Products},
      {"gfx1103", RDNA3,  12,  1, 2.70, 102,  2 * MiB,  0,         1024, rdna3Products},
      {"gfx1150", RDNA3,  16,  1, 2.90, 120,  2 * MiB,  0,         1024, rdna3Products},
      {"gfx1151", RDNA3,  40,  1, 2.90, 256,  2 * MiB,  32 * MiB,  1536, rdna3Products},
      {"gfx1152", RDNA3,  8,   1, 3.00, 120,  1 * MiB,  0,         1024, rdna3Products},
      {"gfx1153", RDNA3,  2,   1, 2.80, 120,  1 * MiB,  0,         1024, rdna3Products},
      {"gfx1200", RDNA4,  32,  1, 3.13, 320,  4 * MiB,  32 * MiB,  1536, rdna4Products},
      {"gfx1201", RDNA4,  64,  1, 2.97, 640,  8 * MiB,  64 * MiB,  1536, rdna4Products},
      {"sm_90",   Hopper, 132, 1, 1.98, 3350, 50 * MiB, 0,         512,  hopperProducts},
  };
  // clang-format on
  std::ranges::for_each(table, addFamilyFacts);
  return table;
}

/// Whether code for `target` can be tied to a mode of `feature`.
bool hasFeature(const Target &target, std::string_view feature) {
  bool isCDNA = target.family >= CDNA1 && target.family <= CDNA4;
  if (feature == "xnack")
    return isCDNA || target.family == GCN5;
  return feature == "sramecc" && (isCDNA || target.name == "gfx906");
}

/// Says what is wrong with the suffixes of a target ID, or nothing.
std::string checkFeatures(const Target &target) {
  std::vector<std::string_view> seen;
  for (std::string_view rest = target.features; !rest.empty();) {
    std::string_view item = rest.substr(1, rest.find(':', 1) - 1);
    rest.remove_prefix(item.size() + 1);
    if (!item.ends_with('+') && !item.ends_with('-'))
      return "feature '" + std::string(item) + "' must end in + or -";
    item.remove_suffix(1);
    if (!hasFeature(target, item))
      return target.name + " has no feature '" + std::string(item) + "'";
    if (std::ranges::count(seen, item))
      return "feature '" + std::string(item) + "' is given twice";
    seen.push_back(item);
  }
  return {};
}

} // namespace

std::span<const Target> Target::all() {
  static const std::vector<Target> table = buildTable();
  return table;
}

std::optional<Target> Target::lookup(std::string_view id, std::string &error) {
  std::string_view name = id.substr(0, id.find(':'));
  auto row = std::ranges::find(all(), name, &Target::name);
  if (row == all().end()) {
    error = "unknown target '" + std::string(id) + "'; the targets are";
    for (const Target &known : all())
      error += " " + known.name;
    return std::nullopt;
  }
  Target target = *row;
  target.features = id.substr(name.size());
  if (std::string why = checkFeatures(target); !why.empty()) {
    error = "target '" + std::string(id) + "': " + why;
    return std::nullopt;
  }
  return target;
}
