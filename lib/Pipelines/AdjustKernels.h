//===- AdjustKernels.h - Changes to kernels' LLVM IR ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_PIPELINES_ADJUSTKERNELS_H
#define CONV_LIB_PIPELINES_ADJUSTKERNELS_H

#include "llvm/IR/Module.h"

namespace mlir::conv {

/// LLVM takes mma.sync for a pure function, and would sink it into the branch
/// of a masked store, where only some lanes of the wave run it. Before gfx90a a
/// barrier is inline assembly, which it would copy into both arms of a branch.
void keepWavesTogether(llvm::Module &module);

/// A constant fits in a buffer instruction only if it is added in the same
/// block. Hoisted out of a loop, each such sum would hold a register.
void sinkConstantOffsets(llvm::Module &module);

/// Lets a kernel be started as the one before it in the stream ends, which
/// hides part of a launch. Starting sooner would place its workgroups unevenly.
void waitForPreviousKernel(llvm::Module &module);

} // namespace mlir::conv

#endif // CONV_LIB_PIPELINES_ADJUSTKERNELS_H
