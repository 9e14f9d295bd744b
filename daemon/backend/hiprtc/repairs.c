#include "daemon/backend/hiprtc/repairs.h"

#include "cache/keys/facts.h"
#include "daemon/backend/hiprtc/diagnose.h"

#include <ctype.h>

enum {
    /* One repair can uncover the next error, but a repair that does not work must not be tried for
     * ever. */
    MAX_ROUNDS = 8
};

/* Whether a name stands as in `.name<`, `->name<` or `::name<`. Something must precede it in its
 * file. */
static bool is_member_before_angle(const char *name, size_t length)
{
    const char *after = name + length;
    return strchr(".>:", name[-1]) && after[strspn(after, " ")] == '<';
}

/* Returns the first member of an expression that may be a template, or NULL. Text in parentheses is
 * skipped. */
static const char *find_member_template(const char *text)
{
    for (int depth = 0; *text && !strchr(";{", *text) && depth >= 0;) {
        size_t length = strspn(text, TEXT_NAME_CHARACTERS);
        if (length > 0 && depth == 0 && is_member_before_angle(text, length))
            return text;
        depth += (*text == '(') - (*text == ')');
        text += length > 0 ? length : 1;
    }
    return NULL;
}

/* Where an error has this message and points at this text, that text is replaced. */
static const struct repair {
    const char *message; /* A pattern for text_matches(). */
    const char *found;
    const char *replacement; /* <kiln/compat/missing_return.h> defines the macros. */
    /* Finds the text, for an error that points before it. May be NULL. */
    const char *(*seek)(const char *place);
} known_repairs[] = {
    /* These take back the next row's repair where it does not fit: a template may return void for
     * other arguments, and a return type that is deduced would be deduced from KILN_RETURN. */
    {"@(void * should not return *|'auto' in return type deduced *|return type * must match *)",
     "KILN_RETURN }", "KILN_END_WITHOUT_RETURN", NULL},
    {"non-void * does not return a value*", "}", "KILN_RETURN }", NULL},
    {"@(use|missing) 'template' keyword *", "", "template ", NULL},
    {"reference to @(overloaded function could not|non-static member function must) *", "",
     "template ", find_member_template},
    {"missing 'typename' prior to *", "", "typename ", NULL},
    /* `alignas` may not follow `extern` or `__shared__`, but C's spelling of it may. */
    {"@(an attribute list cannot appear here|misplaced attributes*)", "alignas", "_Alignas", NULL},
};

struct edit {
    size_t file; /* An index into the repaired files. */
    size_t offset;
    const struct repair *repair;
};

struct edits {
    struct edit *items;
    size_t count;
    bool misses_a_return; /* A function lacks a return, in a place that cannot be edited. */
};

/* Returns the text of one of the user's files, or NULL. If it has changed since the compiler read
 * it, the outcome is marked as not to be stored. */
static char *read_original(const struct repairs *repairs, const char *path)
{
    const char *in_memory = text_after(path, VIEW_PREFIX "mem/");
    const struct unit_file *file = in_memory ? unit_find_file(repairs->unit, in_memory) : NULL;
    if (file)
        return must_copy(file->data);
    const char *in_root = text_after(path, VIEW_PREFIX);
    const char *place = in_root ? in_root : path;
    const char *fact = map_get(&repairs->dependencies->files, place);
    AUTO_FREE char *real_path =
        fact ? facts_locate(place, repairs->dependencies->user_roots) : NULL;
    size_t size = 0;
    AUTO_FREE char *text =
        real_path ? file_read(real_path, UNIT_MAX_FILE_BYTES, &size, NULL) : NULL;
    if (!text || strlen(text) != size)
        return NULL;
    struct digest digest = digest_of_bytes(text, size);
    if (!text_equals(digest_to_hex(&digest).text, fact))
        repairs->dependencies->are_incomplete = true;
    return must_copy(text);
}

/* Adds the file to the repaired ones if it is new. Returns false if it is not one of the user's. */
static bool find_file(struct repairs *repairs, const char *path, size_t *index)
{
    for (*index = 0; *index < repairs->file_count; ++*index) {
        if (text_equals(repairs->files[*index].path, path))
            return true;
    }
    char *text = read_original(repairs, path);
    if (!text)
        return false;
    repairs->files = must_resize(repairs->files, *index + 1, sizeof *repairs->files);
    repairs->files[repairs->file_count++] = (struct repaired_file){must_copy(path), text};
    return true;
}

/* Returns a place in a text, or NULL if there is none. Lines and bytes count from 1. */
static const char *find_place(const char *text, long line, long column)
{
    for (; line > 1 && *text; line--) {
        text += strcspn(text, "\r\n");
        text += text_starts_with(text, "\r\n") ? 2 : *text != '\0';
    }
    return column >= 1 && (size_t)column <= strcspn(text, "\r\n") ? text + column - 1 : NULL;
}

