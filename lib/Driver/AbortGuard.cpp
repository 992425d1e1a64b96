//===- AbortGuard.cpp - Reports a fault on an AMD card --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "AbortGuard.h"

#include "conv/Driver/Main.h"

#include <unistd.h>

namespace mlir::conv::driver {

/// Made beforehand, since a signal's handler may not allocate.
static std::string message;

static void reportAbort(int) {
  std::ignore = write(STDERR_FILENO, message.data(), message.size());
  _exit(WrongResult);
}

AbortGuard::AbortGuard(const Executor &executor, std::string_view work) {
  if (!executor.present || !executor.target.isAMD())
    return;
  message = runtime::concat(
      "FAILED ", work,
      "\n  the process was aborted, as ROCm does when a kernel faults\n");
  struct sigaction action = {};
  action.sa_handler = reportAbort;
  sigaction(SIGABRT, &action, &previous.emplace());
}

AbortGuard::~AbortGuard() {
  if (previous)
    sigaction(SIGABRT, &*previous, nullptr);
}

} // namespace mlir::conv::driver
