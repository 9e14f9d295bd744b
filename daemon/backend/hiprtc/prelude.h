/* The options and the text with which clang compiles a source behind the shims, as its scan has
 * decided. The options are spelt for clang's driver. */
#pragma once

#include "daemon/backend/hiprtc/source_scan.h"

/* Adds the options that make a user's device code compute what it does under nvcc. */
void prelude_add_device_options(struct strings *options, const struct source_scan *scan,
                                const struct layout *layout);

/* Adds the options that turn off the warnings that nvcc lacks. */
void prelude_add_warning_options(struct strings *options, const struct source_scan *scan);

/* Adds the options that give the errors on which source_scan_revise() acts. */
void prelude_add_diagnostic_options(struct strings *options, const struct unit *unit,
                                    const struct source_scan *scan);

/* Turns off RDNA's 16-bit registers. Every source needs that, a built-in family's too. */
void prelude_keep_registers_whole(struct strings *options, const struct layout *layout);

/* Takes out of a whole list the options under which translated PTX would not be exact. */
void prelude_keep_ptx_exact(struct strings *options, const struct source_scan *scan);

/* These include <kiln/prelude.h> and <kiln/before_source.h>, with the macros that steer them. */
void prelude_write(struct buffer *wrapper, const struct unit *unit, const struct source_scan *scan);
void prelude_write_before_source(struct buffer *wrapper, const struct source_scan *scan);
