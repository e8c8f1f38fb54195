"""The C symbols that mean the same under Emscripten and under WASI.

Both C libraries come from musl and agree on the sizes of types, on `errno` and on `SEEK_*`. They differ in
`struct stat`, `struct dirent`, `O_*`, clocks, signals and sockets, so nothing that takes those is here.
"""

import re

from witbox_registry import native

SUPPORT = "witbox-pyodide-support"
OURS = "witbox_"
"""Starts the name of our own version of a function, which a converted wheel gets in its place."""

_FUNCTIONS = """
    __assert_fail __ctype_get_mb_cur_max __cxa_atexit __errno_location __stack_chk_fail __stack_chk_guard
    abort exit getcwd getentropy getenv sysconf time
    aligned_alloc calloc free malloc posix_memalign realloc
    abs bsearch div labs llabs qsort rand srand
    atof atoi atol atoll strtod strtod_l strtof strtof_l strtol strtold strtold_l strtoll strtoul strtoull
    bcmp memchr memcmp memcpy memmem memmove memrchr memset stpcpy strcasecmp strcat strchr strcmp strcpy
    strcspn strdup strerror strerror_r strlen strncasecmp strncat strncmp strncpy strndup strnlen strpbrk
    strrchr strspn strstr strtok strtok_r wcscmp wcslen wmemchr wmemcmp wmemcpy
    isalnum isalpha iscntrl isdigit isgraph islower isprint ispunct isspace isupper isxdigit tolower toupper
    freelocale localeconv newlocale
    clearerr fclose feof ferror fflush fgetc fgets fprintf fputc fputs fread fscanf fseek
    fseeko ftell ftello fwrite getc printf putc putchar puts snprintf sprintf sscanf stderr stdin stdout
    ungetc vfprintf vprintf vsnprintf vsprintf
    write writev
"""
_MATHS = """
    acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 expm1 fabs fdim floor
    fma fmax fmin fmod frexp hypot ilogb ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround
    modf nan nearbyint nextafter pow remainder remquo rint round scalbn sin sinh sqrt tan tanh tgamma trunc
    cabs cacos cacosh carg casin casinh catan catanh ccos ccosh cexp clog cpow csin csinh csqrt ctan ctanh
"""
_AGREED = re.compile(
    "|".join(
        [
            *_FUNCTIONS.split(),
            *(f"{name}[fl]?" for name in _MATHS.split()),
            r"pthread_(cond|condattr|mutex|mutexattr)_(destroy|init|lock|settype|signal|trylock|unlock|wait)",
            r"_?Py\w+",
        ]
    )
)


def agrees(symbol: str) -> bool:
    """Whether the guest's own C library, or Python, has it."""
    return bool(_AGREED.fullmatch(symbol))


def needs_support(symbol: str) -> bool:
    """Whether it is C++'s, the compiler's or for files, and so comes with the recipe `SUPPORT`."""
    is_cpp = symbol.startswith(("_Z", "__cxa_guard", "__cxa_pure", "__dynamic_cast"))
    return is_cpp or symbol in support_exports() or OURS + symbol in support_exports()


def support_exports() -> tuple[str, ...]:
    return native.recipes()[SUPPORT].targets[0].exports
