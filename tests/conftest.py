import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
CONFORMANCE = ROOT.parent / "shared" / "conformance"
SLOWEST = (
    "tests/release/",
    "tests/test_wheel.py",
    "tests/test_docs.py",
    "tests/ports/native/test_libraries.py",
)

pytest.register_assert_rewrite("support")
# A background job starts with Ctrl-C ignored, and would pass that on to the processes that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def _private_folders(tmp_path_factory):
    """Keep tests out of the user's own witbox, and let all workers compile libpython only once."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WITBOX_HOME", str(base / "home"))
        patch.setenv("WITBOX_CACHE", os.environ.get("WITBOX_TEST_CACHE", str(shared / "cache")))
        patch.setenv("WITBOX_QUICK_START", "0")  # Or which code a test ran would depend on the order.
        patch.setenv("DOCKER_CONFIG", str(base / "docker"))
        yield


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty WITBOX_HOME, for a test that publishes or installs."""
    monkeypatch.setenv("WITBOX_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def project(home, tmp_path, monkeypatch):
    """An empty working folder, with an empty WITBOX_HOME."""
    folder = tmp_path / "project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def cli(capfd):
    """Run the command line in this process: `status, out, err = cli("list", "--json")`."""
    from witbox_cli import main

    def run(*arguments):
        capfd.readouterr()
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as exit:
            status = exit.code
        return status, *capfd.readouterr()

    return run


@pytest.fixture
def box():
    from witbox import Sandbox

    with Sandbox() as sandbox:
        yield sandbox


@pytest.fixture(scope="session")
def program():
    """Find an outside program, or skip the test."""
    return lambda name: shutil.which(name) or pytest.skip(f"{name} is not installed")


@pytest.fixture(scope="session")
def mounted(program):
    """Run a command with one more mount, which even root must respect: `mounted("-t tmpfs x /a", "ls")`."""
    private = [program("unshare"), "--map-root-user", "--mount"]
    if subprocess.run([*private, "true"], capture_output=True).returncode:
        pytest.skip("this user can't make a mount namespace")

    def run(mount, *command):
        script = f'mount {mount} && exec "$@"'
        return subprocess.run([*private, "sh", "-c", script, "sh", *command], capture_output=True, text=True)

    return run


@pytest.fixture(scope="session")
def conformance():
    return CONFORMANCE


def pytest_collection_modifyitems(config, items):
    # Started late, one of these would keep the other workers waiting at the end.
    items.sort(key=lambda item: not item.nodeid.startswith(SLOWEST))
    if not CONFORMANCE.is_dir():  # The cases are kept outside the repository.
        config.hook.pytest_deselected(items=[item for item in items if "conformance" in item.fixturenames])
        items[:] = [item for item in items if "conformance" not in item.fixturenames]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"CI allows no skip: {report.longrepr[2]}"
    return report
