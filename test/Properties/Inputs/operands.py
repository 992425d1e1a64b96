"""A seeded property test of what a MIOpenDriver line cannot say.

It draws strided and dynamic memrefs, group axes, crops, mixed signedness, run-time zero points,
constant filters, broadcast and in-place addends, requantization and typical shapes. It compares
with NumPy each solver, a packed and split product, and the kernel for dynamic tensors past 2 GiB.

Usage: operands.py FOLDER FIRST-SEED COUNT [SHARE-OF-DYNAMIC-CASES]
"""

import json
import math
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

TARGETS = "gfx803 gfx900 gfx906 gfx908 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1151 gfx1201".split()  # noqa: SIM905
TYPES = {np.float32: "f32", np.float16: "f16", np.int8: "i8", np.uint8: "i8", np.int32: "i32"}
OPS = {"y": ("forward", "xw"), "x": ("backward_data", "yw"), "w": ("backward_weights", "xy")}
DYNAMIC_SHARE = float(sys.argv[4]) if sys.argv[4:] else 0.3
PACKED = "teams_m=2,teams_n=2,split=2,pack_filter=channel,pack_image=channel"
STAND_INS = {"wide": ["naive"], "packed": ["implicit-gemm", "--config", PACKED]}


class Memref:
    """`values` has the axes `axes`; memory has them in the order `layout`, maybe with gaps."""

    def __init__(self, values, axes, layout, dice=None, dynamic=""):
        self.values, self.axes, self.layout, self.dynamic = values, axes, layout, dynamic
        self.shape = self.arrange(values).shape
        self.offset = dice.choice([0, 3, 8]) if dice else 0
        self.strides, step = [], dice.choice([1, 1, 1, 2]) if dice else 1
        for extent in reversed(self.shape):
            self.strides.insert(0, step)
            step = step * extent + (dice.choice([0, 0, 1, 8]) if dice else 0)
        self.is_strided = dice is not None
        self.positions = self.offset + np.tensordot(self.strides, np.indices(self.shape), 1)

    def arrange(self, values):
        """A `g` that the layout lacks is merged into the axis after it."""
        axes = self.axes
        if "g" in axes and "g" not in self.layout:
            at = axes.index("g")
            values = values.reshape(*values.shape[:at], -1, *values.shape[at + 2 :])
            axes = axes.replace("g", "")
        return values.transpose([axes.index(axis) for axis in self.layout])

    def to_memory(self):
        """Whatever reads a gap gets NaN, or a wrong integer."""
        filler = np.nan if self.values.dtype.kind == "f" else 99
        memory = np.full(int(self.positions.max()) + 1, filler, self.values.dtype)
        memory[self.positions.astype(int)] = self.arrange(self.values)
        return memory

    def __str__(self):
        extents = zip(self.layout, self.shape, strict=True)
        sizes = "".join("?x" if axis in self.dynamic else f"{size}x" for axis, size in extents)
        layout = f", strided<{self.strides}, offset: {self.offset}>" if self.is_strided else ""
        if self.dynamic:
            layout = re.sub(r"\d+", "?", layout)
        return f"memref<{sizes}{TYPES[self.values.dtype.type]}{layout}>"


def convolve(result, tensors, windows):
    """Tensors are [n, g, c or k, positions] and [g, k, c, taps], in f64."""
    x, w, y = (np.zeros_like(tensors[name]) if name == result else tensors[name] for name in "xwy")
    for tap in np.ndindex(w.shape[3:]):
        reads, writes = [], []
        for i, (stride, dilation, low, _) in enumerate(windows):
            at = np.arange(y.shape[3 + i]) * stride + tap[i] * dilation - low
            inside = (at >= 0) & (at < x.shape[3 + i])
            reads.append(at[inside])
            writes.append(np.flatnonzero(inside))
        read, write, taps = (..., *np.ix_(*reads)), (..., *np.ix_(*writes)), (..., *tap)
        if result == "y":
            y[write] += np.einsum("ngc...,gkc->ngk...", x[read], w[taps])
        elif result == "x":
            x[read] += np.einsum("ngk...,gkc->ngc...", y[write], w[taps])
        else:
            flat = [part.reshape(*part.shape[:3], -1) for part in (x[read], y[write])]
            w[taps] += np.einsum("ngcp,ngkp->gkc", *flat)
    return {"x": x, "w": w, "y": y}[result]


