// A working directory that starts at $PWD. This takes the place of wasi-libc's chdir.c, which leaves ".." in a
// path, so that it can't lead out of one preopened folder into another.

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <wasi/libc-find-relpath.h>

extern char *__wasilibc_cwd;

static char directory[PATH_MAX];

// The absolute form of `path`, with no "." or "..". It lasts until the next call.
static const char *absolute(const char *path) {
    static char whole[PATH_MAX];
    if (*path == '\0' || strlen(__wasilibc_cwd) + strlen(path) + 2 > sizeof whole) {
        errno = *path ? ENAMETOOLONG : ENOENT;
        return NULL;
    }
    int from_root = *path == '/' || strcmp(__wasilibc_cwd, "/") == 0;
    char *end = stpcpy(whole, from_root ? "" : __wasilibc_cwd);
    while (*(path += strspn(path, "/"))) {
        size_t size = strcspn(path, "/");
        if (size == 2 && strncmp(path, "..", 2) == 0) {
            while (end > whole && *--end != '/') {}
        } else if (size != 1 || *path != '.') {
            *end++ = '/';
            end = stpncpy(end, path, size);
        }
        path += size;
    }
    if (end == whole || path[-1] == '/') *end++ = '/';
    *end = '\0';
    return whole;
}

static void enter(const char *whole) {
    char *end = stpcpy(directory, whole);
    if (end - directory > 1 && end[-1] == '/') end[-1] = '\0';
    __wasilibc_cwd = directory;
}

int chdir(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0) return -1;
    if (!S_ISDIR(status.st_mode)) {
        errno = ENOTDIR;
        return -1;
    }
    enter(absolute(path));
    return 0;
}

// libc calls this to split a path into a preopened folder and the rest.
int __wasilibc_find_relpath_alloc(const char *path, const char **prefix, char **rest, size_t *room, int can_grow) {
    const char *whole = absolute(path), *inside;
    int folder = whole ? __wasilibc_find_abspath(whole, prefix, &inside) : -1;
    if (folder == -1) return -1;
    size_t size = strlen(inside) + 1;
    if (size > *room) {
        char *larger = can_grow ? realloc(*rest, size) : NULL;
        if (larger == NULL) {
            errno = can_grow ? ENOMEM : ERANGE;
            return -1;
        }
        *rest = larger;
        *room = size;
    }
    memcpy(*rest, inside, size);
    return folder;
}

// Before the program's own constructors.
__attribute__((constructor(101))) static void start_at_pwd(void) {
    const char *pwd = getenv("PWD");
    if (pwd && *pwd == '/' && (pwd = absolute(pwd))) enter(pwd);
}
