#include "harness.h"

#include <stdlib.h>
#include <sys/stat.h>

// SKIP_RETURN_CODE in CMakeLists.txt.
enum { EXIT_SKIPPED = 77 };

static const char *join(const char *folder, const char *relative) {
    static char arena[1 << 18];
    static size_t used = 0;
    char *path = arena + used;
    const size_t size = strlen(folder) + strlen(relative) + 2;
    CHECK(size <= sizeof arena - used);
    snprintf(path, size, "%s/%s", folder, relative);
    used += size;
    return path;
}

const char *corpus_path(const char *relative) {
    const char *chosen = getenv("LISSOM_CORPUS");
    const char *corpus = chosen ? chosen : LISSOM_SOURCE_DIR "/../shared/corpus";
    struct stat status;
    if (stat(corpus, &status) != 0) {
        printf("skipped: no corpus at %s\n", corpus);
        fflush(stdout);
        _Exit(EXIT_SKIPPED);
    }
    return join(corpus, relative);
}

const char *source_path(const char *relative) {
    return join(LISSOM_SOURCE_DIR, relative);
}

const char *mannequin_path(void) {
    return LISSOM_SOURCE_DIR "/assets/mannequin.usda";
}
