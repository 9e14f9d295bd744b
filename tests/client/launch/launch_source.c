/*
 * Launches kernels of one spec on a device, as its input says:
 *
 *     launch_source DEVICE SPEC <<<'saxpy integer:2 tensor:2,32,0,4,4,4,1 pointer:4096 real:1.5'
 *
 * It prints "ok" for each line, or else the error's class and message. The other arguments are
 * null, bytes:TEXT, scalar:CODE,BITS,VALUE_AS_BITS and tensor:CODE,BITS,ADDRESS with, optionally,
 * two lengths and two strides. No address is read, so this is for the stand-in. Tensors are on
 * hip:1.
 */
#include "client/kiln_launch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ARGS = 16, MAX_NUMBERS = 7 };

/* An argument points into this. */
struct storage {
    int64_t numbers[MAX_NUMBERS];
    struct kiln_tensor tensor;
};

static struct kiln_arg parse(char *word, struct storage *storage)
{
    const char *kind = strsep(&word, ":");
    if (!word)
        return (struct kiln_arg)KILN_TENSOR(NULL, NULL);
    if (strcmp(kind, "real") == 0)
        return (struct kiln_arg)KILN_REAL(NULL, strtod(word, NULL));
    if (strcmp(kind, "bytes") == 0)
        return (struct kiln_arg){.kind = KILN_ARG_BYTES, .as.pointer = word, .size = strlen(word)};

    int64_t *numbers = storage->numbers;
    int count = 0;
    while (word && count < MAX_NUMBERS)
        numbers[count++] = (int64_t)strtoull(strsep(&word, ","), NULL, 0);
    if (strcmp(kind, "integer") == 0)
        return (struct kiln_arg)KILN_INTEGER(NULL, numbers[0]);
    if (strcmp(kind, "pointer") == 0)
        return (struct kiln_arg){.kind = KILN_ARG_POINTER, .as.integer = numbers[0]};

    struct kiln_tensor *tensor = &storage->tensor;
    tensor->dtype = (struct kiln_dtype){(uint8_t)numbers[0], (uint8_t)numbers[1], 1};
    if (strcmp(kind, "scalar") == 0) {
        tensor->data = &numbers[2];
        tensor->device.type = KILN_DL_CPU;
        return (struct kiln_arg){.kind = KILN_ARG_SCALAR, .as.tensor = tensor};
    }
    tensor->device = (struct kiln_dl_device){KILN_DL_ROCM, 1};
    tensor->byte_offset = (uint64_t)numbers[2];
    tensor->ndim = count == MAX_NUMBERS ? 2 : 0;
    tensor->shape = &numbers[3];
    tensor->strides = &numbers[5];
    return (struct kiln_arg)KILN_TENSOR(NULL, tensor);
}

static void launch(const struct kiln_kernel *kernel, char *line)
{
    const char *name = strsep(&line, " ");
    struct storage storage[MAX_ARGS] = {0};
    struct kiln_arg args[MAX_ARGS];
    size_t count = 0;
    for (; line && count < MAX_ARGS; count++)
        args[count] = parse(strsep(&line, " "), &storage[count]);
    struct kiln_geometry geometry = {{1, 1, 1}, {1, 1, 1}, 0};
    struct kiln_error error;
    if (kiln_launch_source(kernel, name, &geometry, args, count, NULL, &error))
        puts("ok");
    else
        printf("%s: %s\n", kiln_class_name(error.kind), error.message);
    fflush(stdout);
}

int main(int argc, char **argv)
{
    struct kiln_error error = {.message = "expected a device and a spec"};
    struct kiln_client *client = argc == 3 ? kiln_client_open(NULL, &error) : NULL;
    struct kiln_kernel *kernel =
        client ? kiln_kernel_open(client, argv[1], argv[2], 0, &error) : NULL;
    if (!kernel)
        printf("%s: %s\n", kiln_class_name(error.kind), error.message);
    for (char line[1024]; kernel && fgets(line, sizeof line, stdin);) {
        line[strcspn(line, "\n")] = '\0';
        launch(kernel, line);
    }
    kiln_kernel_close(kernel);
    kiln_client_close(client);
    return 0;
}
