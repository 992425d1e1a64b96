//===- Launch.cpp - Checks and enqueues a function ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Api.h"
#include "conv/Runtime/Program.h"

#include <algorithm>
#include <bit>

namespace mlir::conv::runtime {

using Sizes = std::span<const int64_t>;

static bool mayShare(const Buffer &first, const Buffer &second) {
  return first.mayAlias == second.name || second.mayAlias == first.name;
}

static void checkBuffers(const Function &function,
                         std::span<void *const> addresses, Sizes sizes,
                         const auto &isUsed) {
  if (addresses.size() != function.buffers.size())
    fail("function \"", function.name, "\" got ", addresses.size(),
         " buffers; it takes ", function.buffers.size());
  for (size_t i = 0; i < addresses.size(); ++i) {
    const Buffer &buffer = function.buffers[i];
    auto start = reinterpret_cast<uintptr_t>(addresses[i]);
    int64_t bytes = buffer.bytes.evaluate(sizes);
    if (bytes < 0)
      fail("buffer \"", buffer.name, "\" would have ", bytes, " bytes");
    if (bytes == 0 || !isUsed(i))
      continue;
    if (start == 0 || (start & (buffer.alignment - 1)) != 0)
      fail("buffer \"", buffer.name, "\" is at 0x", std::hex, start, std::dec,
           "; its address must be a non-zero multiple of ", buffer.alignment);
    for (size_t j = 0; j < i; ++j) {
      const Buffer &other = function.buffers[j];
      if (!isUsed(j) || (buffer.role == Role::In && other.role == Role::In))
        continue;
      auto otherStart = reinterpret_cast<uintptr_t>(addresses[j]);
      int64_t otherBytes = other.bytes.evaluate(sizes);
      bool overlaps = otherBytes > 0 && start < otherStart + otherBytes &&
                      otherStart < start + bytes;
      bool isSame = start == otherStart && bytes == otherBytes;
      if (overlaps && !(isSame && mayShare(buffer, other)))
        fail("buffers \"", other.name, "\" and \"", buffer.name,
             "\" overlap; a written buffer must overlap no other");
    }
  }
}

/// Both platforms limit the workgroups along each axis, and HIP also the lanes.
static int64_t getGridLimit(Platform platform, const Launch &launch, int axis) {
  if (platform == Platform::CUDA)
    return axis == 0 ? INT32_MAX : UINT16_MAX;
  return std::min<int64_t>(axis == 0 ? INT32_MAX : UINT16_MAX + 1,
                           UINT32_MAX / launch.block[axis]);
}

static void checkLaunch(Platform platform, const Function &function,
                        const Launch &launch, Sizes sizes) {
  for (int axis = 0; axis < 3; ++axis) {
    int64_t extent = launch.grid[axis].evaluate(sizes);
    int64_t limit = getGridLimit(platform, launch, axis);
    if (extent < 0 || extent > limit)
      fail("the grid of kernel \"", launch.kernel, "\" has ", extent,
           " workgroups along ", "xyz"[axis], "; the limit is ", limit);
  }
  for (const Argument &arg : launch.args) {
    if (const auto *expression = std::get_if<Expression>(&arg)) {
      int64_t value = expression->evaluate(sizes);
      if (value < INT32_MIN || value > UINT32_MAX)
        fail("an argument of kernel \"", launch.kernel, "\" is ", value,
             "; it must fit in 32 bits");
    } else if (const auto *pointer = std::get_if<BufferArgument>(&arg)) {
      const Buffer &buffer = function.buffers[pointer->index];
      int64_t offset = pointer->offset.evaluate(sizes);
      if (offset < 0 || offset > buffer.bytes.evaluate(sizes))
        fail("offset ", offset, " is outside buffer \"", buffer.name, "\"");
    }
  }
}

void EntryPoint::check(std::optional<Phase> phase,
                       std::span<void *const> buffers, Sizes sizes) const {
  function->checkSizes(sizes);
  checkBuffers(*function, buffers, sizes, [&](size_t index) {
    return !phase || (phases[index] >> static_cast<int>(*phase) & 1) != 0;
  });
  for (const Launch &launch : function->launches)
    if (!phase || launch.getPhase() == phase)
      checkLaunch(device->api->platform, *function, launch, sizes);
}

void EntryPoint::launch(std::span<void *const> buffers, Sizes sizes,
                        Stream stream) const {
  check(std::nullopt, buffers, sizes);
  enqueue({Phase::Prepare, Phase::Compute}, buffers, sizes, stream);
}

void EntryPoint::prepare(std::span<void *const> buffers, Sizes sizes,
                         Stream stream) const {
  check(Phase::Prepare, buffers, sizes);
  enqueue({Phase::Prepare}, buffers, sizes, stream);
}

void EntryPoint::launchPrepared(std::span<void *const> buffers, Sizes sizes,
                                Stream stream) const {
  check(Phase::Compute, buffers, sizes);
  enqueue({Phase::Compute}, buffers, sizes, stream);
}

void EntryPoint::enqueue(std::initializer_list<Phase> wanted,
                         std::span<void *const> buffers, Sizes sizes,
                         Stream stream) const {
  const Api &api = *device->api;
  // The libraries copy as many bytes as the kernel takes, which for an integer
  // are the low ones.
  static_assert(std::endian::native == std::endian::little);
  std::array<uint64_t, Launch::maxArguments> values;
  std::array<void *, Launch::maxArguments + 1> parameters;
  Device::Scope scope(*device);
  for (size_t i = 0; i < kernels.size(); ++i) {
    const Launch &launch = function->launches[i];
    if (std::ranges::count(wanted, launch.getPhase()) == 0)
      continue;
    std::array<unsigned, 3> grid;
    for (int axis = 0; axis < 3; ++axis)
      grid[axis] = launch.grid[axis].evaluate(sizes);
    if (grid[0] == 0 || grid[1] == 0 || grid[2] == 0)
      continue;
    for (size_t j = 0; j < launch.args.size(); ++j) {
      const Argument &arg = launch.args[j];
      if (const auto *buffer = std::get_if<BufferArgument>(&arg))
        values[j] = reinterpret_cast<uintptr_t>(buffers[buffer->index]) +
                    buffer->offset.evaluate(sizes);
      else if (const auto *constant = std::get_if<ConstantArgument>(&arg))
        values[j] = reinterpret_cast<uintptr_t>(
                        constant->isPrepared ? prepared : constants) +
                    constant->offset;
      else
        values[j] = std::get<Expression>(arg).evaluate(sizes);
      parameters[j] = &values[j];
    }
    // They take no count, so this is what a kernel with more arguments meets.
    parameters[launch.args.size()] = nullptr;
    if (startsEarly) {
      LaunchAttribute attribute{LaunchAttribute::startEarly, {1}};
      LaunchConfig config{
          grid,   {},         static_cast<unsigned>(launch.dynamicLdsBytes),
          stream, &attribute, 1};
      std::ranges::copy(launch.block, config.block.begin());
      api.check(api.launchWithAttributes, &config, kernels[i],
                parameters.data(), nullptr);
      continue;
    }
    api.check(api.launch, kernels[i], grid[0], grid[1], grid[2],
              launch.block[0], launch.block[1], launch.block[2],
              launch.dynamicLdsBytes, stream, parameters.data(), nullptr);
  }
}

} // namespace mlir::conv::runtime
