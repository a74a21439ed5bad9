// What every C test includes. A test is a program whose main() calls RUN for each of its cases. The first
// check that fails prints what it saw and ends the program.

#ifndef LISSOM_TESTS_HARNESS_H
#define LISSOM_TESTS_HARNESS_H

#include <lissom.h>

#include <math.h>
#include <stdio.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PI 3.14159265358979323846

#define RUN(test_case) (begin_case(#test_case), (test_case)())

// The checks take the actual value first. NaN is near nothing.
#define CHECK(condition) ((condition) ? (void)0 : fail(AT(condition), "is false"))
#define CHECK_EQUAL(actual, expected) check_equal(AT(actual), (long long)(actual), (long long)(expected))
#define CHECK_TEXT(actual, expected) check_text(AT(actual), actual, expected)
#define CHECK_CONTAINS(actual, part) check_contains(AT(actual), actual, part)
#define CHECK_NEAR(actual, expected, tolerance) check_near(AT(actual), actual, expected, tolerance)
#define CHECK_VEC3(actual, expected, tolerance) check_vec3(AT(actual), actual, expected, tolerance)
// A quaternion and its negative are the same rotation.
#define CHECK_QUAT(actual, expected, tolerance) check_quat(AT(actual), actual, expected, tolerance)
#define CHECK_MAT4(actual, expected, tolerance) check_mat4(AT(actual), actual, expected, tolerance)
#define CHECK_TRANSFORM(actual, expected, tolerance) check_transform(AT(actual), actual, expected, tolerance)
#define CHECK_OK(call) check_status(AT(call), call, LS_OK, "")
// The call gives this status, and leaves a new message that contains `part`.
#define CHECK_FAILS(call, status, part) (forget_last_error(), check_status(AT(call), call, status, part))

// Paths. Each lasts until the program ends.

// A file of the corpus, such as "usd/human/rig.usdc". Without the corpus the program ends as skipped, so
// cases that need it belong in a file of their own.
const char *corpus_path(const char *relative);
// A file of this repository.
const char *source_path(const char *relative);
// The project's own character.
const char *mannequin_path(void);

// Maths, independent of the library's.

ls_vec3 vec3(double x, double y, double z);
double distance(ls_vec3 a, ls_vec3 b);
// A rotation about a unit axis.
ls_quat turn(double x, double y, double z, double degrees);
ls_quat no_turn(void);
// With a scale of 1.
ls_transform transform(ls_vec3 translation, ls_quat rotation);
ls_mat4 from_columns(ls_vec3 x, ls_vec3 y, ls_vec3 z, ls_vec3 translation);
ls_mat4 translation(double x, double y, double z);
ls_vec3 transform_point(ls_mat4 matrix, ls_vec3 point);

// Fixtures. Each checks that the library accepts it; the caller releases or destroys what it gets.

// A Y-up rig in metres, bound at rest.
ls_rig *build_rig(const char *const *paths, const ls_transform *rest, size_t count);
// Shoulder at (0, 1, 0), Shoulder/Elbow at (1, 1, 0) and Shoulder/Elbow/Hand at (2, 1, 0), none turned.
ls_rig *build_arm(void);
enum { ARM_SHOULDER, ARM_ELBOW, ARM_HAND, ARM_JOINT_COUNT };
// A linear track, which borrows the arrays.
ls_track_desc track(uint32_t channel, uint32_t joint, const double *times, size_t key_count,
                    const float *values);
ls_clip *build_clip(const char *name, const char *const *paths, size_t joint_count,
                    const ls_track_desc *tracks, size_t track_count);
// A clip that turns one joint evenly, from `from` at time 0 to `to` at `seconds`.
ls_clip *build_turning_clip(const char *name, const char *path, ls_quat from, ls_quat to, double seconds);
// A playhead that plays once, standing at `time`.
ls_playhead *playhead_at(const ls_rig *rig, const ls_clip *clip, double time);
ls_pose *rest_pose(const ls_rig *rig);

// Look-ups that must succeed.

uint32_t joint_named(const ls_rig *rig, const char *name);
const ls_clip *clip_named(const ls_rig *rig, const char *name);
ls_transform local_transform(const ls_pose *pose, uint32_t joint);
ls_vec3 model_position(const ls_pose *pose, uint32_t joint);
// After the rig's placement: in Y-up metres.
ls_vec3 placed_position(const ls_pose *pose, uint32_t joint);
// A hash of the bits of every local transform, to show that a pose has not changed.
uint64_t pose_hash(const ls_pose *pose);

// What the macros call.

#define AT(expression) place(__FILE__, __LINE__, #expression)

#if defined(__GNUC__)
#define NO_RETURN __attribute__((noreturn))
#else
#define NO_RETURN __declspec(noreturn)
#endif

typedef struct check_place {
    const char *file;
    int line;
    const char *expression;
} check_place;

check_place place(const char *file, int line, const char *expression);
void begin_case(const char *name);
NO_RETURN void fail(check_place at, const char *format, ...);
void forget_last_error(void);
void check_equal(check_place at, long long actual, long long expected);
void check_text(check_place at, const char *actual, const char *expected);
void check_contains(check_place at, const char *actual, const char *part);
void check_near(check_place at, double actual, double expected, double tolerance);
void check_vec3(check_place at, ls_vec3 actual, ls_vec3 expected, double tolerance);
void check_quat(check_place at, ls_quat actual, ls_quat expected, double tolerance);
void check_mat4(check_place at, ls_mat4 actual, ls_mat4 expected, double tolerance);
void check_transform(check_place at, ls_transform actual, ls_transform expected, double tolerance);
void check_status(check_place at, ls_status actual, ls_status expected, const char *part);

#ifdef __cplusplus
}
#endif

#endif
