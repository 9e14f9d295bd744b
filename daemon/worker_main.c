/* kiln-worker is the process in which a compiler runs, and may crash. See worker/protocol.h. */
#include "client/base/base.h"
#include "daemon/worker/compiler.h"

/* Each of these is defined in daemon/backend/NAME/worker/. */
extern const struct compiler compiler_hiprtc, compiler_nvrtc;
static const struct compiler *const compilers[] = {&compiler_hiprtc, &compiler_nvrtc};

int main(int argc, char **argv)
{
    must_allocate_json();
    for (size_t i = 0; argc > 3 && i < COUNT_OF(compilers); i++) {
        if (text_equals(compilers[i]->name, argv[2]))
            serve_until_closed(compilers[i], argv[1], argv + 3);
    }
    fputs("kiln-worker is for kilnd to run; try 'kiln --help'\n", stderr);
    return 2;
}
