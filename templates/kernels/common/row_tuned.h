/* A row held in the registers of LANES threads, so that it is read once. Include it after family.h.
 *
 * The manifest defines DTYPE, WIDTH, LANES and THREADS. A row takes either a part of a wave, and
 * then a block has many rows, or the whole block.
 *
 * A wide kernel moves 16 bytes at a time. If the manifest sets UNALIGNED it can do so at any
 * address; otherwise a narrow kernel is there for rows that are not aligned. */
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

/* Where this thread works. Threads past the last row read it again, to take part in the shuffles.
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

/* How many of a run's elements are in the row, if any. Only the last run can fall short. */
KILN_FUNCTION int run_valid(int held)
{
    if ((held + 1) * LANES * run::count <= WIDTH)
        return run::count;
    if (WIDTH % run::count == 0)
        return run_column(held) < WIDTH ? run::count : 0;
    return WIDTH - run_column(held);
}

/* Every row reads the same weights and factors, and its own tokens once. */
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

/* The share of value(held, i), rounded, for element i of each run. */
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

/* R(R(a * b) + c) */
KILN_FUNCTION share share_mul_add(share a, const share &b, const share &c)
{
    KILN_UNROLL
    for (int held = 0; held < HELD; held++)
        a.runs[held] = kiln_add(kiln_mul(a.runs[held], b.runs[held]), c.runs[held]);
    return a;
}

/* R(R(normalized * R(1 + scale)) + shift) */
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

/* Folds the whole row with sum = add(sum, x), in the order of row.h. */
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

/* R((x - mean) * rstd) */
KILN_FUNCTION share share_normalize(const share &x, float eps)
{
    const row_stats stats = share_stats(x, eps);
    return share_of([&](int held, int i) { return row_normalize(x.runs[held][i], stats); });
}

#endif
