//===- ParseManifest.cpp - Reads a package's JSON -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Manifest.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

namespace mlir::conv::runtime {

using Json = nlohmann::json;

constexpr int maxNesting = 256;

namespace {

/// A JSON value with its place in the manifest, for messages.
struct Field {
  const Json &value;
  std::string path;

  [[noreturn]] void refuse(std::string_view rule) const {
    std::string text = value.dump(-1, ' ', /*ensure_ascii=*/true);
    if (text.size() > 60)
      text = text.substr(0, 60) + "...";
    fail(path, " is ", text, "; it must be ", rule);
  }

  bool has(const char *key) const {
    if (!value.is_object())
      refuse("an object");
    return value.contains(key);
  }

  Field operator[](const char *key) const {
    if (!has(key))
      fail(path, " has no \"", key, "\"");
    return {value[key], path + "." + key};
  }

  std::vector<Field> getElements() const {
    if (!value.is_array())
      refuse("an array");
    std::vector<Field> elements;
    for (const Json &element : value)
      elements.push_back(
          {element, path + "[" + std::to_string(elements.size()) + "]"});
    return elements;
  }

  std::vector<Field> getOptionalElements(const char *key) const {
    return has(key) ? (*this)[key].getElements() : std::vector<Field>();
  }

  std::vector<Field> getTriple() const {
    if (!value.is_array() || value.size() != 3)
      refuse("an array of three");
    return getElements();
  }

  std::string getString() const {
    if (!value.is_string())
      refuse("a string");
    return value.get<std::string>();
  }

  int64_t getInteger() const {
    if (!value.is_number_integer() ||
        (value.is_number_unsigned() && value.get<uint64_t>() > INT64_MAX))
      refuse("a 64-bit integer");
    return value.get<int64_t>();
  }

  void readOptional(const char *key, int64_t &result) const {
    if (has(key))
      result = (*this)[key].getInteger();
  }

  void readOptional(const char *key, std::string &result) const {
    if (has(key))
      result = (*this)[key].getString();
  }

  void readOptional(const char *key, bool &result) const {
    if (!has(key))
      return;
    if (!value[key].is_boolean())
      (*this)[key].refuse("true or false");
    result = value[key].get<bool>();
  }

