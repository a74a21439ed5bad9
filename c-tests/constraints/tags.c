// Goals over spans of a clip's time. The clips last 2 s and keep the arm bent.

#include "chains.h"

typedef struct tagged_clip {
    ls_playhead *playhead;
    ls_tag_track *track;
} tagged_clip;

static tagged_clip make_clip(const figure *arm, double height, double start, double end, float ramp) {
    ls_clip *clip = build_turning_clip("bent", "a/b", turn(0, 0, 1, 90), turn(0, 0, 1, 90), 2);
    const ls_goal_desc goal = lift_goal(height);
    ls_tag_desc tag;
    ls_tag_desc_init(&tag, sizeof tag);
    tag.goal = &goal;
    tag.start = start;
    tag.end = end;
    tag.ramp_in = tag.ramp_out = ramp;
    tagged_clip self = {NULL, NULL};
    CHECK_OK(ls_playhead_create(arm->rig, clip, NULL, &self.playhead));
    CHECK_OK(ls_tag_track_build(arm->rig, clip, &tag, 1, &self.track));
    tag.end = 3;
    CHECK_FAILS(ls_tag_track_build(arm->rig, clip, &tag, 1, &self.track), LS_ERROR_INVALID_ARGUMENT,
                "its clip");
    ls_clip_release(clip);
    return self;
}

static void destroy_clip(tagged_clip *self) {
    ls_playhead_destroy(self->playhead);
    ls_tag_track_release(self->track);
}

static void feed(figure *arm, const tagged_clip *clip, double time, float weight) {
    CHECK_OK(ls_playhead_seek(clip->playhead, time));
    CHECK_OK(ls_constraints_feed_tags(arm->stack, clip->track, clip->playhead, weight));
}

static ls_goal_report tag_report(const figure *arm, const tagged_clip *clip) {
    ls_goal_report report;
    ls_goal_report_init(&report, sizeof report);
    CHECK_OK(ls_constraints_tag_report(arm->stack, clip->track, 0, &report));
    return report;
}

static void a_tag_ramps_up_and_down_across_the_seam(void) {
    figure arm = bent_arm();
    tagged_clip clip = make_clip(&arm, 1, 1.5, 0.5, 0.4F);
    const double heights[] = {0, 0.15625, 0.5, 0.84375, 1, 1, 1, 0.84375, 0.5, 0.15625, 0, 0};
    for (size_t i = 0; i < COUNT(heights); ++i) {
        feed(&arm, &clip, 1.5 + 0.1 * (double)i, 1);
        step(&arm, 0.1);
        CHECK_NEAR(lift(&arm), heights[i], EXACT);
        if (i == 7) {
            const ls_goal_report report = tag_report(&arm, &clip);
            CHECK(report.tag_track == ls_tag_track_id(clip.track));
            CHECK_NEAR(report.phase, 0.7, EXACT);
            CHECK_NEAR(report.position_residual, 0.15625, EXACT);
        }
    }
    CHECK(!tag_report(&arm, &clip).is_measured);
    destroy_clip(&clip);
    destroy_figure(&arm);
}

static void blended_clips_add_by_their_weights(void) {
    figure arm = bent_arm();
    tagged_clip walk = make_clip(&arm, 1, 0, 2, 0);
    tagged_clip jog = make_clip(&arm, -0.5, 0, 2, 0);
    feed(&arm, &walk, 1, 0.25F);
    CHECK_OK(ls_constraints_feed_tags_at(arm.stack, walk.track, 0.5, 0.35F));
    feed(&arm, &jog, 1, 0.4F);
    step(&arm, 1);
    CHECK_NEAR(lift(&arm), 0.6 - 0.2, EXACT);
    destroy_clip(&walk);
    destroy_clip(&jog);
    destroy_figure(&arm);
}

static void a_tag_whose_clip_has_gone_fades_back(void) {
    figure arm = bent_arm();
    tagged_clip clip = make_clip(&arm, 1, 0, 2, 0.01F);
    feed(&arm, &clip, 1, 1);
    step(&arm, 1);
    destroy_clip(&clip);
    step(&arm, 0.125);
    CHECK_NEAR(lift(&arm), 0.5, EXACT);
    step(&arm, 0.125);
    CHECK_EQUAL(stack_info(&arm).goal_count, 0);
    destroy_figure(&arm);
}

int main(void) {
    RUN(a_tag_ramps_up_and_down_across_the_seam);
    RUN(blended_clips_add_by_their_weights);
    RUN(a_tag_whose_clip_has_gone_fades_back);
    return 0;
}
