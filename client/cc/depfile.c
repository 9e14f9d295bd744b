#include "client/cc/depfile.h"

#include "client/cc/output.h"

enum { MAX_COLUMNS = 75 };

static void add_quoted(struct buffer *text, const char *path)
{
    for (size_t plain; path[plain = strcspn(path, " #$")]; path += plain + 1) {
        buffer_add(text, path, plain);
        buffer_add(text, (char[]){path[plain] == '$' ? '$' : '\\', path[plain]}, 2);
    }
    buffer_add(text, path, strlen(path));
}

char *depfile_quote(const char *path)
{
    struct buffer quoted = {0};
    add_quoted(&quoted, path);
    return buffer_finish(&quoted);
}

/* A GPU's list may come from an unsigned remote, and make would run what a false name could hold.
 * So only files that exist are taken from one. */
static struct string_map join_lists(const struct strings *lists)
{
    struct string_map paths = {0};
    for (size_t i = 0; i < lists->count; i++) {
        AUTO_STRINGS own = cc_paths_unpack(lists->items[i]);
        STRINGS_FOR_EACH (path, &own) {
            if (!map_find(&paths, path) && (i == 0 || file_is_regular(path)))
                map_set(&paths, path, NULL);
        }
    }
    return paths;
}

/* Starts a new line unless `length` more characters fit, and adds a space. */
static void make_room(struct buffer *text, size_t *column, size_t length)
{
    if (*column + length + strlen("  \\") > MAX_COLUMNS) {
        buffer_add(text, " \\\n ", 4);
        *column = 2;
    }
    buffer_add(text, " ", 1);
    *column += length + 1;
}

bool depfile_write(const struct depfile *depfile, const struct strings *lists,
                   struct kiln_error *error)
{
    AUTO_MAP paths = join_lists(lists);
    AUTO_FREE char *targets = strings_join(&depfile->targets, " ");
    struct buffer text = {0};
    buffer_printf(&text, "%s:", targets);
    size_t column = text.size;
    MAP_FOR_EACH (path, &paths) {
        make_room(&text, &column, strlen(path->key));
        add_quoted(&text, path->key);
    }
    buffer_add(&text, "\n", 1);
    MAP_FOR_EACH (path, &paths) {
        if (depfile->has_phony_targets && path != paths.first) {
            add_quoted(&text, path->key);
            buffer_add(&text, ":\n", 2);
        }
    }
    AUTO_FREE char *bytes = text.text;
    return output_write(depfile->path, bytes, text.size, error);
}
