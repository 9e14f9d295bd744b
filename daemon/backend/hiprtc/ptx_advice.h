/* What to tell someone whose kernel holds PTX. */
#pragma once

/*
 * Quotes the instructions, and names what does their work on every GPU. `assembly` is one line, or
 * what stands between an asm statement's parentheses. The caller frees the text.
 */
char *ptx_advice(const char *assembly);
