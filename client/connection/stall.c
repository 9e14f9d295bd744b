#include "client/connection/stall.h"

#include "client/base/base.h"
#include "client/connection/dial.h"

enum { THREE_PULSES_MS = 3000, MAX_STATUS_BYTES = 4096 };

bool stall_is_suspended(pid_t pid)
{
    AUTO_FREE char *status =
        file_read(short_text_format("/proc/%d/stat", pid).text, MAX_STATUS_BYTES, NULL, NULL);
    const char *after_name = status ? strrchr(status, ')') : NULL;
    return after_name && text_starts_with(after_name, ") T");
}

bool stall_is_evident(int fd, int64_t silent_ms)
{
    return silent_ms >= THREE_PULSES_MS || stall_is_suspended(dial_peer_pid(fd));
}

int64_t stall_wait_ms_of(const char *request, size_t size)
{
    static const char field[] = "wait_ms";
    struct wire_reader reader = {(char *)request, .end = size};
    struct wire_frame frame;
    int64_t wait_ms = -1;
    if (wire_reader_next(&reader, size, &frame, NULL) != WIRE_FRAME || frame.type != WIRE_COMPILE ||
        !memmem(frame.json, frame.json_size, field, strlen(field)))
        return -1;
    json_auto_t *spec = fields_parse(frame.json, frame.json_size, NULL);
    fields_integer(spec, field, 0, INT64_MAX, &wait_ms, NULL);
    return wait_ms;
}

struct wire_frame stall_pending_reply(void)
{
    static const char json[] =
        "{\"status\": \"error\", \"cache\": \"miss\", \"key\": null, \"arch\": null, "
        "\"variant\": null, \"kernels\": [], \"log\": \"\", \"compile_ms\": 0, \"reason\": "
        "{\"class\": \"pending\", \"message\": \"the daemon gives no sign of life; if it is "
        "suspended, let it go on with SIGCONT, or run 'kiln stop'\"}}";
    return (struct wire_frame){WIRE_REPLY, KILN_ERROR, .json = json, .json_size = strlen(json),
                               .data = ""};
}
