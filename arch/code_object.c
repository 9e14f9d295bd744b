#include "arch/code_object.h"

/* libelf must be told the version once, before any thread uses it. */
__attribute__((constructor)) static void start_libelf(void)
{
    elf_version(EV_CURRENT);
}

Elf *code_object_open(const void *bytes, size_t size)
{
    return elf_memory((char *)bytes, size);
}

void code_object_close(Elf **object)
{
    elf_end(*object);
}

Elf_Data *code_object_find_section(Elf *object, uint32_t type, GElf_Shdr *header)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(object, section));) {
        if (gelf_getshdr(section, header) && header->sh_type == type)
            return elf_getdata(section, NULL);
    }
    return NULL;
}

static void read_symbol(struct symbol *symbol)
{
    symbol->name = NULL;
    if (gelf_getsym(symbol->table, (int)symbol->index, &symbol->entry)) {
        const char *name = elf_strptr(symbol->object, symbol->names, symbol->entry.st_name);
        symbol->name = name ? name : "";
    }
}

struct symbol code_object_symbol(Elf *object, uint32_t type, size_t index)
{
    GElf_Shdr header = {0};
    Elf_Data *table = code_object_find_section(object, type, &header);
    struct symbol symbol = {.index = index, .object = object, table, header.sh_link};
    read_symbol(&symbol);
    return symbol;
}

void symbol_next(struct symbol *symbol)
{
    symbol->index++;
    read_symbol(symbol);
}

static struct section read_section(Elf_Scn *handle)
{
    struct section section = {0};
    const Elf_Data *data = elf_rawdata(handle, NULL);
    if (gelf_getshdr(handle, &section.header) && data && data->d_buf) {
        section.bytes = data->d_buf;
        section.size = data->d_size;
    }
    return section;
}

struct section code_object_named_section(Elf *object, const char *name)
{
    size_t names = 0;
    elf_getshdrstrndx(object, &names);
    for (Elf_Scn *handle = NULL; (handle = elf_nextscn(object, handle));) {
        struct section section = read_section(handle);
        const char *found = elf_strptr(object, names, section.header.sh_name);
        if (found && strcmp(found, name) == 0)
            return section;
    }
    return (struct section){0};
}

struct section code_object_loaded_at(Elf *object, uint64_t address)
{
    for (Elf_Scn *handle = NULL; (handle = elf_nextscn(object, handle));) {
        struct section section = read_section(handle);
        uint64_t offset = address - section.header.sh_addr;
        if ((section.header.sh_flags & SHF_ALLOC) && offset < section.size)
            return (struct section){section.header, section.bytes + offset, section.size - offset};
    }
    return (struct section){.bytes = ""};
}
