// Seeded random per-frame calls on a player. Some of their arguments are invalid, and some valid but extreme.
// Each call that fails is checked to have left the saved state, the pose and the playhead as they were.

#ifndef LISSOM_TESTS_RANDOM_CALLS_H
#define LISSOM_TESTS_RANDOM_CALLS_H

#include "player.h"

typedef struct random_calls {
    player *target;
    uint64_t seed;
    // The chance that a number is NaN, infinite, negative, zero or huge, or that an index is out of range.
    double odd_share;
    size_t accepted;
    size_t refused;
} random_calls;

// Sets an input of the animator or the stack.
void call_random_setter(random_calls *calls);
// Ticks, and evaluates or solves in one of several ways. Says whether that wrote the whole pose.
int run_random_frame(random_calls *calls);
// A call that depends on the pose's content or on the playhead, neither of which is in a checkpoint.
void call_random_pose_function(random_calls *calls);

#endif
