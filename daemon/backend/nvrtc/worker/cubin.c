/*
 * A cubin is ELF. Its kernels are marked symbols, and their facts are lists of attributes: one for
 * the whole object in .nv.info, and one for each kernel in .nv.info.SYMBOL.
 */
#include "daemon/backend/nvrtc/worker/cubin.h"

#include "arch/code_object.h"
#include "client/base/base.h"

enum {
    SYMBOL_IS_KERNEL = 0x10, /* This flag is in a symbol's st_other. */
    FORMAT_SIZED = 4,        /* Bytes follow the attribute's header. Other formats have none. */
    RESERVED_LDS_BYTES = 1024,
    MAX_BLOCK = 1024,
    WAVE_SIZE = 32,
};

/* The comments list the 32-bit words that follow each attribute's header. */
enum attribute_kind {
    ATTRIBUTE_MAX_THREADS = 0x05,     /* x, y, z */
    ATTRIBUTE_STACK_BYTES = 0x12,     /* symbol, bytes */
    ATTRIBUTE_PARAMETER = 0x17,       /* 0, offset << 16 | position, size << 18 | flags */
    ATTRIBUTE_REGISTERS = 0x2f,       /* symbol, count */
    ATTRIBUTE_LARGE_PARAMETER = 0x45, /* 0, offset << 16 | position, flags << 16 | size */
};

/* An attribute as it lies in its section: a header, and then as many words as it needs. */
struct attribute {
    uint8_t format;
    uint8_t kind;
    uint16_t size;
    uint32_t words[3];
};

static char *(*demangle)(const char *symbol, char *buffer, size_t *size, int *status);

bool cubin_load(struct kiln_error *error)
{
    static const struct library_symbol symbols[] = {{"__cxa_demangle", &demangle}};
    return library_load("libstdc++.so.6", symbols, COUNT_OF(symbols), error);
}

/* Takes the first attribute off a list. Returns false if no whole attribute is left. */
static bool take_attribute(struct section *list, struct attribute *attribute)
{
    const size_t header_size = offsetof(struct attribute, words);
    if (list->size < header_size)
        return false;
    *attribute = (struct attribute){0};
    memcpy(attribute, list->bytes, header_size);
    size_t size = header_size + (attribute->format == FORMAT_SIZED ? attribute->size : 0);
    if (size > list->size)
        return false;
    memcpy(attribute, list->bytes, MIN(size, sizeof *attribute));
    list->bytes += size;
    list->size -= size;
    return true;
}

static int64_t find_figure(Elf *cubin, size_t symbol_index, enum attribute_kind kind)
{
    struct section list = code_object_named_section(cubin, ".nv.info");
    for (struct attribute attribute; take_attribute(&list, &attribute);) {
        if (attribute.kind == kind && attribute.words[0] == symbol_index)
            return attribute.words[1];
    }
    return 0;
}

/* From sm_90 on, a kernel's section also counts the first KiB, which the system keeps. */
static int64_t find_lds_bytes(Elf *cubin, const char *symbol, int capability)
{
    AUTO_FREE char *name = must_format(".nv.shared.%s", symbol);
    int64_t size = (int64_t)code_object_named_section(cubin, name).header.sh_size;
    return capability >= 90 && size >= RESERVED_LDS_BYTES ? size - RESERVED_LDS_BYTES : size;
}

/* Parameters come in any order. A cubin does not say which are pointers, so they get no `kind`. */
static void add_parameter(struct kernel_info *kernel, const struct attribute *attribute)
{
    const uint32_t *words = attribute->words;
    size_t position = words[1] & 0xffff;
    uint32_t size = attribute->kind == ATTRIBUTE_PARAMETER ? words[2] >> 18 : words[2] & 0xffff;
    while (kernel->args.count <= position)
        kernel_add_argument(kernel, (struct kernel_argument){0});
    kernel->args.items[position] = (struct kernel_argument){words[1] >> 16, .size = size};
}

static void read_own_attributes(Elf *cubin, struct kernel_info *kernel)
{
    AUTO_FREE char *name = must_format(".nv.info.%s", kernel->symbol);
    struct section list = code_object_named_section(cubin, name);
    kernel->max_block = MAX_BLOCK;
    for (struct attribute attribute; take_attribute(&list, &attribute);) {
        if (attribute.kind == ATTRIBUTE_PARAMETER || attribute.kind == ATTRIBUTE_LARGE_PARAMETER)
            add_parameter(kernel, &attribute);
        else if (attribute.kind == ATTRIBUTE_MAX_THREADS)
            kernel->max_block = attribute.words[0] * attribute.words[1] * attribute.words[2];
    }
}

bool cubin_read_kernels(struct blob code, int capability, struct kernel_list *kernels)
{
    AUTO_ELF *cubin = code_object_open(code.data, code.size);
    GElf_Ehdr header;
    if (!gelf_getehdr(cubin, &header) || header.e_machine != EM_CUDA)
        return false;

    struct symbol_table symbols = code_object_symbols(cubin, SHT_SYMTAB);
    GElf_Sym entry;
    const char *symbol = NULL;
    for (size_t i = 0; (symbol = symbol_table_get(&symbols, i, &entry)); i++) {
        if (GELF_ST_TYPE(entry.st_info) != STT_FUNC || !(entry.st_other & SYMBOL_IS_KERNEL))
            continue;
        AUTO_FREE char *name =
            text_starts_with(symbol, "_Z") ? demangle(symbol, NULL, NULL, NULL) : NULL;
        struct kernel_info *kernel = kernels_add(kernels, symbol, name ? name : symbol);
        kernel->vgprs = find_figure(cubin, i, ATTRIBUTE_REGISTERS);
        kernel->scratch_bytes = find_figure(cubin, i, ATTRIBUTE_STACK_BYTES);
        kernel->lds_bytes = find_lds_bytes(cubin, symbol, capability);
        kernel->wave_size = WAVE_SIZE;
        read_own_attributes(cubin, kernel);
    }
    return true;
}
