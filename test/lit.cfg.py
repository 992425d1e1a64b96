# ruff: noqa: F821  (lit defines `config`)
import importlib.util
import os
import sys

import lit.formats

config.name = "mlir-conv"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.join(config.conv_source_dir, "test")
config.test_exec_root = os.path.join(config.conv_build_dir, "test")
config.environment["PATH"] = os.pathsep.join(
    [
        os.path.join(config.conv_build_dir, "bin"),
        config.llvm_tools_dir,
        os.environ["PATH"],
    ]
)
config.substitutions += [
    ("%build", config.conv_build_dir),
    ("%root", config.conv_source_dir),
    ("%python", sys.executable),
    # Runs a command with its errors in its output, and prints how it ended.
    ("%{status}", """bash -c '"$@" 2>&1; echo "exit status $?"' --"""),
]

# No test reads or writes the user's tuning database or cache.
config.environment["XDG_CACHE_HOME"] = os.path.join(config.test_exec_root, "cache")
if os.path.exists(os.path.join(config.conv_build_dir, "mock-cuda", "libcuda.so.1")):
    config.available_features.add("mock-cuda")

if importlib.util.find_spec("iree"):
    config.available_features.add("iree")
