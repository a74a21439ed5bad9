#include "harness.h"

static void the_library_is_the_headers(void) {
    char text[32];
    snprintf(text, sizeof text, "%d.%d.%d", LS_VERSION_MAJOR, LS_VERSION_MINOR, LS_VERSION_PATCH);
    // The library's text is Cargo.toml's.
    CHECK_TEXT(ls_version_string(), text);
    CHECK_EQUAL(ls_version(), LS_VERSION);
}

static void only_a_later_minor_version_is_too_new(void) {
    CHECK(ls_version_is_compatible(LS_VERSION));
    CHECK(ls_version_is_compatible(LS_VERSION - 1000));
    CHECK(ls_version_is_compatible(LS_VERSION + 1));
    CHECK(!ls_version_is_compatible(LS_VERSION + 1000));
    CHECK(!ls_version_is_compatible((LS_VERSION_MAJOR + 1) * 1000000));
}

#if LS_VERSION < 1000
#error "The preprocessor must be able to compare the version."
#endif

int main(void) {
    RUN(the_library_is_the_headers);
    RUN(only_a_later_minor_version_is_too_new);
    return 0;
}
