//===- Signature.cpp - Telling equal convolutions -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "conv/Planning/Signature.h"

#include "conv/Algorithms/Problem.h"
#include "mlir/IR/AsmState.h"

using namespace mlir;
using namespace mlir::conv;

std::string conv::getSignature(ConvOpInterface op) {
  // The copy's operands are arguments, whose names are their positions.
  OwningOpRef<ModuleOp> holder = ModuleOp::create(op.getLoc());
  auto builder = OpBuilder::atBlockBegin(holder->getBody());
  Operation *copy = builder.clone(*op);
  for (OpOperand &operand : copy->getOpOperands())
    operand.set(
        holder->getBody()->addArgument(operand.get().getType(), op.getLoc()));
  copy->setDiscardableAttrs(builder.getDictionaryAttr({}));
  for (StringRef name : {kConstantFilterAttr, kGeneralPlanAttr})
    if (Attribute value = op->getAttr(name))
      copy->setAttr(name, value);
  cast<ConvOpInterface>(copy).setPlanAttr({});
  cast<ConvOpInterface>(copy).setTargetAttr({});

  std::string text;
  llvm::raw_string_ostream stream(text);
  AsmState state(
      *holder,
      OpPrintingFlags().assumeVerified().enableDebugInfo(false).skipRegions(
          false));
  copy->print(stream, state);
  SmallVector<StringRef> words;
  llvm::SplitString(text, words);
  return llvm::join(words, " ");
}
