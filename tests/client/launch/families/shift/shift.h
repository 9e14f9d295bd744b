#include <kiln/eager.h>

/* A block follows an object's bytes, so each edition must have its own. */
#ifdef EDITION
__attribute__((device, used)) int edition[] = {EDITION, EXACT};
#endif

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
