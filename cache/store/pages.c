/* The layouts and the numbers here are those of https://www.sqlite.org/fileformat2.html. */
#include "cache/store/pages.h"

#include "cache/store/schema.h"

#include <fcntl.h>

enum {
    TABLE_LEAF = 13, /* The first byte of a page that holds rows. */
    LEAF_HEADER_BYTES = 8,
    MAX_LOCAL_BYTES = SCHEMA_PAGE_BYTES - 35, /* A longer row goes on in overflow pages. */
    MIN_LOCAL_BYTES = (SCHEMA_PAGE_BYTES - 12) * 32 / 255 - 23,
    LINK_BYTES = 4, /* An overflow page starts with the number of the next. */
    OVERFLOW_BYTES = SCHEMA_PAGE_BYTES - LINK_BYTES,

    /* A pointer map is a page that says what each of the pages after it is used for. */
    FIRST_MAP = 2,
    MAP_ENTRY_BYTES = 5,
    PAGES_PER_MAP = SCHEMA_PAGE_BYTES / MAP_ENTRY_BYTES + 1,
    MAP_SAYS_FREE = 2,
    LOCK_PAGE = (1 << 30) / SCHEMA_PAGE_BYTES + 1, /* SQLite leaves this page unused. */

    LOG_HEADER_BYTES = 32,
    LOG_SALT_AT = 16,
    FRAME_HEADER_BYTES = 24,
    FRAME_SALT_AT = 8,
    SALT_BYTES = 8,
};

/* ---- Bytes ---- */

/* The bytes that are left to parse. Reading past the end gives zeros. */
struct cursor {
    const unsigned char *at, *end;
};

static unsigned read_byte(struct cursor *cursor)
{
    return cursor->at < cursor->end ? *cursor->at++ : 0;
}

static uint64_t read_big_endian(struct cursor *cursor, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | read_byte(cursor);
    return value;
}

static uint64_t number_at(const unsigned char *bytes, size_t size)
{
    return read_big_endian(&(struct cursor){bytes, bytes + size}, size);
}

static uint64_t read_varint(struct cursor *cursor)
{
    uint64_t value = 0;
    for (int i = 0; i < 8; i++) {
        unsigned byte = read_byte(cursor);
        value = value << 7 | (byte & 0x7f);
        if (byte < 0x80)
            return value;
    }
    return value << 8 | read_byte(cursor);
}

/* ---- Pages ---- */

struct files {
    int database, log;
    uint64_t page_count;
    off_t *log_offsets; /* For each page number, where the log has a newer copy, or 0. */
};

struct page {
    unsigned char bytes[SCHEMA_PAGE_BYTES];
};

/* What is beyond the end of a file, or on a bad sector, reads as zeros. */
static void read_at(int fd, void *bytes, size_t size, off_t offset)
{
    ssize_t count = pread(fd, bytes, size, offset);
    size_t filled = count > 0 ? (size_t)count : 0;
    memset((char *)bytes + filled, 0, size - filled);
}

static void read_page(const struct files *files, uint64_t number, struct page *page)
{
    off_t in_log = number <= files->page_count ? files->log_offsets[number] : 0;
    read_at(in_log ? files->log : files->database, page->bytes, sizeof page->bytes,
            in_log ? in_log : ((off_t)number - 1) * SCHEMA_PAGE_BYTES);
}

/* A frame is a page behind a header. The log's frames are those that have its salt, up to the last
 * one that ends a transaction. */
static void index_log(struct files *files, int64_t log_bytes)
{
    const off_t frame_bytes = FRAME_HEADER_BYTES + SCHEMA_PAGE_BYTES;
    unsigned char salt[SALT_BYTES];
    read_at(files->log, salt, sizeof salt, LOG_SALT_AT);
    bool is_committed = false;
    for (off_t frame = (log_bytes - LOG_HEADER_BYTES) / frame_bytes; frame-- > 0;) {
        off_t offset = LOG_HEADER_BYTES + frame * frame_bytes;
        unsigned char header[FRAME_HEADER_BYTES];
        read_at(files->log, header, sizeof header, offset);
        if (memcmp(header + FRAME_SALT_AT, salt, sizeof salt) != 0)
            continue;
        uint64_t number = number_at(header, 4);
        uint64_t pages_after_commit = number_at(header + 4, 4);
        is_committed |= pages_after_commit > 0;
        if (is_committed && number <= files->page_count && !files->log_offsets[number])
            files->log_offsets[number] = offset + FRAME_HEADER_BYTES;
    }
}

/* A free page may still hold rows that were removed. A bundle has no free pages and no maps. */
static bool is_free(const struct files *files, uint64_t number)
{
    uint64_t map_number = number - (number - FIRST_MAP) % PAGES_PER_MAP;
    map_number += map_number == LOCK_PAGE;
    if (number <= map_number)
        return false;
    struct page map;
    read_page(files, map_number, &map);
    const unsigned char *entry = &map.bytes[(number - map_number - 1) * MAP_ENTRY_BYTES];
    return entry[0] == MAP_SAYS_FREE && number_at(entry + 1, 4) == 0;
}

/* ---- Rows ---- */

