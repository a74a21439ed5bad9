// Slots: plays, their handles, sections and ends.

#include "action.h"

static const int RATES[] = {1, 10, 30, 240};

#define IDLE_WITH_SLOT "layer body\n state idle clip zero\nslot action blend_in 0.1 blend_out 0.2\n"

static void any_clip_blends_in_and_out_by_the_time_left(void) {
    const actor hero = create_actor("version 2\n" IDLE_WITH_SLOT);
    const ls_play_id id = play(hero, "sixty", NULL);
    CHECK_EQUAL(ls_animator_slot_play(hero.animator, layer_named(hero, "action")), id);
    CHECK_NEAR(play_info(hero, id).seconds_left, 1, 1e-9);
    tick(hero, 0.05);
    CHECK_NEAR(elbow(hero), 30, 1e-3);
    CHECK_NEAR(play_info(hero, id).weight, 0.5, 1e-6);
    tick(hero, 0.7);
    CHECK_NEAR(elbow(hero), 60, 1e-3);
    CHECK_EQUAL(ls_animator_active_clip_count(hero.animator), 1);
    tick(hero, 0.15);
    CHECK_NEAR(elbow(hero), 30, 1e-3);
    CHECK(play_info(hero, id).is_blending_out);
    CHECK_NEAR(play_info(hero, id).time, 0.9, 1e-9);
    tick(hero, 0.3);
    CHECK_TEXT(story(hero), "action.");
    ls_event end;
    CHECK_OK(ls_animator_events(hero.animator, &end, 1));
    CHECK_EQUAL(end.value, id);
    CHECK_NEAR(end.offset, 0.1, 1e-9);
    CHECK_NEAR(elbow(hero), 0, 1e-4);
    CHECK_FAILS(ls_animator_retime_play(hero.animator, id, 1, -1), LS_ERROR_STALE_HANDLE, "play");
    CHECK_EQUAL(ls_animator_slot_play(hero.animator, layer_named(hero, "action")), 0);
    destroy_actor(hero);
}

static void rate_start_and_loops_set_its_length(void) {
    for (size_t i = 0; i < COUNT(RATES); i++) {
        const actor hero = create_actor("version 2\nclip bend\n event tap 0.5\n" IDLE_WITH_SLOT);
        ls_play_options options = play_options(0.1, 0.2);
        options.rate = 2;
        options.start = 0.25;
        options.loop_count = 3;
        play(hero, "bend", &options);
        CHECK_TEXT(timeline(hero, 2, RATES[i]), "tap@125 tap@625 tap@1125 action.@1375");
        options.rate = -1;
        options.loop_count = 1;
        play(hero, "bend", &options);
        CHECK_TEXT(timeline(hero, 1, RATES[i]), "tap@250 action.@750");
        destroy_actor(hero);
    }
}

static void a_slot_has_its_layers_mask_and_weight(void) {
    const actor hero = create_actor("version 2\nmask hand\n joint Hand 1\nstate idle clip zero\n"
                                    "layer half weight 0.5\nslot action\n"
                                    "layer fingers mask hand\n state rest clip ninety\nslot other\n");
    const ls_play_options cut = play_options(0, 0);
    play(hero, "sixty", &cut);
    CHECK_OK(ls_animator_play_slot(hero.animator, layer_named(hero, "other"), "ninety", &cut, NULL));
    tick(hero, 0.5);
    CHECK_NEAR(elbow(hero), 30, 1e-3);
    destroy_actor(hero);
}

static void every_play_ends_once(void) {
    const actor hero = create_actor("version 2\n" IDLE_WITH_SLOT);
    const ls_play_id first = play(hero, "thirty", NULL);
    const ls_play_id second = play(hero, "sixty", NULL);
    CHECK(first != second);
    tick(hero, 0.3);
    CHECK_TEXT(story(hero), "action.!");
    CHECK_OK(ls_animator_stop_play(hero.animator, first, LS_HANDOVER_FADE, -1));
    CHECK_NEAR(elbow(hero), 60, 1e-3);
    CHECK_OK(ls_animator_stop_play(hero.animator, second, LS_HANDOVER_FADE, -1));
    CHECK_OK(ls_animator_stop_play(hero.animator, second, LS_HANDOVER_FADE, -1));
    tick(hero, 0.1);
    CHECK_TEXT(story(hero), "action.!");
    CHECK_NEAR(elbow(hero), 30, 1e-3);
    CHECK_TEXT(timeline(hero, 2, 10), "");
    destroy_actor(hero);
}

