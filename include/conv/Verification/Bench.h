//===- Bench.h - Runs, checks and times packages ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef CONV_VERIFICATION_BENCH_H
#define CONV_VERIFICATION_BENCH_H

#include "conv/Runtime/Program.h"
#include "conv/Verification/Reference.h"

namespace mlir::conv::driver {

/// What to find out about a package.
struct Request {
  bool verify = false;
  bool time = false;
  /// `Bench::getResult` will be read.
  bool keepResult = false;
  bool allowTF32 = false;
  /// The simulator runs only the first and last workgroups, and what they write
  /// is verified.
  bool endsOnly = false;
};

/// What was found; nothing for what was not asked.
struct Outcome {
  std::optional<Verdict> verdict;
  std::optional<double> timeUs;
  /// The host's time from the first launch until the result was ready.
  double wallClockMs = 0;

  bool isWrong() const { return verdict && !verdict->fault.empty(); }
};

/// One job's operands on a device, ready for any package compiled for the job.
/// Members throw `runtime::Error`.
class Bench {
public:
  /// `supply` gives the data of an input, by its index, when a run needs it.
  Bench(Job job, runtime::Device device, std::function<Data(size_t)> supply)
      : job(std::move(job)), device(std::move(device)),
        supply(std::move(supply)) {}

  /// Poisons the result and the workspace, and runs the package's function.
  Outcome run(const runtime::Package &package, const Request &request);

  const runtime::Device &getDevice() const { return device; }
  const std::vector<Data> &getInputs() const { return inputs; }
  const Data &getResult() const { return result; }

private:
  /// Also makes room for the result on the host.
  void loadInputs(const Request &request);
  /// Makes room for `count` sets of the inputs and the result.
  void allocateSets(int64_t count);
  /// The tensor that `memories[index]` holds.
  const Tensor &getTensor(size_t index) const;
  void *getAddress(const runtime::Buffer &buffer, int64_t set) const;
  Verdict verify(const Request &request);

  Job job;
  runtime::Device device;
  std::function<Data(size_t)> supply;
  std::vector<Data> inputs;
  /// Of the first run, and of the last timed one.
  Data result, repeated;
  std::optional<Reference> reference;
  int64_t sets = 0;
  /// For each input and then the result.
  std::vector<std::unique_ptr<runtime::Memory>> memories;
};

} // namespace mlir::conv::driver

#endif // CONV_VERIFICATION_BENCH_H