static size_t count_local_bytes(size_t size)
{
    if (size <= MAX_LOCAL_BYTES)
        return size;
    size_t local = MIN_LOCAL_BYTES + (size - MIN_LOCAL_BYTES) % OVERFLOW_BYTES;
    return local <= MAX_LOCAL_BYTES ? local : MIN_LOCAL_BYTES;
}

/* Returns the record of the cell at the cursor, with its overflow, or else an empty blob. */
static struct blob read_record(const struct files *files, struct cursor cell)
{
    size_t size = read_varint(&cell);
    read_varint(&cell); /* This is the row's id. */
    size_t done = count_local_bytes(size);
    if (size > INT32_MAX || done > (size_t)(cell.end - cell.at))
        return (struct blob){0};
    /* No record is longer than the files, though a file that was cut short may say so. */
    size = MIN(size, files->page_count * SCHEMA_PAGE_BYTES);
    char *record = must_alloc(size + 1);
    memcpy(record, cell.at, done);
    cell.at += done;

    struct page page;
    for (uint64_t next = read_big_endian(&cell, LINK_BYTES); next > 0 && done < size;) {
        read_page(files, next, &page);
        size_t length = MIN(size - done, OVERFLOW_BYTES);
        memcpy(record + done, page.bytes + LINK_BYTES, length);
        done += length;
        next = number_at(page.bytes, LINK_BYTES);
    }
    return (struct blob){record, size};
}

/* A value's serial type gives its kind and its length. Kiln stores no negative number. */
static struct column read_column(uint64_t serial_type, struct cursor *body)
{
    enum { FLOAT = 7, ZERO = 8, ONE = 9, EMPTY_BLOB = 12 };
    static const size_t number_bytes[] = {0, 1, 2, 3, 4, 6, 8, 8};
    if (serial_type == ZERO || serial_type == ONE)
        return (struct column){SQLITE_INTEGER, .integer = serial_type == ONE};
    if (serial_type < EMPTY_BLOB) {
        size_t size = serial_type <= FLOAT ? number_bytes[serial_type] : 0;
        int64_t integer = (int64_t)read_big_endian(body, size);
        bool is_integer = size > 0 && serial_type != FLOAT;
        return (struct column){is_integer ? SQLITE_INTEGER : SQLITE_NULL, .integer = integer};
    }
    struct blob bytes = {(char *)body->at,
                         MIN((serial_type - EMPTY_BLOB) / 2, (size_t)(body->end - body->at))};
    body->at += bytes.size;
    return (struct column){serial_type % 2 ? SQLITE_TEXT : SQLITE_BLOB, .bytes = bytes};
}

/* A record is the length of its header, a serial type for each column, and then the values. */
static struct row parse_record(struct blob record)
{
    const unsigned char *start = (const unsigned char *)record.data;
    struct cursor types = {start, start + record.size};
    size_t header_bytes = read_varint(&types);
    types.end = start + MIN(header_bytes, record.size);
    struct cursor body = {types.end, start + record.size};

    struct row row = {0};
    for (size_t i = 0; i < ROW_MAX_COLUMNS; i++) {
        row.count += types.at < types.end;
        row.columns[i] = read_column(read_varint(&types), &body);
    }
    return row;
}

/* A leaf's header counts its cells, and is followed by the offset of each. */
static bool visit_leaf(const struct files *files, const struct page *leaf,
                       bool (*visit)(const struct row *row, void *context), void *context)
{
    const unsigned char *end = leaf->bytes + sizeof leaf->bytes;
    struct cursor offsets = {leaf->bytes + LEAF_HEADER_BYTES, end};
    for (uint64_t cells = number_at(leaf->bytes + 3, 2); cells > 0; cells--) {
        uint64_t offset = read_big_endian(&offsets, 2);
        if (offset < LEAF_HEADER_BYTES || offset >= sizeof leaf->bytes)
            continue;
        AUTO_BLOB record = read_record(files, (struct cursor){leaf->bytes + offset, end});
        if (!record.data)
            continue;
        struct row row = parse_record(record);
        if (!visit(&row, context))
            return false;
    }
    return true;
}

bool pages_visit_rows(const char *path, bool (*visit)(const struct row *row, void *context),
                      void *context, struct kiln_error *error)
{
    struct files files = {.database = open(path, O_RDONLY | O_CLOEXEC)};
    if (files.database < 0)
        return error_from_errno(error, "cannot read %s", path);
    AUTO_FREE char *log_path = must_format("%s%s", path, store_file_suffixes[STORE_LOG]);
    int64_t log_bytes = stamp_of_path(log_path).size;
    files.log = open(log_path, O_RDONLY | O_CLOEXEC);
    files.page_count = (uint64_t)(stamp_of_path(path).size + log_bytes) / SCHEMA_PAGE_BYTES + 1;
    files.log_offsets = must_alloc((files.page_count + 1) * sizeof *files.log_offsets);
    index_log(&files, log_bytes);

    /* Page 1 holds only the header and the schema. */
    bool goes_on = true;
    for (uint64_t number = 2; goes_on && number <= files.page_count; number++) {
        struct page page;
        read_page(&files, number, &page);
        if (page.bytes[0] == TABLE_LEAF && !is_free(&files, number))
            goes_on = visit_leaf(&files, &page, visit, context);
    }
    free(files.log_offsets);
    close(files.database);
    if (files.log >= 0)
        close(files.log);
    return true;
}
