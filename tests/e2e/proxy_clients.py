"""Clients of proxy_servers.py, run inside.  usage: NAME [ARG...]"""

import os
import resource
import socket
import sys
import threading
import time

import proxy_servers
from proxy_servers import CROWD, ECHO, GREETER, RESET, SINK, WEB, abort

HOST = "spare.test"
URL = f"http://{HOST}:{WEB}"
CHUNKED = "Transfer-Encoding: chunked"


def expect(actual, wanted):
    if actual != wanted:
        sys.exit(f"expected {wanted!r:.200}, got {actual!r:.200}")


def proxy(first=b""):
    port = int(os.environ["HTTP_PROXY"].rsplit(":", 1)[1])
    peer = socket.create_connection(("127.0.0.1", port), timeout=60)
    peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    peer.sendall(first)
    return peer


def read(peer, count):
    data = bytearray()
    while len(data) < count and (more := peer.recv(count - len(data))):
        data += more
    return bytes(data)


def rest(peer):
    return peer.makefile("rb").read()


def head(peer):
    data = b""
    while not data.endswith(b"\r\n\r\n"):
        data += peer.recv(1) or sys.exit(f"closed after {data!r}")
    return data


def status(peer):
    return int(head(peer).split()[1])


def connect(port, host=HOST):
    return f"CONNECT {host}:{port} HTTP/1.1\r\n\r\n".encode()


def tunnel(port, host=HOST):
    peer = proxy(connect(port, host))
    expect(status(peer), 200)
    return peer


def ping(peer):
    peer.sendall(b"ping")
    expect(read(peer, 4), b"ping")
    return peer


def request(url, *fields, method="GET"):
    return "\r\n".join([f"{method} {url} HTTP/1.1", *fields, "", ""]).encode()


def body(peer):
    fields = head(peer)
    expect(fields[9:12], b"200")
    return read(peer, int(fields.split(b"Length: ")[1].split()[0]))


def ended(peer):
    try:
        return "closed" if peer.recv(1) == b"" else "open"
    except ConnectionResetError:
        return "reset"


def pause(name):
    """Lets the test look, until it removes the file."""
    open(name, "w").close()
    while os.path.exists(name):
        time.sleep(0.01)


def half_close():
    peer = tunnel(GREETER)
    expect(read(peer, 6), b"hello\n")
    peer.sendall(b"slowly")
    time.sleep(0.05)
    peer.shutdown(socket.SHUT_WR)
    expect(rest(peer), b"6 bytes\n")


def both_ways():
    """More than every buffer holds, to a reader that starts late."""
    data = os.urandom(1 << 20) * 24
    peer = ping(tunnel(ECHO))

    def write():
        peer.sendall(data)
        peer.shutdown(socket.SHUT_WR)

    threading.Thread(target=write, daemon=True).start()
    time.sleep(0.1)
    expect(rest(peer) == data, True)


def urgent():
    peer = ping(tunnel(ECHO))
    peer.send(b"!", socket.MSG_OOB)
    ping(peer)


def early():
    """Sends everything, and its end, before it hears from the proxy."""
    socks = b"\5\1\0\5\1\0\3\x0aspare.test" + ECHO.to_bytes(2, "big")
    for opening in connect(ECHO), socks:
        peer = proxy(opening + b"early")
        peer.shutdown(socket.SHUT_WR)
        expect(rest(peer)[-5:], b"early")
        peer = proxy()
        for byte in opening:
            peer.send(bytes([byte]))
            time.sleep(0.001)
        head(peer) if opening is not socks else read(peer, 12)
        ping(peer)


def leave():
    tunnel(SINK).sendall(bytes(6_000_000))


def count():
    peer = tunnel(GREETER)
    peer.sendall(bytes(300_000))
    time.sleep(0.05)
    peer.shutdown(socket.SHUT_WR)
    expect(rest(peer), b"hello\n300000 bytes\n")


def hold(number):
    peers = [ping(tunnel(CROWD)) for _ in range(int(number))]
    pause("holding")
    for peer in peers:
        ping(peer)


def lose_relay():
    first = ping(tunnel(ECHO))
    pause("first")
    second = ping(tunnel(ECHO))
    pause("second")
    expect(ended(first), "reset")
    ping(second)


def lose_worker():
    pause("idle")
    first = ping(tunnel(ECHO))
    pause("first")
    expect(ended(first), "reset")
    ping(tunnel(ECHO))
    ping(socket.create_connection((HOST, ECHO)))


def tell(order):
    """Gives the hostile worker its order, and prints what comes of it."""
    try:
        print(rest(proxy(order.encode())).decode())
    except ConnectionResetError:
        print("reset by the proxy")


def faults():
    steady = ping(tunnel(ECHO))
    pause("before")
    for _ in range(20):
        with tunnel(RESET) as peer:
            peer.sendall(b"x")
            expect(ended(peer) != "open", True)
        abort(ping(tunnel(ECHO)))
        with proxy(connect(1)) as peer:
            expect(status(peer), 502)
    pause("after")
    ping(steady)


def see_reset():
    peer = tunnel(RESET)
    peer.sendall(b"x")
    expect(ended(peer), "reset")


