#!/usr/bin/env python3
"""Times whole models on a GPU, beside eager PyTorch and its default compiler.

Each contender has a process and cold caches of its own. A wave of them reaches
its first result in parallel; then each is timed while the others sleep. Every
result is compared with PyTorch's in strict f32. What the time limit leaves out
is shown as such.
"""

import argparse
import collections
import contextlib
import functools
import itertools
import json
import math
import multiprocessing
import os
import signal
import statistics
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

import mlir_conv.torch
import torch
import torchvision
from torch import Tensor, nn
from vae import make_decoder

# The model, and the batch, channels and side of its input.
MODELS: dict[str, tuple[Callable[[], nn.Module], int, int, int]] = {
    "resnet50": (torchvision.models.resnet50, 64, 3, 224),
    "mobilenet_v2": (lambda: torchvision.models.mobilenet_v2(dropout=0), 64, 3, 224),
    "convnext_t": (
        lambda: torchvision.models.convnext_tiny(stochastic_depth_prob=0, layer_scale=0.5),
        64,
        3,
        224,
    ),
    "vae_decoder": (make_decoder, 1, 4, 64),
}
EAGER = ("eager", "mlir_conv")
COMPILED = ("inductor", "mlir_conv_compile")
MODES = ("inference", "training")
DTYPES = ("f16", "f32")
LAYOUTS = {"nchw": torch.contiguous_format, "nhwc": torch.channels_last}
CONVOLUTION_OPS = ("aten::convolution", "aten::convolution_backward", "mlir_conv::convolution")
# Training shrinks the input, so that a whole wave fits in memory.
TRAINING_BATCH, TRAINING_LATENT = 16, 32
SECONDS_TO_TIME = 0.25
SECONDS_FOR_A_JOB = 1.5
# A result is wrong past this relative L2 error, unless PyTorch's own is a third as large.
TOLERANCE = 1e-3
# Stands for eager PyTorch's error when that was not run.
USUAL_ERROR = 1e-2


class Job(NamedTuple):
    model: str
    mode: str
    dtype: str
    layout: str
    contender: str


def build(job: Job, arguments: argparse.Namespace) -> tuple[nn.Module, Tensor]:
    make, batch, channels, side = MODELS[job.model]
    if job.mode == "training":
        batch, side = (
            min(batch, TRAINING_BATCH),
            side if channels == 3 else TRAINING_LATENT,
        )
    if arguments.simulate:
        batch, side = min(batch, 2), side // 7
    torch.manual_seed(0)
    model = make()
    # Without statistics, the activations of an untrained network vanish or overflow.
    if norms := [each for each in model.modules() if isinstance(each, nn.BatchNorm2d)]:
        for norm in norms:
            norm.momentum = None
            # Around zero, rounding flips so many ReLUs that no two gradients agree.
            nn.init.constant_(norm.bias, 2)
        with torch.no_grad():
            model(torch.randn(2, channels, 128, 128))
        for norm in norms:
            norm.momentum = 0.1
    place: dict[str, Any] = {
        "device": "cpu" if arguments.simulate else "cuda",
        "memory_format": LAYOUTS[job.layout],
    }
    model = model.train(job.mode == "training").to(**place)
    image = torch.randn(batch, channels, side, side).to(**place)
    return (model.half(), image.half()) if job[1:3] == ("inference", "f16") else (model, image)


def make_step(
    job: Job, arguments: argparse.Namespace, allow_tf32: bool
) -> Callable[[], Sequence[Tensor]]:
    """A function that gives the output, or the gradients of an SGD step."""
    model, image = build(job, arguments)
    torch.backends.cudnn.allow_tf32 = allow_tf32
    options: dict[str, Any] = {"tf32": allow_tf32, "simulate": arguments.simulate}
    mlir_conv.torch.disable()
    forward: Callable[[Tensor], Tensor] = model
    if job.contender == "mlir_conv":
        mlir_conv.torch.enable(**options)
    elif job.contender == "inductor":
        forward = torch.compile(model, mode=arguments.compile_mode)
    elif job.contender == "mlir_conv_compile":
        backend = functools.partial(
            mlir_conv.torch.backend, options=options, mode=arguments.compile_mode
        )
        forward = torch.compile(model, backend=backend)

    @torch.no_grad()
    def infer() -> Sequence[Tensor]:
        return [forward(image)]

    # With a rate of zero, every step gives the same gradients.
    optimizer = torch.optim.SGD(model.parameters(), lr=0)

    def train() -> Sequence[Tensor]:
        optimizer.zero_grad()
        with torch.autocast(image.device.type, torch.float16, enabled=job.dtype == "f16"):
            output = forward(image)
        (output.float().square().mean() * 256).backward()
        optimizer.step()
        return [each.grad for each in model.parameters() if each.grad is not None]

    return train if job.mode == "training" else infer


