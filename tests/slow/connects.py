"""usage: connects.py SCENE [ARG...]: the programs of connects.bats."""
import contextlib
import errno
import select
import socket
import sys
import time

IP_MINTTL = 21
SERVER = "spare.test", 7013


def serve(address):
    """Close first, which leaves the proxy's end in TIME_WAIT."""
    with socket.create_server((address, SERVER[1]), backlog=999) as listener:
        while True:
            with listener.accept()[0] as client:
                client.send(b"hi")


def bound(port):
    sock = socket.socket()
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    sock.bind(("", port))
    return sock


def finish(sock):
    with sock:
        assert sock.recv(9) == b"hi" and sock.recv(1) == b""


def many(count):
    server = socket.gethostbyname(SERVER[0]), SERVER[1]
    for number in range(int(count)):
        sock = bound(20000 + number % 100)
        sock.connect(server)
        finish(sock)


def stall(address):
    """Drop each SYN at port 7014, by a full queue, until 7015 is called."""
    slow = socket.create_server((address, 7014), backlog=0)
    with socket.create_connection((address, 7014)):
        socket.create_server((address, 7015)).accept()
        slow.listen(999)
        slow.accept()
    while True:
        with slow.accept()[0] as client, contextlib.suppress(OSError):
            client.send(b"hi")


def begin(family, server):
    sock = socket.socket(family)
    sock.setblocking(False)
    assert sock.connect_ex(server) == errno.EINPROGRESS
    return sock


def outcome(sock):
    assert select.select([], [sock], [], 30)[1]
    sock.setblocking(True)
    return sock.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)


def in_progress():
    """A host that does not answer yet holds up nothing else."""
    address = socket.gethostbyname(SERVER[0])
    slow = begin(socket.AF_INET, (address, 7014))
    assert slow.connect_ex((address, 7014)) == errno.EALREADY
    for family, prefix in (socket.AF_INET, ""), (socket.AF_INET6, "::ffff:"):
        sock = begin(family, (prefix + address, SERVER[1]))
        assert outcome(sock) == 0
        finish(sock)

    for _ in range(6):
        for _ in range(100):
            begin(socket.AF_INET, (address, 7014)).close()
        time.sleep(0.2)

    closed = socket.socket()
    closed.setblocking(False)
    error = closed.connect_ex((address, 7016))
    assert errno.ECONNREFUSED in (error, outcome(closed))
    assert closed.connect_ex((address, 7016)) not in (0, errno.EISCONN)

    assert not select.select([slow], [slow], [], 0)[1]
    socket.create_connection((address, 7015)).close()
    assert outcome(slow) == 0
    assert slow.connect_ex((address, 7014)) in (0, errno.EISCONN)
    finish(slow)


def many_at_once(count):
    server = socket.gethostbyname(SERVER[0]), SERVER[1]
    for _ in range(int(count) // 100):
        for sock in [begin(socket.AF_INET, server) for _ in range(100)]:
            assert outcome(sock) == 0
            finish(sock)


def late_reset():
    """Miss the old socket's ACK, as if preempted, and so do not reset it."""
    sock = bound(20000)
    sock.connect(SERVER)
    finish(sock)
    sock = bound(20000)
    # The kernel's packets have a TTL of 64, and the proxy's refusal has more.
    sock.setsockopt(socket.IPPROTO_IP, IP_MINTTL, 65)
    sock.settimeout(0.5)
    try:
        sock.connect(SERVER)
    except TimeoutError:
        pass
    sock.setsockopt(socket.IPPROTO_IP, IP_MINTTL, 0)
    sock.settimeout(30)
    finish(sock)


def names(count):
    """Look up many names, and use two addresses from before them."""
    def connect(address):
        finish(socket.create_connection((address, SERVER[1])))

    busy = socket.gethostbyname("busy.spare.test")
    idle = socket.gethostbyname("idle.spare.test")
    given = {busy, idle}
    for number in range(int(count)):
        given.add(socket.gethostbyname(f"n{number}.spare.test"))
        if number % 50000 == 0:
            connect(busy)
    assert len(given) == int(count) + 2, len(given)
    connect(busy)
    try:
        connect(idle)
    except ConnectionRefusedError:
        print("the idle address is refused")
    connect("idle.spare.test")
    connect(SERVER[0])


globals()[sys.argv[1]](*sys.argv[2:])
