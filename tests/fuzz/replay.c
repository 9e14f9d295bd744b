/* Runs a fuzz target on the files that are named, where there is no libFuzzer. */
#include "tests/fuzz/fuzz.h"

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        size_t size = 0;
        AUTO_FREE char *data = must(file_read(argv[i], SIZE_MAX / 2, &size, NULL));
        LLVMFuzzerTestOneInput((const uint8_t *)data, size);
    }
    printf("%d\n", argc - 1);
    return 0;
}
