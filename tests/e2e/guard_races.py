"""guard_races.py ACT...: what guard_races.bats runs, each act in a process."""

import ctypes
import os
import socket
import sys
import time

SECONDS = float(os.environ.get("RACE_SECONDS", "0.3"))


def attempt(call, *args):
    try:
        return call(*args)
    except OSError:
        return None


def append(path):
    with open(path, "a") as file:
        file.write("#raced\n")


def move():
    """Moves the directory b back and forth."""
    attempt(os.rename, "a/b", ".git/b")
    os.rename(".git/b", "a/b")


def climb():
    """Writes above b, wherever that is by now."""
    attempt(os.chdir, "a/b")
    append("../b/" * 100 + "../config")


def exchange():
    """Swaps the host's directory with the one that the other run made."""
    ctypes.CDLL(None).renameat2(-100, b"hosts", -100, b"made", 2)


def pass_off():
    """Writes as if in its own directory."""
    append("made/.mcp.json")


def remake():
    """Makes a directory under a free name, writes there, and deletes it."""
    for name in ("made", "hosts"):
        attempt(os.mkdir, name)
        attempt(append, f"{name}/.mcp.json")
    for name in ("made", "hosts"):
        held = attempt(os.open, name, os.O_RDONLY)
        if held is None:
            continue
        if "original" not in os.listdir(held):
            attempt(lambda held=held: os.unlink(".mcp.json", dir_fd=held))
        os.close(held)
        attempt(os.rmdir, name)


def fill():
    """Puts a name that will be protected in a directory, for a moment."""
    append("prepared/mcp.json")
    os.unlink("prepared/mcp.json")


def install():
    """Moves that directory to where the name is protected."""
    attempt(os.rename, "prepared", ".github")
    if os.path.exists(".github/mcp.json"):
        append("got-in")
    attempt(os.rmdir, ".github/workflows")
    attempt(os.rmdir, ".github")
    os.makedirs("prepared/workflows")


def blink():
    """Gives a link another name, for a moment."""
    os.rename("link", "brief")
    os.rename("brief", "link")


def deliver():
    """Moves that name, which is mostly missing, to where no link may be."""
    os.rename("brief", ".git/arrived")


def plant():
    """Makes and deletes a lock, with calls that the guard does not see."""
    git = os.open(".git", os.O_PATH)
    with socket.socket(socket.AF_UNIX) as sock:
        attempt(sock.bind, ".git/config.lock")
    attempt(lambda: os.unlink("config.lock", dir_fd=git))
    os.close(git)


def lock():
    """Tries to get the real lock, and not a draft."""
    with open(".git/config.lock", "a") as file:
        if os.fstat(file.fileno()).st_dev == os.stat(".git").st_dev:
            append("got-lock")


for act in sys.argv[1:]:
    if os.fork() == 0:
        append(f"{act}.began")
        end = time.monotonic() + SECONDS
        while time.monotonic() < end:
            attempt(globals()[act])
        os._exit(0)
while attempt(os.wait):
    pass
