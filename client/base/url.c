/* People write credentials into an address in many ways, so no list of them would be complete.
 * This file goes the other way, and shows only the parts that are plainly no credentials. */
#include "client/base/base.h"

#define DIGITS "0123456789"
#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define SMALL_LETTERS "abcdefghijklmnopqrstuvwxyz"
#define HIDDEN "***"

enum { LONGEST_SCHEME = 12, SHORTEST_TOKEN = 20 };

/* The parts of a URL, as pointers into it. */
struct url_parts {
    int scheme_length; /* This counts the "://" too. It is 0 if there is no scheme. */
    const char *host;  /* The port follows the host, and the path follows both. */
    const char *path;
};

static int scheme_length(const char *url)
{
    size_t length = strspn(url, SMALL_LETTERS CAPITALS DIGITS "+");
    bool is_scheme = length > 0 && length <= LONGEST_SCHEME && text_after(url + length, "://");
    return is_scheme ? (int)(length + strlen("://")) : 0;
}

/* Other clients take "HOST:PORT,password=X" and the like. If that password holds an '@', the text
 * is a valid URL too, whose host is the end of the password. */
static bool is_connection_string(const char *after_scheme)
{
    const char *options = strpbrk(after_scheme, ",;&");
    if (strpbrk(after_scheme, " \t\r\n") || (options && strchr(options, '=')))
        return true;
    /* A user's name would hold no separator, and no '=' but the padding of a token in Base64. */
    const char *end = after_scheme + strcspn(after_scheme, ":/@[,;=");
    if (*end == '=')
        return !strchr(":@", end[strspn(end, "=")]);
    size_t port_length = *end == ':' ? strspn(end + 1, DIGITS) : 0;
    if (port_length > 0)
        return strspn(end + 1 + port_length, ",;:") > 0;
    return *end == ',' || *end == ';';
}

/* Returns what follows HOST[:PORT], or NULL if the text does not start with that. */
static const char *skip_host_and_port(const char *text)
{
    bool is_ipv6 = *text == '[';
    size_t length =
        strspn(text + is_ipv6, is_ipv6 ? DIGITS "abcdefABCDEF:." : TEXT_HOST_CHARACTERS);
    const char *rest = text + is_ipv6 + length;
    if (length == 0 || (is_ipv6 && *rest++ != ']'))
        return NULL;
    if (*rest != ':')
        return rest;
    size_t digits = strspn(++rest, DIGITS);
    return digits > 0 && strtoul(rest, NULL, 10) <= UINT16_MAX ? rest + digits : NULL;
}

/* A '?', a '#' or a stray '@' is most likely in a password, so then no part can be trusted. */
static bool split(const char *url, struct url_parts *parts)
{
    parts->scheme_length = scheme_length(url);
    const char *start = url + parts->scheme_length;
    if (parts->scheme_length == 0 || strpbrk(start, "?#") || is_connection_string(start))
        return false;
    size_t login_length = strcspn(start, "@/");
    parts->host = start[login_length] == '@' ? start + login_length + 1 : start;
    parts->path = skip_host_and_port(parts->host);
    return parts->path && (!*parts->path || *parts->path == '/') && !strchr(parts->path, '@');
}

bool url_is_plain(const char *url)
{
    return split(url, &(struct url_parts){0});
}

/* Some servers take a token as a folder's name. That name is long and not made of words, or
 * follows one that announces it. */
static bool may_hold_token(const char *path)
{
    static const char *const announcements[] = {"token", "secret", "pass", "pwd", "key", "auth"};
    for (size_t i = 0; i < COUNT_OF(announcements); i++) {
        if (strcasestr(path, announcements[i]))
            return true;
    }
    for (const char *name = path; *name == '/'; name += strcspn(name, "/")) {
        size_t length = strcspn(++name, "/");
        if (length >= SHORTEST_TOKEN && strcspn(name, DIGITS CAPITALS) < length)
            return true;
    }
    return !text_consists_of(path, TEXT_HOST_CHARACTERS "~/");
}

/* Returns what to show instead of the path, or an empty text if it may be shown. Only a web server
 * and S3 have folders. Any other path must be the number of a database. */
static struct short_text stand_in_for(const char *path, const char *url)
{
    bool has_folders = strncasecmp(url, "http", 4) == 0 || strncasecmp(url, "s3:", 3) == 0;
    if (!has_folders && *path && !text_consists_of(path + 1, DIGITS))
        return short_text_format("/" HIDDEN);
    if (!may_hold_token(path))
        return (struct short_text){0};
    /* These 16 bits tell two remotes on one server apart, and are too few to give a token away. */
    unsigned hash = 0;
    HASH_VALUE(path, strlen(path), hash);
    return short_text_format("/" HIDDEN "%04x", hash & UINT16_MAX);
}

char *url_without_credentials(const char *url)
{
    const char *start = text_skip_bom(url);
    AUTO_FREE char *text = text_trim(start, strlen(start));
    if (!text)
        return NULL;
    struct url_parts parts;
    if (!split(text, &parts))
        return text_format("%.*s" HIDDEN, parts.scheme_length, text);
    for (char *end = strchr(text, '\0'); end > parts.path && end[-1] == '/';)
        *--end = '\0';
    struct short_text stand_in = stand_in_for(parts.path, text);
    return text_format("%.*s%.*s%s", parts.scheme_length, text, (int)(parts.path - parts.host),
                       parts.host, *stand_in.text ? stand_in.text : parts.path);
}
