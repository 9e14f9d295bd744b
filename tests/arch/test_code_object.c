#include "arch/code_object.h"
#include "tests/unit.h"

enum { ADDRESS = 0x1000 };

struct sample {
    Elf64_Ehdr file;
    Elf64_Shdr none, text, names;
    char name_table[8];
    char code[8];
};

static struct sample make_sample(void)
{
    return (struct sample){
        .file = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
                             EV_CURRENT},
                 .e_shoff = offsetof(struct sample, none),
                 .e_shentsize = sizeof(Elf64_Shdr),
                 .e_shnum = 3,
                 .e_shstrndx = 2},
        .text = {.sh_name = 1,
                 .sh_type = SHT_PROGBITS,
                 .sh_flags = SHF_ALLOC,
                 .sh_addr = ADDRESS,
                 .sh_offset = offsetof(struct sample, code),
                 .sh_size = 8},
        .names = {.sh_type = SHT_STRTAB,
                  .sh_offset = offsetof(struct sample, name_table),
                  .sh_size = 8},
        .name_table = "\0.text",
    };
}

static size_t size_of_text(const struct sample *sample, size_t object_size)
{
    AUTO_ELF *object = code_object_open(sample, object_size);
    size_t size = code_object_named_section(object, ".text").size;
    assert_int_equal(code_object_loaded_at(object, ADDRESS).size, size);
    return size;
}

static void a_section_is_found_by_name_and_by_address(void **state)
{
    (void)state;
    struct sample sample = make_sample();
    AUTO_ELF *object = code_object_open(&sample, sizeof sample);
    assert_ptr_equal(code_object_named_section(object, ".text").bytes, sample.code);
    assert_int_equal(code_object_named_section(object, ".data").size, 0);
    assert_ptr_equal(code_object_loaded_at(object, ADDRESS + 3).bytes, sample.code + 3);
    assert_int_equal(code_object_loaded_at(object, ADDRESS + 3).size, 5);
    assert_int_equal(code_object_loaded_at(object, ADDRESS + 8).size, 0);
    assert_int_equal(code_object_loaded_at(object, ADDRESS - 1).size, 0);
}

static void a_section_outside_its_object_is_refused(void **state)
{
    (void)state;
    struct sample sample = make_sample();
    assert_int_equal(size_of_text(&sample, sizeof sample), 8);
    for (size_t size = 0; size < sizeof sample; size++)
        assert_int_equal(size_of_text(&sample, size), 0);
    sample.text.sh_size = UINT64_MAX;
    assert_int_equal(size_of_text(&sample, sizeof sample), 0);
}

static void a_section_that_takes_no_room_has_no_bytes(void **state)
{
    (void)state;
    struct sample sample = make_sample();
    sample.text.sh_type = SHT_NOBITS;
    assert_int_equal(size_of_text(&sample, sizeof sample), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_section_is_found_by_name_and_by_address),
        cmocka_unit_test(a_section_outside_its_object_is_refused),
        cmocka_unit_test(a_section_that_takes_no_room_has_no_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
