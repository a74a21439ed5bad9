#include "harness.h"

#include <stdarg.h>
#include <stdlib.h>

// A name that no test uses, to tell an old message from a new one.
static const char STALE[] = "a message from before the call";

check_place place(const char *file, int line, const char *expression) {
    const check_place at = {file, line, expression};
    return at;
}

void begin_case(const char *name) {
    printf("%s\n", name);
    fflush(stdout);
}

void fail(check_place at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    printf("%s:%d: FAILED: %s ", at.file, at.line, at.expression);
    vprintf(format, arguments);
    va_end(arguments);
    printf("\n");
    fflush(stdout);
    // Not exit(): the leak check would bury the message under all that the case still holds.
    _Exit(EXIT_FAILURE);
}

void forget_last_error(void) {
    ls_rig *rig = build_arm();
    uint32_t joint = 0;
    CHECK_EQUAL(ls_rig_find_joint(rig, STALE, &joint), LS_ERROR_NAME_NOT_FOUND);
    CHECK_CONTAINS(ls_last_error_message(), STALE);
    ls_rig_release(rig);
}

void check_equal(check_place at, long long actual, long long expected) {
    if (actual != expected) {
        fail(at, "is %lld, not %lld", actual, expected);
    }
}

void check_text(check_place at, const char *actual, const char *expected) {
    if (!actual || strcmp(actual, expected) != 0) {
        fail(at, "is \"%s\", not \"%s\"", actual ? actual : "NULL", expected);
    }
}

void check_contains(check_place at, const char *actual, const char *part) {
    if (!actual || !strstr(actual, part)) {
        fail(at, "says \"%s\", without \"%s\"", actual ? actual : "NULL", part);
    }
}

static int is_near(double actual, double expected, double tolerance) {
    return fabs(actual - expected) <= tolerance;
}

void check_near(check_place at, double actual, double expected, double tolerance) {
    if (!is_near(actual, expected, tolerance)) {
        fail(at, "is %.9g, not within %g of %.9g", actual, tolerance, expected);
    }
}

void check_vec3(check_place at, ls_vec3 actual, ls_vec3 expected, double tolerance) {
    if (!is_near(distance(actual, expected), 0, tolerance)) {
        fail(at, "has (%.7g, %.7g, %.7g), not within %g of (%.7g, %.7g, %.7g)", actual.x, actual.y, actual.z,
             tolerance, expected.x, expected.y, expected.z);
    }
}

void check_quat(check_place at, ls_quat actual, ls_quat expected, double tolerance) {
    const ls_quat a = actual;
    const ls_quat e = expected;
    const double sign = a.x * e.x + a.y * e.y + a.z * e.z + a.w * e.w < 0 ? -1 : 1;
    if (!is_near(sign * a.x, e.x, tolerance) || !is_near(sign * a.y, e.y, tolerance) ||
        !is_near(sign * a.z, e.z, tolerance) || !is_near(sign * a.w, e.w, tolerance)) {
        fail(at, "has (%.7g, %.7g, %.7g, %.7g), not within %g of (%.7g, %.7g, %.7g, %.7g)", a.x, a.y, a.z,
             a.w, tolerance, e.x, e.y, e.z, e.w);
    }
}

void check_mat4(check_place at, ls_mat4 actual, ls_mat4 expected, double tolerance) {
    for (int i = 0; i < 16; ++i) {
        if (!is_near(actual.m[i], expected.m[i], tolerance)) {
            fail(at, "has %.7g in element %d, not within %g of %.7g", actual.m[i], i, tolerance,
                 expected.m[i]);
        }
    }
}

void check_transform(check_place at, ls_transform actual, ls_transform expected, double tolerance) {
    check_vec3(at, actual.translation, expected.translation, tolerance);
    check_quat(at, actual.rotation, expected.rotation, tolerance);
    check_vec3(at, actual.scale, expected.scale, tolerance);
}

void check_status(check_place at, ls_status actual, ls_status expected, const char *part) {
    const char *message = ls_last_error_message();
    if (actual != expected) {
        fail(at, "gave status %d, not %d: %s", (int)actual, (int)expected,
             actual == LS_OK ? "no error" : message);
    }
    if (expected != LS_OK && (!*message || strstr(message, STALE))) {
        fail(at, "left no message");
    }
    check_contains(at, message, part);
}
