# The OCI configuration of container.bash.  The input is the command's words,
# none of them empty.
(["AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD",
  "NET_BIND_SERVICE", "NET_RAW", "SETFCAP", "SETGID", "SETPCAP", "SETUID",
  "SYS_CHROOT"] | map("CAP_" + .)) as $all
| (if $uid == 0 then $all else [] end) as $held
| {
  ociVersion: "1.0.0",
  root: {path: "root"},
  process: {
    args: (split("\u0000") - [""]),
    env: (env | to_entries | map("\(.key)=\(.value)")),
    cwd: $cwd,
    user: {uid: $uid, gid: $uid},
    capabilities: {bounding: $all, effective: $held, permitted: $held}
  },
  mounts: [
    {destination: "/proc", type: "proc", source: "proc"},
    {destination: "/dev", type: "tmpfs", source: "tmpfs", options: ["mode=755"]},
    {destination: "/dev/pts", type: "devpts", source: "devpts",
     options: ["newinstance", "ptmxmode=0666"]},
    {destination: "/dev/shm", type: "tmpfs", source: "shm", options: ["mode=1777"]}
  ],
  linux: {
    namespaces: [{type: ("mount", "pid", "ipc", "uts")}],
    maskedPaths: ["/proc/" + ("acpi", "kcore", "keys", "timer_list")],
    readonlyPaths: ["/proc/" + ("bus", "fs", "irq", "sys", "sysrq-trigger")]
  }
}
