// What the animator's tests share: an arm with clips that can be worked out by hand, and short calls.

#ifndef LISSOM_TESTS_ACTOR_H
#define LISSOM_TESTS_ACTOR_H

#include "harness.h"

// A clip for the arm, with exact keys.
ls_clip *arm_clip(const char *name, const ls_track_desc *tracks, size_t track_count);
// It turns a joint evenly from one rotation to another.
ls_clip *arm_turn(const char *name, uint32_t joint, ls_quat from, ls_quat to, double seconds);

// The arm with these clips:
//   zero, thirty, sixty, ninety   the elbow held at so many degrees about Z, for 1 s
//   bend, slow                    the elbow from 0 to 90 degrees, in 1 s and in 2 s
//   slide                         the shoulder 2 m along X and 1 m up, in 1 s
//   veer                          the shoulder 1 m along X while it turns 90 degrees about Y, in 1 s
//   blink                         the curve "lid" from 0 to 1, in 1 s
ls_rig *arm_with_clips(void);
// A rig with one clip more. Both arguments are released.
ls_rig *with_clip(ls_rig *rig, ls_clip *clip);

typedef struct actor {
    ls_animator *animator;
    ls_pose *pose;
} actor;

ls_graph *parse_graph(const ls_rig *rig, const char *text);
actor create_actor_on(const ls_rig *rig, const char *text, const ls_animator_options *options);
// On the rig that arm_with_clips returns.
actor create_actor(const char *text);
void destroy_actor(actor actor);

uint32_t parameter(actor actor, const char *name);
void set_float(actor actor, const char *name, double value);
void set_bool(actor actor, const char *name, int value);
void fire(actor actor, const char *name);
void tick(actor actor, double seconds);
// Evaluates the pose, and gives it.
ls_pose *posed(actor actor);
// About Z, from -180 to 180.
double degrees(const ls_pose *pose, uint32_t joint);
double elbow(actor actor);
ls_active_state current(actor actor, uint32_t layer);
ls_active_clip active_clip(actor actor, uint32_t index);
ls_animator_info info(actor actor);
ls_root_transform root_motion(actor actor);
// The names of the last tick's events, with spaces between. It lasts until the next call.
const char *event_names(actor actor);

typedef struct checkpoint {
    unsigned char bytes[8192];
    size_t size;
} checkpoint;

// The stack may be NULL.
checkpoint save(actor actor, const ls_constraints *constraints);
int are_equal(const checkpoint *a, const checkpoint *b);

#endif
