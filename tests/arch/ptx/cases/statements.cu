// The ways in which sources write a statement, and the scopes and branches inside one.
#include "../../shims/values/probe.cuh"

#define OUTPUTS(x, y) "=r"(x), "+r"(y)
#define TWICE(statement) \
    statement;           \
    statement
#define QUOTE(...) #__VA_ARGS__
#define MINUS_ONE -1
#define ADD(qualifier, x, ...) asm qualifier("add.u32 %0, %0, %1;" : "+r"(x) : __VA_ARGS__)

enum Colour : unsigned { red = 5 };

template <class Word, int step> struct Counter {
    Word values[2];
    INLINE void advance(int which)
    {
        if constexpr (sizeof(Word) == 8)
            asm("add.u64 %0, %0, %1;" : "+l"(values[which]) : "n"(step * 2));
        else
            asm("add.u32 %0, %0, %1;" : "+r"(values[which]) : "n"(step > 0 ? step : -step));
    }
};

static INLINE void spellings(Probe &p)
{
    unsigned x = p.word(), y = p.word();
    __asm__("add.u32 %0, %0, 1;" : "+r"(x));
    __asm("add.u32 %0, %0, 2;" : "+r"(x));
    __asm__ __volatile__("add.u32 %0, %0, 4;" : "+r"(x) : : "memory");
    __asm volatile("add.u32 %0, %0, 8;" : "+r"(x));
    if (y & 1)
        asm volatile("xor.b32 %0, %0, %1;" : "+r"(x) : "r"(y));
    else
        asm("not.b32 %0, %0;" : "+r"(x));
    asm(R"ptx({
        .reg.u32 t; // A comment; with a semicolon.
        mul.lo /* and one in the middle */ .u32 t, %0, 3;
        add.u32 %0, t, %laneid;
    })ptx"
        : "+r"(x));
    // clang-format off
    asm(QUOTE(sub.u32 %0, %0, %1;) : "+r"(x) : "r"(int(y >> 1)-MINUS_ONE));
    // clang-format on
    asm volatile("mov.u32 %0, %1;"
#ifdef MINUS_ONE
                 "shl.b32 %1, %1, 3;"
#endif
                 : OUTPUTS(x, y));
    TWICE(asm volatile("add.u32 %0, %0, %1;" : "+r"(x) : "r"(y)));
    ADD(, x, "r"(red));
    ADD(volatile, x, "r"(unsigned(')') + unsigned(sizeof(":,\"(")) + 1'000));
    asm volatile(".pragma \"nounroll\";");
    asm volatile("// Only a comment." : "+r"(x), "+r"(y) : "r"(p.thread) : "memory");
    p.note(x);
    p.note(y);
}

static INLINE void operands(Probe &p)
{
    unsigned words[3] = {p.word(), p.word(), p.word()};
    int next = 0; // nvcc evaluates an operand with + twice.
    auto count = [&] { return next++; };
    asm("add.u32 %0, %0, %1;" : "+r"(words[count()]) : "r"(words[2]));
    p.note(words[0] + next);

    // A result is stored only when the whole statement has run.
    asm("mov.u32 %0, 7; add.u32 %1, %2, %0;" : "=r"(words[0]), "=r"(words[1]) : "r"(words[0]));
    p.note(words[1]);

    volatile unsigned shaky = p.word();
    asm("shr.u32 %0, %0, 4;" : "+r"(shaky));
    unsigned volatile(&same) = shaky;
    p.note(same);

    float real = p.real();
    asm("xor.b32 %0, %0, 0x80000000;" : "+r"(reinterpret_cast<unsigned &>(real)));
    asm volatile("" : "+f"(real));
    p.note(real);

    unsigned *pointer = words;
    asm("add.u64 %0, %1, 8;" : "=l"(pointer) : "l"(words));
    p.note(int(pointer - words));

    Counter<unsigned, -3> narrow = {{p.word(), 1}};
    Counter<unsigned long long, -3> wide = {{p.wide_word(), 1}};
    [&](auto &...counters) { (counters.advance(0), ...); }(narrow, wide);
    p.note(narrow.values[0]);
    p.note(wide.values[0]);
}

static INLINE void scopes(Probe &p)
{
    unsigned x = p.word(), y;
    asm("{ .reg .u32 t, %%u;\n"
        "  mov.u32 t, %1; mov.u32 %%u, %1+5;\n"
        "  { .reg .u32 t; mov.u32 t, 9; mul.lo.u32 %%u, %%u, t; }\n"
        "  { .reg .u64 t; mul.wide.u32 t, %%u, %%u; mov.b64 {_, %%u}, t; }\n"
        "  xor.b32 %0, t, %%u; }"
        : "=r"(y)
        : "r"(x));
    p.note(y);

    // Each block has a label of the same name, and the lanes go different ways.
    asm("{ .reg .pred odd%=; .reg .u32 bit, left;\n"
        "  mov.u32 %0, 0; and.b32 left, %1, 15;\n"
        "$again: setp.eq.u32 odd%=, left, 0; @odd%= bra done;\n"
        "  and.b32 bit, left, 1; setp.ne.u32 odd%=, bit, 0;\n"
        "  { @!odd%= bra done; add.u32 %0, %0, left; done: }\n"
        "  { @odd%= bra done; shl.b32 %0, %0, 1; done: }\n"
        "  sub.u32 left, left, 1; bra $again;\n"
        "done: }"
        : "=&r"(y)
        : "r"(p.random()));
    p.note(y);
}

static INLINE void exercise(Probe &p)
{
    spellings(p);
    operands(p);
    scopes(p);
}