static void retiming_changes_when_it_ends(void) {
    const actor hero = create_actor("version 2\n" IDLE_WITH_SLOT);
    const ls_play_id id = play(hero, "slow", NULL);
    tick(hero, 0.5);
    CHECK_OK(ls_animator_retime_play(hero.animator, id, 0.5F, 1.5));
    CHECK_NEAR(elbow(hero), 67.5, 1e-3);
    tick(hero, 0.9);
    CHECK_NEAR(play_info(hero, id).weight, 0.5, 1e-6);
    CHECK_FAILS(ls_animator_retime_play(hero.animator, id, 1, 0), LS_ERROR_INVALID_ARGUMENT, "blend out");
    CHECK_OK(ls_animator_retime_play(hero.animator, id, 0.25F, -1));
    CHECK_NEAR(play_info(hero, id).weight, 0.5, 1e-6);
    CHECK_TEXT(timeline(hero, 1, 10), "action.@200");
    destroy_actor(hero);
}

static void sections_chain_and_loop_until_the_host_chooses(void) {
    for (size_t i = 0; i < COUNT(RATES); i++) {
        const actor hero =
            create_actor("version 2\n" IDLE_WITH_SLOT " section cast/raise clip slow to 0.25 next cast/hold\n"
                         " section cast/hold clip slow from 0.25 to 0.85 loop\n"
                         " section cast/throw clip slow from 0.85 to 1.5 next cast/bow\n"
                         " section cast/bow clip thirty\n");
        const ls_play_id id = play(hero, "cast", NULL);
        CHECK_TEXT(timeline(hero, 1, RATES[i]), "cast/raise:@0 cast/hold:@250 cast/hold:@850");
        CHECK_NEAR(elbow(hero), 0.4 * 45, 1e-3);
        CHECK_TEXT(play_info(hero, id).next_section, "cast/hold");
        CHECK_FAILS(ls_animator_set_next_section(hero.animator, id, "bend"), LS_ERROR_INVALID_ARGUMENT,
                    "own");
        CHECK_OK(ls_animator_set_next_section(hero.animator, id, "cast/throw"));
        // The fade to another clip starts 0.1 s before the section's end.
        CHECK_TEXT(timeline(hero, 3, RATES[i]), "cast/throw:@450 cast/bow:@1000 action.@2000");
        destroy_actor(hero);
    }
}

static void transitions_start_chain_and_cancel_plays(void) {
    for (size_t i = 1; i < COUNT(RATES); i++) {
        const actor hero =
            create_actor("version 2\nparameter attack trigger buffer 0.3\nparameter dodge trigger\n"
                         "clip bend\n window hit 0.15 0.35\n window chain 0.45 0.75\n" IDLE_WITH_SLOT
                         " section combo/a clip bend\n section combo/b clip bend\n"
                         " transition none -> combo fade 0.1 when attack\n"
                         " transition combo/a -> combo/b fade 0.1 when attack and open chain\n"
                         " transition combo -> none fade 0.1 when dodge\n");
        fire(hero, "attack");
        CHECK_TEXT(timeline(hero, 0.3, RATES[i]), "combo/a:@0 hit(@150");
        const ls_play_id id = ls_animator_slot_play(hero.animator, layer_named(hero, "action"));
        fire(hero, "attack");
        CHECK_TEXT(timeline(hero, 0.4, RATES[i]), "hit)@50 chain(@150 chain)!@150 combo/b:@150 hit(@300");
        CHECK_TEXT(play_info(hero, id).section, "combo/b");
        fire(hero, "dodge");
        CHECK_TEXT(timeline(hero, 1, RATES[i]), "hit)!@0 action.!@0");
        destroy_actor(hero);
    }
}

