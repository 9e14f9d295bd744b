#include "daemon/worker/disassembly.h"

#include "client/base/elf.h"
#include "client/base/fields.h"
#include "client/base/memory.h"
#include "client/base/text.h"
#include "client/error.h"
#include "daemon/worker/library.h"

#include <string.h>
#include <sys/param.h>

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

/* Addresses count from its start. */
struct function {
    const char *code;
    uint64_t size;
    json_t *instruction; /* The one in hand. */
};

static uint64_t on_read(uint64_t from, char *to, uint64_t size, void *data)
{
    const struct function *function = data;
    uint64_t count = from < function->size ? MIN(size, function->size - from) : 0;
    if (count > 0)
        memcpy(to, function->code + from, count);
    return count;
}

static void on_text(const char *text, void *data)
{
    json_object_set_new(((struct function *)data)->instruction, "text",
                        text_to_json(text + strspn(text, " \t")));
}

static void on_branch(uint64_t address, void *data)
{
    json_object_set_new(((struct function *)data)->instruction, "target",
                        json_integer((json_int_t)address));
}

static json_t *list_instructions(uint64_t disassembler, struct function *function)
{
    json_t *instructions = json_array();
    for (uint64_t offset = 0, size = 0; offset + WORD_BYTES <= function->size; offset += size) {
        function->instruction = json_pack("{s:I}", "offset", (json_int_t)offset);
        if (comgr.disassemble(disassembler, offset, function, &size) != 0 || size == 0) {
            uint32_t word = 0;
            memcpy(&word, function->code + offset, sizeof word);
            json_object_set_new(function->instruction, "text", json_sprintf(".long 0x%08x", word));
            size = WORD_BYTES;
        }
        json_array_append_new(instructions, function->instruction);
    }
    return instructions;
}

/* NULL if the symbol is no function of this object's. */
static json_t *read_function(const struct object *object, const Elf64_Sym *symbol,
                             const struct elf_section *names)
{
    struct elf_section text;
    if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_name >= names->size ||
        !elf_get_section(object->data, object->size, symbol->st_shndx, &text))
        return NULL;
    uint64_t start = symbol->st_value - text.header.sh_addr;
    if (start >= text.size)
        return NULL;
    struct function function = {text.data + start, MIN(symbol->st_size, text.size - start), NULL};
    AUTO_FREE char *name =
        must(strndup(names->data + symbol->st_name, names->size - symbol->st_name));
    return json_pack("{s:o, s:I, s:o}", "symbol", text_to_json(name), "bytes",
                     (json_int_t)function.size, "instructions",
                     list_instructions(object->disassembler, &function));
}

static bool find_section(const struct object *object, uint32_t type, struct elf_section *section)
{
    for (size_t i = 0; elf_get_section(object->data, object->size, i, section); i++) {
        if (section->header.sh_type == type)
            return true;
    }
    return false;
}

static json_t *list_functions(const struct object *object)
{
    json_t *functions = json_array();
    struct elf_section symbols;
    struct elf_section names;
    if (!(find_section(object, SHT_SYMTAB, &symbols) ||
          find_section(object, SHT_DYNSYM, &symbols)) ||
        !elf_get_section(object->data, object->size, symbols.header.sh_link, &names))
        return functions;
    for (size_t i = 0; i < symbols.size / sizeof(Elf64_Sym); i++) {
        Elf64_Sym symbol;
        memcpy(&symbol, symbols.data + i * sizeof symbol, sizeof symbol);
        json_array_append_new(functions, read_function(object, &symbol, &names));
    }
    return functions;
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
    struct object object = {0};
    AUTO_FREE char *data = decode_hex(json_object_get(order, "object"), &object.size);
    AUTO_FREE char *isa = must_format("amdgcn-amd-amdhsa--%s", json_get_string(order, "arch"));
    object.data = data;
    if (!comgr.create || comgr.create(isa, on_read, on_text, on_branch, &object.disassembler) != 0)
        return error_set(error, KILN_NO_TOOLCHAIN,
                         "this toolchain cannot disassemble for %s; set KILN_ROCM to a newer one",
                         json_get_string(order, "arch"));
    json_object_set_new(answer->fields, "functions", list_functions(&object));
    comgr.destroy(object.disassembler);
    return true;
}
