/*
 * NVRTC as a compiler. It is given two libraries: its builtins, then NVRTC itself.
 *
 * Its output is a cubin, which is ELF. The kernels are marked symbols, and their facts are lists of
 * attributes: one for the whole object in .nv.info, and one for each kernel in .nv.info.SYMBOL.
 */
#include "arch/code_object.h"
#include "daemon/worker/call_graph.h"
#include "daemon/worker/rtc.h"

/* A cooperative launch puts half of the address of the grid's barrier into this register. */
#define BARRIER_REGISTER "%envreg2"
#define ANSWER_NAME "__kiln_answer"
#define PTX_SEPARATORS " \t,;(){}[]="

enum {
    FIRST_VERSION_WITH_CACHE = 1209,
    FIRST_VERSION_WITH_FAMILIES = 1209,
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

static struct strings processors;
static char *(*demangle)(const char *symbol, char *buffer, size_t *size, int *status);

static struct {
    int (*version)(int *major, int *minor);
    int (*count_archs)(int *count);
    int (*get_archs)(int *archs);
} nvrtc;

static int read_version(void)
{
    int major = 0;
    int minor = 0;
    nvrtc.version(&major, &minor);
    return major * 100 + minor;
}

static void list_processors(void)
{
    int count = 0;
    nvrtc.count_archs(&count);
    AUTO_FREE int *archs = must_resize(NULL, (size_t)count, sizeof *archs);
    nvrtc.get_archs(archs);
    for (int i = 0; i < count; i++) {
        strings_addf(&processors, "sm_%d", archs[i]);
        /* From sm_90 on, the suffix "a" adds the instructions that later GPUs need not keep. */
        if (archs[i] >= 90)
            strings_addf(&processors, "sm_%da", archs[i]);
        /* From CUDA 12.9 on, "f" adds those that the later GPUs of one family keep. */
        if (archs[i] >= 100 && read_version() >= FIRST_VERSION_WITH_FAMILIES)
            strings_addf(&processors, "sm_%df", archs[i]);
    }
}

static bool load(char *const *libraries, struct kiln_error *error)
{
    static const struct rtc_names names = {"NVRTC", "nvrtc", "CUBIN", "PTX"};
    static const struct library_symbol symbols[] = {
        {"Version", &nvrtc.version},
        {"GetNumSupportedArchs", &nvrtc.count_archs},
        {"GetSupportedArchs", &nvrtc.get_archs},
    };
    static const struct library_symbol demangler = {"__cxa_demangle", &demangle};
    /* NVRTC asks for its builtins by their short name, which only a loaded library answers to. */
    if (!library_load("libstdc++.so.6", "", &demangler, 1, error) ||
        !library_load(libraries[0], "", NULL, 0, error) || !rtc_load(libraries[1], &names, error) ||
        !library_load(libraries[1], names.prefix, symbols, COUNT_OF(symbols), error))
        return false;
    list_processors();
    return true;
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
            kernel->max_block =
                (int64_t)attribute.words[0] * attribute.words[1] * attribute.words[2];
    }
}

/* `capability` is the number in the target's name. Returns false if `code` is no cubin. */
static bool read_kernels(struct blob code, int capability, struct worker_answer *answer)
{
    struct kernel_list *kernels = &answer->report.kernels;
    AUTO_ELF *cubin = code_object_open(code.data, code.size);
    GElf_Ehdr header;
    if (!gelf_getehdr(cubin, &header) || header.e_machine != EM_CUDA)
        return false;

    SYMBOLS_FOR_EACH (symbol, cubin, SHT_SYMTAB) {
        if (GELF_ST_TYPE(symbol.entry.st_info) != STT_FUNC ||
            !(symbol.entry.st_other & SYMBOL_IS_KERNEL))
            continue;
        AUTO_FREE char *name =
            text_starts_with(symbol.name, "_Z") ? demangle(symbol.name, NULL, NULL, NULL) : NULL;
        struct kernel_info *kernel = kernels_add(kernels, symbol.name, name ? name : symbol.name);
        map_set(&answer->signatures, symbol.name, name);
        kernel->vgprs = find_figure(cubin, symbol.index, ATTRIBUTE_REGISTERS);
        kernel->scratch_bytes = find_figure(cubin, symbol.index, ATTRIBUTE_STACK_BYTES);
        kernel->lds_bytes = find_lds_bytes(cubin, symbol.name, capability);
        kernel->wave_size = WAVE_SIZE;
        read_own_attributes(cubin, kernel);
    }
    return true;
}

/* Returns the NAME in a line of PTX such as ".func (.param .b32 result) NAME(", or NULL. */
static char *read_declaration(const char *line)
{
    const char *entry = strstr(line, ".entry ");
    const char *rest = entry ? entry : strstr(line, ".func ");
    if (line[0] != '.' || !rest)
        return NULL;
    rest += strcspn(rest, " ");
    rest += strspn(rest, " ");
    rest += *rest == '(' ? strcspn(rest, ")") : 0;
    rest += strspn(rest, PTX_SEPARATORS);
    return must_copy_bytes(rest, strcspn(rest, PTX_SEPARATORS));
}

