#include "daemon/toolchain/library.h"

#include "arch/code_object.h"

#include <fcntl.h>

enum { CHUNK_BYTES = 1 << 20 };

struct strings library_list_names(const char *path, int64_t tag)
{
    struct strings names = {0};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return names;
    AUTO_ELF *library = elf_begin(fd, ELF_C_READ, NULL);
    GElf_Shdr header;
    Elf_Data *dynamic = code_object_find_section(library, SHT_DYNAMIC, &header);
    GElf_Dyn item;
    for (int i = 0; gelf_getdyn(dynamic, i, &item); i++) {
        if (item.d_tag == tag)
            STRINGS_ADD(&names, elf_strptr(library, header.sh_link, item.d_un.d_val));
    }
    close(fd);
    return names;
}

/* A library that is being digested, part by part. */
struct reading {
    int fd;
    bool has_failed;
    bool is_patched;      /* A section follows the table of sections, which a linker puts last. */
    struct strings parts; /* The digest of each part, in hex. */
};

static void add_part(struct reading *reading, struct hasher *hasher)
{
    struct digest digest = digest_finish(hasher);
    strings_add(&reading->parts, digest_to_hex(&digest).text);
}

/* The file is read, not mapped, since a mapped file that shrinks would kill the daemon. */
static void add_bytes(struct reading *reading, const char *name, uint64_t offset, uint64_t size)
{
    struct hasher *hasher = digest_begin();
    digest_add(hasher, name, strlen(name) + 1);
    AUTO_FREE char *chunk = must(malloc(CHUNK_BYTES));
    for (uint64_t done = 0; done < size && !reading->has_failed;) {
        ssize_t count =
            pread(reading->fd, chunk, MIN(size - done, CHUNK_BYTES), (off_t)(offset + done));
        reading->has_failed = count <= 0;
        digest_add(hasher, chunk, (size_t)MAX(count, 0));
        done += (uint64_t)count;
    }
    add_part(reading, hasher);
}

static bool decides_behaviour(const GElf_Shdr *section)
{
    static const uint32_t for_linking[] = {
        SHT_DYNAMIC,  SHT_STRTAB,     SHT_DYNSYM,      SHT_HASH,
        SHT_GNU_HASH, SHT_GNU_verdef, SHT_GNU_verneed, SHT_GNU_versym,
    };
    for (size_t i = 0; i < COUNT_OF(for_linking); i++) {
        if (section->sh_type == for_linking[i])
            return false;
    }
    return (section->sh_flags & SHF_ALLOC) && section->sh_type != SHT_NOBITS;
}

/* The code refers to the functions of other libraries only by their places in this list. */
static void add_symbol_names(struct reading *reading, Elf *library)
{
    struct hasher *hasher = digest_begin();
    SYMBOLS_FOR_EACH (symbol, library, SHT_DYNSYM)
        digest_add(hasher, symbol.name, strlen(symbol.name) + 1);
    add_part(reading, hasher);
}

/* Returns the offset at which the last section or the table of sections ends. */
static uint64_t add_sections(struct reading *reading, Elf *library)
{
    GElf_Ehdr header;
    size_t names = 0;
    if (!gelf_getehdr(library, &header) || elf_getshdrstrndx(library, &names) != 0)
        return 0;
    uint64_t end_of_table = header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize;
    uint64_t end = end_of_table;
    GElf_Shdr section;
    for (Elf_Scn *handle = NULL;
         (handle = elf_nextscn(library, handle)) && gelf_getshdr(handle, &section);) {
        const char *name = elf_strptr(library, names, section.sh_name);
        if (decides_behaviour(&section))
            add_bytes(reading, name ? name : "", section.sh_offset, section.sh_size);
        if (section.sh_type != SHT_NOBITS)
            end = MAX(end, section.sh_offset + section.sh_size);
    }
    reading->is_patched = end > end_of_table;
    return reading->parts.count > 0 ? end : 0;
}

/* Whatever follows the sections counts too, except the zeros with which patchelf pads a file. */
static void add_rest(struct reading *reading, uint64_t start, uint64_t end)
{
    char last = 0;
    while (reading->is_patched && end > start &&
           pread(reading->fd, &last, 1, (off_t)end - 1) == 1 && last == 0)
        end--;
    if (end > start)
        add_bytes(reading, "", start, end - start);
}

bool library_digest(const char *path, struct digest *digest)
{
    struct reading reading = {.fd = open(path, O_RDONLY | O_CLOEXEC)};
    if (reading.fd < 0)
        return false;
    AUTO_ELF *library = elf_begin(reading.fd, ELF_C_READ, NULL);
    uint64_t end_of_sections = add_sections(&reading, library);
    add_symbol_names(&reading, library);
    add_rest(&reading, end_of_sections, (uint64_t)MAX(lseek(reading.fd, 0, SEEK_END), 0));
    close(reading.fd);

    /* patchelf moves sections, so their order must not count. */
    AUTO_MAP sorted = {0};
    STRINGS_FOR_EACH (part, &reading.parts)
        map_set(&sorted, part, NULL);
    strings_clear(&reading.parts);
    json_auto_t *parts = codec_write(&map_codec, &sorted);
    *digest = digest_of_json(parts);
    return !reading.has_failed;
}
