//===- print-traits.cpp - The cost model's view of candidates -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Reads four lines for each candidate: its target, its MIOpenDriver line, its
// solver and its configuration. Prints a JSON array with, for each launch, the
// kind of GPU, the estimate and the traits; it is empty if the solver refuses.

#include "CostModel.h"
#include "conv/Algorithms/Solver.h"
#include "conv/InitAll.h"
#include "conv/Problem/Command.h"
#include "conv/Problem/Job.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/JSON.h"

#include <iostream>

using namespace mlir;
using namespace mlir::conv;

static llvm::json::Array describe(const Problem &problem, const Solver *solver,
                                  StringRef config) {
  std::optional<Work> work;
  if (solver && !solver->whyNot(problem))
    work = llvm::expectedToOptional(solver->check(problem, config));
  llvm::json::Array launches;
  for (const LaunchWork &launch : work.value_or(Work()).launches) {
    auto [us, traits] = getEstimate(launch, problem.target);
    llvm::json::Array numbers{static_cast<int>(getKind(problem.target)), us};
    llvm::copy(traits, std::back_inserter(numbers));
    launches.push_back(std::move(numbers));
  }
  return launches;
}

int main() try {
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry);
  for (std::string id, line, solver, config;
       std::getline(std::cin, id) && std::getline(std::cin, line) &&
       std::getline(std::cin, solver) && std::getline(std::cin, config);) {
    Target target = driver::getTarget(id);
    driver::Problem given =
        driver::parseCommand(driver::splitWords(line)).problem;
    driver::Job job = driver::getJobs(given, target)[0];
    parseSourceString<ModuleOp>(driver::printMLIR(job), &context)
        ->walk([&](ConvOpInterface op) {
          Problem problem(op, target, kDefaultAlignment,
                          given.allowTF32.value_or(false));
          llvm::outs() << llvm::json::Value(
                              describe(problem, findSolver(solver), config))
                       << "\n";
        });
  }
} catch (const std::exception &error) {
  llvm::errs() << error.what() << "\n";
  return 2;
}
