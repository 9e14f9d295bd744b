/*
 * A norm that holds each row in the registers of LANES threads, and so reads it only once. Include
 * it after family.h.
 *
 * The manifest defines DTYPE, WIDTH, LANES and THREADS. A row takes either the whole thread block,
 * or a part of a wave, in which case a thread block handles many rows.
 *
 * If the output may be wider than DTYPE, the manifest also defines Y_BYTES, the size of its
 * elements. A run of any tensor has as many elements as fill 16 bytes of the output. A narrower
 * input is then read 8 bytes at a time, so that neither a wave's loads nor its stores leave gaps.
 *
 * A family's wide kernel moves 16 bytes at a time. If the manifest sets UNALIGNED, it can do so at
 * any address. Otherwise a narrow kernel handles the rows that are not aligned.
 */
#ifndef KILN_TEMPLATES_ROW_TUNED_H
#define KILN_TEMPLATES_ROW_TUNED_H

#include <kiln/device.h>

#include "promotion_static.h"
#include "row.h"
#include "view.h"

typedef KILN_TYPE(DTYPE) element;

#if !defined(Y_BYTES)
#define Y_BYTES sizeof(element)
#endif

constexpr int RUN = ROW_RUN_BYTES / Y_BYTES;
constexpr int HELD = (WIDTH - 1) / (RUN * LANES) + 1;

template <typename Element> using typed_run = kiln_vector<Element, RUN>;
typedef typed_run<element> run;

static_assert(HELD <= ROW_MAX_HELD, "not the reference's order");
static_assert(LANES <= KILN_WAVE_SIZE || LANES == THREADS, "a row is in one wave or is the block");

/* This thread's part of a row. Elements beyond the row's end load as zero. */
template <typename Element> struct typed_share {
    typed_run<Element> runs[HELD];
};
typedef typed_share<element> share;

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
    return (held * LANES + (kiln_thread() & (LANES - 1))) * RUN;
}

/*
 * Returns how many elements of a run lie within the row, or at most 0 if none do. Only a thread's
 * last run can be short.
 */
KILN_FUNCTION int run_valid(int held)
{
    if ((held + 1) * LANES * RUN <= WIDTH)
        return RUN;
    if (WIDTH % RUN == 0)
        return run_column(held) < WIDTH ? RUN : 0;
    return WIDTH - run_column(held);
}

/* Chooses a load's cache hint: weights and factors are SHARED by all rows, and inputs read ONCE. */
enum reuse { SHARED, ONCE };

template <reuse Reuse, typename Element>
KILN_FUNCTION typed_run<Element> run_load(const Element *from)
{
    if constexpr (UNALIGNED)
        return kiln_load_unaligned<Element, RUN>(from);
    else if constexpr (Reuse == ONCE)
        return kiln_load_once<Element, RUN>(from);
    else
        return kiln_load<Element, RUN>(from);
}

template <typename Element> KILN_FUNCTION void run_store(Element *to, typed_run<Element> values)
{
    if constexpr (UNALIGNED)
        kiln_store_unaligned(to, values);
    else
        kiln_store_once(to, values);
}

template <bool Wide, reuse Reuse = SHARED, typename Element>
KILN_FUNCTION typed_share<Element> share_load(const Element *row)
{
    typed_share<Element> loaded = {};
    KILN_UNROLL
    for (int held = 0; held < HELD; held++) {
        const Element *from = row + run_column(held);
        if (Wide && run_valid(held) >= RUN)
            loaded.runs[held] = run_load<Reuse>(from);
        else if (run_valid(held) > 0)
            loaded.runs[held] = kiln_load_some<Element, RUN>(from, run_valid(held));
    }
    return loaded;
}

template <bool Wide, typename Element>
KILN_FUNCTION void share_store(Element *row, const typed_share<Element> &values)
{
    KILN_UNROLL
    for (int held = 0; held < HELD; held++) {
        if (Wide && run_valid(held) >= RUN)
            run_store(row + run_column(held), values.runs[held]);
        else if (run_valid(held) > 0)
            kiln_store_some(row + run_column(held), values.runs[held], run_valid(held));
    }
}

/* Builds a share in which element i of run `held` is value(held, i), rounded to Element. */
template <typename Element = element, typename Value>
KILN_FUNCTION typed_share<Element> share_of(Value value)
{
    typed_share<Element> result;
    KILN_UNROLL
    for (int held = 0; held < HELD; held++) {
        float values[RUN];
        KILN_UNROLL
        for (int i = 0; i < RUN; i++)
            values[i] = value(held, i);
        result.runs[held] = kiln_pack<Element>(values);
    }
    return result;
}

template <typename Element> KILN_FUNCTION typed_share<Element> share_of_ones()
{
    return share_of<Element>([](int, int) { return 1.0F; });
}

/* Returns a * b + c, with each step rounded to its promoted type. */
template <typename A, typename B, typename C>
KILN_FUNCTION auto share_mul_add(const typed_share<A> &a, const typed_share<B> &b,
                                 const typed_share<C> &c)
{
    typed_share<promoted<promoted<A, B>, C>> result;
    KILN_UNROLL
    for (int held = 0; held < HELD; held++)
        result.runs[held] = vector_mul_add(a.runs[held], b.runs[held], c.runs[held]);
    return result;
}

/* Returns normalized * (1 + scale) + shift, with each step rounded to its promoted type. */
template <typename Norm, typename Factor>
KILN_FUNCTION auto share_modulate(const typed_share<Norm> &normalized, typed_share<Factor> scale,
                                  const typed_share<Factor> &shift)
{
    const typed_share<Factor> ones = share_of_ones<Factor>();
    KILN_UNROLL
    for (int held = 0; held < HELD; held++)
        scale.runs[held] = kiln_add(ones.runs[held], scale.runs[held]);
    return share_mul_add(normalized, scale, shift);
}

struct unfused_plus {
    KILN_METHOD float operator()(float a, float b) const { return kiln_add(a, b); }
};

/* Sums the whole row with sum = add(sum, x), in the order that row.h describes. */
template <typename Input, typename Add>
KILN_FUNCTION float share_sum(const typed_share<Input> &x, Add add)
{
    float sum = 0.0F;
    KILN_UNROLL
    for (int held = 0; held < HELD; held++) {
        KILN_UNROLL
        for (int i = 0; i < RUN; i++)
            sum = i < run_valid(held) ? add(sum, x.runs[held][i]) : sum;
    }
    return kiln_block_reduce<LANES>(sum, unfused_plus());
}

template <typename Input>
KILN_FUNCTION row_stats share_stats(const typed_share<Input> &x, float eps)
{
    float mean = 0.0F;
    if (ROW_CENTRED)
        mean = row_mean(share_sum(x, unfused_plus()), WIDTH);
    const float squares =
        share_sum(x, [=](float sum, float value) { return row_add_square(sum, value, mean); });
    return {mean, row_rstd(squares, WIDTH, eps)};
}

/* Returns (x - mean) * rstd, rounded once. */
template <typename Result = element> KILN_FUNCTION auto share_normalize(const share &x, float eps)
{
    const row_stats stats = share_stats(x, eps);
    return share_of<Result>([&](int held, int i) { return row_normalize(x.runs[held][i], stats); });
}

/* Returns (x - mean) * rstd * weight, rounded once. */
template <typename Result, typename Input, typename Weight>
KILN_FUNCTION auto share_weigh(const typed_share<Input> &x, row_stats stats,
                               const typed_share<Weight> &weight)
{
    return share_of<Result>([&](int held, int i) {
        return kiln_mul(row_normalize(x.runs[held][i], stats), weight.runs[held][i]);
    });
}

#endif
