// 100 mannequins with four goals each, under a budget.

#include "bodies.h"

enum { CROWD = 100, GOALS = 4, LONGEST_INTERVAL = 8 };

static figure crowd[CROWD];
static ls_constraints *stacks[CROWD];
static int waited[CROWD];
static ls_governor *governor;

// The goals on the feet act only at this LOD and finer ones.
static void gather(uint32_t feet_lod) {
    const char *const ends[GOALS] = {"hand_l", "hand_r", "foot_l", "foot_r"};
    ls_rig *rig = NULL;
    CHECK_OK(ls_rig_load(mannequin_path(), NULL, &rig));
    for (size_t i = 0; i < CROWD; ++i) {
        crowd[i] = make_figure(ls_rig_retain(rig));
        stacks[i] = crowd[i].stack;
        waited[i] = 0;
        for (size_t goal = 0; goal < GOALS; ++goal) {
            ls_goal_desc desc =
                position_goal(joint_named(rig, ends[goal]), vec3(0, goal < 2 ? 1.2 : 0.4, 0.2));
            desc.max_lod = goal < 2 ? desc.max_lod : feet_lod;
            add_goal(&crowd[i], &desc);
        }
    }
    ls_rig_release(rig);
    CHECK_OK(ls_governor_create(NULL, &governor));
}

static void disband(void) {
    for (size_t i = 0; i < CROWD; ++i) {
        destroy_figure(&crowd[i]);
    }
    ls_governor_destroy(governor);
}

// Returns the goals that were really solved, and checks that nobody has waited too long.
static uint32_t frame(size_t count, uint32_t budget, ls_governor_report *report) {
    ls_governor_report_init(report, sizeof *report);
    CHECK_OK(ls_governor_update(governor, stacks, count, budget, report));
    CHECK_EQUAL(report->full_count + report->reduced_count + report->floor_count, count);
    uint32_t solved = 0;
    for (size_t i = 0; i < count; ++i) {
        step(&crowd[i], 1.0 / 60);
        const ls_constraints_info info = stack_info(&crowd[i]);
        solved += info.was_held ? 0 : info.applied_count;
        waited[i] = info.was_held ? waited[i] + 1 : 0;
        CHECK(waited[i] < LONGEST_INTERVAL);
    }
    CHECK(solved <= report->cost);
    return solved;
}

static void a_budget_of_150_holds_evenly_in_every_frame(void) {
    gather(UINT32_MAX);
    ls_governor_report report;
    for (int tick = 0; tick < 120; ++tick) {
        // The camera sweeps over the crowd, while a fifth of it leaves and comes back.
        for (size_t i = 0; i < CROWD; ++i) {
            CHECK_OK(ls_constraints_set_importance(stacks[i], 1.0F / (1 + fabsf((float)i - (float)tick))));
        }
        const int is_whole = tick < 50 || tick >= 66;
        const uint32_t solved = frame(is_whole ? CROWD : 80, 150, &report);
        CHECK(solved <= 150 && solved >= 140);
        CHECK_EQUAL(report.shortfall, 0);
        if (tick == 49) {
            CHECK_EQUAL(stack_info(&crowd[49]).service, LS_SERVICE_FULL);
            CHECK(stack_info(&crowd[99]).interval > stack_info(&crowd[55]).interval);
        }
    }
    disband();
}

static void an_ample_budget_serves_all_and_an_impossible_one_is_reported(void) {
    gather(UINT32_MAX);
    ls_governor_report report;
    CHECK_EQUAL(frame(CROWD, 400, &report), 400);
    CHECK_EQUAL(report.full_count, CROWD);
    for (int tick = 0; tick < 16; ++tick) {
        // 100 characters in 8 frames are 13 in the fullest.
        CHECK(frame(CROWD, 30, &report) <= 13 * GOALS);
        CHECK_EQUAL(report.shortfall, 13 * GOALS - 30);
        CHECK_EQUAL(report.floor_count, CROWD);
    }
    CHECK_EQUAL(stack_info(&crowd[0]).service, LS_SERVICE_FLOOR);
    // Those that wait to be settled go first, while the budget lasts.
    for (size_t i = 0; i < LONGEST_INTERVAL; ++i) {
        CHECK_OK(ls_constraints_settle(stacks[i]));
    }
    CHECK(frame(CROWD, 21 * GOALS, &report) <= 21 * GOALS);
    for (size_t i = 0; i < LONGEST_INTERVAL; ++i) {
        CHECK(!stack_info(&crowd[i]).was_held);
    }
    frame(CROWD, 30, &report);
    stacks[3] = NULL;
    CHECK_FAILS(ls_governor_update(governor, stacks, CROWD, 400, NULL), LS_ERROR_NULL_ARGUMENT, "stack");
    CHECK_EQUAL(stack_info(&crowd[0]).interval, LONGEST_INTERVAL);
    disband();
}

static void a_coarser_lod_makes_a_small_budget_possible(void) {
    gather(1);
    ls_governor_report report;
    for (int tick = 0; tick < 24; ++tick) {
        CHECK(frame(CROWD, 30, &report) <= 30);
        CHECK_EQUAL(report.shortfall, 0);
    }
    CHECK_EQUAL(stack_info(&crowd[99]).lod, 2);
    disband();
}

static void a_small_change_of_importance_changes_nothing(void) {
    gather(0);
    // With no frames to skip, a budget of 6 serves one of two in full, and leaves the other its hands.
    ls_governor_options options;
    ls_governor_options_init(&options, sizeof options);
    options.max_interval = options.max_lod = 1;
    ls_governor_destroy(governor);
    CHECK_OK(ls_governor_create(&options, &governor));
    const float rivals[] = {0.9F, 1.2F, 1.3F, 0.9F, 0.7F};
    const size_t favoured[] = {0, 0, 1, 1, 0};
    for (size_t round = 0; round < COUNT(rivals); ++round) {
        CHECK_OK(ls_constraints_set_importance(stacks[1], rivals[round]));
        CHECK_OK(ls_governor_update(governor, stacks, 2, 6, NULL));
        CHECK_EQUAL(stack_info(&crowd[favoured[round]]).service, LS_SERVICE_FULL);
        CHECK_EQUAL(stack_info(&crowd[1 - favoured[round]]).service, LS_SERVICE_FLOOR);
    }
    disband();
}

int main(void) {
    RUN(a_budget_of_150_holds_evenly_in_every_frame);
    RUN(an_ample_budget_serves_all_and_an_impossible_one_is_reported);
    RUN(a_coarser_lod_makes_a_small_budget_possible);
    RUN(a_small_change_of_importance_changes_nothing);
    return 0;
}
