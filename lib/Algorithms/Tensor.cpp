//===- Tensor.cpp - A strided tensor as kernels address it ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "conv/Algorithms/Tensor.h"

using namespace mlir;
using namespace mlir::conv;

Access &Access::within(const Index &value, const Index &limit) {
  if (value.min() < 0)
    conditions.push_back(value);
  Index room = limit - 1 - value;
  // An offset may well need no such quotient, and then nor should this.
  if (const tile::Atom *atom = value.getAtom();
      atom && atom->kind == tile::Atom::Quotient && !atom->rhs.isConstant())
    room = limit * atom->rhs - 1 - atom->lhs;
  if (!room.isNonNegative())
    conditions.push_back(room);
  return *this;
}

Access Tensor::at(const Point &point) const {
  Access access{origin};
  for (Dim dim : kDims) {
    access.within(point[dim], extents[dim]);
    if (extents[dim] == 1)
      continue;
    if (dim == Channel && channelBlock)
      access.offset += point[dim] / channelBlock * blockStride +
                       point[dim] % channelBlock * strides[dim];
    else
      access.offset += point[dim] * strides[dim];
  }
  return access;
}

Index Tensor::countElements() const {
  Index count = 1;
  for (const Index &extent : extents)
    count *= extent;
  return count;
}

double Tensor::getBytes() const {
  auto bytes = static_cast<double>(getElementBytes() * parts);
  for (Dim dim : kDims)
    if (strides[dim] != 0 || extents[dim] == 0)
      bytes *= static_cast<double>(extents[dim].typical());
  return bytes;
}

std::array<Dim, kRank> Tensor::getOrder() const {
  std::array<int64_t, kRank> keys;
  for (Dim dim : kDims)
    keys[dim] =
        extents[dim] == 1 ? INT64_MAX : std::abs(strides[dim].typical());
  std::array<Dim, kRank> order = kDims;
  std::ranges::sort(order, {},
                    [&](Dim dim) { return std::pair(keys[dim], -dim); });
  return order;
}

Index Tensor::makeDense(ArrayRef<Dim> order) {
  Index stride = 1;
  for (Dim dim : order) {
    strides[dim] = stride;
    stride *= dim == Channel && channelBlock ? channelBlock : extents[dim];
  }
  if (!channelBlock)
    return stride;
  blockStride = stride;
  return stride * ceilDiv(extents[Channel], channelBlock);
}
