// A character with a constraint stack, for tests that solve one.

#ifndef LISSOM_TESTS_FIGURE_H
#define LISSOM_TESTS_FIGURE_H

#include "harness.h"

typedef struct figure {
    ls_rig *rig;
    ls_pose *pose;
    ls_constraints *stack;
    // NULL for a figure that stands at rest.
    ls_playhead *playhead;
} figure;

// Takes over the caller's reference to the rig.
figure make_figure(ls_rig *rig);
// Plays a clip of the file, unless `clip` is NULL.
figure load_figure(const char *path, const char *clip);
void destroy_figure(figure *self);

// Advances the playhead, if there is one, and poses the figure without solving.
void animate(figure *self, double seconds);
// One frame: animates and solves.
void step(figure *self, double seconds);
// Solves with every fade finished.
void settle(figure *self);

// In the world, at full weight.
ls_goal_desc position_goal(uint32_t end, ls_vec3 position);
ls_goal_desc orientation_goal(uint32_t end, ls_quat rotation);
ls_goal_desc aim_goal(uint32_t end, ls_vec3 forward, ls_vec3 position);
ls_goal_id add_goal(figure *self, const ls_goal_desc *desc);
ls_goal_report goal_report(const figure *self, ls_goal_id goal);
ls_constraints_info stack_info(const figure *self);

ls_vec3 plus(ls_vec3 a, ls_vec3 b);
ls_vec3 minus(ls_vec3 a, ls_vec3 b);
ls_vec3 scaled(ls_vec3 vector, double factor);
ls_vec3 cross(ls_vec3 a, ls_vec3 b);
double dot(ls_vec3 a, ls_vec3 b);
ls_vec3 unit(ls_vec3 vector);
double degrees_between(ls_vec3 a, ls_vec3 b);
double radians(double degrees);
ls_vec3 transform_vector(ls_mat4 matrix, ls_vec3 vector);
// A turn about +Y, then a translation.
ls_mat4 heading(double degrees, ls_vec3 position);
ls_mat4 model_transform(const ls_pose *pose, uint32_t joint);
// An axis of a joint in model space, at unit length.
ls_vec3 model_axis(const ls_pose *pose, uint32_t joint, ls_vec3 axis);

#endif
