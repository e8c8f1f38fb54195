"""The shell's answers to a prompt."""

import pytest


def test_an_unfinished_command_needs_another_line(box):
    unfinished = ["if a; then", "a |", "a &&", 'echo "a', "echo $(a", "f() {", "a=(1", "cat <<E\na", "a \\"]
    finished = ["", "a", "a &", "# if", "echo 'a\nb'", "cat <<E\na\nE", "a \\\\", "fi", "a >", "a ) ("]
    assert [text for text in unfinished + finished if box.is_incomplete(text)] == unfinished


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("my_f", ["my_function"]),
        ("ls | uniq", ["uniq"]),
        ("if mapf", ["mapfile"]),
        ("echo $my_v", ["$my_variable"]),
        ("cat no", ["notes/", r"now\ then"]),
        (r"cat now\ ", [r"now\ then"]),
        ("cat <notes/", ["notes/a"]),
        ("cat notes/.", ["notes/.hidden"]),
        ("cat zzz", []),
    ],
)
def test_completion(box, line, words):
    box.run("my_function() { :; }; my_variable=1; mkdir notes; touch notes/{a,.hidden} 'now then'")
    assert box.complete(line) == words
