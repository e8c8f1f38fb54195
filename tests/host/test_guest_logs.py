"""`wasi:logging`."""

import logging

from witbox import Sandbox

LOG = "broker evaluate --expression "


def test_messages_reach_the_embedders_logging_as_single_lines(open_box, caplog, tmp_path):
    calls = [
        'logging.log(logging.Level.TRACE, "", "hidden")',
        'logging.log(logging.Level.INFO, "", "100%s blå")',
        r'logging.log(logging.Level.WARN, "db\r", "one\ntwo\x1b[2J")',
    ]
    with caplog.at_level(logging.INFO, "witbox.guest"):
        result = open_box("broker").run(f"{LOG} '{', '.join(calls)}'", record=tmp_path / "run.db")
        Sandbox.replay(tmp_path / "run.db")
    assert result.stderr == ""
    assert [one for one in caplog.record_tuples if one[0].startswith("witbox.guest")] == [
        ("witbox.guest.probe:broker", logging.INFO, "probe:broker: 100%s blå"),
        ("witbox.guest.probe:broker", logging.WARNING, r"probe:broker: db\r: one\ntwo\x1b[2J"),
    ]


def test_a_run_can_log_only_so_much(open_box, caplog):
    flood = 'len([logging.log(logging.Level.ERROR, "", "x" * (1 if n else 9000)) for n in range(10_050)])'
    assert open_box("broker").run(f"{LOG} '{flood}'").stdout == "10050\n"
    assert len(caplog.messages) == 10_001
    assert caplog.messages[0] == f"probe:broker: {'x' * 8000}…"
    assert caplog.messages[-1].endswith("so the rest are dropped")
