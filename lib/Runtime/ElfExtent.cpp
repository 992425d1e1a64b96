//===- ElfExtent.cpp - Checks that an ELF file is whole -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ElfExtent.h"

#include "conv/Runtime/Error.h"

#include <cstring>
#include <elf.h>

namespace mlir::conv::runtime {

void checkElfExtent(std::string_view code) {
  auto require = [&](uint64_t offset, uint64_t bytes) {
    if (offset > code.size() || bytes > code.size() - offset)
      fail("the code object has ", code.size(), " bytes, but refers to ", bytes,
           " bytes at ", offset);
  };
  auto read = [&](auto &record, uint64_t offset) {
    require(offset, sizeof(record));
    std::memcpy(&record, &code[offset], sizeof(record));
  };
  if (!code.starts_with(ELFMAG))
    fail("the code is not an ELF code object");
  Elf64_Ehdr header;
  read(header, 0);
  require(header.e_phoff, uint64_t{header.e_phnum} * header.e_phentsize);
  require(header.e_shoff, uint64_t{header.e_shnum} * header.e_shentsize);
  for (uint64_t i = 0; i < header.e_phnum; ++i) {
    Elf64_Phdr segment;
    read(segment, header.e_phoff + i * header.e_phentsize);
    require(segment.p_offset, segment.p_filesz);
  }
  for (uint64_t i = 0; i < header.e_shnum; ++i) {
    Elf64_Shdr section;
    read(section, header.e_shoff + i * header.e_shentsize);
    if (section.sh_type != SHT_NOBITS)
      require(section.sh_offset, section.sh_size);
  }
}

} // namespace mlir::conv::runtime
