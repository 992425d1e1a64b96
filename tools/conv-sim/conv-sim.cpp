//===- conv-sim.cpp - Runs a package on the simulator ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PackageRun.h"

#include "conv/Runtime/Files.h"
#include "conv/Simulator/Timing.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/raw_ostream.h"

#include <csignal>

using namespace llvm;
using namespace mlir::conv;
using runtime::fail;

namespace {

struct Options {
  cl::OptionCategory category{"Simulator options"};
  cl::opt<std::string> package{cl::Positional, cl::Required,
                               cl::desc("PACKAGE"), cl::cat(category)};
  cl::opt<std::string> tensors{
      "tensors", cl::value_desc("DIR"), cl::cat(category),
      cl::desc(
          "Run with every check; read and write NAME.bin for each buffer")};
  cl::opt<bool> json{
      "json", cl::cat(category),
      cl::desc("Print the simulated time and the counters as JSON")};
  cl::opt<bool> profile{"profile", cl::cat(category),
                        cl::desc("Print the disassembly with stall cycles")};
  cl::opt<std::string> trace{
      "trace", cl::value_desc("FILE"), cl::cat(category),
      cl::desc("Write one compute unit's timeline, for Perfetto")};
  cl::opt<std::string> function{"function", cl::value_desc("NAME"),
                                cl::cat(category),
                                cl::desc("The function, if there are several")};
  cl::list<std::string> sizes{"size", cl::value_desc("NAME=VALUE"),
                              cl::cat(category), cl::CommaSeparated,
                              cl::desc("The value of a size symbol")};
  cl::opt<unsigned> computeUnits{
      "compute-units", cl::value_desc("N"), cl::cat(category),
      cl::desc("Compute units, if not those of the usual card")};
  cl::opt<uint64_t> instructionLimit{
      "instruction-limit", cl::value_desc("N"), cl::cat(category),
      cl::init(sim::RunOptions().instructionLimit),
      cl::desc("A wave that runs more instructions hangs (default 2^28)")};
};

} // namespace

static std::vector<int64_t> parseSizes(const Options &options,
                                       const runtime::Function &function) {
  std::vector<std::optional<int64_t>> given(function.symbols.size());
  for (StringRef size : options.sizes) {
    auto [name, text] = size.split('=');
    auto symbol =
        std::ranges::find(function.symbols, name.str(), &runtime::Symbol::name);
    if (symbol == function.symbols.end())
      fail("function \"", function.name, "\" has no size \"", name.str(), "\"");
    if (text.getAsInteger(10,
                          given[symbol - function.symbols.begin()].emplace()))
      fail("--size ", size.str(), " must be NAME=INTEGER");
  }
  std::vector<int64_t> sizes;
  for (auto [symbol, value] : zip(function.symbols, given)) {
    if (!value)
      fail("function \"", function.name, "\" needs --size ", symbol.name,
           "=VALUE");
    sizes.push_back(*value);
  }
  return sizes;
}

static void reportTimes(const Options &options, sim::PackageRun &run) {
  sim::Timer timer;
  timer.keepsTimeline = !options.trace.empty();
  std::vector<sim::LaunchReport> reports;
  reports.reserve(run.launches.size());
  for (const sim::Launch &launch : run.launches)
    reports.push_back(timer.time(launch, run.memory));
  if (timer.keepsTimeline) {
    std::string text;
    raw_string_ostream stream(text);
    sim::printTrace(reports, stream);
    runtime::StagedFile(options.trace.getValue(), text).commit();
  }
  if (options.profile || !options.json)
    sim::printProfile(reports, options.profile, options.json ? errs() : outs());
  if (options.json)
    sim::printJson(reports, outs());
}

static void warnOnce(const std::string &message) {
  static std::atomic_flag hasWarned;
  if (!hasWarned.test_and_set())
    errs() << "conv-sim: warning: " << message << "\n";
}

static void simulate(const Options &options) {
  runtime::Package package = runtime::Package::read(options.package.getValue());
  const runtime::Function &function = package.getFunction(options.function);
  sim::PackageRun run(package, function, parseSizes(options, function),
                      int(std::min<unsigned>(options.computeUnits, 1 << 16)));
  if (!options.tensors.empty()) {
    run.readInputs(options.tensors.getValue());
    run.run({.warn = warnOnce, .instructionLimit = options.instructionLimit});
  }
  if (options.tensors.empty() || options.json || options.profile ||
      !options.trace.empty())
    reportTimes(options, run);
  if (!options.tensors.empty())
    run.writeResults(options.tensors.getValue());
}

int main(int argc, char **argv) {
  Options options;
  cl::HideUnrelatedOptions(options.category);
  if (!cl::ParseCommandLineOptions(
          argc, argv, "Runs or times an AMDGPU package in the simulator\n",
          &errs()))
    return 2;
  // A file that grows past its limit is a failed write, not a crash.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    simulate(options);
    outs().flush();
    // Left to the stream's destructor, this would be a fatal error.
    if (outs().has_error()) {
      outs().clear_error();
      fail("cannot write the output");
    }
    return 0;
  } catch (const sim::Fault &fault) {
    errs() << "conv-sim: fault: " << fault.what() << "\n";
    return 1;
  } catch (const std::bad_alloc &) {
    errs() << "conv-sim: error: the buffers do not fit in memory\n";
  } catch (const std::exception &error) {
    errs() << "conv-sim: error: " << error.what() << "\n";
  }
  return 2;
}
