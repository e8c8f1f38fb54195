"""[settings] and [env], from each place that can give them to the guest that reads them."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from witbox import Prepared, Sandbox, ToolError, WitboxError

BROKER = "probe:broker"
READ_URL = """broker evaluate --expression 'setting("URL")'"""


def evaluate(box, expression):
    return box.call(BROKER, "evaluate", {"expression": expression})


def state_format(path):
    with closing(sqlite3.connect(path)) as database:
        (state,) = database.execute("SELECT value FROM kv_store WHERE key = 'witbox:state'").fetchone()
    return json.loads(state)["format"]


@pytest.fixture
def sandbox_file(probes, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdin", None)
    Path("sandbox.toml").write_text(
        f'[packages]\n"{probes("broker")[0]}" = "^1"\n'
        f'[settings."{BROKER}"]\nURL = "http://file"\nTEAM = "file"\n[env]\nA = "file"\nB = "file"\n'
    )
    assert cli("install")[0] == 0
    return Path("sandbox.toml")


def test_a_setting_has_its_default_until_the_owner_gives_a_value(open_box):
    box = open_box("broker")
    assert evaluate(box, "config.get_all()") == "[('URL', 'https://tickets.example.com')]"
    with pytest.raises(ToolError, match="The setting TEAM has no value"):
        evaluate(box, "setting('TEAM')")
    with pytest.raises(ToolError, match="There is no setting HOME"):
        evaluate(box, "setting('HOME')")
    box = open_box("broker", settings={BROKER: {"URL": "", "TEAM": "blå"}})
    assert evaluate(box, "setting('URL'), setting('TEAM')") == "('', 'blå')"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({BROKER: {"url": "x"}}, "probe:broker has no setting url. Did you mean URL?"),
        ({BROKER: {"COLOUR": "x"}}, "has no setting COLOUR. It has TEAM, URL."),
        ({"probe:brokr": {}}, "probe:brokr is named in settings, but is not in the sandbox. Did you mean"),
        ({"std:sh": {"URL": "x"}}, "std:sh has no setting URL. It declares none"),
        ({BROKER: {"URL": 8000}}, "URL: the value must be text. Put it in quotes"),
        ({"URL": "x"}, "settings go in a table for their package"),
        (["URL"], "settings must be a dict"),
    ],
)
def test_a_mistaken_setting_is_refused(open_box, settings, message):
    with pytest.raises(WitboxError) as caught:
        open_box("broker", settings=settings)
    assert message in str(caught.value)


def test_options_and_flags_override_the_file_an_entry_at_a_time(sandbox_file, cli):
    with Prepared.from_file(sandbox_file).open(settings={BROKER: {"TEAM": "own"}}, env={"B": "own"}) as box:
        assert evaluate(box, "config.get_all()") == "[('TEAM', 'own'), ('URL', 'http://file')]"
        assert box.run("echo $A $B").stdout == "file own\n"
    script = f"echo $A $B $C; {READ_URL}"
    assert cli("run", "--env", "B=x=y", "--env", "C=", script) == (0, "file x=y\n'http://file'\n", "")
    status, _, err = cli("mcp", "--env", "B")
    assert (status, "'B' is not NAME=VALUE" in err) == (2, True)


def test_a_snapshot_keeps_them_unless_a_file_says_otherwise(sandbox_file, open_box):
    box = open_box("broker", settings={BROKER: {"URL": "http://saved"}}, env={"A": "saved", "C": "saved"})
    box.run(":")
    box.snapshot("state.db")
    script = f"echo $A $C; {READ_URL}"
    with Sandbox.restore("state.db", settings={BROKER: {"TEAM": "new"}}) as restored:
        assert restored.run(script).stdout == "saved saved\n'http://saved'\n"
    with Sandbox.restore("state.db", sandbox=sandbox_file) as restored:
        assert restored.run(script).stdout == "file saved\n'http://file'\n"
    open_box("broker").snapshot("plain.db")
    assert (state_format("state.db"), state_format("plain.db")) == (2, 1)


def test_a_resumed_run_catches_up_with_the_old_values_and_goes_on_with_the_new(sandbox_file):
    from witbox import Rule, Suspend

    def suspend(call):
        raise Suspend

    options = {"functions": {"pay": lambda: None}, "rules": {"pay": Rule(approve=True)}}
    with Sandbox.from_file(sandbox_file, approve=suspend, **options) as box:
        assert box.run(f"echo $A $C; {READ_URL}; pay; {READ_URL}", record="run.db").suspended
    sandbox_file.write_text(sandbox_file.read_text().replace("file", "edited") + 'C = "new"\n')
    box, result = Sandbox.resume("run.db", sandbox=sandbox_file, approve=lambda call: True, **options)
    box.close()
    assert result.stdout == "file\n'http://file'\n'http://edited'\n"
    assert Sandbox.replay("run.db").stdout == result.stdout
