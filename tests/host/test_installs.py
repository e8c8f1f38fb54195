"""Installing into a sandbox that is open: by the embedder, and by a script within the owner's list."""

import asyncio
import zipfile

import pytest

from support.components import make_component, publish
from witbox import AsyncSandbox, Limits, PackageNotFound, Rule, Sandbox, WitboxError
from witbox._kernel import installing

GREEDY = {"files": "write", "http": ["api.example.com"], "spawn": ["*"]}


@pytest.fixture(scope="module", autouse=True)
def _published(_private_folders):
    publish(make_component("live:one", answer=1, description="Counts to one"))
    publish(make_component("live:two", answer=2, description="Counts to two"))
    publish(make_component("live:greedy", needs=GREEDY))
    publish(make_component("live:cat"))
    publish(make_component("live:large", readme="x" * 20_000))
    publish(make_component("elsewhere:one"))


@pytest.fixture
def wheels(tmp_path, monkeypatch):
    """A folder that is pip's only source, with the project `live-lib` in it."""
    (folder := tmp_path / "wheels").mkdir()
    with zipfile.ZipFile(folder / "live_lib-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("live_lib.py", "def main():\n    print('from the wheel')\n")
        about = "live_lib-1.0.dist-info"
        wheel.writestr(f"{about}/METADATA", "Metadata-Version: 2.1\nName: live-lib\nVersion: 1.0\n")
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{about}/entry_points.txt", "[console_scripts]\nlive-tool = live_lib:main\n")
        wheel.writestr(f"{about}/RECORD", "")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(folder))


def installs_in(events):
    return [event for event in events if event["event"] == "install"]


def test_the_embedder_installs_and_the_state_stays(tmp_path):
    events = []
    options = {"functions": {"pay": lambda: "paid"}, "rules": {"pay": Rule(max_calls=1)}}
    with Sandbox(**options, audit=events.append) as box:
        assert box.run("x=kept; echo kept > f; pay; one answer").exit_code == 127
        box.install("live:one")
        assert box.run("echo $x; cat f; one answer; pay; echo $?").stdout == "kept\nkept\n1\n126\n"
        assert box.call("one", "answer") == 1
        assert "one answer" in box.instructions()
        box.snapshot(tmp_path / "saved.db")
        with box.fork() as fork:
            fork.install("live:two")
            assert fork.run("one answer; two answer").stdout == "1\n2\n"
        assert box.run("two answer").exit_code == 127
    with Sandbox.restore(tmp_path / "saved.db") as restored:
        assert restored.call("one", "answer") == 1
    (package,) = installs_in(events)[0]["packages"]
    assert (package["package"], package["digest"][:7]) == ("live:one@1.0.0", "sha256:")


def test_an_async_sandbox_installs():
    async def main():
        async with AsyncSandbox() as box:
            await box.install("live:one")
            return await box.call("one", "answer")

    assert asyncio.run(main()) == 1


@pytest.mark.parametrize(
    ("second", "error", "message"),
    [
        ("live:missing", PackageNotFound, "live:missing"),
        ("live:cat", WitboxError, "cat"),
        ("live:two", WitboxError, "function two"),
    ],
)
def test_a_failed_install_changes_nothing(second, error, message):
    with Sandbox(functions={"two": lambda: 0}) as box:
        before = box.run("ls /usr/bin").stdout
        with pytest.raises(error, match=message):
            box.install("live:one", second)
        assert box.run("ls /usr/bin").stdout == before


def test_by_default_a_script_may_install_nothing(box):
    for script in ("witbox install live:one", "witbox install one", "pip install tabulate"):
        result = box.run(script)
        assert (result.exit_code, len(result.denials)) == (126, 1), result
        assert "`installs` list" in result.stderr
    assert "nothing can be installed" in box.instructions()


def test_a_script_finds_and_installs_what_the_list_allows():
    with Sandbox(installs=["live:one", "live:two"]) as box:
        assert box.run("witbox search counts one").stdout == "live:one  1.0.0  Counts to one\n"
        assert box.run("witbox search greedy").exit_code == 1
        result = box.run("witbox install one && one answer && witbox install one --yes")
        assert result.stdout == "Installed live:one@1.0.0.\n1\nAlready installed.\n"
        assert box.run("witbox install live:two live:greedy; echo $?; two answer").stdout == "126\n"
        assert "live:one live:two" in box.instructions()


def test_a_bare_name_that_could_mean_two_packages_installs_neither():
    with Sandbox(installs=["live:*", "elsewhere:*"]) as box:
        result = box.run("witbox install one")
    assert result.exit_code == 1
    assert "elsewhere:one or live:one" in result.stderr


def test_scripts_that_install_at_once_all_succeed():
    with Sandbox(installs=["live:*"]) as box:
        script = "witbox install live:one >&2 & witbox install live:two >&2 & wait; one answer; two answer"
        assert box.run(script).stdout == "1\n2\n"


def test_a_script_chooses_nothing_but_names_and_versions():
    requests = [
        "witbox install ./tool.wasm",
        "witbox install oci://127.0.0.1/tool:1",
        "witbox install live:one --index other",
        "witbox install pypi:sqlparse",
        "pip install -r requirements.txt",
        "pip install --index-url=http://127.0.0.1/ six",
        "pip install 'six @ http://127.0.0.1/six.whl'",
        "pip install six-1.0-py3-none-any.whl",
        "pip install 'six[extra]'",
        "pip install -e .",
    ]
    with Sandbox(installs=["live:*", "pypi:*", "python:*"]) as box:
        assert [script for script in requests if box.run(script).exit_code != 126] == []


