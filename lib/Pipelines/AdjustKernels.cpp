//===- AdjustKernels.cpp - Changes to kernels' LLVM IR --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "AdjustKernels.h"

#include "mlir/Support/LLVM.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/PatternMatch.h"

using namespace mlir;

void conv::keepWavesTogether(llvm::Module &module) {
  for (llvm::Function &function : module) {
    for (llvm::Instruction &instruction : llvm::instructions(function)) {
      auto *call = dyn_cast<llvm::CallInst>(&instruction);
      if (!call)
        continue;
      StringRef callee = call->getCalledOperand()->getName();
      if (callee.starts_with("llvm.nvvm.mma.") ||
          (call->isInlineAsm() && call->mayHaveSideEffects()))
        call->setConvergent();
    }
  }
}

void conv::sinkConstantOffsets(llvm::Module &module) {
  using namespace llvm::PatternMatch;
  for (llvm::Function &function : module) {
    if (!function.getName().starts_with("llvm.amdgcn.raw.ptr.buffer."))
      continue;
    bool isStore = function.getIntrinsicID() ==
                   llvm::Intrinsic::amdgcn_raw_ptr_buffer_store;
    for (llvm::User *user : function.users()) {
      auto *access = cast<llvm::CallInst>(user);
      llvm::Use &offset = access->getArgOperandUse(isStore ? 2 : 1);
      auto *sum = dyn_cast<llvm::Instruction>(offset.get());
      if (!sum || sum->getParent() == access->getParent() ||
          !match(sum,
                 m_AddLike(m_Value(), llvm::PatternMatch::m_ConstantInt())))
        continue;
      // The back end would hoist the sum again, but for an annotation, which
      // lasts until instructions are selected.
      llvm::IRBuilder<> builder(access);
      llvm::Value *none = llvm::ConstantPointerNull::get(builder.getPtrTy());
      llvm::Value *base = builder.CreateIntrinsic(
          sum->getType(), llvm::Intrinsic::annotation,
          {sum->getOperand(0), none, none, builder.getInt32(0)});
      offset = builder.CreateAdd(base, sum->getOperand(1));
      if (sum->use_empty())
        sum->eraseFromParent();
    }
  }
}

void conv::waitForPreviousKernel(llvm::Module &module) {
  for (llvm::Function &function : module) {
    if (!function.hasKernelCallingConv())
      continue;
    // An invariant load could be moved ahead of the wait.
    for (llvm::Instruction &instruction : llvm::instructions(function))
      instruction.setMetadata(llvm::LLVMContext::MD_invariant_load, nullptr);
    llvm::IRBuilder<> builder(
        &*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    builder.CreateIntrinsic(llvm::Intrinsic::nvvm_griddepcontrol_wait, {});
  }
}
