//===- Options.h - The options of the tools ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_DRIVER_OPTIONS_H
#define CONV_DRIVER_OPTIONS_H

#include "conv/Tuning/Tuner.h"

namespace mlir::conv::driver {

/// The programs that take an option, as bits.
enum Tool : uint8_t { Driver = 1, Tuner = 2, Compiler = 4 };

/// The options of conv-driver, conv-tune and conv-compile, apart from
/// MIOpenDriver's flags.
struct Options {
  /// The name with which messages start.
  std::string_view program = "conv-driver";
  /// The target is empty unless one was given.
  PlanOptions plan = {.target = {}};
  /// Without one, the first GPU that runs the target.
  std::optional<int> deviceOrdinal;

  std::string problemsFile;
  std::string tensorsFolder;
  /// Unless one is given, data is normal, or in the self-test of any kind.
  std::optional<Distribution> distribution;
  bool planOnly = false;
  bool endsOnly = false;

  bool json = false;
  bool explain = false;
  bool showRanking = false;
  bool printMLIR = false;
  bool printAssembly = false;
  bool help = false;

  bool tune = false;
  bool retune = false;
  TuningLimits limits;
  /// Empty unless one was given.
  std::string tuningDatabase;
  std::string exportFolder;
  std::string outputFolder;
  bool merge = false;

  bool selfTest = false;
  int64_t selfTestCases = 50;
  int64_t seed = 1;

  /// Every other word, in order.
  std::vector<std::string> rest;

  /// Reads `--name value`, `--name=value` and switches; the last repeat wins.
  /// Throws `runtime::Error` for a bad value.
  void parse(std::span<const std::string> words, Tool tool);

  /// Reads `MLIR_CONV_OPTIONS`. Only programs and the Python package call this
  /// and `getTuningDatabase`; no other code reads the environment.
  void parseEnvironment();

  /// The file that was given, or the one in the user's cache folder.
  std::filesystem::path getTuningDatabase() const;

  static std::string describe(Tool tool);
};

/// Reads `MLIR_CONV_OPTIONS`, and then `words` as the options of `tool`.
/// Without a GPU to ask, the target has a default of its own.
Options parseCompilerOptions(std::span<const std::string> words,
                             Tool tool = Compiler);

/// The words of a MIOpenDriver line, which may have been pasted as one word, or
/// with its program's name.
std::vector<std::string> getLineWords(const std::vector<std::string> &given);

} // namespace mlir::conv::driver

#endif // CONV_DRIVER_OPTIONS_H
