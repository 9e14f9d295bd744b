/*
 * A reader of LLVM's bitstream container, in which a precompiled header comes. It walks blocks and
 * records, and knows nothing of what they mean. It never reads outside the bytes that it was given.
 */
#ifndef KILN_DAEMON_BITSTREAM_H
#define KILN_DAEMON_BITSTREAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    BITSTREAM_BLOCK_INFO = 0, /* The block that names all others and their records. */
    BITSTREAM_KEPT_OPERANDS = 64,
    BITSTREAM_MAX_ABBREVIATIONS = 128
};

/* The inside of one block, or the top of a stream. */
struct bitstream {
    const unsigned char *bytes;
    uint64_t bit;
    uint64_t end_bit;
    unsigned id_width;
    bool broken;
    size_t abbreviation_count;
    uint64_t abbreviations[BITSTREAM_MAX_ABBREVIATIONS]; /* Where each is defined. */
};

/* A block, or a record that is written out in full. Abbreviated records are passed over. */
struct bitstream_item {
    bool is_block;
    uint64_t id;             /* The block's id, or the record's code. */
    struct bitstream inside; /* Of a block. */
    uint64_t code_bit;       /* Where a record's code is, in chunks of 6 bits. */
    size_t operand_count;    /* Of those kept, which are the first. */
    uint64_t operands[BITSTREAM_KEPT_OPERANDS];
};

struct bitstream bitstream_open(const void *bytes, size_t size);

/* False at the end, or at anything that makes no sense. */
bool bitstream_next(struct bitstream *stream, struct bitstream_item *item);

#endif
