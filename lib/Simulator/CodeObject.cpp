//===- CodeObject.cpp - Kernels loaded from an AMDGPU ELF file ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "conv/Simulator/CodeObject.h"

#include "Text.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/BinaryFormat/MsgPackDocument.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/AMDHSAKernelDescriptor.h"

#include <algorithm>
#include <set>

using namespace llvm;
using namespace mlir::conv;
using namespace mlir::conv::sim;
using ElfFile = object::ELFFile<object::ELF64LE>;

static constexpr uint64_t maxImageBytes = 1 << 30;
static constexpr uint32_t dynamicStackBytes = 16384;

[[noreturn]] static void refuse(const std::string &why) {
  throw BadInput("malformed code object: " + why);
}

template <typename T>
static T take(Expected<T> result) {
  if (!result)
    refuse(toString(result.takeError()));
  return std::move(*result);
}

static bool isWithin(uint64_t offset, uint64_t bytes, uint64_t size) {
  return offset <= size && bytes <= size - offset;
}

static std::vector<uint8_t> loadSegments(const ElfFile &elf) {
  std::vector<uint8_t> image;
  for (const auto &segment : take(elf.program_headers())) {
    if (segment.p_type != ELF::PT_LOAD)
      continue;
    ArrayRef<uint8_t> contents = take(elf.getSegmentContents(segment));
    if (!isWithin(segment.p_vaddr, segment.p_memsz, maxImageBytes) ||
        contents.size() > segment.p_memsz)
      refuse("a segment lies past the first GiB or overflows its size");
    image.resize(
        std::max<size_t>(image.size(), segment.p_vaddr + segment.p_memsz));
    copy(contents, image.begin() + segment.p_vaddr);
  }
  return image;
}

static void relocate(const ElfFile &elf, CodeObject &code) {
  for (const auto &section : take(elf.sections())) {
    if (section.sh_type != ELF::SHT_RELA)
      continue;
    const auto *symbols = take(elf.getSection(section.sh_link));
    for (const auto &entry : take(elf.relas(section))) {
      uint32_t type = entry.getType(false);
      if (type != ELF::R_AMDGPU_ABS64 && type != ELF::R_AMDGPU_RELATIVE64)
        refuse(sim::concat("relocation type ", type, " is not dynamic"));
      uint64_t value = code.loadAddress + entry.r_addend;
      if (const auto *symbol = take(elf.getRelocationSymbol(entry, symbols))) {
        if (symbol->isUndefined())
          refuse("it refers to an undefined symbol");
        value += symbol->st_value;
      }
      if (!isWithin(entry.r_offset, sizeof value, code.image.size()))
        refuse("a relocation lies outside the segments");
      std::memcpy(&code.image[entry.r_offset], &value, sizeof value);
    }
  }
}

static msgpack::DocNode getField(msgpack::DocNode map, StringRef key) {
  return !map.isEmpty() && map.isMap() ? map.getMap()[key] : msgpack::DocNode();
}

static bool isKind(msgpack::DocNode node, msgpack::Type kind) {
  return !node.isEmpty() && node.getKind() == kind;
}

static uint32_t getNumber(msgpack::DocNode node, uint32_t otherwise = 0) {
  return isKind(node, msgpack::Type::UInt) ? node.getUInt() : otherwise;
}

static std::string getText(msgpack::DocNode node) {
  return isKind(node, msgpack::Type::String) ? node.getString().str() : "";
}

static std::vector<msgpack::DocNode> getList(msgpack::DocNode node) {
  if (!isKind(node, msgpack::Type::Array))
    return {};
  return {node.getArray().begin(), node.getArray().end()};
}

/// A file linked from several objects has a note from each.
static std::vector<StringRef> findMetadata(const ElfFile &elf) {
  std::vector<StringRef> blobs;
  for (const auto &segment : take(elf.program_headers())) {
    if (segment.p_type != ELF::PT_NOTE)
      continue;
    Error error = Error::success();
    for (const auto &note : elf.notes(segment, error))
      if (note.getType() == ELF::NT_AMDGPU_METADATA)
        blobs.push_back(note.getDescAsStringRef(4));
    if (error)
      refuse(toString(std::move(error)));
  }
  if (blobs.empty())
    refuse("it has no AMDGPU metadata note");
  return blobs;
}

/// Skips one value. LLVM's document aborts on a key that is a map or an array,
/// so those are found first.
static bool hasTextKeys(msgpack::Reader &reader, bool isKey, int depth) {
  msgpack::Object value;
  if (depth > 16 || !take(reader.read(value)))
    return false;
  if (isKey)
    return value.Kind == msgpack::Type::String;
  bool isMap = value.Kind == msgpack::Type::Map;
  if (isMap || value.Kind == msgpack::Type::Array)
    for (size_t i = 0; i < value.Length * (isMap ? 2 : 1); ++i)
      if (!hasTextKeys(reader, isMap && i % 2 == 0, depth + 1))
        return false;
  return true;
}

