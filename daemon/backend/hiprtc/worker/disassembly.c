#include "daemon/backend/hiprtc/worker/disassembly.h"

#include "client/base/base.h"
#include "client/base/elf.h"
#include "daemon/worker/library.h"

enum {
    WORD_BYTES = 4 /* Every instruction is a whole number of these. */
};

static struct {
    int (*create)(const char *isa, uint64_t (*read)(uint64_t, char *, uint64_t, void *),
                  void (*print)(const char *, void *), void (*annotate)(uint64_t, void *),
                  uint64_t *disassembler);
    int (*disassemble)(uint64_t disassembler, uint64_t address, void *data, uint64_t *size);
    int (*destroy)(uint64_t disassembler);
} comgr;

bool disassembly_load(const char *path, struct kiln_error *error)
{
    static const struct library_symbol symbols[] = {
        {"amd_comgr_create_disassembly_info", &comgr.create},
        {"amd_comgr_disassemble_instruction", &comgr.disassemble},
        {"amd_comgr_destroy_disassembly_info", &comgr.destroy},
    };
    return library_load(path, symbols, COUNT_OF(symbols), error);
}

struct object {
    const char *data;
    size_t size;
    uint64_t disassembler;
};

/* What comgr's callbacks work on. Addresses count from the start of the function's code. */
struct reader {
    const char *code;
    uint64_t size;
    struct instruction instruction; /* The one that is being read. */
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

static void read_instructions(uint64_t disassembler, const char *code, struct function *function)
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

/* Returns false if the symbol is no function of this object's. */
static bool read_function(const struct object *object, const struct elf_symbol *symbol,
                          struct function *function)
{
    const Elf64_Sym *entry = &symbol->entry;
    struct elf_section text;
    if (ELF64_ST_TYPE(entry->st_info) != STT_FUNC ||
        !elf_get_section(object->data, object->size, entry->st_shndx, &text))
        return false;
    uint64_t start = entry->st_value - text.header.sh_addr;
    if (start > text.size)
        return false;
    *function = (struct function){
        .symbol = must_copy(symbol->name),
        .address = entry->st_value,
        .size = MIN(entry->st_size, text.size - start),
    };
    read_instructions(object->disassembler, text.data + start, function);
    return true;
}

static void read_functions(const struct object *object, struct listing *listing)
{
    struct elf_symbols symbols = elf_find_symbols(object->data, object->size, SHT_SYMTAB);
    if (symbols.table.size == 0)
        symbols = elf_find_symbols(object->data, object->size, SHT_DYNSYM);
    size_t symbol_count = symbols.table.size / sizeof(Elf64_Sym);
    listing->functions = must_resize(NULL, symbol_count, sizeof *listing->functions);
    struct elf_symbol symbol;
    for (size_t i = 0; elf_get_symbol(&symbols, i, &symbol); i++) {
        if (read_function(object, &symbol, &listing->functions[listing->count]))
            listing->count++;
    }
}

bool disassembly_read(const char *arch, const char *data, size_t size, struct listing *listing,
                      struct kiln_error *error)
{
    *listing = (struct listing){0};
    struct object object = {.data = data, .size = size};
    AUTO_FREE char *isa = must_format("amdgcn-amd-amdhsa--%s", arch);
    if (!comgr.create || comgr.create(isa, on_read, on_text, on_branch, &object.disassembler) != 0)
        return error_set(error, KILN_NO_TOOLCHAIN,
                         "this toolchain cannot disassemble for %s; set KILN_ROCM to a newer one",
                         arch);
    read_functions(&object, listing);
    comgr.destroy(object.disassembler);
    return true;
}

void disassembly_free(struct listing *listing)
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

static json_t *function_to_json(const struct function *function)
{
    json_t *instructions = json_array();
    for (size_t i = 0; i < function->count; i++) {
        const struct instruction *instruction = &function->instructions[i];
        json_t *target =
            instruction->is_branch ? json_integer((json_int_t)instruction->target) : NULL;
        json_array_append_new(
            instructions, json_pack("{s:I, s:o, s:o*}", "offset", (json_int_t)instruction->offset,
                                    "text", text_to_json(instruction->text), "target", target));
    }
    return json_pack("{s:o, s:I, s:o}", "symbol", text_to_json(function->symbol), "bytes",
                     (json_int_t)function->size, "instructions", instructions);
}

static char *decode_hex(const json_t *hex, size_t *size)
{
    const char *digits = json_string_value(hex);
    *size = json_string_length(hex) / 2;
    char *bytes = must_alloc(*size + 1);
    for (size_t i = 0; i < *size; i++)
        bytes[i] = (char)strtol((char[]){digits[2 * i], digits[2 * i + 1], '\0'}, NULL, 16);
    return bytes;
}

bool disassembly_answer(const json_t *order, struct answer *answer, struct kiln_error *error)
{
    size_t size = 0;
    AUTO_FREE char *data = decode_hex(json_object_get(order, "object"), &size);
    struct listing listing;
    if (!disassembly_read(json_get_string(order, "arch"), data, size, &listing, error))
        return false;
    json_t *functions = json_array();
    for (size_t i = 0; i < listing.count; i++)
        json_array_append_new(functions, function_to_json(&listing.functions[i]));
    json_object_set_new(answer->fields, "functions", functions);
    disassembly_free(&listing);
    return true;
}
