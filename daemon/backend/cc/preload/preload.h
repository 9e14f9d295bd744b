/* The variables by which a worker tells a program's preloaded library how to set up its view. */
#pragma once

#define PRELOAD_FOLDER "KILN_VIEW_FOLDER"   /* The worker's folder. */
#define PRELOAD_CURRENT "KILN_VIEW_CURRENT" /* The root TRACE_CURRENT_ROOT. */
#define PRELOAD_SEALED "KILN_VIEW_SEALED_"  /* This and a name: one of the sealed roots. */
