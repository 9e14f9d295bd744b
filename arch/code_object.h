/* Reads ELF objects in memory through libelf. Any bytes are safe to pass. Thread-safe. */
#pragma once

#include "client/base/base.h"

#include <gelf.h>

/* Declares an Elf * that is closed when it leaves scope. */
#define AUTO_ELF __attribute__((cleanup(code_object_close))) Elf

/* The bytes must outlive the object. If they are not ELF, it has no sections. */
Elf *code_object_open(const void *bytes, size_t size);
void code_object_close(Elf **object);

/* Returns the contents of the first section of a type, or NULL, and fills in its header. */
Elf_Data *code_object_find_section(Elf *object, uint32_t type, GElf_Shdr *header);

struct symbol {
    const char *name; /* It lives as long as the object, and is NULL past the last symbol. */
    GElf_Sym entry;
    size_t index;

    /* symbol_next() goes on from these: the symbol's table, and the section that has the names. */
    Elf *object;
    Elf_Data *table;
    size_t names;
};

/* `type` is SHT_SYMTAB for all symbols, or SHT_DYNSYM for the exported ones. */
struct symbol code_object_symbol(Elf *object, uint32_t type, size_t index);
void symbol_next(struct symbol *symbol);

#define SYMBOLS_FOR_EACH(item, object, type)                                    \
    for (struct symbol item = code_object_symbol(object, type, 0); (item).name; \
         symbol_next(&(item)))

/* A section's bytes lie within the object, and need not be aligned. */
struct section {
    GElf_Shdr header;
    const char *bytes;
    size_t size; /* The size is 0 if the section takes no room, or runs past the object's end. */
};

/* Returns the first section with this name, such as ".text", or all zeros if there is none. */
struct section code_object_named_section(Elf *object, const char *name);

/* Returns the bytes that are loaded from an address to the end of its section, if any. */
struct section code_object_loaded_at(Elf *object, uint64_t address);
