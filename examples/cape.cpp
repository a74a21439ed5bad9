// The hero stands in a breeze, runs round a bend and stops. All that moves the outfit is in
// assets/hero.setup.

#include "support/outfit.h"

namespace {

constexpr int FRAMES_PER_SECOND = 20;
constexpr float STEP = 1.0F / FRAMES_PER_SECOND;
constexpr float RUNNING_SPEED = 3.5F;

std::vector<Image> shoot() {
    Actor hero("run", "", Actor::Model::HERO);
    const auto running = std::move(hero.playhead);
    hero.play("idle");
    const Vec3 breeze{-1, 0, 0};
    check(ls_constraints_set_spring_forces(hero.stack.get(), &breeze, nullptr));

    Vec3 place{0, 0, 0};
    float heading = 0;
    std::vector<Image> images;
    for (int frame = 0; frame < 4 * FRAMES_PER_SECOND; ++frame) {
        const float time = float(frame) * STEP;
        const float pace = smoothstep(0.3F, 0.8F, time) - smoothstep(2.6F, 3, time);
        heading += 0.4F * pace * STEP;
        place = place + column(placed(place, heading), 2) * (RUNNING_SPEED * pace * STEP);
        hero.animate(placed(place, heading), STEP);
        check(ls_playhead_advance(running.get(), STEP));
        check(ls_pose_set_blend(hero.pose.get(), hero.playhead.get(), running.get(), pace));
        check(ls_constraints_solve(hero.stack.get(), hero.pose.get(), STEP));

        Scene scene;
        hero.draw(scene);
        draw_outfit(scene, hero);
        Camera camera;
        camera.target = place + Vec3{0, 0.95F, 0};
        camera.eye = transform_point(hero.world, {-4.2F, 1.7F, -0.8F});
        images.push_back(render(scene, camera));
    }
    return images;
}

} // namespace

int main(int count, char **arguments) {
    return film(count, arguments, "cape", FRAMES_PER_SECOND, shoot);
}
