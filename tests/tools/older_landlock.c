/*
 * A library for /etc/ld.so.preload.  Programs that ask for Landlock's version
 * are told 2, that of Linux 5.19 to 6.1, and so use nothing newer.
 */
#include <sys/syscall.h>

#include <dlfcn.h>
#include <stdarg.h>

long syscall(long number, ...);

static long (*real)(long, ...);

__attribute__((constructor)) static void
find_real(void)
{
	*(void **)&real = dlsym(RTLD_NEXT, "syscall");
}

long
syscall(long number, ...)
{
	long arg[6];
	va_list list;

	va_start(list, number);
	for (int i = 0; i < 6; i++)
		arg[i] = va_arg(list, long);
	va_end(list);
	if (real == 0)
		find_real();

	long result =
	    real(number, arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]);
	return number == SYS_landlock_create_ruleset && (int)arg[2] == 1 &&
		result > 2 ?
	    2 :
	    result;
}
