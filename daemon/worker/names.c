#include "daemon/worker/names.h"

#include "client/base/base.h"
#include "client/base/elf.h"

/* In the compiler's messages, line N of this file is the Nth expression. */
#define FILE_NAME "<names>"
#define POINTER_NAME "__kiln_name_%zu"

/* A name such as `limit` or `fill<int>` takes the first overload. `&limit` or a cast takes the
 * second. */
static const char preamble[] =
    "\n#pragma clang diagnostic ignored \"-Weverything\"\n"
    "template <class __Type> constexpr __Type *__kiln_address(__Type &__entity)\n"
    "{ return __builtin_addressof(__entity); }\n"
    "template <class __Type> constexpr __Type *__kiln_address(__Type *&&__pointer)\n"
    "{ return __pointer; }\n"
    "#line 1 \"" FILE_NAME "\"\n";

char *names_append_pointers(const char *source, const json_t *expressions)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = must(open_memstream(&text, &size));
    fputs(source, stream);
    if (json_array_size(expressions) > 0)
        fputs(preamble, stream);
    for (size_t i = 0; i < json_array_size(expressions); i++) {
        /* Only in host code does clang choose among a kernel's overloads, or export a static
         * variable. */
        fprintf(stream, "constexpr auto " POINTER_NAME "_on_host = __kiln_address((%s)); ", i,
                json_string_value(json_array_get(expressions, i)));
        fprintf(stream,
                "extern \"C\" { __attribute__((device)) const void *" POINTER_NAME
                " = (const void *)" POINTER_NAME "_on_host; }\n",
                i, i);
    }
    fclose(stream);
    return must(text);
}

char *names_explain_errors(const char *log, const json_t *expressions)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = must(open_memstream(&text, &size));
    while (*log) {
        AUTO_FREE char *line = must_copy_bytes(log, strcspn(log, "\n") + 1);
        log += strlen(line);
        const char *place = text_after(line, FILE_NAME ":");
        const char *marker = place ? strstr(place, ": error: ") : NULL;
        const json_t *expression =
            marker ? json_array_get(expressions, strtoul(place, NULL, 10) - 1) : NULL;
        if (expression)
            fprintf(stream, "%.*s: error: in the name expression '%s': %s", (int)(marker - line),
                    line, json_string_value(expression), text_after(marker, ": error: "));
        else
            fputs(line, stream);
    }
    fclose(stream);
    AUTO_FREE char *explained = must(text);
    return must(
        text_replace(explained, "no matching function for call to '__kiln_address'",
                     "it is not one kernel or variable; cast an overloaded kernel to its type"));
}

/* The address that the loader puts into the pointer at `place`, or 0. */
static uint64_t read_pointer(const char *object, size_t size, const struct elf_symbols *symbols,
                             uint64_t place)
{
    struct elf_section relocations = elf_find_section(object, size, SHT_RELA);
    Elf64_Rela relocation;
    for (size_t i = 0; elf_get_relocation(&relocations, i, &relocation); i++) {
        struct elf_symbol base;
        if (relocation.r_offset == place &&
            elf_get_symbol(symbols, ELF64_R_SYM(relocation.r_info), &base))
            return base.entry.st_value + (uint64_t)relocation.r_addend;
    }
    return 0;
}

static uint64_t address_of(const struct elf_symbols *symbols, const char *name)
{
    struct elf_symbol symbol;
    for (size_t i = 0; elf_get_symbol(symbols, i, &symbol); i++) {
        if (text_equals(symbol.name, name))
            return symbol.entry.st_value;
    }
    return 0;
}

/* What the pointer for an expression points to the start of, among `candidates`. */
static bool find_target(const char *object, size_t size, size_t index,
                        const struct elf_symbols *candidates, struct elf_symbol *target)
{
    struct elf_symbols exported = elf_find_symbols(object, size, SHT_DYNSYM);
    AUTO_FREE char *pointer = must_format(POINTER_NAME, index);
    uint64_t address = read_pointer(object, size, &exported, address_of(&exported, pointer));
    for (size_t i = 0; address != 0 && elf_get_symbol(candidates, i, target); i++) {
        if (target->entry.st_value == address && ELF64_ST_TYPE(target->entry.st_info) != STT_NOTYPE)
            return true;
    }
    return false;
}

char *names_append_exports(const char *source, const char *object, size_t size,
                           const json_t *expressions)
{
    struct elf_symbols all = elf_find_symbols(object, size, SHT_SYMTAB);
    AUTO_FREE char *directives = NULL;
    for (size_t i = 0; i < json_array_size(expressions); i++) {
        struct elf_symbol target;
        if (!find_target(object, size, i, &all, &target) ||
            target.entry.st_info != ELF64_ST_INFO(STB_LOCAL, STT_OBJECT))
            continue;
        AUTO_FREE char *before = directives;
        directives = must_format("%s.globl %s\\n.protected %s\\n", before ? before : "",
                                 target.name, target.name);
    }
    /* clang ignores assembly outside a function when it compiles for a GPU. */
    return directives ? must_format("%s__attribute__((device, used)) static void __kiln_exports() "
                                    "{ __asm__(\"%s\"); }\n",
                                    source, directives)
                      : NULL;
}

json_t *names_find_symbols(const char *object, size_t size, const json_t *expressions)
{
    struct elf_symbols exported = elf_find_symbols(object, size, SHT_DYNSYM);
    json_t *symbols = json_object();
    for (size_t i = 0; i < json_array_size(expressions); i++) {
        struct elf_symbol target;
        if (find_target(object, size, i, &exported, &target))
            json_object_set_new(symbols, json_string_value(json_array_get(expressions, i)),
                                json_string(target.name));
    }
    return symbols;
}
