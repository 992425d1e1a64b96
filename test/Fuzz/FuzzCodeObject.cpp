//===- FuzzCodeObject.cpp - Fuzzes the loader of code objects -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../../lib/Runtime/ElfExtent.h"
#include "conv/Runtime/Error.h"
#include "conv/Simulator/CodeObject.h"
#include "llvm/Object/ELF.h"

#include <algorithm>

using namespace mlir::conv;
using namespace mlir::conv::sim;

/// What later stages index with must lie within the image.
static void checkRanges(const CodeObject &code) {
  std::vector<CodeRange> ranges = code.functions;
  for (const Kernel &kernel : code.kernels)
    ranges.push_back(kernel.code);
  for (auto [address, bytes] : ranges)
    if (address > code.image.size() || bytes > code.image.size() - address)
      std::abort();
}

/// The runtime's own check, before it hands a file to HIP.
static void fuzzExtent(std::string_view file) {
  try {
    runtime::checkElfExtent(file);
  } catch (const runtime::Error &) {
    return;
  }
}

/// Whether it asks for a large image that is still within the limit. Zeroing
/// those would be most of the fuzzer's work.
static bool isSlow(std::string_view file) {
  auto elf = llvm::expectedToOptional(llvm::object::ELF64LEFile::create(file));
  auto segments =
      elf ? llvm::expectedToOptional(elf->program_headers()) : std::nullopt;
  return segments && std::ranges::any_of(*segments, [](const auto &segment) {
           uint64_t end = segment.p_vaddr + segment.p_memsz;
           return end > 1 << 20 && end <= 1 << 30;
         });
}

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  std::string_view file(data, size);
  fuzzExtent(file);
  if (isSlow(file))
    return 0;
  try {
    std::string processor = CodeObject::findProcessor(file);
    auto target = std::ranges::find(Target::all(), processor, &Target::name);
    if (target == Target::all().end())
      return 0;
    Memory memory;
    checkRanges(CodeObject(file, *target, memory));
  } catch (const BadInput &) {
    return 0;
  }
  return 0;
}
