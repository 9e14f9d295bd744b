/*
 * hipRTC as a compiler. It is given two libraries: comgr, then hipRTC itself.
 *
 * hipRTC's own name expressions take only a plain name, and find nothing for a variable with
 * internal linkage. So, unless a request is `plain`, this file appends one pointer for each
 * expression to the source, and reads from the object which symbol that pointer points to.
 */
#include "daemon/backend/hiprtc/worker/answers.h"
#include "daemon/backend/hiprtc/worker/checks.h"
#include "daemon/worker/rtc.h"

/* A made-up file name for the compiler's messages: `<names>:N` is the Nth name expression. */
#define NAMES_FILE "<names>"
#define POINTER_NAME "__kiln_name_%zu"

/* A name such as `fill<int>` takes the first overload, and `&limit` or a cast takes the second. */
static const char names_preamble[] =
    "\n#pragma clang diagnostic ignored \"-Weverything\"\n"
    "template <class __Type> constexpr __Type *__kiln_address(__Type &__entity)\n"
    "{ return __builtin_addressof(__entity); }\n"
    "template <class __Type> constexpr __Type *__kiln_address(__Type *&&__pointer)\n"
    "{ return __pointer; }\n"
    "#line 1 \"" NAMES_FILE "\"\n";

static struct strings processors;

static bool load(char *const *libraries, struct kiln_error *error)
{
    static const struct rtc_names names = {"hipRTC", "hiprtc", "Code", "Bitcode"};
    /* hipRTC asks for comgr by its short name, and crashes unless comgr is loaded already. */
    return comgr_load(libraries[0], &processors, error) && rtc_load(libraries[1], &names, error);
}

/* Only in host code does clang choose among a kernel's overloads, or export a static variable. */
static char *append_pointers(const char *source, const struct strings *expressions)
{
    struct buffer text = {0};
    buffer_printf(&text, "%s%s", source, names_preamble);
    for (size_t i = 0; i < expressions->count; i++) {
        buffer_printf(&text,
                      "constexpr auto " POINTER_NAME "_on_host = __kiln_address((%s)); "
                      "extern \"C\" { __attribute__((device)) const void *" POINTER_NAME
                      " = (const void *)" POINTER_NAME "_on_host; }\n",
                      i, expressions->items[i], i, i);
    }
    return buffer_finish(&text);
}

/* Returns the address that the loader puts into the pointer of an expression, or 0. */
static uint64_t read_pointer(Elf *object, size_t index)
{
    AUTO_FREE char *name = must_format(POINTER_NAME, index);
    struct symbol pointer = code_object_symbol(object, SHT_DYNSYM, 0);
    while (pointer.name && !text_equals(pointer.name, name))
        symbol_next(&pointer);

    Elf_Data *relocations = code_object_find_section(object, SHT_RELA, &(GElf_Shdr){0});
    GElf_Rela relocation;
    for (int i = 0; pointer.name && gelf_getrela(relocations, i, &relocation); i++) {
        if (relocation.r_offset != pointer.entry.st_value)
            continue;
        struct symbol base = code_object_symbol(object, SHT_DYNSYM, GELF_R_SYM(relocation.r_info));
        return base.entry.st_value + (uint64_t)relocation.r_addend;
    }
    return 0;
}

/* Returns the symbol in one of the object's tables that an expression names, or all zeros. */
static struct symbol find_target(Elf *object, uint32_t table_type, size_t index)
{
    uint64_t address = read_pointer(object, index);
    SYMBOLS_FOR_EACH (symbol, object, table_type) {
        if (address != 0 && symbol.entry.st_value == address &&
            GELF_ST_TYPE(symbol.entry.st_info) != STT_NOTYPE)
            return symbol;
    }
    return (struct symbol){0};
}

/* clang never exports a variable that is both const and local to its file, so a runtime could not
 * find it. Returns a source that exports any that an expression names, or NULL if none does. */
static char *append_exports(const char *source, const struct exchange *exchange)
{
    AUTO_ELF *object = code_object_open(exchange->output.data, exchange->output.size);
    struct buffer directives = {0};
    for (size_t i = 0; i < exchange->request.names.count; i++) {
        struct symbol target = find_target(object, SHT_SYMTAB, i);
        if (target.entry.st_info == GELF_ST_INFO(STB_LOCAL, STT_OBJECT))
            buffer_printf(&directives, ".globl %s\\n.protected %s\\n", target.name, target.name);
    }
    AUTO_FREE char *assembly = directives.text;
    /* clang ignores assembly outside a function when it compiles for a GPU. */
    return assembly ? must_format("%s__attribute__((device, used)) static void __kiln_exports() "
                                  "{ __asm__(\"%s\"); }\n",
                                  source, assembly)
                    : NULL;
}

/* Maps each expression to its symbol, unless it names no symbol that a runtime can find. */
static void find_symbols(struct exchange *exchange)
{
    AUTO_ELF *object = code_object_open(exchange->output.data, exchange->output.size);
    const struct strings *expressions = &exchange->request.names;
    for (size_t i = 0; i < expressions->count; i++) {
        const char *symbol = find_target(object, SHT_DYNSYM, i).name;
        if (symbol)
            map_set(&exchange->answer.report.names, expressions->items[i], symbol);
    }
}

