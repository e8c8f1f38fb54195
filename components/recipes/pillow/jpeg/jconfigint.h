/* What libjpeg-turbo's CMake would write for the library itself. */

#define PACKAGE_NAME "libjpeg-turbo"
#define VERSION "2.1.5"
#define BUILD "witbox"
#define SIZEOF_SIZE_T 4
#define HAVE_BUILTIN_CTZL
#define INLINE inline __attribute__((always_inline))
#define FALLTHROUGH __attribute__((fallthrough));
#define THREAD_LOCAL
