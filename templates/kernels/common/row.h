/* What the norms share: the statistics of a row, summed in one fixed order.
 *
 * A row is cut into runs of 16 bytes, which are dealt in turn to `lanes` lanes. Each lane adds up
 * its runs from left to right. Then neighbouring lanes are added, then neighbouring pairs, and so
 * on. The reference, the portable kernel and row_tuned.h all keep to this order and never fuse
 * unasked, which is why they give the same bits on every GPU and on the CPU.
 *
 * Each manifest works out `lanes`. Two to four runs to a lane, with no lane idle, ran fastest.
 *
 * A family's family.h defines, for row_reference.h and row_portable.h:
 *
 *   struct family   its arguments, with a struct row_shape named `shape`
 *   ROW_CENTRED     1 to subtract the mean, 0 for an RMS norm
 *   float row_input(const struct family *, kiln_i64 row, kiln_i64 column)
 *   void row_output(const struct family *, kiln_i64 row, kiln_i64 column, float normalized) */
#ifndef KILN_TEMPLATES_ROW_H
#define KILN_TEMPLATES_ROW_H

#include <kiln/eager.h>

enum {
    ROW_RUN_BYTES = 16,
    ROW_MAX_LANES = 1024,
    ROW_MAX_HELD =
        8, /* The most runs that a lane keeps in registers, or sums in single precision. */
};

struct row_shape {
    kiln_i64 rows;
    kiln_i64 width;
    kiln_i64 lanes; /* A power of two. */
    int type;
    float eps;
};

struct row_stats {
    float mean;
    float rstd;
};

KILN_FUNCTION float row_add_square(float sum, float x, float mean)
{
    float deviation = kiln_sub(x, mean);
    return kiln_fma(deviation, deviation, sum);
}

KILN_FUNCTION float row_mean(float sum, kiln_i64 width)
{
    return kiln_div(sum, (float)width);
}

KILN_FUNCTION float row_rstd(float squares, kiln_i64 width, float eps)
{
    return kiln_div(1.0F, kiln_sqrt(kiln_add(row_mean(squares, width), eps)));
}

KILN_FUNCTION float row_normalize(float x, struct row_stats stats)
{
    return kiln_mul(kiln_sub(x, stats.mean), stats.rstd);
}

#endif
