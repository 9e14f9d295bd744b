/* Modulation is the scale and shift that a diffusion model's layer applies after a norm. */
#ifndef KILN_TEMPLATES_MODULATION_H
#define KILN_TEMPLATES_MODULATION_H

#include "promotion.h"
#include "view.h"

struct modulation {
    struct view scale;
    struct view shift;
    struct view y;
};

struct modulation_types {
    int norm;   /* The norm's result is rounded to this type. */
    int factor; /* The type of scale and shift. */
};

/* Writes y = normalized * (1 + scale) + shift, with each step rounded to its promoted type. */
KILN_FUNCTION void modulation_write_mixed(struct modulation modulation,
                                          struct modulation_types types, struct position at,
                                          kiln_i64 column, float normalized)
{
    const int y_type = promoted_type(types.norm, types.factor);
    float norm = kiln_round_to(types.norm, normalized);
    float scale = view_read(modulation.scale, types.factor, at, column);
    float factor = kiln_round_to(types.factor, kiln_add(1.0F, scale));
    float shift = view_read(modulation.shift, types.factor, at, column);
    view_write(modulation.y, y_type, at, column, rounded_mul_add(y_type, norm, factor, shift));
}

/* Does the same for a user's family whose tensors all have one type. */
KILN_FUNCTION void modulation_write(struct modulation modulation, kiln_i64 type, struct position at,
                                    kiln_i64 column, float normalized)
{
    const struct modulation_types types = {(int)type, (int)type};
    modulation_write_mixed(modulation, types, at, column, normalized);
}

#endif
