import pytest

from support.gnu import like_gnu  # noqa: F401

FILES = {
    "words": "pear\nApple\napple\nfig\n\npear\n  plum\nFig\néclair\n",
    "people": "ada 36 london\nbob  7 paris\ncy 36 Oslo\ndee 102 london\neve\n",
    "table": "id,name,size\n3,b,10K\n1,a,2M\n,,\n2,c,512\nlone\n",
    "numbers": "10\n-3\n2.5\n1e2\n007\nx\n+4\n-0\n.5\n 9\n",
    "ten": "".join(f"{number}\n" for number in range(1, 11)),
    "runs": "a 1\na 1\nA 1\nb 1\nc 2\nc 2\nc 2\nd 3\n",
    "left": "a 1\nb 2\nb 3\nd 4\n",
    "right": "b x\nc y z\nd w\ne\n",
    "open": "one\ntwo",
    "empty": "",
    "binary": bytes(range(256)) + bytes(70) + b"hello world\n\xff\xfe end",
    "tabs": "\ta\tbb  \tc\n        d       e f\n  \t g\nabcdefg  h\b\bi\tj\n",
    "prose": (
        "A sandbox runs what an agent wrote, and nothing else.  It has files (of its own), commands, and\n"
        "limits. Dr. Who asked: is that all?  No! There is a journal\ntoo.\n\n"
        "  An indented paragraph follows the first one, and is long enough to need several breaks.\n"
        "  It goes on.\n    Deeper   still, with   gaps.\n"
        "# a comment that is rather long and wordy\n# and more\n"
    ),
    "tree/a.py": "import os\nprint(os.name)\n",
    "tree/b.txt": "import tax\n",
    "tree/deep/c.py": "x = 1\nimport re\n",
}


@pytest.fixture
def samples():
    return FILES
