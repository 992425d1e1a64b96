//===- PackageRun.cpp - A package's function on the simulator -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PackageRun.h"

#include "conv/Runtime/Device.h"
#include "conv/Runtime/Files.h"

#include <algorithm>
#include <cstring>
#include <list>

using namespace mlir::conv;
using namespace mlir::conv::sim;
using runtime::fail;

static Target findTarget(const std::string &id, int computeUnits) {
  std::string error;
  std::optional<Target> target = Target::lookup(id, error);
  if (!target)
    fail(error);
  if (!target->isAMD())
    fail("the package is for ", id, "; the simulator runs only AMD code");
  if (computeUnits)
    target->computeUnits = computeUnits;
  return *target;
}

static bool isResult(const runtime::Buffer &buffer) {
  return buffer.role == runtime::Role::Out ||
         buffer.role == runtime::Role::InOut;
}

PackageRun::PackageRun(const runtime::Package &package,
                       const runtime::Function &function,
                       std::vector<int64_t> symbolValues, int computeUnits)
    : function(function), sizes(std::move(symbolValues)) {
  function.checkSizes(sizes);
  Target target = findTarget(package.target, computeUnits);
  for (size_t i = 0; i < function.buffers.size(); ++i) {
    const runtime::Buffer &buffer = function.buffers[i];
    addresses.push_back(memory.allocate(getBytes(i)));
    memory.declare(addresses.back(), buffer.name, Role(buffer.role));
  }
  constantsAddress = memory.allocate(package.constants.size());
  std::ranges::copy(
      package.constants,
      memory.mapForWrite(constantsAddress, package.constants.size()).begin());
  memory.declare(constantsAddress, "the constants", Role::In);
  preparedAddress =
      memory.allocate(package.preparedBytes, "the prepared constants");
  if (!function.launches.empty())
    code.emplace(package.code, target, memory);
  for (const runtime::Launch &launch : function.launches)
    addLaunch(launch);
}

uint64_t PackageRun::getBytes(size_t buffer) const {
  int64_t bytes = function.buffers[buffer].bytes.evaluate(sizes);
  if (bytes < 0)
    fail("buffer \"", function.buffers[buffer].name, "\" would have ", bytes,
         " bytes");
  return bytes;
}

std::vector<uint8_t> PackageRun::packArguments(const runtime::Launch &launch,
                                               const Kernel &kernel) const {
  std::vector<KernelArgument> fields = kernel.arguments;
  std::erase_if(fields, [](auto &field) { return field.isHidden(); });
  if (fields.size() != launch.args.size())
    fail("the manifest gives kernel \"", kernel.name, "\" ", launch.args.size(),
         " arguments; it takes ", fields.size());
  std::vector<uint8_t> block(kernel.argumentBytes);
  for (size_t i = 0; i < fields.size(); ++i) {
    const runtime::Argument &argument = launch.args[i];
    uint64_t value = 0, bytes = 8;
    if (const auto *buffer = std::get_if<runtime::BufferArgument>(&argument)) {
      value = addresses[buffer->index] + buffer->offset.evaluate(sizes);
    } else if (const auto *constant =
                   std::get_if<runtime::ConstantArgument>(&argument)) {
      value = (constant->isPrepared ? preparedAddress : constantsAddress) +
              constant->offset;
    } else {
      value = std::get<runtime::Expression>(argument).evaluate(sizes);
      bytes = 4;
    }
    if (fields[i].bytes != bytes)
      fail("argument ", i, " of kernel \"", kernel.name, "\" has ",
           fields[i].bytes, " bytes; the manifest gives it ", bytes);
    std::memcpy(&block[fields[i].offset], &value, bytes);
  }
  return block;
}

void PackageRun::addLaunch(const runtime::Launch &launch) {
  auto narrow = [&](int64_t value, const char *what) {
    if (value < 0 || value > UINT32_MAX)
      fail(what, " of kernel \"", launch.kernel, "\" is ", value,
           "; it must fit in 32 bits");
    return uint32_t(value);
  };
  Launch result;
  result.kernel = &code->getKernel(launch.kernel);
  result.arguments = packArguments(launch, *result.kernel);
  result.dynamicLdsBytes = narrow(launch.dynamicLdsBytes, "the dynamic LDS");
  for (int axis = 0; axis < 3; ++axis) {
    result.grid[axis] = narrow(launch.grid[axis].evaluate(sizes), "the grid");
    result.block[axis] = narrow(launch.block[axis], "the block");
  }
  if (std::ranges::count(result.grid, 0) == 0)
    (launch.isOnce ? preparations : launches).push_back(std::move(result));
}

void PackageRun::readInputs(const std::filesystem::path &directory) {
  uint64_t total = 0;
  for (size_t i = 0; i < addresses.size(); ++i)
    total += getBytes(i);
  runtime::checkHostMemory(total, "Without --tensors it is only timed");
  for (size_t i = 0; i < addresses.size(); ++i) {
    const runtime::Buffer &buffer = function.buffers[i];
    if (buffer.role != runtime::Role::In && buffer.role != runtime::Role::InOut)
      continue;
    std::span<uint8_t> bytes = memory.mapForWrite(addresses[i], getBytes(i));
    runtime::readFileInto(
        directory / (buffer.name + ".bin"),
        {reinterpret_cast<char *>(bytes.data()), bytes.size()});
  }
}

void PackageRun::run(const RunOptions &options) {
  for (const Launch &launch : preparations)
    sim::run(launch, memory, options);
  for (const Launch &launch : launches)
    sim::run(launch, memory, options);
  for (size_t i = 0; i < addresses.size(); ++i) {
    if (!isResult(function.buffers[i]))
      continue;
    try {
      memory.checkWritten(addresses[i], getBytes(i));
    } catch (const Fault &fault) {
      if (launches.empty())
        throw;
      throw Fault(runtime::concat(fault.what(), "\n  after kernel '",
                                  launches.back().kernel->name, "'"));
    }
  }
}

void PackageRun::writeResults(const std::filesystem::path &directory) const {
  std::list<runtime::StagedFile> files;
  for (size_t i = 0; i < addresses.size(); ++i) {
    if (!isResult(function.buffers[i]))
      continue;
    std::span<const uint8_t> bytes =
        memory.mapForRead(addresses[i], getBytes(i));
    files.emplace_back(
        directory / (function.buffers[i].name + ".bin"),
        std::string_view(reinterpret_cast<const char *>(bytes.data()),
                         bytes.size()));
  }
  for (runtime::StagedFile &file : files)
    file.commit();
}
