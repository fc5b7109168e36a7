/*
 * The seccomp filter that stands in for the namespaces.  It is loaded on top of
 * the FILTER_USER_NAMESPACES variant of linux/confine/seccomp_rules.h.
 */
#pragma once

/*
 * In the init.  Opens that write or that list a directory are trapped, and
 * more by the variant's FILTER_BARE bits and FILTER_GIT_STAT.  Returns the
 * listener, or -1 and errno.
 */
int filter_install(unsigned variant);
/* In the command, under FILTER_BARE_SIGNALS.  The init needs that call. */
int filter_refuse_pidfd_signals(void);