class Case:
    def __init__(self, seed):
        self.dice, self.random = random.Random(seed), np.random.default_rng(seed)
        dice = self.dice
        self.target = TARGETS[seed % len(TARGETS)]
        self.result = dice.choice("yyxw")
        self.is_integer = dice.random() < 0.35
        self.draw_shapes()
        self.draw_operands()
        #: Each is a memref and the result's axes that index it.
        self.extras = []
        self.in_place = False
        self.body = ""
        if self.is_integer:
            self.requantize() if dice.random() < 0.7 else self.set_result(np.int32)
        else:
            self.add_addends()
        forms = [None, None, "argument"] + ["global"] * (not self.inputs[1].is_strided)
        self.constant = dice.choice(forms) if self.result != "w" else None

    def draw_shapes(self):
        dice = self.dice
        self.spatial = dice.choice(["w", "hw", "hw", "hw", "dhw"])
        kind = dice.choice(["pointwise", "3x3", "any"])
        self.windows, sizes, taps, outputs = [], [], [], []
        self.is_dynamic = dice.random() < DYNAMIC_SHARE
        while len(sizes) < len(self.spatial):
            tap, window = (1, (dice.choice([1, 1, 2]), 1, 0, 0))
            if kind == "3x3":
                tap, window = 3, (1, 1, dice.randint(0, 1), dice.randint(0, 2))
            elif kind == "any":
                tap = dice.randint(1, 4)
                window = (*dice.choices([1, 1, 2, 3], k=2), *dice.choices(range(-1, 3), k=2))
            size = dice.randint(1, 24 // len(self.spatial))
            if self.is_dynamic:
                size += -size % dice.choice([1, 2, 4, 8])
            output = (size + sum(window[2:]) - window[1] * (tap - 1) - 1) // window[0] + 1
            if output > 1 or (output == 1 and sizes):
                self.windows.append(window)
                sizes.append(size), taps.append(tap), outputs.append(output)
        g, c, k = dice.choice([(1, 16, 32), (1, 19, 11), (1, 3, 8), (3, 4, 5), (24, 1, 1)])
        n = dice.randint(1, 3)
        self.shapes = {"x": (n, g, c, *sizes), "w": (g, k, c, *taps), "y": (n, g, k, *outputs)}
        self.axes = {"x": "ngc", "w": "gkc", "y": "ngk"}
        self.axes = {name: axes + self.spatial for name, axes in self.axes.items()}

    def make(self, name, values):
        dice, axes = self.dice, self.axes[name]
        layout = axes if dice.random() < 0.3 else axes.replace("g", "")
        if dice.random() < 0.5:
            layout = layout.replace(axes[2], "") + axes[2]
        if dice.random() < 0.2:
            layout = "".join(dice.sample(layout, len(layout)))
        if self.is_dynamic:
            gaps = dice if dice.random() < 0.2 else None
            return Memref(values, axes, layout, gaps, "" if name == "w" else "n" + self.spatial)
        return Memref(values, axes, layout, dice if dice.random() < 0.5 else None)

    def draw_operands(self):
        dice = self.dice
        self.float_type = dice.choice([np.float32, np.float16])
        self.inputs, self.zero_points = [], []
        exact = {self.result: np.zeros(self.shapes[self.result])}
        for name in OPS[self.result][1]:
            values, point = self.random.normal(size=self.shapes[name]).astype(self.float_type), None
            if self.is_integer:
                limits = np.iinfo(dice.choice([np.int8, np.uint8]))
                values = self.random.integers(
                    limits.min, limits.max + 1, values.shape, limits.dtype
                )
                point = dice.choice([None, dice.randint(limits.min, limits.max)])
            self.inputs.append(self.make(name, values))
            self.zero_points.append(point)
            exact[name] = values.astype(float) - (point or 0)
        self.expected = convolve(self.result, exact, self.windows)

    def set_result(self, dtype):
        old = self.random.normal(size=self.expected.shape) * 8
        self.output = self.make(self.result, old.astype(dtype))
        self.expected = self.output.arrange(self.expected)

    def add_extra(self, letters, draw):
        """Adds an operand over some axes of the result; returns it broadcast to the result."""
        layout = self.output.layout
        extents = zip(layout, self.output.shape, strict=True)
        values = draw([size if axis in letters else 1 for axis, size in extents])
        kept = "".join(axis for axis in layout if axis in letters)
        own = values.reshape([values.shape[layout.index(axis)] for axis in kept])
        self.extras.append((Memref(own, kept, letters, dynamic=self.output.dynamic), letters))
        return values

    def requantize(self):
        self.set_result(np.int8)
        letters = self.dice.choice(["", self.axes[self.result][2]])
        bits = int(np.abs(self.expected).max() + 1).bit_length()
        bias, multiplier, shift = (
            self.add_extra(
                letters, lambda shape, span=span: self.random.integers(*span[:2], shape, span[2])
            ).astype(np.int64)
            for span in [
                (-999, 999, np.int32),
                (1 << 30, 1 << 31, np.int32),
                (bits + 22, bits + 25, np.int8),
            ]
        )
        value = self.expected.astype(np.int64) + bias
        rounding = (1 << (shift - 1)) + np.where(value >= 0, 1 << 30, -1 << 30) * (shift > 31)
        self.expected = np.clip(((value * multiplier + rounding) >> shift) + 5, -128, 127)
        self.body = """^bb0(%sum: i32, %bias: i32, %multiplier: i32, %shift: i8):
          %offset = arith.constant 5 : i32
          %least = arith.constant -128 : i32
          %greatest = arith.constant 127 : i32
          %0 = arith.addi %sum, %bias : i32
          %1 = conv.rescale %0, %multiplier, %shift double_round
          %2 = arith.addi %1, %offset : i32
          %3 = arith.maxsi %2, %least : i32
          %4 = arith.minsi %3, %greatest : i32
          %5 = arith.trunci %4 : i32 to i8
          conv.yield %5 : i8"""

    def add_addends(self):
        """GELU of the sum plus a broadcast operand, plus a residual or the result itself."""
        dice, dtype = self.dice, self.dice.choice([self.float_type, np.float32])
        self.set_result(dtype)
        layout = self.output.layout
        some = "".join(dice.sample(layout, dice.randint(0, len(layout))))
        value = self.expected + self.add_extra(
            some, lambda s: self.random.normal(size=s).astype(np.float32)
        )
        self.expected = value * 0.5 * (1 + np.vectorize(math.erf)(value * math.sqrt(0.5)))
        self.in_place = dice.random() < 0.5
        if self.in_place:
            self.expected += self.output.arrange(self.output.values)
        else:
            self.expected += self.add_extra(
                layout, lambda s: self.random.normal(size=s).astype(dtype)
            )
        kind = TYPES[dtype]
        is_narrow = kind != "f32"
        self.body = f"""^bb0(%sum: f32, %addend: f32, %residual: {kind}):
          %half = arith.constant 0.5 : f32
          %root = arith.constant 0.70710678 : f32
          %0 = arith.addf %sum, %addend : f32
          %1 = arith.mulf %0, %root : f32
          %2 = math.erf %1 : f32
          %3 = math.fma %2, %half, %half : f32
          {"%wide = arith.extf %residual : f16 to f32" * is_narrow}
          %4 = math.fma %0, %3, {"%wide" if is_narrow else "%residual"} : f32
          {"%5 = arith.truncf %4 : f32 to f16" * is_narrow}
          conv.yield %{4 + is_narrow} : {kind}"""

    def get_buffers(self):
        return [*self.inputs, self.output, *(memref for memref, _ in self.extras)]

    def __str__(self):
        buffers = self.get_buffers()
        arguments = [f"%arg{i}: {memref}" for i, memref in enumerate(buffers)]
        roles = dict(zip(OPS[self.result][1] + self.result, buffers, strict=False))
        clauses = [f"layout = ({', '.join(f'{name} = {roles[name].layout}' for name in 'xwy')})"]
        for i, key in enumerate(["strides", "dilations", "pad_low", "pad_high"]):
            clauses.append(f"{key} = {[window[i] for window in self.windows]}")
        clauses.append(f"groups = {self.shapes['w'][0]}")
        attributes = []
        if self.is_dynamic and self.dice.random() < 0.8:
            # An odd factor leaves the real size as aligned as the typical one.
            typical = (
                size * (self.dice.choice([1, 1, 1, 2, 3, 5]) if axis in "ndhw" else 1)
                for axis, size in zip(roles["x"].layout, roles["x"].shape, strict=True)
            )
            attributes.append(f"typical_x = array<i64: {', '.join(map(str, typical))}>")
        for side, memref, point in zip(
            ["input", "weight"], self.inputs, self.zero_points, strict=True
        ):
            if point is not None:
                clauses.append(f"{side}_zero_point(%arg{len(arguments)} : i32)")
                arguments.append(f"%arg{len(arguments)}: i32")
            if memref.values.dtype == np.uint8:
                attributes.append(f"{side}_unsigned")
        clauses.append(f"{{{', '.join(attributes)}}}")
        extras = [f"%arg{3 + i}[{at}] : {memref}" for i, (memref, at) in enumerate(self.extras)]
        extras += [f"%arg2[{self.output.layout}] : {self.output}"] * self.in_place
        if self.body:
            clauses.append(f"epilogue({', '.join(extras)}) {{\n{self.body}\n}}")
        constants, weights = "", "%arg1"
        if self.constant == "argument":
            arguments[1] += " {conv.constant}"
        elif self.constant == "global":
            digits = buffers[1].to_memory().tobytes().hex()
            constants = f'memref.global constant @w : {buffers[1]} = dense<"0x{digits}">'
            weights = "%w"
        return f"""{constants}
        func.func @f({", ".join(arguments)}) {{
          {f"%w = memref.get_global @w : {buffers[1]}" * bool(constants)}
          conv.{OPS[self.result][0]} ins(%arg0, {weights} : {buffers[0]}, {buffers[1]})
            outs(%arg2 : {self.output}) {" ".join(clauses)}
          return
        }}"""


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, f"{command[0]}: {done.stderr[:600]}"
    return done.stdout


def pick_wide_variant(path):
    """Each variant's grid is multiplied by its condition, which is dropped."""
    manifest = json.loads(path.read_text())
    [function] = manifest["functions"]
    wide = function["launches"][-1]
    grid = wide["grid"][0]
    wide["grid"][0] = 1 if grid[0] != "mul" else grid[2 if isinstance(grid[2], int) else 1]
    function["launches"] = [wide]
    path.write_text(json.dumps(manifest))


def check(case, solver, folder):
    source, package = folder / "case.mlir", folder / solver
    forced = ["--solver", *STAND_INS.get(solver, [solver])]
    if solver == "packed" and case.is_integer:
        forced[-1] += ",type=i8"
    run("conv-compile", source, "--target", case.target, *forced, "--output", package)
    if solver == "wide":
        pick_wide_variant(package / "manifest.json")
    buffers = case.get_buffers()
    points = [point for point in case.zero_points if point is not None]
    values = {f"arg{len(buffers) + i}": point for i, point in enumerate(points)}
    for i, memref in enumerate(buffers):
        memref.to_memory().tofile(package / f"arg{i}.bin")
        values |= {f"arg{i}.{axis}": size for axis, size in enumerate(memref.shape)}
        values |= {f"arg{i}.stride{axis}": step for axis, step in enumerate(memref.strides)}
        values[f"arg{i}.offset"] = memref.offset
    [function] = json.loads((package / "manifest.json").read_text())["functions"]
    sizes = [
        f"--size={each['name']}={values[each['name']]}" for each in function.get("symbols", [])
    ]
    run("conv-sim", package, "--tensors", package, *sizes)

    output = case.output
    memory = np.fromfile(package / "arg2.bin", output.values.dtype)
    actual = memory[output.positions].astype(float)
    error = np.linalg.norm(actual - case.expected) / max(np.linalg.norm(case.expected), 1e-9)
    limit = 0 if case.is_integer else 1e-5 if case.float_type == np.float32 else 1e-3
    assert error <= limit, f"the error is {error}"
    memory[output.positions] = output.arrange(output.values)
    assert memory.tobytes() == output.to_memory().tobytes(), "a gap of the result has changed"


def main():
    first, count = map(int, sys.argv[2:4])
    passed = failed = 0
    for seed in range(first, first + count):
        case, folder = Case(seed), Path(sys.argv[1]) / str(seed)
        folder.mkdir(parents=True, exist_ok=True)
        source = str(case)
        (folder / "case.mlir").write_text(source)
        plans = run("conv-compile", folder / "case.mlir", "--target", case.target, "--explain")
        failed_before = failed
        solvers = re.findall(r"(\S+) +[\d.]+ us modelled", plans)
        assert "naive" in solvers, plans
        for solver in solvers + ["wide"] * case.is_dynamic + ["packed"] * ("typical_x" in source):
            try:
                check(case, solver, folder)
                passed += 1
            except AssertionError as error:
                print(f"{folder}/case.mlir, {case.target}, {solver}: {error}", file=sys.stderr)
                failed += 1
        if failed == failed_before:
            shutil.rmtree(folder)
    print(f"{passed} runs verified, {failed} failed")


main()