#define COMBO IDLE_WITH_SLOT " section combo/a clip bend\n section combo/b clip sixty\n"
#define ATTACK "version 2\nparameter attack trigger buffer 0.3\n"
#define CHAIN " transition combo/a -> combo/b fade 0.1 when attack and open chain\n"

static void a_press_in_the_blend_out_chains(void) {
    for (size_t i = 1; i < COUNT(RATES); i++) {
        const actor hero = create_actor(ATTACK "clip bend\n window chain 0.55 end\n" COMBO CHAIN
                                               " transition none -> combo fade 0.1 when attack\n");
        const ls_play_id id = play(hero, "combo", NULL);
        CHECK_TEXT(timeline(hero, 0.9, RATES[i]), "combo/a:@0 chain(@550");
        CHECK(play_info(hero, id).is_blending_out);
        fire(hero, "attack");
        CHECK_TEXT(timeline(hero, 0.9, RATES[i]), "chain)!@0 combo/b:@0");
        CHECK_TEXT(play_info(hero, id).section, "combo/b");
        // The last section has no transition, so the empty state's applies.
        fire(hero, "attack");
        CHECK_TEXT(timeline(hero, 0.1, RATES[i]), "action.!@0 combo/a:@0");
        destroy_actor(hero);
    }
}

static void a_transition_in_the_blend_out_is_taken_inside_the_tick(void) {
    for (size_t i = 1; i < COUNT(RATES); i++) {
        const actor hero = create_actor(ATTACK "clip bend\n window chain 0.86 end\n" COMBO CHAIN
                                               " transition combo/b -> combo/a fade 0.1 when phase > 0.87\n"
                                               " transition none -> combo when attack and in action none\n");
        play(hero, "combo", NULL);
        timeline(hero, 0.7, RATES[i]);
        fire(hero, "attack");
        CHECK_TEXT(timeline(hero, 1.2, RATES[i]), "chain(@160 chain)!@160 combo/b:@160 combo/a:@1030");
        destroy_actor(hero);
    }
}

static void a_late_release_gets_the_whole_blend_out(void) {
    const actor hero = create_actor("version 2\nclip slow\n event throw 0.55\n" IDLE_WITH_SLOT
                                    " section whole clip sixty loop\n section part clip slow to 0.5 loop\n");
    ls_play_id id = play(hero, "whole", NULL);
    tick(hero, 0.98);
    CHECK_OK(ls_animator_set_next_section(hero.animator, id, NULL));
    tick(hero, 0.1);
    CHECK_NEAR(elbow(hero), 30, 1e-3);
    CHECK_TEXT(timeline(hero, 1, 30), "action.@100");

    // The clip stops at the section's end, with the elbow at 22.5 degrees.
    id = play(hero, "part", NULL);
    tick(hero, 0.48);
    CHECK_OK(ls_animator_set_next_section(hero.animator, id, NULL));
    CHECK_TEXT(timeline(hero, 0.1, 10), "");
    CHECK_NEAR(elbow(hero), 11.25, 1e-3);
    CHECK_OK(ls_animator_retime_play(hero.animator, id, 0.5F, -1));
    CHECK_TEXT(timeline(hero, 1, 30), "action.@200");
    destroy_actor(hero);
}

static void a_seek_stays_in_its_section(void) {
    const actor hero = create_actor("version 2\n" IDLE_WITH_SLOT " section part clip slow from 0.5 to 1\n");
    const ls_play_id id = play(hero, "part", NULL);
    tick(hero, 0.2);
    CHECK_OK(ls_animator_retime_play(hero.animator, id, 1, 0.1));
    CHECK_NEAR(play_info(hero, id).time, 0.5, 1e-6);
    CHECK_OK(ls_animator_retime_play(hero.animator, id, 1, 1.8));
    CHECK_NEAR(play_info(hero, id).time, 1, 1e-6);
    tick(hero, 0.1);
    CHECK_NEAR(elbow(hero), 22.5, 1e-3);
    destroy_actor(hero);
}

