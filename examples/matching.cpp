// Motion matching on the mannequin's three loops: it walks, stops, runs and turns back, by a stick alone. The
// query is drawn in orange and the match in blue. Writes an animated GIF.

#include "support/actor.h"

#include <cstdio>

namespace {

constexpr int FRAMES_PER_SECOND = 20;
constexpr int TICKS_PER_FRAME = 3;
constexpr double TICK = 1.0 / (FRAMES_PER_SECOND * TICKS_PER_FRAME);

// What the player asks for: a velocity in metres a second, for so many frames.
struct Stick {
    Vec3 velocity;
    int frames;
};
constexpr std::array<Stick, 6> SCRIPT{{{{0, 0, 0}, 8},
                                       {{0, 0, 1.3F}, 40},
                                       {{0, 0, 0}, 28},
                                       {{0, 0, 3.5F}, 32},
                                       {{0.1F, 0, -3.5F}, 40},
                                       {{0, 0, 0}, 32}}};

// A game would cook at build time, and load the package.
Owned<ls_rig> cook_rig() {
    const std::string mannequin = mannequin_path();
    const std::string project = mannequin.substr(0, mannequin.rfind('/')) + "/matching.cook";
    const auto cooked = own(ls_cook_result_destroy, ls_cook, project.c_str(), nullptr, nullptr);
    return own(ls_rig_release, ls_rig_load_memory, "matching.lsr", ls_cook_result_package(cooked.get()),
               ls_cook_result_package_size(cooked.get()), nullptr);
}

class Runner {
public:
    Runner() {
        const auto legs = own(ls_setup_release, ls_rig_setup, rig.get(), nullptr);
        check(ls_constraints_set_setup(stack.get(), legs.get()));
    }

    void tick(Vec3 velocity) {
        auto movement = defaults(ls_movement_init);
        movement.velocity = velocity;
        check(ls_animator_set_movement(animator.get(), &movement));
        check(ls_animator_tick(animator.get(), TICK));

        auto info = defaults(ls_animator_info_init);
        check(ls_animator_get_info(animator.get(), &info));
        world = placed(info.location.translation,
                       2 * std::atan2(info.location.rotation.y, info.location.rotation.w));
        check(ls_constraints_set_world(stack.get(), &world));
        check(ls_animator_evaluate(animator.get(), pose.get(), nullptr));
        give_floor(stack.get(), pose.get());
        check(ls_animator_solve(animator.get(), pose.get(), stack.get()));
    }

    Image draw() {
        Scene scene;
        figure.draw(scene, pose.get(), world);
        draw_gizmos(scene, 0.008F, [&](ls_gizmos &gizmos) {
            return ls_animator_draw_match_gizmos(animator.get(), &gizmos);
        });
        const Vec3 centre = position(world) + Vec3{0, 0.85F, 0};
        Image image = render(scene, {centre + Vec3{-4.6F, 1.6F, 1.2F}, centre, 0.5F, 480, 300});

        // The best candidates, each with its time and its cost.
        std::array<ls_match, 3> best{};
        size_t count = 0;
        check(ls_animator_match_candidates(animator.get(), best.data(), best.size(), &count));
        for (size_t rank = 0; rank < count; rank++) {
            std::array<char, 64> line{};
            (void)std::snprintf(line.data(), line.size(), "%s %.1f: %.0f", best[rank].clip, best[rank].time,
                                best[rank].cost);
            caption(image, int(rank), line.data());
        }
        return image;
    }

    [[nodiscard]] Vec3 place() const { return position(world); }

private:
    Owned<ls_rig> rig = cook_rig();
    // The cooker has added a graph of one match state.
    Owned<ls_graph> graph = own(ls_graph_release, ls_rig_graph, rig.get(), nullptr);
    Owned<ls_animator> animator = own(ls_animator_destroy, ls_animator_create, graph.get(), nullptr);
    Owned<ls_pose> pose = own(ls_pose_destroy, ls_pose_create, rig.get(), nullptr);
    Owned<ls_constraints> stack = own(ls_constraints_destroy, ls_constraints_create, rig.get(), nullptr);
    Figure figure{rig.get()};
    ls_mat4 world = IDENTITY;
};

std::vector<Image> shoot() {
    Runner runner;
    std::vector<Image> frames;
    Vec3 asked{};
    for (const Stick &stick : SCRIPT) {
        for (int frame = 0; frame < stick.frames; frame++) {
            for (int tick = 0; tick < TICKS_PER_FRAME; tick++) {
                runner.tick(stick.velocity);
            }
            frames.push_back(runner.draw());
        }
        asked = asked + stick.velocity * (float(stick.frames) / FRAMES_PER_SECOND);
    }
    const float miss = length(runner.place() - asked);
    std::printf("It ends %.0f cm from where the stick has sent it\n", 100 * miss);
    if (miss > 0.15F) {
        throw std::runtime_error("that is too far");
    }
    return frames;
}

} // namespace

int main(int count, char **arguments) {
    return film(count, arguments, "matching", FRAMES_PER_SECOND, shoot);
}
