#include "daemon/backend/hiprtc/worker/checks.h"

bool checks_examine(struct exchange *exchange, struct kiln_error *error)
{
    if (!comgr_read_kernels(exchange->output, &exchange->answer.report))
        return error_set(error, KILN_COMPILER_CRASH, "the compiler's output is no code object");
    if (!exchange->request.check)
        return true;
    /* The compiler reports success for some objects that would crash or compute something else. */
    AUTO_LISTING listing = {0};
    if (!comgr_disassemble(exchange->request.arch, exchange->output, &listing, error))
        return false;
    control_flow_check(&listing, &exchange->answer);
    warp_widths_check(&listing, exchange);
    return true;
}
