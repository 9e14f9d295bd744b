/*
 * Prints how many allocations it takes to open a kernel on hip:1, and how many to launch it. Then
 * threads launch a kernel while it is upgraded, and it prints how many of their results were wrong.
 */
#include "client/kiln_launch.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static atomic_long allocations;

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
__attribute__((visibility("default"))) void on_malloc(void) __asm__("__sanitizer_malloc_hook");
void on_malloc(void)
{
    allocations++;
}
#else
#define COUNTED(name, parameters, arguments)                                               \
    void *real_##name parameters __asm__("__libc_" #name);                                 \
    __attribute__((visibility("default"))) void *counted_##name parameters __asm__(#name); \
    void *counted_##name parameters                                                        \
    {                                                                                      \
        allocations++;                                                                     \
        return real_##name arguments;                                                      \
    }
COUNTED(malloc, (size_t size), (size))
COUNTED(calloc, (size_t count, size_t size), (count, size))
COUNTED(realloc, (void *memory, size_t size), (memory, size))
#endif

static atomic_bool upgraded;
static atomic_long wrong;

static void check(bool ok, const struct kiln_error *error)
{
    if (ok)
        return;
    fprintf(stderr, "%s\n", error->message);
    exit(1);
}

static void launch(const struct kiln_kernel *kernel, int amount)
{
    float in[3] = {1, 2, 3};
    float out[3] = {0};
    struct kiln_tensor x = {
        in, {KILN_DL_ROCM, 1}, 1, {KILN_DL_FLOAT, 32, 1}, .shape = (int64_t[]){3}};
    struct kiln_tensor y = x;
    y.data = out;
    struct kiln_arg args[] = {KILN_TENSOR("x", &x), KILN_TENSOR("y", &y),
                              KILN_INTEGER("amount", amount)};
    struct kiln_error error;
    check(kiln_launch(kernel, args, 3, NULL, &error), &error);
    wrong += out[2] != (float)(3 + amount);
}

static void *launch_until_upgraded(void *kernel)
{
    for (int amount = 0; !upgraded; amount = (amount + 1) % 1000)
        launch(kernel, amount);
    launch(kernel, 0);
    return NULL;
}

int main(void)
{
    struct kiln_error error;
    struct kiln_client *client = kiln_client_open(NULL, &error);
    check(client, &error);
    long start = allocations;
    struct kiln_kernel *kernel =
        kiln_kernel_open(client, "hip:1", "{\"template\": \"shift\"}", KILN_OPEN_NO_WAIT, &error);
    check(kernel, &error);
    long opened = allocations;
    for (int i = 0; i < 100; i++)
        launch(kernel, i);
    long launched = allocations;

    pthread_t threads[2];
    bool changed = false;
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, launch_until_upgraded, kernel);
    check(kiln_kernel_upgrade(kernel, true, &changed, &error), &error);
    upgraded = true;
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    printf("{\"opening\": %ld, \"launching\": %ld, \"changed\": %d, \"wrong\": %ld}\n",
           opened - start, launched - opened, changed, (long)wrong);
    kiln_kernel_close(kernel);
    kiln_client_close(client);
    return 0;
}
