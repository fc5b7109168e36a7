#include <arpa/inet.h>

#include <string.h>

#include "linux/net/fake_ip.h"
#include "syntax/host_name.h"
#include "util/alloc.h"
#include "util/msg.h"

/*
 * Addresses come from 198.18.0.0/15, which is reserved for benchmarks, and then
 * from 240.0.0.0 to 254.255.255.254, which is reserved for future use.
 * Counting down keeps clear of the laboratories and other proxies that use the
 * start of each.
 */
#define FIRST_TOP 0xc613fffeU
#define FIRST_SIZE 0x1fffeU
#define SECOND_TOP 0xfefffffeU
#define SECOND_SIZE 0xefffffeU

struct fake_ip {
	uint32_t serial; /* how many addresses were given before this one */
	struct address address;
	RB_ENTRY(fake_ip) text_node, serial_node;
	TAILQ_ENTRY(fake_ip) link;
	char text[HOST_MAX];
};

static int
compare_texts(const struct fake_ip *a, const struct fake_ip *b)
{
	return strcmp(a->text, b->text);
}

static int
compare_serials(const struct fake_ip *a, const struct fake_ip *b)
{
	return (a->serial > b->serial) - (a->serial < b->serial);
}

RB_GENERATE_INTERNAL(
    fake_ip_names, fake_ip, text_node, compare_texts, UNUSED static)
RB_GENERATE_INTERNAL(
    fake_ip_serials, fake_ip, serial_node, compare_serials, UNUSED static)

static struct address
address_of(uint32_t serial)
{
	struct address address = { .bytes = { [10] = 0xff, 0xff } };
	uint32_t number =
	    htonl(serial < FIRST_SIZE ? FIRST_TOP - serial :
					SECOND_TOP - (serial - FIRST_SIZE));

	memcpy(address.bytes + 12, &number, sizeof(number));
	return address;
}

/* UINT32_MAX for an address in neither range. */
static uint32_t
serial_of(const struct address *address)
{
	uint32_t number;

	if (!address_is_v4(address))
		return UINT32_MAX;
	memcpy(&number, address->bytes + 12, sizeof(number));
	number = ntohl(number);
	if (FIRST_TOP - number < FIRST_SIZE)
		return FIRST_TOP - number;
	return SECOND_TOP - number < SECOND_SIZE ?
	    FIRST_SIZE + (SECOND_TOP - number) :
	    UINT32_MAX;
}

void
fake_ip_free(struct fake_ips *names)
{
	struct fake_ip *name, *next;

	TAILQ_FOREACH_SAFE(name, &names->by_use, link, next)
		free(name);
	*names = (struct fake_ips){ 0 };
}

static struct fake_ip *
use(struct fake_ips *names, struct fake_ip *name)
{
	TAILQ_REMOVE(&names->by_use, name, link);
	TAILQ_INSERT_TAIL(&names->by_use, name, link);
	return name;
}

/* An entry that is in neither tree: a new one, or the least recently used. */
static struct fake_ip *
take_entry(struct fake_ips *names)
{
	struct fake_ip *name = TAILQ_FIRST(&names->by_use);

	if (names->given >= FAKE_IP_KEPT) {
		RB_REMOVE(fake_ip_names, &names->by_text, name);
		RB_REMOVE(fake_ip_serials, &names->by_serial, name);
		return use(names, name);
	}
	if (name == NULL)
		TAILQ_INIT(&names->by_use);
	name = xcalloc(1, sizeof(*name));
	TAILQ_INSERT_TAIL(&names->by_use, name, link);
	return name;
}

const struct address *
fake_ip_assign(struct fake_ips *names, const char *text)
{
	struct fake_ip key, *name;

	strlcpy(key.text, text, sizeof(key.text));
	if ((name = RB_FIND(fake_ip_names, &names->by_text, &key)) != NULL)
		return &use(names, name)->address;
	if (names->given == FIRST_SIZE + SECOND_SIZE) {
		if (!names->exhausted)
			msg_warn("cannot look up %s or any other new name: one "
				 "run has addresses for %u (fix: use the proxy "
				 "in $HTTPS_PROXY, which needs none)",
			    text, names->given);
		names->exhausted = true;
		return NULL;
	}
	name = take_entry(names);
	strlcpy(name->text, text, sizeof(name->text));
	name->serial = names->given++;
	name->address = address_of(name->serial);
	RB_INSERT(fake_ip_names, &names->by_text, name);
	RB_INSERT(fake_ip_serials, &names->by_serial, name);
	return &name->address;
}

const char *
fake_ip_find(struct fake_ips *names, const struct address *address)
{
	struct fake_ip key = { .serial = serial_of(address) };
	struct fake_ip *name =
	    RB_FIND(fake_ip_serials, &names->by_serial, &key);

	return name ? use(names, name)->text : NULL;
}

bool
fake_ip_was_given(const struct fake_ips *names, const struct address *address)
{
	return serial_of(address) < names->given;
}
