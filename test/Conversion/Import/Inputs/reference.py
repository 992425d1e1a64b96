"""Runs linalg and TOSA functions on the CPU, through upstream's passes alone."""

import ctypes
import shutil
from pathlib import Path

import numpy as np
from functions import run

#: How elements are stored; NumPy has no bf16 or fp8, so those are raw bits.
STORAGE = {
    "f32": np.float32,
    "f16": np.float16,
    "bf16": np.uint16,
    "i8": np.int8,
    "i32": np.int32,
}

PIPELINE = f"""builtin.module(
  func.func(tosa-optional-decompositions, canonicalize, tosa-to-linalg-named, tosa-to-linalg,
            tosa-to-tensor, tosa-to-arith{{include-apply-rescale}}, llvm-request-c-wrappers),
  transform-preload-library{{transform-library-paths={Path(__file__).parent / "lower-packs.mlir"}}},
  transform-interpreter,
  one-shot-bufferize{{bufferize-function-boundaries
                     function-boundary-type-conversion=identity-layout-map}},
  convert-linalg-to-loops, memref-expand, expand-strided-metadata, lower-affine, convert-scf-to-cf,
  arith-expand, math-expand-ops{{ops=rsqrt}}, convert-math-to-libm, convert-to-llvm,
  reconcile-unrealized-casts)"""


def split_type(text):
    """The extents, with None for a dynamic one, and the element type."""
    *extents, element = text[text.index("<") + 1 : -1].split("x")
    return [None if extent == "?" else int(extent) for extent in extents], element


def describe(array):
    """The memref descriptor of a contiguous array."""
    strides = [stride // array.itemsize for stride in array.strides]
    return np.array([array.ctypes.data, array.ctypes.data, 0, *array.shape, *strides], np.int64)


def load(descriptor, element):
    rank = (len(descriptor) - 3) // 2
    dtype = np.dtype(STORAGE[element])
    shape, strides = descriptor[3 : 3 + rank], descriptor[3 + rank :]
    span = int(1 + (shape - 1) @ strides) if shape.all() else 0
    data = ctypes.string_at(
        int(descriptor[1] + descriptor[2] * dtype.itemsize), span * dtype.itemsize
    )
    return np.ndarray(shape, dtype, data, strides=strides * dtype.itemsize).copy()


class Reference:
    def __init__(self, path, directory):
        library = directory / "reference.so"
        llvm = Path(shutil.which("mlir-opt")).resolve().parents[1] / "lib"
        lowered = run("mlir-opt", path, f"--pass-pipeline={PIPELINE}")
        # -Bsymbolic lets a function be named like one of libm's.
        flags = ["-w", "-shared", "-fPIC", f"-L{llvm}", f"-Wl,-Bsymbolic,-rpath,{llvm}"]
        libraries = ["-lmlir_c_runner_utils", "-lmlir_float16_utils", "-lm"]
        code = run("mlir-translate", "--mlir-to-llvmir", text=lowered)
        run("clang", *flags, "-o", library, "-x", "ir", "-", *libraries, text=code)
        self.library = ctypes.CDLL(str(library))

    def call(self, function, arguments):
        """The results and the memref arguments afterwards, under their package names."""
        arguments = [argument.copy() for argument in arguments]
        types = [split_type(result) for result in function.results]
        ends = np.cumsum([3 + 2 * len(shape) for shape, _ in types], dtype=int)
        returned = [np.zeros(ends[-1], np.int64)] if types else []
        descriptors = returned + [describe(argument) for argument in arguments]
        self.library[f"_mlir_ciface_{function.name}"](
            *(ctypes.c_void_p(each.ctypes.data) for each in descriptors)
        )
        buffers = {
            f"arg{i}": (arguments[i], split_type(text)[1])
            for i, text in enumerate(function.arguments)
            if text.startswith("memref")
        }
        for i, (_, element) in enumerate(types):
            buffers[f"result{i}"] = load(np.split(returned[0], ends)[i], element), element
        return buffers
