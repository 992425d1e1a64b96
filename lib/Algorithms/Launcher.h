//===- Launcher.h - Builds the host side of a convolution -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_LIB_ALGORITHMS_LAUNCHER_H
#define CONV_LIB_ALGORITHMS_LAUNCHER_H

#include "Kernel.h"
#include "conv/Algorithms/Work.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::conv {

/// Computes `index`, a function of the problem's sizes, on the host.
Value emitOnHost(const Index &index, const Problem &problem,
                 OpBuilder &builder);

/// Builds a gpu.module for a convolution op, and launches of its kernels at the
/// rewriter's insertion point.
class Launcher {
public:
  /// With `isNarrow`, kernels take all indices to fit in 32 bits.
  Launcher(const Problem &problem, StringRef solverName, bool isNarrow,
           PatternRewriter &rewriter);

  /// Adds a kernel, with the resources that `work` states, and its launch.
  /// `role` tells the kernels of one solver apart.
  void launch(StringRef role, const Index &workgroups, const LaunchWork &work,
              function_ref<void(Kernel &)> emitBody);
  /// The same for a kernel that prepares a constant filter, and so runs once.
  void prepare(StringRef role, const LaunchWork &work,
               function_ref<void(Kernel &)> emitBody);
  /// Gives a kernel the number of the turn in which it is launched.
  using Turn = function_ref<Index(Kernel &)>;
  /// Makes the launches that `emitOnce` adds `turns` times over.
  void repeat(int64_t turns, function_ref<void(Turn)> emitOnce);
  /// Erases the module if it got no kernel.
  void finish();

private:
  gpu::LaunchFuncOp addLaunch(StringRef role, const Index &workgroups,
                              const LaunchWork &work,
                              function_ref<void(Kernel &)> emitBody);
  Value materialize(const Index &index) {
    return emitOnHost(index, problem, rewriter);
  }
  Value passArgument(const Kernel::Argument &argument, Type type);

  const Problem &problem;
  std::string name;
  PatternRewriter &rewriter;
  Location loc;
  gpu::GPUModuleOp module;
  bool isNarrow;
  SmallVector<gpu::LaunchFuncOp> launches;
};

} // namespace mlir::conv

#endif // CONV_LIB_ALGORITHMS_LAUNCHER_H
