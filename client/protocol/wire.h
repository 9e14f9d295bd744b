/* Frames, as they pass between a client and the daemon, and between the daemon and a worker: a
 * fixed header, JSON, then raw bytes. docs/protocol.md has the layout and the messages. */
#pragma once

#include "client/base/base.h"

enum {
    WIRE_VERSION = 1,
    WIRE_HEADER_BYTES = 24,
    WIRE_MAX_REQUEST_BYTES = 64 << 20,
    WIRE_MAX_REPLY_BYTES = 320 << 20,
};

enum wire_type {
    WIRE_HELLO = 1,   /* The client's settings. This frame comes first, and has no reply. */
    WIRE_COMPILE = 2, /* A spec. The raw bytes name the folder that relative paths start from. */
    WIRE_COMMAND = 3, /* {"command": NAME, ...}: see daemon/commands/. */
    WIRE_REPLY = 4,   /* A result and its code object, or a command's answer. */
    WIRE_PULSE = 5,   /* An empty sign that the daemon is at work, if the hello asked for it. */
};

/* With this id, a reply says why the daemon is closing the connection. */
#define WIRE_ID_CLOSING UINT64_MAX

/* A frame only borrows its JSON and its data. Neither of them ends with a NUL. */
struct wire_frame {
    enum wire_type type;
    enum kiln_status status; /* A reply repeats its status here, so a hit needs no parsing. */
    uint64_t id;
    const char *json;
    size_t json_size;
    const char *data;
    size_t data_size;
};

size_t wire_size(const struct wire_frame *frame);
void wire_encode_header(const struct wire_frame *frame, char header[WIRE_HEADER_BYTES]);

/* Writes the whole frame to `bytes`, which must hold wire_size() bytes. */
void wire_encode(const struct wire_frame *frame, char *bytes);

/* A reader cuts a stream into frames, and starts as all zeros. Its memory grows with the bytes that
 * have arrived, and not with the size that a header claims. */
struct wire_reader {
    char *bytes;
    size_t start;
    size_t end;
    size_t capacity;
};

/* Returns room to read into, or NULL when memory runs out. Frames that were taken earlier become
 * invalid. After reading, commit the number of bytes that arrived. */
char *wire_reader_space(struct wire_reader *reader, size_t *size);
void wire_reader_commit(struct wire_reader *reader, size_t size);

enum wire_progress {
    WIRE_FRAME,
    WIRE_INCOMPLETE,
    WIRE_INVALID, /* The stream cannot go on. */
};

enum wire_progress wire_reader_next(struct wire_reader *reader, size_t max_bytes,
                                    struct wire_frame *frame, struct kiln_error *error);

/* Waits on a descriptor until a frame is whole. Returns false at its end, and on any failure. */
bool wire_reader_await(struct wire_reader *reader, int fd, size_t max_bytes,
                       struct wire_frame *frame);

/* Frees an enlarged buffer if all its frames have been taken, which makes those invalid. Returns
 * the size of the enlarged buffer that remains, or 0. */
size_t wire_reader_trim(struct wire_reader *reader);

/* Frees the memory and leaves an empty reader. */
void wire_reader_clear(struct wire_reader *reader);
