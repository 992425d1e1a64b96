//===- PrintManifest.cpp - Writes a package's JSON ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Manifest.h"

#include <nlohmann/json.hpp>

namespace mlir::conv::runtime {

using Json = nlohmann::ordered_json;

static Json print(const Expression &value, const Function &function) {
  if (value.isConstant())
    return value.value;
  if (value.kind == Expression::Kind::Symbol)
    return function.symbols[value.value].name;
  return Json::array(
      {operatorNames[static_cast<int>(value.kind) - firstOperator],
       print(value.operands[0], function), print(value.operands[1], function)});
}

static Json print(const Buffer &buffer, const Function &function) {
  Json json;
  json["name"] = buffer.name;
  json["bytes"] = print(buffer.bytes, function);
  json["role"] = roleNames[static_cast<int>(buffer.role)];
  if (buffer.isKept)
    json["kept"] = true;
  if (buffer.alignment != Buffer().alignment)
    json["alignment"] = buffer.alignment;
  if (!buffer.mayAlias.empty())
    json["may_alias"] = buffer.mayAlias;
  if (!buffer.elementType.empty())
    json["type"] = buffer.elementType;
  for (const Expression &extent : buffer.shape)
    json["shape"].push_back(print(extent, function));
  return json;
}

static Json printArgument(const Argument &arg, const Function &function) {
  if (const auto *value = std::get_if<Expression>(&arg))
    return print(*value, function);
  if (const auto *constant = std::get_if<ConstantArgument>(&arg))
    return {{constant->isPrepared ? "prepared" : "constant", constant->offset}};
  const auto &[index, offset] = std::get<BufferArgument>(arg);
  if (offset.isConstant() && offset.value == 0)
    return function.buffers[index].name;
  return {{"buffer", function.buffers[index].name},
          {"offset", print(offset, function)}};
}

static Json print(const Launch &launch, const Function &function) {
  Json json;
  json["kernel"] = launch.kernel;
  for (const Expression &extent : launch.grid)
    json["grid"].push_back(print(extent, function));
  json["block"] = launch.block;
  json["args"] = Json::array();
  for (const Argument &arg : launch.args)
    json["args"].push_back(printArgument(arg, function));
  if (launch.dynamicLdsBytes != 0)
    json["dynamic_lds_bytes"] = launch.dynamicLdsBytes;
  if (launch.isOnce)
    json["once"] = true;
  return json;
}

static Json print(const Function &function) {
  Json json;
  json["name"] = function.name;
  for (const Symbol &symbol : function.symbols)
    json["symbols"].push_back(
        {{"name", symbol.name}, {"min", symbol.min}, {"max", symbol.max}});
  for (const Requirement &requirement : function.requirements)
    json["requirements"].push_back(
        {{"nonnegative", print(requirement.value, function)},
         {"message", requirement.message}});
  json["buffers"] = json["launches"] = Json::array();
  for (const Buffer &buffer : function.buffers)
    json["buffers"].push_back(print(buffer, function));
  for (const Launch &launch : function.launches)
    json["launches"].push_back(print(launch, function));
  return json;
}

std::string Package::printManifest() const {
  validate();
  Json json;
  json["format"] = formatVersion;
  json["target"] = target;
  json["code"] = codeFile;
  if (kernelsWait)
    json["kernels_wait"] = true;
  if (preparedBytes != 0)
    json["prepared_bytes"] = preparedBytes;
  json["functions"] = Json::array();
  for (const Function &function : functions)
    json["functions"].push_back(print(function));
  for (const KernelResources &kernel : kernels)
    json["kernels"].push_back({{"name", kernel.name},
                               {"registers", kernel.registers},
                               {"scalar_registers", kernel.scalarRegisters},
                               {"spill_bytes", kernel.spillBytes},
                               {"lds_bytes", kernel.ldsBytes}});
  try {
    return json.dump(2) + "\n";
  } catch (const Json::exception &error) {
    fail("a name in the package is not UTF-8: ", error.what());
  }
}

} // namespace mlir::conv::runtime
