// Chooses what to show of a rig that may be anything.

#pragma once

#include "anatomy.h"

#include <optional>

// Up to four clips, everyday ones first.
std::vector<const ls_clip *> choose_clips(const ls_rig *rig);

// Two bones in a row.
struct Limb {
    uint32_t root;
    uint32_t tip;
    // Where it touches things, in the tip's space: for a hand, near the fingertips.
    Vec3 effector;
    // Metres, up to the effector.
    float length;
};

// The right arm, or else the longest two bones in a row, if there are any.
std::optional<Limb> choose_limb(const Anatomy &body);
