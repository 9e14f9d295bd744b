/* The part of float16.h that defines the operators of a 16-bit float and its pair. */

#define KILN_ARITHMETIC(Type, symbol, function)                    \
    KILN_SUPPLY Type operator symbol(const Type &a, const Type &b) \
    {                                                              \
        return function(a, b);                                     \
    }                                                              \
    KILN_SUPPLY Type &operator symbol##=(Type &a, const Type &b)   \
    {                                                              \
        return a = function(a, b);                                 \
    }
#define KILN_STEP(Type, symbol, one)                       \
    KILN_SUPPLY Type &operator symbol##symbol(Type &a)     \
    {                                                      \
        return a = a symbol one;                           \
    }                                                      \
    KILN_SUPPLY Type operator symbol##symbol(Type &a, int) \
    {                                                      \
        Type old = a;                                      \
        a = a symbol one;                                  \
        return old;                                        \
    }
#define KILN_OPERATOR(Result, symbol, parameters, result) \
    KILN_SUPPLY Result operator symbol parameters         \
    {                                                     \
        return result;                                    \
    }
#define KILN_RELATION(Type, symbol, function) \
    KILN_OPERATOR(bool, symbol, (const Type &a, const Type &b), function(a, b))
#define KILN_OPERATORS(Type, two, relation, divide, one)     \
    KILN_ARITHMETIC(Type, +, __hadd##two);                   \
    KILN_ARITHMETIC(Type, -, __hsub##two);                   \
    KILN_ARITHMETIC(Type, *, __hmul##two);                   \
    KILN_ARITHMETIC(Type, /, divide);                        \
    KILN_STEP(Type, +, one);                                 \
    KILN_STEP(Type, -, one);                                 \
    KILN_OPERATOR(Type, +, (const Type &a), a);              \
    KILN_OPERATOR(Type, -, (const Type &a), __hneg##two(a)); \
    KILN_RELATION(Type, ==, relation##eq##two);              \
    KILN_RELATION(Type, !=, relation##neu##two);             \
    KILN_RELATION(Type, <, relation##lt##two);               \
    KILN_RELATION(Type, <=, relation##le##two);              \
    KILN_RELATION(Type, >, relation##gt##two);               \
    KILN_RELATION(Type, >=, relation##ge##two)

#ifdef KILN_F16_OPERATORS
KILN_OPERATORS(KILN_F16, , __h, __hdiv, KILN_F16_NAME(__float2, _rn)(1));
#endif
#ifdef KILN_F16X2_OPERATORS
KILN_OPERATORS(KILN_F16X2, 2, __hb, __h2div, KILN_F16_NAME(__float2, 2_rn)(1));
#endif

#undef KILN_ARITHMETIC
#undef KILN_STEP
#undef KILN_OPERATOR
#undef KILN_RELATION
#undef KILN_OPERATORS
