// Loads a character, cross-fades through its clips, reaches for a moving target, and writes an animated GIF.

#include "support/casting.h"
#include "support/figure.h"
#include "support/handles.h"

#include <cstdio>
#include <utility>

namespace {

constexpr const char *USAGE = "usage: demo [CHARACTER [CLIP_FILE...]] [--output FILE]\n";

constexpr int FRAMES_PER_SECOND = 25;
constexpr double STEP = 1.0 / FRAMES_PER_SECOND;
// In frames. The reach spans the last clip and the return to the first.
constexpr int CLIP_LENGTH = 48;
constexpr int FADE_LENGTH = 12;
constexpr int REACH_START = 8;
constexpr int REACH_END = 2 * CLIP_LENGTH - 18;

struct Frame {
    Scene scene;
    // Round the joints.
    Bounds bounds;
    std::string playing;
    std::optional<Vec3> target;
};

// Holds a limb's tip to a point in the world, easing in and out.
class Reach {
public:
    Reach(const ls_rig *rig, const Limb &limb)
        : constraints(own(ls_constraints_destroy, ls_constraints_create, rig, nullptr)), limb(limb) {}

    void hold(Vec3 target) {
        if (goal != 0) {
            return check(ls_constraints_set_goal_target(constraints.get(), goal, &target, nullptr));
        }
        auto desc = defaults(ls_goal_desc_init);
        desc.chain.root = limb.root;
        desc.chain.end = limb.tip;
        desc.position = target;
        desc.ease_in = desc.ease_out = 0.45F;
        check(ls_constraints_add_goal(constraints.get(), &desc, &goal));
    }

    void let_go() {
        if (goal != 0) {
            check(ls_constraints_release_goal(constraints.get(), std::exchange(goal, 0)));
        }
    }

