// What the tests of full-body IK, springs, driven joints and ragdolls share.

#ifndef LISSOM_TESTS_HERO_H
#define LISSOM_TESTS_HERO_H

#include "figure.h"

#define FRAME (1.0 / 60)

// Parses the text on top of `base`, which may be NULL, and gives it to the figure's stack. The stack owns the
// result.
const ls_setup *dress(figure *self, const ls_setup *base, const char *text);
// The mannequin with its setup, and `text` on top of that.
figure load_mannequin(const char *clip, const char *text, const ls_setup **setup);
// The same for the hero, who has a ponytail, a cape and a skirt.
figure load_hero(const char *clip, const char *text, const ls_setup **setup);
// A setup is refused with a message that contains `part`.
void check_refused(const ls_rig *rig, const char *text, const char *part);

void stand_at(figure *self, ls_mat4 world);
// In Y-up metres.
ls_vec3 position_of(const figure *self, const char *joint);
// A joint's rotation in model space, for a rig whose scales are positive and even.
ls_quat model_rotation(const ls_pose *pose, uint32_t joint);
ls_quat product(ls_quat a, ls_quat b);
ls_vec3 rotated(ls_quat rotation, ls_vec3 vector);
// The largest distance in metres between a joint in one pose and in the other.
double largest_distance(const ls_pose *a, const ls_pose *b);
size_t count_gizmo_lines(const figure *self, uint32_t kind);

typedef struct skirt_fit {
    // Frames in which a thigh crosses the skirt, or in which the hem does not run round it.
    int escapes;
    // The least distance from a thigh's axis to a link of the skirt.
    double clearance;
} skirt_fit;

// Adds the hero's present pose to a fit.
void measure_skirt(const figure *hero, skirt_fit *fit);

#endif
