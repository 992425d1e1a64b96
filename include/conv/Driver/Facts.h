//===- Facts.h - What the tools and the C API both report -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_DRIVER_FACTS_H
#define CONV_DRIVER_FACTS_H

#include "conv/Planning/Options.h"
#include "conv/Runtime/Device.h"

namespace mlir::conv::driver {

/// "measured" or "simulated".
std::string getTimeSource(const runtime::Device &device);

/// A JSON object with the solver, and its cost or its reason for refusing.
std::string printJSON(const Candidate &candidate);

/// A line for each solver with the same, and a star beside the chosen one.
void printSolvers(std::ostream &out, const PlanReport &report);

} // namespace mlir::conv::driver

#endif // CONV_DRIVER_FACTS_H
