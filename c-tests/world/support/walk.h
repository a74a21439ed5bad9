// Walks a figure along +Z over some ground, as an engine would, and measures its feet from the pose alone.

#ifndef LISSOM_TESTS_WALK_H
#define LISSOM_TESTS_WALK_H

#include "bodies.h"

enum { MOST_LEGS = 4 };

// Stairs rise by 17 cm in 30, and slopes by 25 degrees.
typedef enum terrain {
    STAIRS_UP,
    STAIRS_DOWN,
    SLOPE_UP,
    SLOPE_DOWN,
    SLOPE_ACROSS,
    PLATFORM,
    FLAT,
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
    // Frames a second.
    int rate;
    // Rays are cast in one frame of this many, and arrive a frame late unless it is 1.
    int frames_a_ray;
    // Whether a third ray is cast, at the look-ahead probe.
    int looks_ahead;
    // Contacts to feed, or NULL to leave them to the feet.
    const ls_contact_track *contacts;
    // If it is set, its root motion moves the figure, which winds from side to side and makes a stop. Its
    // first parameter is 0 for the stop, and otherwise 1.
    ls_animator *animator;
    // Where along Z it starts.
    double start;
} walker;

// The worst of a walk, in metres and seconds.
typedef struct walk_result {
    // Of a planted heel or ball: along the ground, into it, and above a slope.
    double slide;
    double sink;
    double hover;
    // How far below the ground a toe joint has been, planted or not.
    double toe_depth;
    // Of an ankle or a knee, and of an ankle alone.
    double speed;
    double ankle_speed;
    // Of the pelvis.
    double drop;
    double drop_speed;
    // The times that an animated foot came down and lifted again, and how many of those never locked.
    int stances;
    int missed_stances;
    // Of the foot that has the least.
    int plants;
    double planted_share;
} walk_result;

// Two legs on full-sized stairs at 60 Hz, with two rays a foot in every frame.
walker biped(figure body, const char *left_ankle, const char *right_ankle);
ls_foot_report foot_report(const figure *body, uint32_t leg);
// One frame over level ground at a height in the world.
void step_on_ground(figure *body, double level, double seconds);
// The same with a level for each foot.
void step_on_levels(figure *body, double left, double right, double seconds);
// Walks for 6 s.
walk_result walk(walker *self, terrain ground);
// Checks that every foot plants often and never jumps, and that a planted one slides under 2 mm, sinks under
// 5 mm and touches the ground.
walk_result check_walk(walker *self, terrain ground);

#endif
