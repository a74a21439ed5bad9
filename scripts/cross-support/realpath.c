// Rust's standard library calls realpath, which Debian 12's wasi-libc lacks. For tests only: it resolves
// nothing.

#include <stdlib.h>
#include <string.h>

char *realpath(const char *path, char *resolved) {
    const size_t size = strlen(path) + 1;
    char *copy = resolved ? resolved : malloc(size);
    return copy ? memcpy(copy, path, size) : NULL;
}
