"""Eager routing and the torch.compile backend, on CPU tensors in the simulator."""

import copy

import mlir_conv.torch
import pytest
import torch
from mlir_conv.torch import disable, enable, stats
from reference import assert_near
from torch import nn
from torch.nn import functional

BOUNDS = {torch.float32: 1e-5, torch.float16: 1e-3, torch.bfloat16: 5e-3}


@pytest.fixture(autouse=True)
def fresh_start():
    torch.manual_seed(0)
    stats(reset=True)
    yield
    disable()


def assert_all_near(actual, expected, bound):
    for one, other in zip(actual, expected, strict=True):
        assert_near(one.detach().double().numpy(), other.detach().double().numpy(), bound)


def run_with_gradients(forward, parameters):
    """The result, and the gradients of a weighted sum of it."""
    result = forward()
    weights = (torch.arange(result.numel()) % 7 - 3).reshape(result.shape).to(result.dtype)
    return [result, *torch.autograd.grad(result, parameters, weights)]


def run_model(model, x, forward=None):
    x = x.detach().requires_grad_()
    return run_with_gradients(
        lambda: (model if forward is None else forward)(x), [x, *model.parameters()]
    )


@pytest.mark.parametrize(
    ("make", "shape"),
    [
        (lambda: nn.Conv1d(4, 6, 4, padding="same", dilation=2), (2, 4, 9)),
        (lambda: nn.Conv2d(4, 6, 3, 2, 1, groups=2, padding_mode="reflect"), (4, 7, 6)),
        (
            lambda: nn.Conv3d(2, 3, (1, 3, 2), bias=False, padding="valid"),
            (1, 2, 3, 5, 4),
        ),
        (
            lambda: nn.ConvTranspose2d(4, 6, 3, (2, 1), 1, (1, 2), 2, dilation=(1, 3)),
            (2, 4, 3, 4),
        ),
    ],
)
def test_eager_layer_and_its_gradients(make, shape):
    layer, x = make(), torch.randn(shape)
    expected = run_model(copy.deepcopy(layer).double(), x.double())
    enable(simulate="gfx942")
    assert_all_near(run_model(layer, x), expected, 1e-5)
    assert stats() == mlir_conv.torch.Stats(routed=3)


def test_autocast_keeps_channels_last():
    layer, x = (
        nn.Conv2d(8, 8, 3),
        torch.randn(2, 8, 6, 6).to(memory_format=torch.channels_last),
    )
    expected = layer(x)
    enable(simulate="gfx1100")
    with torch.autocast("cpu", torch.float16):
        y = layer(x)
    assert (y.dtype, y.stride(), stats().routed) == (
        torch.float16,
        expected.stride(),
        1,
    )
    assert_all_near([y], [expected], 2e-3)


def test_unaligned_and_strided_slices():
    w, storage = torch.randn(3, 2, 2), torch.randn(64)
    slices = [
        storage[:16].view(1, 2, 8),
        storage[1:17].view(1, 2, 8),
        storage.view(2, 2, 16)[:1, :, ::2],
    ]
    expected = [functional.conv1d(x, w) for x in slices]
    enable(simulate="gfx942")
    assert_all_near([functional.conv1d(x, w) for x in slices], expected, 1e-5)
    assert stats().routed == 3


@pytest.fixture
def python_calls(monkeypatch):
    """A list that grows with each kernel that Python itself launches."""
    calls, launch = [], mlir_conv.torch._calls.Call.__call__
    monkeypatch.setattr(
        mlir_conv.torch._calls.Call, "__call__", lambda *all: calls.append(1) or launch(*all)
    )
    return calls


@pytest.mark.parametrize("dynamic", [False, True])
def test_a_second_call_needs_no_python(python_calls, dynamic):
    layer, first, second = nn.Conv1d(4, 6, 3), torch.randn(2, 4, 9), torch.randn(2, 4, 9)
    expected = run_model(layer, second)
    enable(simulate="gfx942", dynamic=dynamic)
    run_model(layer, first)
    assert_all_near(run_model(layer, second), expected, 1e-5)
    assert (len(python_calls), stats().routed) == (3, 6)


def test_repeated_calls_tell_windows_and_gradients_apart():
    x, w = torch.randn(1, 2, 6, requires_grad=True), torch.randn(2, 2, 3, requires_grad=True)

    def run_all():
        return [
            *run_with_gradients(lambda: functional.conv1d(x, w.detach()), [x]),
            *run_with_gradients(lambda: functional.conv1d(x.detach(), w), [w]),
            functional.conv1d(x, w, padding=1),
            functional.conv_transpose1d(x, w, padding=1),
        ]

    expected = run_all()
    enable(simulate="gfx942")
    assert_all_near(run_all() + run_all(), expected * 2, 1e-5)


