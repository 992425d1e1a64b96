//===- Executor.cpp - Where kernels run -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Executor.h"

namespace mlir::conv::driver {

using runtime::Device;

Executor::Executor(const Options &options, bool needsDevice)
    : plan(options.plan) {
  if (needsDevice || plan.target.empty())
    present =
        Device::findPresent(options.deviceOrdinal, plan.target, whyAbsent);
  if (!present && options.deviceOrdinal && needsDevice)
    runtime::fail("--device is ", *options.deviceOrdinal,
                  "; there is no such GPU for the target (", whyAbsent, ")");
  if (plan.target.empty())
    plan.target = present ? present->findTarget()->name : PlanOptions().target;

  target = getTarget(plan.target);
  if (present && plan.computeUnits == 0)
    plan.computeUnits = present->getComputeUnits();
  if (plan.computeUnits != 0)
    target.computeUnits = plan.computeUnits;
}

Device Executor::getDevice() const {
  return present ? *present : Device::simulate(target);
}

} // namespace mlir::conv::driver
