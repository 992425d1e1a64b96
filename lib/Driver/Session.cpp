//===- Session.cpp - Takes lines from plan to report ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Session.h"

#include "AbortGuard.h"
#include "Executor.h"
#include "Prefetcher.h"
#include "Report.h"
#include "TensorFiles.h"
#include "conv/Driver/Build.h"
#include "conv/Tuning/Bundle.h"

#include <algorithm>
#include <iostream>
#include <utility>

namespace mlir::conv::driver {

using namespace runtime;

void reportRefusal(const Options &options, int64_t line,
                   const std::string &problem, const std::string &message) {
  std::string text = line > 0 ? concat("line ", line, ": ", message) : message;
  std::cerr << options.program << ": " << text << '\n';
  if (options.json)
    std::cout << printRefusalJSON(problem, text) << std::endl;
}

namespace {

/// One job of one line.
struct Task {
  const LogEntry *entry;
  size_t jobIndex;
  Job job;

  const Command &getCommand() const { return entry->command; }
  std::string getLine() const { return entry->command.problem.print(); }
};

class Session {
public:
  Session(const std::vector<LogEntry> &entries, const Options &options)
      : options(options),
        executor(options, std::ranges::any_of(entries,
                                              [&](const LogEntry &entry) {
                                                return runs(entry.command) ||
                                                       tunes(entry.command);
                                              })),
        database(options.getTuningDatabase()) {
    for (const LogEntry &entry : entries) {
      size_t index = 0;
      for (Job &job : getJobs(entry.command.problem, executor.target))
        tasks.push_back({&entry, index++, std::move(job)});
    }
    if (std::ranges::any_of(entries, [&](const LogEntry &entry) {
          return tunes(entry.command);
        }))
      database.prepareToStore();
  }

  Status run() {
    if (options.printMLIR) {
      for (size_t i = 0; i < tasks.size(); ++i)
        std::cout << "// " << tasks[i].getLine() << '\n'
                  << printMLIR(tasks[i].job,
                               i == 0 ? "conv" : concat("conv", i));
      return Done;
    }
    Prefetcher<Build> builds(tasks.size(), [&](size_t i) {
      return build(tasks[i].job, getBuildOptions(tasks[i]), tasks[i].getLine());
    });
    for (size_t i = 0; i < tasks.size() && !hasLostDevice; ++i) {
      std::optional<Record> record = attempt(tasks[i], builds.next());
      size_t own = i;
      if (i + 1 < tasks.size() && tasks[i + 1].job.isBiasGradient &&
          !hasLostDevice) {
        std::optional<Record> bias = attempt(tasks[++i], builds.next());
        if (record && bias) {
          record->bias = bias->outcome;
          record->fault += bias->fault;
        }
      }
      if (record)
        print(tasks[own], std::move(*record));
      if (hasLostDevice && i + 1 < tasks.size())
        std::cerr << options.program
                  << ": a GPU is of no use to a process after a fault; "
                  << tasks.size() - i - 1 << " jobs have not run\n";
    }
    if (!records.empty())
      printSummary(std::cout, std::move(records));
    return status;
  }

private:
  bool exports() const { return !options.exportFolder.empty(); }

  bool tunes(const Command &command) const {
    return (options.tune || options.retune || command.tune) && !exports() &&
           !options.planOnly && !options.printMLIR;
  }

  bool keepsResult(const Command &command) const {
    return !options.tensorsFolder.empty() || command.dumpTensors;
  }

  bool runs(const Command &command) const {
    return (command.verify || command.time || keepsResult(command)) &&
           !exports() && !options.planOnly && !options.printMLIR;
  }

  BuildOptions getBuildOptions(const Task &task) const {
    const Command &command = task.getCommand();
    BuildOptions result{restrictPlan(executor.plan, command)};
    PlanOptions &plan = result.plan;
    // What was forced is meant for the convolution, not for this sum.
    if (task.job.isBiasGradient)
      plan = {.target = plan.target,
              .workspaceLimit = plan.workspaceLimit,
              .computeUnits = plan.computeUnits,
              .alignment = plan.alignment};
    result.planOnly = options.planOnly || exports() || tunes(command);
    result.keepAssembly = options.printAssembly;
    result.database = exports() ? nullptr : &database;
    result.includeSimulated = !executor.present;
    return result;
  }

  /// Nothing for a job that was refused or exported.
  std::optional<Record> attempt(const Task &task, Build built) {
    Record record{task.getLine(), task.job, executor.plan.target,
                  task.entry->count};
    try {
      if (!built.compiled.failure.empty())
        fail(built.compiled.failure);
      record.plan = built.report;
      if (exports()) {
        exportCandidates(task, built);
        return std::nullopt;
      }
      process(task, std::move(built), record);
    } catch (const DeviceError &error) {
      record.fault = error.what();
      hasLostDevice = executor.present.has_value();
    } catch (const Error &error) {
      reportRefusal(options, task.entry->line, record.problem,
                    concat(getName(task.job.direction), ": ", error.what()));
      status = combine(status, BadInput);
      return std::nullopt;
    }
    return record;
  }