@pytest.mark.parametrize("kind", [torch.OutOfMemoryError, KeyboardInterrupt])
def test_an_exception_keeps_its_class(monkeypatch, kind):
    def fail(*_):
        raise kind("no room")

    monkeypatch.setattr(mlir_conv.torch._calls.Call, "__init__", fail)
    enable(simulate="gfx942")
    with pytest.raises(kind, match="no room"):
        nn.Conv1d(2, 2, 3)(torch.randn(1, 2, 5))


def test_many_sizes_end_in_one_dynamic_kernel(monkeypatch, tmp_path):
    monkeypatch.setenv("MLIR_CONV_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(mlir_conv.torch._calls, "_MAX_STATIC_SIZES", 1)
    layer, images = (
        nn.Conv2d(3, 5, 3),
        [torch.randn(size - 3, 3, size, 9 + size) for size in range(5, 9)],
    )
    expected = [layer(x) for x in images]
    enable(simulate="gfx942")
    assert_all_near([layer(x) for x in images], expected, 1e-5)
    assert (stats().routed, len(list(tmp_path.iterdir()))) == (4, 2)


def test_what_pytorch_runs_is_counted_with_its_reason():
    layer, x = nn.Conv1d(2, 2, 3), torch.randn(1, 2, 5)
    expected = layer(x)
    enable()
    assert torch.equal(layer(x), expected)
    enable(simulate="gfx942")
    layer(x[:0])
    run_model(layer.double(), x.double())
    with pytest.raises(RuntimeError, match="to have 2 channels, but got 1"):
        layer.float()(x[:, :1])
    disable()
    layer(x)
    assert stats().routed == 0
    assert stats().fallbacks == {
        "the tensors are on the cpu": 1,
        "a tensor is empty": 1,
        "dtype is torch.float64": 3,
        "the weight does not fit the input": 1,
    }


@pytest.mark.filterwarnings("ignore:`torch.jit.trace")
@torch.no_grad()
def test_a_trace_keeps_a_convolution_that_was_routed_before():
    layer, first, second = nn.Conv1d(4, 6, 3), torch.randn(2, 4, 9), torch.randn(2, 4, 9)
    expected = layer(second)
    enable(simulate="gfx942")
    layer(first)
    assert torch.equal(torch.jit.trace(layer, first, check_trace=False)(second), expected)
    assert stats().fallbacks == {"torch.jit is tracing": 1}


def test_a_wrong_option_raises_at_once():
    with pytest.raises(mlir_conv.Error, match="algorithm is 'fft'"):
        enable(algorithm="fft")


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.Sequential(
            nn.Conv2d(4, 8, 3, padding=1, bias=False), nn.BatchNorm2d(8), nn.SiLU()
        )
        self.second = nn.Sequential(nn.Conv2d(8, 4, 1), nn.BatchNorm2d(4))
        for norm in (self.first[1], self.second[1]):
            for vector in (norm.weight, norm.bias, norm.running_mean, norm.running_var):
                nn.init.uniform_(vector, 0.5, 1.5)

    def forward(self, x):
        return functional.relu6(self.second(self.first(x)) + x)


def compile_model(model, **options):
    torch.compiler.reset()
    return torch.compile(
        model,
        backend=mlir_conv.torch.backend,
        options={"simulate": "gfx942", **options},
    )


@pytest.mark.parametrize("inductor", [False, pytest.param(True, marks=pytest.mark.long)])
@torch.no_grad()
def test_backend_fuses_norms_activations_and_residuals(inductor):
    model, x = Block().eval(), torch.randn(2, 4, 6, 6)
    compiled = compile_model(model, inductor=inductor)
    assert_all_near([compiled(x)], [model(x)], 1e-5)
    with torch.profiler.profile() as profile:
        compiled(x)
    names = [event.name for event in profile.events() if "::" in event.name]
    assert [name for name in names if "empty" not in name] == ["mlir_conv::convolution"] * 2


@pytest.mark.parametrize("inductor", [False, pytest.param(True, marks=pytest.mark.long)])
def test_backend_trains(inductor):
    model, x = Block(), torch.randn(2, 4, 6, 6)
    model.second[1] = nn.GELU()
    expected = run_model(model, x)
    assert_all_near(run_model(model, x, compile_model(model, inductor=inductor)), expected, 1e-4)
    assert stats() == mlir_conv.torch.Stats(routed=6)


@pytest.mark.long
def test_inductor_gets_the_casts_and_the_counters_as_one_op_each(monkeypatch):
    batch, targets = mlir_conv.torch._rewrite.batch_small_kernels, []
    monkeypatch.setattr(
        mlir_conv.torch._rewrite,
        "batch_small_kernels",
        lambda graph, nodes: batch(graph, nodes) or targets.extend(n.target for n in graph.nodes),
    )
    model, x = Block(), torch.randn(2, 4, 6, 6)
    with torch.autocast("cpu", torch.float16):
        expected = model(x)
        assert_all_near([compile_model(model, inductor=True)(x)], [expected], 3e-3)
    assert [part[1].num_batches_tracked for part in (model.first, model.second)] == [2, 2]
    assert {torch.ops.aten._foreach_copy.default, torch.ops.aten._foreach_add.Scalar} < set(targets)


@pytest.mark.long
@pytest.mark.parametrize(
    ("between", "written", "read"),
    [
        (torch.sin, "nhwk", "nhwc"),
        (lambda y: y.as_strided((2, 8, 5, 4), (200, 25, 5, 1)), "nkhw", "nhwc"),
        (lambda y: functional.group_norm(y, 2).sin(), "nkhw", "nchw"),
    ],
)
@torch.no_grad()
def test_inductor_hands_on_the_faster_layout(monkeypatch, between, written, read):
    monkeypatch.setattr(mlir_conv.torch._op, "_calls", {})
    layouts, get = [], mlir_conv.torch._calls._programs.get
    monkeypatch.setattr(
        mlir_conv.torch._calls._programs,
        "get",
        lambda problem, *rest: layouts.append(problem.layout[::2]) or get(problem, *rest),
    )
    first, second, x = nn.Conv2d(4, 8, 3), nn.Conv2d(8, 4, 1), torch.randn(2, 4, 7, 7)

    def model(x):
        return second(between(first(x)))

    y = compile_model(model, inductor=True)(x)
    assert_all_near([y], [model(x)], 1e-5)
    assert y.is_contiguous()
    assert set(layouts) == {("nchw", written), (read, "nkhw")}


@torch.no_grad()
def test_backend_takes_symbolic_sizes_and_leaves_other_types():
    model = Block().eval()
    compiled = compile_model(model, dynamic=True)
    for x in (torch.randn(2, 4, 6, 6), torch.randn(3, 4, 5, 9)):
        assert_all_near([compiled(x)], [model(x)], 1e-5)
    model.double()
    assert_all_near([compiled(x.double())], [model(x.double())], 1e-12)
    assert (stats().routed, stats().fallbacks) == (4, {"dtype is torch.float64": 2})


@torch.no_grad()
def test_backend_keeps_a_rounding_and_leaves_what_no_solver_takes():
    first, second, x = nn.Conv1d(4, 4, 3), nn.Conv1d(4, 4, 1), torch.randn(2, 4, 9)

    def model(x):
        return second(first(x)).bfloat16().float() + 1

    assert_all_near([compile_model(model, algorithm="gemm")(x)], [model(x)], 1e-5)
    ((reason, count),) = stats().fallbacks.items()
    assert (stats().routed, reason[:17], count) == (1, "no solver applies", 1)


@pytest.mark.long
@pytest.mark.parametrize("dtype", BOUNDS)
@pytest.mark.parametrize(
    "name",
    [f"{kind}{rank}d" for kind in ("conv", "conv_transpose") for rank in (1, 2, 3)],
)
def test_opinfo_samples(name, dtype):
    from torch.testing._internal.common_methods_invocations import op_db

    (op,) = [each for each in op_db if each.name == f"nn.functional.{name}"]

    def run(sample, dtype):
        tensors = [
            each.detach().to(dtype).requires_grad_()
            for each in (sample.input, *sample.args)
            if each is not None
        ]
        return run_with_gradients(lambda: op(*tensors, **sample.kwargs), tensors)

    for sample in op.sample_inputs("cpu", dtype):
        disable()
        expected = run(sample, torch.float64)
        enable(simulate="gfx942")
        assert_all_near(run(sample, dtype), expected, BOUNDS[dtype])
    assert stats().routed > 0
    assert set(stats().fallbacks) <= {"a tensor is empty"}


@pytest.mark.long
@torch.no_grad()
def test_pretrained_resnet18_gives_pytorchs_logits():
    import timm

    model, x = (
        timm.create_model("resnet18.a1_in1k", pretrained=True).eval(),
        torch.randn(1, 3, 224, 224),
    )
    expected = model(x)
    enable(simulate="gfx942")
    torch.testing.assert_close(model(x), expected, atol=1e-3, rtol=0)
    assert stats() == mlir_conv.torch.Stats(routed=20)
