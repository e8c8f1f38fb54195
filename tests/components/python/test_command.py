# ruff: noqa: E501, F401, F811
import pytest

from support.gnu import like_gnu, scripts
from witbox import Sandbox

FILES = {
    "app/main.py": "import sys, helper, statistics\nprint(__name__, sys.argv, helper.NAME, statistics.OURS)\n",
    "app/helper.py": "NAME = 'helper'\n",
    "app/statistics.py": "OURS = True\n",
    "tool/__main__.py": "import sys\nprint(__package__, sys.argv[1:])\n",
}

SCRIPTS = r"""
python3 -c 'import sys; print(sys.argv, repr(sys.path[0]), __name__)' -x 'a b'
python3 -B app/main.py -c one; python3 -m tool two; python3 tool three; PYTHONPATH=app python3 -c 'import helper'
echo 'import sys; print(sys.argv)' | python3; echo 'import sys; print(sys.argv)' | python3 - a
echo '{"a": [1]}' | python3 -m json.tool; echo hi | python3 -m base64
printf 'a\xff\n' | python3 -c 'import sys; sys.stdout.buffer.write(sys.stdin.buffer.read() * 2)'
python3 -c 'exit(300)'; echo $?; python3 -c 'raise SystemExit("why")'; echo $?; python3 -c 'import os; os._exit(7)'
python3 -c 'def (' 2>&1 | tail -n 1; python3 missing.py; echo $?; python3 -m missing; echo $?; python3 -Z
python3 -O -c 'assert False'; python3 -W error -c 'import warnings; warnings.warn("w")' 2>&1 | tail -n 1
python3 -c 'import atexit; atexit.register(print, "bye"); f = open("out", "w"); f.write("unclosed")'; cat out
python3 -uc 'import os; print("a"); print(os.system("echo b; exit 2")); print(os.popen("echo c").read())'
python3 -c 'import subprocess as s; print(s.run("echo $A; echo e >&2; exit 3", shell=True, env={"A": "1"}, capture_output=True, text=True))'
python3 -c 'import subprocess as s; print(s.check_output(["ls"], cwd="tool"), s.getstatusoutput("echo x >&2"), s.call(["ls", "no"], stderr=s.DEVNULL))'
python3 -c 'import subprocess as s; r = s.run(["tee", "/dev/stderr"], input=b"x" * 5_000_000, capture_output=True); print(len(r.stdout), len(r.stderr))'
python3 -c 'import subprocess as s; a = s.Popen(["yes"], stdout=s.PIPE); b = s.Popen(["head", "-n2"], stdin=a.stdout, stdout=s.PIPE); a.stdout.close(); print(b.communicate())'
python3 -c 'import subprocess as s; p = s.Popen(["cat"], stdin=s.PIPE, stdout=s.PIPE, text=True, bufsize=1); p.stdin.write("a\n"); print(p.stdout.readline(), p.poll()); p.kill(); print(p.wait())'
python3 -c 'import subprocess as s; s.run(["sleep", "20"], timeout=0.1, capture_output=True)' 2>&1 | tail -n 1 | cut -d: -f1
python3 -c 'import subprocess as s; s.run(["no-such"])' 2>&1 | tail -n 1 | cut -d: -f1,3; python3 -c 'import subprocess as s, sys; s.run([sys.executable, "-c", "print(1)"], check=True)'
cd app; python3 -c 'import sqlite3, os; os.chdir("../tool"); sqlite3.connect("x.db").execute("create table t(a)")'; ls ../tool
python3 -c 'from concurrent.futures import ThreadPoolExecutor as T; print(list(T(2).map(abs, [-1, -2])))'
python3 -c $'import asyncio as a\nasync def f(n): await a.sleep(n / 50); print(n)\nasync def main(): await a.gather(f(2), f(1), a.to_thread(abs, 1))\na.run(main())'
python3 -c 'import unittest, doctest, pdb, pydoc, email.message, mimetypes, textwrap, urllib.request, zoneinfo; print("é".encode("cp850"))'
python3 -c 'import hashlib, time; print(hashlib.pbkdf2_hmac("sha1", b"word", b"salt", 3, 50).hex(), 0 <= time.process_time() < 30)'
python3 -c $'def f(): f()\ntry: f()\nexcept RecursionError: print("deep")'
"""


@pytest.mark.parametrize("script", scripts(SCRIPTS))
def test_like_cpython(like_gnu, script):
    like_gnu(script, FILES, needs=["python3"])


def test_a_traceback_shows_only_the_scripts_frames(box):
    box.write("fail.py", b"def fail():\n    raise ValueError('no')\nfail()\n")
    result = box.run("python fail.py")
    assert result.exit_code == 1
    assert [line.strip() for line in result.stderr.splitlines() if "File" in line] == [
        'File "/workspace/fail.py", line 3, in <module>',
        'File "/workspace/fail.py", line 2, in fail',
    ]
    assert result.stderr.endswith("raise ValueError('no')\nValueError: no\n")


