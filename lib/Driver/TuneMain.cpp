//===- TuneMain.cpp - Times candidates compiled elsewhere -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "AbortGuard.h"
#include "Executor.h"
#include "Report.h"
#include "conv/Tuning/Bundle.h"

#include <algorithm>
#include <iostream>

namespace fs = std::filesystem;

namespace mlir::conv::driver {

using namespace runtime;

constexpr std::string_view usage =
    "usage: conv-tune [OPTIONS] FOLDER...\n"
    "       conv-tune --merge [--tuning-db FILE] DATABASE...\n\n"
    "Times what conv-driver --export-candidates wrote, and stores the "
    "winners.\n"
    "The folder - stands for a list of folders on standard input.\n\n";

static Status tune(const fs::path &folder, const Options &options,
                   TuningDatabase &database) {
  Bundle bundle = Bundle::read(folder);
  Record record{bundle.problem, bundle.getJob(), bundle.target.getId()};
  record.plan.floorUs = bundle.floorUs;
  Options wanted = options;
  wanted.plan = {.target = record.target};
  Executor executor(wanted, /*needsDevice=*/true);
  Device device =
      executor.present ? *executor.present : Device::simulate(bundle.target);
  // A time holds for the card that gave it, whichever the plans were made for.
  bundle.key.setDevice(bundle.target, device.getComputeUnits());
  bundle.key.isSimulated = device.isSimulated();
  bool isDone = !options.retune && !database.find(bundle.key).empty();
  if (!options.json)
    std::cout << bundle.problem << ", " << getName(record.job.direction) << ", "
              << getTimeSource(device) << (isDone ? ": already tuned" : "")
              << std::endl;
  if (isDone)
    return Done;

  Status status = Done;
  Bench bench(record.job, device, [&](size_t index) {
    return generateInput(record.job, index,
                         options.distribution.value_or(Distribution::Normal));
  });
  AbortGuard guard(executor, folder.string());
  size_t next = 0;
  auto report = [&](const Trial &trial) {
    record.setTrial(trial, device);
    status = combine(status, trial.isWrong()    ? WrongResult
                             : record.isWrong() ? BadInput
                                                : Done);
    std::cout << (options.json ? printJSON(record, options)
                               : "  " + describe(trial))
              << std::endl;
  };
  Search search{bundle.candidates.size(),
                [&] { return std::move(bundle.candidates[next++]); }, report,
                bundle.allowTF32, options.limits.seconds};
  if (std::vector<Trial> winners = search.run(bench); !winners.empty())
    database.store(bundle.key, getEntries(winners));
  return status;
}

/// `folder` itself if it is a bundle, or else the bundles in it.
static std::vector<fs::path> findBundles(const fs::path &folder) {
  if (Bundle::exists(folder))
    return {folder};
  std::vector<fs::path> bundles;
  std::error_code error;
  for (const fs::directory_entry &entry : fs::directory_iterator(folder, error))
    if (Bundle::exists(entry.path()))
      bundles.push_back(entry.path());
  if (bundles.empty())
    fail("it holds no candidates; conv-driver --export-candidates writes them");
  std::ranges::sort(bundles);
  return bundles;
}

static Status tuneAll(const Options &options, TuningDatabase &database) {
  Status status = Done;
  // Bad input stops nothing else, but a lost GPU does.
  auto attempt = [&](const fs::path &folder, const auto &work) {
    try {
      work();
    } catch (const DeviceError &) {
      throw;
    } catch (const Error &error) {
      std::cerr << "conv-tune: " << folder << ": " << error.what() << '\n';
      if (options.json)
        std::cout << printRefusalJSON(folder, error.what()) << std::endl;
      status = combine(status, BadInput);
    }
  };
  auto tuneFolder = [&](const std::string &folder) {
    attempt(folder, [&] {
      for (const fs::path &bundle : findBundles(folder))
        attempt(bundle, [&] {
          status = combine(status, tune(bundle, options, database));
        });
    });
  };
  for (const std::string &folder : options.rest) {
    if (folder != "-")
      tuneFolder(folder);
    for (std::string line; folder == "-" && std::getline(std::cin, line);) {
      line.erase(line.find_last_not_of(" \t\r") + 1);
      if (!line.empty())
        tuneFolder(line);
    }
  }
  return status;
}

int runTuneMain(std::span<const std::string> arguments) {
  return runGuarded("conv-tune", [&] {
    Options options;
    options.parseEnvironment();
    options.parse(arguments, Tuner);
    if (options.help || options.rest.empty()) {
      (options.help ? std::cout : std::cerr)
          << usage << Options::describe(Tuner);
      return options.help ? Done : BadInput;
    }
    for (const std::string &word : options.rest)
      if (word.starts_with("--"))
        fail("unknown option '", word, "'");
    TuningDatabase database(options.getTuningDatabase());
    database.prepareToStore();
    if (!options.merge)
      return tuneAll(options, database);
    for (const std::string &file : options.rest)
      database.merge(file);
    return Done;
  });
}

} // namespace mlir::conv::driver
