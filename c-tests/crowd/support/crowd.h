// What the tests of batches share.

#ifndef LISSOM_TESTS_CROWD_H
#define LISSOM_TESTS_CROWD_H

#include "harness.h"

#ifdef __cplusplus
extern "C" {
#endif

#include "figure.h"

#define FRAME_SECONDS (1.0 / 60)

// The arm, with the clips "raise" and "lower", which turn its shoulder about Z by 60 and -60 degrees in a
// second.
ls_rig *build_waving_arm(void);
// A graph for that arm, which blends the two by the parameter 0 and fires "tick" 0.02 s into "raise".
ls_graph *parse_waving_graph(const ls_rig *rig);

ls_batch_options batch_options(void);
ls_batch *create_batch(const ls_batch_options *options);
ls_batch_info batch_info(const ls_batch *batch);
// A frame of a sixtieth of a second, with `stride` matrices for each of `count` characters.
ls_batch_frame frame_into(ls_mat4 *palettes, size_t stride, size_t count);

// It has a rig and nothing else.
ls_character character_of(const ls_rig *rig);
// It loops one clip, or blends two if `to` is not NULL.
ls_character playing(const ls_rig *rig, const char *from, const char *to, double time, float weight);
ls_character animated(const ls_graph *graph, double time);
// Destroys its objects, but for a scheduler.
void destroy_character(ls_character *character);
// A frame by the calls for one character, into its own pose or else into `spare`. It leaves a claimed stack
// unsolved, and returns the pose.
ls_pose *pose_singly(const ls_character *character, ls_pose *spare);

// An ls_parallel_for with a thread for each range.
void run_on_threads(void *user, ls_batch *batch, uint32_t range_count);

#ifdef __cplusplus
}
#endif

#endif
