/*
 * A norm that holds each row in the registers of LANES threads, and so reads it only once. Include
 * it after family.h.
 *
 * The manifest defines DTYPE, WIDTH, LANES and THREADS. A row takes either the whole thread block,
 * or a part of a wave, in which case a thread block handles many rows.
 *
 * A family's wide kernel moves 16 bytes at a time. If the manifest sets UNALIGNED, it can do so at
 * any address. Otherwise a narrow kernel handles the rows that are not aligned.
 *
 * In the formulas below, R rounds to the element type.
 */
#ifndef KILN_TEMPLATES_ROW_TUNED_H
#define KILN_TEMPLATES_ROW_TUNED_H

#include <kiln/device.h>

#include "row.h"
#include "view.h"

typedef KILN_TYPE(DTYPE) element;
typedef kiln_vector<element> run;

constexpr int HELD = (WIDTH - 1) / (run::count * LANES) + 1;

static_assert(sizeof(run) == ROW_RUN_BYTES && HELD <= ROW_MAX_HELD, "not the reference's order");
static_assert(LANES <= KILN_WAVE_SIZE || LANES == THREADS, "a row is in one wave or is the block");

/* This thread's part of a row. Elements beyond the row's end load as zero. */
struct share {
    run runs[HELD];
};

/*
 * The row that this thread works on. A thread past the last row reads that row again, so that it
 * can take part in the shuffles, but stores nothing.
 */
struct place {
    kiln_u32 row;
    bool stores;
};

KILN_FUNCTION place place_in(kiln_u32 rows)
{
    const kiln_u32 row =
        kiln_block_x() * (THREADS / LANES) + (LANES < THREADS ? kiln_thread() / LANES : 0);
    return {kiln_min(row, rows - 1), LANES == THREADS || row < rows};
}

KILN_FUNCTION int run_column(int held)
{
    return (held * LANES + (kiln_thread() & (LANES - 1))) * run::count;
}

/*
 * Returns how many elements of a run lie within the row, or at most 0 if none do. Only a thread's
 * last run can be short.
 */
KILN_FUNCTION int run_valid(int held)
{
    if ((held + 1) * LANES * run::count <= WIDTH)
        return run::count;
    if (WIDTH % run::count == 0)
        return run_column(held) < WIDTH ? run::count : 0;
    return WIDTH - run_column(held);
}

/* Chooses a load's cache hint: weights and factors are SHARED by all rows, and inputs read ONCE. */
enum reuse { SHARED, ONCE };

template <reuse Reuse> KILN_FUNCTION run run_load(const element *from)
{
    if constexpr (UNALIGNED)
        return kiln_load_unaligned(from);
    else
        return Reuse == ONCE ? kiln_load_once(from) : kiln_load(from);
}

KILN_FUNCTION void run_store(element *to, run values)
{
    if constexpr (UNALIGNED)
        kiln_store_unaligned(to, values);
    else
        kiln_store_once(to, values);
}

template <bool Wide, reuse Reuse = SHARED> KILN_FUNCTION share share_load(const element *row)
{
    share loaded = {};
    KILN_UNROLL
    for (int held = 0; held < HELD; held++) {
        const element *from = row + run_column(held);
        if (Wide && run_valid(held) >= run::count)
            loaded.runs[held] = run_load<Reuse>(from);
        else if (run_valid(held) > 0)
            loaded.runs[held] = kiln_load_some(from, run_valid(held));
    }
    return loaded;
}

template <bool Wide> KILN_FUNCTION void share_store(element *row, const share &values)
{
    KILN_UNROLL
    for (int held = 0; held < HELD; held++) {
        if (Wide && run_valid(held) >= run::count)
            run_store(row + run_column(held), values.runs[held]);
        else if (run_valid(held) > 0)
            kiln_store_some(row + run_column(held), values.runs[held], run_valid(held));
    }
}

/* Builds a share in which element i of run `held` is R(value(held, i)). */
template <typename Value> KILN_FUNCTION share share_of(Value value)
{
    share result;
    KILN_UNROLL
    for (int held = 0; held < HELD; held++) {
        float values[run::count];
        KILN_UNROLL
        for (int i = 0; i < run::count; i++)
            values[i] = value(held, i);
        result.runs[held] = kiln_pack<element>(values);
    }
    return result;
}

/* Returns R(R(a * b) + c). */
KILN_FUNCTION share share_mul_add(share a, const share &b, const share &c)
{
    KILN_UNROLL
    for (int held = 0; held < HELD; held++)
        a.runs[held] = kiln_add(kiln_mul(a.runs[held], b.runs[held]), c.runs[held]);
    return a;
}

/* Returns R(R(normalized * R(1 + scale)) + shift). */
KILN_FUNCTION share share_modulate(const share &normalized, share scale, const share &shift)
{
    const share ones = share_of([](int, int) { return 1.0F; });
    KILN_UNROLL
    for (int held = 0; held < HELD; held++)
        scale.runs[held] = kiln_add(ones.runs[held], scale.runs[held]);
    return share_mul_add(normalized, scale, shift);
}

struct unfused_plus {
    KILN_METHOD float operator()(float a, float b) const { return kiln_add(a, b); }
};

/* Sums the whole row with sum = add(sum, x), in the order that row.h describes. */
template <typename Add> KILN_FUNCTION float share_sum(const share &x, Add add)
{
    float sum = 0.0F;
    KILN_UNROLL
    for (int held = 0; held < HELD; held++) {
        KILN_UNROLL
        for (int i = 0; i < run::count; i++)
            sum = i < run_valid(held) ? add(sum, x.runs[held][i]) : sum;
    }
    return kiln_block_reduce<LANES>(sum, unfused_plus());
}

KILN_FUNCTION row_stats share_stats(const share &x, float eps)
{
    float mean = 0.0F;
    if (ROW_CENTRED)
        mean = row_mean(share_sum(x, unfused_plus()), WIDTH);
    const float squares =
        share_sum(x, [=](float sum, float value) { return row_add_square(sum, value, mean); });
    return {mean, row_rstd(squares, WIDTH, eps)};
}

/* Returns R((x - mean) * rstd). */
KILN_FUNCTION share share_normalize(const share &x, float eps)
{
    const row_stats stats = share_stats(x, eps);
    return share_of([&](int held, int i) { return row_normalize(x.runs[held][i], stats); });
}

#endif
