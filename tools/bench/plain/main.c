/*
 * The benchmark's baseline: a program that calls hipRTC directly, with no Kiln in between.
 *
 *     plain-hiprtc LIBRARY
 *
 * It reads one request a line, {"source": TEXT, "options": [...]}, and answers each with a line:
 * {"ns": TIME}, or {"log": TEXT} if the compile failed. TIME runs from
 * hiprtcCreateProgram() until the code object has been copied out.
 */
#include "client/base/base.h"

#include <dlfcn.h>
#include <err.h>

static struct {
    int (*create)(void **program, const char *source, const char *name, int header_count,
                  const char **headers, const char **header_names);
    int (*compile)(void *program, int option_count, const char **options);
    int (*code_size)(void *program, size_t *size);
    int (*code)(void *program, char *code);
    int (*log_size)(void *program, size_t *size);
    int (*log)(void *program, char *log);
    int (*destroy)(void **program);
} hiprtc;

static void *loaded(void *handle_or_symbol)
{
    if (!handle_or_symbol)
        errx(1, "%s", dlerror());
    return handle_or_symbol;
}

static void load_hiprtc(const char *path)
{
    void *library = loaded(dlopen(path, RTLD_NOW));
    hiprtc.create = loaded(dlsym(library, "hiprtcCreateProgram"));
    hiprtc.compile = loaded(dlsym(library, "hiprtcCompileProgram"));
    hiprtc.code_size = loaded(dlsym(library, "hiprtcGetCodeSize"));
    hiprtc.code = loaded(dlsym(library, "hiprtcGetCode"));
    hiprtc.log_size = loaded(dlsym(library, "hiprtcGetProgramLogSize"));
    hiprtc.log = loaded(dlsym(library, "hiprtcGetProgramLog"));
    hiprtc.destroy = loaded(dlsym(library, "hiprtcDestroyProgram"));
}

static json_t *success(void *program, int64_t start_ns)
{
    size_t size = 0;
    hiprtc.code_size(program, &size);
    AUTO_FREE char *code = must_alloc(size);
    hiprtc.code(program, code);
    return json_pack("{sI}", "ns", (json_int_t)(clock_monotonic_ns() - start_ns));
}

static json_t *failure(void *program)
{
    size_t size = 0;
    hiprtc.log_size(program, &size);
    AUTO_FREE char *log = must_alloc(size + 1);
    hiprtc.log(program, log);
    return json_pack("{so}", "log", text_to_json(log));
}

static json_t *answer(const json_t *request)
{
    const json_t *list = json_object_get(request, "options");
    AUTO_FREE const char **options = must(json_array_lend_strings(list));

    int64_t start_ns = clock_monotonic_ns();
    void *program = NULL;
    if (hiprtc.create(&program, json_get_string(request, "source"), "main.hip", 0, NULL, NULL) != 0)
        return json_pack("{ss}", "log", "hiprtcCreateProgram failed");
    bool compiled = hiprtc.compile(program, (int)json_array_size(list), options) == 0;
    json_t *reply = compiled ? success(program, start_ns) : failure(program);
    hiprtc.destroy(&program);
    return reply;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(2, "usage: plain-hiprtc LIBRARY");
    must_allocate_json();
    load_hiprtc(argv[1]);
    for (json_t *request; (request = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL));) {
        json_auto_t *reply = answer(request);
        json_decref(request);
        json_dumpf(reply, stdout, JSON_COMPACT);
        putchar('\n');
        fflush(stdout);
    }
    return 0;
}
