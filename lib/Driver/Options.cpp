//===- Options.cpp - The options of the tools -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "conv/Driver/Options.h"

#include "conv/Problem/Command.h"

#include <algorithm>
#include <charconv>
#include <iomanip>
#include <ranges>

namespace mlir::conv::driver {

using runtime::concat;
using runtime::fail;

namespace {

/// The value of an option.
struct Value {
  std::string_view option;
  std::string text;

  template <typename Number>
  Number getNumber(Number min, Number max) const {
    Number number{};
    const char *last = text.data() + text.size();
    auto [end, error] = std::from_chars(text.data(), last, number);
    if (error != std::errc() || end != last ||
        !(number >= min && number <= max))
      fail(option, " is '", text, "'; it must be a ",
           std::is_integral_v<Number> ? "whole " : "", "number from ", min,
           " to ", max);
    return number;
  }

  /// The position of the text among `names`.
  int getChoice(std::string_view names) const {
    std::vector<std::string> words = splitWords(names);
    auto found = std::ranges::find(words, text);
    if (found == words.end())
      fail(option, " is '", text, "'; it must be one of ", names);
    return static_cast<int>(found - words.begin());
  }
};

struct Option {
  std::string_view name;
  /// Empty for a switch.
  std::string_view placeholder;
  int tools;
  std::string_view help;
  void (*apply)(Options &, const Value &);
};

template <bool Options::*field>
void turnOn(Options &options, const Value &) {
  options.*field = true;
}

template <std::string Options::*field>
void setText(Options &options, const Value &value) {
  options.*field = value.text;
}

void setTarget(Options &options, const Value &value) {
  options.plan.target = getTarget(value.text).getId();
}

void setAlgorithm(Options &options, const Value &value) {
  value.getChoice("auto direct winograd gemm implicit-gemm naive");
  options.plan.algorithm = value.text;
}

void disableSolvers(Options &options, const Value &value) {
  for (auto name : std::views::split(value.text, ','))
    options.plan.disabledSolvers.emplace_back(name.begin(), name.end());
}

using O = Options &;
using V = const Value &;

// clang-format off
constexpr auto table = std::to_array<Option>({
    {"--target", "T", Driver | Compiler, "default: gfx942, or for conv-driver the GPU that is present", setTarget},
    {"--device", "N", Driver | Compiler | Tuner, "which of several GPUs; default: the first that runs the target",
     [](O o, V v) { o.deviceOrdinal = v.getNumber(0, 1023); }},
    {"--algorithm", "A", Driver | Compiler, "auto, direct, winograd, gemm, implicit-gemm or naive", setAlgorithm},
    {"--workspace-limit", "BYTES", Driver | Compiler, "the most scratch memory that a plan may use",
     [](O o, V v) { o.plan.workspaceLimit = v.getNumber<int64_t>(0, INT64_MAX); }},
    {"--solver", "NAME", Driver | Compiler, "use this solver", [](O o, V v) { o.plan.solver = v.text; }},
    {"--config", "A=1,B=2", Driver | Compiler, "and this configuration of it", [](O o, V v) { o.plan.config = v.text; }},
    {"--disable-solver", "NAME,...", Driver | Compiler, "never use these solvers", disableSolvers},
    {"--compute-units", "N", Driver | Compiler, "plan for this many compute units",
     [](O o, V v) { o.plan.computeUnits = v.getNumber(1, 65536); }},
    {"--alignment", "BYTES", Driver | Compiler, "assume only this alignment of buffers",
     [](O o, V v) { o.plan.alignment = 1 << v.getChoice("1 2 4 8 16"); }},
    {"--tf32", "", Driver | Compiler, "let f32 products use TF32 or xf32", [](O o, V) { o.plan.allowTF32 = true; }},
    {"--constant-filter", "", Driver | Compiler, "pack or transform the filter once, not in each launch",
     [](O o, V) { o.plan.constantFilter = true; }},
    {"--problems", "FILE", Driver, "take the lines from a list or a MIOpen log; - is standard input",
     setText<&Options::problemsFile>},
    {"--tensors", "DIR", Driver, "read the operands from, and write the result to, x.bin, w.bin, y.bin",
     setText<&Options::tensorsFolder>},
    {"--data", "KIND", Driver | Tuner, "random operands: normal, positive, subnormal, large, nan or infinity",
     [](O o, V v) { o.distribution = Distribution(v.getChoice(distributionNames)); }},
    {"--plan-only", "", Driver | Compiler, "stop after the choice", turnOn<&Options::planOnly>},
    {"--ends-only", "", Driver, "simulate and verify only the first and last workgroups", turnOn<&Options::endsOnly>},
    {"--json", "", Driver | Tuner, "print one JSON object a line", turnOn<&Options::json>},
    {"--explain", "", Driver | Compiler, "list each solver with its cost or its refusal", turnOn<&Options::explain>},
    {"--ranking", "", Driver, "list the best configurations of all solvers", turnOn<&Options::showRanking>},
    {"--print-mlir", "", Driver, "print the problem in the conv dialect, and stop", turnOn<&Options::printMLIR>},
    {"--print-assembly", "", Driver | Compiler, "print the kernels' ISA or PTX", turnOn<&Options::printAssembly>},
    {"--tune", "", Driver | Compiler, "time the best candidates and store the winner", turnOn<&Options::tune>},
    {"--retune", "", Driver | Compiler | Tuner, "tune even what the database has", turnOn<&Options::retune>},
    {"--tuning-db", "FILE", Driver | Compiler | Tuner, "default: ~/.cache/mlir-conv/tuning.db", setText<&Options::tuningDatabase>},
    {"--tune-seconds", "S", Driver | Compiler | Tuner, "the budget for one problem; default 10",
     [](O o, V v) { o.limits.seconds = v.getNumber(0.0, 86400.0); }},
    {"--tune-candidates", "N", Driver | Compiler, "the most to time; default 8",
     [](O o, V v) { o.limits.candidates = v.getNumber(1, 1000); }},
    {"--tune-cost-ratio", "R", Driver | Compiler, "skip those modelled at over R times the best; default 2",
     [](O o, V v) { o.limits.costRatio = v.getNumber(1.0, 1000.0); }},
    {"--export-candidates", "DIR", Driver, "compile the candidates for conv-tune to time",
     setText<&Options::exportFolder>},
    {"--output", "DIR", Compiler, "the package's folder", setText<&Options::outputFolder>},
    {"--merge", "", Tuner, "the arguments are databases to add to --tuning-db", turnOn<&Options::merge>},
    {"--self-test", "", Driver, "verify every solver on random problems", turnOn<&Options::selfTest>},
    {"--cases", "N", Driver, "the self-test's problems; default 50",
     [](O o, V v) { o.selfTestCases = v.getNumber(1, 10000000); }},
    {"--seed", "N", Driver, "the number of its first problem; default 1",
     [](O o, V v) { o.seed = v.getNumber(0, INT32_MAX); }},
    {"--help", "", Driver | Compiler | Tuner, "print this text", turnOn<&Options::help>},
});
// clang-format on

} // namespace

void Options::parse(std::span<const std::string> words, Tool tool) {
  for (size_t i = 0; i < words.size(); ++i) {
    std::string word =
        words[i] == "-h" || words[i] == "-?" ? "--help" : words[i];
    size_t equals = word.find('=');
    const auto *option =
        std::ranges::find(table, word.substr(0, equals), &Option::name);
    if (option == table.end() || (option->tools & tool) == 0) {
      rest.push_back(word);
      continue;
    }
    Value value{option->name,
                equals == word.npos ? "" : word.substr(equals + 1)};
    bool isSwitch = option->placeholder.empty();
    if (isSwitch && equals != word.npos)
      fail(option->name, " takes no value");
    if (!isSwitch && equals == word.npos && i + 1 < words.size())
      value.text = words[++i];
    if (!isSwitch && value.text.empty() && option->name != "--config")
      fail(option->name, " has no value; it takes ", option->placeholder);
    option->apply(*this, value);
  }
}

void Options::parseEnvironment() {
  const char *text = std::getenv("MLIR_CONV_OPTIONS");
  try {
    parse(splitWords(text ? text : ""), Driver);
    if (!rest.empty())
      fail("unknown option '", rest.front(), "'");
  } catch (const runtime::Error &error) {
    fail("MLIR_CONV_OPTIONS: ", error.what());
  }
}

std::filesystem::path Options::getTuningDatabase() const {
  if (!tuningDatabase.empty())
    return tuningDatabase;
  const char *cache = std::getenv("XDG_CACHE_HOME"),
             *home = std::getenv("HOME");
  std::filesystem::path folder =
      cache && *cache ? cache : concat(home ? home : ".", "/.cache");
  return folder / "mlir-conv" / "tuning.db";
}

std::string Options::describe(Tool tool) {
  std::ostringstream text;
  for (const Option &option : table)
    if ((option.tools & tool) != 0)
      text << "  " << std::left << std::setw(27)
           << concat(option.name, " ", option.placeholder) << option.help
           << '\n';
  return text.str();
}

Options parseCompilerOptions(std::span<const std::string> words, Tool tool) {
  Options options;
  options.plan.target = PlanOptions().target;
  options.parseEnvironment();
  options.parse(words, tool);
  return options;
}

std::vector<std::string> getLineWords(const std::vector<std::string> &given) {
  std::vector<std::string> words =
      given.size() == 1 ? splitWords(given[0]) : given;
  if (!words.empty() && words.front().ends_with("MIOpenDriver"))
    words.erase(words.begin());
  return words;
}

} // namespace mlir::conv::driver
