//===- conv-driver.cpp - Compiles, runs and verifies a line ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "conv/Driver/Main.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/Signals.h"

#include <vector>

int main(int argc, char **argv) {
  llvm::setBugReportMsg(
      "conv-driver has crashed; please report this with the lines below.\n");
  llvm::EnablePrettyStackTrace();
  llvm::sys::PrintStackTraceOnErrorSignal(argv[0]);
  return mlir::conv::driver::runMain(
      std::vector<std::string>(argv + 1, argv + argc));
}
