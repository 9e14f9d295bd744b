/* A stream gives the same frames in whatever pieces it comes, and they encode to its own bytes. */
#include "client/protocol/wire.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>
#include <sys/param.h>

struct stream {
    const uint8_t *bytes;
    size_t size;
    size_t fed;
    size_t framed;
};

static bool take_frames(struct wire_reader *reader, struct stream *stream)
{
    struct wire_frame frame;
    struct kiln_error error = {0};
    enum wire_progress progress = WIRE_FRAME;
    while ((progress = wire_reader_next(reader, 1 << 20, &frame, &error)) == WIRE_FRAME) {
        AUTO_FREE char *again = must_alloc(wire_size(&frame));
        wire_encode(&frame, again);
        require(stream->framed + wire_size(&frame) <= stream->fed);
        require(memcmp(again, stream->bytes + stream->framed, wire_size(&frame)) == 0);
        stream->framed += wire_size(&frame);
    }
    if (progress == WIRE_INVALID)
        require_explained(&error);
    wire_reader_trim(reader);
    return progress == WIRE_INCOMPLETE;
}

static size_t bytes_framed(struct stream stream, size_t piece)
{
    struct wire_reader reader = {0};
    do {
        size_t room = 0;
        char *space = must(wire_reader_space(&reader, &room));
        size_t count = MIN(MIN(piece, room), stream.size - stream.fed);
        memcpy(space, stream.bytes + stream.fed, count);
        wire_reader_commit(&reader, count);
        stream.fed += count;
    } while (take_frames(&reader, &stream) && stream.fed < stream.size);
    wire_reader_clear(&reader);
    return stream.framed;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct stream stream = {.bytes = data, .size = size};
    if (size > 0)
        require(bytes_framed(stream, SIZE_MAX) == bytes_framed(stream, 1 + data[size - 1]));
    return 0;
}
