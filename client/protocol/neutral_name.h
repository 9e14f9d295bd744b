/* A caller such as CuPy names each program by a new temporary path. So that such programs share one
 * compile, the drop-in first asks for each under a neutral name. The verbatim back end tells it
 * whether the outcome would be the same under any other. */
#pragma once

#define NEUTRAL_STEM "any-program"
#define NEUTRAL_NAME "/temporary/" NEUTRAL_STEM ".hip"

/* It stands only for names that match this pattern. A source finds itself by its own name, so one
 * that seeks any such name beside itself depends on its name. */
#define NEUTRAL_STANDS_FOR "*.@(cu|hip|c|cc|cpp|cxx)"

/* The log starts with this line if the name has reached nothing but the log. */
#define NEUTRAL_NAME_NOTE \
    "kiln: note: the name of this program does not change what it compiles to\n"