  int getChoice(std::span<const std::string_view> names) const {
    auto found = std::ranges::find(names, getString());
    if (found != names.end())
      return static_cast<int>(found - names.begin());
    std::string rule = "one of";
    for (std::string_view name : names)
      rule.append(" ").append(name);
    refuse(rule);
  }
};

/// The position of each name in its list.
using Positions = std::map<std::string, size_t>;

} // namespace

static Expression parseExpression(const Field &field,
                                  const Positions &symbols) {
  if (field.value.is_string()) {
    auto found = symbols.find(field.getString());
    if (found == symbols.end())
      field.refuse("a name that the function declares");
    return Expression::symbol(static_cast<int64_t>(found->second));
  }
  if (!field.value.is_array())
    return field.getInteger();
  std::vector<Field> parts = field.getTriple();
  return {static_cast<Expression::Kind>(firstOperator +
                                        parts[0].getChoice(operatorNames)),
          parseExpression(parts[1], symbols),
          parseExpression(parts[2], symbols)};
}

static Buffer parseBuffer(const Field &field, const Positions &symbols) {
  Buffer buffer{field["name"].getString(),
                parseExpression(field["bytes"], symbols),
                static_cast<Role>(field["role"].getChoice(roleNames))};
  field.readOptional("alignment", buffer.alignment);
  field.readOptional("may_alias", buffer.mayAlias);
  field.readOptional("type", buffer.elementType);
  field.readOptional("kept", buffer.isKept);
  for (const Field &extent : field.getOptionalElements("shape"))
    buffer.shape.push_back(parseExpression(extent, symbols));
  return buffer;
}

static Argument parseArgument(const Field &field, const Positions &symbols,
                              const Positions &buffers) {
  if (field.value.is_string() && buffers.contains(field.getString()))
    return BufferArgument{buffers.at(field.getString())};
  if (!field.value.is_object())
    return parseExpression(field, symbols);
  if (field.has("constant"))
    return ConstantArgument{field["constant"].getInteger()};
  if (field.has("prepared"))
    return ConstantArgument{field["prepared"].getInteger(),
                            /*isPrepared=*/true};
  auto found = buffers.find(field["buffer"].getString());
  if (found == buffers.end())
    field["buffer"].refuse("a buffer of the function");
  return BufferArgument{found->second,
                        parseExpression(field["offset"], symbols)};
}

static Launch parseLaunch(const Field &field, const Positions &symbols,
                          const Positions &buffers) {
  Launch launch;
  launch.kernel = field["kernel"].getString();
  std::vector<Field> grid = field["grid"].getTriple();
  std::vector<Field> block = field["block"].getTriple();
  for (int axis = 0; axis < 3; ++axis) {
    launch.grid[axis] = parseExpression(grid[axis], symbols);
    launch.block[axis] = block[axis].getInteger();
  }
  for (const Field &arg : field["args"].getElements())
    launch.args.push_back(parseArgument(arg, symbols, buffers));
  field.readOptional("dynamic_lds_bytes", launch.dynamicLdsBytes);
  field.readOptional("once", launch.isOnce);
  return launch;
}

static Function parseFunction(const Field &field) {
  Function function;
  function.name = field["name"].getString();
  Positions symbols, buffers;
  for (const Field &entry : field.getOptionalElements("symbols")) {
    Symbol symbol{entry["name"].getString()};
    entry.readOptional("min", symbol.min);
    entry.readOptional("max", symbol.max);
    symbols[symbol.name] = function.symbols.size();
    function.symbols.push_back(symbol);
  }
  for (const Field &entry : field.getOptionalElements("requirements"))
    function.requirements.push_back(
        {parseExpression(entry["nonnegative"], symbols),
         entry["message"].getString()});
  for (const Field &entry : field["buffers"].getElements()) {
    function.buffers.push_back(parseBuffer(entry, symbols));
    buffers[function.buffers.back().name] = function.buffers.size() - 1;
  }
  for (const Field &entry : field["launches"].getElements())
    function.launches.push_back(parseLaunch(entry, symbols, buffers));
  return function;
}

/// The parser's own callback would take time quadratic in an array's length.
static void checkNesting(std::string_view text) {
  int depth = 0;
  bool isQuoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"')
      isQuoted = !isQuoted;
    else if (isQuoted)
      i += text[i] == '\\' ? 1 : 0;
    else if (text[i] == ']' || text[i] == '}')
      --depth;
    else if ((text[i] == '[' || text[i] == '{') && ++depth > maxNesting)
      fail("the manifest nests deeper than the limit of ", maxNesting);
  }
}

Package Package::parseManifest(std::string_view text) {
  checkNesting(text);
  Json json;
  try {
    json = Json::parse(text);
  } catch (const Json::exception &error) {
    fail("the manifest is not JSON in UTF-8: ", error.what());
  }
  Field root{json, "manifest"};
  if (root["format"].getInteger() != formatVersion)
    root["format"].refuse(std::to_string(formatVersion));
  Package package;
  package.target = root["target"].getString();
  package.codeFile = root["code"].getString();
  root.readOptional("kernels_wait", package.kernelsWait);
  root.readOptional("prepared_bytes", package.preparedBytes);
  for (const Field &entry : root["functions"].getElements())
    package.functions.push_back(parseFunction(entry));
  for (const Field &entry : root.getOptionalElements("kernels")) {
    KernelResources kernel{entry["name"].getString()};
    entry.readOptional("registers", kernel.registers);
    entry.readOptional("scalar_registers", kernel.scalarRegisters);
    entry.readOptional("spill_bytes", kernel.spillBytes);
    entry.readOptional("lds_bytes", kernel.ldsBytes);
    package.kernels.push_back(kernel);
  }
  package.validate();
  return package;
}

} // namespace mlir::conv::runtime
