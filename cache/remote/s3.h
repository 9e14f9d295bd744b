/* What S3 adds to HTTP: it wants each request signed, and explains a failure in the answer's body.
 * Thread-safe. */
#pragma once

#include "cache/remote/transport.h"

/* Adds the headers that sign a request with the options' keys, each as a "Name: value" line. */
void s3_sign(const struct remote_options *options, const char *method, const char *url,
             const struct blob *body, struct strings *headers);

struct s3_error {
    struct short_text code;      /* Such as "NoSuchBucket". Empty if the answer has none. */
    struct short_text advice;    /* Empty if the code is not a well-known one. */
    enum exchange_status result; /* Has a meaning only if there is advice. */
};

/* Reads an answer that is no success. `bucket_region` is its header x-amz-bucket-region, and either
 * text may be NULL. The result never holds credentials, although the body may repeat them. */
struct s3_error s3_read_error(const struct remote_options *options, long status, const char *body,
                              const char *bucket_region);
