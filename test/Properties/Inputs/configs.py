"""Verifies seeded configurations of the product solvers, which a planner might never rank.

Takes a seed, how many to run of each feature, and the targets to draw from.
"""

import json
import random
import subprocess
import sys

MATRIX_UNITS = {
    "gfx908": "mfma",
    "gfx90a": "mfma",
    "gfx942": "mfma",
    "gfx950": "mfma",
    "gfx1100": "wmma_paired",
    "gfx1201": "wmma",
    "sm_90": "mma_sync",
}
#: The type in which each command multiplies; f32 is split.
TYPES = {"convfp16": "f16", "convbfp16": "bf16", "conv": "bf16", "convint8": "i8"}


def draw(feature, pick):
    target = pick(sys.argv[3:])
    command = pick(["convfp16", "convfp16", "convbfp16", "conv", "convint8"])
    directions = {"sweep": [4], "prefetch": [1, 2, 4], "fill": [2], "spaced": [1, 4]}
    direction = pick(directions.get(feature, [1, 1, 2]))
    groups, height, width = pick([1, 1, 3]), pick([1, 2, 3]), pick([2, 3, 3, 5, 7])
    sizes = {"n": pick([1, 2, 5]), "g": groups, "H": pick([5, 8, 13]), "W": pick([14, 19, 32])}
    sizes |= {"c": groups * pick([1, 3, 4, 16, 40]), "k": groups * pick([1, 3, 4, 16, 24])}
    sizes |= {"y": height, "x": width, "p": pick([0, 1]), "q": pick([0, 1, 3]), "F": direction}
    sizes |= {flag: pick([1, 1, 1, 2]) for flag in "uvlj"}
    if feature == "fill":
        sizes |= {"y": 1, "u": pick([2, 3])} | pick([{"v": 1}, {"x": 1, "v": pick([2, 3])}])
    if feature == "spaced":
        sizes |= {"x": 1, "v": 2, "q": pick([0, 0, 1, 2]), "W": pick([8, 12, 15, 24])}
    line = [command, *(word for flag, size in sizes.items() for word in (f"-{flag}", str(size)))]
    for tensor in ("in", "fil", "out"):
        line += [f"--{tensor}_layout", "NCHW" if feature == "spaced" else pick(["NCHW", "NHWC"])]

    config = {"unit": MATRIX_UNITS[target], "type": TYPES[command], "swap": pick([0, 1])}
    config |= {"teams_m": pick([1, 2]), "teams_n": pick([1, 2, 3]), "tiles_m": pick([1, 2])}
    config |= {"tiles_n": pick([2, 3, 4]), "layers": pick([1, 1, 2]), "exchange": pick([0, 1, 1])}
    config |= {"stages": pick([1, 2, 3]), "prefetch": pick([1, 1, 2, 3]), "split": pick([1, 1, 3])}
    config |= {"window": pick([1, 2]), "box_width": pick([4, 8, 12, 16])}
    config |= {"depth": pick([1, 2, 4, 16, 32]), "pack_filter": pick(["none", "channel"])}
    config |= {"fold": pick([0, 1, 3]), "pack_image": pick(["none", "none", "channel", "width"])}
    config |= {"pack_result": int(config["split"] == 1 and pick([0, 0, 1]))}
    if feature == "keep":
        config |= {"keep": 1, "split": 1, "band": pick([1, 1, 4]), "slide": pick([0, 0, 1])}
    elif feature == "spaced":
        config |= {"window": 0, "depth": pick([32, 64]), "pack_image": "none"}
    elif feature == "band":
        config |= {"band": pick([2, 3, 4, 16]), "slide": pick([0, 0, 1])}
    elif feature == "slide":
        config |= {"slide": 1, "box_width": config["tiles_n"] * pick([1, 3, 4])}
    elif feature == "sweep":
        outputs = width * (height if config["window"] == 2 else 1)
        config |= {"tiles_n": outputs * pick([1, 1, 2]), "depth": pick([64, 96, 128])}
    elif feature == "fill":
        config |= {"fill": 1, "fold": 0, "split": 1, "window": pick([0, 0, 1]), "depth": 32}
    else:
        config |= {"window": 0, "depth": pick([32, 64]), "prefetch": pick([2, 3, 4])}
    if (
        target == "sm_90"
        and feature in ("prefetch", "keep")
        and pick([0, 1, 1])
        and command != "convint8"
    ):
        config |= {
            "unit": "wgmma",
            "width": pick([24, 32, 56]),
            "tiles_m": 1,
            "prefetch": pick([1, 2]),
        }
        config |= {
            "window": pick([0, 1, 2, 2]),
            "box_width": pick([8, 16, 24]),
            "depth": pick([16, 32]),
        }
        config |= {"tiles_n": pick([1, 2, 3]), "stages": pick([1, 2, 3, 4])}
    solver = "direct-patch" if config["window"] else "implicit-gemm"
    text = ",".join(f"{name}={value}" for name, value in config.items())
    return ["conv-driver", *line, "--target", target, "--solver", solver, "--config", text]


generator = random.Random(int(sys.argv[1]))
for feature in ("band", "slide", "sweep", "fill", "prefetch", "keep", "spaced"):
    verified = 0
    for _ in range(20 * int(sys.argv[2])):
        command = draw(feature, generator.choice)
        done = subprocess.run([*command, "--json"], capture_output=True, text=True)
        if done.returncode == 2 and "no solver applies" in done.stdout + done.stderr:
            continue
        assert done.returncode == 0, (" ".join(command), done.stdout, done.stderr)
        verified += json.loads(done.stdout)["verified"]
        if verified == int(sys.argv[2]):
            break
    print(feature, verified, "verified")
