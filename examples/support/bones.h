// A jointed figure of capsules that follows a pose: an artist's mannequin for a humanoid, bare bones
// otherwise.

#pragma once

#include "anatomy.h"
#include "scene.h"

class Bones {
public:
    explicit Bones(const ls_rig *rig);

    void draw(Scene &scene, ls_pose *pose, const ls_mat4 &host, Colour colour) const;

private:
    // A sphere that a joint carries, in the joint's space.
    struct End {
        uint32_t joint;
        Vec3 offset;
        float radius;
    };
    struct Part {
        End start;
        End end;
        // In the space of the start's joint.
        Vec3 wide;
        float shade;
    };

    // Offsets and radii are in metres on a grown human at rest.
    End on(uint32_t joint, float radius, Vec3 offset = {}) const;
    void add(End start, End end, Vec3 wide = {}, float shade = 1);
    void add_bone(uint32_t joint, uint32_t child);
    void add_human_bone(uint32_t joint, uint32_t child);
    void add_human_joint(uint32_t joint);

    Anatomy body;
    std::vector<Part> parts;
};
