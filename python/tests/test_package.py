"""Compiling and running on arrays."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import mlir_conv
import numpy as np
import pytest
from mlir_conv import Convolution
from reference import assert_near, convolve, normal

SMALL = Convolution((1, 4, 6, 6), (8, 4, 3, 3), padding=1)

NETWORK = """
func.func @network(%x: tensor<1x2x8x8xf32>, %w: tensor<2x2x3x3xf32>)
    -> (tensor<1x2x2x2xf32>, tensor<1x2x6x6xf32>) {
  %zero = arith.constant 0.0 : f32
  %halves = arith.constant dense<0.5> : tensor<2x2x3x3xf32>
  %mix = arith.constant dense<[[[[1.0]], [[2.0]]], [[[3.0]], [[4.0]]]]> : tensor<2x2x1x1xf32>
  %e6 = tensor.empty() : tensor<1x2x6x6xf32>
  %e4 = tensor.empty() : tensor<1x2x4x4xf32>
  %a = conv.forward ins(%x, %w : tensor<1x2x8x8xf32>, tensor<2x2x3x3xf32>)
      outs(%e6 : tensor<1x2x6x6xf32>) layout = nchw
  %b = conv.forward ins(%a, %halves : tensor<1x2x6x6xf32>, tensor<2x2x3x3xf32>)
      outs(%e4 : tensor<1x2x4x4xf32>) layout = nchw
  %c = conv.forward ins(%b, %mix : tensor<1x2x4x4xf32>, tensor<2x2x1x1xf32>)
      outs(%e4 : tensor<1x2x4x4xf32>) layout = nchw
  %d = conv.forward ins(%c, %mix : tensor<1x2x4x4xf32>, tensor<2x2x1x1xf32>)
      outs(%e4 : tensor<1x2x4x4xf32>) layout = nchw
  %e2 = tensor.empty() : tensor<1x2x2x2xf32>
  %window = tensor.empty() : tensor<2x2xf32>
  %init = linalg.fill ins(%zero : f32) outs(%e2 : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  %pooled = linalg.pooling_nchw_sum {strides = dense<2> : vector<2xi64>}
      ins(%d, %window : tensor<1x2x4x4xf32>, tensor<2x2xf32>)
      outs(%init : tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return %pooled, %a : tensor<1x2x2x2xf32>, tensor<1x2x6x6xf32>
}
"""


class OnlyDLPack:
    def __init__(self, array, device=(1, 0)):
        self.__dlpack__ = lambda **_: array.__dlpack__()
        self.__dlpack_device__ = lambda: device


@pytest.fixture(scope="module")
def program():
    return mlir_conv.compile(SMALL, target="gfx942").load(mlir_conv.Device.simulate("gfx942"))


def test_conv_with_bias_in_channels_last():
    x, w, bias = (normal(*shape, dtype=np.float16) for shape in ((2, 8, 7, 9), (5, 8, 3, 3), (5,)))
    last = (0, 2, 3, 1)
    y = mlir_conv.conv(
        x.transpose(last), w.transpose(last), bias, stride=2, padding=1, layout="nhwc"
    )
    assert y.dtype == np.float16
    assert_near(y, convolve(x, w, 2, 1).transpose(last) + bias, 1e-3)


def test_unsigned_bytes_are_read_as_unsigned():
    x, w = np.full((1, 4, 3, 3), 200, np.uint8), np.full((2, 4, 3, 3), -3, np.int8)
    assert mlir_conv.conv(x, w).ravel().tolist() == [200 * -3 * 36] * 2


def test_dlpack_arrays(program):
    x, w, y = normal(*SMALL.x), normal(*SMALL.w), np.zeros(SMALL.y, np.float32)
    program(OnlyDLPack(x), OnlyDLPack(w), out=OnlyDLPack(y))
    assert_near(y, convolve(x, w, padding=1))


def test_network_with_constants_intermediates_and_other_ops():
    x, w = normal(1, 2, 8, 8), normal(2, 2, 3, 3)
    pooled, first = mlir_conv.compile(NETWORK).load()(x, w)
    mix = np.arange(1, 5).reshape(2, 2, 1, 1)
    last = convolve(convolve(convolve(convolve(x, w), np.full(w.shape, 0.5)), mix), mix)
    assert_near(first, convolve(x, w))
    assert_near(pooled, last.reshape(1, 2, 2, 2, 2, 2).sum((3, 5)))


def test_one_dynamic_kernel_serves_many_sizes():
    program = mlir_conv.compile(Convolution(SMALL.x, SMALL.w, padding=1, dynamic=True)).load()
    w = normal(*SMALL.w)
    for batch, height, width in ((1, 6, 6), (3, 1, 11), (2, 13, 4)):
        x = normal(batch, 4, height, width)
        assert_near(program(x, w), convolve(x, w, padding=1))
    with pytest.raises(mlir_conv.Error, match=r"y has shape \(2, 8, 12, 4\); it must be"):
        program(x, w, out=np.empty((2, 8, 12, 4), np.float32))


def test_a_launch_checks_dynamic_sizes():
    w, y = normal(*SMALL.w), normal(2, 8, 4, 4)
    problem = Convolution(SMALL.x, SMALL.w, direction="backward_data", dynamic=True)
    program = mlir_conv.compile(problem, algorithm="naive").load()
    with pytest.raises(mlir_conv.Error, match="x and y must agree on axis n"):
        program(y, w, out=normal(1, 4, 6, 6))
    with pytest.raises(mlir_conv.Error, match="along axis w, the last window"):
        program(y, w, out=normal(2, 4, 6, 5))
    program = mlir_conv.compile(
        Convolution(SMALL.x, SMALL.w, dynamic=True), algorithm="naive"
    ).load()
    with pytest.raises(mlir_conv.Error, match="a filter exceeds its padded input"):
        program(normal(1, 4, 1, 1), w)


def test_a_launch_checks_dynamic_slices():
    program = mlir_conv.compile(
        """func.func @f(%x: tensor<?xf32>) -> tensor<4xf32> {
             %0 = tensor.extract_slice %x[1] [4] [2] : tensor<?xf32> to tensor<4xf32>
             return %0 : tensor<4xf32>
           }"""
    ).load()
    assert program(np.arange(8, dtype=np.float32)).tolist() == [1, 3, 5, 7]
    with pytest.raises(mlir_conv.Error, match="a slice or a pad must lie within its buffer"):
        program(normal(7))


def test_an_empty_batch_gives_an_empty_result():
    assert mlir_conv.conv(normal(0, 4, 6, 6), normal(*SMALL.w)).shape == (0, 8, 4, 4)


@pytest.mark.parametrize(
    ("x", "arguments", "message"),
    [
        (np.ones(SMALL.x), {}, "x has dtype f64"),
        (np.ones(SMALL.x, np.float16), {}, "x has dtype f16 and w has dtype f32"),
        (np.ones(SMALL.x, np.float32), {"padding": "same"}, "padding has 'same'"),
    ],
)
def test_a_wrong_type_is_named(x, arguments, message):
    with pytest.raises(TypeError, match=message):
        mlir_conv.conv(x, normal(*SMALL.w), **arguments)


def test_package_survives_the_disk(tmp_path):
    mlir_conv.compile(SMALL, target="gfx1100").write(tmp_path / "package")
    x, w = normal(*SMALL.x), normal(*SMALL.w)
    assert_near(
        mlir_conv.Package.read(tmp_path / "package").load()(x, w),
        convolve(x, w, padding=1),
    )


def test_threads_compile_the_same_code_as_one_thread(tmp_path):
    def compile_to_bytes(number):
        problem = Convolution((1, 4, 6, 6), (4 + number % 2, 4, 1, 1))
        mlir_conv.compile(problem, target="gfx942", cache=False).write(tmp_path / str(number))
        return (tmp_path / str(number) / "kernels.hsaco").read_bytes()

    expected = [compile_to_bytes(0), compile_to_bytes(1)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(compile_to_bytes, range(2, 10))) == expected * 4


def test_explain_gives_costs_and_reasons():
    (plan,) = mlir_conv.explain(Convolution((8, 64, 28, 28), (64, 64, 3, 3), stride=2))
    assert plan.chosen.cost_us == min(each.cost_us for each in plan.candidates if each.cost_us)
    assert any("stride" in each.reason for each in plan.candidates if each.algorithm == "winograd")
    assert f"* {plan.chosen.solver}" in str(plan)


def test_tuning_decides_later_plans(tmp_path):
    options = {
        "target": "gfx942",
        "tuning_db": tmp_path / "tuning.db",
        "algorithm": "naive",
    }
    assert not mlir_conv.explain(SMALL, **options)[0].tuned
    best = mlir_conv.tune(SMALL, device=mlir_conv.Device.simulate("gfx942"), **options)[0]
    (plan,) = mlir_conv.explain(SMALL, **options)
    assert (plan.tuned, plan.chosen.solver, plan.chosen.config) == (
        True,
        best.solver,
        best.config,
    )
    assert best.time_source == "simulated"


def test_driver_command():
    line = [
        "conv",
        "-n",
        "1",
        "-c",
        "4",
        "-H",
        "6",
        "-W",
        "6",
        "-k",
        "4",
        "-y",
        "3",
        "-x",
        "3",
        "-F",
        "1",
        "--json",
    ]
    run = subprocess.run(
        [sys.executable, "-m", "mlir_conv", *line],
        capture_output=True,
        text=True,
        check=True,
    )
    assert '"verified":true' in run.stdout.replace(" ", "")


@pytest.mark.parametrize(
    ("x", "out", "exception", "message"),
    [
        (
            normal(*SMALL.x, dtype=np.float16),
            None,
            TypeError,
            "x has dtype f16; it must be f32",
        ),
        (normal(*SMALL.x, dtype=">f4"), None, TypeError, "x has dtype >f4"),
        (
            normal(1, 4, 4, 9),
            None,
            ValueError,
            r"x has shape \(1, 4, 4, 9\); it must be \(1, 4, 6, 6\)",
        ),
        (
            OnlyDLPack(normal(*SMALL.x).swapaxes(2, 3)),
            None,
            ValueError,
            r"strides \(144, 36, 1, 6\)",
        ),
        (OnlyDLPack(normal(*SMALL.x), (2, 1)), None, ValueError, "x is on cuda:1"),
        (OnlyDLPack(normal(*SMALL.x), (8, 0)), None, ValueError, "device type 8"),
        ([1.0], None, TypeError, "x is a list"),
        (
            normal(*SMALL.x),
            normal(*SMALL.y).swapaxes(2, 3),
            ValueError,
            "y has strides",
        ),
        (
            normal(*SMALL.x),
            np.broadcast_to(normal(*SMALL.y), SMALL.y),
            ValueError,
            "y is read-only",
        ),
    ],
)
def test_wrong_array_is_named(program, x, out, exception, message):
    with pytest.raises(exception, match=message):
        program(x, normal(*SMALL.w), out=out)


@pytest.mark.parametrize(
    ("source", "options", "exception", "message"),
    [
        ("func.func", {}, ValueError, "<source>:1:10: "),
        ("a\0b", {}, ValueError, "null character"),
        (SMALL, {"target": "gfx1"}, ValueError, "unknown target 'gfx1'"),
        (SMALL, {"algorithm": "gemm"}, ValueError, "GEMM needs a filter of 1"),
        (SMALL, {"taget": "gfx942"}, TypeError, "'taget' is not one of"),
        (
            Convolution((1, 4, 2, 2), SMALL.w),
            {},
            ValueError,
            "along h it must fit in x",
        ),
        (Convolution(SMALL.x, SMALL.w, stride=0), {}, ValueError, "stride is 0"),
        (
            Convolution(SMALL.x, SMALL.w, layout="nchh"),
            {},
            ValueError,
            "layout is 'nchh'",
        ),
        (Convolution((1, 5, 6, 6), SMALL.w), {}, ValueError, "x has 5 input channels"),
    ],
)
def test_wrong_problem_is_named(source, options, exception, message):
    with pytest.raises(exception, match=message):
        mlir_conv.compile(source, **options)


def test_dynamic_strides_and_offset():
    view = "memref<2x3x?xf32, strided<[?, ?, ?], offset: ?>>"
    package = mlir_conv.compile(f"""
        func.func @f(%x: {view}, %w: memref<4x3x2xf32>, %y: memref<2x4x?xf32>) {{
          conv.forward ins(%x, %w : {view}, memref<4x3x2xf32>) outs(%y : memref<2x4x?xf32>)
              layout = ncw
          return
        }}""")
    storage, w, y = normal(3, 4, 16), normal(4, 3, 2), np.empty((2, 4, 6), "f")
    x = storage[1:, 1:, 3::2]
    steps = {f"arg0.stride{axis}": step // 4 for axis, step in enumerate(x.strides)}
    launcher = package.load().bind({"arg0": x.shape, "arg2": y.shape}, steps | {"arg0.offset": 83})
    assert launcher.buffer_bytes[0] == storage.nbytes
    launcher.run_on_host([each.ctypes.data for each in (storage, w, y)])
    assert_near(y, convolve(x[:, :, None], w[:, :, None])[:, :, 0])
