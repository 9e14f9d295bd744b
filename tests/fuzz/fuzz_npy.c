/* An array that is read holds no more than its file, and survives being written and read again. */
#include "tests/fuzz/fuzz.h"
#include "tools/kiln/run/npy.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct kiln_error error = {0};
    const char *path = fuzz_as_file(data, size);
    struct array *array = npy_read(path, &error);
    if (!array) {
        require_explained(&error);
        return 0;
    }
    size_t bytes = array->count * array->tensor.dtype.bits / 8;
    require(bytes <= size);
    struct array *again = npy_write(path, array, &error) ? npy_read(path, &error) : NULL;
    require(again && again->count == array->count);
    require(memcmp(again->tensor.data, array->tensor.data, bytes) == 0);
    array_free(again);
    array_free(array);
    return 0;
}
