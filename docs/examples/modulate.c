/*
 * A diffusion block's LayerNorm and modulation, on the device that is named:
 *
 *     cc modulate.c -lkiln -o modulate && ./modulate hip:0
 */
#include <kiln_launch.h>
#include <stdio.h>

enum { TOKENS = 2, HIDDEN = 4 };

static struct kiln_tensor host_tensor(void *floats, int ndim, const int64_t *shape)
{
    return (struct kiln_tensor){
        floats, {KILN_DL_CPU, 0}, ndim, {KILN_DL_FLOAT, 32, 1}, .shape = shape};
}

static bool modulate(const struct kiln_kernel *kernel, struct kiln_error *error)
{
    float x[TOKENS][HIDDEN] = {{1, 2, 3, 4}, {-2, 0, 0, 2}};
    float scale[HIDDEN] = {0, 0, 1, 1};
    float shift[HIDDEN] = {0, 10, 0, 10};
    float y[TOKENS][HIDDEN] = {{0}};

    const int64_t rows[] = {1, TOKENS, HIDDEN};
    const int64_t row[] = {1, HIDDEN};
    struct kiln_tensor tensors[] = {host_tensor(x, 3, rows), host_tensor(scale, 2, row),
                                    host_tensor(shift, 2, row), host_tensor(y, 3, rows)};
    struct kiln_arg args[] = {KILN_TENSOR("x", &tensors[0]), KILN_TENSOR("scale", &tensors[1]),
                              KILN_TENSOR("shift", &tensors[2]), KILN_TENSOR("y", &tensors[3])};

    /* With tensors that are on the device already, call kiln_launch() with your stream. */
    if (!kiln_launch_from_host(kernel, args, 4, error))
        return false;
    for (int token = 0; token < TOKENS; token++)
        printf("%.4f %.4f %.4f %.4f\n", y[token][0], y[token][1], y[token][2], y[token][3]);
    return true;
}

int main(int argc, char **argv)
{
    const char *device = argc > 1 ? argv[1] : "cpu";
    const char *spec = "{\"template\": \"layer_norm_modulate\","
                       " \"params\": {\"dtype\": \"f32\", \"hidden\": 4}}";

    struct kiln_error error;
    struct kiln_client *client = kiln_client_open(NULL, &error);
    struct kiln_kernel *kernel = client ? kiln_kernel_open(client, device, spec, 0, &error) : NULL;
    if (kernel && kiln_result_reason(kiln_kernel_result(kernel), &error))
        fprintf(stderr, "fell back: %s\n", error.message);

    bool ok = kernel && modulate(kernel, &error);
    if (!ok)
        fprintf(stderr, "%s: %s\n", kiln_class_name(error.kind), error.message);
    kiln_kernel_close(kernel);
    kiln_client_close(client);
    return ok ? 0 : 1;
}
