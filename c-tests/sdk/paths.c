// Paths are UTF-8 on every platform, whatever its code page.

#include "harness.h"

#ifdef _WIN32
#include <direct.h>
#define FOLDER_OF(name) L"\u00e9t\u00e9 \u6b69\u304f" name
#define make_folder(path) _wmkdir(path)
#define create_file(path) _wfopen(path, L"wb")
#else
#include <sys/stat.h>
#define FOLDER_OF(name) FOLDER name
#define make_folder(path) mkdir(path, 0777)
#define create_file(path) fopen(path, "wb")
#endif

#define FOLDER "\xc3\xa9t\xc3\xa9 \xe6\xad\xa9\xe3\x81\x8f"
#define NAME "/mannequin.usda"

static void a_file_loads_from_a_folder_that_is_not_ascii(void) {
    make_folder(FOLDER_OF(""));
    FILE *from = fopen(mannequin_path(), "rb");
    FILE *to = create_file(FOLDER_OF(NAME));
    CHECK(from && to);
    char bytes[4096];
    for (size_t count; (count = fread(bytes, 1, sizeof bytes, from)) > 0;) {
        CHECK_EQUAL(fwrite(bytes, 1, count, to), count);
    }
    CHECK(fclose(from) == 0 && fclose(to) == 0);

    ls_rig *rig = NULL;
    CHECK_OK(ls_rig_load(FOLDER NAME, NULL, &rig));
    CHECK_EQUAL(ls_rig_joint_count(rig), 22);
    ls_rig_release(rig);
}

static void a_message_gives_the_path_back(void) {
    ls_rig *rig = NULL;
    CHECK_FAILS(ls_rig_load(FOLDER "/gone.usda", NULL, &rig), LS_ERROR_FILE_NOT_FOUND, FOLDER);
}

int main(void) {
    RUN(a_file_loads_from_a_folder_that_is_not_ascii);
    RUN(a_message_gives_the_path_back);
    return 0;
}
