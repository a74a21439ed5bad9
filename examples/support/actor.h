// The mannequin with its setup, playing one clip through a constraint stack.

#pragma once

#include "figure.h"

#include <functional>

struct Actor {
    // The hero is the mannequin with a ponytail, a cape and a skirt.
    enum class Model : uint8_t { MANNEQUIN, HERO };

    // `more` is the text of a setup that goes on top of the model's own.
    explicit Actor(const char *clip, const std::string &more = "", Model model = Model::MANNEQUIN);

    uint32_t joint(const std::string &name) const;
    // In the world.
    Vec3 position_of(uint32_t joint) const;
    void play(const char *clip);

    // Puts it at `transform` and poses it, ready for a solve.
    void animate(const ls_mat4 &transform, double seconds);
    void draw(Scene &scene, Colour colour = WOOD) const;
    // Takes bits of ls_gizmo_kind.
    void draw_gizmos(Scene &scene, uint32_t kinds) const;

    Owned<ls_rig> rig;
    Owned<ls_setup> setup;
    Owned<ls_playhead> playhead;
    Owned<ls_pose> pose;
    Owned<ls_constraints> stack;
    Figure figure;
    ls_mat4 world = IDENTITY;
};

// Puts level ground at the height 0 under both feet.
void give_floor(ls_constraints *stack, const ls_pose *pose);

// Adds the lines that `draw` appends to its argument.
void draw_gizmos(Scene &scene, float radius, const std::function<ls_status(ls_gizmos &)> &draw);

// The body of a main() that takes the picture's path, or else writes NAME.gif.
int film(int count, char **arguments, const std::string &name, int frames_per_second,
         std::vector<Image> (*shoot)());
