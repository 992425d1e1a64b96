//===- Status.cpp - From a failure to an exit status ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "conv/Driver/Main.h"
#include "conv/Runtime/Error.h"

#include <csignal>
#include <iostream>

namespace mlir::conv::driver {

Status runGuarded(std::string_view program,
                  const std::function<Status()> &body) {
  // A file that grows past its limit is a failed write, not a crash.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    Status status = body();
    if (!std::cout.flush())
      runtime::fail("cannot write the output");
    return status;
  } catch (const runtime::DeviceError &error) {
    std::cerr << program << ": " << error.what() << '\n';
    return WrongResult;
  } catch (const std::bad_alloc &) {
    std::cerr << program
              << ": the host has too little memory for this problem\n";
  } catch (const std::exception &error) {
    std::cerr << program << ": " << error.what() << '\n';
  }
  return BadInput;
}

} // namespace mlir::conv::driver
