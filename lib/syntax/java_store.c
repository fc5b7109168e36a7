#include "syntax/java_store.h"
#include "util/base64.h"

#define DER_BIT_STRING 0x03
#define DER_SEQUENCE 0x30
#define DER_LONG_FORM 0x80 /* plus the number of bytes in the length */

/* Takes one element of DER, if it has this tag and is under 64 KiB. */
static bool
take_element(struct view *in, uint8_t tag, struct view *contents)
{
	struct view head;

	if (!view_take(in, 2, &head) || (uint8_t)head.data[0] != tag)
		return false;

	size_t len = (uint8_t)head.data[1];
	if (len >= DER_LONG_FORM) {
		if (len > DER_LONG_FORM + 2 ||
		    !view_take(in, len - DER_LONG_FORM, &head))
			return false;
		len = 0;
		for (size_t i = 0; i < head.len; i++)
			len = len << 8 | (uint8_t)head.data[i];
	}
	return view_take(in, len, contents);
}

/* A certificate is its signed part, an algorithm and a signature. */
static bool
take_certificate(struct view *in)
{
	struct view all, part;

	return take_element(in, DER_SEQUENCE, &all) &&
	    take_element(&all, DER_SEQUENCE, &part) &&
	    take_element(&all, DER_SEQUENCE, &part) &&
	    take_element(&all, DER_BIT_STRING, &part) && all.len == 0;
}

void
java_store_certificates(struct view store, struct buf *pem)
{
	while (store.len > 0) {
		struct view rest = store;

		if (!take_certificate(&rest)) {
			view_take(&store, 1, NULL);
			continue;
		}
		buf_adds(pem, "-----BEGIN CERTIFICATE-----\n");
		base64_encode(pem, view_of(store.data, store.len - rest.len));
		buf_adds(pem, "\n-----END CERTIFICATE-----\n");
		store = rest;
	}
}
