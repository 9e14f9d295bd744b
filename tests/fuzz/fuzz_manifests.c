/* A prebuild manifest multiplies out within its limit, to kernels whose labels all differ. */
#include "tests/fuzz/fuzz.h"
#include "tools/kiln/prebuild/manifest.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct kiln_error error = {0};
    struct manifest manifest;
    AUTO_MAP labels = {0};
    if (manifest_read(&manifest, fuzz_as_file(data, size), &(struct strings){0}, &error)) {
        for (size_t i = 0; i < manifest.kernel_count; i++)
            map_set(&labels, manifest.kernels[i].label, NULL);
        require(map_count(&labels) == manifest.kernel_count);
        require(manifest.build_count <= MANIFEST_MAX_BUILDS);
    } else {
        require_explained(&error);
    }
    manifest_clear(&manifest);
    return 0;
}
