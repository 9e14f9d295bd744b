#include "daemon/backend/hiprtc/repairs.h"

#include "daemon/backend/hiprtc/diagnose.h"

#include <ctype.h>

/* One repair can uncover the next error, but one that does not work must not be tried for ever. */
enum { MAX_ROUNDS = 8 };

/* Whether a name stands as in `.name<`, `->name<` or `::name<`. It must not start its file. */
static bool is_member_before_angle(const char *name, size_t length)
{
    const char *after = name + length;
    return strchr(".>:", name[-1]) && after[strspn(after, " ")] == '<';
}

/* Returns an expression's first member, outside parentheses, that may be a template, or NULL. */
static const char *find_member_template(const char *file, const char *text)
{
    (void)file;
    for (int depth = 0; *text && !strchr(";{", *text) && depth >= 0;) {
        size_t length = strspn(text, TEXT_NAME_CHARACTERS);
        if (length > 0 && depth == 0 && is_member_before_angle(text, length))
            return text;
        depth += (*text == '(') - (*text == ')');
        text += length > 0 ? length : 1;
    }
    return NULL;
}

/* Returns an operator's place, or NULL if it is ++ or --, or an earlier repair put it there. */
static const char *find_unrepaired_operator(const char *file, const char *place)
{
    (void)file;
    size_t length = strspn(place, "*/%+-<>=!&^|");
    bool is_increment = strchr("+-", place[0]) && place[1] == place[0];
    return place[length] == ')' || is_increment ? NULL : place;
}

/* Returns the place of a function's name, or NULL if it is qualified or not declared constexpr. */
static const char *find_constexpr_name(const char *file, const char *name)
{
    const char *start = name;
    while (start > file && !strchr(";{}/", start[-1]))
        start--;
    if (start - file >= 2 && text_starts_with(start - 2, "//"))
        start += strcspn(start, "\n");
    bool is_constexpr =
        start < name && memmem(start, (size_t)(name - start), "constexpr", strlen("constexpr"));
    return is_constexpr && name[-1] != ':' ? name : NULL;
}

/* clang-format off */
#define LENIENT(message, sign) \
    {message, sign, sign " KILN_LENIENT(" sign ") " sign, find_unrepaired_operator}
#define AMBIGUOUS(sign) LENIENT("use of overloaded operator '\\" sign "' is ambiguous (with *", sign)
#define ON_VOID "arithmetic on a pointer to void"
/* clang-format on */

/* Where an error has this message and points at this text, that text is replaced. */
static const struct repair {
    const char *message; /* A pattern for text_matches(). */
    const char *found;
    const char *replacement; /* <kiln/before_source.h> includes the macros. */
    /* Finds the text from the error's place, or gives NULL for no repair. May be NULL. */
    const char *(*seek)(const char *file, const char *place);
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
    {"@(an attribute list cannot appear here|misplaced attributes*|'alignas' attribute cannot *)",
     "alignas", "_Alignas", NULL},
    /* nvcc's --expt-relaxed-constexpr lets either side call the other's constexpr functions. */
    {"candidate *@(call|reference) to __device__ function * __host__ function", "",
     "__attribute__((host)) ", find_constexpr_name},
    {"candidate *@(call|reference) to __host__ function * __@(device|global)__ function", "",
     "__attribute__((device)) ", find_constexpr_name},
    {ON_VOID, "+=", "+= KILN_STEP +=", NULL},
    {ON_VOID, "-=", "-= KILN_STEP -=", NULL},
    LENIENT(ON_VOID, "+"),
    LENIENT(ON_VOID, "-"),
    /* clang-format off */
    AMBIGUOUS("*"), AMBIGUOUS("/"), AMBIGUOUS("%"), AMBIGUOUS("+"), AMBIGUOUS("-"), AMBIGUOUS("<<"),
    AMBIGUOUS(">>"), AMBIGUOUS("<"), AMBIGUOUS("<="), AMBIGUOUS(">"), AMBIGUOUS(">="),
    AMBIGUOUS("=="), AMBIGUOUS("!="), AMBIGUOUS("&"), AMBIGUOUS("^"), AMBIGUOUS("|"),
    /* clang-format on */
};

struct edit {
    const struct string_pair *file; /* One of the repaired files. */
    size_t offset;
    const struct repair *repair;
};

