/*
 * Operators that nvcc accepts and clang refuses. daemon/backend/hiprtc/repairs.c turns `a % b` into
 * `a % KILN_LENIENT(%) % b`, which groups as the original did and so finds both operands.
 *
 * The operator may stand in a template or a macro, so wherever clang accepts it, it keeps its
 * meaning. Otherwise a pointer to void counts bytes, and a declared operator that needs no
 * user-defined conversion wins over the built-in ones, which all need one.
 */
#ifndef KILN_COMPAT_LENIENT_OPERATORS_H
#define KILN_COMPAT_LENIENT_OPERATORS_H

#define KILN_OPERATION __attribute__((host, device, always_inline)) inline
#define KILN_FORWARD(name) static_cast<decltype(name) &&>(name)
#define KILN_RETURNS(...)   \
    ->decltype(__VA_ARGS__) \
    {                       \
        return __VA_ARGS__; \
    }

/* The ways to apply an operator are lambdas, so that names are looked up where it stands. The last
 * is the first again, but gives clang's own error if there is no other way. */
#define KILN_LENIENT(sign)                                                                \
    ::kiln_lenient::make_ways(                                                            \
        KILN_WAY KILN_RETURNS(KILN_FORWARD(kiln_a) sign KILN_FORWARD(kiln_b)),            \
        KILN_WAY KILN_RETURNS(operator sign(KILN_FORWARD(kiln_a), KILN_FORWARD(kiln_b))), \
        KILN_WAY KILN_RETURNS(KILN_FORWARD(kiln_a).operator sign(KILN_FORWARD(kiln_b))),  \
        KILN_WAY { return KILN_FORWARD(kiln_a) sign KILN_FORWARD(kiln_b); })
#define KILN_WAY [](auto &&kiln_a, auto &&kiln_b)

/* `a += b` becomes `a += KILN_STEP += b`, which groups from the right. */
#define KILN_STEP ::kiln_lenient::BeforeStep()

