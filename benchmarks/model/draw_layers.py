"""Prints a seeded list of plausible layers, on which to fit the cost model."""

import argparse
import csv
import random
import sys

CHANNELS = [16, 24, 32, 40, 48, 64, 64, 72, 80, 96, 128, 128, 160, 192, 256, 256, 320, 384, 512]
WIDE_CHANNELS = [*CHANNELS, 640, 768, 1024, 1536, 2048]
SIZES = [7, 8, 13, 14, 16, 17, 19, 20, 26, 28, 32, 38, 40, 52, 56, 64, 75, 80, 112, 128, 224, 256]
FAMILIES = ["dense"] * 4 + ["pointwise"] * 3 + ["strided"] * 2 + ["depthwise"] * 2
FAMILIES += ["grouped", "stem", "volume"]
#: Each command, and whether its channels come last.
FORMATS = [("conv", False), ("convfp16", False), ("convfp16", True)] * 4
FORMATS += [("conv", True), ("convbfp16", False), ("convbfp16", True), ("convint8", True)]
CHANNELS_LAST = "--in_layout {0} --fil_layout {0} --out_layout {0}"


def draw(family: str, generator: random.Random) -> str | None:
    """One MIOpenDriver line, or None if the draw is implausibly small or large."""
    pick = generator.choice
    channels, filters, groups = pick(CHANNELS), pick(CHANNELS), 1
    batch, size, taps, stride = pick([1, 1, 2, 4, 8, 16, 32, 32, 64, 128]), pick(SIZES), 3, 1
    if family == "dense":
        taps = pick([3, 3, 3, 3, 5])
    elif family == "pointwise":
        channels, filters = pick(WIDE_CHANNELS), pick(WIDE_CHANNELS)
        taps, stride = 1, pick([1, 1, 1, 2])
    elif family == "strided":
        taps, stride = pick([3, 3, 4, 5]), 2
    elif family == "depthwise":
        groups = filters = channels
        taps, stride = pick([3, 3, 3, 5, 5, 7, 7, 9, 13, 21]), pick([1, 1, 2])
    elif family == "grouped":
        groups = pick([2, 4, 8, 16, 32, 64])
        filters = channels = groups * pick([2, 4, 8, 16, 32, 48])
    elif family == "stem":
        channels, filters = generator.sample([pick([1, 3, 3, 4]), pick([16, 32, 64, 96])], 2)
        size, taps, stride = pick([96, 160, 224, 299, 512]), pick([3, 5, 7]), pick([1, 2])
    depth = pick([4, 8, 16, 32]) if family == "volume" else 1
    positions = batch * depth * size * size
    products = positions // stride**2 * channels * filters // groups * taps ** (2 + (depth > 1))
    elements = positions * channels + positions // stride**2 * filters
    if products > 3e10 or not 2e5 < elements < 6e7:
        return None

    command, is_last = pick(FORMATS)
    direction = "1" if command == "convint8" else pick("1124")
    pad = (taps - 1) // 2
    line = (
        f"{command} -n {batch} -c {channels} -k {filters} -H {size} -W {size} -y {taps} -x {taps}"
    )
    line += f" -u {stride} -v {stride} -p {pad} -q {pad} -l 1 -j 1 -g {groups} -F {direction}"
    if depth > 1:
        line += f" --spatial_dim 3 --in_d {depth} --fil_d 3 --pad_d 1"
        line += " --conv_stride_d 1 --dilation_d 1"
    return f"{line} {CHANNELS_LAST.format('NDHWC' if depth > 1 else 'NHWC')}" if is_last else line


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    generator = random.Random(arguments.seed)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["family", "layer", "driver"])
    for number in range(arguments.count):
        family, line = generator.choice(FAMILIES), None
        while line is None:
            line = draw(family, generator)
        writer.writerow([family, f"drawn{arguments.seed}.{number}", line])


if __name__ == "__main__":
    main()
