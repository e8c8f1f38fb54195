import ctypes
import ctypes.util
import fcntl
import getpass
import grp
import mmap
import os
import pickle
import pwd
import re
import resource
import shutil
import ssl
import struct
import termios


def show(*actions):
    for action in actions:
        try:
            print(repr(action()))
        except Exception as error:
            print(type(error).__name__)


with open("mapped", "w+b") as file:
    show(lambda: mmap.mmap(file.fileno(), 0))
    file.write(b"one\ntwo\nthree"), file.flush()
    with (
        mmap.mmap(file.fileno(), 0) as shared,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY) as private,
    ):
        shared[0:3], shared[-1], private[4] = b"ONE", 33, 84
        show(shared.readline, shared.tell, lambda: shared.find(b"t"), lambda: shared.write(b"2"))
        show(lambda: re.findall(rb"\w+", shared), lambda: shared[::-2], lambda: private[4:7], shared.size)
        show(lambda: shared.seek(99), lambda: shared.write(bytes(99)), lambda: shared[99], file.tell)
        struct.pack_into("2s", shared, 8, b"TH"), shared.move(1, 0, 1)
    show(lambda: shared[0], lambda: os.pread(file.fileno(), 99, 0))
with open("mapped", "rb") as file:
    fixed = mmap.mmap(file.fileno(), 3, access=mmap.ACCESS_READ)
    show(lambda: mmap.mmap(file.fileno(), 0), lambda: mmap.mmap(file.fileno(), 99, prot=mmap.PROT_READ))
show(
    lambda: list(fixed), lambda: fixed.write(b"x"), lambda: memoryview(fixed).readonly, mmap.mmap(-1, 2).read
)


class Header(ctypes.Structure):
    _fields_ = [("kind", ctypes.c_uint8), ("sizes", ctypes.c_int16 * 2), ("name", ctypes.c_char * 3)]


class Bits(ctypes.Union):
    _fields_ = [("real", ctypes.c_float), ("whole", ctypes.c_uint32)]


header = Header(258, (1, -2), name=b"ab")
header.sizes[0] += 6
show(lambda: bytes(header), lambda: ctypes.sizeof(Header), lambda: Header.name.offset, lambda: header.name)
show(lambda: Header.from_buffer_copy(bytes(header)).sizes[:], lambda: hex(Bits(1.5).whole))
show(lambda: ctypes.c_int32(2**31), lambda: ctypes.c_uint64(-1).value, lambda: ctypes.c_int("1"))
show(lambda: ctypes.c_float(0.1).value, lambda: ctypes.c_float(1e99).value, lambda: ctypes.c_bool(5).value)
show(lambda: pickle.loads(pickle.dumps(ctypes.c_double(2))).value, lambda: ctypes.c_void_p().value)
show(lambda: ctypes.create_string_buffer(b"a", 3).raw, lambda: ctypes.create_unicode_buffer("é").value)
show(lambda: ctypes.CDLL("libmissing.so"), lambda: ctypes.util.find_library("missing"))

with open("locked", "w") as first, open("locked") as second:
    show(
        lambda: fcntl.flock(first, fcntl.LOCK_EX), lambda: fcntl.flock(second, fcntl.LOCK_SH | fcntl.LOCK_NB)
    )
    show(
        lambda: fcntl.flock(first, fcntl.LOCK_UN), lambda: fcntl.flock(second, fcntl.LOCK_SH | fcntl.LOCK_NB)
    )
    show(lambda: fcntl.lockf(first, fcntl.LOCK_EX, 1), lambda: fcntl.fcntl(first, fcntl.F_GETFD))
    show(lambda: fcntl.ioctl(first, termios.TIOCGWINSZ, bytes(8)), lambda: termios.tcgetattr(first))
    show(lambda: os.get_terminal_size(first.fileno()))

show(lambda: pwd.getpwuid(0).pw_name, lambda: grp.getgrnam("root").gr_gid, lambda: pwd.getpwnam("no one"))
show(lambda: getpass.getuser() == pwd.getpwuid(os.getuid()).pw_name)
show(lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss > 1000)
show(lambda: resource.getrlimit(resource.RLIMIT_NOFILE)[0] > 100, lambda: resource.getrlimit(99))
usage = shutil.disk_usage(".")
show(lambda: 0 < usage.free <= usage.total - usage.used, lambda: shutil.disk_usage("missing"))

context = ssl.create_default_context()
context.minimum_version = ssl.TLSVersion.TLSv1_3
context.options |= ssl.OP_NO_TICKET
show(
    lambda: context.minimum_version, lambda: context.verify_mode, lambda: ssl.OP_NO_TICKET in context.options
)
show(lambda: ssl.Purpose.SERVER_AUTH.oid, lambda: ssl.cert_time_to_seconds("Jan  5 09:34:43 2018 GMT"))
