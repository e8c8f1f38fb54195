"""Commands that know only WASI, whose standard streams the host must pump."""

import pytest


@pytest.fixture
def box(open_box):
    return open_box("plain", grants={"probe:plain": {"files": "read"}})


def test_status_directory_and_environment(box):
    assert box.run("cd /tmp; GREETING=hi plain where; plain status 42; echo $?").stdout == "/tmp hi\n42\n"


def test_bulk_data_passes_unchanged(box):
    data = bytes(range(256)) * 20000
    assert box.run("plain copy | plain copy > f", stdin=data).exit_code == 0
    assert box.read("f") == data


def test_appending_and_merged_streams_keep_their_order(box):
    assert box.run("echo a > f; plain alternate >> f 2>&1; cat f").stdout == "a\n0\n1\n2\n3\n"


def test_a_closed_reader_ends_it_quietly(box):
    result = box.run("plain flood | head -1; echo ${PIPESTATUS[*]}")
    assert (result.stdout, result.stderr) == ("y\n141 0\n", "")


@pytest.mark.parametrize("source", ["seq 100000 > f; {} < f", "seq 100000 | {}"])
def test_it_takes_from_a_shared_stdin_only_what_it_reads(box, source):
    group = "{ plain take 4; plain status 3; plain status 0; read x; echo $x; wc -l; }"
    assert box.run(source.replace("{}", group)).stdout == "1\n2\n3\n99997\n"
