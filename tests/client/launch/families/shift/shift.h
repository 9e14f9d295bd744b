#include <kiln/eager.h>

struct shift {
    float *y;
    const float *x;
    kiln_i64 count;
    float amount;
};

#define SHIFT(name)                              \
    KILN_EAGER(name, struct shift, args)         \
    {                                            \
        KILN_FOR (i, args.count)                 \
            args.y[i] = args.x[i] + args.amount; \
    }
