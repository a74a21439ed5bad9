// Loads damaged copies of files, each in a process of its own under caps of 2 GB and 10 s, on a thread with a
// stack of 256 KB. A copy may load or be refused, but must not abort, crash or hang.

#ifndef LISSOM_TESTS_DAMAGE_H
#define LISSOM_TESTS_DAMAGE_H

#include <stddef.h>

// Takes the files in turn. A program's first argument replaces `copies`, and its second is the number of the
// first copy. That number decides the damage, so `1 N` makes copy N again.
void load_damaged_copies(const char *const *paths, size_t path_count, long copies, int argc, char **argv);

#endif
