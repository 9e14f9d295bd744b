#include "tools/bench/cases.h"

#include "client/base/base.h"
#include "tools/bench/bench.h"
#include "tools/bench/rig.h"

static int serial;

char *case_new_source(const char *name)
{
    AUTO_FREE char *path = must_format("tests/cases/bench/%s", name);
    struct kiln_error error;
    AUTO_FREE char *text = file_read(path, SIZE_MAX / 2, NULL, &error);
    if (!text)
        bench_fail("%s; run this from the top of the source tree", error.message);
    return must_format("%s// %d\n", text, ++serial);
}

static char *spec_with(const char *field, const char *value)
{
    json_auto_t *spec = json_pack("{ss ss}", field, value, "arch", BENCH_ARCH);
    return must(json_dumps(spec, JSON_COMPACT));
}

char *case_new_file_spec(const char *name)
{
    AUTO_FREE char *source = case_new_source(name);
    AUTO_FREE char *copy = must_format("sources/%d/%s", serial, name);
    AUTO_FREE char *path = rig_write(copy, source);
    return spec_with("file", path);
}

char *case_new_inline_spec(const char *name)
{
    AUTO_FREE char *source = case_new_source(name);
    return spec_with("source", source);
}

char *case_template_spec(const char *family, const char *params)
{
    return must_format("{\"template\": \"%s\", \"params\": %s, \"arch\": \"%s\"}", family, params,
                       BENCH_ARCH);
}

char *case_hit_spec(void)
{
    return case_template_spec("group_norm", "{\"dtype\": \"f16\"}");
}
