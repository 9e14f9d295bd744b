/* The sections of a 64-bit ELF object in memory. Any bytes are safe to pass. Thread-safe. */
#ifndef KILN_BASE_ELF_H
#define KILN_BASE_ELF_H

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

#endif