def time_seconds(step: Callable[[], object], repeats: int) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        step()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return (time.perf_counter() - start) / repeats


def profile(step: Callable[[], object]) -> dict[str, Any]:
    """The time that the GPU is busy in a step, and the part that convolutions take."""
    with torch.profiler.profile() as profiler:
        time_seconds(step, 1)
    events = profiler.events()
    kernels: dict[str, float] = collections.defaultdict(float)
    for event in events:
        if event.device_type.name == "CUDA":
            kernels[event.name] += event.device_time / 1e3
    convolutions = [each for each in events if each.name in CONVOLUTION_OPS]
    return {
        "gpu_ms": sum(kernels.values()),
        "conv_ms": sum(each.device_time_total for each in convolutions) / 1e3,
        "kernels_ms": kernels,
    }


def flatten(tensors: Sequence[Tensor]) -> Tensor:
    return torch.cat([each.flatten().float() for each in tensors])


def work(job: Job, arguments: argparse.Namespace, pipe: Connection, folder: str) -> None:
    """Sends what the first result shows, waits for its turn, and sends the time."""
    os.setsid()
    for name in (
        "MLIR_CONV_CACHE_DIR",
        "CUDA_CACHE_PATH",
        "TORCHINDUCTOR_CACHE_DIR",
        "TRITON_CACHE_DIR",
    ):
        os.environ[name] = tempfile.mkdtemp(dir=folder)
    torch.set_num_threads(1)
    try:
        step = make_step(job, arguments, arguments.tf32)
        first_s = time_seconds(step, 1)
        result = flatten(step())
        fallbacks = dict(mlir_conv.torch.stats().fallbacks)
        torch.cuda.empty_cache()
        pipe.send({"first_s": first_s, "fallbacks": fallbacks})
        pipe.recv()
        time_seconds(step, 1)
        repeats = max(1, int(SECONDS_TO_TIME / 3 / time_seconds(step, 1)))
        seconds = statistics.median(time_seconds(step, repeats) for _ in range(3))
        torch.cuda.empty_cache()
        pipe.send({"ms": 1e3 * seconds})
        if arguments.profile:
            # The profiler is slow to start, and then slows every launch.
            pipe.recv()
            profile(lambda: torch.ones(1, device=result.device))
            pipe.send({})
            pipe.recv()
            pipe.send(profile(step))
        pipe.recv()
        del step
        expected = flatten(
            make_step(job._replace(dtype="f32", contender="eager"), arguments, False)()
        )
        torch.cuda.empty_cache()
        pipe.send({"error": float((result - expected).norm() / expected.norm())})
    except Exception:
        pipe.send({"failure": traceback.format_exc(-3)})


def run_wave(
    jobs: Sequence[Job], arguments: argparse.Namespace, deadline: float
) -> dict[Job, dict[str, Any]]:
    context: Any = multiprocessing.get_context(arguments.start_method)
    rows: dict[Job, dict[str, Any]] = {job: {} for job in jobs}
    pipes: dict[Job, Connection] = {}
    workers = []

    def receive(job: Job, until: float) -> None:
        try:
            is_ready = pipes[job].poll(max(0, until - time.monotonic()))
            rows[job] |= pipes[job].recv() if is_ready else {"failure": "out of time"}
        except (EOFError, OSError):
            rows[job]["failure"] = "the process died"

    def get_living() -> list[Job]:
        return [job for job in jobs if "failure" not in rows[job]]

    def ask_in_turn(request: str) -> None:
        for job in get_living():
            pipes[job].send(request)
            receive(job, deadline)

    def ask_at_once(request: str) -> None:
        for job in get_living():
            pipes[job].send(request)
        for job in get_living():
            receive(job, deadline)

    def stop(worker: Any) -> None:
        # Its group holds the compilers that it started.
        with contextlib.suppress(ProcessLookupError):
            os.killpg(worker.pid, signal.SIGKILL)

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        try:
            for job in jobs:
                pipes[job], theirs = context.Pipe()
                workers.append(context.Process(target=work, args=(job, arguments, theirs, folder)))
                workers[-1].start()
                theirs.close()
            for job, worker in zip(jobs, workers, strict=True):
                receive(job, deadline - SECONDS_FOR_A_JOB * len(jobs))
                if "failure" in rows[job]:
                    stop(worker)
            ask_in_turn("time")
            if arguments.profile:
                ask_at_once("start the profiler")
                ask_in_turn("profile")
            ask_at_once("verify")
        finally:
            for worker in workers:
                stop(worker)
    return rows


