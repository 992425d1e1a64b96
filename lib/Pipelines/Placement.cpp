//===- Placement.cpp - The memory that each pointer gets ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Placement.h"

#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace mlir::conv;
using runtime::Expression;
using enum Expression::Kind;

/// Temporaries and constants start at multiples of this.
static constexpr int64_t internalAlignment = 256;
/// A splat of any size is a few bytes of source, so its size needs a limit.
static constexpr int64_t maxConstantBytes = int64_t{4} << 30;

namespace {
/// Memory that launches `first` to `last` use.
struct Temporary {
  Expression bytes;
  size_t first, last;
  Expression offset = 0;
};

/// A stretch of the workspace that holds one temporary after another.
struct Slot {
  Expression bytes;
  size_t lastUse;
  SmallVector<Temporary *> tenants;
};

struct Placer {
  void placeAll();
  void placePrepared();
  int64_t addConstant(memref::GetGlobalOp op);
  Expression getBytes(Value root) const {
    return roots.values.getView(root)->getSpanBytes();
  }

  ArrayRef<PendingPointer> pointers;
  const Roots &roots;
  runtime::Function &function;
  runtime::Package &package;
  DenseMap<Attribute, int64_t> constantOffsets{};
  /// Where each global that holds a prepared filter has gone.
  DenseMap<Value, runtime::Argument> prepared{};
};
} // namespace

/// How badly `slot` fits `bytes`, if both are known.
static int64_t getMisfit(const Slot &slot, const Expression &bytes) {
  return slot.bytes.isConstant() && bytes.isConstant()
             ? std::abs(slot.bytes.value - bytes.value)
             : INT64_MAX;
}

/// Sets the offsets of `temporaries`, which are in order of first use, so that
/// those in use at once do not overlap. Returns the bytes that they all need.
static Expression layOutWorkspace(MutableArrayRef<Temporary> temporaries) {
  std::vector<Slot> slots;
  for (Temporary &temporary : temporaries) {
    Slot *best = nullptr;
    for (Slot &slot : slots)
      if (slot.lastUse < temporary.first &&
          (!best || getMisfit(slot, temporary.bytes) <
                        getMisfit(*best, temporary.bytes)))
        best = &slot;
    if (!best)
      best = &slots.emplace_back(temporary.bytes);
    best->bytes = combine(Max, best->bytes, temporary.bytes);
    best->lastUse = temporary.last;
    best->tenants.push_back(&temporary);
  }

  Expression end = 0;
  for (Slot &slot : slots) {
    Expression start =
        combine(Multiply, combine(CeilDivide, end, internalAlignment),
                internalAlignment);
    for (Temporary *tenant : slot.tenants)
      tenant->offset = start;
    end = combine(Add, start, slot.bytes);
  }
  return end;
}

/// The initial bytes of a constant global, with one element for a splat.
static ArrayRef<char> getInitialBytes(memref::GlobalOp global) {
  Attribute value = global.getConstantInitValue();
  if (auto dense = dyn_cast_if_present<DenseIntOrFPElementsAttr>(value))
    return dense.getElementType().isInteger(1) ? ArrayRef<char>()
                                               : dense.getRawData();
  if (auto resource = dyn_cast_if_present<DenseResourceElementsAttr>(value))
    return resource.getData();
  return {};
}

int64_t Placer::addConstant(memref::GetGlobalOp op) {
  int64_t bytes = getBytes(op).evaluate();
  std::string &constants = package.constants;
  auto start =
      static_cast<int64_t>(llvm::alignTo(constants.size(), internalAlignment));
  auto [entry, isNew] = constantOffsets.try_emplace(op.getNameAttr(), start);
  if (!isNew)
    return entry->second;
  auto global = roots.globals.lookup<memref::GlobalOp>(op.getName());
  ArrayRef<char> data = getInitialBytes(global);
  bool isSplat =
      isa_and_present<SplatElementsAttr>(global.getConstantInitValue());
  if (isSplat ? data.empty() : std::ssize(data) != bytes)
    runtime::fail(
        "global @", op.getName().str(),
        " must be constant, with all its elements given in whole bytes");
  if (bytes > maxConstantBytes - start)
    runtime::fail("constant @", op.getName().str(), " has ", bytes,
                  " bytes; a package holds ", maxConstantBytes, " in all");
  constants.resize(start);
  while (std::ssize(constants) < start + bytes)
    constants.append(data.begin(), data.end());
  return start;
}

/// What is prepared from an argument goes to a kept workspace of the caller,
/// and what is prepared from constants to the package's own memory.
void Placer::placePrepared() {
  DenseSet<size_t> readsArgument;
  int64_t keptBytes = 0;
  for (const auto &[launch, argument, view] : pointers) {
    if (!function.launches[launch].isOnce || prepared.contains(view.root))
      continue;
    // The filter comes before what is written.
    auto op = view.root.getDefiningOp<memref::GetGlobalOp>();
    if (!op)
      readsArgument.insert(launch);
    if (!op ||
        roots.globals.lookup<memref::GlobalOp>(op.getName()).getConstant())
      continue;
    bool isKept = readsArgument.contains(launch);
    int64_t &end = isKept ? keptBytes : package.preparedBytes;
    auto start = static_cast<int64_t>(llvm::alignTo(end, internalAlignment));
    end = start + getBytes(op).evaluate();
    if (isKept)
      prepared[op] = runtime::BufferArgument{function.buffers.size(), start};
    else
      prepared[op] = runtime::ConstantArgument{start, /*isPrepared=*/true};
  }
  if (keptBytes)
    function.buffers.push_back({.name = "prepared",
                                .bytes = keptBytes,
                                .role = runtime::Role::Workspace,
                                .isKept = true});
}

void Placer::placeAll() {
  placePrepared();
  llvm::MapVector<Value, size_t> temporaryIndices;
  SmallVector<Temporary> temporaries;
  for (const auto &[launch, argument, view] : pointers) {
    if (roots.buffers.contains(view.root) ||
        view.root.getDefiningOp<memref::GetGlobalOp>())
      continue;
    auto [entry, isNew] =
        temporaryIndices.insert({view.root, temporaries.size()});
    if (isNew)
      temporaries.push_back({getBytes(view.root), launch, launch});
    temporaries[entry->second].last = launch;
  }
  size_t workspace = function.buffers.size();
  if (!temporaries.empty())
    function.buffers.push_back(
        {.name = "workspace",
         .bytes = layOutWorkspace(temporaries),
         .role = runtime::Role::Workspace,
         .alignment = std::max<int64_t>(roots.alignment, 16)});

  for (const auto &[launch, argument, view] : pointers) {
    runtime::Argument &pointer = function.launches[launch].args[argument];
    if (roots.buffers.contains(view.root))
      pointer =
          runtime::BufferArgument{roots.buffers.at(view.root), view.baseBytes};
    else if (prepared.contains(view.root))
      pointer = prepared[view.root];
    else if (auto global = view.root.getDefiningOp<memref::GetGlobalOp>())
      pointer = runtime::ConstantArgument{addConstant(global) +
                                          view.baseBytes.evaluate()};
    else
      pointer = runtime::BufferArgument{
          workspace,
          combine(Add, temporaries[temporaryIndices[view.root]].offset,
                  view.baseBytes)};
  }
}

void conv::placePointers(ArrayRef<PendingPointer> pointers, const Roots &roots,
                         runtime::Function &function,
                         runtime::Package &package) {
  Placer{pointers, roots, function, package}.placeAll();
}
