//===- conv-compile.cpp - Writes a package --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "conv/Driver/Main.h"

#include <vector>

int main(int argc, char **argv) {
  return mlir::conv::driver::runCompileMain(
      std::vector<std::string>(argv + 1, argv + argc));
}
