"""Times some candidates of each layer in the simulator, and prints them for fit.py."""

import argparse
import csv
import json
import random
import subprocess
from math import inf
from pathlib import Path
from typing import Any

DRIVER = Path(__file__).resolve().parents[2] / "build" / "bin" / "conv-driver"
#: The candidates of a ranking from which to draw.
RANKED = 12
#: A candidate that is modelled this far behind the first is not worth timing.
COST_RATIO = 1.7
#: The parameters that a neighbour may double or halve, with their defaults; and those it may flip.
PRODUCT_COUNTS = dict.fromkeys(["teams_m", "teams_n", "tiles_m", "tiles_n", "layers"], 1)
PRODUCT_COUNTS |= {"depth": 16, "split": 1, "prefetch": 1, "stages": 2}
STENCIL_COUNTS = dict.fromkeys(["images", "groups", "rows", "outputs_h", "outputs_w"], 1)
STENCIL_COUNTS |= {"channels": 1, "sharers": 1, "split": 1, "threads": 256}
FLAGS = ["swap", "exchange"]
#: The driver's exit status when no solver applies.
REFUSED = 2
Candidate = tuple[str, str]


def drive(*words: str) -> Any:
    """The driver's report, which has only a message if it refuses."""
    done = subprocess.run([DRIVER, "--json", *words], capture_output=True, check=False)
    if done.returncode != REFUSED:
        done.check_returncode()
    return json.loads(done.stdout)


def draw_neighbour(candidate: Candidate, generator: random.Random) -> Candidate:
    """What the model ranks first cannot show what it wrongly passes over."""
    solver, text = candidate
    config = dict(item.split("=") for item in text.split(",") if item)
    counts, flags = (STENCIL_COUNTS, []) if "stencil" in solver else (PRODUCT_COUNTS, FLAGS)
    for name in generator.sample([*counts, *flags], generator.choice([1, 2, 2, 3])):
        value = int(config.get(name, counts.get(name, 0)))
        choices = [1 - value] if name in flags else [value * 2, value // 2 or 2]
        config[name] = str(generator.choice(choices))
    return solver, ",".join(f"{name}={value}" for name, value in config.items())


def sample(line: list[str], arguments: argparse.Namespace, generator: random.Random) -> None:
    times: dict[Candidate, float] = {}

    def time(candidate: Candidate, limit_us: float) -> None:
        forced = [*line, "--solver", candidate[0], f"--config={candidate[1]}"]
        if candidate in times or drive(*forced, "--plan-only").get("cost_us", inf) > limit_us:
            return
        if "time_us" in (timed := drive(*forced, "-t", "1")):
            times[candidate] = timed["time_us"]
            about = {
                key: timed[key] for key in ("target", "problem", "time_us", "solver", "config")
            }
            print(json.dumps(about | {"failure": ""}), flush=True)

    ranking = drive(*line, "--plan-only", "--ranking")["ranking"]
    limit_us = ranking[0]["cost_us"] * COST_RATIO
    first, *others = (each for each in ranking[:RANKED] if each["cost_us"] <= limit_us)
    generator.shuffle(others)
    for each in [first, *others][: arguments.candidates]:
        time((each["solver"], each["config"]), limit_us)
    wanted = len(times) + arguments.neighbours
    for _ in range(4 * arguments.neighbours):
        if 0 < len(times) < wanted:
            time(draw_neighbour(min(times, key=times.__getitem__), generator), limit_us)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("lists", type=Path, nargs="+", help="CSV files with a `driver` column")
    add("--targets", nargs="+", required=True)
    add("--layers", type=int, default=100, help="how many to draw for each target")
    add("--candidates", type=int, default=4, help="the first, and others at random")
    add("--neighbours", type=int, default=3, help="further ones, near the fastest")
    add("--seed", type=int, default=1)
    arguments = parser.parse_args()
    generator = random.Random(arguments.seed)
    texts = (path.read_text(encoding="utf-8-sig").splitlines() for path in arguments.lists)
    lines = [row["driver"] for text in texts for row in csv.DictReader(text)]
    for _ in range(arguments.layers):
        for target in arguments.targets:
            line = [*generator.choice(lines).split(), "--target", target, "-V", "0"]
            sample(line, arguments, generator)


if __name__ == "__main__":
    main()
