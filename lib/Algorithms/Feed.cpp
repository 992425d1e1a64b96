//===- Feed.cpp - Brings an operand from memory to LDS --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Feed.h"

using namespace mlir;
using namespace mlir::conv;

Feed::Feed(const Tensor &tensor, const TileProduct &product,
           const Target &target, MutableArrayRef<Spread::Axis> axes,
           int lineAxis, const LdsLayout &layout, bool needsRegisters)
    : tensor(&tensor), precision(&product.getPrecision()), layout(layout),
      lineAxis(lineAxis), threads(product.getThreads()) {
  int64_t widest = kWidestAccessBytes / precision->getBytes();
  // Lines of one word make the next axis the one that wide writes run along.
  int packedAxis = lineAxis;
  axes[lineAxis].packed = std::min(layout.line, widest);
  if (layout.line * precision->getBytes() <= 4 && axes.size() == 2 &&
      axes[lineAxis].run.stride == 1) {
    packedAxis = 1 - lineAxis;
    axes[lineAxis].packed = 1;
    axes[packedAxis].packed = widest / layout.line;
  }
  spread = Spread(axes, threads, tensor.getElementBytes(), target.waveSize);
  isCopied =
      target.hasAsyncCopy && !needsRegisters && precision->takesAsIs(tensor) &&
      !tensor.zeroPoint && spread.getSpacing() == 1 &&
      spread.getFastestAxis() == packedAxis &&
      std::min(spread.getVector(), layout.line) * precision->getBytes() >= 4;
}

int64_t Feed::countMaskedAccesses() const {
  return spread.countElementsPerLane() /
         std::max(spread.getVector(), spread.getBlock(lineAxis));
}

int64_t Feed::countRegisters(int64_t masks, int prefetch) const {
  // Transposing or converting holds part of the tile twice.
  int64_t held = spread.countRegisters() * tensor->parts;
  if (spread.getFastestAxis() != lineAxis || !precision->takesAsIs(*tensor))
    held += std::min<int64_t>(held / 2, 16);
  held += spread.countRegisters() * tensor->parts * (prefetch - 1);
  return (isCopied ? 0 : held) +
         std::min<int64_t>(countMaskedAccesses(), 16) *
             ((spread.hasRegularRounds() ? 1 : 2) + masks);
}

Effort Feed::getStepEffort(const Target &target, int64_t masks) const {
  Effort effort = spread.getGlobalEffort(target);
  if (tensor->parts == 2)
    effort += Effort(effort);
  auto elements = static_cast<double>(spread.countElementsPerLane() * threads);
  auto size = static_cast<double>(precision->getBytes());
  double perWrite = std::max(
      static_cast<double>(std::min(spread.getBlock(lineAxis), layout.line)),
      layout.line * precision->getBytes() <= 4 ? 2.0 : 1.0);
  effort.ldsBytes = elements * precision->parts * std::max(size, 4 / perWrite);
  // Lanes that run across planes meet on the same banks, unless those are
  // skewed.
  if (spread.getFastestAxis() == lineAxis &&
      layout.pitch * precision->getBytes() % kCacheLineBytes == 0)
    effort.ldsBytes *=
        std::clamp(std::min(static_cast<double>(spread.getRunLength()),
                            kCacheLineBytes / size) /
                       static_cast<double>(layout.line),
                   1.0, 4.0);
  effort.laneInstructions =
      effort.laneAccesses +
      static_cast<double>(countMaskedAccesses() * threads * (1 + 3 * masks));
  if (isCopied)
    return effort;
  bool isRepacked =
      size < 4 && (spread.getFastestAxis() != lineAxis ||
                   spread.getVector() == 1 || spread.getSpacing() > 1);
  effort.laneInstructions +=
      elements * (precision->parts / perWrite + (isRepacked ? 0.6 : 0) +
                  precision->getConversionCost(*tensor));
  return effort;
}

Shape Feed::getShape() const {
  Shape shape = spread.getShape();
  shape.push_back(spread.getSpacing());
  return shape;
}

Access Feed::locatePart(Kernel &kernel, ArrayRef<Index> position, int part,
                        Locator locate) const {
  SmallVector<Index> conditions;
  Access access =
      locate(spread.locate(kernel.getThread(), position, conditions));
  access.offset += tensor->partStride * part + position.back();
  access.conditions.append(conditions);
  return access;
}

Tiles Feed::fetch(Kernel &kernel, Locator locate) const {
  Tiles tiles;
  for (int part = 0; part < tensor->parts && !isCopied; ++part)
    tiles.push_back(kernel.load(*tensor, getShape(), [&](auto position) {
      return locatePart(kernel, position, part, locate);
    }));
  return tiles;
}

void Feed::stage(Kernel &kernel, ValueRange &fetched, Locator locate,
                 Value buffer, const Index &slot, Place place,
                 double scale) const {
  Tiles parts;
  if (!isCopied) {
    parts = tensor->parts == 2
                ? Tiles(fetched.take_front(2))
                : precision->convert(kernel, *tensor, fetched[0]);
    fetched = fetched.drop_front(tensor->parts);
    for (Value &part : parts)
      part = kernel.scale(part, scale);
  }
  OpBuilder &builder = kernel.getBuilder();
  for (int part = 0; part < precision->parts; ++part) {
    Value destination = kernel.makeView(buffer, getShape(), [&](auto position) {
      Access access{slot * getSlotElements() + part * layout.elements,
                    {0 - position.back()}};
      access.offset +=
          place(spread.locate(kernel.getThread(), position, access.conditions));
      return access;
    });
    if (!isCopied) {
      tile::StoreOp::create(builder, kernel.getLoc(), parts[part], destination);
      continue;
    }
    Value source = kernel.makeView(*tensor, getShape(), [&](auto position) {
      return locatePart(kernel, position, part, locate);
    });
    tile::CopyOp::create(builder, kernel.getLoc(), source, destination);
  }
}
