// A character looks at a moving ball and carries a bar in both hands, until the bar vanishes in mid-reach.

#include "support/actor.h"

namespace {

constexpr int FRAMES_PER_SECOND = 20;
constexpr double STEP = 1.0 / FRAMES_PER_SECOND;
constexpr float BAR_LENGTH = 0.7F;

uint32_t joint(const ls_rig *rig, const char *name) {
    uint32_t found = 0;
    check(ls_rig_find_joint(rig, name, &found));
    return found;
}

ls_goal_id add_look(const ls_rig *rig, ls_constraints *stack) {
    auto look = defaults(ls_goal_desc_init);
    look.kind = LS_GOAL_AIM;
    look.chain.root = joint(rig, "chest");
    look.chain.end = joint(rig, "head");
    look.offset = {0, 0.1F, 0.08F};
    look.spread[0] = 1;
    look.spread[1] = 2;
    look.spread[2] = 2;
    look.max_angle = 1.2F;
    look.ease_in = 0.5F;
    ls_goal_id goal = 0;
    check(ls_constraints_add_goal(stack, &look, &goal));
    return goal;
}

// Each hand has a place and a turn in the space of whatever the slot "bar" holds.
ls_goal_id add_grip(const ls_rig *rig, ls_constraints *stack, const char *hand, float side) {
    auto grip = defaults(ls_goal_desc_init);
    grip.chain.end = joint(rig, hand);
    grip.frame = LS_FRAME_SLOT;
    grip.frame_name = "bar";
    grip.offset = {-0.04F * side, -0.085F, 0};
    grip.position = {0.24F * side, 0, 0};
    // Fingers forwards, and the palm down.
    grip.rotation = {-0.5F, -0.5F * side, 0.5F * side, 0.5F};
    grip.ease_in = grip.ease_out = 0.7F;
    ls_goal_id goal = 0;
    grip.kind = LS_GOAL_ORIENTATION;
    check(ls_constraints_add_goal(stack, &grip, &goal));
    grip.kind = LS_GOAL_POSITION;
    check(ls_constraints_add_goal(stack, &grip, &goal));
    return goal;
}

std::vector<Image> shoot() {
    Actor actor("idle");
    ls_constraints *stack = actor.stack.get();
    const ls_goal_id look = add_look(actor.rig.get(), stack);
    const ls_goal_id grip = add_grip(actor.rig.get(), stack, "hand_l", 1);
    add_grip(actor.rig.get(), stack, "hand_r", -1);

    Camera camera;
    camera.eye = {-2.2F, 1.8F, 3.6F};
    camera.target = {0, 1.05F, 0.2F};
    std::vector<Image> images;
    for (int frame = 0; frame < 5 * FRAMES_PER_SECOND; ++frame) {
        const auto time = float(frame * STEP);
        const Vec3 ball{std::sin(0.4F * PI * time), 1.6F + 0.3F * std::sin(0.8F * PI * time), 0.9F};
        const ls_mat4 bar = placed({0, 1.15F + 0.12F * std::sin(3 * time), 0.36F}, 0.3F * std::sin(2 * time));
        // It is there long enough to be held, and later for half of a reach.
        const bool has_bar = (time > 0.2F && time < 2.6F) || (time > 3.6F && time < 4.05F);
        check(has_bar ? ls_constraints_bind(stack, "bar", 1, &bar) : ls_constraints_unbind(stack, "bar"));
        check(ls_constraints_set_goal_target(stack, look, &ball, nullptr));
        actor.animate(IDENTITY, STEP);
        check(ls_constraints_solve(stack, actor.pose.get(), STEP));

        auto report = defaults(ls_goal_report_init);
        check(ls_constraints_goal_report(stack, grip, &report));
        if (report.weight == 1 && report.position_residual > 1e-3F) {
            throw std::runtime_error("a hand has left the bar");
        }
        Scene scene;
        actor.draw(scene);
        scene.sphere(ball, 0.05F, RED);
        if (has_bar) {
            const Vec3 half = column(bar, 0) * (BAR_LENGTH / 2);
            scene.line(position(bar) - half, position(bar) + half, BLUE, 0.018F);
        }
        Image &image = images.emplace_back(render(scene, camera));
        caption(image, 0, "grip " + std::to_string(int(100 * report.weight)) + "%");
        caption(image, 1, has_bar || report.weight == 0 ? "" : "target lost", RED);
    }
    return images;
}

} // namespace

int main(int count, char **arguments) {
    return film(count, arguments, "carry", FRAMES_PER_SECOND, shoot);
}
