"""Real Python packages in scripts, in the sandbox that has them all."""

import pytest

from support.components import publish
from support.conformance import require_score
from support.indexes import make_index, other_home
from support.sources import take_wheels_from, write_package
from witbox import Limits, Sandbox
from witbox_registry.build import build
from witbox_registry.home import COMPONENTS, cache_folder
from witbox_registry.indexes.settings import index_for, save_index
from witbox_registry.install.carrying import with_python_packages
from witbox_registry.install.planning import plan_for

CODING_PYTHON = "[python]" + (COMPONENTS / "ports/coding/sandbox.toml").read_text().partition("[python]")[2]
PROGRAMS = {
    "import yaml; print(yaml.load('a: [1, no]', yaml.CSafeLoader))": "{'a': [1, False]}",
    "import jinja2; print(jinja2.Template('{{ x | e }}').render(x='<'))": "&lt;",
    "import pydantic as p; print(p.VERSION[0], p.TypeAdapter(list[int]).validate_json('[\"7\"]'))": "2 [7]",
    "import sympy; print(sympy.factor('x**2 - 1'))": "(x - 1)*(x + 1)",
    "import pandas as p; print(p.Series([1, 2, 6], list('aba')).groupby(level=0).sum().tolist())": "[7, 2]",
    "import numpy; print(numpy.__file__)": "/usr/lib/python3/site-packages/numpy/__init__.py",
    "import shutil; print([name for name, _ in shutil.get_archive_formats() if 'tar' in name])": (
        "['bztar', 'gztar', 'tar', 'xztar', 'zstdtar']"
    ),
}


@pytest.fixture(scope="module")
def box():
    with Sandbox(["ports:data"], limits=Limits(timeout=120)) as sandbox:
        yield sandbox


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_library_works(box, program):
    result = box.run("python -", stdin=program)
    assert result.stdout == f"{PROGRAMS[program]}\n", result.stderr


def test_pytest_and_black_are_commands(box):
    box.write("test_sum.py", "def test_sum( ): assert sum([1,2])==4\n")
    result = box.run("black -q test_sum.py; pytest -q; echo status $?")
    assert ">       assert sum([1, 2]) == 4\nE       assert 3 == 4" in result.stdout
    assert result.stdout.endswith("status 1\n")


def test_each_run_draws_its_own_random_numbers(box):
    draws = box.run("for i in 1 2 3; do python -c 'import numpy; print(numpy.random.rand())'; done").stdout
    assert len(set(draws.split())) == 3


def test_its_python_has_the_standard_ones_authority_and_serves_more_pure_packages():
    grants = {"std:python": {"files": "read"}}
    plain, data = plan_for(grants=grants), plan_for(["ports:data"], python=["humanize"], grants=grants)
    assert data.commands["python"].grants == plain.commands["python"].grants
    assert data.commands["python"].package == plan_for(["ports:data"]).commands["python"].package
    assert data.commands["python"].package != plain.commands["python"].package


def test_the_data_cases_reach_their_bar(conformance, project, cli):
    assert cli("install", "ports:data", "--yes")[0] == 0
    require_score(conformance, "data", 90, "--sandbox", "sandbox.toml")


def close_the_network(tmp_path, monkeypatch):
    """Give a cache that has no wheels and no builds, and leave pip nowhere to look."""
    cache = tmp_path / "cache"
    (cache / "wheels").mkdir(parents=True)
    for compiled in ("code", "wheels/bytecode-314"):  # Only to save time.
        (cache_folder() / compiled).mkdir(exist_ok=True)
        (cache / compiled).symlink_to(cache_folder() / compiled)
    monkeypatch.setenv("WITBOX_CACHE", str(cache))
    take_wheels_from(tmp_path / "nowhere", monkeypatch)
    return cache


def test_a_published_sandbox_brings_its_wheels_and_its_python(home, tmp_path, monkeypatch):
    folder = write_package(tmp_path, "acme:kit", {"sandbox.toml": CODING_PYTHON}, 'kind = "sandbox"')
    make_index(tmp_path / "index")
    publish(with_python_packages(build(folder).read_bytes()))
    index, cache = index_for("acme"), close_the_network(tmp_path, monkeypatch)
    with other_home(tmp_path / "other"):
        save_index(index)
        with Sandbox(["acme:kit"]) as box:
            assert box.run("python -c 'import yaml; print(yaml.__with_libyaml__)'").stdout == "True\n"
    assert not (cache / "native").exists()
    assert not (cache / "wheels" / "python").exists()


def test_a_vendored_folder_brings_them_too(project, cli, tmp_path, monkeypatch):
    (project / "sandbox.toml").write_text(CODING_PYTHON)
    assert cli("install")[0] == cli("vendor", "vendor")[0] == 0
    cache = close_the_network(tmp_path, monkeypatch)
    with other_home(tmp_path / "other"):
        status, _, err = cli("install", "--locked", "--offline", "--from", "vendor")
        assert status == 0, err
        with Sandbox.from_file() as box:
            assert box.run("python -c 'import yaml; print(yaml.__with_libyaml__)'").stdout == "True\n"
    assert [path.name for path in (cache / "native").iterdir()] == ["wheels"]
    assert not (cache / "wheels" / "python").exists()
