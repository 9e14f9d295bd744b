#include "client/base/url.h"

#include "client/base/text.h"

#include <string.h>

#define SPACE " \t\r\n"

static size_t scheme_length(const char *url)
{
    size_t length = strcspn(url, ":/@?#");
    return text_starts_with(url + length, "://") ? length + strlen("://") : 0;
}

/* Where an '@' follows a '?', either side of it may be the secret, and neither is kept. */
char *url_without_credentials(const char *url)
{
    url += strspn(url, SPACE);
    const char *last_at = strrchr(url, '@');
    const char *start = last_at ? last_at + 1 : url + scheme_length(url);
    const char *end = url + strcspn(url, "?#");
    while (end > start && strchr(SPACE "/", end[-1]))
        end--;
    return text_format("%.*s%.*s", (int)scheme_length(url), url,
                       end > start ? (int)(end - start) : 0, start);
}
