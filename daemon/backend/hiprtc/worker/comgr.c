#include "daemon/backend/hiprtc/worker/comgr.h"

#include "daemon/backend/hiprtc/worker/checks.h"
#include "daemon/worker/processor.h"

#define ISA_PREFIX "amdgcn-amd-amdhsa--"

enum {
    KIND_EXECUTABLE = 0x8,
    KIND_BYTES = 0x9,
    WORD_BYTES = 4, /* Every instruction is a whole number of words. */
};

/* comgr names its data, its metadata nodes and its disassemblers by handles. */
typedef uint64_t handle;

/* Every function returns 0 on success. */
static struct {
    int (*get_isa_count)(size_t *count);
    int (*get_isa_name)(size_t index, const char **name);
    int (*get_isa_metadata)(const char *isa, handle *node);
    int (*create_data)(int kind, handle *data);
    int (*set_data)(handle data, size_t size, const char *bytes);
    int (*get_data)(handle data, size_t *size, char *bytes);
    int (*release_data)(handle data);
    int (*demangle_symbol_name)(handle mangled, handle *demangled);
    int (*get_data_metadata)(handle data, handle *node);
    int (*metadata_lookup)(handle node, const char *key, handle *value);
    int (*get_metadata_string)(handle node, size_t *size, char *text);
    int (*index_list_metadata)(handle node, size_t index, handle *value);
    int (*destroy_metadata)(handle node);
    int (*create_disassembler)(const char *isa,
                               uint64_t (*read)(uint64_t, char *, uint64_t, void *),
                               void (*print)(const char *, void *),
                               void (*annotate)(uint64_t, void *), handle *disassembler);
    int (*disassemble)(handle disassembler, uint64_t address, void *data, uint64_t *size);
    int (*destroy_disassembler)(handle disassembler);
} comgr;

static void add_features(const char *isa)
{
    static const char *const names[] = {"xnack", "sramecc"};
    handle metadata = 0;
    handle features = 0;
    if (comgr.get_isa_metadata(isa, &metadata) != 0)
        return;
    if (comgr.metadata_lookup(metadata, "Features", &features) == 0) {
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            handle feature = 0;
            if (comgr.metadata_lookup(features, names[i], &feature) != 0)
                continue;
            processor_add_feature(text_after(isa, ISA_PREFIX), names[i]);
            comgr.destroy_metadata(feature);
        }
        comgr.destroy_metadata(features);
    }
    comgr.destroy_metadata(metadata);
}

bool comgr_load(const char *path, struct strings *processors, struct kiln_error *error)
{
    static const struct library_symbol symbols[] = {
        {"get_isa_count", &comgr.get_isa_count},
        {"get_isa_name", &comgr.get_isa_name},
        {"get_isa_metadata", &comgr.get_isa_metadata},
        {"create_data", &comgr.create_data},
        {"set_data", &comgr.set_data},
        {"get_data", &comgr.get_data},
        {"release_data", &comgr.release_data},
        {"demangle_symbol_name", &comgr.demangle_symbol_name},
        {"get_data_metadata", &comgr.get_data_metadata},
        {"metadata_lookup", &comgr.metadata_lookup},
        {"get_metadata_string", &comgr.get_metadata_string},
        {"index_list_metadata", &comgr.index_list_metadata},
        {"destroy_metadata", &comgr.destroy_metadata},
        {"create_disassembly_info", &comgr.create_disassembler},
        {"disassemble_instruction", &comgr.disassemble},
        {"destroy_disassembly_info", &comgr.destroy_disassembler},
    };
    if (!library_load(path, "amd_comgr_", symbols, COUNT_OF(symbols), error))
        return false;
    size_t count = 0;
    comgr.get_isa_count(&count);
    for (size_t i = 0; i < count; i++) {
        const char *isa = "";
        comgr.get_isa_name(i, &isa);
        if (!text_starts_with(isa, ISA_PREFIX))
            continue;
        strings_add(processors, text_after(isa, ISA_PREFIX));
        add_features(isa);
    }
    return true;
}

/* comgr hands text out in two calls: one for its size, one for its bytes. */
static char *fetch_text(int (*get)(handle, size_t *, char *), handle from)
{
    size_t size = 0;
    bool sized = get(from, &size, NULL) == 0;
    char *text = must_alloc(size + 1);
    if (sized)
        get(from, &size, text);
    return text;
}

