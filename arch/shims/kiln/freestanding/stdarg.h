/* Variable arguments, under the names that the C library expects. */
#ifndef KILN_FREESTANDING_STDARG_H
#define KILN_FREESTANDING_STDARG_H

typedef __builtin_va_list va_list, __gnuc_va_list;

#define va_start __builtin_va_start
#define va_arg __builtin_va_arg
#define va_copy __builtin_va_copy
#define va_end __builtin_va_end

#endif
