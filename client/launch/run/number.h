/* Converts a caller's number to the type of a kernel's parameter, or refuses to. */
#pragma once

#include "client/launch/run/param.h"

/* A number is kept as it was given, since no type of C holds all three kinds exactly everywhere. */
struct number {
    enum { NUMBER_SIGNED, NUMBER_UNSIGNED, NUMBER_REAL } kind;
    union {
        int64_t integer;
        uint64_t bits; /* The value of NUMBER_UNSIGNED, or the two's complement of `integer`. */
        double real;
    };
};

/* Reads one element, which need not be aligned. Returns false if no number has that type. */
bool number_load(struct kiln_dtype dtype, const void *element, struct number *number);

/* Writes the parameter's bytes to `place`. */
bool number_pack(const struct function_param *param, struct number number, void *place,
                 struct kiln_error *error);
