// Rollbacks and host poses on a real humanoid.

#include "figure.h"
#include "player.h"

static body humanoid;

static void mispredicted_frames_leave_no_trace(void) {
    check_rollbacks(humanoid);
}

// The furthest that any joint is from where `earlier` has it. `earlier` then becomes the pose.
static double longest_step(ls_pose *earlier, const ls_pose *pose) {
    double longest = 0;
    for (uint32_t joint = 0; joint < ls_rig_joint_count(humanoid.rig); joint++) {
        longest = fmax(longest, distance(placed_position(earlier, joint), placed_position(pose, joint)));
    }
    CHECK_OK(ls_pose_copy(earlier, pose));
    return longest;
}

static void a_ragdoll_gets_up_without_a_jump(void) {
    static const int rates[] = {30, 240};
    const actor ragdoll = create_actor_on(humanoid.rig, "state dead clip Death01 once start 1\n", NULL);
    tick(ragdoll, 0);
    for (size_t at = 0; at < COUNT(rates); at++) {
        const actor hero =
            create_actor_on(humanoid.rig,
                            "parameter up trigger\nstate limp pose physics\nstate idle clip Idle_Loop\n"
                            "transition limp -> idle inertialize 1 when up\n",
                            NULL);
        ls_pose *last = rest_pose(humanoid.rig);
        CHECK_OK(ls_animator_set_pose(hero.animator, "physics", posed(ragdoll)));
        tick(hero, 0.1);
        const double gap = longest_step(last, posed(hero));
        fire(hero, "up");
        double steps[2] = {0, 0};
        for (int frame = 0; frame < 3 * rates[at] / 2; frame++) {
            tick(hero, 1.0 / rates[at]);
            steps[frame > 0] = fmax(steps[frame > 0], longest_step(last, posed(hero)));
        }
        printf("%d Hz: of a gap of %.0f cm, the first frame covers %.2f cm and none more than %.1f cm\n",
               rates[at], 100 * gap, 100 * steps[0], 100 * steps[1]);
        CHECK(gap > 1.5);
        // A smooth step covers 3 t^2 at first, and is 1.5 times as fast as its mean at most. Joints swing on
        // arcs.
        CHECK(steps[0] < 2 * gap * 3 / (rates[at] * rates[at]) + 2e-3);
        CHECK(steps[1] < 2 * gap * 1.5 / rates[at]);
        ls_pose_destroy(last);
        destroy_actor(hero);
    }
    destroy_actor(ragdoll);
}

int main(void) {
    humanoid = load_humanoid();
    RUN(a_ragdoll_gets_up_without_a_jump);
    RUN(mispredicted_frames_leave_no_trace);
    release_body(humanoid);
    return 0;
}
