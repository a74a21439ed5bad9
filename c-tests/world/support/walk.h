// Walks a figure along +Z over some ground, as an engine would, and measures its feet from the pose alone.

#ifndef LISSOM_TESTS_WALK_H
#define LISSOM_TESTS_WALK_H

#include "bodies.h"

enum { MOST_LEGS = 4 };

typedef enum terrain {
    STAIRS_UP,
    STAIRS_DOWN,
    SLOPE_UP,
    SLOPE_DOWN,
    SLOPE_ACROSS,
    PLATFORM,
    TERRAIN_COUNT
} terrain;

typedef struct walker {
    figure body;
    // Metres a second.
    double speed;
    // The size of the stairs, as a share of those for people.
    double size;
    size_t leg_count;
    const char *ankles[MOST_LEGS];
    // Rays are cast in one frame of this many, and arrive a frame late unless it is 1.
    int frames_a_ray;
    // Contacts to feed, or NULL to leave them to the feet.
    const ls_contact_track *contacts;
} walker;

// Checks that every foot plants often and never jumps, and that a planted one slides under 2 mm, sinks under
// 5 mm and touches the ground. Returns the furthest that the pelvis dropped.
double check_walk(walker *self, terrain ground);

#endif
