// What the joints of an unknown rig are, guessed from their names and places.

#pragma once

#include "maths.h"

#include <string>
#include <vector>

enum class Role {
    other,
    root,
    pelvis,
    spine,
    neck,
    head,
    clavicle,
    upper_arm,
    forearm,
    hand,
    finger,
    thigh,
    shin,
    foot,
    toe
};

struct Anatomy {
    struct Joint {
        std::string name;
        uint32_t parent;
        Role role;
        // From the joint's space at rest to Y-up metres.
        ls_mat4 rest;
    };

    explicit Anatomy(const ls_rig *rig);

    Vec3 at(uint32_t joint) const { return position(joints[joint].rest); }
    // The joint with that role that is furthest to the character's right, or LS_NO_JOINT.
    uint32_t rightmost(Role role) const;

    std::vector<Joint> joints;
    // Round the joints at rest.
    Bounds bounds;
    // The skeleton's size as a share of a grown human's.
    float scale = 1;
    bool is_humanoid = false;
    Vec3 forward{0, 0, 1};
    Vec3 left{1, 0, 0};
};

// Whether `text`, in small letters, holds one of the words.
bool mentions(std::string text, std::initializer_list<const char *> words);

// From the rig's model space to Y-up metres.
ls_mat4 placement(const ls_rig *rig);

// Every joint's transform in the world, for a character that the host places by `host`.
std::vector<ls_mat4> world_transforms(ls_pose *pose, const ls_mat4 &host = IDENTITY);
