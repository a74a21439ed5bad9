// A load keeps the host's thread on its own small stack, and calls the host only on that thread.

#define _POSIX_C_SOURCE 200809L

#include "harness.h"

#ifdef __linux__

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STACK_BYTES = 256 * 1024 };

static pthread_t loading_thread;
static uintptr_t stack_top;
static size_t reads, live_blocks;

static void check_caller(void) {
    CHECK(pthread_equal(pthread_self(), loading_thread));
    CHECK(stack_top - (uintptr_t)__builtin_frame_address(0) < STACK_BYTES);
}

static void *allocate(void *user, size_t size, size_t alignment) {
    (void)user;
    check_caller();
    ++live_blocks;
    void *block = NULL;
    return posix_memalign(&block, alignment < sizeof block ? sizeof block : alignment, size) ? NULL : block;
}

static void deallocate(void *user, void *block, size_t size, size_t alignment) {
    (void)user, (void)size, (void)alignment;
    check_caller();
    --live_blocks;
    free(block);
}

// "deep.usda" nests as far as the limit allows, over the arm. Other names are those of fixtures.
static int32_t read_file(void *user, const char *name, ls_file_sink *sink) {
    (void)user;
    check_caller();
    ++reads;
    char text[8192];
    size_t size = 0;
    if (strcmp(name, "deep.usda") == 0) {
        size = (size_t)snprintf(text, sizeof text, "#usda 1.0\n(subLayers = [@arm.usda@, @gone.usda@])\n");
        for (int level = 0; level < 2 * 128; ++level) {
            size += (size_t)snprintf(text + size, sizeof text - size, level < 128 ? "def \"A\" {\n" : "}\n");
        }
        return ls_file_sink_write(sink, text, size);
    }
    snprintf(text, sizeof text, "%s/%s", source_path("tests/fixtures"), name);
    FILE *file = fopen(text, "rb");
    if (!file) {
        return LS_ERROR_FILE_NOT_FOUND;
    }
    size = fread(text, 1, sizeof text, file);
    fclose(file);
    return ls_file_sink_write(sink, text, size);
}

static void *load_every_format(void *unused) {
    loading_thread = pthread_self();
    stack_top = (uintptr_t)__builtin_frame_address(0);
    ls_allocator allocator;
    ls_allocator_init(&allocator, sizeof allocator);
    allocator.allocate = allocate;
    allocator.deallocate = deallocate;
    CHECK_OK(ls_set_allocator(&allocator));

    const char *names[] = {"deep.usda",       "nested.usdz", "arm_draco.glb",
                           "arm_meshopt.glb", "arm.fbx",     "arm.bvh"};
    ls_load_options options;
    ls_load_options_init(&options, sizeof options);
    options.read = read_file;
    for (size_t i = 0; i < COUNT(names); ++i) {
        ls_rig *rig;
        CHECK_OK(ls_rig_load(names[i], &options, &rig));
        CHECK(live_blocks > 0);
        ls_rig_release(rig);
    }
    CHECK_EQUAL(reads, COUNT(names) + 2);
    CHECK_EQUAL(live_blocks, 0);
    CHECK_OK(ls_set_allocator(NULL));
    return unused;
}

int main(void) {
    pthread_attr_t attributes;
    pthread_t thread;
    CHECK(pthread_attr_init(&attributes) == 0 && pthread_attr_setstacksize(&attributes, STACK_BYTES) == 0);
    CHECK(pthread_create(&thread, &attributes, load_every_format, NULL) == 0 &&
          pthread_join(thread, NULL) == 0);
    return 0;
}

#else

int main(void) {
    return 0;
}

#endif
