//===- ElfExtent.h - Checks that an ELF file is whole -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_RUNTIME_ELFEXTENT_H
#define CONV_LIB_RUNTIME_ELFEXTENT_H

#include <string_view>

namespace mlir::conv::runtime {

/// Throws `Error` unless `code` holds all that its headers refer to. HIP takes
/// no size with a code object, and would read past a cut one.
void checkElfExtent(std::string_view code);

} // namespace mlir::conv::runtime

#endif // CONV_LIB_RUNTIME_ELFEXTENT_H
