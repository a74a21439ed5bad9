// A cook that is killed while it writes leaves the old package whole.

#ifdef _WIN32
int main(void) {
    return 77;
}
#else

#define _XOPEN_SOURCE 700

#include "temp_project.h"

#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static uint32_t clips_in(const char *package) {
    ls_rig *rig = NULL;
    CHECK_OK(ls_rig_load(package, NULL, &rig));
    const uint32_t count = ls_rig_clip_count(rig);
    ls_rig_release(rig);
    return count;
}

// The system kills a process that writes past its limit, so the write stops at a known byte.
static void cook_until_killed(const char *input, const char *output, rlim_t bytes) {
    const pid_t child = fork();
    if (child == 0) {
        const struct rlimit size = {bytes, bytes};
        const struct rlimit no_core = {0, 0};
        const int is_set = signal(SIGXFSZ, SIG_DFL) != SIG_ERR && setrlimit(RLIMIT_FSIZE, &size) == 0 &&
                           setrlimit(RLIMIT_CORE, &no_core) == 0;
        _exit(is_set && ls_cook(input, output, NULL, NULL) == LS_OK ? 0 : 1);
    }
    int status = 0;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGXFSZ);
}

int main(void) {
    char folder[] = "killed-XXXXXX";
    CHECK(mkdtemp(folder) != NULL && chdir(folder) == 0);
    const char *arm = source_path("tests/fixtures/arm.usda");
    CHECK_OK(ls_cook(source_path("tests/fixtures/version1.lsr"), "out.lsr", NULL, NULL));
    for (rlim_t bytes = 0; bytes <= 1200; bytes += 400) {
        cook_until_killed(arm, "out.lsr", bytes);
        CHECK_EQUAL(clips_in("out.lsr"), 4);
    }
    CHECK_OK(ls_cook(arm, "out.lsr", NULL, NULL));
    CHECK_EQUAL(clips_in("out.lsr"), 1);

    glob_t left;
    CHECK(glob(".lissom-*.tmp", 0, NULL, &left) == 0);
    for (size_t file = 0; file < left.gl_pathc; ++file) {
        CHECK(remove(left.gl_pathv[file]) == 0);
    }
    globfree(&left);
    CHECK(remove("out.lsr") == 0 && chdir("..") == 0 && rmdir(folder) == 0);
    return 0;
}

#endif
