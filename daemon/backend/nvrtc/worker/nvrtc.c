/* NVRTC as a compiler. It is given two libraries: its builtins, then NVRTC itself. */
#include "client/base/base.h"
#include "daemon/backend/nvrtc/worker/cubin.h"
#include "daemon/worker/grid_sync.h"
#include "daemon/worker/library.h"
#include "daemon/worker/rtc.h"

enum { FIRST_VERSION_WITH_CACHE = 1209 };

static struct rtc rtc = {.title = "NVRTC", .lowers_any_name = true};
static struct rtc_output cubin_output;
static json_t *processors;

static struct {
    int (*version)(int *major, int *minor);
    int (*count_archs)(int *count);
    int (*get_archs)(int *archs);
} nvrtc;

static json_t *list_processors(void)
{
    int count = 0;
    nvrtc.count_archs(&count);
    AUTO_FREE int *archs = must_resize(NULL, (size_t)count, sizeof *archs);
    nvrtc.get_archs(archs);
    json_t *names = json_array();
    for (int i = 0; i < count; i++) {
        json_array_append_new(names, json_sprintf("sm_%d", archs[i]));
        /* From Hopper on, each has a twin with the instructions that later ones need not keep. */
        if (archs[i] >= 90)
            json_array_append_new(names, json_sprintf("sm_%da", archs[i]));
    }
    return names;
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
        {"nvrtcGetCUBINSize", &cubin_output.get_size},
        {"nvrtcGetCUBIN", &cubin_output.get},
        {"nvrtcGetPTXSize", &rtc.ptx.get_size},
        {"nvrtcGetPTX", &rtc.ptx.get},
        {"nvrtcVersion", &nvrtc.version},
        {"nvrtcGetNumSupportedArchs", &nvrtc.count_archs},
        {"nvrtcGetSupportedArchs", &nvrtc.get_archs},
    };
    /* NVRTC asks for its builtins by their short name, which only a loaded library answers to. */
    if (!cubin_load(error) || !library_load(libraries[0], NULL, 0, error) ||
        !library_load(libraries[1], symbols, COUNT_OF(symbols), error))
        return false;
    processors = list_processors();
    int major = 0;
    int minor = 0;
    nvrtc.version(&major, &minor);
    /* Its own cache would start the GPU's driver in every worker. */
    if (major * 100 + minor >= FIRST_VERSION_WITH_CACHE)
        rtc.extra_option = "--no-cache";
    return true;
}

static bool compile(const json_t *order, struct answer *answer, struct kiln_error *error)
{
    const char *arch = json_get_string(order, "arch");
    if (!json_array_has_string(processors, arch))
        return error_set(error, KILN_UNKNOWN_ARCH,
                         "this CUDA cannot compile for %s; set KILN_CUDA to another", arch);
    AUTO_FREE char *ptx = NULL;
    if (!rtc_compile_with_ptx(&rtc, &cubin_output, order, answer, &ptx, error))
        return false;
    if (!answer->data)
        return true;
    int capability = (int)strtol(arch + strlen("sm_"), NULL, 10);
    json_t *kernels = cubin_read_kernels(answer->data, answer->size, capability);
    grid_sync_find_in_ptx(kernels, ptx);
    return json_object_set_new(answer->fields, "kernels", kernels) == 0 ||
           error_set(error, KILN_COMPILER_CRASH, "the compiler's output is no cubin");
}

static bool describe(struct answer *answer, struct kiln_error *error)
{
    (void)error;
    json_object_set(answer->fields, "processors", processors);
    return true;
}

const struct compiler compiler_nvrtc = {"nvrtc", load, compile, describe};
