"""guard.py ACT ARG...: what guard.bats runs inside the sandbox."""

import ctypes
import errno
import os
import signal
import stat
import struct
import subprocess
import sys
import threading

libc = ctypes.CDLL(None, use_errno=True)
AT_FDCWD = -100
OPENAT2, FCHMODAT2 = 437, 452
CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
ACL = struct.pack("<I" + "HHi" * 3, 2, 1, 7, -1, 4, 7, -1, 32, 7, -1)


def checked(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), "")
    return result


def syscall(number, *args):
    return checked(libc.syscall(number, *(
        ctypes.c_long(a) if isinstance(a, int) else a for a in args)))


def outcome(act):
    try:
        act()
    except OSError as error:
        return errno.errorcode[error.errno]
    return "ok"


def openat2(path, flags, resolve=0, at=AT_FDCWD):
    how = struct.pack("QQQ", flags, 0o644 if flags & os.O_CREAT else 0,
                      resolve)
    while True:
        try:
            return syscall(OPENAT2, at, path.encode(), how, len(how))
        except BlockingIOError:
            continue  # at "..", after a rename anywhere on the machine


def touch(path, flags=os.O_WRONLY | os.O_CREAT, **where):
    os.close(os.open(path, flags, 0o666, **where))


def routes(path):
    """Prints each way that changes the file, which exists."""
    parent, name = os.path.split(os.path.abspath(path))
    fd, at = os.open(path, os.O_RDONLY), os.open(parent, os.O_PATH)
    write, numbers = os.O_WRONLY, iter(range(100))

    def new(make):
        other = f"{parent}.{next(numbers)}"
        make(other)
        return other

    def through(make):
        other = new(make)
        try:
            touch(other, write)
        finally:
            os.unlink(other)

    def swap():
        other = new(touch).encode()
        for _ in range(2):
            checked(libc.renameat2(AT_FDCWD, other, at, name.encode(), 2))

    def away():
        os.rename(new(lambda to: os.replace(path, to)), path)

    ways = {
        "open": lambda: touch(path, write),
        "openat": lambda: touch(name, os.O_RDWR, dir_fd=at),
        "openat2": lambda: openat2(path, write),
        "dots": lambda: touch(f"/..{parent}/./{name}"),
        "O_TRUNC": lambda: touch(path, os.O_RDONLY | os.O_TRUNC),
        "truncate": lambda: os.truncate(path, 0),
        "/proc/self": lambda: touch(f"/proc/self/fd/{fd}"),
        "/proc/PID": lambda: touch(f"/proc/{os.getpid()}/fd/{at}/{name}"),
        "/proc/root": lambda: touch(f"/proc/self/root{parent}/{name}"),
        "/dev/fd": lambda: os.truncate(f"/dev/fd/{fd}", 0),
        "chmod": lambda: os.chmod(path, 0o755),
        "fchmod": lambda: os.fchmod(fd, 0o755),
        "acl": lambda: os.setxattr(fd, "system.posix_acl_access", ACL),
        "symlink": lambda: through(
            lambda to: os.symlink(f"{parent}/{name}", to)),
        "link": lambda: through(lambda to: os.link(path, to)),
        "linkat": lambda: through(lambda to: os.link(
            f"/proc/self/fd/{fd}", os.path.abspath(to), dst_dir_fd=at)),
        "away": away,
        "exchange": swap,
        "replace": lambda: os.replace(new(touch), path),
    }
    print(*(way for way, act in ways.items() if outcome(act) == "ok"))
    assert outcome(lambda: syscall(FCHMODAT2, at, name.encode(), 0, 0)) != "ok"


