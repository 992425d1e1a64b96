//===- CompileMain.cpp - The conv-compile program -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Executor.h"
#include "Session.h"
#include "conv/Driver/Build.h"
#include "conv/Driver/Facts.h"
#include "llvm/Support/MemoryBuffer.h"

#include <iostream>

namespace mlir::conv::driver {

using runtime::fail;

constexpr std::string_view usage =
    "usage: conv-compile [OPTIONS] --output DIR FILE.mlir\n"
    "       conv-compile [OPTIONS] --output DIR BASE-WORD [FLAGS]\n\n"
    "Compiles an MLIR file (- is standard input) or a MIOpenDriver line to a\n"
    "package: a code object and manifest.json.\n\n";

constexpr std::string_view program = "conv-compile";

/// A function for each job. The only one of a line is called "conv".
static std::string translate(const Problem &problem, const Target &target) {
  std::vector<Job> jobs = getJobs(problem, target);
  std::string source;
  for (const Job &job : jobs) {
    std::string_view part =
        job.isBiasGradient ? "bwd_bias" : getName(job.direction);
    source += printMLIR(job, jobs.size() == 1 ? "conv"
                                              : runtime::concat("conv_", part));
  }
  return source;
}

static std::string readSource(const std::vector<std::string> &words) {
  for (const std::string &word : words)
    if (word.starts_with("-") && word != "-")
      fail("unknown option '", word, "'; --help lists the options");
  if (words.size() != 1)
    fail("got ", words.size(),
         " inputs; give one MLIR file, or a MIOpenDriver "
         "line that starts with its base word, such as convfp16");
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(words[0]);
  if (!file)
    fail("cannot read \"", words[0], "\": ", file.getError().message());
  return (*file)->getBuffer().str();
}

/// Stores the winners for `command`, which hold for the GPU that timed them.
static Status tune(Command command, Options &options) {
  options.plan = Executor(options, /*needsDevice=*/true).plan;
  Options quiet = options;
  quiet.program = program;
  quiet.explain = quiet.printAssembly = quiet.planOnly = false;
  command.verify = command.time = command.dumpTensors = false;
  return runEntries({{std::move(command), /*line=*/0, /*count=*/1}}, quiet);
}

static void compileAndWrite(const std::string &source, const std::string &name,
                            const Options &options) {
  TuningDatabase database(options.getTuningDatabase());
  CompileResult result = compileSource(source, name,
                                       {.plan = options.plan,
                                        .planOnly = options.planOnly,
                                        .keepAssembly = options.printAssembly},
                                       &database);
  std::cerr << result.remarks;
  if (options.explain || options.planOnly)
    for (const PlannedConvolution &convolution : result.convolutions)
      printSolvers(std::cout << convolution.signature << '\n',
                   convolution.report);
  std::cout << result.assembly;
  if (!options.planOnly && !options.outputFolder.empty())
    result.package.write(options.outputFolder);
}

int runCompileMain(std::span<const std::string> arguments) {
  return runGuarded(program, [&] {
    Options options = parseCompilerOptions(arguments);
    if (options.help || arguments.empty()) {
      (options.help ? std::cout : std::cerr)
          << usage << Options::describe(Compiler);
      return options.help ? Done : BadInput;
    }
    bool needsCode = !options.outputFolder.empty() || options.printAssembly;
    if (!needsCode && !options.explain && !options.planOnly)
      fail("there is no --output; it names the package's folder");
    options.planOnly |= !needsCode;

    std::vector<std::string> line = getLineWords(options.rest);
    if (line.empty() || !isBaseWord(line.front())) {
      std::string source = readSource(options.rest);
      // `MLIR_CONV_OPTIONS` may ask other programs to tune.
      if (std::ranges::count(arguments, "--tune") +
              std::ranges::count(arguments, "--retune") !=
          0)
        fail("--tune verifies candidates against a MIOpenDriver line, not a "
             "file; a line's winners also serve a file with that convolution");
      const std::string &file = options.rest.front();
      compileAndWrite(source, file == "-" ? "<stdin>" : file, options);
      return Done;
    }
    Command command = parseCommand(line);
    if (options.tune || options.retune || command.tune)
      if (Status status = tune(command, options); status != Done)
        return status;
    options.plan = restrictPlan(options.plan, command);
    compileAndWrite(translate(command.problem, getTarget(options.plan.target)),
                    "", options);
    return Done;
  });
}

} // namespace mlir::conv::driver
