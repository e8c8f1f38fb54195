import pytest

from support.gnu import like_gnu  # noqa: F401

FILES = {
    "a.txt": "one\ntwo\nthree\n",
    "b.log": "x" * 1500,
    "empty": "",
    "two words": "spaced\n",
    ".hidden": "secret\n",
    "d/v10.c": "int ten;\n",
    "d/v9.c": "int nine;\n",
    "d/sub/Big.bin": bytes(range(256)) * 40,
    "d/sub/é.txt": "accent\n",
}
# What `FILES` can't say: links, an empty directory, modes and times.
SETUP = """\
mkdir hollow; ln -s a.txt link; ln -s d dlink; ln -s gone broken; chmod 755 b.log
touch -hd '2020-02-03 04:05:06' * .hidden d/* d/sub/*; touch -d '2021-01-01' a.txt
"""


@pytest.fixture
def on_tree(like_gnu):  # noqa: F811
    """Like `like_gnu`, in a small tree with one of everything."""
    return lambda script, needs=(): like_gnu(SETUP + script, FILES, needs)
