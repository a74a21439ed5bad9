// Draws a character: its meshes, skinned on the CPU, or its bones if it has none.

#pragma once

#include "bones.h"
#include "handles.h"

class Figure {
public:
    explicit Figure(const ls_rig *rig);

    // `host` places the character in the world. There is a weight for each blend shape, or none.
    void draw(Scene &scene, ls_pose *pose, const ls_mat4 &host = IDENTITY, Colour colour = WOOD,
              const std::vector<float> &weights = {}) const;

private:
    Bones bones;
    // The meshes' arrays last as long as it does.
    Owned<ls_skin> skin;
    std::vector<ls_mesh_info> meshes;
};
