#include "daemon/toolchain/layout.h"

#include "client/base/fields.h"
#include "client/base/text.h"

#include <stdlib.h>

bool layout_equals(const struct layout *a, const struct layout *b)
{
    return text_equals(a->loader, b->loader) && json_equal(a->identity, b->identity) &&
           json_equal(a->roots, b->roots);
}

json_t *layout_to_json(const struct layout *layout)
{
    json_t *library = json_array_get(layout->libraries, json_array_size(layout->libraries) - 1);
    return json_pack("{s:s, s:s, s:O, s:s?, s:s?, s:s?}", "name", layout->name, "root",
                     layout->root, "library", library, "loader", layout->loader, "resource_dir",
                     json_get_string(layout->roots, "clang"), "include_dir",
                     json_get_string(layout->roots, "hip"));
}

void layout_clear(struct layout *layout)
{
    free(layout->name);
    free(layout->root);
    free(layout->library_folder);
    free(layout->loader);
    json_decref(layout->libraries);
    json_decref(layout->identity);
    json_decref(layout->roots);
    *layout = (struct layout){0};
}
