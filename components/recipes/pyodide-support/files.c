// The conversion points a wheel's file calls here. The toolchain then sends them through Python's `os`, so
// that the wheel sees the same files and descriptors as Python does.
#include <stdio.h>
#include <unistd.h>

FILE *witbox_fopen(const char *path, const char *mode) { return fopen(path, mode); }

FILE *witbox_fdopen(int fd, const char *mode) { return fdopen(fd, mode); }

int witbox_close(int fd) { return close(fd); }

off_t witbox_lseek(int fd, off_t offset, int whence) { return lseek(fd, offset, whence); }

ssize_t witbox_read(int fd, void *buffer, size_t size) { return read(fd, buffer, size); }
