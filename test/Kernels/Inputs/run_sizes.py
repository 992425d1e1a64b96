"""Runs a package of a padded 3x3 layer at some sizes, each "batch,height,width"."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np

folder = Path(sys.argv[1])
random = np.random.default_rng(0)
for size in sys.argv[2:]:
    batch, height, width = map(int, size.split(","))
    x = random.integers(-4, 5, (batch, 8, height, width)).astype(np.float32)
    w = random.integers(-4, 5, (8, 8, 3, 3)).astype(np.float32)
    x.tofile(folder / "arg0.bin"), w.tofile(folder / "arg1.bin")
    sizes = [f"--size=arg{i}.{axis}={x.shape[axis]}" for i in (0, 2) for axis in (0, 2, 3)]
    report = subprocess.check_output(["conv-sim", folder, "--tensors", folder, "--json", *sizes])

    padded = np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (2, 3))
    expected = np.einsum("nchwrs,kcrs->nkhw", windows, w)
    is_exact = np.array_equal(np.fromfile(folder / "arg2.bin", np.float32), expected.ravel())
    kernels = (launch["kernel"] for launch in json.loads(report)["launches"])
    print(size, *kernels, "exact" if is_exact else "wrong")
