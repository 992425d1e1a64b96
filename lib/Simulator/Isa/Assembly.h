//===- Assembly.h - Instructions as LLVM prints them ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_SIMULATOR_ISA_ASSEMBLY_H
#define CONV_LIB_SIMULATOR_ISA_ASSEMBLY_H

// LLVM installs no table of AMDGPU operand names, and operand positions differ
// between encodings. The printed form is the same on all generations, so the
// decoders work from that.

#include "Isa/Instruction.h"
#include "conv/Simulator/CodeObject.h"

#include "llvm/ADT/StringRef.h"

#include <optional>

namespace mlir::conv::sim {

struct Operand {
  /// A constant has no registers.
  RegisterRange registers;
  /// An integer constant, sign-extended, or the bits of a literal.
  uint64_t value = 0;
  /// An inline floating-point constant, whose bits depend on the type.
  std::optional<double> real;
  bool isLiteral = false;
  /// Printed as `off` or `null`.
  bool isAbsent = false;
  bool negate = false, absolute = false, signExtend = false;
  /// 1 for `.l`, 2 for `.h`.
  uint8_t half = 0;

  bool isConstant() const { return registers.count == 0; }
  bool isVector() const { return registers.first >= reg::Vector; }
};

/// A mnemonic with its operands and modifiers. It refers to the parsed text.
struct Assembly {
  /// Without an encoding suffix such as `_e64`.
  llvm::StringRef mnemonic;
  llvm::SmallVector<Operand, 5> operands;
  llvm::SmallVector<std::pair<llvm::StringRef, llvm::StringRef>> modifiers;
  /// The first word of the encoding.
  uint32_t encoding = 0;

  static Assembly parse(llvm::StringRef text, uint32_t encoding);

  std::optional<llvm::StringRef> getText(llvm::StringRef modifier) const;
  bool has(llvm::StringRef modifier) const {
    return getText(modifier).has_value();
  }
  int64_t getNumber(llvm::StringRef modifier, int64_t otherwise = 0) const;
  /// Packs a list such as `[0,1,1]`, first entry lowest, `width` bits each.
  uint32_t getList(llvm::StringRef modifier, uint32_t otherwise = 0,
                   unsigned width = 1) const;
};

/// Appends an instruction with its address, size and text for each one in
/// `range`.
void disassemble(const Kernel &kernel, CodeRange range,
                 std::vector<Instruction> &instructions);

} // namespace mlir::conv::sim

#endif // CONV_LIB_SIMULATOR_ISA_ASSEMBLY_H