/* Adds a reference from `user` for each call in a line, and for each use of the grid's barrier. */
static void add_references(struct call_graph *graph, const struct string_map *functions,
                           const char *user, char *line)
{
    for (char *word; (word = strsep(&line, PTX_SEPARATORS)) && !text_starts_with(word, "//");) {
        if (text_equals(word, ".callprototype"))
            call_graph_add(graph, user, CALL_GRAPH_POINTERS);
        else if (text_equals(word, BARRIER_REGISTER) || map_find(functions, word))
            call_graph_add(graph, user, word);
    }
}

/* PTX declares a function before any use of it, so one pass can tell which words are functions. */
static struct call_graph read_call_graph(char *ptx)
{
    struct call_graph graph = {0};
    AUTO_MAP functions = {0};
    AUTO_FREE char *current = must_copy(CALL_GRAPH_POINTERS);
    for (char *line; (line = strsep(&ptx, "\n"));) {
        char *declared = read_declaration(line);
        if (declared) {
            free(current);
            current = declared;
            map_set(&functions, current, NULL);
        } else {
            bool is_variable = line[0] == '.';
            add_references(&graph, &functions, is_variable ? CALL_GRAPH_POINTERS : current, line);
        }
    }
    return graph;
}

/* A cubin does not say which kernels synchronise their grid, so this reads its PTX, in place. */
static void mark_cooperative(struct kernel_list *kernels, char *ptx)
{
    if (!strstr(ptx, BARRIER_REGISTER))
        return;
    AUTO_CALL_GRAPH graph = read_call_graph(ptx);
    for (size_t i = 0; i < kernels->count; i++) {
        AUTO_MAP reached = call_graph_reach(&graph, kernels->items[i].symbol);
        kernels->items[i].cooperative = map_find(&reached, BARRIER_REGISTER);
    }
}

/* PTX declares a struct as an array, as in ".param .align 4 .b8 NAME[8]", and an enum as a number.
 */
static void find_aggregates(const char *ptx, struct string_map *aggregates)
{
    for (const char *at = ptx; (at = strstr(at, "\n\t.param .align "));) {
        AUTO_FREE char *line = must_copy_bytes(at + 1, strcspn(at + 1, "[\n"));
        at += 1 + strlen(line);
        if (*at == '[')
            map_set(aggregates, strrchr(line, ' ') + 1, NULL);
    }
}

/* NVRTC's own cache would start the GPU's driver in every worker. */
static void turn_off_cache(struct strings *options)
{
    if (read_version() >= FIRST_VERSION_WITH_CACHE)
        strings_add(options, "--no-cache");
}

/* NVRTC's messages keep typedefs, but a mangled name has none. A kernel that is only declared has
 * such a name, and adds nothing to the cubin. */
static void prompt_answers(struct worker_request *request)
{
    AUTO_FREE char *source = request->source;
    request->source =
        must_format("%stemplate <class> __global__ void " ANSWER_NAME "();\n", source);
    for (size_t i = 0; i < (size_t)request->questions; i++)
        strings_addf(&request->names, ANSWER_NAME "<" WORKER_QUESTION ">", i);
    /* This option stops NVRTC before it optimises. */
    if (request->only_answers)
        strings_add(&request->options, "--dlink-time-opt");
}

/* Moves the answers out of the report's names. Each demangles to "void ANSWER_NAME<TYPE>()". */
static void collect_answers(const struct worker_request *request, struct worker_answer *answer)
{
    for (size_t i = 0; i < (size_t)request->questions; i++) {
        struct short_text question = short_text_format(WORKER_QUESTION, i);
        struct short_text expression = short_text_format(ANSWER_NAME "<%s>", question.text);
        const char *symbol = map_get(&answer->report.names, expression.text);
        AUTO_FREE char *name = symbol ? demangle(symbol, NULL, NULL, NULL) : NULL;
        const char *start = name ? text_after(name, "void " ANSWER_NAME "<") : NULL;
        AUTO_FREE char *type = start ? text_trim(start, strlen(start) - strlen(">()")) : NULL;
        map_set(&answer->signatures, question.text, type);
        map_remove(&answer->report.names, expression.text);
    }
}

static bool compile(struct exchange *exchange, struct kiln_error *error)
{
    const char *arch = exchange->request.arch;
    if (!strings_contain(&processors, arch))
        return error_set(error, KILN_UNKNOWN_ARCH,
                         "this CUDA cannot compile for %s; set KILN_CUDA to another", arch);
    turn_off_cache(&exchange->request.options);
    if (exchange->request.questions > 0)
        prompt_answers(&exchange->request);
    AUTO_FREE char *ptx = NULL;
    if (!rtc_compile(&exchange->request, exchange, &ptx, error))
        return false;
    rtc_check_names(exchange);
    collect_answers(&exchange->request, &exchange->answer);
    rtc_mark_failed_questions(&exchange->answer);
    if (!exchange->answer.compiled || exchange->request.only_answers)
        return true;

    int capability = (int)strtol(arch + strlen("sm_"), NULL, 10);
    if (!read_kernels(exchange->output, capability, &exchange->answer))
        return error_set(error, KILN_COMPILER_CRASH, "the compiler's output is no cubin");
    find_aggregates(ptx, &exchange->answer.aggregates);
    mark_cooperative(&exchange->answer.report.kernels, ptx);
    return true;
}

const struct compiler compiler_nvrtc = {
    .name = "nvrtc",
    .processors = &processors,
    .load = load,
    .compile = compile,
};
