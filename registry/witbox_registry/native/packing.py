"""Writing a recipe's files as a wheel."""

import csv
import io
import zipfile
from base64 import urlsafe_b64encode
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

from witbox_registry.atomic import replacing
from witbox_registry.native.recipe import TAG, Recipe
from witbox_registry.native.targets import matching


def write_wheel(path: Path, recipe: Recipe, files: Mapping[str, Path], work: Path) -> None:
    """The same files give the same bytes: they are sorted, and carry no dates."""
    info = f"{recipe.stem}.dist-info"
    licenses = {
        str(file.relative_to(work)): file for name in recipe.license_files for file in matching(work, name)
    }
    contents = {name: files[name].read_bytes() for name in sorted(files)}
    contents |= {f"{info}/licenses/{name}": file.read_bytes() for name, file in licenses.items()}
    contents[f"{info}/METADATA"] = _lines(
        "Metadata-Version: 2.4",
        f"Name: {recipe.name}",
        f"Version: {recipe.version}",
        f"License-Expression: {recipe.license}",
        *(f"License-File: {name}" for name in licenses),
        *(f"Requires-Dist: {requirement}" for requirement in recipe.requires),
    )
    contents[f"{info}/WHEEL"] = _lines(
        "Wheel-Version: 1.0", "Generator: witbox", "Root-Is-Purelib: false", f"Tag: {TAG}"
    )
    contents[f"{info}/RECORD"] = _record(contents, f"{info}/RECORD")
    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, content in contents.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)


def _lines(*lines: str) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def _record(contents: Mapping[str, bytes], own_name: str) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for name, content in contents.items():
        digest = urlsafe_b64encode(sha256(content).digest()).decode().rstrip("=")
        writer.writerow([name, f"sha256={digest}", len(content)])
    writer.writerow([own_name, "", ""])
    return text.getvalue().encode()
