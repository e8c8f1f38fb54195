// Emscripten's <math.h> calls these two, where WASI's uses the compiler's builtins.
#include <math.h>

int __fpclassifyl(long double x) {
    return __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, x);
}

int __signbitl(long double x) { return __builtin_signbit(x) != 0; }
