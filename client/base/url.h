/* URLs that may hold credentials. */
#ifndef KILN_BASE_URL_H
#define KILN_BASE_URL_H

/*
 * The URL as it may be shown or sent: no user, password, query, or space and slashes at its ends.
 * It need not be a valid one. The caller frees it; NULL when memory runs out.
 */
char *url_without_credentials(const char *url);

#endif
