/*
 * Arithmetic on tensors of different types, by PyTorch's rule: an operation on two of the same type
 * rounds to that type, and any other mix of f32, f16 and bf16 gives f32.
 */
#ifndef KILN_TEMPLATES_PROMOTION_H
#define KILN_TEMPLATES_PROMOTION_H

#include <kiln/eager.h>

KILN_FUNCTION int promoted_type(int a, int b)
{
    return a == b ? a : KILN_TYPE_F32;
}

/* Returns R(a * b) + c, where R rounds to `product_type`. The caller rounds the sum. */
KILN_FUNCTION float rounded_mul_add(int product_type, float a, float b, float c)
{
    return kiln_add(kiln_round_to(product_type, kiln_mul(a, b)), c);
}

#endif
