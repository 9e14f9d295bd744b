/* A template's manifest is refused with a reason, or can be described. */
#include "templates/family/family.h"
#include "tests/fuzz/fuzz.h"

static char folder[] = "/tmp/kiln-fuzz-XXXXXX";

static void remove_folder(void)
{
    file_remove_tree(folder);
}

/* The kernel files that the seeds name need only exist. */
static void make_folder(const char *input)
{
    static const char *const names[] = {FAMILY_MANIFEST, "tuned.hip", "portable.hip",
                                        "reference.c"};
    require(mkdtemp(folder) && atexit(remove_folder) == 0);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        AUTO_FREE char *path = must_format("%s/%s", folder, names[i]);
        require(symlink(input, path) == 0);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *input = fuzz_as_file(data, size);
    if (!file_is_folder(folder))
        make_folder(input);
    struct kiln_error error = {0};
    AUTO_STRINGS search_path = {0};
    strings_add(&search_path, "/tmp");
    AUTO_FAMILY *family = family_open(&search_path, path_name(folder), &error);
    json_auto_t *description = family ? family_to_json(family) : NULL;
    if (family)
        require(description);
    else
        require_explained(&error);
    return 0;
}
