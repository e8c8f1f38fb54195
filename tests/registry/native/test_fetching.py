import io
import os
import tarfile
import zipfile

import pytest

from support.static_server import static_server
from witbox_registry.errors import Tampered, Unavailable, WitboxError
from witbox_registry.names import Digest
from witbox_registry.native.sources import Source
from witbox_registry.native.tools import Tool
from witbox_registry.progress import QUIET


def tar_of(files):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()


ARCHIVE = tar_of({"lib-1.0/src/a.c": "a", "lib-1.0/src2/b.c": "b", "lib-1.0/setup.py": "raise SystemExit(1)"})


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A web server that is also all that pip is set up to look at, with an empty cache."""
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.delenv("WITBOX_SOURCES", raising=False)
    monkeypatch.setenv("WITBOX_CACHE", str(tmp_path / "cache"))
    (folder := tmp_path / "site").mkdir()
    (folder / "lib-1.0.tar.gz").write_bytes(ARCHIVE)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(folder))
    with static_server(folder) as server:
        yield server


def test_a_source_is_downloaded_once_and_again_if_the_cache_is_damaged(site):
    source = Source(Digest.of(ARCHIVE), url=f"{site.url}/lib-1.0.tar.gz")
    with pytest.raises(Unavailable, match="without --offline"):
        source.fetch(QUIET, offline=True)
    path = source.fetch(QUIET, offline=False)
    assert source.fetch(QUIET, offline=True).read_bytes() == ARCHIVE
    assert len(site.requests) == 1
    path.write_bytes(b"damaged")
    assert source.fetch(QUIET, offline=False).read_bytes() == ARCHIVE


def test_the_folder_of_sources_is_searched_by_hash_before_any_download(site, tmp_path, monkeypatch):
    (folder := tmp_path / "sources").mkdir()
    monkeypatch.setenv("WITBOX_SOURCES", str(folder))
    (folder / "gone.tar.gz").write_bytes(b"the right name, but not the right bytes")
    source = Source(Digest.of(ARCHIVE), url=f"{site.url}/gone.tar.gz", repacked=Digest.of(b"repacked"))
    with pytest.raises(Unavailable, match=f"(?s)status 404.*{source.digest}.*WITBOX_SOURCES"):
        source.fetch(QUIET, offline=False)
    for content in (ARCHIVE, b"repacked"):
        (folder / "any name").write_bytes(content)
        assert source.fetch(QUIET, offline=False) == folder / "any name"
    assert len(site.requests) == 1


def test_a_source_on_pypi_comes_from_where_pip_looks_and_is_not_run(site):
    assert Source(Digest.of(ARCHIVE), pypi="lib==1.0").fetch(QUIET, offline=False).read_bytes() == ARCHIVE
    with pytest.raises(Unavailable, match=r"no source distribution of lib==2\.0"):
        Source(Digest.of(b"other"), pypi="lib==2.0").fetch(QUIET, offline=False)


def test_other_bytes_are_refused_and_not_kept(site, tmp_path):
    pinned = Digest.of(b"other")
    for source in (Source(pinned, url=f"{site.url}/lib-1.0.tar.gz"), Source(pinned, pypi="lib==1.0")):
        with pytest.raises(Tampered, match=pinned.hex):
            source.fetch(QUIET, offline=False)
    assert not list(tmp_path.glob("cache/native/sources/*"))


def test_unpacking_takes_what_is_asked_for_and_stays_in_its_folder(tmp_path):
    source, archive = Source(Digest.of(ARCHIVE), url="", only=("src",)), tmp_path / "archive"
    archive.write_bytes(ARCHIVE)
    source.unpack(archive, out := tmp_path / "out")
    assert sorted(str(path.relative_to(out)) for path in out.rglob("*")) == ["src", "src/a.c"]
    archive.write_bytes(tar_of({"lib-1.0/src/../../outside": ""}))
    with pytest.raises(WitboxError, match="not a path inside"):
        source.unpack(archive, out)


def test_a_build_tool_is_installed_only_from_a_pinned_wheel_for_this_machine(site):
    for tag in ("any", "win32"):
        with zipfile.ZipFile(site.folder / f"tool-1.0-py3-none-{tag}.whl", "w") as wheel:
            entry = zipfile.ZipInfo("tool/program")
            entry.external_attr = 0o755 << 16
            wheel.writestr(entry, tag)
    pinned = Digest.of((site.folder / "tool-1.0-py3-none-any.whl").read_bytes())
    with pytest.raises(Tampered, match="was not run"):
        Tool("tool", "1.0", (Digest.of(b"other"),)).installed(QUIET, offline=False)
    with pytest.raises(Unavailable, match="without --offline"):
        Tool("tool", "1.0", (pinned,)).installed(QUIET, offline=True)
    program = Tool("tool", "1.0", (pinned,)).installed(QUIET, offline=False) / "tool" / "program"
    assert (program.read_text(), os.access(program, os.X_OK)) == ("any", True)