/* Whether a # starts a directive: only blanks, a comment or a byte order mark precede it. */
static bool starts_directive(const char *text, const char *hash)
{
    const char *before = hash;
    while (before > text && isblank((unsigned char)before[-1]))
        before--;
    bool follows_comment = before - text >= 2 && text_starts_with(before - 2, "*/");
    return before == text || !isgraph((unsigned char)before[-1]) || follows_comment;
}

/* Whether the text has a directive such as `#line 7` or `# 7`, which makes the log's places
 * false. */
static bool sets_lines(const char *text)
{
    for (const char *hash = strchr(text, '#'); hash; hash = strchr(hash + 1, '#')) {
        const char *word = hash + 1 + strspn(hash + 1, " \t");
        if (starts_directive(text, hash) &&
            (text_starts_with(word, "line") || isdigit((unsigned char)*word)))
            return true;
    }
    return false;
}

static void plan_edit(struct repairs *repairs, const struct located_error *error,
                      struct edits *edits)
{
    for (size_t i = 0; i < COUNT_OF(known_repairs); i++) {
        const struct repair *repair = &known_repairs[i];
        if (!text_matches(error->message, repair->message))
            continue;
        size_t file = 0;
        if (!find_file(repairs, error->file, &file) || sets_lines(repairs->files[file].text)) {
            edits->misses_a_return |= text_starts_with(error->message, "non-void ");
            return;
        }
        const char *text = repairs->files[file].text;
        const char *place = find_place(text, error->line, error->column);
        if (place && place > text && repair->seek)
            place = repair->seek(place);
        if (place && text_starts_with(place, repair->found)) {
            edits->items = must_resize(edits->items, edits->count + 1, sizeof *edits->items);
            edits->items[edits->count++] = (struct edit){file, (size_t)(place - text), repair};
            return;
        }
    }
}

/* Later places come first, so that an edit does not move those that are still to be made. */
static int compare_edits(const void *left, const void *right)
{
    const struct edit *a = left;
    const struct edit *b = right;
    if (a->file != b->file)
        return a->file < b->file ? -1 : 1;
    return (a->offset < b->offset) - (a->offset > b->offset);
}

static void make_edit(struct repairs *repairs, const struct edit *edit)
{
    AUTO_FREE char *text = repairs->files[edit->file].text;
    repairs->files[edit->file].text =
        must_format("%.*s%s%s", (int)edit->offset, text, edit->repair->replacement,
                    text + edit->offset + strlen(edit->repair->found));
}

static void make_edits(struct repairs *repairs, struct edits *edits)
{
    qsort(edits->items, edits->count, sizeof *edits->items, compare_edits);
    for (size_t i = 0; i < edits->count; i++) {
        /* A template or a macro draws the same error each time that it is used. */
        if (i == 0 || compare_edits(&edits->items[i - 1], &edits->items[i]) != 0)
            make_edit(repairs, &edits->items[i]);
    }
}

bool repairs_make(struct repairs *repairs, const char *log)
{
    if (repairs->rounds == MAX_ROUNDS)
        return false;
    struct edits edits = {0};
    for (struct located_error error; next_located_error(&log, &error);) {
        plan_edit(repairs, &error, &edits);
        free(error.message);
        free(error.file);
    }
    bool gives_up_on_returns = edits.misses_a_return && !repairs->leaves_returns;
    if (edits.count == 0 && !gives_up_on_returns)
        return false;
    repairs->leaves_returns |= gives_up_on_returns;
    if (edits.count > 0)
        make_edits(repairs, &edits);
    free(edits.items);
    repairs->rounds++;
    return true;
}

void repairs_apply(const struct repairs *repairs, const char *workdir,
                   struct worker_request *request)
{
    if (repairs->rounds == 0)
        return;
    AUTO_FREE char *copies = must_format("%s/repaired", workdir);
    map_set(&request->sealed, "repaired", copies);
    /* By default clang stops after 20 errors, and each further 20 would take another compile. */
    strings_add(&request->options, "-ferror-limit=0");
    for (size_t i = 0; i < repairs->file_count; i++) {
        const struct repaired_file *file = &repairs->files[i];
        AUTO_FREE char *copy = must_format("%s/%zu", copies, i);
        AUTO_FREE char *pair = must_format("%s;" VIEW_PREFIX "repaired/%zu", file->path, i);
        /* Without the copy the compile fails as before, which must not be remembered. */
        if (file_make_folder(copies, NULL) &&
            file_write(copy, file->text, strlen(file->text), NULL))
            STRINGS_ADD(&request->options, "-Xclang", "-remap-file", "-Xclang", pair);
        else
            repairs->dependencies->are_incomplete = true;
    }
}

void repairs_clear(struct repairs *repairs)
{
    for (size_t i = 0; i < repairs->file_count; i++) {
        free(repairs->files[i].path);
        free(repairs->files[i].text);
    }
    free(repairs->files);
}
