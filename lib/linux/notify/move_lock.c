#include <fcntl.h>
#include <pthread.h>
#include <time.h>

#include "linux/notify/move_lock.h"
#include "util/clock.h"
#include "util/path.h"

#define PATIENCE_MS                                              \
	1000 /* another run may be stopped, or have the same aim \
	      */
#define PAUSE_NS 50000

struct move_lock {
	int fd; /* -1 if the file could not be made: no such move is then made
		 */
	pthread_mutex_t mutex;
	unsigned sharers; /* threads of ours */
};

struct move_lock *
move_lock_new(const struct policy *policy)
{
	const struct layout *layout = paths_layout(policy->paths);

	if (!layout->guarded || layout->glob_rules.n == 0)
		return NULL;

	autofree char *path =
	    path_join(policy->context->state_dir, "moves.lock");
	struct move_lock *lock = xcalloc(1, sizeof(*lock));
	lock->fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	pthread_mutex_init(&lock->mutex, NULL);
	return lock;
}

/* Unlike flock(2), this keeps the old lock if it cannot get the new one. */
static bool
set(const struct move_lock *lock, int command, short type)
{
	return fcntl(lock->fd, command, &(struct flock){ .l_type = type }) == 0;
}

void
move_lock_share(struct move_lock *lock)
{
	if (lock == NULL)
		return;
	pthread_mutex_lock(&lock->mutex);
	if (lock->sharers++ == 0)
		set(lock, F_OFD_SETLKW, F_RDLCK);
	pthread_mutex_unlock(&lock->mutex);
}

void
move_lock_release(struct move_lock *lock)
{
	if (lock == NULL)
		return;
	pthread_mutex_lock(&lock->mutex);
	if (--lock->sharers == 0)
		set(lock, F_OFD_SETLK, F_UNLCK);
	pthread_mutex_unlock(&lock->mutex);
}

bool
move_lock_exclude(struct move_lock *lock)
{
	int64_t end = clock_ms() + PATIENCE_MS;

	while (lock != NULL && !set(lock, F_OFD_SETLK, F_WRLCK)) {
		if (lock->fd < 0 || clock_ms() >= end)
			return false;
		nanosleep(&(struct timespec){ 0, PAUSE_NS }, NULL);
	}
	return true;
}
