/* No spec that is accepted names a file outside its folder, or an option that loads or writes. */
#include "client/base/base.h"
#include "daemon/compile/request_key.h"
#include "templates/spec/spec.h"
#include "tests/fuzz/fuzz.h"

static void check_unit(const struct unit *unit)
{
    for (size_t i = 0; i < unit->file_count; i++) {
        AUTO_FREE char *framed = must_format("/%s/", unit->files[i].name);
        require(!strstr(framed, "/../"));
    }
    static const char *const banned[] = {"-fplugin", "-fpass-plugin", "-load", "-save-temps",
                                         "-MJ"};
    const char *before = NULL;
    STRINGS_FOR_EACH (option, &unit->options) {
        for (size_t k = 0; k < COUNT_OF(banned) && !text_equals(before, "-mllvm"); k++)
            require(!text_starts_with(option, banned[k]));
        before = option;
    }
    MAP_FOR_EACH (macro, &unit->defines) {
        require(!strpbrk(macro->key, "\r\n"));
        require(!macro->value || !strpbrk(macro->value, "\r\n"));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct kiln_error error = {0};
    struct spec spec = {0};
    json_auto_t *json = fields_parse((const char *)data, size, &error);
    struct spec_scope scope = {.folder = "/nowhere", .forms = backend_forms};
    if (json && spec_read(&spec, json, &scope, &error)) {
        require(spec.ladder.count > 0);
        for (size_t i = 0; i < spec.ladder.count; i++)
            check_unit(spec.ladder.rungs[i].unit);
    } else {
        require_explained(&error);
    }
    spec_clear(&spec);
    return 0;
}
