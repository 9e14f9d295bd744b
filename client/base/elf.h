/* The sections and symbols of a 64-bit ELF object in memory. Any bytes are safe to pass.
 * Thread-safe. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>

struct elf_section {
    Elf64_Shdr header;
    const char *data; /* Within the object, and not aligned. */
    size_t size;      /* 0 if it takes no room in the file. */
};

/* False past the last section, and for one that does not lie within the object. */
bool elf_get_section(const char *object, size_t size, size_t index, struct elf_section *section);

/* The first section of a type, such as SHT_RELA. It is empty if there is none. */
struct elf_section elf_find_section(const char *object, size_t size, uint32_t type);

/* Finds the first section with a name, such as ".text". False if there is none. */
bool elf_find_named_section(const char *object, size_t size, const char *name,
                            struct elf_section *section);

/* False past the last one. */
bool elf_get_relocation(const struct elf_section *table, size_t index, Elf64_Rela *relocation);

struct elf_symbols {
    struct elf_section table;
    struct elf_section names;
};

struct elf_symbol {
    Elf64_Sym entry;
    const char *name; /* Within the object; "" if it has none. */
};

/* `type` is SHT_SYMTAB for all symbols, or SHT_DYNSYM for the exported ones. */
struct elf_symbols elf_find_symbols(const char *object, size_t size, uint32_t type);

/* False past the last one. */
bool elf_get_symbol(const struct elf_symbols *symbols, size_t index, struct elf_symbol *symbol);
