/* Words for PTX that is not translated. Thread-safe. */
#pragma once

/* Returns a text that quotes the instructions, says `why` unless that is NULL, and names the
 * function that does their work on every GPU. The caller frees it. */
char *ptx_advice(const char *instructions, const char *why);
