//===- Solvers.h - The solvers, one for each file ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_ALGORITHMS_SOLVERS_H
#define CONV_LIB_ALGORITHMS_SOLVERS_H

#include "conv/Algorithms/Solver.h"

namespace mlir::conv {

/// The refusal of every solver but naive: a tensor with no elements.
std::optional<std::string> whyEmpty(const Problem &problem);

#define CONV_SOLVER(getter) const Solver &getter();
#include "Solvers.def"

} // namespace mlir::conv

#endif // CONV_LIB_ALGORITHMS_SOLVERS_H
