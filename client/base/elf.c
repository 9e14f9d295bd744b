#include "client/base/elf.h"

#include <string.h>

static bool lies_within(uint64_t offset, uint64_t length, size_t size)
{
    return offset <= size && length <= size - offset;
}

bool elf_get_section(const char *object, size_t size, size_t index, struct elf_section *section)
{
    Elf64_Ehdr file;
    if (size < sizeof file || memcmp(object, ELFMAG, SELFMAG) != 0)
        return false;
    memcpy(&file, object, sizeof file);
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