static void a_play_moves_and_warps_the_root_to_its_end(void) {
    for (size_t i = 1; i < COUNT(RATES); i++) {
        const actor hero = create_actor("version 2\nclip slide root_motion planar\n" IDLE_WITH_SLOT);
        play(hero, "slide", NULL);
        timeline(hero, 1, RATES[i]);
        // Of 2 m/s, half is lost in each fade.
        CHECK_NEAR(info(hero).location.translation.x, 2 * (1 - 0.05 - 0.1), 1e-4);
        play(hero, "slide", NULL);
        ls_warp_desc warp;
        ls_warp_desc_init(&warp, sizeof warp);
        warp.layer = layer_named(hero, "action");
        warp.end = 1;
        warp.max_shift = 8;
        warp.target.translation = vec3(4, 0, 1);
        CHECK_OK(ls_animator_start_warp(hero.animator, &warp));
        timeline(hero, 1.5, RATES[i]);
        CHECK_EQUAL(info(hero).warp_status, LS_WARP_REACHED);
        CHECK_VEC3(info(hero).location.translation, vec3(4, 0, 1), 1e-3);
        destroy_actor(hero);
    }
}

static void a_full_slot_silences_the_states_beneath(void) {
    const actor hero = create_actor("version 2\nclip bend\n event step 0.5\n window guard 0 end\n"
                                    "state walk clip bend\nslot action\n");
    play(hero, "sixty", NULL);
    CHECK_TEXT(timeline(hero, 1, 10), "guard(@0 guard)!@200 guard(@800 guard)@1000 guard(@1000 action.@1000");
    destroy_actor(hero);
}

static void mistakes_are_named(void) {
    const actor hero = create_actor("version 2\nclip delta from bend additive rest\n" IDLE_WITH_SLOT);
    const checkpoint before = save(hero, NULL);
    ls_play_options late = play_options(0, 0);
    late.start = 2;
    CHECK_FAILS(ls_animator_play_slot(hero.animator, 0, "bend", NULL, NULL), LS_ERROR_INVALID_ARGUMENT,
                "slot");
    CHECK_FAILS(ls_animator_play_slot(hero.animator, 1, "delta", NULL, NULL), LS_ERROR_NAME_NOT_FOUND,
                "delta");
    CHECK_FAILS(ls_animator_play_slot(hero.animator, 1, "bend", &late, NULL), LS_ERROR_INVALID_ARGUMENT,
                "within");
    const checkpoint after = save(hero, NULL);
    CHECK(are_equal(&before, &after));
    destroy_actor(hero);
    CHECK_REFUSED("slot action\n", "line 1: a slot must follow its layer");
    CHECK_REFUSED("state a clip zero\nsection b clip bend\n", "line 2: a section must follow its slot");
    CHECK_REFUSED(IDLE_WITH_SLOT "state b clip bend\n", "line 4: a slot has sections");
    CHECK_REFUSED(IDLE_WITH_SLOT "section b clip bend to 2\n", "line 4: a section must end after it starts");
    CHECK_REFUSED(IDLE_WITH_SLOT "section b clip bend next c\nsection c clip bend\n",
                  "line 4: the montage of 'b'");
}

int main(void) {
    RUN(any_clip_blends_in_and_out_by_the_time_left);
    RUN(rate_start_and_loops_set_its_length);
    RUN(a_slot_has_its_layers_mask_and_weight);
    RUN(every_play_ends_once);
    RUN(retiming_changes_when_it_ends);
    RUN(sections_chain_and_loop_until_the_host_chooses);
    RUN(transitions_start_chain_and_cancel_plays);
    RUN(a_press_in_the_blend_out_chains);
    RUN(a_transition_in_the_blend_out_is_taken_inside_the_tick);
    RUN(a_late_release_gets_the_whole_blend_out);
    RUN(a_seek_stays_in_its_section);
    RUN(a_play_moves_and_warps_the_root_to_its_end);
    RUN(a_full_slot_silences_the_states_beneath);
    RUN(mistakes_are_named);
    return 0;
}
