#include "daemon/worker/compiler.h"

#include <dlfcn.h>

bool library_load(const char *path, const char *prefix, const struct library_symbol *symbols,
                  size_t count, struct kiln_error *error)
{
    void *library = dlopen(path, RTLD_LAZY);
    if (!library)
        return error_set(error, KILN_NO_TOOLCHAIN, "cannot load the compiler: %s", dlerror());
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *name = must_format("%s%s", prefix, symbols[i].name);
        void *function = dlsym(library, name);
        if (!function)
            return error_set(error, KILN_NO_TOOLCHAIN, "%s is too old: it lacks %s", path, name);
        memcpy(symbols[i].pointer, &function, sizeof function);
    }
    return true;
}

void answer_log(struct worker_answer *answer, const char *format, ...)
{
    AUTO_FREE char *line = must(FORMAT_NEW(format));
    AUTO_FREE char *before = answer->report.log;
    answer->report.log = must_format("%s\n%s", before, line);
}

/* Cuts the parameter list from a demangled name. A parameter's type may hold parentheses too. */
static void cut_parameters(char *name)
{
    int depth = 0;
    for (char *at = strrchr(name, ')'); at && at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0) {
            *at = '\0';
            return;
        }
    }
}

struct kernel_info *kernels_add(struct kernel_list *kernels, const char *symbol,
                                const char *demangled)
{
    AUTO_FREE char *name = must(text_replace(demangled, "(anonymous namespace)::", ""));
    cut_parameters(name);
    /* Only a template's name starts with its return type. */
    const char *bare = text_after(name, "void ");

    struct kernel_info kernel = {must_copy(bare ? bare : name), .symbol = must_copy(symbol)};
    return APPEND(kernels->items, kernels->count, kernel);
}

void kernel_add_argument(struct kernel_info *kernel, struct kernel_argument argument)
{
    APPEND(kernel->args.items, kernel->args.count, argument);
}

struct kernel_info *kernels_find(const struct kernel_list *kernels, const char *symbol)
{
    for (size_t i = 0; i < kernels->count; i++) {
        if (text_equals(kernels->items[i].symbol, symbol))
            return &kernels->items[i];
    }
    return NULL;
}

const char *kernels_name_of(const struct kernel_list *kernels, const char *symbol)
{
    const struct kernel_info *kernel = kernels_find(kernels, symbol);
    return kernel ? kernel->name : symbol;
}