def bad_requests():
    steady = ping(tunnel(ECHO))
    stalled = [proxy(b"CONNECT spa"), proxy(b"\5"), proxy()]
    for text in (b"\0\1", b"GET /\r\n\r\n", connect(ECHO, "x\0." + HOST),
                 request(URL, "X: " + "x" * 200_000),
                 request(URL, "Content-Length: 1", CHUNKED)):
        expect(status(proxy(text)), 400)
    for message, code in ((b"\2\0\1" + bytes(6), 7), (b"\1\0\3\1\n\0\1", 1),
                          (b"\1\0\3\1x\0\1", 2),
                          (b"\1\0\3\x0aspare.test\0\1", 5)):
        expect(rest(proxy(b"\5\1\0\5" + message))[3], code)
    stalled[0].sendall(connect(ECHO)[11:])
    expect(status(stalled[0]), 200)
    ping(steady)


def hoard():
    """Unfinished heads of 60 kB: about 560 fit."""
    peers = [proxy(request(URL, "X: " + "x" * 60_000)[:-2])
             for _ in range(800)]
    ping(tunnel(ECHO))
    expect(ended(peers[-1]), "reset")
    peers[0].sendall(b"\r\n")
    expect(status(peers[0]), 200)


def dead_lookup():
    waiting = [proxy(connect(80, f"n{n}.dead.test")) for n in range(5)]
    pause("asked")
    ping(tunnel(ECHO))
    for peer in waiting:
        peer.close()


def dead_route():
    ping(tunnel(ECHO, "dual.test"))


def keep_alive():
    peer = proxy(request(URL) * 2)
    first = body(peer)
    expect(body(peer), first)
    peer.sendall(request("http://allowed.test/", "Host: denied.test"))
    expect(body(peer), b"hello from allowed.test\n")
    peer.sendall(request("http://allowed.test/", method="HEAD"))
    expect(status(peer), 200)
    peer.sendall(request(URL) + request("http://denied.test/"))
    expect(body(peer) != first, True)
    expect(status(peer), 403)


def stream():
    """Each chunk is echoed before the next is sent."""
    chunked = request(URL + "/stream", CHUNKED, method="PUT")
    peer = proxy(chunked)
    expect(status(peer), 200)
    for chunk in b"3\r\none\r\n", b"3\r\ntwo\r\n", b"0\r\n\r\n":
        peer.sendall(chunk)
        expect(read(peer, len(chunk)), chunk)
    peer = proxy(chunked + b"1\nsmuggled\r\n")
    expect(status(peer), 400)


def responses():
    expect(rest(proxy(request(URL + "/unframed"))),
           b"HTTP/1.0 200 OK\r\nConnection: close\r\n\r\nto the end")
    expect(rest(proxy(request(URL + "/cut")))[-5:], b"\r\n\r\n1")
    expect(status(proxy(request(URL + "/upgrade"))), 502)
    peer = proxy(request(URL + "/early", "Content-Length: 4", method="PUT"))
    body(peer)
    peer.sendall(b"late")
    expect(ended(peer), "closed")


def upgrade():
    peer = proxy(request(URL + "/upgrade", "Connection: Upgrade",
                         "Upgrade: websocket"))
    expect(status(peer), 101)
    expect(read(peer, 5), b"first")
    ping(peer)
    # An upgrade that the server ignores opens no tunnel.
    peer = proxy(request(URL, "Connection: Upgrade", "Upgrade: websocket")
                 + request("http://denied.test/"))
    body(peer)
    expect(status(peer), 403)


def split_hello(name):
    """A real hello, in records of 7 bytes and packets of 50."""
    import ssl

    sent = ssl.MemoryBIO()
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).wrap_bio(
            ssl.MemoryBIO(), sent, server_hostname=name).do_handshake()
    except ssl.SSLWantReadError:
        message = sent.read()[5:]
    parts = [message[at:at + 7] for at in range(0, len(message), 7)]
    data = b"".join(b"\x16\3\1\0" + bytes([len(p)]) + p for p in parts)
    peer = tunnel(ECHO)
    for at in range(0, len(data), 50):
        peer.sendall(data[at:at + 50])
        time.sleep(0.001)
    answer = read(peer, len(data))
    print("passed" if answer == data else answer.hex())


def raise_limit():
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def many(number):
    raise_limit()
    for peer in [tunnel(CROWD) for _ in range(int(number))]:
        ping(peer)


def crowd(number):
    raise_limit()
    ping(tunnel(CROWD)).close()
    pause("before")
    hold(number)


def can_tunnel(host):
    try:
        peer = proxy(connect(CROWD, host))
        if not peer.recv(100).startswith(b"HTTP/1.1 200"):
            return False
    except ConnectionError:
        return False
    ping(peer)
    return True


def exhaust(host=HOST):
    """Opens tunnels until one is refused, which must not be a hang."""
    peers, refusals = [], 0
    while refusals < 20:
        try:
            peer = proxy(connect(CROWD, host))
            if (reply := peer.recv(100)).startswith(b"HTTP/1.1 200"):
                peers.append(ping(peer))
                continue
            print((reply + rest(peer)).decode())
        except ConnectionError:
            pass
        refusals += 1
    expect(len(peers) > 50, True)
    for peer in peers:
        ping(peer).shutdown(socket.SHUT_WR)
        expect(ended(peer), "closed")
    # The monitor hears of their ends only after we do.
    deadline = time.monotonic() + 10
    while not can_tunnel(host):
        expect(time.monotonic() < deadline, True)
        time.sleep(0.01)


def exhaust_inside():
    listener = socket.create_server(("127.0.0.1", CROWD))
    threading.Thread(target=proxy_servers.crowd, args=[listener],
                     daemon=True).start()
    exhaust("127.0.0.1")


globals()[sys.argv[1]](*sys.argv[2:])
