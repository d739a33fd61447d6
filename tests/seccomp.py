"""Makes Linux answer some system calls as another file system would, for one process and its children."""

import ctypes
import platform
import struct

NUMBERS = {
    "x86_64": {"flock": 73, "fsync": 74, "link": 86, "fchmod": 91, "linkat": 265, "syncfs": 306, "renameat2": 316},
    "aarch64": {"flock": 32, "linkat": 37, "fchmod": 52, "fsync": 82, "syncfs": 267, "renameat2": 276},
}.get(platform.machine() if platform.system() == "Linux" else "")

LOAD_NUMBER = 0x20
JUMP_IF_EQUAL = 0x15
RETURN = 0x06
ANSWER_WITH_ERRNO = 0x0005_0000
ALLOW = 0x7FFF_0000
SET_NO_NEW_PRIVS = 38
SET_SECCOMP = 22
MODE_FILTER = 2
PRETEND_LINUX_2_6 = 0x2_0000


def answer(**errnos):
    """Each named call now does nothing and gives its error number. With 0, it seems to succeed."""
    steps = [(LOAD_NUMBER, 0, 0, 0)]
    for name in errnos.keys() & NUMBERS.keys():
        steps += [(JUMP_IF_EQUAL, 0, 1, NUMBERS[name]), (RETURN, 0, 0, ANSWER_WITH_ERRNO | errnos[name])]
    steps.append((RETURN, 0, 0, ALLOW))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    libc = ctypes.CDLL(None)
    assert libc.prctl(SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
    assert libc.prctl(SET_SECCOMP, MODE_FILTER, program, 0, 0) == 0


def pretend_old_kernel():
    assert ctypes.CDLL(None).personality(PRETEND_LINUX_2_6) != -1
