/* What `throw` does in C++ that is built without exceptions. The guest's libc++abi leaves these out. */

#include <stdio.h>
#include <stdlib.h>

void *__cxa_allocate_exception(size_t size) { return malloc(size); }

_Noreturn void __cxa_throw(void *exception, void *type, void *(*destructor)(void *)) {
    fputs("A C++ exception was thrown in a module that was built without exception handling.\n", stderr);
    abort();
}
