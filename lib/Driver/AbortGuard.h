//===- AbortGuard.h - Reports a fault on an AMD card ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_DRIVER_ABORTGUARD_H
#define CONV_LIB_DRIVER_ABORTGUARD_H

#include "Executor.h"

#include <csignal>

namespace mlir::conv::driver {

/// ROCm returns no error when a kernel touches memory that it must not, but
/// aborts the process from a thread of its own. While this lives and `executor`
/// has an AMD card, an abort names `work` and ends with the status of a fault.
/// Only one may live at a time.
class AbortGuard {
public:
  AbortGuard(const Executor &executor, std::string_view work);
  AbortGuard(const AbortGuard &) = delete;
  AbortGuard &operator=(const AbortGuard &) = delete;
  ~AbortGuard();

private:
  std::optional<struct sigaction> previous;
};

} // namespace mlir::conv::driver

#endif // CONV_LIB_DRIVER_ABORTGUARD_H
