// Formats a device printf.
#pragma once

#include <stdint.h>
#include <stdio.h>

// `words` holds the format and then the arguments. A number takes one word, and a string is inline,
// padded to whole words. Returns the number of bytes printed.
int format_print(FILE *out, const uint64_t *words, size_t count);
