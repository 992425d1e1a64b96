//===- CodeObject.h - Kernels loaded from an AMDGPU ELF file ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_SIMULATOR_CODEOBJECT_H
#define CONV_SIMULATOR_CODEOBJECT_H

#include "conv/Simulator/Memory.h"
#include "conv/Target/Target.h"

#include <array>
#include <optional>
#include <string_view>

namespace mlir::conv::sim {

class CodeObject;
struct Program;

/// One field of a kernel's argument block.
struct KernelArgument {
  /// The metadata's `.value_kind`, such as "global_buffer".
  std::string kind;
  uint32_t offset = 0, bytes = 0;

  /// Whether the runtime fills it in.
  bool isHidden() const { return kind.starts_with("hidden_"); }
};

/// A range of machine code, by its address in the code object.
struct CodeRange {
  uint64_t address = 0, bytes = 0;
};

/// What the descriptor and the metadata say of a kernel.
struct Kernel {
  std::string name;
  const CodeObject *codeObject = nullptr;
  CodeRange code;
  std::vector<KernelArgument> arguments;
  uint32_t argumentBytes = 0, ldsBytes = 0, scratchBytes = 0;
  int waveSize = 64;
  /// The registers that a wave is given, for each lane.
  int vectorRegisters = 0, accumulatorRegisters = 0;
  /// What a wave takes of a SIMD lane's register file.
  int allocatedRegisters = 0;
  int scalarRegisters = 0, spilledRegisters = 0;
  uint32_t maxWorkgroupSize = 1024;
  std::optional<std::array<uint32_t, 3>> requiredBlock;
  /// Descriptor words that say how a wave's registers start.
  uint32_t resources1 = 0, resources2 = 0, properties = 0;

  /// The decoded instructions, made on first use.
  const Program &getProgram() const;
  mutable std::shared_ptr<const Program> program;
};

/// A code object in the memory of a simulated GPU.
class CodeObject {
public:
  /// Throws BadInput unless `file` is a linked code object for `target`.
  CodeObject(std::string_view file, Target target, Memory &memory);
  CodeObject(const CodeObject &) = delete;
  CodeObject &operator=(const CodeObject &) = delete;
  ~CodeObject();

  /// The processor that `file` was compiled for, such as "gfx942".
  static std::string findProcessor(std::string_view file);

  /// The size of the ELF file that starts at `file`, from its header.
  static uint64_t getFileBytes(const void *file);

  /// Throws BadInput if there is no such kernel.
  const Kernel &getKernel(std::string_view name) const;

  Target target;
  /// The loaded segments, and their device address.
  std::vector<uint8_t> image;
  uint64_t loadAddress = 0;
  std::vector<Kernel> kernels;
  /// The functions that kernels may call.
  std::vector<CodeRange> functions;

private:
  Memory &memory;
};

} // namespace mlir::conv::sim

#endif // CONV_SIMULATOR_CODEOBJECT_H
