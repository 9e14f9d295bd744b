/*
 * Normalizes q and k in place with kiln_launch_from_host(), as slices of one buffer that also holds
 * v, and prints the buffer. Then it prints what Kiln says if the two outputs trade places.
 */
#include "client/kiln_launch.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    const char *spec =
        "{\"template\": \"qk_layer_norm\", \"params\": {\"dtype\": \"f32\", \"head_dim\": 2}}";
    struct kiln_error error = {0};
    struct kiln_client *client = kiln_client_open(NULL, &error);
    struct kiln_kernel *kernel =
        client ? kiln_kernel_open(client, argv[argc - 1], spec, 0, &error) : NULL;

    float buffer[12] = {2, 4, 8, 6, 5, 5, 9, 3, 3, 7, 6, 6};
    struct kiln_tensor q = {buffer,
                            {KILN_DL_CPU, 0},
                            4,
                            {KILN_DL_FLOAT, 32, 1},
                            .shape = (int64_t[]){1, 2, 1, 2},
                            .strides = (int64_t[]){12, 6, 2, 1}};
    struct kiln_tensor k = q;
    k.data = buffer + 2;
    struct kiln_arg args[] = {KILN_TENSOR("q", &q), KILN_TENSOR("k", &k), KILN_TENSOR("q_out", &q),
                              KILN_TENSOR("k_out", &k)};
    if (kernel && kiln_launch_from_host(kernel, args, 4, &error)) {
        for (int i = 0; i < 12; i++)
            printf("%.0f ", (double)buffer[i]);
        args[2].as.tensor = &k;
        args[3].as.tensor = &q;
        kiln_launch_from_host(kernel, args, 4, &error);
    }
    puts(error.message);
    kiln_kernel_close(kernel);
    kiln_client_close(client);
    return 0;
}
