#include "client/cc/host_object.h"

#include "client/protocol/code_sections.h"

#define CUID_SYMBOL "__hip_cuid_"

static size_t size_in_file(const Elf64_Shdr *section)
{
    return section->sh_type == SHT_NOBITS || section->sh_type == SHT_NULL ? 0 : section->sh_size;
}

/* Returns a copy of an object's section headers, or NULL if any of them lies outside the object. */
static Elf64_Shdr *read_sections(const char *object, size_t size, size_t *count)
{
    const char *table = NULL;
    *count = code_sections_find(object, size, &table);
    if (*count == 0)
        return NULL;
    Elf64_Shdr *sections = (Elf64_Shdr *)must_copy_bytes(table, *count * sizeof *sections);
    for (size_t i = 0; i < *count; i++) {
        if (sections[i].sh_offset > size ||
            size_in_file(&sections[i]) > size - sections[i].sh_offset) {
            free(sections);
            return NULL;
        }
    }
    return sections;
}

/* LLVM keeps the names of sections and of symbols in one table. */
static const Elf64_Shdr *find_names(const Elf64_Shdr *sections, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (sections[i].sh_type == SHT_STRTAB)
            return &sections[i];
    }
    return NULL;
}

static Elf64_Shdr *find_bundle(const char *object, Elf64_Shdr *sections, size_t count)
{
    static const char name[] = ".hip_fatbin";
    const Elf64_Shdr *names = find_names(sections, count);
    for (size_t i = 0; names && i < count; i++) {
        if (sections[i].sh_name + sizeof name <= names->sh_size &&
            memcmp(object + names->sh_offset + sections[i].sh_name, name, sizeof name) == 0)
            return &sections[i];
    }
    return NULL;
}

/* Sorts sections as they lie in the file. An empty one shares its offset with the next. */
static int compare_places(const void *left, const void *right)
{
    const Elf64_Shdr *a = *(const Elf64_Shdr *const *)left;
    const Elf64_Shdr *b = *(const Elf64_Shdr *const *)right;
    if (a->sh_offset != b->sh_offset)
        return a->sh_offset < b->sh_offset ? -1 : 1;
    int by_emptiness = (size_in_file(a) > 0) - (size_in_file(b) > 0);
    return by_emptiness != 0 ? by_emptiness : (a > b) - (a < b);
}

static void pad(struct buffer *bytes, size_t alignment)
{
    size_t count = roundup(bytes->size, MAX(alignment, 1)) - bytes->size;
    AUTO_FREE char *zeros = must_alloc(count + 1);
    buffer_add(bytes, zeros, count);
}

struct buffer host_object_embed(const char *object, size_t size, const char *bundle,
                                size_t bundle_size)
{
    struct buffer bytes = {0};
    size_t count = 0;
    AUTO_FREE Elf64_Shdr *sections = read_sections(object, size, &count);
    Elf64_Shdr *place = sections ? find_bundle(object, sections, count) : NULL;
    /* An older clang puts a NUL after the bundle. A source with no kernel gets no bundle at all. */
    if (!sections || (place && size_in_file(place) != 1 && size_in_file(place) != 2))
        return bytes;
    AUTO_FREE Elf64_Shdr **order = must_resize(NULL, count, sizeof(Elf64_Shdr *));
    for (size_t i = 0; i < count; i++)
        order[i] = &sections[i];
    qsort((void *)(order + 1), count - 1, sizeof(Elf64_Shdr *), compare_places);

    buffer_add(&bytes, object, sizeof(Elf64_Ehdr));
    for (size_t i = 1; i < count; i++) {
        Elf64_Shdr *section = order[i];
        const char *contents = object + section->sh_offset;
        pad(&bytes, section->sh_flags & SHF_COMPRESSED ? 1 : section->sh_addralign);
        section->sh_offset = bytes.size;
        if (section == place) {
            buffer_add(&bytes, bundle, bundle_size);
            buffer_add(&bytes, contents + 1, section->sh_size - 1);
            section->sh_size += bundle_size - 1;
        } else {
            buffer_add(&bytes, contents, size_in_file(section));
        }
    }
    pad(&bytes, sizeof(Elf64_Off));
    Elf64_Off table_offset = bytes.size;
    buffer_add(&bytes, sections, count * sizeof *sections);
    memcpy(bytes.text + offsetof(Elf64_Ehdr, e_shoff), &table_offset, sizeof table_offset);
    return bytes;
}

/* The CUID is in a few symbols' names, as up to 16 hexadecimal digits. The GPUs' code, in which it
 * cannot clash, keeps its own. */
void host_object_change_cuid(char *object, size_t size, const char *origin)
{
    size_t count = 0;
    AUTO_FREE Elf64_Shdr *sections = read_sections(object, size, &count);
    const Elf64_Shdr *names = sections ? find_names(sections, count) : NULL;
    if (!names)
        return;
    char *at = object + names->sh_offset;
    char *end = at + names->sh_size;
    const char *symbol = memmem(at, names->sh_size, CUID_SYMBOL, strlen(CUID_SYMBOL));
    const char *digits = symbol ? symbol + strlen(CUID_SYMBOL) : end;
    AUTO_FREE char *new = must_format("%016" PRIx64, text_hash(origin));
    size_t length = strnlen(digits, MIN((size_t)(end - digits), strlen(new)));
    AUTO_FREE char *old = must_copy_bytes(digits, length);
    while (length > 0 && (at = memmem(at, (size_t)(end - at), old, length)))
        at = mempcpy(at, new, length);
}
