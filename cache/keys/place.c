#include "cache/keys/place.h"

#include <ctype.h>

char *place_encode(const char *place)
{
    json_auto_t *as_text = json_string(place); /* It is NULL unless the place is UTF-8. */
    if (as_text)
        return must_copy(place);
    struct buffer encoded = {0};
    buffer_add(&encoded, "%", 1);
    for (const char *at = place; *at; at++) {
        if (isascii(*at) && *at != '%')
            buffer_add(&encoded, at, 1);
        else
            buffer_printf(&encoded, "%%%02X", (unsigned char)*at);
    }
    return buffer_finish(&encoded);
}

static char *decode(const char *text)
{
    struct buffer decoded = {0};
    while (*text) {
        bool is_escape = text_matches(text, "%[0-9A-F][0-9A-F]*");
        long byte = is_escape ? strtol((char[]){text[1], text[2], '\0'}, NULL, 16) : *text;
        buffer_add(&decoded, &(char){(char)byte}, 1);
        text += is_escape ? 3 : 1;
    }
    return buffer_finish(&decoded);
}

char *place_locate(const char *place, const struct string_map *roots)
{
    AUTO_FREE char *decoded = place[0] == '%' ? decode(place + 1) : NULL;
    place = decoded ? decoded : place;
    if (place[0] == '/')
        return must(path_follow_beside(place));
    AUTO_FREE char *name = must_copy_bytes(place, strcspn(place, "/"));
    const char *root = map_get(roots, name);
    AUTO_FREE char *path = root ? must_format("%s%s", root, place + strlen(name)) : NULL;
    return path ? must(path_follow_beside(path)) : NULL;
}
