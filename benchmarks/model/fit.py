"""Fits the cost model's correction to timed candidates, and writes its weights.

Each kind of GPU has weights of its own; those of a kind that the logs lack stay as they are.
"""

import argparse
import ast
import itertools
import json
import math
import subprocess
import zlib
from pathlib import Path
from typing import Any

import torch

ROOT = Path(__file__).resolve().parents[2]
WEIGHTS = ROOT / "lib" / "Planning" / "Weights"
#: These three are as in lib/Planning/Correction.cpp.
KINDS = ["GCN", "NVIDIA", "RDNA"]
LAYERS = [16, 8, 1]
MEMBERS = 4
RATE = 0.015
Record = dict[str, Any]


def read_candidates(paths: list[Path]) -> list[Record]:
    """The last time of each candidate that is still valid, with its launches' traits."""
    latest = {}
    for line in itertools.chain.from_iterable(path.read_text().splitlines() for path in paths):
        record = json.loads(line)
        if not record["failure"] and not record.get("ptxas_warnings"):
            latest["\n".join(record[key] for key in ("target", "problem", "solver", "config"))] = (
                record
            )
    printed = subprocess.run(
        [ROOT / "build" / "bin" / "print-traits"],
        input="".join(f"{key}\n" for key in latest),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout.splitlines()
    for record, line in zip(latest.values(), printed, strict=True):
        record["launches"] = json.loads(line)
    return [record for record in latest.values() if record["launches"]]


class Samples:
    """Candidates as tensors. A candidate's time is the sum of its launches'."""

    def __init__(self, records: list[Record]) -> None:
        launches = torch.tensor([each for record in records for each in record["launches"]])
        self.estimates, self.traits = launches[:, 1], launches[:, 2:]
        self.owners = torch.tensor([i for i, each in enumerate(records) for _ in each["launches"]])
        self.log_times = torch.tensor([record["time_us"] for record in records]).log()
        numbers: dict[str, int] = {}
        names = (record["target"] + record["problem"] for record in records)
        self.problems = torch.tensor([numbers.setdefault(name, len(numbers)) for name in names])
        self.counts = self.problems.bincount()

    def get_errors(self, log_factors: torch.Tensor) -> torch.Tensor:
        times = self.estimates * log_factors.exp()
        totals = torch.zeros_like(self.log_times).index_add(0, self.owners, times)
        return totals.log() - self.log_times

    def get_loss(self, log_factors: torch.Tensor) -> torch.Tensor:
        """An error that all of a problem's candidates share changes no choice, and counts less."""
        errors = self.get_errors(log_factors)
        shared = torch.zeros(len(self.counts)).index_add(0, self.problems, errors) / self.counts
        errors = errors - 0.6 * shared[self.problems]
        weights = self.counts[self.problems] ** -0.5
        # What is costed far too low gets chosen, so it may not pass as an outlier.
        losses = (errors**2 + 0.05**2).sqrt() + 3 * errors.clamp(max=0) ** 2
        return (losses * weights).sum() / weights.sum()

    def describe(self, log_factors: torch.Tensor) -> str:
        errors = self.get_errors(log_factors)
        regrets = torch.zeros(len(self.counts))
        for problem in range(len(self.counts)):
            times, own = self.log_times[self.problems == problem], errors[self.problems == problem]
            regrets[problem] = times[(times + own).argmin()] - times.min()
        mean, worst = regrets.mean().exp(), regrets.max().exp()
        return f"error {errors.std():.3f}, choice over best {mean:.3f}, at worst {worst:.2f}"


class Committee(torch.nn.Module):
    """Several small networks, which differ in their starting weights."""

    def __init__(self, traits: int) -> None:
        super().__init__()
        pairs = list(itertools.pairwise([traits, *LAYERS]))
        self.weights = torch.nn.ParameterList(
            torch.randn(MEMBERS, *pair) / pair[0] ** 0.5 / 2 for pair in pairs
        )
        self.biases = torch.nn.ParameterList(torch.zeros(MEMBERS, 1, pair[1]) for pair in pairs)

    def forward(self, traits: torch.Tensor) -> torch.Tensor:
        """Each member's logarithm of each launch's factor."""
        values = traits @ self.weights[0] + self.biases[0]
        for weight, bias in list(zip(self.weights, self.biases, strict=True))[1:]:
            values = values.relu() @ weight + bias
        votes: torch.Tensor = values[:, :, 0]
        return votes

    def decide(self, traits: torch.Tensor) -> torch.Tensor:
        """As lib/Planning/Correction.cpp does."""
        votes = self.forward(traits)
        return (votes.mean(0) + votes.std(0, correction=0)).clamp(math.log(0.6), math.log(4))

    def read(self, text: str) -> None:
        """Undoes `print`."""
        members = ast.literal_eval(text.partition("\n")[2].translate(str.maketrans("{}", "[]")))[0]
        for weights, biases, *rows in zip(self.weights, self.biases, *members, strict=True):
            matrices = torch.tensor(rows, dtype=torch.float32)
            weights.data, biases.data = matrices[:, :-1].clone(), matrices[:, -1:].clone()

    def print(self) -> str:
        lines = ["// Written by benchmarks/model/fit.py.", "{"]
        for member in range(MEMBERS):
            lines.append("  {")
            for weights, biases in zip(self.weights, self.biases, strict=True):
                matrix = torch.cat([weights[member], biases[member]]).tolist()
                rows = (", ".join(f"{round(each, 3) + 0:g}" for each in row) for row in matrix)
                lines += ["    {", *(f"      {{{row}}}," for row in rows), "    },"]
            lines.append("  },")
        return "\n".join([*lines, "},", ""])


def train(samples: Samples, steps: int, decay: float, start: str | None) -> Committee:
    """The penalty draws the weights to zero, or to those of `start`."""
    torch.manual_seed(0)
    committee = Committee(samples.traits.shape[1])
    mean, spread = samples.traits.mean(0), samples.traits.std(0) + 0.1
    inputs = (samples.traits - mean) / spread
    if start:
        committee.read(start)
        committee.biases[0].data += mean[None] @ committee.weights[0].data
        committee.weights[0].data *= spread[:, None]
    anchors = [(each, each.data * bool(start)) for each in committee.parameters()]
    optimizer = torch.optim.Adam(committee.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, RATE, total_steps=steps)
    for _ in range(steps):
        optimizer.zero_grad()
        distance = torch.stack([(each - anchor).square().sum() for each, anchor in anchors]).sum()
        loss = torch.stack(list(map(samples.get_loss, committee(inputs)))).sum()
        torch.autograd.backward(loss + distance * decay / 2 / len(samples.log_times))
        optimizer.step()
        schedule.step()
    committee.requires_grad_(False)
    committee.weights[0].div_(spread[:, None])
    committee.biases[0].sub_(mean[None] @ committee.weights[0])
    return committee


def fit(kind: str, records: list[Record], arguments: argparse.Namespace) -> None:
    held = [arguments.check and zlib.crc32(each["problem"].encode()) % 5 == 0 for each in records]
    fitted = [record for record, is_held in zip(records, held, strict=True) if not is_held]
    path = WEIGHTS / f"{kind}.inc"
    start = path.read_text() if arguments.refine else None
    committee = train(Samples(fitted), arguments.steps, arguments.decay, start)
    shown = list(itertools.compress(records, held)) or records
    for target in sorted({record["target"] for record in shown}):
        samples = Samples([record for record in shown if record["target"] == target])
        print(f"{target}, {len(samples.log_times)} candidates")
        print("  estimated:", samples.describe(torch.zeros_like(samples.estimates)))
        print("  corrected:", samples.describe(committee.decide(samples.traits)))
    if not arguments.check:
        path.write_text(committee.print())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("logs", type=Path, nargs="+", help="candidates.jsonl from compare.py or sample.py")
    add("--check", action="store_true", help="hold out a fifth of the problems; write nothing")
    add("--refine", action="store_true", help="stay near the present weights")
    add("--steps", type=int, default=1000)
    add("--decay", type=float, default=1.5, help="the weights' penalty, times the samples")
    arguments = parser.parse_args()
    records = read_candidates(arguments.logs)
    for number, kind in enumerate(KINDS):
        if own := [record for record in records if record["launches"][0][0] == number]:
            fit(kind, own, arguments)


if __name__ == "__main__":
    main()
