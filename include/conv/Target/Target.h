//===- Target.h - Facts about each GPU --------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_TARGET_TARGET_H
#define CONV_TARGET_TARGET_H

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace mlir::conv {

/// Chips of one family share an instruction set.
enum class Family : uint8_t {
  GCN3,
  GCN5,
  CDNA1,
  CDNA2,
  CDNA3,
  CDNA4,
  RDNA2,
  RDNA3,
  RDNA4,
  Hopper,
};

/// The operand types of matrix and dot instructions.
enum class Number : uint8_t {
  F32,
  /// f32 storage multiplied with a 10-bit mantissa: TF32 or xf32.
  TF32,
  F16,
  BF16,
  I8,
  F8E4M3FN,
  F8E5M2,
  F8E4M3FNUZ,
  F8E5M2FNUZ,
};

/// The unit that runs a product, which fixes how lanes hold its operands.
enum class Unit : uint8_t {
  /// One lane's multiply-add or dot product.
  Vector,
  MFMA,
  /// RDNA3's WMMA, in which both halves of a wave hold the operands.
  WMMAPaired,
  WMMA,
  MMASync,
  /// Four waves multiply operands that stay in LDS.
  WGMMA,
};

/// An instruction that adds an m x k by k x n product to 32-bit accumulators.
struct Product {
  Unit unit;
  Number type;
  int m, n, k;
  /// Multiply-adds that one compute unit finishes in a cycle.
  int rate;
  /// The unit reads subnormal operands as zero.
  bool flushesSubnormals = false;
};

/// One row of the target table. It depends on nothing, so that the runtime can
/// read it without LLVM.
struct Target {
  /// The processor, such as "gfx942".
  std::string name;
  Family family;
  int computeUnits;
  /// Dies that workgroups visit in turn, each with its own L2.
  int chiplets;
  double peakClockGHz;
  double memoryGBPerSecond;
  /// The L2 of one chiplet.
  int64_t l2Bytes;
  /// The cache behind L2, or zero.
  int64_t lastLevelCacheBytes;
  /// 32-bit registers for one lane of a SIMD, shared by its waves.
  int registerFile;
  /// The first is the plain f32 multiply-add.
  std::span<const Product> products;

  /// The wave size that kernels are compiled for.
  int waveSize = 64;
  int simdsPerComputeUnit = 4;
  int maxWavesPerSimd = 10;
  /// Registers that one lane can hold, accumulators included.
  int maxRegisters = 256;
  int maxWorkgroupSize = 1024;
  int ldsBytesPerWorkgroup = 65536;
  int ldsBytesPerComputeUnit = 65536;
  int ldsBanks = 32;
  int vectorCacheBytes = 16384;
  /// The least that moves between a compute unit and L2.
  int sectorBytes = 64;
  /// Global memory can be copied to LDS without passing through registers.
  bool hasAsyncCopy = false;
  /// One instruction rounds f32 to bf16.
  bool roundsToBF16 = false;
  /// One vector instruction does two f32 multiply-adds, on pairs of registers.
  bool hasPackedF32 = false;

  /// The target ID's suffixes as given, such as ":sramecc+:xnack-".
  std::string features = {};

  bool isAMD() const { return family != Family::Hopper; }

  /// The name with its feature suffixes.
  std::string getId() const { return name + features; }

  /// Finds a target by an ID such as "gfx942" or "gfx90a:xnack-". On failure,
  /// `error` names the value and the rule.
  static std::optional<Target> lookup(std::string_view id, std::string &error);

  /// Every row of the table.
  static std::span<const Target> all();
};

} // namespace mlir::conv

#endif // CONV_TARGET_TARGET_H