    void solve(ls_pose *pose) { check(ls_constraints_solve(constraints.get(), pose, STEP)); }

private:
    Owned<ls_constraints> constraints;
    Limb limb;
    ls_goal_id goal = 0;
};

// A ring before the limb's root, within its reach.
Vec3 target_at(int frame, Vec3 root, const Limb &limb, const Anatomy &body) {
    const float angle = 2 * PI * float(frame) / 44;
    return root + (body.forward * 0.68F + body.left * (0.42F * std::sin(angle) - 0.15F) +
                   UP * (0.42F * std::cos(angle))) *
                      limb.length;
}

std::vector<Frame> animate(const ls_rig *rig, std::vector<const ls_clip *> clips, const Anatomy &body,
                           const std::optional<Limb> &limb) {
    const auto pose = own(ls_pose_destroy, ls_pose_create, rig, nullptr);
    const auto play = [&](const ls_clip *clip) {
        return own(ls_playhead_destroy, ls_playhead_create, rig, clip, nullptr);
    };
    const Figure figure(rig);
    std::optional<Reach> reach;
    if (limb) {
        reach.emplace(rig, *limb);
    }
    clips.push_back(clips.front());
    auto from = play(clips[0]);
    auto to = play(clips[0]);
    const int frame_count = int(clips.size()) * CLIP_LENGTH;
    Vec3 limb_root{};

    std::vector<Frame> frames;
    for (int frame = 0; frame < frame_count; ++frame) {
        if (frame % CLIP_LENGTH == 0 && frame > 0) {
            from = std::move(to);
            to = play(clips[frame / CLIP_LENGTH]);
            if (frame + CLIP_LENGTH == frame_count) {
                // So that the picture ends as it began.
                check(ls_playhead_seek(to.get(), -CLIP_LENGTH * STEP));
            }
        }
        check(ls_playhead_advance(from.get(), STEP));
        check(ls_playhead_advance(to.get(), STEP));
        const float weight = frame < CLIP_LENGTH ? 1 : smoothstep(0, FADE_LENGTH, float(frame % CLIP_LENGTH));
        check(ls_pose_set_blend(pose.get(), from.get(), to.get(), weight));

        Frame &shown = frames.emplace_back();
        shown.playing = weight < 1 ? ls_clip_name(ls_playhead_clip(from.get())) + std::string(" > ") : "";
        shown.playing += ls_clip_name(ls_playhead_clip(to.get()));

        if (reach) {
            const int reach_frame = frame - (frame_count - 2 * CLIP_LENGTH);
            // The ring drifts after the body, in case the clip travels.
            limb_root = mix(limb_root, position(world_transforms(pose.get())[limb->root]),
                            reach_frame <= REACH_START ? 1 : 0.2F);
            if (reach_frame >= REACH_START && reach_frame < REACH_END) {
                shown.target = target_at(reach_frame, limb_root, *limb, body);
                reach->hold(*shown.target);
            } else {
                reach->let_go();
            }
            reach->solve(pose.get());
        }
        // An engine would call ls_pose_skinning_matrices here, and hand them to its vertex shader.
        figure.draw(shown.scene, pose.get());
        for (const ls_mat4 &joint : world_transforms(pose.get())) {
            shown.bounds.add(position(joint));
        }
    }
    return frames;
}

std::vector<Image> draw(const std::vector<Frame> &frames, const Anatomy &body) {
    Bounds bounds;
    for (const Frame &frame : frames) {
        bounds.add(frame.bounds.low);
        bounds.add(frame.bounds.high);
    }
    const float size = std::max(bounds.longest_side(), 1.6F * body.scale);
    Camera camera;
    camera.target = bounds.centre() + UP * (0.01F * size);
    camera.eye = camera.target + (body.forward * 1.95F - body.left * 1.75F + UP * 0.5F) * size;
    // A humanoid stands on the world's floor, unless its file has put it elsewhere.
    const bool is_on_floor = body.is_humanoid && std::abs(bounds.low.y) < 0.1F * size;
    const Ground ground{is_on_floor ? 0 : bounds.low.y - 0.03F * body.scale, 0.5F * body.scale};

    std::vector<Image> images;
    for (const Frame &frame : frames) {
        Scene scene{ground, frame.scene.triangles};
        if (frame.target) {
            scene.sphere(*frame.target, 0.045F * body.scale, RED);
        }
        Image &image = images.emplace_back(render(scene, camera));
        caption(image, 0, frame.playing);
        caption(image, 1, frame.target ? "+ reach" : "", RED);
    }
    return images;
}

void run(const std::vector<std::string> &files, const std::string &output) {
    const auto rig = load_rig(files[0], {files.begin() + 1, files.end()});
    if (ls_rig_joint_count(rig.get()) == 0) {
        throw std::runtime_error(files[0] + ": the skeleton has no joints to draw");
    }
    std::printf("Loaded %s: %u joints, %u clips\n", files[0].c_str(), ls_rig_joint_count(rig.get()),
                ls_rig_clip_count(rig.get()));
    const Anatomy body(rig.get());
    const std::vector<const ls_clip *> clips = choose_clips(rig.get());
    for (const ls_clip *clip : clips) {
        std::printf("Playing %s (%.2f s)\n", ls_clip_name(clip), ls_clip_duration(clip));
    }
    const std::optional<Limb> limb = choose_limb(body);
    std::printf("Reaching with %s\n", limb ? body.joints[limb->tip].name.c_str()
                                           : "nothing: the skeleton has no limb of two bones");

    write_gif(output, draw(animate(rig.get(), clips, body, limb), body), FRAMES_PER_SECOND);
    std::printf("Wrote %s\n", output.c_str());
}

} // namespace

int main(int count, char **arguments) try {
    std::vector<std::string> files;
    std::string output = "demo.gif";
    for (int i = 1; i < count; ++i) {
        const std::string argument = arguments[i];
        if (argument == "--output" && i + 1 < count) {
            output = arguments[++i];
        } else if (argument[0] == '-') {
            const bool is_help = argument == "--help" || argument == "-h";
            std::fputs(USAGE, is_help ? stdout : stderr);
            return is_help ? 0 : 2;
        } else {
            files.push_back(argument);
        }
    }
    run(files.empty() ? std::vector{mannequin_path()} : files, output);
    return 0;
} catch (const std::exception &error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
}
