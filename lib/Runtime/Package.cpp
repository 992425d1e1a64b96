//===- Package.cpp - The rules of a package -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "conv/Runtime/Package.h"

#include "Manifest.h"
#include "conv/Target/Target.h"

#include <algorithm>
#include <bit>
#include <set>

namespace mlir::conv::runtime {

/// Buffers and code are stored under their names, which must not be paths.
static void checkFileName(std::string_view what, const std::string &name) {
  if (name.empty() || name == "." || name == ".." ||
      name.find_first_of(std::string_view("/\\\0", 3)) != std::string::npos)
    fail(what, " is named \"", name.c_str(),
         "\"; it must be a plain file name");
}

/// Checks that `value` is well formed, and within its range if it is constant.
static void check(std::string_view what, const Expression &value,
                  const Function &function, int64_t min = INT64_MIN,
                  int64_t max = INT64_MAX) {
  if (value.isConstant() && (value.value < min || value.value > max))
    fail(what, " is ", value.value, "; it must be from ", min, " to ", max);
  if (value.kind == Expression::Kind::Symbol &&
      static_cast<uint64_t>(value.value) >= function.symbols.size())
    fail(what, " uses size symbol ", value.value, ", which is not declared");
  for (const Expression &operand : value.operands)
    check(what, operand, function);
}

Phase Launch::getPhase() const {
  if (!isOnce)
    return Phase::Compute;
  auto isBuffer = [](const Argument &arg) {
    return std::holds_alternative<BufferArgument>(arg);
  };
  return std::ranges::any_of(args, isBuffer) ? Phase::Prepare : Phase::Load;
}

static void check(const Launch &launch, const Function &function,
                  const Target &target, int64_t preparedBytes) {
  if (launch.kernel.empty() || launch.kernel.find('\0') != std::string::npos)
    fail("a kernel's name is empty or holds a null character");
  std::string of = " of kernel \"" + launch.kernel + "\"";
  int64_t threads = 1;
  for (int axis = 0; axis < 3; ++axis) {
    check("a grid extent" + of, launch.grid[axis], function, 0, UINT32_MAX);
    check("a block extent" + of, launch.block[axis], function, 1,
          target.maxWorkgroupSize);
    threads *= launch.block[axis];
  }
  check("the block size" + of, threads, function, 1, target.maxWorkgroupSize);
  check("the dynamic LDS" + of, launch.dynamicLdsBytes, function, 0,
        target.ldsBytesPerWorkgroup);
  if (launch.args.size() > Launch::maxArguments)
    fail("there are ", launch.args.size(), " arguments", of, "; the limit is ",
         Launch::maxArguments);
  for (const Argument &arg : launch.args) {
    if (const auto *value = std::get_if<Expression>(&arg))
      check("an integer argument" + of, *value, function, INT32_MIN,
            UINT32_MAX);
    if (const auto *constant = std::get_if<ConstantArgument>(&arg))
      check("a constant's offset" + of, constant->offset, function, 0,
            constant->isPrepared ? preparedBytes - 1 : INT64_MAX);
    const auto *buffer = std::get_if<BufferArgument>(&arg);
    if (!buffer)
      continue;
    if (buffer->index >= function.buffers.size())
      fail("an argument", of, " is not a buffer of its function");
    const Expression &bytes = function.buffers[buffer->index].bytes;
    check("a buffer offset" + of, buffer->offset, function, 0,
          bytes.isConstant() ? bytes.value : INT64_MAX);
  }
}

static void check(const Function &function, const Target &target,
                  int64_t preparedBytes) {
  std::set<std::string_view> names, results;
  auto declare = [&](const std::string &name) {
    if (!names.insert(name).second)
      fail("function \"", function.name, "\" declares \"", name, "\" twice");
  };
  for (const Symbol &symbol : function.symbols) {
    declare(symbol.name);
    check("the minimum of \"" + symbol.name + "\"", symbol.min, function,
          INT32_MIN, symbol.max);
  }
  for (const Requirement &requirement : function.requirements)
    check("a requirement", requirement.value, function, 0);
  for (const Buffer &buffer : function.buffers) {
    checkFileName("a buffer", buffer.name);
    declare(buffer.name);
    std::string of = " of buffer \"" + buffer.name + "\"";
    check("the size" + of, buffer.bytes, function, 0);
    for (const Expression &extent : buffer.shape)
      check("an extent" + of, extent, function, 0);
    if (buffer.alignment < 1 ||
        !std::has_single_bit(static_cast<uint64_t>(buffer.alignment)))
      fail("the alignment", of, " is ", buffer.alignment,
           "; it must be a power of two");
    if (buffer.isKept && buffer.role != Role::Workspace)
      fail("buffer \"", buffer.name, "\" is kept; only a workspace can be");
    if (buffer.role == Role::Out || buffer.role == Role::InOut)
      results.insert(buffer.name);
  }
  for (const Buffer &buffer : function.buffers)
    if (!buffer.mayAlias.empty() && !results.contains(buffer.mayAlias))
      fail("buffer \"", buffer.name, "\" may alias \"", buffer.mayAlias,
           "\", which must be an out or inout buffer");
  for (const Launch &launch : function.launches)
    check(launch, function, target, preparedBytes);
}

void Function::checkSizes(std::span<const int64_t> sizes) const {
  if (sizes.size() != symbols.size())
    fail("function \"", name, "\" got ", sizes.size(), " sizes; it takes ",
         symbols.size());
  for (size_t i = 0; i < sizes.size(); ++i)
    if (sizes[i] < symbols[i].min || sizes[i] > symbols[i].max)
      fail("size \"", symbols[i].name, "\" is ", sizes[i], "; it must be from ",
           symbols[i].min, " to ", symbols[i].max);
  for (const Requirement &requirement : requirements) {
    if (requirement.value.evaluate(sizes) >= 0)
      continue;
    std::string values;
    for (size_t i = 0; i < sizes.size(); ++i)
      values += concat(i ? ", " : "", symbols[i].name, " = ", sizes[i]);
    fail("the sizes are ", values, "; ", requirement.message);
  }
}

void Package::validate() const {
  std::string error;
  std::optional<Target> facts = Target::lookup(target, error);
  if (!facts)
    fail(error);
  checkFileName("the code", codeFile);
  if (codeFile == manifestFile || codeFile == constantsFile)
    fail("the code cannot be named ", codeFile);
  check("prepared_bytes", preparedBytes, {}, 0);
  std::set<std::string_view> names;
  for (const Function &function : functions) {
    if (!names.insert(function.name).second)
      fail("two functions are named \"", function.name, "\"");
    check(function, *facts, preparedBytes);
  }
}

const Function &Package::getFunction(std::string_view name) const {
  if (name.empty() && functions.size() == 1)
    return functions.front();
  std::string known;
  for (const Function &function : functions) {
    if (function.name == name)
      return function;
    known += " \"" + function.name + "\"";
  }
  if (name.empty())
    fail("the package has ", functions.size(), " functions; name one:", known);
  fail("the package has no function \"", name, "\"; it has", known);
}

} // namespace mlir::conv::runtime
