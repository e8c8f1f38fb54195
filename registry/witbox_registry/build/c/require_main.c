// wasi-libc lets a program with no `main` link, and then traps. Only such a program reaches this function, and
// so fails to link with "undefined symbol: main()".

int missing(void) __asm__("main()");

__attribute__((weak)) int __main_argc_argv(int argc, char **argv) {
    (void)argc, (void)argv;
    return missing();
}
