#!/usr/bin/env python3
"""Measures compiling: one convolution cold, its plan, modules of growing size, and the cache.

A cold time is the processor time of a whole conv-compile process, over all its
threads, which other work on the machine disturbs less than the wall clock. Run it
with PYTHONPATH=build/python.
"""

import argparse
import csv
import itertools
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import mlir_conv

FOLDER = Path(__file__).parent


def compile_cold(
    compiler: str, arguments: Sequence[str], functions: int = 1
) -> tuple[float, float]:
    """The milliseconds and the peak MiB of one process."""
    with tempfile.TemporaryDirectory() as output:
        process = subprocess.Popen([compiler, "--output", output, *arguments])
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        package = json.loads(Path(output, "manifest.json").read_text())
        if sum(bool(function["launches"]) for function in package["functions"]) != functions:
            raise RuntimeError(f"{arguments} did not give {functions} functions with launches")
    return 1e3 * (usage.ru_utime + usage.ru_stime), usage.ru_maxrss / 1024


def measure_layers(compiler: str, target: str, lines: Sequence[str]) -> None:
    runs = [(*compile_cold(compiler, ["--target", target, line]), line) for line in lines]
    times, sizes, _ = zip(*runs, strict=True)
    print(
        f"{target}: {len(runs)} layers, median {statistics.median(times):.0f} ms,"
        f" peak {max(sizes):.0f} MiB, worst {max(times):.0f} ms on {max(runs)[2]}",
        flush=True,
    )


def measure_plans(compiler: str, target: str, lines: Sequence[str]) -> None:
    """What planning adds to a run of conv-opt on all the layers."""
    folder = Path(compiler).parent
    printed = subprocess.check_output(
        [folder / "conv-driver", "--print-mlir", "--problems", "-"],
        input="\n".join(lines),
        text=True,
    )
    names = (f"@layer{number}" for number in itertools.count())
    source = re.sub(r"@\w+", lambda _: next(names), printed)
    times = []
    for passes in ([], [f"--conv-plan=target={target}"]):
        start = os.times()
        planned = subprocess.check_output([folder / "conv-opt", *passes], input=source, text=True)
        times.append(sum(os.times()[2:4]) - sum(start[2:4]))
    count = planned.count("#conv.plan")
    print(f"{target}: {count} plans, {1e3 * (times[1] - times[0]) / count:.1f} ms each", flush=True)


def make_layer(number: int) -> mlir_conv.Convolution:
    """Layers that differ in a constant, so that each is the same work to compile."""
    body = f"""%scale = arith.constant {number + 2}.5 : f32
               %scaled = arith.mulf %sum, %scale : f32
               %narrow = arith.truncf %scaled : f32 to f16
               conv.yield %narrow : f16"""
    return mlir_conv.Convolution(
        (32, 28, 28, 64),
        (64, 3, 3, 64),
        "f16",
        layout="nhwc",
        padding=1,
        epilogue=mlir_conv.Epilogue(body),
    )


def measure_modules(compiler: str, target: str, count: int, *, are_equal: bool) -> None:
    times = []
    for size in (count // 10, count):
        with tempfile.NamedTemporaryFile("w", suffix=".mlir") as source:
            for index in range(size):
                text = make_layer(0 if are_equal else index).to_mlir()
                print(text.replace("@conv", f"@conv{index}"), file=source, flush=True)
            times.append(compile_cold(compiler, ["--target", target, source.name], size)[0])
    print(
        f"{target}: {count // 10} {'equal' if are_equal else 'distinct'} convolutions"
        f" {times[0]:.0f} ms,"
        f" {count} {times[1]:.0f} ms, {times[1] / times[0]:.1f} times",
        flush=True,
    )


def measure_cache(target: str) -> None:
    times, manifests = [], []
    with tempfile.TemporaryDirectory() as cache:
        for _ in range(10):
            start = time.process_time()
            manifests.append(mlir_conv.compile(make_layer(0), target=target, cache=cache).manifest)
            times.append(1e3 * (time.process_time() - start))
    if any(manifest != manifests[0] for manifest in manifests):
        raise RuntimeError("the cache gave another package")
    print(
        f"{target}: first compile {times[0]:.0f} ms,"
        f" from the cache {statistics.median(times[1:]):.2f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compiler", default=str(FOLDER.parent / "build/bin/conv-compile"))
    parser.add_argument("--targets", nargs="+", default=["gfx942", "gfx1100", "gfx906", "sm_90"])
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth layer")
    arguments = parser.parse_args()
    with (FOLDER / "layers.csv").open(newline="") as file:
        lines = [row["driver"] for row in csv.DictReader(file)][:: arguments.every]
    for target in arguments.targets:
        measure_layers(arguments.compiler, target, lines)
        measure_plans(arguments.compiler, target, lines)
    measure_modules(arguments.compiler, arguments.targets[0], 1000, are_equal=True)
    measure_modules(arguments.compiler, arguments.targets[0], 100, are_equal=False)
    measure_cache(arguments.targets[0])


if __name__ == "__main__":
    main()
