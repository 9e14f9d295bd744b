#include "cache/keys/facts.h"

#include "cache/keys/watch.h"
#include "client/base/memory.h"
#include "client/base/text.h"

#include <string.h>

#define FOLDER "folder"

char *facts_locate(const char *place, const json_t *roots)
{
    if (place[0] == '/')
        return must_copy(place);
    size_t name_length = strcspn(place, "/");
    const char *root = json_string_value(json_object_getn(roots, place, name_length));
    return root ? must_format("%s%s", root, place + name_length) : NULL;
}

json_t *facts_describe(const struct contents *contents)
{
    switch (contents->stamp.kind) {
    case STAMP_ABSENT:
        return json_null();
    case STAMP_FILE:
        return digest_to_json(&contents->digest);
    case STAMP_FOLDER:
        return json_string(FOLDER);
    default:
        return NULL;
    }
}

bool facts_agree(const json_t *fact, const json_t *found)
{
    /* Git keeps no empty folder. Each file that was read through one is a fact of its own. */
    return json_equal(found, fact) ||
           (json_is_null(found) && text_equals(json_string_value(fact), FOLDER));
}

static bool holds(const char *place, const json_t *fact, const json_t *roots,
                  enum facts_check check)
{
    AUTO_FREE char *path = facts_locate(place, roots);
    if (!path)
        return false;
    if (check == FACTS_CHECK_AND_WATCH)
        watch_path(path);
    struct contents contents = contents_of_path(path);
    json_auto_t *found = facts_describe(&contents);
    return facts_agree(fact, found);
}

const char *facts_find_change(const json_t *facts, const json_t *roots, enum facts_check check)
{
    const char *place = NULL;
    json_t *fact = NULL;
    json_object_foreach ((json_t *)facts, place, fact) {
        if (!holds(place, fact, roots, check))
            return place;
    }
    return NULL;
}

json_t *facts_files_only(const json_t *facts)
{
    json_t *files = json_object();
    const char *place = NULL;
    json_t *fact = NULL;
    json_object_foreach ((json_t *)facts, place, fact) {
        if (json_string_length(fact) == DIGEST_HEX_LENGTH)
            json_object_set(files, place, fact);
    }
    return files;
}
