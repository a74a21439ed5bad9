// A matched mannequin, and a stick to steer it with.

#ifndef LISSOM_TESTS_RUNNER_H
#define LISSOM_TESTS_RUNNER_H

#include "actor.h"

enum { FEATURES = 27, JOINTS = 22 };
#define MATCH_GRAPH "version 2\nstate move match locomotion"

// The package of assets/matching.cook.
ls_rig *cook_mannequin(void);
// A stack with the package's legs.
ls_constraints *create_legs(const ls_rig *rig);

ls_movement stick(double x, double z);
// A seeded player, who stops or takes another velocity every 0.7 s at 60 Hz.
ls_movement random_stick(uint32_t seed, uint32_t frame);
void hold(actor runner, ls_movement movement, double seconds, int rate);

ls_match_info match_info(actor runner);
ls_vec3 whereabouts(actor runner);
// About +Y from +Z, from -180 to 180.
double heading_degrees(actor runner);
// The clip that is playing, and its tags.
ls_match playing(actor runner);

#endif
