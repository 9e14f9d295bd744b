#include "client/protocol/ptx_mode.h"

#include "client/base/fields.h"

const char *const ptx_mode_names[] = {
    [PTX_EXACT] = "exact", [PTX_APPROXIMATE] = "approximate", [PTX_REFUSE] = "refuse", NULL};

bool ptx_mode_parse(const char *what, const char *name, enum ptx_mode *mode,
                    struct kiln_error *error)
{
    size_t index = PTX_EXACT;
    bool is_known = !name || fields_choose(what, name, ptx_mode_names, &index, error);
    *mode = (enum ptx_mode)index;
    return is_known;
}
