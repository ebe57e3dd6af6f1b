"""Whether the process that left a lock or a scratch folder is known to have ended."""

import socket
import zlib
from pathlib import Path

import psutil


def machine() -> str:
    """A short name for where a process id has its meaning. Containers may share a host name, but not their ids."""
    namespace = Path("/proc/self/ns/pid")
    place = (socket.gethostname(), namespace.readlink() if namespace.exists() else None)
    return f"{zlib.crc32(repr(place).encode()):08x}"


def has_ended(its_machine: str, pid: int) -> bool:
    """False for a process on another machine, of which nothing is known."""
    try:
        return its_machine == machine() and psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
    except psutil.AccessDenied:
        return False
