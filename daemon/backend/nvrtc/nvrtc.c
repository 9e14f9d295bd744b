#include "daemon/backend/nvrtc/nvrtc.h"

#include "daemon/backend/wrapper.h"

/* Every sm_90 device runs sm_90a, which adds wgmma, and none reports itself by that name. */
static const char *compiled_arch(const struct target *target)
{
    return text_equals(target->id, "sm_90") ? "sm_90a" : target->id;
}

/* NVRTC refuses an option that is given twice, where other compilers take the last. */
static void add_options(struct strings *options, const struct unit *unit)
{
    AUTO_MAP by_name = {0};
    map_set(&by_name, "std", "-std=c++17");
    STRINGS_FOR_EACH (option, &unit->options) {
        const char *start = option + strspn(option, "-");
        AUTO_FREE char *name = must_copy_bytes(start, strcspn(start, "="));
        if (!wrapper_pre_include(option))
            map_set(&by_name, name, option);
    }
    strings_addf(options, "--gpu-architecture=%s", compiled_arch(&unit->target));
    MAP_FOR_EACH (option, &by_name)
        strings_add(options, option->value);
}

static void add_search_path(const struct compilation *compilation, struct worker_request *request)
{
    const struct layout *layout = &compilation->toolchain->layout;
    strings_add(&request->options, "-I" VIEW_PREFIX "mem");
    for (size_t i = 0; i < compilation->unit->include_dirs.count; i++)
        strings_addf(&request->options, "-I" VIEW_PREFIX "I%zu", i);
    MAP_FOR_EACH (root, &layout->roots)
        strings_addf(&request->options, "-I" VIEW_PREFIX "%s", root->key);
    STRINGS_ADD(&request->options, "-I" VIEW_PREFIX "shims/kiln/nvrtc", "-I" VIEW_PREFIX "shims");

    map_set_all(&request->roots, compilation->dependencies.user_roots);
    map_set_all(&request->roots, &layout->roots);
    workdir_show(compilation->workdir, SHIMS_DEVICE, request);
}

static bool start(struct compilation *compilation, struct worker_request *request)
{
    const struct unit *unit = compilation->unit;
    struct buffer wrapper = {0};
    buffer_printf(&wrapper, "#line 1 \"<defines>\"\n");
    wrapper_add_header_macros(&wrapper, unit);
    wrapper_add_source(&wrapper, unit);

    request->arch = must_copy(compiled_arch(&unit->target));
    request->name = must_copy("kiln.cu");
    request->source = buffer_finish(&wrapper);
    strings_add_all(&request->names, &unit->names);
    add_options(&request->options, unit);
    add_search_path(compilation, request);
    compilation->source = wrapper_expand(request->source, unit, compilation->text);
    return workdir_add_files(compilation->workdir, unit, &compilation->fault);
}

static bool resume(struct compilation *compilation, struct worker_result *last,
                   struct worker_request *next)
{
    (void)next;
    if (!compilation_take_result(compilation, last))
        return false;
    compilation->report.dialect = must_copy(dialect_names[DIALECT_CUDA]);
    if (compilation_explain_result(compilation, last))
        nvrtc_diagnose(&compilation->report);
    return false;
}

static enum shim_set device_shims(const struct unit *unit)
{
    (void)unit;
    return SHIMS_DEVICE;
}

const struct backend backend_nvrtc = {
    .vendor = VENDOR_NVIDIA,
    .toolchain = &toolchain_cuda,
    .version = 3,
    .shims = device_shims,
    .start = start,
    .resume = resume,
};
