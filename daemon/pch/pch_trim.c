/*
 * Clang loads a precompiled declaration when a source names it, and also, at the end of every
 * source, all those on two lists. In a HIP header that is about half of them. Neither list has a
 * part in the object:
 *
 * - functions from which to look for calls between host and device that are not allowed. A header's
 *   inline function counts only if the source's own code calls it, and is then reached from there.
 * - static functions and variables to warn of if they are unused, as no system header's ever is.
 *
 * The reader skips a record whose code it does not know, so each list is given such a code. The
 * file names its own blocks and records, so nothing here rests on one release's numbers.
 */
#include "daemon/pch/pch_trim.h"

#include "client/base/memory.h"
#include "daemon/pch/bitstream.h"

#include <string.h>

static const char *const needless_lists[] = {
    "DECLS_TO_CHECK_FOR_DEFERRED_DIAGS",
    "UNUSED_FILESCOPED_DECLS",
};

enum info_record {
    INFO_SET_BLOCK = 1,
    INFO_BLOCK_NAME,
    INFO_RECORD_NAME,
};

enum {
    CHUNK_BITS = 6,
    ONE_CHUNK_CODES = 32,
    TWO_CHUNK_CODES = 1024
};

struct numbers {
    uint64_t block; /* 0 until it is known, as are the codes. */
    uint64_t codes[COUNT_OF(needless_lists)];
};

static bool spells(const struct bitstream_item *record, size_t first, const char *name)
{
    size_t length = strlen(name);
    for (size_t i = 0; i < length && first + i < record->operand_count; i++) {
        if (record->operands[first + i] != (unsigned char)name[i])
            return false;
    }
    return record->operand_count == first + length;
}

static void read_names(struct bitstream *info, struct numbers *numbers)
{
    uint64_t block = 0;
    struct bitstream_item record;
    while (bitstream_next(info, &record) && !record.is_block && record.operand_count > 0) {
        if (record.id == INFO_SET_BLOCK)
            block = record.operands[0];
        if (record.id == INFO_BLOCK_NAME && spells(&record, 0, "AST_BLOCK"))
            numbers->block = block;
        for (size_t i = 0; i < COUNT_OF(needless_lists); i++) {
            if (record.id == INFO_RECORD_NAME && block == numbers->block &&
                spells(&record, 1, needless_lists[i]))
                numbers->codes[i] = record.operands[0];
        }
    }
}

/* The new code must be as long as the old. No record has 0, nor the largest of two chunks. */
static void hide(unsigned char *bytes, const struct bitstream_item *record)
{
    bool is_short = record->id < ONE_CHUNK_CODES;
    unsigned width = is_short ? CHUNK_BITS : 2 * CHUNK_BITS - 1;
    for (uint64_t bit = record->code_bit; bit < record->code_bit + width; bit++) {
        unsigned mask = 1U << bit % 8;
        bytes[bit / 8] = (unsigned char)(is_short ? bytes[bit / 8] & ~mask : bytes[bit / 8] | mask);
    }
}

static int hide_lists(unsigned char *bytes, struct bitstream *block, const struct numbers *numbers)
{
    int hidden = 0;
    struct bitstream_item item;
    while (bitstream_next(block, &item)) {
        for (size_t i = 0; i < COUNT_OF(needless_lists); i++) {
            if (!item.is_block && item.id == numbers->codes[i] && item.id > 0 &&
                item.id < TWO_CHUNK_CODES) {
                hide(bytes, &item);
                hidden++;
            }
        }
    }
    return hidden;
}

int pch_trim(void *bytes, size_t size)
{
    struct bitstream top = bitstream_open(bytes, size);
    struct numbers numbers = {0};
    struct bitstream_item block;
    while (bitstream_next(&top, &block) && block.is_block) {
        if (block.id == BITSTREAM_BLOCK_INFO)
            read_names(&block.inside, &numbers);
        else if (block.id == numbers.block)
            return hide_lists(bytes, &block.inside, &numbers);
    }
    return 0;
}
