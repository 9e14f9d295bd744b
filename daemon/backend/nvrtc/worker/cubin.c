/*
 * A cubin is ELF. Its kernels are marked symbols, and their facts are lists of attributes: one for
 * the whole object in .nv.info, and one for each kernel in .nv.info.SYMBOL.
 */
#include "daemon/backend/nvrtc/worker/cubin.h"

#include "client/base/base.h"
#include "client/base/elf.h"
#include "daemon/worker/compiler.h"
#include "daemon/worker/library.h"

enum {
    SYMBOL_IS_KERNEL = 0x10, /* In st_other. */
    FORMAT_SIZED = 4,        /* Bytes follow the attribute's header. Other formats have none. */
    RESERVED_LDS_BYTES = 1024,
    MAX_BLOCK = 1024,
};

/* Each attribute's bytes, as 32-bit words. */
enum attribute_kind {
    ATTRIBUTE_MAX_THREADS = 0x05,     /* x, y, z */
    ATTRIBUTE_STACK_BYTES = 0x12,     /* symbol, bytes */
    ATTRIBUTE_PARAMETER = 0x17,       /* 0, offset << 16 | position, size << 18 | flags */
    ATTRIBUTE_REGISTERS = 0x2f,       /* symbol, count */
    ATTRIBUTE_LARGE_PARAMETER = 0x45, /* 0, offset << 16 | position, flags << 16 | size */
};

struct span {
    const char *bytes;
    size_t size;
};

struct attribute {
    enum attribute_kind kind;
    uint32_t words[3];
};

struct cubin {
    struct span file;
    int capability;
};

static char *(*demangle)(const char *symbol, char *buffer, size_t *size, int *status);

bool cubin_load(struct kiln_error *error)
{
    static const struct library_symbol symbols[] = {{"__cxa_demangle", &demangle}};
    return library_load("libstdc++.so.6", symbols, COUNT_OF(symbols), error);
}

/* Empty unless all of it is there. */
static struct span slice(struct span whole, uint64_t offset, uint64_t size)
{
    bool fits = offset <= whole.size && size <= whole.size - offset;
    return (struct span){whole.bytes + (fits ? offset : 0), fits ? size : 0};
}

static bool read_at(struct span whole, uint64_t offset, void *value, size_t size)
{
    struct span part = slice(whole, offset, size);
    memcpy(value, part.bytes, part.size);
    return part.size == size;
}

static struct span contents(struct elf_section section)
{
    return (struct span){section.data, section.size};
}

/* An empty one if there is none of that name. */
static struct elf_section find_section(const struct cubin *cubin, const char *prefix,
                                       const char *rest)
{
    AUTO_FREE char *name = must_format("%s%s", prefix, rest);
    struct elf_section section;
    bool found = elf_find_named_section(cubin->file.bytes, cubin->file.size, name, &section);
    return found ? section : (struct elf_section){.data = ""};
}

static bool take_attribute(struct span *list, struct attribute *attribute)
{
    struct {
        uint8_t format;
        uint8_t kind;
        uint16_t size;
    } header;
    if (!read_at(*list, 0, &header, sizeof header))
        return false;
    size_t size = header.format == FORMAT_SIZED ? header.size : 0;
    *attribute = (struct attribute){.kind = header.kind};
    if (size <= sizeof attribute->words)
        read_at(*list, sizeof header, attribute->words, size);
    *list = slice(*list, sizeof header + size, list->size - sizeof header - size);
    return true;
}

static json_int_t figure_of(const struct cubin *cubin, size_t symbol, enum attribute_kind kind)
{
    struct span list = contents(find_section(cubin, ".nv.info", ""));
    for (struct attribute attribute; take_attribute(&list, &attribute);)
        if (attribute.kind == kind && attribute.words[0] == symbol)
            return attribute.words[1];
    return 0;
}

/* From sm_90 on, a kernel's section also counts the first KiB, which the system keeps. */
static json_int_t lds_bytes(const struct cubin *cubin, const char *symbol)
{
    uint64_t size = find_section(cubin, ".nv.shared.", symbol).header.sh_size;
    bool reserves = cubin->capability >= 90;
    return (json_int_t)(reserves && size >= RESERVED_LDS_BYTES ? size - RESERVED_LDS_BYTES : size);
}

/* Nothing says which parameters are pointers, so they get no `kind`. */
static void add_parameter(json_t *args, const struct attribute *attribute)
{
    const uint32_t *words = attribute->words;
    size_t position = words[1] & 0xffff;
    uint32_t size = attribute->kind == ATTRIBUTE_PARAMETER ? words[2] >> 18 : words[2] & 0xffff;
    while (json_array_size(args) <= position)
        json_array_append_new(args, json_null());
    json_array_set_new(args, position,
                       json_pack("{s:i, s:i}", "offset", words[1] >> 16, "size", size));
}

static json_t *read_kernel(const struct cubin *cubin, size_t index, const char *symbol)
{
    json_t *args = json_array();
    uint32_t max_block = MAX_BLOCK;
    struct span list = contents(find_section(cubin, ".nv.info.", symbol));
    for (struct attribute attribute; take_attribute(&list, &attribute);) {
        if (attribute.kind == ATTRIBUTE_PARAMETER || attribute.kind == ATTRIBUTE_LARGE_PARAMETER)
            add_parameter(args, &attribute);
        else if (attribute.kind == ATTRIBUTE_MAX_THREADS)
            max_block = attribute.words[0] * attribute.words[1] * attribute.words[2];
    }
    json_t *kernel = json_object();
    AUTO_FREE char *name =
        text_starts_with(symbol, "_Z") ? demangle(symbol, NULL, NULL, NULL) : NULL;
    kernel_set_names(kernel, symbol, name ? name : symbol);
    json_object_update_new(kernel,
                           json_pack("{s:I, s:i, s:I, s:I, s:i, s:i, s:o}", "vgprs",
                                     figure_of(cubin, index, ATTRIBUTE_REGISTERS), "sgprs", 0,
                                     "lds_bytes", lds_bytes(cubin, symbol), "scratch_bytes",
                                     figure_of(cubin, index, ATTRIBUTE_STACK_BYTES), "wave_size",
                                     32, "max_block", max_block, "args", args));
    return kernel;
}

json_t *cubin_read_kernels(const char *object, size_t size, int capability)
{
    struct cubin cubin = {.file = {object, size}, .capability = capability};
    Elf64_Ehdr header;
    if (!read_at(cubin.file, 0, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_machine != EM_CUDA)
        return NULL;
    json_t *kernels = json_array();
    struct elf_symbols symbols = elf_find_symbols(object, size, SHT_SYMTAB);
    struct elf_symbol symbol;
    for (size_t i = 0; elf_get_symbol(&symbols, i, &symbol); i++) {
        const Elf64_Sym *entry = &symbol.entry;
        if (ELF64_ST_TYPE(entry->st_info) == STT_FUNC && entry->st_other & SYMBOL_IS_KERNEL)
            json_array_append_new(kernels, read_kernel(&cubin, i, symbol.name));
    }
    return kernels;
}
