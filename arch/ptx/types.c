#include "arch/ptx/types.h"

#include "client/base/base.h"

static const struct ptx_type types[] = {
    {"pred", 1, PTX_PREDICATE}, {"b8", 8, PTX_BITS},        {"b16", 16, PTX_BITS},
    {"b32", 32, PTX_BITS},      {"b64", 64, PTX_BITS},      {"b128", 128, PTX_BITS},
    {"u8", 8, PTX_INTEGER},     {"u16", 16, PTX_INTEGER},   {"u32", 32, PTX_INTEGER},
    {"u64", 64, PTX_INTEGER},   {"s8", 8, PTX_INTEGER},     {"s16", 16, PTX_INTEGER},
    {"s32", 32, PTX_INTEGER},   {"s64", 64, PTX_INTEGER},   {"u16x2", 32, PTX_INTEGER},
    {"s16x2", 32, PTX_INTEGER}, {"f32", 32, PTX_FLOAT},     {"f64", 64, PTX_FLOAT},
    {"f16", 16, PTX_OTHER},     {"bf16", 16, PTX_OTHER},    {"f16x2", 32, PTX_OTHER},
    {"bf16x2", 32, PTX_OTHER},  {"f32x2", 64, PTX_OTHER},   {"tf32", 32, PTX_OTHER},
    {"e4m3x2", 16, PTX_OTHER},  {"e5m2x2", 16, PTX_OTHER},  {"e2m3x2", 16, PTX_OTHER},
    {"e3m2x2", 16, PTX_OTHER},  {"ue8m0x2", 16, PTX_OTHER}, {"e2m1x2", 8, PTX_OTHER},
};

const struct ptx_type *ptx_type_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (text_equals(types[i].name, name))
            return &types[i];
    }
    return NULL;
}
