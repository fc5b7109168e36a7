#include <sys/stat.h>

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>

#include "policy/net/forwards.h"
#include "run/control_fd.h"
#include "settings/host_update.h"
#include "settings/reader.h"
#include "util/compat.h"
#include "util/fd.h"
#include "util/loop.h"
#include "util/msg.h"

#define CHUNK 65536
/* A writer that never pauses must not keep the command from starting. */
#define WAITING_CHUNKS_MAX 256

struct control_fd {
	const struct options *options;
	const struct proxy_config *config;
	struct proxy *proxy;
	struct event *readable;
	struct buf pending;
	bool overlong;		   /* the rest of this line is dropped */
	struct settings *settings; /* of the last good line, or NULL */
	struct forwards forwards;  /* as the sandbox was made */
};

/* Whether the command could open this FIFO by name, and so write the lists. */
static bool
has_a_name(const struct stat *fifo)
{
	struct stat unnamed;
	int ends[2];

	if (fifo->st_nlink == 0)
		return false;
	if (fd_pipe(ends) < 0)
		return true;
	autoclose int in = ends[0];
	autoclose int out = ends[1];
	return fstat(in, &unnamed) < 0 || unnamed.st_dev != fifo->st_dev;
}

/* Marks every descriptor of this file close-on-exec: a leaked write end too. */
static int
hide_copies(const struct stat *file, struct error *err)
{
	DIR *dir = opendir("/dev/fd");
	struct stat st;
	int result = 0;

	if (dir == NULL)
		return error_sys(err, "cannot list /dev/fd");
	for (const struct dirent *e; (e = readdir(dir)) != NULL;) {
		const char *problem;
		int fd = (int)strtonum(e->d_name, 0, INT_MAX, &problem);

		if (problem != NULL || fstat(fd, &st) < 0 ||
		    st.st_dev != file->st_dev || st.st_ino != file->st_ino)
			continue;
		if (fd <= STDERR_FILENO)
			result = error_set(err,
			    "the command would have it as descriptor %d", fd);
		else
			fcntl(fd, F_SETFD, FD_CLOEXEC);
	}
	closedir(dir);
	return result;
}

static int
check(int fd, struct error *err)
{
	struct stat st;

	/* One that is close-on-exec already is our own. */
	if (fcntl(fd, F_GETFD) != 0 || fstat(fd, &st) < 0 ||
	    (fcntl(fd, F_GETFL) & O_ACCMODE) == O_WRONLY)
		return error_set(err, "it is not open for reading");
	if (!S_ISFIFO(st.st_mode) && !S_ISSOCK(st.st_mode) &&
	    !S_ISREG(st.st_mode))
		return error_set(err, "it is not a pipe, a socket or a file");
	if (S_ISFIFO(st.st_mode) && has_a_name(&st))
		return error_set(err,
		    "the command could write to this FIFO by its name (fix: "
		    "remove the FIFO once both ends are open)");
	return hide_copies(&st, err);
}

int
control_fd_check(int fd, struct error *err)
{
	return check(fd, err) < 0 ? error_prefix(err, "--control-fd %d", fd) :
				    0;
}

static bool
forwards_port(const struct forwards *forwards, uint16_t port)
{
	for (size_t i = 0; i < forwards->n; i++)
		if (forwards->v[i] == port || forwards->v[i] == 0)
			return true;
	return false;
}

static void
warn_of_new_forwards(const struct control_fd *c, const struct hosts *hosts)
{
	struct forwards now = forwards_of(hosts);

	for (size_t i = 0; i < now.n; i++) {
		if (forwards_port(&c->forwards, now.v[i]))
			continue;
		msg_notice("--control-fd: a port of localhost that is added "
			   "later can be reached only through the proxy");
		return;
	}
}

static void
apply_line(struct control_fd *c, const char *line)
{
	const struct policy *policy = c->config->policy;
	struct error err;
	struct hosts *hosts = NULL;

	if (line[strspn(line, " \t\r")] == '\0')
		return;
	struct settings *settings = host_update_parse(policy->context,
	    &c->options->request, policy->settings, line, &err);
	if (settings == NULL || (hosts = hosts_build(settings, &err)) == NULL) {
		msg_warn("%s; the lists stay as they were", err.text);
		settings_free(settings);
		return;
	}
	if (c->options->request.features.own_loopback)
		warn_of_new_forwards(c, hosts);
	proxy_replace_hosts(c->proxy, hosts);
	settings_free(c->settings);
	c->settings = settings;
	msg_verbose("--control-fd: the new host lists are in force");
}

static void
apply_whole_lines(struct control_fd *c)
{
	for (char *end;
	     (end = memchr(c->pending.data, '\n', c->pending.len));) {
		*end = '\0';
		if (!c->overlong)
			apply_line(c, c->pending.data);
		c->overlong = false;
		buf_consume(&c->pending, end + 1 - c->pending.data);
	}
	if (c->pending.len <= READER_FILE_MAX)
		return;
	if (!c->overlong)
		msg_warn("--control-fd: a line is larger than 4 MiB; the lists "
			 "stay as they were");
	c->overlong = true;
	buf_resize(&c->pending, 0);
}

/*
 * Reads once, since the caller may share the descriptor and it stays blocking.
 * Returns false at its end.
 */
static bool
read_some(struct control_fd *c)
{
	char bytes[CHUNK];
	ssize_t n = read(c->options->control_fd, bytes, sizeof(bytes));

	if (n < 0 && (errno == EINTR || errno == EAGAIN))
		return true;
	if (n < 0) {
		msg_warn("--control-fd: %s; the lists can change no more",
		    strerror(errno));
		return false;
	}
	buf_add(&c->pending, n > 0 ? bytes : "\n", n > 0 ? n : 1);
	apply_whole_lines(c);
	return n > 0;
}

static void
on_readable(UNUSED int fd, UNUSED short what, void *arg)
{
	if (!read_some(arg))
		control_fd_stop(arg);
}

struct control_fd *
control_fd_new(const struct options *options, const struct proxy_config *config,
    struct proxy *proxy)
{
	struct control_fd *c = xmalloc(sizeof(*c));
	struct pollfd waiting = { options->control_fd, POLLIN, 0 };
	struct stat st;
	bool regular = fstat(waiting.fd, &st) == 0 && S_ISREG(st.st_mode);

	*c = (struct control_fd){ options, config, proxy,
		.forwards = forwards_of(config->policy->hosts) };
	/* A regular file is read to its end before the command can add to it.
	 */
	for (int i = 0;
	     regular || (i < WAITING_CHUNKS_MAX && poll(&waiting, 1, 0) > 0);
	     i++)
		if (!read_some(c))
			return c;
	c->readable =
	    loop_reader_new(config->events, waiting.fd, on_readable, c);
	return c;
}

void
control_fd_stop(struct control_fd *c)
{
	if (c != NULL)
		loop_free_event(&c->readable);
}

void
control_fd_free(struct control_fd *c)
{
	if (c == NULL)
		return;
	settings_free(c->settings);
	buf_free(&c->pending);
	free(c);
}
