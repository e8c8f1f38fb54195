"""What a model can do with `edit_file`, `read_file` and `run`, and what it is told."""

import pytest

from witbox import Limits, Param, Rule, Sandbox


@pytest.fixture(scope="module")
def box():
    with Sandbox() as sandbox:
        yield sandbox


def edit(box, content, old, new, **options):
    box.write("f", content, executable=True)
    return box.call_tool("edit_file", {"path": "f", "old": old, "new": new, **options}), box.read("f")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_an_edit_keeps_the_encoding_and_the_line_ends(box, encoding, end):
    def saved(text):
        return text.replace("\n", end).encode(encoding)

    result, content = edit(box, saved("café\none\ntwo\nend"), "\none\ntwo", "\n1 é \\1\n2\n3")
    assert (result.text, content) == (
        "Edited /workspace/f in 1 place, at line 1.",
        saved("café\n1 é \\1\n2\n3\nend"),
    )


@pytest.mark.parametrize(
    ("content", "old", "message"),
    [
        (b"a\nb\na\n", "a", "2 times, at lines 1, 3"),
        (b"aaa", "aa", "2 times"),
        (b"def f():\n\treturn total + 1\n", "def f():\n    return total + 1", "1| def f():\n2| \treturn"),
        (b"x\ncolour = 'red'\n", "color = 'red'", "2| colour = 'red'"),
        (b"a", "", "is empty"),
        (b"a\0", "a", "not text"),
        (b"a \xe9", "a", "cannot hold"),
    ],
)
def test_an_edit_that_is_not_sure_changes_nothing(box, content, old, message):
    result, after = edit(box, content, old, "€")
    assert result.is_error and message in result.text and after == content


def test_an_edit_can_be_made_everywhere(box):
    result, content = edit(box, b"x\na a\na", "a", "b", all=True)
    assert (result.data["replacements"], result.data["line"], content) == (3, 2, b"x\nb b\nb")


def test_a_function_named_edit_file_keeps_its_name():
    with Sandbox(functions={"edit_file": lambda: "mine"}) as box:
        assert box.call_tool("edit_file", {}).text == "mine"
        assert len(box.tool_schemas()) == 5


def test_reading_by_line(box):
    lines = [f"{number:0100}\n" for number in range(1, 20_001)]
    box.write("f", "".join(lines))
    for line, count in ((1, 1), (3, 2), (10_382, 3), (19_999, 5)):
        data = box.call_tool("read_file", {"path": "f", "line": line, "lines": count}).data
        assert data["content"] == "".join(lines[line - 1 :][:count])
        assert data["next_line"] == (line + count if line + count <= 20_000 else None)
    assert box.call_tool("read_file", {"path": "f", "line": 2}).text.endswith("with line 160.]")
    assert "ends before line" in box.call_tool("read_file", {"path": "f", "line": 20_001}).text
    assert box.call_tool("read_file", {"path": "f", "line": 0}).is_error


def test_a_picture_is_given_as_one_unless_it_is_cut_off(box):
    box.write("chart", png := b"\x89PNG\r\n\x1a\n" + bytes(30_000) + b"IEND....")
    assert box.call_tool("read_file", {"path": "chart"}).images == [("image/png", png)]
    box.write("chart", png[:-8])
    assert "cut off" in box.call_tool("read_file", {"path": "chart"}).text


def test_the_model_hears_of_what_an_earlier_call_left_behind():
    with Sandbox() as box:
        assert box.call_tool("run", {"script": "mkdir sub; cd sub; set -e; false"}).text == "[exit code 1]"
        assert "`set -e` is still on" in box.call_tool("run", {"script": "false; echo after"}).text
        for name, more in (("read_file", {}), ("write_file", {"content": "a"}), ("read_file", {})):
            text = box.call_tool(name, {"path": "f", **more}).text
            assert "This is /workspace/f. The shell is in /workspace/sub" in text
        assert box.call_tool("read_file", {"path": "/workspace/f"}).text == "a"


def test_a_time_out_is_at_most_the_owners_and_listeners_get_the_output():
    with Sandbox(limits=Limits(timeout=60)) as box:
        assert box.call_tool("run", {"script": "sleep 30", "timeout": 0.1}).data["limit"] == "timeout"
        assert (
            "0.1 s at most" in box.call_tool("run", {"script": "sleep 30", "timeout": 50}, timeout=0.1).text
        )
        assert box.call_tool("run", {"script": "true", "timeout": 0}).is_error
        heard = []
        box.call_tool("run", {"script": "echo a"}, on_stdout=heard.append)
        assert heard == [b"a\n"]


def test_what_restricts_a_model_comes_first_in_its_prompt(tmp_path):
    def pay(amount: int) -> None: ...

    with Sandbox(
        functions={"pay": pay}, rules={"pay": Rule(Param("amount") < 9)}, mounts={"/d": tmp_path}
    ) as box:
        text = box.instructions()
    assert all(fact in text[:1024] for fact in ("amount < 9", "/d: read-only", "no network", "Limits:"))
    assert "32-bit" in text and "do not await" in text
