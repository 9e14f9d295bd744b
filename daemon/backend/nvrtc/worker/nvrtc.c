/* NVRTC as a compiler. It is given two libraries: its builtins, then NVRTC itself. */
#include "client/base/base.h"
#include "daemon/backend/nvrtc/worker/cubin.h"
#include "daemon/worker/call_graph.h"
#include "daemon/worker/rtc.h"

/* A cooperative launch puts half of the address of the grid's barrier into this register. */
#define BARRIER_REGISTER "%envreg2"
#define PTX_SEPARATORS " \t,;(){}[]="

enum { FIRST_VERSION_WITH_CACHE = 1209 };

static struct rtc rtc = {.title = "NVRTC"};
static struct strings processors;

static struct {
    struct rtc_output cubin, ptx;
    int (*version)(int *major, int *minor);
    int (*count_archs)(int *count);
    int (*get_archs)(int *archs);
} nvrtc;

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
    }
}

static bool load(char *const *libraries, struct kiln_error *error)
{
    static const struct library_symbol symbols[] = {
        {"nvrtcCreateProgram", &rtc.create_program},
        {"nvrtcDestroyProgram", &rtc.destroy_program},
        {"nvrtcAddNameExpression", &rtc.add_name_expression},
        {"nvrtcCompileProgram", &rtc.compile_program},
        {"nvrtcGetLoweredName", &rtc.get_lowered_name},
        {"nvrtcGetProgramLogSize", &rtc.log.get_size},
        {"nvrtcGetProgramLog", &rtc.log.get},
        {"nvrtcGetCUBINSize", &nvrtc.cubin.get_size},
        {"nvrtcGetCUBIN", &nvrtc.cubin.get},
        {"nvrtcGetPTXSize", &nvrtc.ptx.get_size},
        {"nvrtcGetPTX", &nvrtc.ptx.get},
        {"nvrtcVersion", &nvrtc.version},
        {"nvrtcGetNumSupportedArchs", &nvrtc.count_archs},
        {"nvrtcGetSupportedArchs", &nvrtc.get_archs},
    };
    /* NVRTC asks for its builtins by their short name, which only a loaded library answers to. */
    if (!cubin_load(error) || !library_load(libraries[0], NULL, 0, error) ||
        !library_load(libraries[1], symbols, COUNT_OF(symbols), error))
        return false;
    list_processors();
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

/* A cubin does not say which kernels synchronise their grid, so this reads (and cuts up) its PTX.
 */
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

/* NVRTC's own cache would start the GPU's driver in every worker. */
static void turn_off_cache(struct strings *options)
{
    int major = 0;
    int minor = 0;
    nvrtc.version(&major, &minor);
    if (major * 100 + minor >= FIRST_VERSION_WITH_CACHE)
        strings_add(options, "--no-cache");
}

static bool compile(struct exchange *exchange, struct kiln_error *error)
{
    const char *arch = exchange->request.arch;
    if (!strings_contain(&processors, arch))
        return error_set(error, KILN_UNKNOWN_ARCH,
                         "this CUDA cannot compile for %s; set KILN_CUDA to another", arch);
    turn_off_cache(&exchange->request.options);
    void *program = rtc_compile(&rtc, &exchange->request, &exchange->answer, error);
    if (!program)
        return false;
    rtc_check_names(exchange);
    if (!exchange->answer.compiled) {
        rtc.destroy_program(&program);
        return true;
    }

    exchange->output = rtc_fetch(&nvrtc.cubin, program);
    AUTO_FREE char *ptx = rtc_fetch(&nvrtc.ptx, program).data;
    rtc.destroy_program(&program);
    struct kernel_list *kernels = &exchange->answer.report.kernels;
    int capability = (int)strtol(arch + strlen("sm_"), NULL, 10);
    if (!cubin_read_kernels(exchange->output, capability, kernels))
        return error_set(error, KILN_COMPILER_CRASH, "the compiler's output is no cubin");
    mark_cooperative(kernels, ptx);
    return true;
}

const struct compiler compiler_nvrtc = {
    .name = "nvrtc",
    .processors = &processors,
    .load = load,
    .compile = compile,
};