  void process(const Task &task, Build built, Record &record) {
    const Command &command = task.getCommand();
    BuildOptions buildOptions = getBuildOptions(task);
    AbortGuard guard(
        executor, concat(getName(task.job.direction), " of ", record.problem));
    std::optional<Bench> bench;
    auto getBench = [&]() -> Bench & {
      if (!bench)
        bench.emplace(task.job, executor.getDevice(), [&](size_t index) {
          return getInput(task.job, index, command, options);
        });
      return *bench;
    };
    if (tunes(command)) {
      TuningKey key =
          TuningKey::get(built.signature, buildOptions.plan, !executor.present);
      bool isDone =
          !options.retune && built.isStoredPlan && !database.find(key).empty();
      if (!isDone && !built.signature.empty())
        tune(task, built.report, key, getBench());
      buildOptions.planOnly = false;
      built = build(task.job, buildOptions, record.problem);
      if (!built.compiled.failure.empty())
        fail(built.compiled.failure);
    }
    record.plan = built.report;
    record.isTuned = built.isStoredPlan;
    record.kernels = built.compiled.package.kernels;
    if (!options.planOnly)
      record.compileMs = built.compiled.compileMs;
    (options.json ? std::cerr : std::cout) << built.assembly;

    bool canRun = executor.present || executor.target.isAMD();
    if (!runs(command) ||
        (!canRun && !command.verify && !keepsResult(command))) {
      if (command.time)
        record.outcome.timeUs = record.plan.chosen.costUs;
      record.timeSource = "modelled";
      return;
    }
    if (!canRun)
      fail("no ", executor.target.name,
           " GPU is present, and the simulator runs only AMD "
           "code; with -V 0 the problem is only compiled");
    record.timeSource = getTimeSource(getBench().getDevice());
    record.outcome =
        getBench().run(built.compiled.package,
                       {.verify = command.verify,
                        .time = command.time && !options.endsOnly,
                        .keepResult = keepsResult(command),
                        .allowTF32 = buildOptions.plan.allowTF32,
                        .endsOnly = options.endsOnly && !executor.present});
    writeTensors(task.job, getBench(), command, options);
  }

  /// Compiles `candidates` on all cores, in order.
  Prefetcher<CompiledPlan>
  compileAhead(const Task &task,
               const std::vector<Candidate> &candidates) const {
    return {candidates.size(),
            [&task, &candidates, plan = getBuildOptions(task).plan](size_t i) {
              return buildCandidate(task.job, plan, candidates[i],
                                    task.getLine());
            }};
  }

  void tune(const Task &task, const PlanReport &report, const TuningKey &key,
            Bench &bench) {
    std::vector<Candidate> candidates =
        selectCandidates(report, options.limits);
    std::cerr << "Tuning " << getName(task.job.direction) << " of "
              << task.getLine() << ": " << candidates.size() << " candidates, "
              << getTimeSource(bench.getDevice()) << '\n';
    Prefetcher<CompiledPlan> compiled = compileAhead(task, candidates);
    auto show = [&](const Trial &trial) {
      std::cerr << "  " << describe(trial) << '\n';
      status = combine(status, trial.isWrong() ? WrongResult : Done);
    };
    Search search{candidates.size(), [&] { return compiled.next(); }, show,
                  getBuildOptions(task).plan.allowTF32, options.limits.seconds};
    if (std::vector<Trial> winners = search.run(bench); !winners.empty())
      database.store(key, getEntries(winners));
  }

  void exportCandidates(const Task &task, const Build &built) {
    if (built.signature.empty())
      return;
    PlanOptions plan = getBuildOptions(task).plan;
    Bundle bundle{task.getLine(),
                  task.jobIndex,
                  executor.target,
                  plan.allowTF32,
                  TuningKey::get(built.signature, plan, false),
                  built.report.floorUs,
                  {}};
    auto folder =
        std::filesystem::path(options.exportFolder) / bundle.getFolderName();
    if (options.retune || !Bundle::exists(folder)) {
      std::vector<Candidate> candidates =
          selectCandidates(built.report, options.limits);
      Prefetcher<CompiledPlan> compiled = compileAhead(task, candidates);
      while (bundle.candidates.size() < candidates.size())
        bundle.candidates.push_back(compiled.next());
      bundle.write(folder);
    }
    std::cout << folder.string() << std::endl;
  }

  void print(const Task &task, Record record) {
    status = combine(status, record.isWrong() ? WrongResult : Done);
    if (options.json) {
      std::cout << printJSON(record, options) << std::endl;
      return;
    }
    if (std::exchange(echoed, task.entry) != task.entry)
      std::cout << "MIOpenDriver " << record.problem << '\n';
    printText(std::cout, record, task.getCommand(), options);
    std::cout.flush();
    if (options.problemsFile.empty())
      return;
    record.plan.solvers.clear();
    record.plan.ranking = {};
    records.push_back(std::move(record));
  }

  const Options &options;
  Executor executor;
  TuningDatabase database;
  std::vector<Task> tasks;
  /// For the summary.
  std::vector<Record> records;
  const LogEntry *echoed = nullptr;
  Status status = Done;
  bool hasLostDevice = false;
};

} // namespace

Status runEntries(const std::vector<LogEntry> &entries,
                  const Options &options) {
  return Session(entries, options).run();
}

} // namespace mlir::conv::driver