static void parseMetadata(StringRef note, msgpack::Document &metadata) {
  msgpack::Reader reader(note);
  if (!hasTextKeys(reader, false, 0) ||
      !metadata.readFromBlob(note, /*Multi=*/false) ||
      !isKind(metadata.getRoot(), msgpack::Type::Map))
    refuse("its metadata is not a MessagePack map");
}

static std::string getProcessor(msgpack::Document &metadata) {
  std::string id = getText(getField(metadata.getRoot(), "amdhsa.target"));
  return StringRef(id).substr(id.find("gfx")).split(':').first.str();
}

static Kernel readKernelMetadata(msgpack::DocNode node) {
  Kernel kernel;
  kernel.name = getText(getField(node, ".name"));
  kernel.argumentBytes = getNumber(getField(node, ".kernarg_segment_size"));
  if (kernel.argumentBytes > 1 << 20)
    refuse(sim::concat("'", kernel.name, "' has over 1 MiB of arguments"));
  kernel.scalarRegisters = getNumber(getField(node, ".sgpr_count"));
  kernel.spilledRegisters = getNumber(getField(node, ".vgpr_spill_count"));
  kernel.maxWorkgroupSize =
      getNumber(getField(node, ".max_flat_workgroup_size"), 1024);
  if (auto block = getList(getField(node, ".reqd_workgroup_size"));
      block.size() == 3)
    kernel.requiredBlock = {getNumber(block[0]), getNumber(block[1]),
                            getNumber(block[2])};
  for (msgpack::DocNode field : getList(getField(node, ".args"))) {
    KernelArgument argument = {getText(getField(field, ".value_kind")),
                               getNumber(getField(field, ".offset")),
                               getNumber(getField(field, ".size"))};
    if (!isWithin(argument.offset, argument.bytes, kernel.argumentBytes))
      refuse(
          sim::concat("an argument of '", kernel.name, "' is past its block"));
    kernel.arguments.push_back(argument);
  }
  return kernel;
}

static void readDescriptor(const CodeObject &code, uint64_t address,
                           Kernel &kernel) {
  using namespace amdhsa;
  kernel_descriptor_t descriptor;
  if (!isWithin(address, sizeof descriptor, code.image.size()))
    refuse(sim::concat("the descriptor of '", kernel.name, "' is not loaded"));
  std::memcpy(&descriptor, &code.image[address], sizeof descriptor);
  kernel.code.address = address + descriptor.kernel_code_entry_byte_offset;
  kernel.ldsBytes = descriptor.group_segment_fixed_size;
  kernel.scratchBytes = descriptor.private_segment_fixed_size;
  kernel.resources1 = descriptor.compute_pgm_rsrc1;
  kernel.resources2 = descriptor.compute_pgm_rsrc2;
  kernel.properties = descriptor.kernel_code_properties;
  // Recursion and indirect calls need a stack that the compiler cannot bound.
  if (kernel.properties & KERNEL_CODE_PROPERTY_USES_DYNAMIC_STACK)
    kernel.scratchBytes = std::max(kernel.scratchBytes, dynamicStackBytes);
  Family family = code.target.family;
  if (family >= Family::RDNA2 &&
      kernel.properties & KERNEL_CODE_PROPERTY_ENABLE_WAVEFRONT_SIZE32)
    kernel.waveSize = 32;

  bool sharesFile = family >= Family::CDNA2 && family <= Family::CDNA4;
  int granules =
      1 + AMDHSA_BITS_GET(kernel.resources1,
                          COMPUTE_PGM_RSRC1_GRANULATED_WORKITEM_VGPR_COUNT);
  int registers = granules * (sharesFile || kernel.waveSize == 32 ? 8 : 4);
  kernel.allocatedRegisters = registers;
  kernel.vectorRegisters = std::min(registers, 256);
  if (family == Family::CDNA1)
    kernel.accumulatorRegisters = registers;
  if (sharesFile) {
    int offset = 4 + 4 * AMDHSA_BITS_GET(descriptor.compute_pgm_rsrc3,
                                         COMPUTE_PGM_RSRC3_GFX90A_ACCUM_OFFSET);
    kernel.vectorRegisters = std::min(offset, registers);
    kernel.accumulatorRegisters = std::clamp(registers - offset, 0, 256);
  }
}

/// Returns the address of each symbol, and notes the functions in `code`.
static StringMap<uint64_t> readSymbols(const object::ELF64LEObjectFile &object,
                                       CodeObject &code) {
  StringMap<uint64_t> addresses;
  std::set<uint64_t> starts;
  auto addSymbols = [&](auto symbols) {
    for (object::ELFSymbolRef symbol : symbols) {
      CodeRange range = {take(symbol.getValue()), symbol.getSize()};
      addresses[take(symbol.getName())] = range.address;
      if (symbol.getELFType() != ELF::STT_FUNC ||
          !starts.insert(range.address).second)
        continue;
      if (!isWithin(range.address, range.bytes, code.image.size()))
        refuse("a function lies outside the segments");
      code.functions.push_back(range);
    }
  };
  addSymbols(object.symbols());
  addSymbols(object.getDynamicSymbolIterators());
  return addresses;
}

