/* How to compile a source, as guessed from its text without a preprocessor. A wrong guess costs
 * only time: the compile fails, and source_scan_revise() corrects the guess for the next one. */
#pragma once

#include "arch/ptx/translate.h"
#include "daemon/backend/hiprtc/repairs.h"
#include "daemon/backend/pch/pch.h"

/* Which of HIP's headers come before the source. */
enum mode {
    MODE_LEAN,   /* None. */
    MODE_DEVICE, /* hipRTC's built-in header, which is small and declares device code alone. */
    MODE_HOST,   /* HIP's own headers, as hipcc has them. */
};

/* What is known of a source's PTX. A revision of the scan can change what the preprocessor lets
 * through, so it takes each of the last two states back to one of the first two. */
enum ptx_state {
    PTX_NOT_SUSPECTED,
    PTX_SUSPECTED, /* The next request is to preprocess the source, for source_scan_translate(). */
    PTX_ABSENT,
    PTX_TRANSLATED,
};

struct source_scan {
    enum mode mode;
    enum dialect dialect; /* Never DIALECT_AUTO. */
    bool dialect_is_guessed;
    bool names_hip_headers;         /* The text names a header in hip/, if only in a branch. */
    bool has_hip_headers;           /* The toolchain has hip/, so MODE_HOST is possible. */
    struct strings leading_headers; /* The well-known headers that the source starts with. */
    struct search_path search_path;

    enum ptx_state ptx_state;
    enum ptx_mode ptx_mode;
    struct ptx_translation ptx;

    /* Each of these is set only after a failure has called for it. */
    bool standard_library;   /* Include the C++ library ahead of the source. */
    bool checks_cut_ballots; /* See <kiln/compat/warp_widths.h>. */
    bool opens_fragments;    /* See <mma.h>. */
    long shared_alignment;   /* See <kiln/before_source.h>. */
    struct repairs repairs;
};

/* Scans the main file, and adds facts about the user's folders. May wait for the disk. */
void source_scan(struct source_scan *scan, struct compilation *compilation);
void source_scan_clear(struct source_scan *scan);

void source_scan_translate(struct source_scan *scan, const char *preprocessed);

/* After a failed compile, each of these changes the scan and returns true if another try may work.
 * The first acts on errors that it recognises. The second is the last resort for any other: it puts
 * more headers ahead of the source, which may have used a name from one of them. */
bool source_scan_revise(struct source_scan *scan, enum kiln_class failure, const char *log);
bool source_scan_add_headers(struct source_scan *scan, enum kiln_class failure, const char *log);
