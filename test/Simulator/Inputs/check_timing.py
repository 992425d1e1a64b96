"""Checks the counters and the clock on kernels whose figures follow from arithmetic."""

import json
import pathlib
import sys

import packages

FOLDER = pathlib.Path(sys.argv[1])
SOURCE = pathlib.Path(packages.__file__).with_name("calibration.cl")
LAUNCH_US = 3


def time(kernel, count, grid, *options, block=256, target="gfx942"):
    buffers = {"in": ("in", 1 << 30), "out": ("out", 1 << 30)}
    launch = packages.launch(kernel, ["in", "out", count], grid, block)
    packages.write_manifest(FOLDER, target, buffers, [launch])
    return json.loads(packages.call(["conv-sim", FOLDER, "--json", *options]))["launches"][0]


def is_near(value, expected, tolerance=0.02):
    return abs(value / expected - 1) <= tolerance


def find_first_to_end(priority):
    time("contend", priority, 1, "--trace", FOLDER / "trace.json", block=512)
    events = json.loads((FOLDER / "trace.json").read_text())["traceEvents"]
    return next(event["tid"] for event in events if event["name"] == "s_endpgm")


def time_lds_on_rdna(mode):
    packages.compile_opencl(SOURCE, "gfx1100", FOLDER, [mode])
    return time("readLds", 1, 9600, target="gfx1100")["time_us"]


packages.compile_opencl(pathlib.Path(__file__).with_name("priority.cl"), "gfx942", FOLDER)
assert (find_first_to_end(0), find_first_to_end(1)) == (0, 4)

# Workgroups that run together share lines, even if they are too long to be traced together.
packages.compile_opencl(pathlib.Path(__file__).with_name("sharing.cl"), "gfx90a", FOLDER)
shared = time("readShared", 2**14, 104, target="gfx90a")
assert shared["resources"]["sampled_workgroups"] < 104 / 4, shared
assert is_near(shared["counters"]["dram_read_bytes"], 2**26), shared

# The halves of LDS work in parallel only in CU mode.
assert is_near(time_lds_on_rdna("-mno-cumode"), 2 * time_lds_on_rdna("-mcumode"), 0.05)

packages.compile_opencl(SOURCE, "gfx942", FOLDER)

# A copy moves each byte once, at no more than the data sheet's rate, and is only sampled.
copy = time("copy", 0, 2**18)
assert is_near(copy["counters"]["dram_read_bytes"], 2**30), copy
assert is_near(copy["counters"]["dram_write_bytes"], 2**30), copy
assert 3500e3 < 2**31 / copy["time_us"] < 5300e3 and copy["bottleneck"] == "dram", copy
assert copy["resources"]["sampled_workgroups"] < 2**18 / 8, copy
# So does one that is slightly larger than the sample.
nearly = time("copy", 0, 9 * copy["resources"]["sampled_workgroups"])
assert is_near(nearly["counters"]["dram_read_bytes"], 4096 * nearly["resources"]["workgroups"]), (
    nearly
)
assert time("copy", 0, 2**18) == copy
assert time("copy", 0, 1)["bottleneck"] == "launch"

# 8 products of 16 cycles, 512 times over, on each SIMD. One more workgroup is a second round.
full = time("matrixProduct", 512, 304)
assert full["counters"]["matrix_multiply_adds"] == 304 * 4 * 512 * 8 * 16**3, full
assert full["bottleneck"] == "matrix" and full["clock_ghz"] < 2.1, full
assert is_near((full["time_us"] - LAUNCH_US) * full["clock_ghz"] * 1e3, 512 * 8 * 16, 0.15), full
assert time("matrixProduct", 512, 305)["time_us"] > 1.3 * full["time_us"]
assert time("matrixProduct", 512, 304, "--compute-units=152")["time_us"] > 1.7 * full["time_us"]

# Lanes that are 128 bytes apart put all 8 lanes of a phase on the same banks.
adjacent, apart = (time("readLds", stride, 3040) for stride in (1, 8))
assert adjacent["counters"]["lds_conflict_cycles"] == 0, adjacent
assert is_near(apart["counters"]["lds_conflict_cycles"], 3040 * 4 * 256 * 8 * 7), apart
assert apart["bottleneck"] == "lds" and apart["time_us"] > 6 * adjacent["time_us"], apart

time("copy", 0, 304, "--trace", FOLDER / "trace.json")
events = json.loads((FOLDER / "trace.json").read_text())["traceEvents"]
assert {"global_load_dwordx4", "stall"} <= {event["name"] for event in events}