/// A function whose assembly gave no size lasts to the next, or to the end of
/// the code.
static void completeSizes(const ElfFile &elf, CodeObject &code) {
  for (CodeRange &function : code.functions) {
    if (function.bytes)
      continue;
    for (const auto &segment : take(elf.program_headers()))
      if (uint64_t offset = function.address - segment.p_vaddr;
          segment.p_type == ELF::PT_LOAD && offset < segment.p_filesz)
        function.bytes = segment.p_filesz - offset;
    for (CodeRange other : code.functions)
      if (other.address > function.address)
        function.bytes =
            std::min(function.bytes, other.address - function.address);
  }
}

/// Whether it has variables of program scope, which kernels may change.
static bool hasVariables(const ElfFile &elf) {
  return any_of(take(elf.sections()), [&](const auto &section) {
    StringRef name = take(elf.getSectionName(section));
    return name == ".data" || name == ".bss";
  });
}

static void readKernels(StringRef note, const StringMap<uint64_t> &addresses,
                        CodeObject &code) {
  msgpack::Document metadata;
  parseMetadata(note, metadata);
  if (std::string processor = getProcessor(metadata);
      !processor.empty() && processor != code.target.name)
    throw BadInput(sim::concat("the code object is for '", processor,
                               "', and the device is ", code.target.name));
  for (auto node : getList(getField(metadata.getRoot(), "amdhsa.kernels"))) {
    Kernel kernel = readKernelMetadata(node);
    kernel.codeObject = &code;
    auto descriptor = addresses.find(getText(getField(node, ".symbol")));
    if (descriptor == addresses.end())
      refuse(sim::concat("kernel '", kernel.name, "' has no descriptor"));
    readDescriptor(code, descriptor->second, kernel);
    auto function = std::ranges::find(code.functions, kernel.code.address,
                                      &CodeRange::address);
    if (function == code.functions.end() || !function->bytes)
      refuse(sim::concat("kernel '", kernel.name, "' has no function symbol"));
    kernel.code = *function;
    code.functions.erase(function);
    code.kernels.push_back(std::move(kernel));
  }
}

CodeObject::CodeObject(std::string_view file, Target gpu, Memory &memory)
    : target(std::move(gpu)), memory(memory) {
  if (!file.starts_with("\177ELF"))
    refuse("it is not an ELF file");
  // LLVM reads the headers in place, so they must be aligned.
  auto aligned = MemoryBuffer::getMemBufferCopy(file);
  auto object = take(object::ELF64LEObjectFile::create(*aligned));
  const ElfFile &elf = object.getELFFile();
  if (elf.getHeader().e_machine != ELF::EM_AMDGPU ||
      elf.getHeader().e_type != ELF::ET_DYN)
    refuse("it is not a linked AMDGPU shared object");
  image = loadSegments(elf);
  StringMap<uint64_t> addresses = readSymbols(object, *this);
  completeSizes(elf, *this);
  Role role = hasVariables(elf) ? Role::InOut : Role::In;
  for (StringRef note : findMetadata(elf))
    readKernels(note, addresses, *this);
  loadAddress = memory.allocate(image.size());
  try {
    relocate(elf, *this);
  } catch (const BadInput &) {
    memory.free(loadAddress);
    throw;
  }
  copy(image, memory.mapForWrite(loadAddress, image.size()).begin());
  memory.declare(loadAddress, "the code object", role);
}

CodeObject::~CodeObject() { memory.free(loadAddress); }

std::string CodeObject::findProcessor(std::string_view file) {
  auto aligned = MemoryBuffer::getMemBufferCopy(file);
  msgpack::Document metadata;
  parseMetadata(
      findMetadata(take(ElfFile::create(aligned->getBuffer()))).front(),
      metadata);
  return getProcessor(metadata);
}

uint64_t CodeObject::getFileBytes(const void *file) {
  if (std::strncmp(static_cast<const char *>(file), ELF::ElfMagic, 4) != 0)
    refuse("it is not an ELF file");
  ELF::Elf64_Ehdr header;
  std::memcpy(&header, file, sizeof header);
  // The linker puts the section headers last.
  uint64_t bytes = uint64_t(header.e_shnum) * header.e_shentsize;
  if (!isWithin(header.e_shoff, bytes, maxImageBytes))
    refuse("its section headers lie past the first GiB");
  return header.e_shoff + bytes;
}

const Kernel &CodeObject::getKernel(std::string_view name) const {
  auto found = std::ranges::find(kernels, name, &Kernel::name);
  if (found == kernels.end())
    throw BadInput(sim::concat("the code object has no kernel '", name, "'"));
  return *found;
}
