// An animator takes the mannequin from standing through a walk to a run and back, by its speed. It waves on
// the way, root motion carries it, and each footstep event leaves a print. Writes an animated GIF.

#include "support/figure.h"
#include "support/handles.h"

#include <cstdio>

namespace {

constexpr int FRAMES_PER_SECOND = 20;
constexpr int TICKS_PER_FRAME = 3;
constexpr int FRAME_COUNT = 7 * FRAMES_PER_SECOND;
constexpr int WAVE_FRAME = 24;

// What a player's stick might ask for, in metres a second.
float speed_at(float seconds) {
    const float running = smoothstep(3, 4, seconds) - smoothstep(5, 5.8F, seconds);
    return seconds < 0.6F || seconds > 6.2F ? 0 : 1.3F + 2.2F * running;
}

struct Footprint {
    Vec3 place;
    bool is_left;
};

class Character {
public:
    Character(const ls_rig *rig, const ls_graph *graph)
        : animator(own(ls_animator_destroy, ls_animator_create, graph, nullptr)),
          pose(own(ls_pose_destroy, ls_pose_create, rig, nullptr)), figure(rig) {
        check(ls_graph_find_parameter(graph, "speed", &speed));
        check(ls_graph_find_parameter(graph, "wave", &wave_trigger));
        check(ls_graph_find_event(graph, "footstep", &footstep));
        check(ls_rig_find_joint(rig, "foot_l", &left_foot));
        check(ls_rig_find_joint(rig, "foot_r", &right_foot));
    }

    void wave() { check(ls_animator_fire(animator.get(), wave_trigger)); }

    // The game's tick. It needs a pose only where a foot comes down.
    void tick(float wanted_speed, double seconds) {
        check(ls_animator_set_float(animator.get(), speed, wanted_speed));
        check(ls_animator_tick(animator.get(), seconds));

        // A game would sweep the step against its world, and report the rest by
        // ls_animator_accept_root_motion.
        ls_root_transform step;
        check(ls_animator_root_motion(animator.get(), &step));
        world = world * placed(step.translation, 2 * std::atan2(step.rotation.y, step.rotation.w));

        std::array<ls_event, 32> events{};
        check(ls_animator_events(animator.get(), events.data(), events.size()));
        for (uint32_t i = 0; i < ls_animator_event_count(animator.get()); i++) {
            if (events[i].id == footstep) {
                leave_print(events[i].value == 0);
            }
        }
    }

    Image draw() {
        check(ls_animator_evaluate(animator.get(), pose.get(), nullptr));
        Scene scene;
        figure.draw(scene, pose.get(), world);
        for (const Footprint &print : prints) {
            scene.box(placed(print.place), {0.12F, 0.004F, 0.28F}, print.is_left ? BLUE : RED);
        }
        const Vec3 centre = position(world) + Vec3{0, 0.8F, -0.6F};
        Image image = render(scene, {centre + Vec3{-3.9F, 1.3F, 2.4F}, centre, 0.5F, 480, 320});
        describe(image);
        return image;
    }

    [[nodiscard]] size_t steps() const { return prints.size(); }
    [[nodiscard]] float distance() const { return length(position(world)); }

private:
    void leave_print(bool is_left) {
        ls_mat4 foot;
        check(ls_animator_evaluate(animator.get(), pose.get(), nullptr));
        check(ls_pose_model_transform(pose.get(), is_left ? left_foot : right_foot, &foot));
        const Vec3 ankle = position(world * foot);
        prints.push_back({{ankle.x, 0, ankle.z + 0.08F}, is_left});
    }

    void describe(Image &image) const {
        auto active = defaults(ls_active_clip_init);
        for (uint32_t i = 0; i < ls_animator_active_clip_count(animator.get()); i++) {
            check(ls_animator_active_clip(animator.get(), i, &active));
            const long percent = std::lround(100 * active.weight * active.layer_weight);
            caption(image, int(i),
                    std::string(ls_clip_name(active.clip)) + " " + std::to_string(percent) + "%");
        }
    }

    Owned<ls_animator> animator;
    Owned<ls_pose> pose;
    Figure figure;
    uint32_t speed = 0;
    uint32_t wave_trigger = 0;
    uint32_t footstep = 0;
    uint32_t left_foot = 0;
    uint32_t right_foot = 0;
    ls_mat4 world = IDENTITY;
    std::vector<Footprint> prints;
};

} // namespace

int main(int count, char **arguments) try {
    const std::string output = count > 1 ? arguments[1] : "locomotion.gif";
    const std::string rig_path = mannequin_path();
    const std::string graph_path = rig_path.substr(0, rig_path.rfind('.')) + ".graph";
    const auto rig = load_rig(rig_path);
    const auto graph = own(ls_graph_release, ls_graph_load, rig.get(), graph_path.c_str(), nullptr);
    Character character(rig.get(), graph.get());

    std::vector<Image> frames;
    for (int frame = 0; frame < FRAME_COUNT; frame++) {
        if (frame == WAVE_FRAME) {
            character.wave();
        }
        for (int tick = 0; tick < TICKS_PER_FRAME; tick++) {
            character.tick(speed_at(float(frame) / FRAMES_PER_SECOND),
                           1.0 / (FRAMES_PER_SECOND * TICKS_PER_FRAME));
        }
        frames.push_back(character.draw());
    }
    write_gif(output, frames, FRAMES_PER_SECOND);
    std::printf("%zu footsteps over %.1f m: %s\n", character.steps(), character.distance(), output.c_str());
    return 0;
} catch (const std::exception &error) {
    (void)std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
}