/* Returns an empty text if the field is absent. */
static char *text_field(handle node, const char *key)
{
    handle field = 0;
    if (comgr.metadata_lookup(node, key, &field) != 0)
        return must_copy("");
    char *text = fetch_text(comgr.get_metadata_string, field);
    comgr.destroy_metadata(field);
    return text;
}

static int64_t integer_field(handle node, const char *key)
{
    AUTO_FREE char *text = text_field(node, key);
    return strtoll(text, NULL, 10);
}

/* Gets an item of the list in a field, for the caller to destroy. Returns false past the last. */
static bool get_item(handle node, const char *key, size_t index, handle *item)
{
    handle list = 0;
    if (comgr.metadata_lookup(node, key, &list) != 0)
        return false;
    bool found = comgr.index_list_metadata(list, index, item) == 0;
    comgr.destroy_metadata(list);
    return found;
}

static char *demangle(const char *symbol)
{
    handle mangled = 0;
    handle demangled = 0;
    if (!text_starts_with(symbol, "_Z") || comgr.create_data(KIND_BYTES, &mangled) != 0)
        return must_copy(symbol);
    bool done = comgr.set_data(mangled, strlen(symbol), symbol) == 0 &&
                comgr.demangle_symbol_name(mangled, &demangled) == 0;
    char *name = done ? fetch_text(comgr.get_data, demangled) : must_copy(symbol);
    if (done)
        comgr.release_data(demangled);
    comgr.release_data(mangled);
    return name;
}

char *comgr_demangle(const char *symbol)
{
    char *name = demangle(symbol);
    if (!text_equals(name, symbol) || !text_starts_with(symbol, "_Z") || !strstr(symbol, "DF16b"))
        return name;
    /* ROCm 6 cannot demangle __bf16, so a built-in type that no GPU has takes its place. */
    free(name);
    AUTO_FREE char *changed = must(text_replace(symbol, "DF16b", "Dd"));
    AUTO_FREE char *demangled = demangle(changed);
    return text_equals(demangled, changed) ? must_copy(symbol)
                                           : must(text_replace(demangled, "decimal64", "__bf16"));
}

/* Adds the source's arguments to the kernel, and returns the kinds of those that AMD adds. */
static struct strings read_arguments(handle node, struct kernel_info *kernel)
{
    struct strings hidden = {0};
    handle item = 0;
    for (size_t i = 0; get_item(node, ".args", i, &item); i++) {
        AUTO_FREE char *kind = text_field(item, ".value_kind");
        if (text_starts_with(kind, "hidden_")) {
            strings_add(&hidden, kind);
        } else {
            struct kernel_argument argument = {
                .offset = integer_field(item, ".offset"),
                .size = integer_field(item, ".size"),
                .kind = must_copy(text_equals(kind, "by_value") ? "value" : "pointer"),
            };
            kernel_add_argument(kernel, argument);
        }
        comgr.destroy_metadata(item);
    }
    return hidden;
}

static void read_kernels(handle metadata, Elf *object, struct kernel_list *kernels)
{
    AUTO_CALL_GRAPH graph = {0};
    handle node = 0;
    for (size_t i = 0; get_item(metadata, "amdhsa.kernels", i, &node); i++) {
        AUTO_FREE char *symbol = text_field(node, ".name");
        AUTO_FREE char *demangled = comgr_demangle(symbol);
        struct kernel_info *kernel = kernels_add(kernels, symbol, demangled);
        kernel->vgprs = integer_field(node, ".vgpr_count");
        kernel->sgprs = integer_field(node, ".sgpr_count");
        kernel->vgpr_spills = (struct spills){true, integer_field(node, ".vgpr_spill_count")};
        kernel->sgpr_spills = (struct spills){true, integer_field(node, ".sgpr_spill_count")};
        kernel->lds_bytes = integer_field(node, ".group_segment_fixed_size");
        kernel->scratch_bytes = integer_field(node, ".private_segment_fixed_size");
        kernel->wave_size = integer_field(node, ".wavefront_size");
        kernel->max_block = integer_field(node, ".max_flat_workgroup_size");

        AUTO_STRINGS hidden_args = read_arguments(node, kernel);
        kernel->cooperative = grid_sync_is_used(object, &graph, symbol, &hidden_args);
        comgr.destroy_metadata(node);
    }
}

