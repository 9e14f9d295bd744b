#include "tools/bench/plain.h"

#include "client/base/base.h"
#include "tools/bench/bench.h"
#include "tools/bench/rig.h"

struct process plain_start(const char *cache_folder)
{
    const char *library = json_get_string(rig_toolchain(), "library");
    const char *loader = json_get_string(rig_toolchain(), "loader");
    AUTO_FREE char *folder = must(path_parent(library));
    AUTO_FREE char *program = rig_built_path("bench/plain-hiprtc");
    const char *argv[] = {loader, program, library, NULL};

    AUTO_FREE char *libraries = must_format("LD_LIBRARY_PATH=%s", folder);
    AUTO_FREE char *cache = must_format("AMD_COMGR_CACHE_DIR=%s", cache_folder ? cache_folder : "");
    const char *environment[] = {libraries, cache_folder ? cache : "AMD_COMGR_CACHE=0", NULL};
    return process_start("plain hipRTC", loader ? argv : argv + 1, environment);
}

json_t *plain_options(void)
{
    const char *resources = json_get_string(rig_toolchain(), "resource_dir");
    const char *headers = json_get_string(rig_toolchain(), "include_dir");
    json_t *options = json_pack("[ss]", "--offload-arch=" BENCH_ARCH, "-std=c++17");
    if (resources)
        json_array_append_new(options, json_sprintf("-resource-dir=%s", resources));
    if (headers)
        json_array_append_new(options, json_sprintf("-isystem%s", headers));
    return options;
}

int64_t plain_time_compile(const struct process *plain, const char *source, json_t *options)
{
    json_auto_t *request = json_pack("{ss sO}", "source", source, "options", options);
    AUTO_FREE char *line = json_dumps(request, JSON_COMPACT);
    process_send_line(plain, line);
    json_auto_t *reply = json_loadf(plain->output, JSON_DISABLE_EOF_CHECK, NULL);
    if (!json_object_get(reply, "ns"))
        bench_fail("plain hipRTC failed: %s", reply ? json_get_string(reply, "log") : "it died");
    return json_get_integer(reply, "ns");
}
