//===- Memory.cpp - The global memory of a simulated GPU ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "conv/Simulator/Memory.h"

#include "Machine/Shadow.h"
#include "Text.h"

#include <algorithm>
#include <cstring>
#include <sys/mman.h>

using namespace mlir::conv::sim;

/// An allocation starts just under a multiple of 4 GiB, so that an address sum
/// that drops its carry goes astray even in a small test.
static constexpr uint64_t startInSlot = (uint64_t(1) << 32) - 4096;
static constexpr uint64_t maxBytes =
    (uint64_t(1) << Memory::slotBits) - (uint64_t(1) << 33);
/// Buffer descriptors hold 48 bits of address.
static constexpr size_t maxSlots = size_t(1) << (48 - Memory::slotBits);

LazyPages::LazyPages(uint64_t size) : bytes(size + 64) {
  pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED)
    throw std::bad_alloc();
}

LazyPages::~LazyPages() { munmap(pages, bytes); }

void LazyPages::clear() { madvise(pages, bytes, MADV_DONTNEED); }

Allocation::Allocation(uint64_t address, uint64_t bytes, std::string name,
                       void *host)
    : address(address), bytes(bytes), name(std::move(name)),
      storage(host ? 0 : bytes),
      data(host ? static_cast<uint8_t *>(host) : storage.as<uint8_t>()),
      initialized(bytes / 8), read(bytes / 8), written(bytes / 8) {}

uint64_t Memory::allocate(uint64_t bytes, std::string name, void *host) {
  // The first slot stays empty, to catch null pointers.
  size_t slot = 1;
  while (slot < slots.size() && slots[slot])
    ++slot;
  if (bytes > maxBytes)
    throw BadInput(concat("a buffer has ", bytes,
                          " bytes; the simulator's limit is ", maxBytes >> 30,
                          " GiB"));
  if (slot >= maxSlots)
    throw BadInput(concat("there are ", slot,
                          " buffers; the simulator's limit is ", maxSlots - 1));
  slots.resize(std::max(slots.size(), slot + 1));
  uint64_t address = (uint64_t(slot) << slotBits) + startInSlot;
  if (name.empty())
    name = concat("allocation ", slot);
  slots[slot] =
      std::make_unique<Allocation>(address, bytes, std::move(name), host);
  if (host)
    mapForWrite(address, bytes);
  return address;
}

void Memory::free(uint64_t address) {
  if (getRange(address, 0).address != address)
    throw BadInput(concat(hex(address), " is not the start of an allocation"));
  slots[address >> slotBits].reset();
}

Allocation &Memory::getRange(uint64_t address, uint64_t bytes) const {
  Allocation *found = findNearest(address);
  if (!found || bytes > found->bytes ||
      address - found->address > found->bytes - bytes)
    throw BadInput(concat(bytes, " bytes at ", hex(address),
                          " are not within one allocation"));
  return *found;
}

void Memory::declare(uint64_t address, std::string name, Role role) {
  Allocation &buffer = getRange(address, 0);
  buffer.name = std::move(name);
  buffer.role = role;
  if (role == Role::Out || role == Role::Workspace)
    buffer.initialized.clear();
  if (role != Role::In)
    buffer.isPristine = false;
}

std::span<uint8_t> Memory::mapForWrite(uint64_t address, uint64_t bytes) {
  Allocation &buffer = getRange(address, bytes);
  uint64_t offset = address - buffer.address;
  forEachShadowWord(offset, bytes, [&](uint64_t word, uint64_t bits) {
    buffer.initialized.as<uint64_t>()[word] |= bits;
  });
  if (bytes == buffer.bytes && buffer.role != Role::InOut)
    buffer.isPristine = true;
  return {buffer.data + offset, bytes};
}

std::span<const uint8_t> Memory::mapForRead(uint64_t address,
                                            uint64_t bytes) const {
  Allocation &buffer = getRange(address, bytes);
  return {buffer.data + (address - buffer.address), bytes};
}

void Memory::copy(uint64_t to, uint64_t from, uint64_t bytes) {
  Allocation &source = getRange(from, bytes), &target = getRange(to, bytes);
  std::memmove(mapForWrite(to, bytes).data(), mapForRead(from, bytes).data(),
               bytes);
  uint64_t shift = (to - target.address) - (from - source.address);
  forEachShadowWord(
      from - source.address, bytes, [&](uint64_t word, uint64_t bits) {
        forEachBit(bits & ~source.initialized.as<uint64_t>()[word],
                   [&](int bit) {
                     uint64_t byte = word * 64 + bit + shift;
                     target.initialized.as<uint64_t>()[byte / 64] &=
                         ~(1ULL << byte % 64);
                     target.isPristine = false;
                   });
      });
}

void Memory::checkWritten(uint64_t address, uint64_t bytes) const {
  Allocation &buffer = getRange(address, bytes);
  uint64_t missing = 0, first = 0;
  forEachShadowWord(address - buffer.address, bytes,
                    [&](uint64_t word, uint64_t bits) {
                      bits &= ~buffer.initialized.as<uint64_t>()[word];
                      if (bits && !missing)
                        first = word * 64 + std::countr_zero(bits);
                      missing += std::popcount(bits);
                    });
  if (missing)
    throw Fault(concat("result never written: ", missing, " of the ", bytes,
                       " bytes of '", buffer.name, "', the first at byte ",
                       first, " (address ", hex(buffer.address + first), ")"));
}

void Memory::endLaunch() {
  for (auto &buffer : slots) {
    if (buffer && buffer->isTouched.exchange(false)) {
      buffer->read.clear();
      buffer->written.clear();
    }
  }
}
