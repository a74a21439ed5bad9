#include "actor.h"

#include <cstdio>

namespace {

Owned<ls_setup> load_setup(const ls_rig *rig, const std::string &more, Actor::Model model) {
    auto base =
        own(ls_setup_release, ls_setup_load, rig, nullptr, LISSOM_SOURCE_DIR "/assets/mannequin.setup");
    if (model == Actor::Model::HERO) {
        base = own(ls_setup_release, ls_setup_load, rig, base.get(), LISSOM_SOURCE_DIR "/assets/hero.setup");
    }
    return own(ls_setup_release, ls_setup_parse, rig, base.get(), more.c_str());
}

Owned<ls_playhead> playhead_of(const ls_rig *rig, const char *name) {
    const ls_clip *clip = nullptr;
    check(ls_rig_find_clip(rig, name, &clip));
    return own(ls_playhead_destroy, ls_playhead_create, rig, clip, nullptr);
}

} // namespace

Actor::Actor(const char *clip, const std::string &more, Model model)
    : rig(load_rig(model == Model::HERO ? LISSOM_SOURCE_DIR "/assets/hero.usda" : mannequin_path())),
      setup(load_setup(rig.get(), more, model)), playhead(playhead_of(rig.get(), clip)),
      pose(own(ls_pose_destroy, ls_pose_create, rig.get(), nullptr)),
      stack(own(ls_constraints_destroy, ls_constraints_create, rig.get(), nullptr)), figure(rig.get()) {
    check(ls_constraints_set_setup(stack.get(), setup.get()));
}

uint32_t Actor::joint(const std::string &name) const {
    uint32_t found = 0;
    check(ls_rig_find_joint(rig.get(), name.c_str(), &found));
    return found;
}

Vec3 Actor::position_of(uint32_t joint) const {
    ls_mat4 model;
    check(ls_pose_model_transform(pose.get(), joint, &model));
    return transform_point(world, position(model));
}

void Actor::play(const char *clip) {
    playhead = playhead_of(rig.get(), clip);
}

void Actor::animate(const ls_mat4 &transform, double seconds) {
    world = transform;
    check(ls_constraints_set_world(stack.get(), &world));
    check(ls_playhead_advance(playhead.get(), seconds));
    check(ls_pose_set_sample(pose.get(), playhead.get()));
}

void Actor::draw(Scene &scene, Colour colour) const {
    figure.draw(scene, pose.get(), world, colour);
}

void Actor::draw_gizmos(Scene &scene, uint32_t kinds) const {
    ::draw_gizmos(scene, 0.003F, [&](ls_gizmos &gizmos) {
        gizmos.kinds = kinds;
        return ls_constraints_draw_gizmos(stack.get(), pose.get(), &gizmos);
    });
}

void give_floor(ls_constraints *stack, const ls_pose *pose) {
    for (uint32_t leg = 0; leg < 2; leg++) {
        auto ground = defaults(ls_ground_hit_init);
        Vec3 heel;
        check(ls_constraints_foot_probe(stack, pose, leg, &heel, &ground.position));
        ground.position.y = 0;
        check(ls_constraints_set_ground(stack, leg, &ground));
    }
}

void draw_gizmos(Scene &scene, float radius, const std::function<ls_status(ls_gizmos &)> &draw) {
    std::vector<ls_gizmo_line> lines(4096);
    auto gizmos = defaults(ls_gizmos_init);
    gizmos.lines = lines.data();
    gizmos.line_capacity = lines.size();
    check(draw(gizmos));
    lines.resize(gizmos.line_count);
    for (const ls_gizmo_line &line : lines) {
        const Colour colour{float(line.colour[0]), float(line.colour[1]), float(line.colour[2])};
        scene.line(line.start, line.end, colour * (1 / 255.0F), radius);
    }
}

int film(int count, char **arguments, const std::string &name, int frames_per_second,
         std::vector<Image> (*shoot)()) try {
    const std::string output = count > 1 ? arguments[1] : name + ".gif";
    write_gif(output, shoot(), frames_per_second);
    std::printf("Wrote %s\n", output.c_str());
    return 0;
} catch (const std::exception &error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
}
