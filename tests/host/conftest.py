from pathlib import Path

import pytest

from support.components import publish
from witbox import Sandbox

GUESTS = Path(__file__).parent.parent / "guests"


@pytest.fixture(scope="session")
def probes(_private_folders):
    """Publish the packages in tests/guests that are asked for, building each once for all workers."""
    from witbox_registry.build import build

    published = set()

    def names(*wanted):
        for name in sorted(set(wanted) - published):
            publish(build(GUESTS / name).read_bytes())
            published.add(name)
        return [f"probe:{name}" for name in wanted]

    return names


@pytest.fixture
def open_box(probes):
    """`open_box("plain", limits=...)` is a sandbox with those probes, closed when the test ends."""
    boxes = []

    def opened(*names, **options):
        boxes.append(Sandbox(probes(*names), **options))
        return boxes[-1]

    yield opened
    for box in boxes:
        box.close()
