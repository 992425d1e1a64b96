//===- Executor.h - Where kernels run ---------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_DRIVER_EXECUTOR_H
#define CONV_LIB_DRIVER_EXECUTOR_H

#include "conv/Driver/Options.h"

namespace mlir::conv::driver {

/// The target of a run, and the GPU or the simulator that runs its code.
struct Executor {
  /// `needsDevice` is false when nothing will run, so that a given target
  /// spares the start of a GPU's library.
  Executor(const Options &options, bool needsDevice);

  /// Throws `runtime::Error` if nothing here runs the target.
  runtime::Device getDevice() const;

  /// The options' restrictions, with the target and its compute units.
  PlanOptions plan;
  Target target;
  /// The GPU, if it runs the target.
  std::optional<runtime::Device> present;
  /// Why no GPU does, if one was looked for.
  std::string whyAbsent;
};

} // namespace mlir::conv::driver

#endif // CONV_LIB_DRIVER_EXECUTOR_H
