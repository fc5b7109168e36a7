"""The rows of "make bench".  bench/run starts this in a private world."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import gitrows
import landlock
import named
import decryption
import window
from agents import agent
from measure import Entry, compare, idle_mib, verdict

HOME = Path.home()
SRC = Path(os.environ["SRC"])
PEERS = SRC.parent / "node_modules"
PROJECT = HOME / "project"
WEB = HOME / "web"

CODEX_CONFIG = """\
default_permissions = "dev"
features.network_proxy = true
[permissions.dev]
extends = ":workspace"
[permissions.dev.network]
enabled = true
allow_local_binding = true
domains = { "ok.test" = "allow" }
"""


def run(*command, **options):
    subprocess.run(command, check=True, **options)


def file_system():
    return subprocess.check_output(
        ["stat", "--file-system", "--format=%T", HOME], text=True).strip()


def repository(path):
    run("git", "init", "-q", "-b", "main", path)
    return path


def fill(top, files):
    for number in range(files):
        directory = top / str(number // 100)
        directory.mkdir(parents=True, exist_ok=True)
        (directory / str(number)).write_text("content\n")


def settings(hidden=0):
    """A file that sbx-run and sandbox-runtime both read."""
    directories = [HOME / "hidden" / str(n) for n in range(hidden)]
    for directory in directories:
        directory.mkdir(parents=True, exist_ok=True)
    path = HOME / f"settings-{hidden}.json"
    path.write_text(json.dumps({
        "network": {"allowedDomains": ["ok.test", "127.0.0.2"],
                    "deniedDomains": []},
        "filesystem": {"allowWrite": ["."], "denyWrite": [],
                       "denyRead": list(map(str, directories))}}))
    return str(path)


def ours(command, target=None, name="sbx-run", flags=(), hidden=0,
         cwd=PROJECT):
    # A fallback exits with 121, so an unconfined run is never timed.
    return Entry(name, ["sbx-run", "-s", settings(hidden), *flags, "--",
                        *command], cwd, target)


def bare():
    return Entry("bare bubblewrap", [
        "bwrap", "--unshare-all", "--die-with-parent", "--ro-bind", "/", "/",
        "--dev", "/dev", "--proc", "/proc", "--bind", str(PROJECT),
        str(PROJECT), "true"], PROJECT)


def srt(command, hidden=0):
    found = PEERS.glob("@anthropic-ai/sandbox-runtime/dist/cli.js")
    return [Entry("sandbox-runtime",
                  [str(path), "-s", settings(hidden), "--", *command],
                  PROJECT, peer=True) for path in found]


def codex(command):
    # The native program: the one that npm links is a launcher in Node.
    return [Entry("Codex", [str(path), "sandbox", "--", *command], PROJECT,
                  peer=True)
            for path in PEERS.glob("@openai/**/vendor/**/codex")
            if path.is_file()][:1]


def landstrip(command, cwd=PROJECT):
    """It has no host list and starts no proxy, so it is in no network row."""
    policy = HOME / "landstrip.json"
    policy.write_text(json.dumps({
        "filesystem": {"allowWrite": ["."], "denyWrite": [".git/hooks"]},
        "network": {"httpProxyPort": 8080}}))
    return [Entry("landstrip",
                  [str(path), "run", "-p", str(policy), "--", *command], cwd,
                  peer=True)
            for path in PEERS.glob("@landstrip/landstrip-linux-*/bin/*")][:1]


def peers(command):
    return srt(command) + codex(command)


def start_server():
    WEB.mkdir()
    (WEB / "small").write_text("hello\n")
    with open(WEB / "large", "wb") as large:
        large.truncate(1 << 30)
    run("as_root", "tee", "-a", "/etc/hosts", input=b"127.0.0.2 ok.test\n",
        stdout=subprocess.DEVNULL)
    run("nginx", "-p", WEB, "-c", SRC / "tests/bench/nginx.conf", "-e",
        WEB / "error.log")


def download(path):
    return ["curl", "--silent", "--show-error", "--fail", "--fail-early",
            "--proxytunnel", "--output", "/dev/null", f"http://ok.test/{path}"]


def compare_relays(title, command, default, builtin, rounds):
    compare(title, [
        Entry("direct", command, PROJECT), ours(command, default),
        ours(command, builtin, "sbx-run --relay builtin",
             ["--relay", "builtin"]),
        *peers(command)], rounds)


def startup():
    compare("true, in a git repository, with one domain allowed",
            [bare(), ours(["true"], 1.3), *peers(["true"]),
             *landstrip(["true"])], 20, 20)


def rules():
    compare("true, with 1,000 denyRead directories",
            [bare(), ours(["true"], 6, hidden=1000), *srt(["true"], 1000)],
            8, 8)


def tree():
    large = repository(HOME / "large")
    fill(large, 200_000)
    compare("true, in a tree of 200,000 files",
            [ours(["true"], name="an empty project"),
             ours(["true"], 1.1, cwd=large)], 20, 20)
    discard = ["--discard"]
    compare("the same, with its writes held back",
            [ours(["true"], name="an empty project", flags=discard),
             ours(["true"], 1.1, flags=discard, cwd=large)], 10, 10)
    shutil.rmtree(large)


def throughput():
    compare_relays("1 GiB through a tunnel", download("large"), 2.5, 1.4, 7)


def tunnels():
    compare_relays("200 short tunnels, one after another",
                   download("small?[1-200]"), 4, 2.3, 11)


def broker():
    # Hiding Landlock gives the broker, as on a kernel before its ABI 9.
    command = ["python3", "-c", """if True:
        import socket
        server = socket.create_server(("127.0.0.1", 0))
        for _ in range(2000):
            socket.create_connection(server.getsockname()).close()
            server.accept()[0].close()"""]
    native = ours(command)
    compare("2,000 connections to a server inside",
            [Entry("unsandboxed", command, PROJECT), native,
             Entry("under the socket broker",
                   ["without", "landlock", *native.command], PROJECT),
             Entry("and no synchronous wake-up",
                   ["without", "landlock,sync_wake_up", *native.command],
                   PROJECT)], 7)


def build():
    copy = repository(shutil.copytree(SRC, HOME / "source", symlinks=True))
    command = ["make", "-s", "-j2"]
    compare("make -j2 of this project",
            [Entry("unsandboxed", command, copy),
             ours(command, 1.02, cwd=copy),
             ours(command, 1.05, "--backend landlock",
                  ["--backend", "landlock"], cwd=copy)],
            4, prepare="rm -rf build")


def unpack():
    fill(HOME / "files", 20_000)
    run("tar", "-czf", "files.tgz", "files", cwd=HOME)
    command = ["tar", "-xzf", str(HOME / "files.tgz")]
    compare("unpacking 20,000 files",
            [Entry("unsandboxed", command, PROJECT), ours(command, 2),
             ours(command, 1.03, "filesystem.guard=mounts",
                  ["--set", "filesystem.guard=mounts"]),
             Entry("no synchronous wake-up",
                   ["without", "sync_wake_up", *ours(command).command],
                   PROJECT)],
            11, prepare="rm -rf files")
    run(*command, cwd=PROJECT)
    again = shlex.join(command)
    for title, act, prepare in (
            ("reading them", ["grep", "-rc", "content", "files"], None),
            ("deleting them with rm -r", ["rm", "-r", "files"], again),
            ("deleting them with git clean", ["git", "clean", "-qfd", "files"],
             again)):
        compare(title, [Entry("unsandboxed", act, PROJECT), ours(act, 1.05),
                        ours(act, None, "filesystem.guard=mounts",
                             ["--set", "filesystem.guard=mounts"])],
                7, prepare=prepare)


def stdin():
    def piped(name, reader, target=None):
        return Entry(name, ["sh", "-c", "head -c 512M /dev/zero | " + reader],
                     PROJECT, target)

    compare("512 MiB through a pipe on stdin",
            [piped("unsandboxed", "cat"), piped("sbx-run", "sbx-run cat", 1.5),
             piped("shared with the shell", "{ sbx-run cat; exit $?; }", 1.5)],
            7)


def memory():
    print("\nmemory of all the sandbox's processes at idle (PSS)")
    for entry in [ours([], 4), *peers([])]:
        size = idle_mib(entry)
        print(f"  {entry.name:26}{size:10.2f} MiB"
              + verdict(size, entry.target, " MiB"))


def scaling():
    def with_rules(count):
        return ours(["true"], name=f"{count:,} rules", hidden=count)

    def with_matches(count):
        top = repository(HOME / f"matches-{count}")
        fill(top, count)
        return ours(["true"], name=f"{count:,} matches", cwd=top,
                    flags=["--deny-read", "./[0-9]*/*"])

    def with_tunnels(count):
        return ours(download(f"small?[1-{count}]"), name=f"{count:,} tunnels")

    for entry in with_rules, with_matches, with_tunnels:
        few, many = entry(1000), entry(10_000)
        # In proportion, give or take the noise; quadratic would be 100.
        many.target = 12
        compare("ten times the work", [few, many], 5)


def install():
    project = repository(HOME / "application")
    packages = {}
    for name in map("p{}".format, range(100)):
        top = HOME / "packages" / name
        fill(top / "package", 40)
        (top / "package/package.json").write_text(
            json.dumps({"name": name, "version": "1.0.0"}))
        run("tar", "-czf", "package.tgz", "package", cwd=top)
        packages[name] = f"file:{top}/package.tgz"
    (project / "package.json").write_text(
        json.dumps({"dependencies": packages}))
    command = ["npm", "install", "--offline", "--no-audit", "--no-fund"]
    compare("npm install of 100 packages, 4,000 files",
            [Entry("unsandboxed", command, project),
             ours(command, 1.15, cwd=project),
             ours(command, 1.25, "sbx-run --explain", ["--explain"],
                  cwd=project)], 11, prepare="rm -rf node_modules")


def gate():
    path = HOME / "rules.json"
    path.write_text(json.dumps({"permissions": {
        kind: [f"Bash({kind}{n} run *)" for n in range(100)]
        for kind in ("ask", "deny")}}))
    empty = HOME / "no-rules.json"
    empty.write_text("{}")
    line = "run:git add -A && make check | tee log"
    compare("loading command rules, and judging a line with --why",
            [Entry(name, ["sbx-run", "-s", str(file), "--why", what], PROJECT)
             for name, file, what in (
                 ("no rules", empty, line),
                 ("200 rules, only loaded", path, "read:."),
                 ("200 rules, and the line", path, line))], 40, 50)


def replacement():
    token = HOME / "token"
    window.measure(["sbx-run", "--deny-read", token], token, PROJECT)


def caches():
    def entry(name, home, *flags):
        (HOME / home / ".npm").mkdir(parents=True, exist_ok=True)
        return Entry(name, ["env", f"HOME={HOME / home}", "sbx-run", *flags,
                            "true"], PROJECT)

    rows = [entry("no layer", "plain", "--deny-write", "~"),
            entry("two layers", "plain"),
            entry("and a copy of .npmrc", "configured")]
    (HOME / "configured/.npmrc").write_text("audit=false\n_auth=secret\n")
    compare("starting with layers over the caches", rows, 20, 10)


def join():
    named.join(sys.modules[__name__])


def git():
    gitrows.rows(sys.modules[__name__])


def bare_host():
    landlock.rows(sys.modules[__name__])


def pattern():
    named.pattern(sys.modules[__name__])


def secrets():
    decryption.rows(WEB, PROJECT, PEERS)


ROWS = {row.__name__: row for row in (
    startup, rules, tree, throughput, tunnels, build, unpack, stdin, memory,
    scaling, install, gate, caches, secrets, replacement, join, pattern,
    agent, git, bare_host, broker)}


def main(names):
    if not set(names) <= set(ROWS):
        raise SystemExit(f"bench: the rows are {', '.join(ROWS)}")
    del os.environ["TMPDIR"]
    HOME.mkdir()
    repository(PROJECT)
    (HOME / ".codex").mkdir()
    (HOME / ".codex/config.toml").write_text(CODEX_CONFIG)
    start_server()
    print(f"Linux {os.uname().release}, {os.cpu_count()} cores, load "
          f"{os.getloadavg()[0]:.1f}, files on {file_system()}. "
          "Medians, ± half the interquartile range.")
    for name in names or ROWS:
        ROWS[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
