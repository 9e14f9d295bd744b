/*
 * Precompiled headers for the back ends that run clang. Each stands for the text that a compile
 * starts with, its head, under one toolchain and one set of options. It is an entry in the cache.
 *
 * clang is told to check nothing about it, so Kiln does. A header is built with an empty folder at
 * each end of the search path. Its facts about those two, under the roots "early" and "late", are
 * the names that a user's folder in that place must not hold. Calls may wait for the disk.
 */
#pragma once

#include "daemon/backend/backend.h"

/* This pattern for text_matches() fits a text that starts with a path in the user's roots. */
#define USERS_FILES VIEW_PREFIX "@(src|mem|[IP]+([0-9]))/*"

/* The roots of the user's include folders: those before the shims, and those after all others. */
struct search_path {
    struct strings early;
    struct strings late;
};

/* Gives a request the main file's name, include options for `path`, and the folders to show. */
void search_path_apply(const struct search_path *path, const struct compilation *compilation,
                       struct worker_request *request);

/* Makes a request use the precompiled header for a head and options. If there is none yet, it fails
 * and has one built after this compile. It also fails if a user's file would shadow a part of the
 * header, or if `path` is NULL and the header has looked for any file along the search path. */
bool pch_use(struct compilation *compilation, const char *head, const struct strings *options,
             const struct search_path *path, struct worker_request *request);

/*
 * clang defers an error in an inline function for both host and device, such as a call of host
 * code, until a kernel uses that function. A precompiled header forgets such errors, so the kernel
 * then compiles if the optimiser removes the call. That outcome is the one that counts. A compile
 * that has met such an error therefore builds a header of its own, whatever the cache holds.
 */

/* Whether a log has a deferred error outside the user's files. */
bool pch_may_forget_error(const char *log);

/* Makes a request give the precompiled header of its source, in place of an object. */
void pch_request_build(struct worker_request *request);

/* Makes a request use the header that the compilation's last request gave. Returns false if it has
 * set the compilation's `fault`. */
bool pch_use_own(struct compilation *compilation, struct worker_request *request);

/* Whether the compilation's last result may be the precompiled header's doing. */
bool pch_is_suspect(const struct compilation *compilation);

/* Stores the header that is a compilation's `code`, with its report's log and names. If `failure`
 * has a class, that is remembered for a while instead. */
void pch_record(struct compilation *built, const json_t *inputs, const struct target *target,
                struct kiln_error failure);

/* Whether a request can name the cache's headers, which it cannot if their path is not UTF-8. */
bool pch_can_be_shown(const struct cache *cache);

/* Lets a request read an entry's header, and returns the path to give clang. The caller frees it.
 */
char *pch_show(const struct entry *pch, struct cache *cache, struct worker_request *request);

/* Counts the functions of an object whose names fit a pattern for text_matches(). */
size_t pch_count_functions(struct blob code, const char *pattern);
