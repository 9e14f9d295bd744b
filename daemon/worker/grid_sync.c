/*
 * Both vendors' code is first turned into a call graph: a JSON object that maps each function to
 * the set of functions and markers that it refers to.
 */
#include "daemon/worker/grid_sync.h"

#include "client/base/base.h"
#include "client/base/elf.h"

/* This node of the graph refers to every function whose address is in data, such as a vtable. */
#define POINTERS "<pointers>"

static void add_reference(json_t *graph, const char *from, const char *to)
{
    if (!json_object_get(graph, from))
        json_object_set_new(graph, from, json_object());
    json_object_set_new(json_object_get(graph, from), to, json_true());
}

/* The set of all that `start` refers to, directly or not. The caller releases it. */
static json_t *find_reachable(const json_t *graph, const char *start)
{
    json_t *found = json_pack("{s:b}", start, true);
    /* jansson keeps a set's order, so the loop also visits the members that it adds. */
    for (void *next = json_object_iter(found); next; next = json_object_iter_next(found, next))
        json_object_update_missing(found, json_object_get(graph, json_object_iter_key(next)));
    return found;
}

/* ---- AMD ---- */

/* Kiln's <cooperative_groups.h> leaves labels that start with these in the code. */
#define GRID_GROUP_LABEL "kiln_grid_group"
#define GRID_SYNC_LABEL "kiln_grid_sync"

/* The device library's barrier, which has a symbol only where it is not inlined. */
#define GRID_SYNC_FUNCTION "__ockl_grid_sync"

/* Functions are found by their address, as text. */
static const char *function_at(const json_t *functions, uint64_t address)
{
    char key[24];
    snprintf(key, sizeof key, "%llx", (unsigned long long)address);
    return json_get_string(functions, key);
}

/* Kernels are left out, as nothing calls them: they alone are exported. */
static json_t *list_device_functions(const struct elf_symbols *symbols)
{
    json_t *functions = json_object();
    struct elf_symbol symbol;
    for (size_t i = 0; elf_get_symbol(symbols, i, &symbol); i++) {
        AUTO_FREE char *key = must_format("%llx", (unsigned long long)symbol.entry.st_value);
        if (symbol.entry.st_info == ELF64_ST_INFO(STB_LOCAL, STT_FUNC))
            json_object_set_new(functions, key, json_string(symbol.name));
    }
    return functions;
}

/*
 * A call reads the program counter, and adds a 32-bit literal to it with s_add_u32. That
 * instruction stands at the address that was read, or on gfx12 a word or two after it.
 *
 * The words are read here, and not from the listing of disassembly.h. Every object needs this
 * answer, while only an order with `check` pays for a listing, which a verbatim order never has.
 */
static void add_calls(json_t *graph, const json_t *functions, const struct elf_symbol *caller,
                      const struct elf_section *text)
{
    const uint32_t register_bits = 0x007f00ff;
    const uint32_t add_literal = 0x8000ff00;
    struct {
        uint32_t instruction;
        int32_t literal;
    } words;
    uint64_t start = caller->entry.st_value - text->header.sh_addr;
    uint64_t end = start + caller->entry.st_size;
    for (uint64_t offset = start; offset < end && offset + sizeof words <= text->size;
         offset += sizeof(uint32_t)) {
        memcpy(&words, text->data + offset, sizeof words);
        if ((words.instruction & ~register_bits) != add_literal)
            continue;
        uint64_t sum = text->header.sh_addr + offset + (uint64_t)(int64_t)words.literal;
        const char *callee = NULL;
        for (uint64_t between = 0; !callee && between <= 2; between++)
            callee = function_at(functions, sum - between * sizeof(uint32_t));
        if (callee)
            add_reference(graph, caller->name, callee);
    }
}

static void add_label(json_t *graph, const struct elf_symbols *symbols, const char *label,
                      uint64_t address)
{
    struct elf_symbol symbol;
    for (size_t i = 0; elf_get_symbol(symbols, i, &symbol); i++) {
        if (address - symbol.entry.st_value < symbol.entry.st_size)
            add_reference(graph, symbol.name, label);
    }
}

static void add_pointers(json_t *graph, const json_t *functions, const char *object, size_t size)
{
    Elf64_Rela relocation;
    struct elf_section relocations = elf_find_section(object, size, SHT_RELA);
    for (size_t i = 0; elf_get_relocation(&relocations, i, &relocation); i++) {
        const char *function = function_at(functions, (uint64_t)relocation.r_addend);
        if (function)
            add_reference(graph, POINTERS, function);
    }
}

