#include "client/base/elf.h"

#include <string.h>

static bool lies_within(uint64_t offset, uint64_t length, size_t size)
{
    return offset <= size && length <= size - offset;
}

static bool read_header(const char *object, size_t size, Elf64_Ehdr *file)
{
    if (size < sizeof *file || memcmp(object, ELFMAG, SELFMAG) != 0)
        return false;
    memcpy(file, object, sizeof *file);
    return true;
}

bool elf_get_section(const char *object, size_t size, size_t index, struct elf_section *section)
{
    Elf64_Ehdr file;
    if (!read_header(object, size, &file))
        return false;
    Elf64_Shdr *header = &section->header;
    if (index >= file.e_shnum || !lies_within(file.e_shoff, file.e_shnum * sizeof *header, size))
        return false;
    memcpy(header, object + file.e_shoff + index * sizeof *header, sizeof *header);
    bool has_bytes = header->sh_type != SHT_NOBITS;
    if (has_bytes && !lies_within(header->sh_offset, header->sh_size, size))
        return false;
    section->data = has_bytes ? object + header->sh_offset : object;
    section->size = has_bytes ? header->sh_size : 0;
    return true;
}

struct elf_section elf_find_section(const char *object, size_t size, uint32_t type)
{
    struct elf_section section;
    for (size_t i = 0; elf_get_section(object, size, i, &section); i++) {
        if (section.header.sh_type == type)
            return section;
    }
    return (struct elf_section){.data = ""};
}

/* The string at an offset in a table of strings, or "" if none is there. */
static const char *string_at(const struct elf_section *strings, size_t offset)
{
    bool is_there = offset < strings->size && strings->data[strings->size - 1] == '\0';
    return is_there ? strings->data + offset : "";
}

bool elf_find_named_section(const char *object, size_t size, const char *name,
                            struct elf_section *section)
{
    Elf64_Ehdr file;
    struct elf_section names;
    if (!read_header(object, size, &file) ||
        !elf_get_section(object, size, file.e_shstrndx, &names))
        return false;
    for (size_t i = 0; i < file.e_shnum; i++) {
        if (elf_get_section(object, size, i, section) &&
            strcmp(string_at(&names, section->header.sh_name), name) == 0)
            return true;
    }
    return false;
}

static bool get_entry(const struct elf_section *table, size_t index, void *entry, size_t entry_size)
{
    if (index >= table->size / entry_size)
        return false;
    memcpy(entry, table->data + index * entry_size, entry_size);
    return true;
}

bool elf_get_relocation(const struct elf_section *table, size_t index, Elf64_Rela *relocation)
{
    return get_entry(table, index, relocation, sizeof *relocation);
}

struct elf_symbols elf_find_symbols(const char *object, size_t size, uint32_t type)
{
    struct elf_symbols symbols = {.table = elf_find_section(object, size, type)};
    if (!elf_get_section(object, size, symbols.table.header.sh_link, &symbols.names))
        symbols.names.size = 0;
    return symbols;
}

bool elf_get_symbol(const struct elf_symbols *symbols, size_t index, struct elf_symbol *symbol)
{
    if (!get_entry(&symbols->table, index, &symbol->entry, sizeof symbol->entry))
        return false;
    symbol->name = string_at(&symbols->names, symbol->entry.st_name);
    return true;
}
