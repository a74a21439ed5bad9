// Checkpoints at the moments that are easiest to get wrong.

#include "player.h"

#include <float.h>

static player_assets assets;
static saved_state saved;

static uint64_t run_frame(player *self) {
    CHECK_OK(ls_animator_tick(self->animator, 1.0 / 60));
    CHECK_OK(ls_animator_evaluate(self->animator, self->body.pose, self->body.stack));
    return pose_hash(self->body.pose);
}

static void check_replay(player *original) {
    player twin = create_player(&assets, NULL);
    save_player(original, &saved);
    CHECK_OK(ls_animator_restore_state(twin.animator, twin.body.stack, saved.bytes, saved.size));
    for (int frame = 0; frame < 4; frame++) {
        CHECK(run_frame(original) == run_frame(&twin));
    }
    destroy_player(&twin);
}

// The arm has a speed limit, which a seek must release.
static void a_seek_on_a_held_frame_is_in_the_checkpoint(void) {
    player self = create_player(&assets, NULL);
    CHECK_OK(ls_constraints_set_interval(self.body.stack, 2));
    CHECK_OK(ls_animator_play(self.animator, STATE_DASH, LS_HANDOVER_FADE, 0, 0));
    for (int frame = 0; frame < 3; frame++) {
        run_frame(&self);
    }
    CHECK_OK(ls_animator_seek(self.animator, 0, 0.4));
    run_frame(&self);
    CHECK(stack_info(&self.body).was_held);
    check_replay(&self);
    destroy_player(&self);
}

static void a_ground_hit_at_the_largest_float_is_a_miss(void) {
    player self = create_player(&assets, NULL);
    const ls_ground_hit hits[] = {level_hit(vec3(0, 0, 0)), level_hit(vec3(0, -FLT_MAX, 0)),
                                  level_hit(vec3(FLT_MAX, FLT_MAX, FLT_MAX))};
    for (size_t i = 0; i < COUNT(hits); i++) {
        CHECK_OK(ls_constraints_set_ground(self.body.stack, 0, &hits[i]));
        check_replay(&self);
        ls_foot_report report;
        ls_foot_report_init(&report, sizeof report);
        CHECK_OK(ls_constraints_foot_report(self.body.stack, 0, &report));
        CHECK_EQUAL(report.has_ground, i == 0);
        check_replay(&self);
    }
    destroy_player(&self);
}

int main(void) {
    assets = load_player_assets(mannequin_path());
    RUN(a_seek_on_a_held_frame_is_in_the_checkpoint);
    RUN(a_ground_hit_at_the_largest_float_is_a_miss);
    release_player_assets(&assets);
    return 0;
}
