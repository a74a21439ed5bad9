// Clips that other codecs have got wrong, through the whole cooker.

#include "temp_project.h"

#include <stdarg.h>

static char text[8192];

static void append(const char *format, ...) {
    const size_t length = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    const int added = vsnprintf(text + length, sizeof text - length, format, arguments);
    va_end(arguments);
    CHECK(added > 0 && (size_t)added < sizeof text - length);
}

// A chain along X whose root is scaled. Each joint turns about Z by these degrees at five keys.
static const char *write_chain(const char *name, int joints, double bone, double scale, double rate) {
    const double degrees[] = {0, 20, 60, 50, -10};
    text[0] = '\0';
    append("#usda 1.0\n(\nmetersPerUnit = 1\ntimeCodesPerSecond = %g\n)\n", rate);
    for (int is_clip = 0; is_clip < 2; ++is_clip) {
        append("def %s {\nuniform token[] joints = [",
               is_clip ? "SkelAnimation \"Clip\"" : "Skeleton \"Rig\"");
        for (int joint = 0; joint < joints; ++joint) {
            append("\"%.*s\",", 2 * joint + 1, "j/j/j/j/j/j/j/j/j/j/j/j");
        }
        append(is_clip ? "]\nfloat3[] translations = [" : "]\nuniform matrix4d[] restTransforms = [");
        for (int joint = 0; joint < joints; ++joint) {
            const double size = joint == 0 ? scale : 1;
            if (is_clip) {
                append("(%g,0,0),", bone);
            } else {
                append("((%g,0,0,0),(0,%g,0,0),(0,0,%g,0),(%g,0,0,1)),", size, size, size, bone);
            }
        }
        append(is_clip ? "]\nquatf[] rotations.timeSamples = {\n" : "]\n}\n");
    }
    for (size_t key = 0; key < COUNT(degrees); ++key) {
        append("%d: [", (int)key);
        for (int joint = 0; joint < joints; ++joint) {
            append("(%.9f,0,0,%.9f),", cos(degrees[key] * PI / 360), sin(degrees[key] * PI / 360));
        }
        append("],\n");
    }
    append("}\n}\n");
    return write_text(name, text);
}

static ls_rig *cooked(const char *source) {
    ls_cook_result *result = NULL;
    CHECK_OK(ls_cook(source, NULL, NULL, &result));
    ls_rig *rig = open_result(result);
    ls_cook_result_destroy(result);
    return rig;
}

static void sparse_keys_and_odd_rates_are_right_between_their_keys(void) {
    const double rates[] = {1, 29.97};
    for (size_t at = 0; at < COUNT(rates); ++at) {
        ls_rig *rig = cooked(write_chain("sparse.usda", 2, 1, 1, rates[at]));
        const ls_clip *clip = NULL;
        CHECK_OK(ls_rig_clip(rig, 0, &clip));
        CHECK_NEAR(ls_clip_duration(clip), 4 / rates[at], 1e-9);
        // A quarter of the way from 20 to 60 degrees.
        ls_playhead *playhead = playhead_at(rig, clip, 1.25 / rates[at]);
        ls_pose *pose = rest_pose(rig);
        CHECK_OK(ls_pose_set_sample(pose, playhead));
        CHECK_VEC3(model_position(pose, 1), vec3(1 + sqrt(0.75), 0.5, 0), 1e-4);
        ls_pose_destroy(pose);
        ls_playhead_destroy(playhead);
        ls_rig_release(rig);
    }
}

static void a_deep_chain_of_huge_scale_keeps_the_bound_or_says_that_it_cannot(void) {
    const char *file = write_chain("deep.usda", 12, 20000, 8000, 30);
    ls_rig *source = load_source(file, NULL, 0);
    ls_rig *rig = cooked(file);
    const ls_clip *clip = NULL;
    CHECK_OK(ls_rig_clip(rig, 0, &clip));
    CHECK(worst_error(source, rig, ls_clip_name(clip), 211) <= 1e-4);

    ls_cook_options options;
    ls_cook_options_init(&options, sizeof options);
    options.project_file = write_text("packed.cook", "raw_tracks forbid");
    CHECK_FAILS(ls_cook(file, NULL, &options, NULL), LS_ERROR_BOUND_NOT_MET, "joint 'j");
    ls_rig_release(rig);
    ls_rig_release(source);
}

int main(void) {
    RUN(sparse_keys_and_odd_rates_are_right_between_their_keys);
    RUN(a_deep_chain_of_huge_scale_keeps_the_bound_or_says_that_it_cannot);
    return 0;
}
