#include "tools/kiln/inspect/filter.h"

#include "client/base/base.h"
#include "client/base/clock.h"
#include "tools/kiln/cli/words.h"

#include <strings.h>

bool filter_find_word(const char *what, const char *word, const char *const *names, size_t *index,
                      struct kiln_error *error)
{
    for (*index = 0; names[*index]; ++*index) {
        if (strcasecmp(names[*index], word) == 0)
            return true;
    }
    return fields_unknown(what, word, names, error);
}

static json_t *split(const char *option, const char *text, struct kiln_error *error)
{
    AUTO_FREE char *copy = must_copy(text);
    json_auto_t *words = json_array();
    for (char *rest = copy; rest;) {
        const char *word = strsep(&rest, ",; ");
        if (*word)
            json_array_append_new(words, text_to_json(word));
    }
    if (json_array_size(words) == 0)
        error_set(error, KILN_BAD_SPEC, "%s is empty", option);
    return json_array_size(words) > 0 ? json_incref(words) : NULL;
}

/* Takes over `more`, which is NULL after an error. */
static bool extend(json_t **list, json_t *more)
{
    json_auto_t *owned = more;
    if (!*list)
        *list = json_array();
    return json_array_extend(*list, owned) == 0;
}

static bool take_statuses(struct listing *listing, struct kiln_error *error)
{
    json_auto_t *words = split("--status", optarg, error);
    for (size_t i = 0; i < json_array_size(words); i++) {
        size_t status = 0;
        if (!filter_find_word("status", json_string_value(json_array_get(words, i)),
                              listing_status_names, &status, error))
            return false;
        listing->statuses |= 1U << status;
    }
    return words != NULL;
}

static bool take_age(const char *option, int64_t *time_ms, struct kiln_error *error)
{
    int64_t age_ms = 0;
    bool valid = words_to_duration(option, optarg, &age_ms, error);
    *time_ms = clock_wall_ms() - age_ms;
    return valid;
}

bool filter_take_option(struct listing *listing, int letter, struct kiln_error *error)
{
    switch (letter) {
    case FILTER_ARCH:
        return extend(&listing->targets, target_parse_list(optarg, error));
    case FILTER_TEMPLATE:
        return extend(&listing->templates, split("--template", optarg, error));
    case FILTER_NAME:
        listing->name = optarg;
        return true;
    case FILTER_STATUS:
        return take_statuses(listing, error);
    case FILTER_OLDER_THAN:
        return take_age("--older-than", &listing->used_before_ms, error);
    case FILTER_NEWER_THAN:
        return take_age("--newer-than", &listing->used_after_ms, error);
    default:
        return true;
    }
}

bool filter_suits_bundle(const struct listing *listing, struct kiln_error *error)
{
    return !(listing->used_before_ms || listing->used_after_ms) ||
           error_set(error, KILN_BAD_SPEC,
                     "a bundle holds no times, so it has no ages to choose by");
}

void filter_clear(struct listing *listing)
{
    json_decref(listing->targets);
    json_decref(listing->templates);
}
