import sysconfig

import pytest

from support.sources import take_wheels_from, write_wheel
from witbox_registry.errors import WitboxError
from witbox_registry.wheels import fetch_wheels


@pytest.fixture(autouse=True)
def wheels(tmp_path, monkeypatch):
    monkeypatch.setenv("WITBOX_CACHE", str(tmp_path / "cache"))
    take_wheels_from(tmp_path / "wheels", monkeypatch)
    native = f"py3-none-{sysconfig.get_platform().replace('-', '_').replace('.', '_')}"
    write_wheel(tmp_path / "wheels", "pure", {"pure.py": "", "pure-1.0.data/scripts/tool": ""})
    write_wheel(tmp_path / "wheels", "fast", {"fast.so": ""}, tag=native)
    write_wheel(tmp_path / "wheels", "wrapper", {"wrapper.py": ""}, requires=["fast"])
    return tmp_path / "wheels"


def test_wheels_are_fetched_once(wheels):
    requirements = ["pure>=1", "fast; sys_platform == 'linux'"]
    with pytest.raises(WitboxError, match="not in the cache"):
        fetch_wheels(requirements, offline=True)
    [wheel] = fetch_wheels(requirements)
    assert (wheel.name, wheel.version) == ("pure", "1.0")
    assert [name for name in wheel.files() if ".dist-info/" not in name] == ["pure.py"]
    wheels.rename(wheels.with_name("gone"))
    assert fetch_wheels(requirements) == [wheel]


@pytest.mark.parametrize(
    ("requirement", "message"),
    [
        ("wrapper", "fast has no pure-Python wheel"),
        ("absent", "no package called absent"),
        ("pure>=2", "No release matches pure>=2"),
        ("--index-url=x", "is not a requirement"),
        ("pure; os_name ~= 'a'", "is not a requirement"),
        ("pure.tar.gz", "names a file"),
        ("pure===/../../folder", "names a file"),
        ("pure @ file:///source/folder", "not the address of a wheel"),
    ],
)
def test_refusals(requirement, message):
    with pytest.raises(WitboxError, match=message):
        fetch_wheels([requirement])


def test_a_wheels_dependency_is_never_built(wheels, tmp_path):
    source = tmp_path / "source"
    source.mkdir()
    (source / "pyproject.toml").write_text(
        '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]'
    )
    (source / "backend.py").write_text("open('ran', 'w')")
    write_wheel(wheels, "lure", {}, requires=[f"source @ {source.as_uri()}"])
    with pytest.raises(WitboxError, match="would build a dependency from source"):
        fetch_wheels(["lure"])
    assert not (source / "ran").exists()


def test_a_wheel_cannot_reach_outside_its_folder(wheels):
    write_wheel(wheels, "stray", {"../stray.py": ""})
    with pytest.raises(WitboxError, match="outside its own folder"):
        fetch_wheels(["stray"])[0].files()
