// Rust's standard library takes random bytes from a DLL of Windows 10 that Wine 8 lacks. For tests only.

#include <stddef.h>

unsigned char SystemFunction036(void *bytes, unsigned long count);

int ProcessPrng(unsigned char *bytes, size_t count) {
    return SystemFunction036(bytes, (unsigned long)count);
}
