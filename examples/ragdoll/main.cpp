// The hero trips at a run, falls as a ragdoll in Bullet, and gets up from where and how the body lies.

#include "../support/outfit.h"
#include "physics.h"

#include <cstdio>
#include <utility>

namespace {

// One frame in three is drawn.
constexpr int RATE = 60;
constexpr int DRAWN = 3;
constexpr float STEP = 1.0F / RATE;
constexpr float RUNNING_SPEED = 3.5F;
// In frames.
constexpr int FALL = 40;
constexpr int RISE = 170;
constexpr int END = RISE + 2 * RATE - 1;

std::vector<ls_body_state> states(const Actor &hero, uint32_t source) {
    std::vector<ls_body_state> all(ls_setup_ragdoll_body_count(hero.setup.get()));
    check(ls_constraints_ragdoll_states(hero.stack.get(), source, all.data(), all.size()));
    return all;
}

// Starts the clip that suits how the body lies, moves the character under it, and lets the ragdoll fade.
void get_up(Actor &hero) {
    auto report = defaults(ls_ragdoll_report_init);
    check(ls_constraints_ragdoll_report(hero.stack.get(), nullptr, &report));
    hero.play(report.facing > 0 ? "up_from_back" : "up_from_front");
    check(ls_pose_set_sample(hero.pose.get(), hero.playhead.get()));
    check(ls_constraints_ragdoll_report(hero.stack.get(), hero.pose.get(), &report));
    hero.world = report.world;
    check(ls_constraints_set_ragdoll(hero.stack.get(), nullptr, 0, 0.9F));
}

// Finds the furthest that a joint of the body is from where its last velocity would have taken it.
class JumpMeter {
public:
    float measure(const Actor &hero) {
        std::vector<Vec3> now;
        float largest = 0;
        for (uint32_t joint = hero.joint("pelvis"); joint < hero.joint("hair_0"); ++joint) {
            const size_t at = now.size();
            now.push_back(hero.position_of(joint));
            largest = before.empty() ? 0 : std::max(largest, length(now[at] - last[at] * 2 + before[at]));
        }
        before = std::exchange(last, now);
        return largest;
    }

private:
    std::vector<Vec3> before;
    std::vector<Vec3> last;
};

std::vector<Image> shoot() {
    Actor hero("run", "", Actor::Model::HERO);
    std::unique_ptr<Physics> physics;
    JumpMeter meter;
    std::vector<float> jumps;
    Camera camera;
    std::vector<Image> images;
    for (int frame = 0; frame < END; ++frame) {
        if (frame < FALL) {
            hero.world = placed({0, 0, RUNNING_SPEED * STEP * float(frame)});
        } else if (frame == FALL) {
            physics = std::make_unique<Physics>(hero.setup.get(), states(hero, LS_BODIES_SHOWN));
        } else if (frame == FALL + 3) {
            physics->push(hero.joint("shin_l"), {0, 0, -6});
            physics->push(hero.joint("shin_r"), {0, 0, -6});
        } else if (frame == RISE) {
            physics.reset();
            get_up(hero);
        }
        if (physics) {
            // The legs run on for a moment.
            const float strength = 1 - smoothstep(0.1F, 0.5F, float(frame - FALL) * STEP);
            physics->step(states(hero, LS_BODIES_ANIMATED), strength, STEP);
            const std::vector<ls_body_pose> poses = physics->poses();
            check(ls_constraints_set_ragdoll(hero.stack.get(), poses.data(), poses.size(), 0));
        }
        hero.animate(hero.world, STEP);
        check(ls_constraints_solve(hero.stack.get(), hero.pose.get(), STEP));
        jumps.push_back(meter.measure(hero));

        const Vec3 pelvis = hero.position_of(hero.joint("pelvis"));
        camera.target = {pelvis.x, 0.8F, pelvis.z};
        camera.eye = camera.target + Vec3{-4.4F, 1.1F, 1.2F};
        if (frame % DRAWN == 0) {
            Scene scene;
            hero.draw(scene);
            draw_outfit(scene, hero);
            caption(images.emplace_back(render(scene, camera)), 0, physics ? "ragdoll" : "animated");
        }
    }

    const float running = *std::max_element(jumps.begin(), jumps.begin() + FALL);
    const float going_in = std::max(jumps[FALL], jumps[FALL + 1]);
    const float coming_out = *std::max_element(jumps.begin() + RISE, jumps.begin() + RISE + RATE / 2);
    std::printf("Largest change of a joint's step: %.1f mm at a run, %.1f mm going in, %.1f mm coming out\n",
                1e3 * running, 1e3 * going_in, 1e3 * coming_out);
    if (going_in > running || coming_out > 0.01F) {
        throw std::runtime_error("the hand-over pops");
    }
    return images;
}

} // namespace

int main(int count, char **arguments) {
    return film(count, arguments, "ragdoll", RATE / DRAWN, shoot);
}
