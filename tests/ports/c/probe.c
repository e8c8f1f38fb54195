// `probe check` uses most of WASI preview 1, and aborts at a wrong result. `probe FILE [STATUS]` prints a file.
#define _GNU_SOURCE
#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define FAILS(call, code) assert((call) == -1 && errno == (code))

static void files(void) {
    enum { SIZE = 300001 };
    static char out[SIZE], in[SIZE + 9];
    for (int i = 0; i < SIZE; i++) out[i] = i % 251;
    int fd = open("a", O_RDWR | O_CREAT | O_EXCL, 0600);
    assert(write(fd, out, SIZE) == SIZE && lseek(fd, 0, SEEK_CUR) == SIZE);
    assert(lseek(fd, 0, SEEK_SET) == 0 && read(fd, in, sizeof in) == SIZE && memcmp(in, out, SIZE) == 0);
    assert(read(fd, in, 1) == 0);
    assert(pwrite(fd, "xyz", 3, 1) == 3 && pread(fd, in, 2, 2) == 2 && memcmp(in, "yz", 2) == 0);
    assert(ftruncate(fd, 4) == 0 && fsync(fd) == 0 && lseek(fd, -1, SEEK_END) == 3);
    FAILS(lseek(fd, -9, SEEK_CUR), EINVAL);
    assert(close(fd) == 0);
    FAILS(close(fd), EBADF);
    FAILS(read(5000, in, 1), EBADF);
    FAILS(open("a", O_WRONLY | O_CREAT | O_EXCL, 0600), EEXIST);
    FAILS(open("none", O_RDONLY), ENOENT);
    FAILS(open("a/b", O_RDONLY), ENOTDIR);

    fd = open("a", O_WRONLY | O_APPEND);
    assert((fcntl(fd, F_GETFL) & (O_ACCMODE | O_APPEND)) == (O_WRONLY | O_APPEND));
    assert(write(fd, out, 5000) == 5000 && lseek(fd, 0, SEEK_CUR) == 5004);
    struct stat one, other;
    assert(futimens(fd, (struct timespec[]){{7, 0}, {8, 9}}) == 0 && fstat(fd, &one) == 0 && close(fd) == 0);
    assert(S_ISREG(one.st_mode) && one.st_size == 5004 && one.st_atim.tv_sec == 7 && one.st_mtim.tv_nsec == 9);

    assert(rename("a", "b") == 0 && link("b", "c") == 0 && symlink("c", "d") == 0);
    assert(readlink("d", in, 9) == 1 && in[0] == 'c' && lstat("d", &other) == 0 && S_ISLNK(other.st_mode));
    assert(utimensat(AT_FDCWD, "c", (struct timespec[]){{1, 0}, {2, 0}}, 0) == 0 && stat("d", &other) == 0);
    assert(other.st_ino == one.st_ino && other.st_nlink == 2 && other.st_mtim.tv_sec == 2);
    assert(unlink("b") == 0 && unlink("c") == 0 && unlink("d") == 0);
}

static void folders(void) {
    char name[300];
    assert(mkdir("many", 0700) == 0 && chdir("many") == 0);
    for (int i = 0; i < 200; i++) {
        sprintf(name, "%0*d", 3 + i, i);
        assert(close(open(name, O_WRONLY | O_CREAT, 0600)) == 0);
    }
    assert(chdir("..") == 0);
    FAILS(rmdir("many"), ENOTEMPTY);
    DIR *folder = opendir("many");
    int count = 0;
    while (readdir(folder)) count++;
    assert(count == 202);
    rewinddir(folder);
    for (struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_type == DT_REG) assert(unlinkat(dirfd(folder), entry->d_name, 0) == 0);
    assert(closedir(folder) == 0 && rmdir("many") == 0);
}

static void clocks(void) {
    struct timespec before, after;
    clock_gettime(CLOCK_MONOTONIC, &before);
    assert(usleep(2000) == 0 && clock_gettime(CLOCK_MONOTONIC, &after) == 0);
    assert((after.tv_sec - before.tv_sec) * 1000000000LL + after.tv_nsec - before.tv_nsec >= 2000000);
    assert(time(NULL) > 1700000000 && clock_getres(CLOCK_REALTIME, &after) == 0);
    assert(poll(&(struct pollfd){1, POLLOUT, 0}, 1, 60000) == 1);
    char one[32], other[32];
    assert(getentropy(one, 32) == 0 && getentropy(other, 32) == 0 && memcmp(one, other, 32) != 0);
}

int main(int argc, char **argv) {
    if (strcmp(argv[1], "check") == 0) {
        files(), folders(), clocks();
        assert(freopen("log", "w", stdout));
        printf("%s %s\n", getenv("WORD"), getcwd(NULL, 0));
        return 0;
    }
    FILE *input = strcmp(argv[1], "-") ? fopen(argv[1], "r") : stdin;
    if (input == NULL) return perror(argv[1]), 66;
    for (int byte; (byte = getc(input)) != EOF;) putchar(byte);
    return argc > 2 ? atoi(argv[2]) : 0;
}