/* Returns a copy of the compiler's log in which each error in an expression quotes it. */
static char *explain_errors(const char *log, const struct strings *expressions)
{
    struct buffer text = {0};
    while (*log) {
        AUTO_FREE char *line = must_copy_bytes(log, strcspn(log, "\n") + 1);
        log += strlen(line);
        const char *place = text_after(line, NAMES_FILE ":");
        const char *marker = place ? strstr(place, ": error: ") : NULL;
        const char *expression =
            marker ? strings_get(expressions, strtoul(place, NULL, 10) - 1) : NULL;
        if (expression)
            buffer_printf(&text, "%.*s: error: in the name expression '%s': %s",
                          (int)(marker - line), line, expression, text_after(marker, ": error: "));
        else
            buffer_add(&text, line, strlen(line));
    }
    AUTO_FREE char *explained = buffer_finish(&text);
    return must(
        text_replace(explained, "no matching function for call to '__kiln_address'",
                     "it is not one kernel or variable; cast an overloaded kernel to its type"));
}

static bool build_with_pointers(struct exchange *exchange, struct kiln_error *error)
{
    const struct strings *expressions = &exchange->request.names;
    AUTO_FREE char *source = append_pointers(exchange->request.source, expressions);
    struct worker_request changed = exchange->request;
    changed.source = source;
    changed.names = (struct strings){0};
    if (!rtc_compile(&changed, exchange, NULL, error))
        return false;

    AUTO_FREE char *exporting = append_exports(source, exchange);
    changed.source = exporting;
    if (exporting && !rtc_compile(&changed, exchange, NULL, error))
        return false;

    AUTO_FREE char *log = exchange->answer.report.log;
    exchange->answer.report.log = explain_errors(log, expressions);
    find_symbols(exchange);
    rtc_check_names(exchange);
    return true;
}

static void add_signatures(struct worker_answer *answer)
{
    const struct kernel_list *kernels = &answer->report.kernels;
    for (size_t i = 0; i < kernels->count; i++) {
        AUTO_FREE char *demangled = comgr_demangle(kernels->items[i].symbol);
        map_set(&answer->signatures, kernels->items[i].symbol, demangled);
    }
}

static bool compile(struct exchange *exchange, struct kiln_error *error)
{
    const struct worker_request *request = &exchange->request;
    /* An unknown processor would crash the compiler, or fail it without a message. */
    AUTO_FREE char *processor = must_copy_bytes(request->arch, strcspn(request->arch, ":"));
    if (!strings_contain(&processors, processor))
        return error_set(error, KILN_UNKNOWN_ARCH,
                         "this ROCm is too old for %s; set KILN_ROCM to a newer one", processor);

    if (request->questions > 0)
        answers_prompt(&exchange->request);
    bool needs_pointers = !request->plain && request->names.count > 0;
    bool tried = needs_pointers ? build_with_pointers(exchange, error)
                                : rtc_compile(request, exchange, NULL, error);
    if (tried && request->questions > 0) {
        answers_collect(&exchange->answer);
        rtc_mark_failed_questions(&exchange->answer);
    }
    if (!tried || !exchange->answer.compiled || request->bitcode)
        return tried;
    if (!checks_examine(exchange, error))
        return false;
    add_signatures(&exchange->answer);
    return true;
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

static bool disassemble(struct exchange *exchange, struct kiln_error *error)
{
    const char *hex = exchange->request.object;
    size_t size = strlen(hex) / 2;
    AUTO_FREE char *bytes = must_alloc(size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)strtol((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);

    AUTO_LISTING listing = {0};
    if (!comgr_disassemble(exchange->request.arch, (struct blob){bytes, size}, &listing, error))
        return false;
    json_t *functions = json_array();
    for (size_t i = 0; i < listing.count; i++)
        json_array_append_new(functions, function_to_json(&listing.functions[i]));
    exchange->answer.fields = json_pack("{s:o}", "functions", functions);
    return true;
}

/* hipRTC writes the headers that it is given to comgr-XXXXXX/include in the worker's folder. */
static const char *header_name(const char *path)
{
    const char *rest = text_after(path, "/comgr-");
    return rest ? text_after(rest + strcspn(rest, "/"), "/include/") : NULL;
}

const struct compiler compiler_hiprtc = {
    .name = "hiprtc",
    .processors = &processors,
    /* A precompiled header names the temporary files of the worker that made it. The driver that
     * makes one looks for Apple's SDK, which has no bearing on it. */
    .view.never_traced = "@(*/scratch-*/[0-9]*/comgr-*|/SDKSettings.json)",
    .view.driver_start = "*clang.cfg",
    .view.driver_reads = "@(/etc/*-release|*/.hipVersion|*/share/hip/version)",
    .view.header_name = header_name,
    .load = load,
    .compile = compile,
    .disassemble = disassemble,
};
