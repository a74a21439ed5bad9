// Loads the library, uses it and unloads it, many times over, as an editor does with a plug-in.
// Usage: reload LIBRARY CHARACTER...

#include <lissom.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#include <windows.h>
#define open_library(path) LoadLibraryA(path)
#define is_loaded(path) (GetModuleHandleA(path) != NULL)
#define address_of(library, name) GetProcAddress(library, name)
#define close_library(library) FreeLibrary(library)
typedef HMODULE library_handle;
typedef FARPROC symbol_address;
#else
#include <dlfcn.h>
#define open_library(path) dlopen(path, RTLD_NOW | RTLD_LOCAL)
#define is_loaded(path) (dlopen(path, RTLD_NOW | RTLD_NOLOAD) != NULL)
#define address_of(library, name) dlsym(library, name)
#define close_library(library) (dlclose(library) == 0)
typedef void *library_handle;
typedef void *symbol_address;
#endif

#define REQUIRE(condition) ((condition) ? (void)0 : (printf("FAILED: %s\n", #condition), exit(1)))

static void find(library_handle library, const char *name, void *function) {
    const symbol_address address = address_of(library, name);
    REQUIRE(address);
    memcpy(function, &address, sizeof address);
}

static void use(library_handle library, const char *character) {
    ls_status (*load)(const char *, const ls_load_options *, ls_rig **);
    ls_status (*create_pose)(const ls_rig *, const ls_pose_options *, ls_pose **);
    ls_status (*skinning_matrices)(ls_pose *, ls_mat4 *, size_t);
    void (*destroy_pose)(ls_pose *);
    void (*release)(ls_rig *);
    const char *(*message)(void);
    find(library, "ls_rig_load", &load);
    find(library, "ls_pose_create", &create_pose);
    find(library, "ls_pose_skinning_matrices", &skinning_matrices);
    find(library, "ls_pose_destroy", &destroy_pose);
    find(library, "ls_rig_release", &release);
    find(library, "ls_last_error_message", &message);

    ls_rig *rig = NULL;
    ls_pose *pose = NULL;
    static ls_mat4 palette[256];
    REQUIRE(load("gone.usda", NULL, &rig) == LS_ERROR_FILE_NOT_FOUND && strstr(message(), "gone.usda"));
    REQUIRE(load(character, NULL, &rig) == LS_OK && create_pose(rig, NULL, &pose) == LS_OK);
    REQUIRE(skinning_matrices(pose, palette, 256) == LS_OK && palette[0].m[15] == 1);
    destroy_pose(pose);
    release(rig);
}

int main(int count, char **arguments) {
    REQUIRE(count > 2);
    const char *path = arguments[1];
    for (int round = 0; round < 50; ++round) {
        const library_handle library = open_library(path);
        REQUIRE(library);
        for (int character = 2; character < count; ++character) {
            use(library, arguments[character]);
        }
        REQUIRE(close_library(library));
        // A destructor of a thread-local variable would keep it in memory.
        REQUIRE(!is_loaded(path));
    }
    return 0;
}
