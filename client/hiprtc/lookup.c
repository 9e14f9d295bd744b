/*
 * Serves a program that opens hipRTC itself and calls dlsym(), as CuPy does through ctypes.
 * Preloading does not reach such a program, so the drop-in defines dlsym() too. dlopen() is left
 * alone, and so finds the library just as it would have.
 */
#include "client/hiprtc/api.h"

#include <dlfcn.h>

/* ROCm exists for this processor alone. */
#ifdef __x86_64__

/* A sanitizer calls dlsym() as it starts, before its checks or its string functions can run. */
#define UNSANITIZED __attribute__((no_sanitize("address", "thread", "undefined")))

typedef void *dlsym_function(void *handle, const char *name);

/* Another preloaded library may define dlsym() as well, and must still get its calls. */
UNSANITIZED static dlsym_function *next_dlsym(void)
{
    static dlsym_function *known;
    dlsym_function *next = __atomic_load_n(&known, __ATOMIC_RELAXED);
    if (next)
        return next;
    dlsym_function *of_libc = dlvsym(RTLD_DEFAULT, "dlsym", "GLIBC_2.2.5");
    next = of_libc(RTLD_NEXT, "dlsym");
    next = next ? next : of_libc;
    __atomic_store_n(&known, next, __ATOMIC_RELAXED);
    return next;
}

void *real_dlsym(void *handle, const char *name)
{
    return next_dlsym()(handle, name);
}

/* ---- What a lookup in a real library gives ---- */

/* A process may hold several copies of hipRTC, such as PyTorch's and the system's. Two functions
 * cannot tell from their arguments which one is meant, so each library has a pair of its own. */
#define EACH_NUMBER(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7)

#define DEFINE_PAIR(NUMBER)                                                                       \
    static enum hiprtc_result create_##NUMBER(                                                    \
        struct program **created, const char *source, const char *name, int header_count,         \
        const char *const *headers, const char *const *header_names)                              \
    {                                                                                             \
        return program_create(real_library_numbered(NUMBER), created, source, name, header_count, \
                              headers, header_names);                                             \
    }                                                                                             \
    static enum hiprtc_result link_##NUMBER(void *link, void **code, size_t *size)                \
    {                                                                                             \
        return real_link_complete(real_library_numbered(NUMBER), link, code, size);               \
    }
EACH_NUMBER(DEFINE_PAIR)

#define PAIR_ROW(NUMBER) {create_##NUMBER, link_##NUMBER},
static const struct {
    void *create, *link;
} pairs[] = {EACH_NUMBER(PAIR_ROW)};
static_assert(COUNT_OF(pairs) == MAX_REAL_LIBRARIES, "each library needs a pair of functions");

/* Returns NULL for a function that Kiln has no part in, which stays the library's own. */
static void *find_replacement(const struct real *library, const char *name)
{
    const struct {
        const char *name;
        void *function;
    } replacements[] = {
        {"hiprtcCreateProgram", pairs[library->number].create},
        {"hiprtcDestroyProgram", hiprtcDestroyProgram},
        {"hiprtcAddNameExpression", hiprtcAddNameExpression},
        {"hiprtcCompileProgram", hiprtcCompileProgram},
        {"hiprtcGetLoweredName", hiprtcGetLoweredName},
        {"hiprtcGetProgramLogSize", hiprtcGetProgramLogSize},
        {"hiprtcGetProgramLog", hiprtcGetProgramLog},
        {"hiprtcGetCodeSize", hiprtcGetCodeSize},
        {"hiprtcGetCode", hiprtcGetCode},
        {"hiprtcGetBitcodeSize", hiprtcGetBitcodeSize},
        {"hiprtcGetBitcode", hiprtcGetBitcode},
        {"hiprtcLinkComplete", pairs[library->number].link},
    };
    for (size_t i = 0; i < COUNT_OF(replacements); i++) {
        if (text_equals(name, replacements[i].name))
            return replacements[i].function;
    }
    return NULL;
}

static void *dlsym_for_hiprtc(void *handle, const char *name)
{
    void *function = real_dlsym(handle, name);
    if (!function)
        return NULL;
    const struct real *library = real_library_holding(function);
    dlerror(); /* The lookup has succeeded, whatever searches failed since. */
    void *replacement = library ? find_replacement(library, name) : NULL;
    return replacement ? replacement : function;
}

/* ---- dlsym() ---- */

/* RTLD_DEFAULT finds the exported functions by itself, and RTLD_NEXT asks for no replacement. */
UNSANITIZED __attribute__((used)) static dlsym_function *choose_dlsym(void *handle,
                                                                      const char *name)
{
    if (handle == RTLD_DEFAULT || handle == RTLD_NEXT)
        return next_dlsym();
    for (const char *prefix = "hiprtc"; *prefix; prefix++, name++) {
        if (*name != *prefix)
            return next_dlsym();
    }
    return dlsym_for_hiprtc;
}

/* glibc learns from the return address whose RTLD_NEXT or RTLD_DEFAULT is meant. So this must jump
 * to the chosen function with the caller's stack, and C cannot promise a jump. */
__asm__(".pushsection .text\n"
        ".globl dlsym\n"
        ".type dlsym, @function\n"
        "dlsym:\n"
        "    .cfi_startproc\n"
        "    endbr64\n"
        "    sub $24, %rsp\n"
        "    .cfi_adjust_cfa_offset 24\n"
        "    mov %rdi, (%rsp)\n"
        "    mov %rsi, 8(%rsp)\n"
        "    call choose_dlsym\n"
        "    mov (%rsp), %rdi\n"
        "    mov 8(%rsp), %rsi\n"
        "    add $24, %rsp\n"
        "    .cfi_adjust_cfa_offset -24\n"
        "    jmp *%rax\n"
        "    .cfi_endproc\n"
        ".size dlsym, . - dlsym\n"
        ".popsection\n");

#else

void *real_dlsym(void *handle, const char *name)
{
    return dlsym(handle, name);
}

#endif
