// A character who only has an idle clip picks a box up from the floor, by full-body goals on its two hands.

#include "support/actor.h"

namespace {

constexpr int FRAMES_PER_SECOND = 20;
constexpr float STEP = 1.0F / FRAMES_PER_SECOND;
constexpr Vec3 BOX_SIZE{0.36F, 0.3F, 0.26F};

// The palm lies on a side of the box, with the fingers forwards and down. Returns the goal of its position.
ls_goal_id add_grip(const Actor &actor, const char *hand, float side) {
    auto grip = defaults(ls_goal_desc_init);
    grip.chain.end = actor.joint(hand);
    grip.chain.method = LS_METHOD_FULL_BODY;
    grip.frame = LS_FRAME_SLOT;
    grip.frame_name = "box";
    grip.offset = {-0.025F * side, -0.075F, 0};
    grip.position = {side * BOX_SIZE.x / 2, 0.06F, 0};
    grip.rotation = {-0.38F, 0, 0, 0.92F};
    grip.ease_in = 1.1F;
    ls_goal_id goal = 0;
    for (const uint32_t kind : {LS_GOAL_ORIENTATION, LS_GOAL_POSITION}) {
        grip.kind = kind;
        check(ls_constraints_add_goal(actor.stack.get(), &grip, &goal));
    }
    return goal;
}

std::vector<Image> shoot() {
    Actor actor("idle", "full-body balance 1");
    ls_constraints *stack = actor.stack.get();
    const ls_goal_id grip = add_grip(actor, "hand_l", 1);
    add_grip(actor, "hand_r", -1);

    Camera camera;
    camera.eye = {-3.9F, 1.5F, 2};
    camera.target = {0, 0.88F, 0.15F};
    std::vector<Image> images;
    for (int frame = 0; frame < 3 * FRAMES_PER_SECOND; ++frame) {
        const float lifted = smoothstep(1.3F, 2.6F, float(frame) * STEP);
        const ls_mat4 box = placed(mix({0, BOX_SIZE.y / 2, 0.42F}, {0, 1, 0.33F}, lifted));
        check(ls_constraints_bind(stack, "box", 1, &box));
        actor.animate(IDENTITY, STEP);
        const Vec3 planted = actor.position_of(actor.joint("foot_l"));
        check(ls_constraints_solve(stack, actor.pose.get(), STEP));

        auto report = defaults(ls_goal_report_init);
        check(ls_constraints_goal_report(stack, grip, &report));
        const float slid = length(actor.position_of(actor.joint("foot_l")) - planted);
        if (slid > 2e-3F || (report.weight == 1 && report.position_residual > 2e-3F)) {
            throw std::runtime_error("a hand has left the box, or a foot its place");
        }
        Scene scene;
        actor.draw(scene);
        scene.box(box, BOX_SIZE, BLUE);
        images.push_back(render(scene, camera));
    }
    return images;
}

} // namespace

int main(int count, char **arguments) {
    return film(count, arguments, "pick_up", FRAMES_PER_SECOND, shoot);
}
