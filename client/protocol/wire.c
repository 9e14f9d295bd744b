#include "client/protocol/wire.h"

#include <endian.h>

enum { USUAL_CAPACITY = 64 << 10, LARGEST_KEPT_CAPACITY = 1 << 20, LEAST_SPACE = 16 << 10 };

static const char magic[4] = {'K', 'I', 'L', 'N'};

struct header {
    char magic[4];
    uint16_t version;
    uint8_t type;
    uint8_t status;
    uint64_t id;
    uint32_t json_size;
    uint32_t data_size;
};
static_assert(sizeof(struct header) == WIRE_HEADER_BYTES, "the header has no padding");

size_t wire_size(const struct wire_frame *frame)
{
    return WIRE_HEADER_BYTES + frame->json_size + frame->data_size;
}

void wire_encode_header(const struct wire_frame *frame, char header[WIRE_HEADER_BYTES])
{
    struct header fields = {
        .version = htole16(WIRE_VERSION),
        .type = (uint8_t)frame->type,
        .status = (uint8_t)frame->status,
        .id = htole64(frame->id),
        .json_size = htole32((uint32_t)frame->json_size),
        .data_size = htole32((uint32_t)frame->data_size),
    };
    memcpy(fields.magic, magic, sizeof magic);
    memcpy(header, &fields, sizeof fields);
}

void wire_encode(const struct wire_frame *frame, char *bytes)
{
    wire_encode_header(frame, bytes);
    memcpy(bytes + WIRE_HEADER_BYTES, frame->json, frame->json_size);
    if (frame->data_size > 0)
        memcpy(bytes + WIRE_HEADER_BYTES + frame->json_size, frame->data, frame->data_size);
}

char *wire_reader_space(struct wire_reader *reader, size_t *size)
{
    if (reader->start == reader->end && reader->capacity > LARGEST_KEPT_CAPACITY)
        wire_reader_clear(reader);
    if (reader->start > 0) {
        memmove(reader->bytes, reader->bytes + reader->start, reader->end - reader->start);
        reader->end -= reader->start;
        reader->start = 0;
    }
    if (reader->capacity - reader->end < LEAST_SPACE) {
        size_t capacity = reader->capacity ? 2 * reader->capacity : USUAL_CAPACITY;
        char *bytes = realloc(reader->bytes, capacity);
        if (!bytes)
            return NULL;
        reader->bytes = bytes;
        reader->capacity = capacity;
    }
    *size = reader->capacity - reader->end;
    return reader->bytes + reader->end;
}

void wire_reader_commit(struct wire_reader *reader, size_t size)
{
    reader->end += size;
}

static bool decode_header(const char *bytes, size_t max_bytes, struct wire_frame *frame,
                          struct kiln_error *error)
{
    struct header header;
    memcpy(&header, bytes, sizeof header);
    if (memcmp(header.magic, magic, sizeof magic) != 0)
        return error_set(error, KILN_BAD_SPEC, "the peer does not speak Kiln's protocol");
    if (le16toh(header.version) != WIRE_VERSION)
        return error_set(error, KILN_BAD_SPEC, "the peer speaks protocol version %d, not %d",
                         le16toh(header.version), WIRE_VERSION);
    *frame = (struct wire_frame){
        .type = (enum wire_type)header.type,
        .status = (enum kiln_status)header.status,
        .id = le64toh(header.id),
        .json_size = le32toh(header.json_size),
        .data_size = le32toh(header.data_size),
    };
    if (wire_size(frame) > max_bytes)
        return error_set(error, KILN_TOO_LARGE, "a frame of %zu bytes is over the limit of %zu",
                         wire_size(frame), max_bytes);
    return true;
}

enum wire_progress wire_reader_next(struct wire_reader *reader, size_t max_bytes,
                                    struct wire_frame *frame, struct kiln_error *error)
{
    size_t held = reader->end - reader->start;
    if (held < WIRE_HEADER_BYTES)
        return WIRE_INCOMPLETE;
    const char *bytes = reader->bytes + reader->start;
    if (!decode_header(bytes, max_bytes, frame, error))
        return WIRE_INVALID;
    if (held < wire_size(frame))
        return WIRE_INCOMPLETE;
    frame->json = bytes + WIRE_HEADER_BYTES;
    frame->data = frame->json + frame->json_size;
    reader->start += wire_size(frame);
    return WIRE_FRAME;
}

bool wire_reader_await(struct wire_reader *reader, int fd, size_t max_bytes,
                       struct wire_frame *frame)
{
    enum wire_progress progress = WIRE_INCOMPLETE;
    while ((progress = wire_reader_next(reader, max_bytes, frame, NULL)) == WIRE_INCOMPLETE) {
        size_t size = 0;
        char *space = wire_reader_space(reader, &size);
        ssize_t count = space ? TEMP_FAILURE_RETRY(read(fd, space, size)) : -1;
        if (count <= 0)
            return false;
        wire_reader_commit(reader, (size_t)count);
    }
    return progress == WIRE_FRAME;
}

size_t wire_reader_trim(struct wire_reader *reader)
{
    if (reader->start == reader->end && reader->capacity > USUAL_CAPACITY)
        wire_reader_clear(reader);
    return reader->capacity > USUAL_CAPACITY ? reader->capacity : 0;
}

void wire_reader_clear(struct wire_reader *reader)
{
    free(reader->bytes);
    *reader = (struct wire_reader){0};
}