bool comgr_read_kernels(struct blob code, struct report *report)
{
    AUTO_ELF *object = code_object_open(code.data, code.size);
    GElf_Ehdr header;
    handle data = 0;
    if (!gelf_getehdr(object, &header) || comgr.create_data(KIND_EXECUTABLE, &data) != 0)
        return false;
    /* ELF counts code object versions from 2. */
    report->code_object_version = header.e_ident[EI_ABIVERSION] + 2;

    handle metadata = 0;
    bool has_metadata = comgr.set_data(data, code.size, code.data) == 0 &&
                        comgr.get_data_metadata(data, &metadata) == 0;
    if (has_metadata) {
        read_kernels(metadata, object, &report->kernels);
        comgr.destroy_metadata(metadata);
    }
    comgr.release_data(data);
    return has_metadata;
}

/* The disassembler's callbacks share this. Addresses count from the start of the function. */
struct reader {
    const char *code;
    uint64_t size;
    struct instruction instruction; /* The instruction that is being read. */
};

static uint64_t on_read(uint64_t from, char *to, uint64_t size, void *data)
{
    const struct reader *reader = data;
    uint64_t count = from < reader->size ? MIN(size, reader->size - from) : 0;
    if (count > 0)
        memcpy(to, reader->code + from, count);
    return count;
}

static void on_text(const char *text, void *data)
{
    ((struct reader *)data)->instruction.text = must_copy(text + strspn(text, " \t"));
}

static void on_branch(uint64_t address, void *data)
{
    struct instruction *instruction = &((struct reader *)data)->instruction;
    instruction->is_branch = true;
    instruction->target = address;
}

/* A word that comgr cannot decode is listed as data. */
static void read_instructions(handle disassembler, const char *code, struct function *function)
{
    struct reader reader = {.code = code, .size = function->size};
    function->instructions =
        must_resize(NULL, function->size / WORD_BYTES, sizeof *function->instructions);
    for (uint64_t offset = 0, size = 0; offset + WORD_BYTES <= function->size; offset += size) {
        reader.instruction = (struct instruction){.offset = offset};
        if (comgr.disassemble(disassembler, offset, &reader, &size) != 0 || size == 0) {
            uint32_t word = 0;
            memcpy(&word, code + offset, sizeof word);
            free(reader.instruction.text);
            reader.instruction.text = must_format(".long 0x%08x", word);
            size = WORD_BYTES;
        }
        function->instructions[function->count++] = reader.instruction;
    }
}

static void read_functions(handle disassembler, Elf *object, struct listing *listing)
{
    bool is_stripped = !code_object_symbol(object, SHT_SYMTAB, 0).name;
    SYMBOLS_FOR_EACH (symbol, object, is_stripped ? SHT_DYNSYM : SHT_SYMTAB) {
        if (GELF_ST_TYPE(symbol.entry.st_info) != STT_FUNC)
            continue;
        struct section code = code_object_loaded_at(object, symbol.entry.st_value);
        struct function function = {must_copy(symbol.name), symbol.entry.st_value,
                                    .size = MIN(symbol.entry.st_size, code.size)};
        read_instructions(disassembler, code.bytes, &function);
        APPEND(listing->functions, listing->count, function);
    }
}

bool comgr_disassemble(const char *arch, struct blob code, struct listing *listing,
                       struct kiln_error *error)
{
    AUTO_FREE char *isa = must_format(ISA_PREFIX "%s", arch);
    handle disassembler = 0;
    if (comgr.create_disassembler(isa, on_read, on_text, on_branch, &disassembler) != 0)
        return error_set(error, KILN_NO_TOOLCHAIN,
                         "this toolchain cannot disassemble for %s; set KILN_ROCM to a newer one",
                         arch);
    AUTO_ELF *object = code_object_open(code.data, code.size);
    read_functions(disassembler, object, listing);
    comgr.destroy_disassembler(disassembler);
    return true;
}

void listing_clear(struct listing *listing)
{
    for (size_t i = 0; i < listing->count; i++) {
        struct function *function = &listing->functions[i];
        for (size_t j = 0; j < function->count; j++)
            free(function->instructions[j].text);
        free(function->instructions);
        free(function->symbol);
    }
    free(listing->functions);
}
