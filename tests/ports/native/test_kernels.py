"""Each C kernel, compiled for the guest, agrees with a plain Python version on seeded random arguments."""

import re
from pathlib import Path

import pytest

from support.components import publish
from witbox import Sandbox
from witbox_registry.build import build
from witbox_registry.errors import WitboxError
from witbox_registry.home import COMPONENTS
from witbox_registry.native import compile_module
from witbox_registry.progress import QUIET

KERNELS = re.findall(r"^def (\w+)", (COMPONENTS / "kernels/kernels.pyi").read_text(), re.MULTILINE)


@pytest.fixture(scope="module")
def laws():
    publish(build(Path(__file__).parents[2] / "guests/kernels").read_bytes())
    with Sandbox(["probe:kernels"]) as box:
        yield box


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_kernel_agrees_with_plain_python(laws, kernel):
    result = laws.run(f"kernels {kernel} 600", timeout=300)
    assert result.exit_code == 0, result.stderr


def test_a_mistake_in_c_is_reported_with_its_place(tmp_path):
    source = tmp_path / "broken.cpython-314-wasm32-wasi.c"
    source.write_text("#include <stdint.h>\nuint8_t byte = missing;\n")
    with pytest.raises(WitboxError, match=r"broken\S+:2:\d+: error: .*'missing'"):
        compile_module(source, QUIET)
