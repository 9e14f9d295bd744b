/* An array that is read holds no more than its file, and survives being written and read again. */
#include "client/launch/plan/tensor.h"
#include "tests/fuzz/fuzz.h"
#include "tools/kiln/run/npy.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct kiln_error error = {0};
    const char *path = fuzz_as_file(data, size);
    AUTO_FREE struct kiln_tensor *array = npy_read(path, &error);
    if (!array) {
        require_explained(&error);
        return 0;
    }
    size_t bytes = tensor_span_bytes(array);
    require(bytes <= size);
    AUTO_FREE struct kiln_tensor *again =
        npy_write(path, array, &error) ? npy_read(path, &error) : NULL;
    require(again && tensor_span_bytes(again) == bytes);
    require(memcmp(again->data, array->data, bytes) == 0);
    return 0;
}
