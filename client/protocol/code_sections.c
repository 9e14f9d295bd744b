#include "client/protocol/code_sections.h"

static bool lies_within(size_t size, size_t offset, size_t length)
{
    return offset <= size && length <= size - offset;
}

static Elf64_Shdr read_section(const char *table, size_t index)
{
    Elf64_Shdr section;
    memcpy(&section, table + index * sizeof section, sizeof section);
    return section;
}

size_t code_sections_find(const char *object, size_t size, const char **table)
{
    Elf64_Ehdr file;
    if (size < sizeof file)
        return 0;
    memcpy(&file, object, sizeof file);
    if (memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 || file.e_shoff == 0 ||
        !lies_within(size, file.e_shoff, sizeof(Elf64_Shdr)))
        return 0;
    *table = object + file.e_shoff;
    /* A count that is too large for the file's header is in the first section's. */
    size_t count = file.e_shnum ? file.e_shnum : read_section(*table, 0).sh_size;
    return count <= (size - file.e_shoff) / sizeof(Elf64_Shdr) ? count : 0;
}

/* Symbols are left out, because clang names one after a digest of the source and its comments. */
void code_sections_visit(const char *object, size_t size,
                         void (*take)(void *context, const void *bytes, size_t size), void *context)
{
    const char *table = NULL;
    size_t count = code_sections_find(object, size, &table);
    size_t taken_bytes = 0;
    for (size_t i = 1; i < count; i++) {
        Elf64_Shdr section = read_section(table, i);
        if (!(section.sh_flags & SHF_ALLOC) ||
            (section.sh_type != SHT_PROGBITS && section.sh_type != SHT_NOTE) ||
            !lies_within(size, section.sh_offset, section.sh_size))
            continue;
        take(context, object + section.sh_offset, section.sh_size);
        taken_bytes += section.sh_size;
    }
    if (taken_bytes == 0)
        take(context, object, size);
}
