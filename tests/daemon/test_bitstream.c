#include "client/base/memory.h"
#include "daemon/pch/bitstream.h"
#include "daemon/pch/pch_trim.h"
#include "tests/unit.h"

enum {
    ID_WIDTH = 4,
    AST_BLOCK = 8,
    DEFERRED = 64,
    UNUSED = 11,
    OTHER = 65
};

struct writer {
    unsigned char bytes[512];
    size_t bit;
};

static void put(struct writer *writer, uint64_t value, unsigned width)
{
    for (unsigned i = 0; i < width; i++, writer->bit++)
        writer->bytes[writer->bit / 8] |= (unsigned char)((value >> i & 1) << writer->bit % 8);
}

static void put_variable(struct writer *writer, uint64_t value, unsigned width)
{
    uint64_t more = UINT64_C(1) << (width - 1);
    for (; value >= more; value /= more)
        put(writer, more | value % more, width);
    put(writer, value, width);
}

static void align(struct writer *writer)
{
    writer->bit += -writer->bit % 32;
}

static size_t begin_block(struct writer *writer, uint64_t id)
{
    put(writer, 1, 2);
    put_variable(writer, id, 8);
    put_variable(writer, ID_WIDTH, 4);
    align(writer);
    put(writer, 0, 32);
    return writer->bit;
}

static void end_block(struct writer *writer, size_t start)
{
    put(writer, 0, ID_WIDTH);
    align(writer);
    writer->bytes[start / 8 - 4] = (unsigned char)((writer->bit - start) / 32);
}

/* Its operands are `number`, unless that is 0, then the letters of `text`. */
static void put_record(struct writer *writer, uint64_t code, uint64_t number, const char *text)
{
    put(writer, 3, ID_WIDTH);
    put_variable(writer, code, 6);
    put_variable(writer, (number != 0) + strlen(text), 6);
    if (number != 0)
        put_variable(writer, number, 6);
    for (; *text; text++)
        put_variable(writer, (unsigned char)*text, 6);
}

/* Defines [literal 7, blob], and writes one such record. */
static void put_abbreviated_blob(struct writer *writer)
{
    put(writer, 2, ID_WIDTH);
    put_variable(writer, 2, 5);
    put(writer, 1, 1);
    put_variable(writer, 7, 8);
    put(writer, 5 << 1, 4);
    put(writer, 4, ID_WIDTH);
    put_variable(writer, 3, 6);
    align(writer);
    put(writer, 0xffffff, 32);
}

static struct writer write_header(void)
{
    struct writer writer = {"CPCH", 32};
    size_t start = begin_block(&writer, BITSTREAM_BLOCK_INFO);
    put_record(&writer, 1, AST_BLOCK, "");
    put_record(&writer, 2, 0, "AST_BLOCK");
    put_record(&writer, 3, DEFERRED, "DECLS_TO_CHECK_FOR_DEFERRED_DIAGS");
    put_record(&writer, 3, UNUSED, "UNUSED_FILESCOPED_DECLS");
    put_record(&writer, 3, OTHER, "UNUSED_FILESCOPED_DECLS_2");
    end_block(&writer, start);
    start = begin_block(&writer, AST_BLOCK);
    put_abbreviated_blob(&writer);
    put_record(&writer, DEFERRED, 1001, "");
    put_record(&writer, UNUSED, 1002, "");
    put_record(&writer, OTHER, 1003, "");
    end_block(&writer, start);
    return writer;
}

static void test_only_the_codes_of_the_needless_lists_change(void **state)
{
    (void)state;
    struct writer header = write_header();
    assert_int_equal(pch_trim(header.bytes, header.bit / 8), 2);

    struct bitstream top = bitstream_open(header.bytes, header.bit / 8);
    struct bitstream_item block;
    struct bitstream_item record;
    assert_true(bitstream_next(&top, &block) && bitstream_next(&top, &block));
    const uint64_t codes[] = {1023, 0, OTHER};
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        assert_true(bitstream_next(&block.inside, &record));
        assert_int_equal(record.id, codes[i]);
        assert_int_equal(record.operands[0], 1001 + i);
    }
    assert_false(bitstream_next(&block.inside, &record) || block.inside.broken);
}

/* Each copy has an allocation of its own size, so that AddressSanitizer sees any stray access. */
static void test_cut_or_damaged_bytes_are_survived(void **state)
{
    (void)state;
    struct writer header = write_header();
    uint64_t seed = 1;
    for (size_t size = 1; size < header.bit / 8; size++) {
        AUTO_FREE unsigned char *cut = memcpy(must_alloc(size), header.bytes, size);
        assert_int_equal(pch_trim(cut, size), 0);
        for (int round = 0; round < 100; round++) {
            AUTO_FREE unsigned char *damaged =
                memcpy(must_alloc(header.bit / 8), header.bytes, header.bit / 8);
            damaged[size] = (unsigned char)unit_random(&seed, 256);
            pch_trim(damaged, header.bit / 8);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_only_the_codes_of_the_needless_lists_change),
        cmocka_unit_test(test_cut_or_damaged_bytes_are_survived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