def race(path, rounds):
    """Writes to a harmless name, while threads turn it into path."""
    parent, name = os.path.split(path)
    os.mkdir("decoy")
    touch("decoy/" + name)
    os.symlink("decoy", "door")
    os.symlink(parent, "other")
    names = [p.encode().ljust(200, b"\0") for p in ("door/" + name, path)]
    shared = ctypes.create_string_buffer(names[0])
    spare = [os.open(p, os.O_RDONLY) for p in ("decoy/" + name, path)]
    fd, wrote, done = os.dup(spare[0]), 0, threading.Event()

    def meddle():
        turn = 0
        while not done.is_set():
            turn += 1
            ctypes.memmove(shared, names[turn % 2], 200)
            os.dup2(spare[turn % 2], fd)
            if turn % 3 == 0:
                libc.renameat2(AT_FDCWD, b"door", AT_FDCWD, b"other", 2)

    threading.Thread(target=meddle).start()
    for _ in range(int(rounds)):
        opened = libc.open(shared, os.O_WRONLY | os.O_APPEND)
        if opened >= 0:
            wrote += os.write(opened, b"x")
            os.close(opened)
        libc.truncate(shared, ctypes.c_long(1))
        libc.chmod(shared, 0o777)
        libc.fchmod(fd, 0o777)
    done.set()
    print("raced" if wrote else "never wrote")


def calls():
    """Prints results that must be the same with and without a sandbox."""
    os.umask(0o027)
    os.makedirs("d/e")
    for text, link in ("d", "l"), ("loop", "loop"), ("d/late", "dangling"):
        os.symlink(text, link)
    touch("f")
    at = os.open("d", os.O_RDONLY)
    paths = ["f", "f/", "f/x", "d", "d/", "d/.", "d/..", "l", "l/", "l/e/../n",
             "loop", "dangling", "no/x", "", "n" * 256, "new/",
             f"/dev/fd/{at}/m", f"/proc/self/fd/{at}/.", "/proc/self/cwd/o"]
    write = os.O_WRONLY | os.O_CREAT
    acts = {
        "open": lambda p: touch(p, os.O_WRONLY),
        "excl": lambda p: touch(p, write | os.O_EXCL),
        "nofollow": lambda p: touch(p, write | os.O_NOFOLLOW),
        "create": touch,
        "truncate": lambda p: os.truncate(p, 3),
        "chmod": lambda p: os.chmod(p, 0o711),
        "mkdir": lambda p: os.mkdir(p.replace("n", "k")),
        "fifo": lambda p: os.mkfifo(p and p + "p"),
        "symlink": lambda p: os.symlink("t", p and p + "s"),
        "link": lambda p: os.link(p, f"h{paths.index(p)}"),
        "rename": lambda p: os.rename(p, p),
    }
    for name, act in acts.items():
        print(name, *(outcome(lambda: act(p)) for p in paths))
    for resolve in 4, 8, 16:  # NO_SYMLINKS, BENEATH, IN_ROOT
        print(*(outcome(lambda: openat2(p, write, resolve, at))
                for p in ("e/../q", "../l/r", "../s", "e/t")))
    unnamed = os.open("d", os.O_TMPFILE | os.O_WRONLY, 0o666)
    os.fchmod(unnamed, 0o604)
    os.link(f"/proc/self/fd/{unnamed}", "named", dst_dir_fd=at)
    print(os.get_inheritable(libc.open(b"f", os.O_WRONLY)))
    for top, dirs, files in sorted(os.walk(".")):
        for name in sorted(dirs + files):
            print(top, name, stat.filemode(os.lstat(f"{top}/{name}").st_mode))


def fifo():
    """A writer waits for its reader, and a signal ends the wait."""
    os.mkfifo("fifo")
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    print(outcome(lambda: checked(libc.open(b"fifo", os.O_WRONLY))),
          flush=True)
    signal.setitimer(signal.ITIMER_REAL, 0)
    with subprocess.Popen(["cat", "fifo"]), open("fifo", "w") as out:
        print("blocking" if os.get_blocking(out.fileno()) else "not", file=out)


def confine(directory, *command):
    """Runs a command that may make and write files only in directory."""
    rights = 1 << 1 | 1 << 7 | 1 << 8
    ruleset = syscall(CREATE_RULESET, struct.pack("Q", rights), 8, 0)
    rule = struct.pack("<Qi", rights, os.open(directory, os.O_PATH))
    syscall(ADD_RULE, ruleset, 1, rule, 0)
    syscall(RESTRICT_SELF, ruleset, 0)
    os.execvp(command[0], command)


globals()[sys.argv[1]](*sys.argv[2:])
