#include "daemon/pch/bitstream.h"

enum {
    MAGIC_BITS = 32,
    TOP_ID_WIDTH = 2
};

enum entry_id {
    END_BLOCK,
    ENTER_BLOCK,
    DEFINE_ABBREVIATION,
    FULL_RECORD,
    FIRST_ABBREVIATION,
};

enum encoding {
    LITERAL,
    FIXED,
    VARIABLE,
    ARRAY,
    CHARACTER,
    BLOB,
};

/* One field of an abbreviation. */
struct field {
    enum encoding encoding;
    uint64_t width;
};

struct bitstream bitstream_open(const void *bytes, size_t size)
{
    return (struct bitstream){bytes, MAGIC_BITS, 8 * (uint64_t)size, TOP_ID_WIDTH,
                              .broken = size < 4};
}

static bool skip(struct bitstream *stream, uint64_t count, uint64_t bits_each)
{
    if (stream->broken || count > (stream->end_bit - stream->bit) / bits_each)
        stream->broken = true;
    else
        stream->bit += count * bits_each;
    return !stream->broken;
}

static void align(struct bitstream *stream)
{
    skip(stream, -stream->bit % 32, 1);
}

static uint64_t read_fixed(struct bitstream *stream, uint64_t width)
{
    uint64_t first = stream->bit;
    uint64_t value = 0;
    stream->broken = stream->broken || width > 64;
    if (!skip(stream, width, 1))
        return 0;
    for (uint64_t i = 0; i < width; i++)
        value |= (uint64_t)(stream->bytes[(first + i) / 8] >> (first + i) % 8 & 1) << i;
    return value;
}

/* The highest bit of each chunk says whether another follows. */
static uint64_t read_variable(struct bitstream *stream, uint64_t width)
{
    uint64_t value = 0;
    for (uint64_t shift = 0; width > 1 && width <= 32 && shift < 64; shift += width - 1) {
        uint64_t more = UINT64_C(1) << (width - 1);
        uint64_t chunk = read_fixed(stream, width);
        value |= (chunk & ~more) << shift;
        if (!(chunk & more))
            return value;
    }
    stream->broken = true;
    return 0;
}

static struct field read_field(struct bitstream *stream)
{
    if (read_fixed(stream, 1)) {
        read_variable(stream, 8);
        return (struct field){.encoding = LITERAL};
    }
    struct field field = {.encoding = (enum encoding)read_fixed(stream, 3)};
    if (field.encoding == FIXED || field.encoding == VARIABLE)
        field.width = read_variable(stream, 5);
    return field.encoding == CHARACTER ? (struct field){FIXED, 6} : field;
}

static void skip_values(struct bitstream *stream, struct field field, uint64_t count)
{
    if (field.encoding == FIXED && field.width > 0)
        skip(stream, count, field.width);
    for (uint64_t i = 0; field.encoding == VARIABLE && i < count && !stream->broken; i++)
        read_variable(stream, field.width);
}

static void define_abbreviation(struct bitstream *stream)
{
    if (stream->abbreviation_count == BITSTREAM_MAX_ABBREVIATIONS) {
        stream->broken = true;
        return;
    }
    stream->abbreviations[stream->abbreviation_count++] = stream->bit;
    for (uint64_t left = read_variable(stream, 5); left > 0 && !stream->broken; left--)
        read_field(stream);
}

static void skip_abbreviated_record(struct bitstream *stream, uint64_t abbreviation)
{
    if (abbreviation >= stream->abbreviation_count) {
        stream->broken = true;
        return;
    }
    struct bitstream definition = *stream;
    definition.bit = stream->abbreviations[abbreviation];
    for (uint64_t left = read_variable(&definition, 5); left > 0 && !stream->broken; left--) {
        struct field field = read_field(&definition);
        if (field.encoding == ARRAY) {
            skip_values(stream, read_field(&definition), read_variable(stream, 6));
            return;
        }
        if (field.encoding == BLOB) {
            uint64_t size = read_variable(stream, 6);
            align(stream);
            skip(stream, size, 8);
            align(stream);
        }
        skip_values(stream, field, 1);
    }
}

static void read_block(struct bitstream *stream, struct bitstream_item *item)
{
    item->id = read_variable(stream, 8);
    uint64_t id_width = read_variable(stream, 4);
    align(stream);
    uint64_t words = read_fixed(stream, 32);
    uint64_t first_bit = stream->bit;
    skip(stream, words, 32);
    item->inside =
        (struct bitstream){stream->bytes, first_bit, stream->bit, .id_width = (unsigned)id_width};
}

static void read_record(struct bitstream *stream, struct bitstream_item *item)
{
    item->code_bit = stream->bit;
    item->id = read_variable(stream, 6);
    item->operand_count = 0;
    for (uint64_t left = read_variable(stream, 6); left > 0 && !stream->broken; left--) {
        uint64_t operand = read_variable(stream, 6);
        if (item->operand_count < BITSTREAM_KEPT_OPERANDS)
            item->operands[item->operand_count++] = operand;
    }
}

bool bitstream_next(struct bitstream *stream, struct bitstream_item *item)
{
    for (uint64_t id; (id = read_fixed(stream, stream->id_width)) != END_BLOCK;) {
        if (id == ENTER_BLOCK || id == FULL_RECORD) {
            item->is_block = id == ENTER_BLOCK;
            (item->is_block ? read_block : read_record)(stream, item);
            return !stream->broken;
        }
        if (id == DEFINE_ABBREVIATION)
            define_abbreviation(stream);
        else
            skip_abbreviated_record(stream, id - FIRST_ABBREVIATION);
    }
    return false;
}
