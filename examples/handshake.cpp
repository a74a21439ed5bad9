// Two characters of different sizes shake hands. One leads; the other's palm follows the leader's.

#include "support/actor.h"

namespace {

constexpr int FRAMES_PER_SECOND = 20;
constexpr double STEP = 1.0 / FRAMES_PER_SECOND;

// Each looks at the other's head. The hand that is offered has its fingers forwards and its thumb up.
constexpr const char *LOOK = "tag idle 0 end aim head from neck socket head of partner\n";
constexpr const char *LEADER = R"(
trajectory shake
  key 0.35 at 0 0 0
  key 0.425 at 0 0.06 0
  key 0.5 at 0 -0.04 0
  key 0.575 at 0 0.06 0
  key 0.65 at 0 0 0
tag idle 0.2 3.8 grip palm_r at -0.02 1.05 0.5 turn 90 25 -90 trajectory shake ramps 0.9 0.9 ease 0.3 0.3
)";
constexpr const char *FOLLOWER =
    "tag idle 0.5 3.6 grip palm_r socket palm_r of partner turn 0 180 -130 ramps 0.8 0.8\n";

std::vector<Image> shoot() {
    std::array<Actor, 2> actors{Actor("idle", std::string(LOOK) + LEADER),
                                Actor("idle", std::string(LOOK) + FOLLOWER)};
    const std::array<ls_mat4, 2> places{
        placed({0, 0, -0.45F}), from_columns({-0.85F, 0, 0}, {0, 0.85F, 0}, {0, 0, -0.85F}, {0, 0, 0.45F})};
    const auto scheduler = own(ls_scheduler_destroy, ls_scheduler_create, nullptr);
    std::array<ls_member, 2> members{};
    std::array<const ls_tag_track *, 2> tags{};
    for (size_t i = 0; i < 2; ++i) {
        members[i] = {actors[i].stack.get(), actors[i].pose.get()};
        check(ls_scheduler_claim(scheduler.get(), members[i].constraints, i));
        check(ls_constraints_bind_character(members[i].constraints, "partner", 1 - i));
        check(ls_constraints_settle(members[i].constraints));
        check(ls_setup_find_tag_track(actors[i].setup.get(), "idle", &tags[i]));
    }

    Camera camera;
    camera.eye = {-4.2F, 1.7F, 0.9F};
    std::vector<Image> images;
    for (int frame = 0; frame < 4 * FRAMES_PER_SECOND; ++frame) {
        for (size_t i = 0; i < 2; ++i) {
            actors[i].animate(places[i], STEP);
            check(ls_constraints_feed_tags(members[i].constraints, tags[i], actors[i].playhead.get(), 1));
        }
        check(ls_scheduler_begin_frame(scheduler.get()));
        check(ls_scheduler_solve(scheduler.get(), members.data(), members.size(), STEP, nullptr));

        auto grip = defaults(ls_goal_report_init);
        check(ls_constraints_tag_report(members[1].constraints, tags[1], 1, &grip));
        if (grip.weight == 1 && grip.position_residual > 5e-3F) {
            throw std::runtime_error("the hands have parted");
        }
        Scene scene;
        actors[0].draw(scene);
        actors[1].draw(scene, BLUE);
        actors[1].draw_gizmos(scene, LS_GIZMO_TARGET);
        caption(images.emplace_back(render(scene, camera)), 0,
                "grip " + std::to_string(int(100 * grip.weight)) + "%");
    }
    return images;
}

} // namespace

int main(int count, char **arguments) {
    return film(count, arguments, "handshake", FRAMES_PER_SECOND, shoot);
}
