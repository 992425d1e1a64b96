//===- Manifest.h - The words of a package's JSON ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_RUNTIME_MANIFEST_H
#define CONV_LIB_RUNTIME_MANIFEST_H

#include "conv/Runtime/Package.h"

namespace mlir::conv::runtime {

constexpr int64_t formatVersion = 1;

/// The files that every package names alike.
constexpr std::string_view manifestFile = "manifest.json";
constexpr std::string_view constantsFile = "constants.bin";

/// In the order of `Role` and of `Expression::Kind`.
constexpr std::array<std::string_view, 4> roleNames = {"in", "out", "inout",
                                                       "workspace"};
constexpr std::array<std::string_view, 8> operatorNames = {
    "add", "sub", "mul", "floordiv", "ceildiv", "mod", "min", "max"};
constexpr int firstOperator = static_cast<int>(Expression::Kind::Add);

} // namespace mlir::conv::runtime

#endif // CONV_LIB_RUNTIME_MANIFEST_H
