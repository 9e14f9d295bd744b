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

struct source_scan {
    enum mode mode;
    enum dialect dialect; /* Never DIALECT_AUTO. */
    bool dialect_is_guessed;
    bool names_hip_headers;         /* The text names a header in hip/, if only in a branch. */
    bool has_hip_headers;           /* The toolchain has hip/, so MODE_HOST is possible. */
    struct strings leading_headers; /* The well-known headers that the source starts with. */
    struct search_path search_path;

    /* A source that holds PTX is preprocessed for a translation, and again after each revision. */
    bool holds_ptx;
    enum ptx_mode ptx_mode;
    struct ptx_translation ptx;

    /* Each of these is set only after a failure has called for it. */
    bool standard_library;   /* Include the C++ library ahead of the source. */
    bool checks_cut_ballots; /* See <kiln/compat/warp_widths.h>. */
    long shared_alignment;   /* See <kiln/before_source.h>. */
    struct repairs repairs;
};

/* Scans the main file, and adds facts about the user's folders. May wait for the disk. */
void source_scan(struct source_scan *scan, struct compilation *compilation);
void source_scan_clear(struct source_scan *scan);

/* Returns whether the next request must be to preprocess the source, for ptx_translate(). */
bool source_scan_awaits_translation(const struct source_scan *scan);

/* After a failed compile, each of these changes the scan and returns true if another try may work.
 * The first acts on errors that it recognises. The second is the last resort for any other: it puts
 * more headers ahead of the source, which may have used a name from one of them. */
bool source_scan_revise(struct source_scan *scan, enum kiln_class failure, const char *log);
bool source_scan_add_headers(struct source_scan *scan, enum kiln_class failure, const char *log);
