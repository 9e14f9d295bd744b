/* Modulation is the scale and shift that a diffusion model's layer applies after a norm. */
#ifndef KILN_TEMPLATES_MODULATION_H
#define KILN_TEMPLATES_MODULATION_H

#include "view.h"

struct modulation {
    struct view scale;
    struct view shift;
    struct view y;
};

/* Writes y = R(R(R(normalized) * R(1 + scale)) + shift), where R rounds to `type`. */
KILN_FUNCTION void modulation_write(struct modulation modulation, kiln_i64 type, struct position at,
                                    kiln_i64 column, float normalized)
{
    float factor =
        kiln_round_to(type, kiln_add(1.0F, view_read(modulation.scale, type, at, column)));
    float scaled = kiln_round_to(type, kiln_mul(kiln_round_to(type, normalized), factor));
    float shift = view_read(modulation.shift, type, at, column);
    view_write(modulation.y, type, at, column, kiln_add(scaled, shift));
}

#endif
