"""The parts of landlock_sockets.bats that need exact system calls."""
import errno
import socket
import sys


def expect(actual, *expected):
    assert actual in expected, f"expected one of {expected}, got {actual}"


def listener(address=("127.0.0.1", 0), family=socket.AF_INET):
    """Its queue has room for one client."""
    server = socket.socket(family)
    server.bind(address)
    server.listen(0)
    return server


def talk(client, server):
    client.send(b"x")
    expect(server.accept()[0].recv(1), b"x")


def unix_retry():
    for name in "file", "\0abstract":
        client, first = (socket.socket(socket.AF_UNIX) for _ in range(2))
        client.setblocking(False)
        expect(client.connect_ex(name), errno.ENOENT, errno.ECONNREFUSED)
        server = listener(name, socket.AF_UNIX)
        first.connect(name)
        expect(client.connect_ex(name), errno.EAGAIN)
        talk(first, server)
        expect(client.connect_ex(name), 0)
        accepted = server.accept()[0]
        expect(client.connect_ex(name), errno.EISCONN)
        client.close()
        expect(accepted.recv(1, socket.MSG_DONTWAIT), b"")


globals()[sys.argv[1]]()
