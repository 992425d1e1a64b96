//===- Main.h - The command-line programs -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_DRIVER_MAIN_H
#define CONV_DRIVER_MAIN_H

#include <functional>
#include <span>
#include <string>

namespace mlir::conv::driver {

/// The exit status of every tool.
enum Status : int {
  Done = 0,
  /// A wrong result, or a fault in a kernel.
  WrongResult = 1,
  /// Bad input, or no applicable algorithm.
  BadInput = 2,
};

/// The worse of two; a wrong result is the worst.
inline Status combine(Status first, Status second) {
  return first == WrongResult || second == Done ? first : second;
}

/// Runs a program's `body`, and turns what it throws, or a failure to write its
/// output, into a message and a status.
Status runGuarded(std::string_view program,
                  const std::function<Status()> &body);

/// All of conv-driver. `arguments` lack the program's name.
int runMain(std::span<const std::string> arguments);

/// All of conv-compile.
int runCompileMain(std::span<const std::string> arguments);

/// All of conv-tune, which needs no LLVM.
int runTuneMain(std::span<const std::string> arguments);

} // namespace mlir::conv::driver

#endif // CONV_DRIVER_MAIN_H
