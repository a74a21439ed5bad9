// Small rigs and solver calls whose results can be worked out by hand.

#ifndef LISSOM_TESTS_CHAINS_H
#define LISSOM_TESTS_CHAINS_H

#include "figure.h"

#define EXACT 1e-5
#define X_AXIS vec3(1, 0, 0)
#define Y_AXIS vec3(0, 1, 0)
#define Z_AXIS vec3(0, 0, 1)
#define ORIGIN vec3(0, 0, 0)

enum { SHOULDER, ELBOW, HAND };

// `count` joints from the origin, each `bone` from the one before, and none turned.
ls_rig *build_line(size_t count, ls_vec3 bone);
// Shoulder at the origin, elbow at (1, 0, 0), turned 90 degrees about Z, and hand at (1, 1, 0).
figure bent_arm(void);
// Moves the bent arm's hand along Z, so that one number tells what goals have done.
ls_goal_desc lift_goal(double height);
double lift(const figure *arm);
void set_rotation(ls_pose *pose, uint32_t joint, ls_quat rotation);
void set_scale(ls_pose *pose, uint32_t joint, ls_vec3 scale);

ls_reach_desc reach_desc(uint32_t end, ls_vec3 target);
ls_ik_options ik_options(void);
ls_ik_result reach(ls_pose *pose, const ls_reach_desc *desc, const ls_ik_options *options);

// Angles are in degrees.
ls_limit_desc hinge(uint32_t joint, ls_vec3 axis, double min, double max);
ls_limit_desc cone(uint32_t joint, ls_vec3 axis, double half_angle, double twist);
ls_limits *build_limits(const ls_rig *rig, const ls_limit_desc *descs, size_t count);

#endif
