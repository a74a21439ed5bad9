// The hero of examples/action.cpp, with feet on level ground.

#ifndef LISSOM_TESTS_HERO_H
#define LISSOM_TESTS_HERO_H

#include "action.h"

typedef struct body {
    ls_rig *rig;
    ls_graph *graph;
    ls_setup *setup;
    // Joints.
    uint32_t chest;
    uint32_t ankles[2];
} body;

body load_mannequin(void);
// Without the corpus, the program ends as skipped.
body load_humanoid(void);
void release_body(body body);

actor create_hero(body body);
ls_constraints *create_feet(body body);
// Where the animator has taken the hero.
ls_mat4 world_of(actor hero);
// Evaluates the pose, and then plants its feet.
void pose_on_ground(actor hero, ls_constraints *stack);

// Walks at speeds from 0.3 to 6 m/s, up to 90 degrees off its facing, and checks its root, chest and feet.
void check_gaits(body body);

#endif
