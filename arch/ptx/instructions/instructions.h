/*
 * The PTX that Kiln translates, as tables. A row is one form of an instruction, and the first row
 * that fits is used. An instruction that fits no row is refused.
 *
 *     {"add [rn|rz|rm|rp] [ftz] [sat] Type=f32", "=Type d, Type a, Type b", "d = add<Form>(a, b)"},
 *
 * `syntax` is the opcode, and then one word for each place where a qualifier can stand. Each of an
 * instruction's qualifiers takes the first free place that lists it. The types must come in the
 * row's order, and the others may come in any.
 *
 *     rn|rz          One of these must be there.
 *     [rn|rz]        One of these may be there.
 *     (ca|L2::64B)   One of these may be there, and has no bearing on the result.
 *     Type=f32|f64   One of these types must be there. The other two columns call it `Type`.
 *
 * `operands` has one item for each operand, in PTX's order.
 *
 *     u32 a          A source: a register, a constant or a special register. A `pred` may be `!p`.
 *     =u32 d         A result, which may be `_`. It starts as zero.
 *     =u32 d|p       A result that may be followed by `|` and a second one, which is a `pred`.
 *     f32 c[4]       A vector in braces. A vector of one element needs no braces.
 *     f32 c[]        A vector whose length a qualifier gives, such as .v4 or .x2, or else is 1.
 *     [a]            An address, which becomes a `u64` with its offset added.
 *     u64 policy?    A last source that may be left out. It is then zero.
 *
 * A register may be wider than its operand's type. A source is then cut, and a result is extended
 * by its sign if the type is signed, or else by zeros.
 *
 * `meaning` is C++ in the namespace kiln_ptx. It sees each operand as a variable of its own, so a
 * result never aliases a source. It also sees `Form`, which holds the qualifiers that are neither
 * types nor in parentheses (see <kiln/ptx/form.h>), and the flag `carry`. An operand with the
 * constraint "n" is a constant to the optimiser, but not to the language.
 *
 * Two rules need no column. An instruction with .approx or .full counts as approximate. `addc`,
 * `subc` and `madc` must follow an instruction with .cc in the same statement.
 */
#pragma once

#include <stddef.h>

struct ptx_row {
    const char *syntax;
    const char *operands;
    const char *meaning;
};

struct ptx_table {
    const char *header; /* The shim that declares what the meanings call, such as "kiln/ptx/x.h". */
    const struct ptx_row *rows;
    size_t count;
};

/* Each table is a file in this folder. A NULL ends the list. */
extern const struct ptx_table *const ptx_tables[];
