#define _XOPEN_SOURCE 700

#include "damage.h"

#include "harness.h"

#include <stdlib.h>

#ifdef __linux__

#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_LOADED = 10, EXIT_REFUSED = 11 };

typedef struct copy {
    const char *path;
    unsigned char *bytes;
    size_t size;
    int outcome;
} copy;

// SplitMix64.
static size_t random_below(uint64_t *state, size_t count) {
    uint64_t bits = *state += 0x9e3779b97f4a7c15u;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebu;
    return (size_t)((bits ^ (bits >> 31)) % count);
}

// Half of the places lie near an end, where formats keep their tables.
static size_t random_place(uint64_t *state, size_t size) {
    const size_t kind = random_below(state, 4);
    const size_t offset = random_below(state, kind < 2 && size > 4096 ? 4096 : size);
    return kind == 0 ? size - 1 - offset : offset;
}

static void damage(copy *file, uint64_t state) {
    const size_t kind = random_below(&state, 5);
    if (kind == 0) {
        file->size = random_place(&state, file->size);
        return;
    }
    for (size_t left = kind == 1 ? 8 : 1; left > 0; --left) {
        const size_t at = random_place(&state, file->size);
        if (kind == 2) {
            memset(file->bytes + at, 0xff, file->size - at < 4 ? file->size - at : 4);
        } else if (kind == 3) {
            file->bytes[at] ^= (unsigned char)(1u << random_below(&state, 8));
        } else {
            file->bytes[at] ^= (unsigned char)(1 + random_below(&state, 255));
        }
    }
}

static void read_whole(copy *file) {
    FILE *stream = fopen(file->path, "rb");
    CHECK(stream != NULL && fseek(stream, 0, SEEK_END) == 0);
    file->size = (size_t)ftell(stream);
    file->bytes = malloc(file->size);
    CHECK(file->bytes != NULL && fseek(stream, 0, SEEK_SET) == 0);
    CHECK_EQUAL(fread(file->bytes, 1, file->size, stream), file->size);
    fclose(stream);
}

static void play(const ls_rig *rig) {
    const ls_clip *clip = ls_rig_default_clip(rig);
    ls_pose *pose = rest_pose(rig);
    if (clip) {
        CHECK_OK(ls_pose_set_sample(pose, playhead_at(rig, clip, ls_clip_duration(clip) / 3)));
    }
    ls_skin *skin;
    CHECK_OK(ls_skin_create(rig, NULL, &skin));
    CHECK_OK(ls_skin_update(skin, pose, NULL, 0));
}

// The process ends without freeing anything.
static void *load(void *argument) {
    copy *file = argument;
    ls_rig *rig;
    ls_clip_list *clips;
    ls_status status = ls_rig_load_memory(file->path, file->bytes, file->size, NULL, &rig);
    if (status == LS_OK) {
        play(rig);
    } else if (status == LS_ERROR_NO_SKELETON) {
        status = ls_clip_list_load_memory(file->path, file->bytes, file->size, NULL, &clips);
    }
    if (status == LS_ERROR_INTERNAL) {
        fprintf(stderr, "%s\n", ls_last_error_message());
    } else {
        file->outcome = status == LS_OK ? EXIT_LOADED : EXIT_REFUSED;
    }
    return NULL;
}

static void cap(int resource, rlim_t most) {
    const struct rlimit limit = {most, most};
    CHECK(setrlimit(resource, &limit) == 0);
}

static int try_copy(const char *path, long number) {
    // AddressSanitizer reserves terabytes.
#if defined(__has_feature)
#if !__has_feature(address_sanitizer)
    cap(RLIMIT_AS, (rlim_t)2000 * 1000 * 1000);
#endif
#elif !defined(__SANITIZE_ADDRESS__)
    cap(RLIMIT_AS, (rlim_t)2000 * 1000 * 1000);
#endif
    // In processor time, so that a busy machine fails nothing. The alarm ends a load that waits.
    cap(RLIMIT_CPU, 10);
    alarm(240);
    copy file = {path, NULL, 0, EXIT_FAILURE};
    read_whole(&file);
    damage(&file, (uint64_t)number);
    pthread_attr_t small_stack;
    pthread_t thread;
    CHECK(pthread_attr_init(&small_stack) == 0);
    CHECK(pthread_attr_setstacksize(&small_stack, (size_t)256 * 1024) == 0);
    CHECK(pthread_create(&thread, &small_stack, load, &file) == 0 && pthread_join(thread, NULL) == 0);
    return file.outcome;
}

void load_damaged_copies(const char *const *paths, size_t path_count, long copies, int argc, char **argv) {
    const long count = argc > 1 ? strtol(argv[1], NULL, 10) : copies;
    const long first = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    long loaded = 0, refused = 0;
    for (long number = first; number < first + count; ++number) {
        const char *path = paths[(size_t)number % path_count];
        fflush(NULL);
        const pid_t child = fork();
        if (child == 0) {
            _Exit(try_copy(path, number));
        }
        int status;
        CHECK(child > 0 && waitpid(child, &status, 0) == child);
        const int outcome = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
        loaded += outcome == EXIT_LOADED;
        refused += outcome == EXIT_REFUSED;
        if (outcome != EXIT_LOADED && outcome != EXIT_REFUSED) {
            printf("copy %ld, of %s, ended with %d\n", number, path, outcome);
        }
    }
    printf("of %ld damaged copies, %ld loaded and %ld were refused\n", count, loaded, refused);
    CHECK_EQUAL(loaded + refused, count);
    CHECK(count < 50 || (loaded > 0 && refused > 0));
}

#else

void load_damaged_copies(const char *const *paths, size_t path_count, long copies, int argc, char **argv) {
    (void)paths, (void)path_count, (void)copies, (void)argc, (void)argv;
    puts("skipped: the caps need Linux");
    exit(77);
}

#endif