def test_each_run_draws_different_random_numbers(box):
    draw = (
        "python -c 'import random, tempfile, uuid; print(random.random(), tempfile.mktemp(), uuid.uuid4())'"
    )
    first, second = (box.run(draw).stdout.split() for _ in range(2))
    assert len({*first, *second}) == 6


def test_a_script_calls_the_embedders_functions():
    with Sandbox(functions={"add": lambda a, b: a + b}) as box:
        result = box.run("python -c 'from witbox_guest import tools; print(tools.add(a=1, b=2))'")
    assert result.stdout == "3\n"


@pytest.mark.parametrize(
    "program",
    [
        "import threading; threading.Event().wait()",
        "import threading; lock = threading.Lock(); lock.acquire(); lock.acquire()",
        "import queue; queue.SimpleQueue().get()",
        "import concurrent.futures as futures; futures.Future().result()",
        "import asyncio; asyncio.run(asyncio.Event().wait())",
        "import threading; threading.Thread(target=threading.Event().wait).start()",
    ],
)
def test_a_wait_that_nothing_can_end_raises(box, program):
    result = box.run("python", stdin=program.encode())
    assert result.exit_code == 1
    assert result.stderr.splitlines()[-1].startswith("RuntimeError: deadlock")


def test_a_failed_host_call_does_not_keep_its_callers_variables(box):
    program = """if True:
        import gc, os, weakref
        from witbox_guest import http, tools

        def survives(action):
            held = set()
            try:
                action()
            except Exception:
                return weakref.ref(held)

        gc.disable()
        actions = [lambda: os.stat("missing"), lambda: tools.missing(), lambda: http.get("http://127.0.0.1:1")]
        print([survives(action)() for action in actions])
    """
    assert box.run("python", stdin=program.encode()).stdout == "[None, None, None]\n"


def test_raw_writes_are_whole(box):
    box.write("big.py", "".join(f"x{n} = {n}\n" for n in range(9000)).encode())
    program = "import _io; print(_io.FileIO('raw', 'w').write(bytes(200_000)))"
    result = box.run(f'python -m py_compile big.py && python __pycache__/big.*.pyc; python -c "{program}"')
    assert (result.stdout, result.stderr) == ("200000\n", "")


def test_source_that_nests_too_deeply_is_not_the_memory_limit(box):
    result = box.run("""python -c 'eval("-" * 100_000 + "1")'""")
    assert (result.exit_code, result.limit) == (1, None)


@pytest.mark.parametrize(
    ("program", "reason"),
    [
        ("import socket; socket.socket()", "no sockets: use urllib.request"),
        ("import socket; socket.create_connection(('localhost', 1))", "no sockets: use urllib.request"),
        ("import ctypes; ctypes.pointer(ctypes.c_int())", "can't follow pointers"),
        ("import resource; resource.setrlimit(resource.RLIMIT_AS, (1, 1))", "only the sandbox's owner"),
        ("import ssl; ssl.create_default_context().load_cert_chain('a.pem')", "client certificate"),
        ("import subprocess; subprocess.run('true', preexec_fn=print)", "cannot fork"),
    ],
)
def test_what_cannot_be_done_raises_with_the_reason(box, program, reason):
    assert reason in box.run("python", stdin=program.encode()).stderr.splitlines()[-1]


def test_zoneinfo_has_the_worlds_zones(box):
    script = "import datetime, zoneinfo; print(datetime.datetime(2024, 7, 1, tzinfo=zoneinfo.ZoneInfo('Europe/Paris')))"
    assert box.run("python", stdin=script.encode()).stdout == "2024-07-01 00:00:00+02:00\n"


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("-c 'import yaml'", '[python] requires = ["pyyaml"]'),
        ("-m yaml", '[python] requires = ["pyyaml"]'),
        ("-c 'import unheard_of'", "[python] in sandbox.toml"),
        ("-c 'import tkinter'", "part of the standard library"),
    ],
)
def test_a_missing_module_comes_with_the_reason(box, arguments, advice):
    result = box.run(f"python {arguments}")
    assert result.exit_code == 1
    assert "No module named" in result.stderr
    assert advice in result.stderr


def test_the_pip_module_is_the_pip_command(box):
    result = box.run("python -m pip install tabulate")
    assert result.exit_code == 126
    assert "`installs` list" in result.stderr


def test_an_agent_is_told_that_python_is_32_bit(box):
    assert box.run("python -c 'import sys; print(sys.maxsize.bit_length() + 1)'").stdout == "32\n"
    assert "32-bit" in box.instructions()
