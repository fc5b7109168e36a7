"""usage: connects.py SCENE [ARG...]: the programs of connects.bats."""
import socket
import sys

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
