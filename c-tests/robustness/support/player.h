// The mannequin with every kind of temporal state: an animator, feet, tags and speed limits.

#ifndef LISSOM_TESTS_PLAYER_H
#define LISSOM_TESTS_PLAYER_H

#include "harness.h"

#ifdef __cplusplus
extern "C" {
#endif

#include "figure.h"

enum { PARAMETER_SPEED, PARAMETER_WAVE, PARAMETER_STEPS, PARAMETER_ARMED, PARAMETER_COUNT };
enum { STATE_IDLE, STATE_MOVE, STATE_DASH, STATE_NONE, STATE_WAVE, STATE_COUNT };
enum { LEG_COUNT = 2, GOAL_COUNT = 4 };

typedef struct player_assets {
    ls_rig *rig;
    ls_setup *setup;
    ls_graph *graph;
    // Of the clip "wave", borrowed from the setup.
    const ls_tag_track *tags;
    // Of the clip "walk".
    ls_contact_track *contacts;
} player_assets;

// From the mannequin's file, or from a package of it.
player_assets load_player_assets(const char *path);
void release_player_assets(player_assets *assets);

typedef struct player {
    const player_assets *assets;
    // Its playhead plays "walk".
    figure body;
    ls_animator *animator;
    // The host's own state, which it rolls back itself. Zero is no goal.
    ls_goal_id goals[GOAL_COUNT];
} player;

// The options of the stack may be NULL.
player create_player(const player_assets *assets, const ls_constraints_options *options);
void destroy_player(player *self);

typedef struct saved_state {
    size_t size;
    unsigned char bytes[16384];
} saved_state;

// Of the animator and the stack.
void save_player(const player *self, saved_state *out);
int are_states_equal(const saved_state *a, const saved_state *b);

// A fresh hit on level ground that does not move.
ls_ground_hit level_hit(ls_vec3 position);

#ifdef __cplusplus
}
#endif

#endif