def time_host(pipe: Connection) -> None:
    """The host's microseconds for an eager call, on a problem too small to wait for."""
    image, weight = (
        torch.randn(shape, device="cuda").half().to(memory_format=torch.channels_last)
        for shape in ((1, 16, 8, 8), (16, 16, 3, 3))
    )
    times = {}
    for contender in EAGER:
        if contender == "mlir_conv":
            mlir_conv.torch.enable(dynamic=False)
        for name, bias in (("", None), (" with bias", weight[0, :, 0, 0].clone())):
            call = functools.partial(torch.nn.functional.conv2d, image, weight, bias, padding=1)
            times[contender + name] = round(1e6 * min(time_seconds(call, 500) for _ in range(4)), 1)
    pipe.send(times)


def report(rows: dict[Job, dict[str, Any]], jobs: Sequence[Job]) -> bool:
    """Prints `jobs`, and says whether each result of this project's that there is, is right."""
    all_right = True
    for job in jobs:
        row, eager = rows[job], rows.get(job._replace(contender="eager"), {})
        text = "{:13}{:10}{:4}{:5}{:18}".format(*job)
        if "ms" in row:
            text += f"{row['ms']:9.2f} ms {eager.get('ms', math.nan) / row['ms']:5.2f}x eager"
        if "gpu_ms" in row:
            text += f"  GPU {row['gpu_ms']:6.2f} ms, convolutions {row['conv_ms']:5.2f}"
        if "first_s" in row:
            text += f"  first {row['first_s']:5.1f} s"
        if "error" in row:
            is_right = row["error"] <= max(TOLERANCE, 3 * eager.get("error", USUAL_ERROR))
            all_right &= is_right or "mlir_conv" not in job.contender
            text += f"  error {row['error']:.1e}{'' if is_right else ' WRONG'}"
        print(text, row.get("fallbacks") or "", row.get("failure", "")[-400:], flush=True)
    return all_right


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, values in (
        ("models", MODELS),
        ("modes", MODES),
        ("dtypes", DTYPES),
        ("layouts", LAYOUTS),
        ("contenders", EAGER + COMPILED),
    ):
        parser.add_argument(f"--{name}", nargs="+", choices=list(values), default=list(values))
    parser.add_argument("--profile", action="store_true", help="also add up the GPU's kernels")
    parser.add_argument("--tf32", action="store_true", help="let both sides convolve f32 in TF32")
    parser.add_argument("--compile-mode", help="torch.compile's mode, for both compilers")
    parser.add_argument("--seconds", type=float, default=3600, help="the time limit")
    parser.add_argument(
        "--jobs",
        type=int,
        default=len(os.sched_getaffinity(0)),
        help="the size of a wave",
    )
    parser.add_argument("--json", help="also write the rows to this file")
    parser.add_argument(
        "--simulate",
        metavar="TARGET",
        help="try the script on the CPU; its times mean nothing",
    )
    parser.set_defaults(start_method="fork")
    arguments = parser.parse_args()
    deadline = time.monotonic() + arguments.seconds
    # Threads would not survive the forks.
    torch.set_num_threads(1)

    if not arguments.simulate:
        mine, theirs = multiprocessing.Pipe()
        worker = multiprocessing.get_context("fork").Process(target=time_host, args=(theirs,))
        worker.start()
        worker.join(30)
        # A fork saves the imports, but cannot use a GPU that one of them has opened.
        arguments.start_method = "fork" if mine.poll() else "spawn"
        print("host us for a call:", mine.recv() if mine.poll() else "failed", flush=True)
        worker.kill()

    # The quick ones first, so that a short limit leaves out the least.
    choices = (
        arguments.models,
        arguments.modes,
        arguments.dtypes,
        arguments.layouts,
        arguments.contenders,
    )
    jobs = sorted(
        itertools.starmap(Job, itertools.product(*choices)),
        key=lambda job: (job.mode, job.contender in COMPILED, job.dtype),
    )
    rows: dict[Job, dict[str, Any]] = {}
    all_right = True
    for start in range(0, len(jobs), arguments.jobs):
        wave = jobs[start : start + arguments.jobs]
        if deadline - time.monotonic() < 2 * SECONDS_FOR_A_JOB * len(wave):
            print(f"out of time: {len(jobs) - start} rows not run")
            break
        rows |= run_wave(wave, arguments, deadline)
        all_right &= report(rows, wave)
        if arguments.json:
            Path(arguments.json).write_text(
                json.dumps([job._asdict() | row for job, row in rows.items()])
            )
    return 0 if all_right else 1


if __name__ == "__main__":
    sys.exit(main())
