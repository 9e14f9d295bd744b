/* The daemon starts an io_error with these words when it cannot read a list of blocks. The drop-in
 * passes any other io_error on to the real library, and must not pass this one. */
#pragma once

#define BLOCK_DOUBT "the kernel may be blocked"
