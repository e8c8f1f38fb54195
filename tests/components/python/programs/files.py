import copy
import os
import pickle
import runpy
import site
import sys
import sysconfig
import threading
import time
import warnings


def failure(action):
    try:
        action()
    except Exception as error:
        return type(error).__name__


os.mkdir("real")
with open("real/linked.py", "w+") as file:
    print(file.write("VALUE = 1"), file.buffer.raw.mode)
os.symlink(os.path.abspath("real"), "link")
sys.path.insert(0, os.path.abspath("link"))
print(__import__("linked").VALUE, runpy.run_path("link/linked.py")["VALUE"])
print("linked.py" in os.listdir(os.dup(os.open("real", os.O_RDONLY))))

with open("real/linked.py", "rb", buffering=0) as raw:
    print(failure(lambda: raw.write(b"x")), repr(raw))
print(failure(raw.readable), failure(lambda: open(99)), failure(lambda: open("x", closefd=False)))  # noqa: SIM115
with warnings.catch_warnings(record=True, action="always") as caught:
    open("real/linked.py")  # noqa: SIM115
print([each.category.__name__ for each in caught])

functions = [open, os.stat, os.getcwd, time.sleep, time.strftime]
print(pickle.loads(pickle.dumps(functions)) == copy.deepcopy(functions) == functions)
with open(threading.__file__) as source:
    print("class Thread" in source.read(), os.path.dirname(source.name) == sysconfig.get_path("stdlib"))
print(sysconfig.get_path("purelib") in set(sys.path) & set(site.getsitepackages()))