struct edits {
    struct edit *items;
    size_t count;
    bool misses_a_return; /* A function lacks a return, in a place that cannot be edited. */
};

/* Returns the text of one of the user's files, or NULL. */
static char *read_original(struct compilation *compilation, const char *path)
{
    const char *in_memory = text_after(path, VIEW_PREFIX "mem/");
    const struct unit_file *file = in_memory ? unit_find_file(compilation->unit, in_memory) : NULL;
    return file ? must_copy(file->data) : dependencies_read_file(&compilation->dependencies, path);
}

/* Adds the file to the repaired ones if it is new. Returns NULL if it is not one of the user's. */
static const struct string_pair *find_file(struct repairs *repairs, const char *path)
{
    bool is_new = !map_find(&repairs->files, path);
    AUTO_FREE char *text = is_new ? read_original(repairs->compilation, path) : NULL;
    if (text)
        map_set(&repairs->files, path, text);
    return map_find(&repairs->files, path);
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

/* Whether the text has a directive such as `#line 7` or `# 7`, which skews the log's places. */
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

static void plan_edit(struct repairs *repairs, const struct log_error *error, struct edits *edits)
{
    for (size_t i = 0; i < COUNT_OF(known_repairs); i++) {
        const struct repair *repair = &known_repairs[i];
        if (!text_matches(error->message, repair->message))
            continue;
        const struct string_pair *file = find_file(repairs, error->file);
        if (!file || sets_lines(file->value)) {
            edits->misses_a_return |= text_starts_with(error->message, "non-void ");
            return;
        }
        const char *text = file->value;
        const char *place = find_place(text, error->line, error->column);
        if (place && place > text && repair->seek)
            place = repair->seek(text, place);
        if (place && text_starts_with(place, repair->found)) {
            APPEND(edits->items, edits->count, (struct edit){file, (size_t)(place - text), repair});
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
        return strcmp(a->file->key, b->file->key);
    return (a->offset < b->offset) - (a->offset > b->offset);
}

static void make_edits(struct repairs *repairs, struct edits *edits)
{
    qsort(edits->items, edits->count, sizeof *edits->items, compare_edits);
    for (const struct edit *edit = edits->items; edit < edits->items + edits->count; edit++) {
        /* A template or a macro draws the same error each time that it is used. */
        if (edit > edits->items && compare_edits(edit - 1, edit) == 0)
            continue;
        const char *text = edit->file->value;
        AUTO_FREE char *edited =
            must_format("%.*s%s%s", (int)edit->offset, text, edit->repair->replacement,
                        text + edit->offset + strlen(edit->repair->found));
        map_set(&repairs->files, edit->file->key, edited);
    }
}

bool repairs_make(struct repairs *repairs, const char *log)
{
    if (repairs->rounds == MAX_ROUNDS)
        return false;
    struct edits edits = {0};
    AUTO_LOG_ERROR error = {0};
    for (const char *rest = log; log_next_located_error(&rest, &error);)
        plan_edit(repairs, &error, &edits);
    for (const char *rest = log; log_next_candidate(&rest, &error);)
        plan_edit(repairs, &error, &edits);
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

void repairs_apply(const struct repairs *repairs, struct worker_request *request)
{
    if (repairs->rounds == 0)
        return;
    AUTO_FREE char *copies = must_format("%s/repaired", repairs->compilation->workdir);
    map_set(&request->sealed, "repaired", copies);
    /* By default clang stops after 20 errors, and each further 20 would take another compile. */
    strings_add(&request->options, "-ferror-limit=0");
    size_t number = 0;
    MAP_FOR_EACH (file, &repairs->files) {
        AUTO_FREE char *copy = must_format("%s/%zu", copies, number);
        AUTO_FREE char *pair = must_format("%s;" VIEW_PREFIX "repaired/%zu", file->key, number++);
        /* Without the copy the compile fails as before, which must not be remembered. */
        if (file_make_folder(copies, NULL) &&
            file_write(copy, file->value, strlen(file->value), NULL))
            STRINGS_ADD(&request->options, "-Xclang", "-remap-file", "-Xclang", pair);
        else
            repairs->compilation->dependencies.are_incomplete = true;
    }
}