static json_t *graph_of_code_object(const char *object, size_t size)
{
    struct elf_symbols symbols = elf_find_symbols(object, size, SHT_SYMTAB);
    json_auto_t *functions = list_device_functions(&symbols);
    json_t *graph = json_object();
    struct elf_symbol symbol;
    struct elf_section text;
    for (size_t i = 0; elf_get_symbol(&symbols, i, &symbol); i++) {
        if (text_starts_with(symbol.name, GRID_GROUP_LABEL "."))
            add_label(graph, &symbols, GRID_GROUP_LABEL, symbol.entry.st_value);
        else if (text_starts_with(symbol.name, GRID_SYNC_LABEL "."))
            add_label(graph, &symbols, GRID_SYNC_LABEL, symbol.entry.st_value);
        else if (ELF64_ST_TYPE(symbol.entry.st_info) == STT_FUNC &&
                 elf_get_section(object, size, symbol.entry.st_shndx, &text))
            add_calls(graph, functions, &symbol, &text);
    }
    add_pointers(graph, functions, object, size);
    return graph;
}

/* Decides for a kernel that has the hidden argument which a grid's barrier needs. */
static bool syncs_grid(json_t *graph, const char *symbol, const json_t *hidden_args)
{
    /*
     * At -O0, or for a call through a pointer, the compiler gives a kernel every hidden argument.
     * This one shows it, since only OpenCL has a use for it.
     */
    bool has_every_argument = json_array_has_string(hidden_args, "hidden_completion_action");
    if (has_every_argument)
        add_reference(graph, symbol, POINTERS);
    json_auto_t *reachable = find_reachable(graph, symbol);
    /* The sync() of a thread_group holds the grid's barrier, even if it only ever gets a block. */
    if (json_object_get(reachable, GRID_SYNC_LABEL))
        return json_object_get(reachable, GRID_GROUP_LABEL) != NULL;
    return !has_every_argument || json_object_get(reachable, GRID_SYNC_FUNCTION);
}

void grid_sync_find_in_code_object(json_t *kernels, const char *object, size_t size)
{
    json_auto_t *graph = NULL;
    for (size_t i = 0; i < json_array_size(kernels); i++) {
        json_t *kernel = json_array_get(kernels, i);
        const json_t *hidden_args = json_object_get(kernel, "hidden_args");
        if (json_array_has_string(hidden_args, "hidden_multigrid_sync_arg")) {
            graph = graph ? graph : graph_of_code_object(object, size);
            if (syncs_grid(graph, json_get_string(kernel, "symbol"), hidden_args))
                json_object_set_new(kernel, "cooperative", json_true());
        }
        json_object_del(kernel, "hidden_args");
    }
}

/* ---- NVIDIA ---- */

/* A cooperative launch puts the address of the grid's barrier into this register and another. */
#define BARRIER_REGISTER "%envreg2"
#define PTX_SEPARATORS " \t,;(){}[]="

/* The function that a line declares, as in ".func (.param .b32 result) NAME(", or NULL. */
static char *read_declaration(const char *line)
{
    const char *entry = strstr(line, ".entry ");
    const char *rest = line[0] != '.' ? NULL : entry ? entry : strstr(line, ".func ");
    if (!rest)
        return NULL;
    rest += strcspn(rest, " ");
    rest += strspn(rest, " ");
    rest += *rest == '(' ? strcspn(rest, ")") : 0;
    rest += strspn(rest, PTX_SEPARATORS);
    return must_copy_bytes(rest, strcspn(rest, PTX_SEPARATORS));
}

/* PTX declares a function before any use of it, so the graph knows which words are functions. */
static void add_words(json_t *graph, const char *function, char *line)
{
    for (char *word; (word = strsep(&line, PTX_SEPARATORS)) && !text_starts_with(word, "//");) {
        if (text_equals(word, ".callprototype"))
            add_reference(graph, function, POINTERS);
        else if (text_equals(word, BARRIER_REGISTER) || json_object_get(graph, word))
            add_reference(graph, function, word);
    }
}

static json_t *graph_of_ptx(const char *ptx)
{
    json_t *graph = json_object();
    AUTO_FREE char *text = must_copy(ptx);
    AUTO_FREE char *function = must_copy(POINTERS);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        char *declared = read_declaration(line);
        if (declared) {
            free(function);
            function = declared;
            add_reference(graph, function, function);
        } else {
            bool is_variable = line[0] == '.';
            add_words(graph, is_variable ? POINTERS : function, line);
        }
    }
    return graph;
}

void grid_sync_find_in_ptx(json_t *kernels, const char *ptx)
{
    json_auto_t *graph = strstr(ptx, BARRIER_REGISTER) ? graph_of_ptx(ptx) : NULL;
    for (size_t i = 0; graph && i < json_array_size(kernels); i++) {
        json_t *kernel = json_array_get(kernels, i);
        json_auto_t *reachable = find_reachable(graph, json_get_string(kernel, "symbol"));
        if (json_object_get(reachable, BARRIER_REGISTER))
            json_object_set_new(kernel, "cooperative", json_true());
    }
}
