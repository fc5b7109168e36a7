/* Splits a line of ssh_config(5).  No I/O. */
#pragma once

#include "util/vec.h"

/* Adds its keyword and then its arguments, without their quotes. */
void ssh_line_split(const char *line, struct strv *words);
