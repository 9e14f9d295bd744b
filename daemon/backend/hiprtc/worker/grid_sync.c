/* Finds the AMD kernels that synchronise their whole grid, and so need a cooperative launch. */
#include "daemon/backend/hiprtc/worker/checks.h"

/* Kiln's <cooperative_groups.h> leaves labels that start with these in the code. */
#define GRID_GROUP_LABEL "kiln_grid_group"
#define GRID_SYNC_LABEL "kiln_grid_sync"

/* This is the device library's barrier, which has a symbol only where it is not inlined. */
#define GRID_SYNC_FUNCTION "__ockl_grid_sync"

/* Maps the address of each device function, in hex, to its symbol. Only kernels are exported. */
static struct string_map list_device_functions(Elf *object)
{
    struct string_map functions = {0};
    SYMBOLS_FOR_EACH (symbol, object, SHT_SYMTAB) {
        AUTO_FREE char *key = must_format("%" PRIx64, symbol.entry.st_value);
        if (symbol.entry.st_info == GELF_ST_INFO(STB_LOCAL, STT_FUNC))
            map_set(&functions, key, symbol.name);
    }
    return functions;
}

static const char *function_at(const struct string_map *functions, uint64_t address)
{
    AUTO_FREE char *key = must_format("%" PRIx64, address);
    return map_get(functions, key);
}

/* A call reads the program counter, and adds a 32-bit literal to it with s_add_u32. That
 * instruction stands at the address that was read, or on gfx12 a word or two after it. The words
 * are read here directly, since a disassembly is slow and only a request with `check` pays for
 * one. */
static void add_calls(struct call_graph *graph, const struct string_map *functions, Elf *object,
                      const char *caller, const GElf_Sym *symbol)
{
    const uint32_t register_bits = 0x007f00ff;
    const uint32_t add_literal = 0x8000ff00;
    struct {
        uint32_t instruction;
        int32_t literal;
    } words;
    struct section code = code_object_loaded_at(object, symbol->st_value);
    uint64_t size = MIN(symbol->st_size, code.size);
    for (uint64_t offset = 0; offset + sizeof words <= size; offset += sizeof(uint32_t)) {
        memcpy(&words, code.bytes + offset, sizeof words);
        if ((words.instruction & ~register_bits) != add_literal)
            continue;
        uint64_t sum = symbol->st_value + offset + (uint64_t)(int64_t)words.literal;
        const char *callee = NULL;
        for (uint64_t between = 0; !callee && between <= 2; between++)
            callee = function_at(functions, sum - between * sizeof(uint32_t));
        if (callee)
            call_graph_add(graph, caller, callee);
    }
}

/* Makes the function that holds an address refer to a label. */
static void add_label(struct call_graph *graph, Elf *object, const char *label, uint64_t address)
{
    SYMBOLS_FOR_EACH (symbol, object, SHT_SYMTAB) {
        if (address - symbol.entry.st_value < symbol.entry.st_size)
            call_graph_add(graph, symbol.name, label);
    }
}

/* Each function pointer in the object's data has a relocation. */
static void add_pointers(struct call_graph *graph, const struct string_map *functions, Elf *object)
{
    Elf_Data *relocations = code_object_find_section(object, SHT_RELA, &(GElf_Shdr){0});
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
        const char *function = function_at(functions, (uint64_t)relocation.r_addend);
        if (function)
            call_graph_add(graph, CALL_GRAPH_POINTERS, function);
    }
}

static void build_graph(struct call_graph *graph, Elf *object)
{
    AUTO_MAP functions = list_device_functions(object);
    SYMBOLS_FOR_EACH (symbol, object, SHT_SYMTAB) {
        if (text_starts_with(symbol.name, GRID_GROUP_LABEL "."))
            add_label(graph, object, GRID_GROUP_LABEL, symbol.entry.st_value);
        else if (text_starts_with(symbol.name, GRID_SYNC_LABEL "."))
            add_label(graph, object, GRID_SYNC_LABEL, symbol.entry.st_value);
        else if (GELF_ST_TYPE(symbol.entry.st_info) == STT_FUNC)
            add_calls(graph, &functions, object, symbol.name, &symbol.entry);
    }
    add_pointers(graph, &functions, object);
    /* This reference changes no answer. It keeps a graph without calls from being built again. */
    call_graph_add(graph, CALL_GRAPH_POINTERS, CALL_GRAPH_POINTERS);
}

bool grid_sync_is_used(Elf *object, struct call_graph *graph, const char *kernel_symbol,
                       const struct strings *hidden_args)
{
    /* The grid's barrier cannot work without this argument. */
    if (!strings_contain(hidden_args, "hidden_multigrid_sync_arg"))
        return false;
    if (!graph->nodes)
        build_graph(graph, object);
    /* At -O0, or for a call through a pointer, the compiler gives a kernel every hidden argument,
     * needed or not. The argument below is the sign of that, since only OpenCL has a use for it. */
    bool has_every_argument = strings_contain(hidden_args, "hidden_completion_action");
    if (has_every_argument)
        call_graph_add(graph, kernel_symbol, CALL_GRAPH_POINTERS);
    AUTO_MAP reached = call_graph_reach(graph, kernel_symbol);
    /* thread_group::sync() holds the grid's barrier, even where the group is a thread block. */
    if (map_find(&reached, GRID_SYNC_LABEL))
        return map_find(&reached, GRID_GROUP_LABEL);
    return !has_every_argument || map_find(&reached, GRID_SYNC_FUNCTION);
}
