/*
 * Catches code that was written for 32-lane warps but is given 64, or the other way round.
 *
 * Whether a call assumes the wrong width is known only after optimisation, since masks and widths
 * pass through variables, and branches may be dead. So such a call leaves a record in the code
 * object. daemon/backend/hiprtc/worker/warp_widths.c turns the record into an error with the
 * caller's file and line.
 */
#ifndef KILN_COMPAT_WARP_WIDTHS_H
#define KILN_COMPAT_WARP_WIDTHS_H

#include <kiln/compat/lanes.h>

/* The message for the few checks that need no optimiser. */
#define KILN_MIXED_WIDTHS                                                                     \
    "two warp widths: this code counts on 32 lanes, but this GPU has 64 in the hip dialect. " \
    "Compile with --dialect cuda for 32-lane warps"

/* The assembly that writes one record. Its operands are those of KILN_RECORD_OPERANDS. */
#define KILN_RECORD                                         \
    ".Lkiln_record%=: .pushsection .kiln.warp_widths\n"     \
    ".quad .Lkiln_record%=, %c[file], %c[line], %c[kind]\n" \
    ".popsection"
#define KILN_RECORD_OPERANDS(caller, record)                                 \
    [file] "i"((const __attribute__((address_space(4))) char *)caller.file), \
        [line] "i"(caller.line), [kind] "i"(int(record))

namespace kiln_cuda
{

/* As a default argument, a Caller holds the file and line of the call. */
struct Caller {
    const char *file;
    unsigned line;

    KILN_INLINE explicit Caller(const char *file = __builtin_FILE(),
                                unsigned line = __builtin_LINE())
        : file(file), line(line)
    {
    }
};

/*
 * The kinds of record. The daemon's worker reads them by number, so the order must match its own.
 */
enum class Record {
    needs_64_lanes,
    mask_of_32_bits,
    mask_of_lower_lanes,
    reads_lanes_16_to_31,
    reads_lower_lanes,
    reads_upper_lanes
};

/*
 * Leaves a record if `mixes_widths`, which must fold to a constant. A file that builds kernels for
 * both widths is allowed to compile with such a call in it, so the call also traps at run time, in
 * the lanes from `first_stopped` on.
 */
template <Record record>
KILN_INLINE void refuse_if(bool mixes_widths, Caller caller, unsigned first_stopped = 0)
{
#ifdef __OPTIMIZE__
    if (mixes_widths) {
        asm volatile(KILN_RECORD : : KILN_RECORD_OPERANDS(caller, record));
        if (lane() >= first_stopped)
            __builtin_trap();
    }
#endif
}

/* Tells whether the optimiser can prove that only the first 32 lanes of a wave reach this point. */
KILN_INLINE bool only_lower_lanes_run()
{
    return is_certain(__builtin_amdgcn_workitem_id_x() % 64 < 32) || is_certain(lane() < 32);
}

/* Refuses a mask that was written for a whole warp of 32 lanes, while a warp has 64. */
template <class Mask> KILN_INLINE void check_mask(Mask mask, Caller caller)
{
    if (warp_size == 32)
        return;
    refuse_if<Record::mask_of_32_bits>(sizeof(Mask) < 8, caller);
    refuse_if<Record::mask_of_lower_lanes>(
        is_certain(mask == 0xffffffff) && !only_lower_lanes_run(), caller, 32);
}

/*
 * Returns the warp size, for a function that spans the whole warp. Without the optimiser no records
 * are made, so the mask's type is checked here instead.
 */
template <class Mask> KILN_INLINE constexpr int whole_warp()
{
#ifndef __OPTIMIZE__
    static_assert(warp_size == 32 || sizeof(Mask) == 8, KILN_MIXED_WIDTHS);
#endif
    return warp_size;
}

/* Checks a mask and returns its lanes, for a function that spans the whole warp. */
template <class Mask> KILN_INLINE Lanes members(Mask mask, Caller caller)
{
    if (whole_warp<Mask>() == 64) {
        check_mask(mask, caller);
        /* As in HIP, a mask that leaves out the calling lane stops the kernel. */
        if (Lanes(mask) != Lanes(-1) && !(Lanes(mask) >> lane() & 1))
            __builtin_trap();
    }
    return Lanes(mask);
}

/*
 * Checks a shuffle's width and returns it. `distance` is the operand of a shuffle down or xor,
 * which reductions use, and 0 for the other shuffles.
 */
template <class Mask>
KILN_INLINE unsigned checked_width(Mask mask, int width, unsigned distance, Caller caller)
{
#ifdef KILN_DIALECT_CUDA
    refuse_if<Record::needs_64_lanes>(is_certain(width == 64) || is_certain(distance == 32),
                                      caller);
#else
    if (is_certain(width > 32))
        check_mask(mask, caller);
#endif
    return width;
}

/*
 * Tells whether KILN_CHECK_CUT_BALLOTS is defined. The body is in <kiln/before_source.h>, so that
 * one precompiled header serves both cases.
 */
KILN_INLINE bool checks_cut_ballots();

/*
 * Returns a ballot to the source, and records which halves of it the source reads. The optimiser
 * keeps a half's record only if that half is read, and a record costs no instruction.
 *
 * A source that reads only the lower half is compiled again, with a record for lanes 16 to 31. That
 * tells a source that assumes 32 lanes from one that wants only the first few.
 */
KILN_INLINE Lanes checked_ballot(bool predicate, Caller caller)
{
    unsigned long long lanes = ballot(predicate);
#if defined(__OPTIMIZE__) && !defined(KILN_DIALECT_CUDA)
    if (warp_size == 64 && !only_lower_lanes_run()) {
        unsigned lower = lanes, upper = lanes >> 32;
        asm(KILN_RECORD : "+s"(upper) : KILN_RECORD_OPERANDS(caller, Record::reads_upper_lanes));
        if (checks_cut_ballots()) {
            asm(KILN_RECORD
                : "+s"(lower)
                : KILN_RECORD_OPERANDS(caller, Record::reads_lanes_16_to_31));
            lower = (lower & 0xffff0000) | (lanes & 0xffff);
        } else {
            asm(KILN_RECORD
                : "+s"(lower)
                : KILN_RECORD_OPERANDS(caller, Record::reads_lower_lanes));
        }
        lanes = (unsigned long long)upper << 32 | lower;
    }
#endif
    return Lanes(lanes);
}

} // namespace kiln_cuda

#undef KILN_RECORD
#undef KILN_RECORD_OPERANDS

#endif
