/* Finds the certificates in one of Java's trust stores.  No I/O. */
#pragma once

#include "util/buf.h"

/*
 * Appends each one as PEM.  JKS keeps them as plain DER, and so does PKCS #12
 * if it has no password.  An encrypted store gives none.
 */
void java_store_certificates(struct view store, struct buf *pem);