namespace kiln_lenient
{

template <class Plain, class Function, class Member, class Refused> struct Ways {
    Plain plain;
    Function function;
    Member member;
    Refused refused;
};

template <class... Lambdas> KILN_OPERATION constexpr Ways<Lambdas...> make_ways(Lambdas... lambdas)
{
    return {lambdas...};
}

/* Stands for an operand, but has used up the one user-defined conversion that a call allows. */
template <class Operand> struct Unconverted {
    __attribute__((host, device)) operator Operand() const;
};

template <class Value> KILN_OPERATION Value &&as_bytes(Value &&value)
{
    return KILN_FORWARD(value);
}
KILN_OPERATION char *as_bytes(void *pointer)
{
    return (char *)pointer;
}
KILN_OPERATION const char *as_bytes(const void *pointer)
{
    return (const char *)pointer;
}

/* Undoes as_bytes() for a result. */
template <class Value> KILN_OPERATION Value as_void(Value value)
{
    return value;
}
KILN_OPERATION void *as_void(char *pointer)
{
    return pointer;
}
KILN_OPERATION const void *as_void(const char *pointer)
{
    return pointer;
}

/* Of the overloads of apply() that fit, the one of the highest rank is chosen. */
template <int rank> struct Rank : Rank<rank - 1> {
};
template <> struct Rank<0> {
};

#define KILN_OPERANDS KILN_FORWARD(a), KILN_FORWARD(b)
/* Defines the overload that gives `result`, if both that and `trial` are valid. */
#define KILN_APPLY(rank, trial, result)                                                \
    template <class Choice, class Left, class Right>                                   \
    KILN_OPERATION constexpr auto apply(Rank<rank>, Choice &ways, Left &&a, Right &&b) \
        KILN_RETURNS(void(trial), result)

#define KILN_FUNCTION_FITS sizeof(ways.function(Unconverted<Left &&>(), Unconverted<Right &&>()), 0)
#define KILN_MEMBER_FITS sizeof(ways.member(KILN_FORWARD(a), Unconverted<Right &&>()), 0)

KILN_APPLY(5, 0, ways.plain(KILN_OPERANDS));
KILN_APPLY(4, 0, as_void(ways.plain(as_bytes(KILN_FORWARD(a)), as_bytes(KILN_FORWARD(b)))));
KILN_APPLY(2, KILN_FUNCTION_FITS, ways.function(KILN_OPERANDS));
KILN_APPLY(1, KILN_MEMBER_FITS, ways.member(KILN_OPERANDS));

/* Nothing here can tell whether a function or a member is the better, so it stays an error. */
template <class Choice, class Left, class Right>
KILN_OPERATION constexpr auto apply(Rank<3>, Choice &ways, Left &&a, Right &&b)
    -> decltype(void(KILN_FUNCTION_FITS + KILN_MEMBER_FITS), ways.function(KILN_OPERANDS))
{
    return ways.refused(KILN_OPERANDS);
}

template <class Choice, class Left, class Right>
KILN_OPERATION constexpr auto apply(Rank<0>, Choice &ways, Left &&a, Right &&b)
{
    return ways.refused(KILN_OPERANDS);
}

template <class Left, class Choice> struct WithLeft {
    Left &&a;
    Choice ways;
};

#define KILN_OPERATOR(sign)                                                                        \
    template <class Left, class... Lambdas>                                                        \
    KILN_OPERATION constexpr WithLeft<Left, Ways<Lambdas...>> operator sign(Left &&a,              \
                                                                            Ways<Lambdas...> ways) \
    {                                                                                              \
        return {KILN_FORWARD(a), ways};                                                            \
    }                                                                                              \
    template <class Left, class Choice, class Right>                                               \
    KILN_OPERATION constexpr decltype(auto) operator sign(WithLeft<Left, Choice> left, Right &&b)  \
    {                                                                                              \
        return kiln_lenient::apply(Rank<5>(), left.ways, static_cast<Left &&>(left.a),             \
                                   KILN_FORWARD(b));                                               \
    }

KILN_OPERATOR(*);
KILN_OPERATOR(/);
KILN_OPERATOR(%);
KILN_OPERATOR(+);
KILN_OPERATOR(-);
KILN_OPERATOR(<<);
KILN_OPERATOR(>>);
KILN_OPERATOR(<);
KILN_OPERATOR(<=);
KILN_OPERATOR(>);
KILN_OPERATOR(>=);
KILN_OPERATOR(==);
KILN_OPERATOR(!=);
KILN_OPERATOR(&);
KILN_OPERATOR(^);
KILN_OPERATOR(|);

struct BeforeStep {
};
template <class Count> struct Step {
    Count count;
};

#define KILN_STEP_OPERATOR(sign, name)                                                       \
    template <class Left, class Count>                                                       \
    KILN_OPERATION auto name(Rank<1>, Left &&a, Count count)                                 \
        KILN_RETURNS(KILN_FORWARD(a) sign count);                                            \
    template <class Pointer, class Count>                                                    \
    KILN_OPERATION Pointer &name(Rank<0>, Pointer &pointer, Count count)                     \
    {                                                                                        \
        auto bytes = as_bytes(+pointer);                                                     \
        return pointer = (bytes sign count);                                                 \
    }                                                                                        \
    template <class Count> KILN_OPERATION Step<Count> operator sign(BeforeStep, Count count) \
    {                                                                                        \
        return {count};                                                                      \
    }                                                                                        \
    template <class Left, class Count>                                                       \
    KILN_OPERATION decltype(auto) operator sign(Left &&a, Step<Count> step)                  \
    {                                                                                        \
        return kiln_lenient::name(Rank<1>(), KILN_FORWARD(a), step.count);                   \
    }

KILN_STEP_OPERATOR(+=, advance);
KILN_STEP_OPERATOR(-=, retreat);

} // namespace kiln_lenient

#undef KILN_OPERATION
#undef KILN_APPLY
#undef KILN_FUNCTION_FITS
#undef KILN_MEMBER_FITS
#undef KILN_OPERANDS
#undef KILN_OPERATOR
#undef KILN_STEP_OPERATOR

#endif
