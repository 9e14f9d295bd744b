/* A prebuild manifest multiplies out within its limit, to kernels whose labels all differ. */
#include "tests/fuzz/fuzz.h"
#include "tools/kiln/prebuild/manifest.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct kiln_error error = {0};
    struct manifest manifest;
    json_auto_t *no_targets = json_array();
    json_auto_t *labels = json_object();
    if (manifest_read(&manifest, fuzz_as_file(data, size), no_targets, &error)) {
        for (size_t i = 0; i < manifest.count; i++)
            json_object_set(labels, json_string_value(manifest.kernels[i].label), json_null());
        require(json_object_size(labels) == manifest.count);
        require(manifest.builds <= MANIFEST_MAX_BUILDS);
    } else {
        require_explained(&error);
    }
    manifest_clear(&manifest);
    return 0;
}
