// The game's side: characters that walk over the terrain. It knows nothing of OpenGL.

#pragma once

#include "terrain.h"

#include <lissom.hpp>

#include <string>
#include <vector>

struct Steering {
    // Metres a second. Below zero, a matched character turns back.
    float speed = 0;
    // Radians a second, to the left.
    float turn = 0;
};

struct Character {
    lissom::Animator animator;
    lissom::Pose pose;
    lissom::Constraints constraints;
    Vec3 position{};
    float heading = 0;
    // The heading that it is steered to, which the camera follows.
    float course = 0;
    float speed = 0;
    Steering steering;
};

class World {
public:
    // With `is_matched` the hero moves by motion matching.
    World(const std::string &assets, size_t crowd_size, bool is_matched);

    void update(Steering steering, float seconds);
    const Character &hero() const { return characters.front(); }
    // How far the hero's planted feet are from the ground, at most. Negative if neither is planted.
    float hero_footing_error() const;

    lissom::Rig rig;
    // What the hero looks at.
    Vec3 firefly{};
    // For each character, the hero first: its place in the world, and a matrix for each joint.
    std::vector<ls_mat4> placements;
    std::vector<ls_mat4> palettes;
    std::vector<ls_gizmo_line> gizmo_lines;

private:
    void move(Character &character, float seconds) const;
    void move_matched(Character &character, float seconds) const;
    void draw_gizmos();

    std::vector<Character> characters;
    bool is_matched;
    uint32_t speed_parameter;
    ls_goal_id look = 0;
    float time = 0;
};
