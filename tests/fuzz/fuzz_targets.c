/* A target id that is accepted has a canonical form, which means the same and serves itself. */
#include "arch/arch.h"
#include "client/base/text.h"
#include "tests/fuzz/fuzz.h"

static void require_canonical(const char *id)
{
    struct target target;
    require(target_parse(id, &target, NULL) && text_equals(target.id, id));
    require(target_serves(&target, &target));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = must_copy_bytes(data, size);
    struct kiln_error error = {0};
    struct target target;
    if (target_parse(text, &target, &error))
        require_canonical(target.id);
    else
        require_explained(&error);
    AUTO_STRINGS ids = {0};
    target_parse_list(text, &ids, &error);
    STRINGS_FOR_EACH (id, &ids)
        require_canonical(id);
    return 0;
}
