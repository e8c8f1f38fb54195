"""Fill a folder for WITBOX_SOURCES from Debian and conda-forge, where the makers' sites can't be reached.

Usage: python scripts/sources.py FOLDER

It fetches every source that a recipe or the toolchain names by address, and checks its hash. Sources on
PyPI are left to the build. apt runs with lists of its own, so it needs no root and changes no settings.
"""

import subprocess
import sys
import tarfile
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from witbox_registry.atomic import write_atomically
from witbox_registry.errors import WitboxError
from witbox_registry.native import recipes
from witbox_registry.native.pins import pins
from witbox_registry.native.sources import Source


def main(folder: Path) -> None:
    named = [pins().python, *(source for recipe in recipes().values() for source in recipe.sources.values())]
    wanted = dict.fromkeys(source for source in named if isinstance(source, Source) and source.url)
    missing = [source for source in wanted if not source.find_in(folder)]
    with TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        suites = sorted({source.debian.partition("/")[0] for source in missing if source.debian})
        apt = apt_for(suites, scratch / "apt") if suites else []
        for number, source in enumerate(missing):
            print(f"Fetching a copy of {source}", flush=True)
            (place := scratch / str(number)).mkdir()
            if source.debian:
                suite, _, package = source.debian.partition("/")
                run(
                    [*apt, "source", "--download-only", "--tar-only", "--only-source", f"{package}/{suite}"],
                    place,
                )
            elif source.conda:
                pack_python_headers(source.conda, place)
            else:
                raise WitboxError(
                    f"The recipe that uses {source} names no copy of it. Add debian = SUITE/PACKAGE."
                )
            if (found := source.find_in(place)) is None:
                raise WitboxError(
                    f"{source.debian or source.conda} no longer has {source}. Update its recipe."
                )
            write_atomically(folder / found.name, found.read_bytes())


def apt_for(suites: Sequence[str], state: Path) -> list[str]:
    """An `apt-get` command that knows the source packages of `suites`, on the machine's own mirror."""
    query = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian"]
    mirrors = run(query, Path.cwd()).split()
    if not mirrors:
        raise WitboxError("apt knows no mirror of Debian. Run `apt-get update` on Debian, and try again.")
    (state / "lists" / "partial").mkdir(parents=True)
    # An older Debian lacks a newer one's signing keys. The recipes' hashes vouch for the files instead.
    lines = [f"deb-src [trusted=yes check-valid-until=no] {mirrors[0]} {suite} main\n" for suite in suites]
    (state / "sources.list").write_text("".join(lines))
    settings = {
        "Dir::Etc::SourceList": state / "sources.list",
        "Dir::Etc::SourceParts": "-",
        "Dir::State::Lists": state / "lists",
        "Dir::Cache": state,
    }
    apt = ["apt-get", "--quiet", *(f"-o{name}={value}" for name, value in settings.items())]
    run([*apt, "update"], state)
    return apt


def pack_python_headers(package: str, place: Path) -> None:
    """Write conda-forge's copy of Python's headers as an archive that is laid out like Python's source."""
    channel = ["--override-channels", "--channel", "conda-forge"]
    run(
        ["micromamba", "create", "--yes", "--no-deps", "--prefix", str(place / "python"), *channel, package],
        place,
    )
    headers = next(place.glob("python/include/python3.*"))
    with tarfile.open(place / "python-headers.tar", "w", format=tarfile.USTAR_FORMAT) as archive:
        for path in sorted(headers.rglob("*.h")):
            if path.name != "pyconfig.h":  # It describes the machine that built the package.
                member = tarfile.TarInfo(f"Python/Include/{path.relative_to(headers)}")
                member.size = path.stat().st_size
                with path.open("rb") as file:
                    archive.addfile(member, file)


def run(command: Sequence[str], folder: Path) -> str:
    try:
        return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout
    except FileNotFoundError:
        raise WitboxError(f"This needs {command[0]}, which is not installed.") from None
    except subprocess.CalledProcessError as error:
        raise WitboxError(f"{' '.join(command)} failed:\n{error.stderr.strip()}") from None


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        main(Path(sys.argv[1]))
    except WitboxError as error:
        sys.exit(str(error))