@pytest.mark.parametrize("entry", ["*", "git", "live:one@1", "./tool", "oci://host/tool", "python:six>=1"])
def test_the_list_takes_only_names(entry):
    with pytest.raises(WitboxError, match="takes only names"):
        Sandbox(installs=[entry])


@pytest.mark.parametrize(
    ("options", "granted"),
    [
        ({}, {"files": "write"}),
        ({"grants": {"std:sh": {"files": "read"}}}, {"files": "read"}),
        ({"approve": lambda call: "yes"}, {"files": "write"}),
        ({"approve": lambda call: 1 / 0}, {"files": "write"}),
        ({"approve": lambda call: call.arguments["needs"]["http"] == ["api.example.com"]}, GREEDY),
    ],
)
def test_a_package_gets_the_scripts_files_and_the_rest_only_from_the_approver(options, granted):
    events = []
    with Sandbox(installs=["live:*"], audit=events.append, **options) as box:
        result = box.run("witbox install greedy")
        box.install("live:one")
        assert ("api.example.com" in box.instructions()) == (granted == GREEDY)
    assert installs_in(events)[0]["packages"][0]["grants"] == granted
    assert ("was not allowed to" in result.stdout) == (granted != GREEDY)


def test_a_package_needs_a_grant_to_install():
    grants = {"std:findutils": {"spawn": ["echo"]}}
    with Sandbox(installs=["live:*"], grants=grants) as box:
        result = box.run("echo live:one | xargs witbox install; one answer")
    assert result.exit_code == 127
    assert "`spawn` grant" in result.denials[0].reason


def test_installs_are_limited_in_number_and_size(monkeypatch):
    monkeypatch.setattr(installing, "MAX_SCRIPT_INSTALLS", 2)
    with Sandbox(installs=["live:*"]) as box:
        script = "for name in missing one two; do witbox install live:$name >&2; echo $?; done"
        assert box.run(script).stdout == "1\n0\n126\n"
    with Sandbox(installs=["live:*"], limits=Limits(disk=10_000)) as box:
        result = box.run("witbox install live:large; large answer")
    assert result.exit_code == 127
    assert "disk limit" in result.denials[0].reason


def test_the_list_comes_from_the_sandbox_file_too(tmp_path):
    (tmp_path / "sandbox.toml").write_text('[sandbox]\ninstalls = ["live:one"]\n')
    with Sandbox.from_file(tmp_path / "sandbox.toml", installs=["live:two"]) as box:
        assert box.run("witbox install one two >&2; one answer; two answer").stdout == "1\n2\n"


def test_a_journal_has_earlier_installs_and_refuses_new_ones(tmp_path):
    def sneak():
        box.install("live:two")

    with Sandbox(installs=["live:*"], functions={"sneak": sneak}) as box:
        box.run("witbox install one")
        script = "one answer; witbox search two; witbox install two; sneak; two answer"
        recorded = box.run(script, record=tmp_path / "run.db")
    assert recorded.stdout.startswith("1\nlive:two")
    assert (recorded.stderr.count("while a run is being recorded"), recorded.exit_code) == (2, 127)
    assert Sandbox.replay(tmp_path / "run.db") == recorded


def test_pip_installs_a_library(wheels, tmp_path):
    use = "python -c 'import live_lib; live_lib.main()'"
    with Sandbox(installs=["python:Live_Lib"]) as box:
        assert box.run(use).exit_code == 1
        result = box.run(f"pip install -q 'live.lib>=1' && {use} && pip freeze")
        assert result.stdout == "Installed live-lib==1.0.\nfrom the wheel\nlive-lib==1.0\n", result
        assert box.run("live-tool").stdout == "from the wheel\n"
        assert box.run("touch /usr/lib/python3/site-packages/x").exit_code == 1
        box.snapshot(tmp_path / "saved.db")
    with Sandbox.restore(tmp_path / "saved.db") as restored:
        assert restored.run(use).stdout == "from the wheel\n"


def test_python_requirements_can_be_named_or_installed(wheels, box):
    box.install(python=["live-lib"])
    with Sandbox(python=["live-lib"]) as other:
        assert box.run("python -c 'import live_lib'") == other.run("python -c 'import live_lib'")
    assert box.run("python -c 'import live_lib'").exit_code == 0


def test_a_function_keeps_the_installers_name():
    with Sandbox(functions={"pip": lambda: "mine"}) as box:
        assert box.run("pip").stdout == "mine\n"


def test_a_missing_command_or_module_names_its_install_line(box):
    assert "owner can add it with: witbox install ports:rg\n" in box.run("rg x").stderr
    assert box.run("no-such-command").stderr.endswith("command not found\n")
    with Sandbox(installs=["ports:*", "python:pyyaml"]) as allowed:
        assert allowed.run("rg x").stderr.endswith("not found\nInstall it with: witbox install ports:rg\n")
        assert allowed.run("python -c 'import yaml'").stderr.endswith("Install it with: pip install pyyaml\n")
        assert allowed.run("witbox search --module yaml").stdout == "Install it with: pip install pyyaml\n"
