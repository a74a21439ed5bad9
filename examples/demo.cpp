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
    ls_pose *pose;
    // Of the blend shapes.
    std::vector<float> weights;
    std::string playing;
    std::optional<Vec3> target;
};

// What to show of a rig.
struct Show {
    const ls_rig *rig;
    Anatomy body{rig};
    std::vector<const ls_clip *> clips = choose_clips(rig);
    std::optional<Limb> limb = choose_limb(body);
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
        desc.offset = limb.effector;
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
Vec3 target_at(int frame, Vec3 root, const Show &show, const Limb &limb) {
    const float angle = 2 * PI * float(frame) / 44;
    const Vec3 across = show.body.forward * 0.12F - show.body.left * 0.24F;
    const Vec3 centre = show.body.forward * 0.72F - show.body.left * 0.2F - UP * 0.05F;
    return root + (centre + across * std::sin(angle) + UP * (0.4F * std::cos(angle))) * limb.length;
}

// Plays the clips in turn and the first once more, and hands each frame to `use`.
template <typename Use> void animate(const Show &show, Use use) {
    const auto play = [&](size_t turn) {
        return own(ls_playhead_destroy, ls_playhead_create, show.rig, show.clips[turn % show.clips.size()],
                   nullptr);
    };
    const auto pose = own(ls_pose_destroy, ls_pose_create, show.rig, nullptr);
    auto from = play(0);
    auto to = play(0);
    std::optional<Reach> reach;
    if (show.limb) {
        reach.emplace(show.rig, *show.limb);
    }
    Vec3 limb_root{};
    Frame shown{pose.get(), std::vector<float>(ls_rig_blend_shape_count(show.rig)), "", {}};

    const int frame_count = int(show.clips.size() + 1) * CLIP_LENGTH;
    for (int frame = 0; frame < frame_count; ++frame) {
        if (frame % CLIP_LENGTH == 0 && frame > 0) {
            from = std::exchange(to, play(frame / CLIP_LENGTH));
            if (frame + CLIP_LENGTH == frame_count) {
                // So that the picture ends as it began.
                check(ls_playhead_seek(to.get(), -CLIP_LENGTH * STEP));
            }
        }
        check(ls_playhead_advance(from.get(), STEP));
        check(ls_playhead_advance(to.get(), STEP));
        const float weight = frame < CLIP_LENGTH ? 1 : smoothstep(0, FADE_LENGTH, float(frame % CLIP_LENGTH));
        check(ls_pose_set_blend(pose.get(), from.get(), to.get(), weight));
        check(ls_rig_mix_blend_shapes(show.rig, from.get(), to.get(), weight, shown.weights.data(),
                                      shown.weights.size()));
        shown.playing = weight < 1 ? ls_clip_name(ls_playhead_clip(from.get())) + std::string(" > ") : "";
        shown.playing += ls_clip_name(ls_playhead_clip(to.get()));

        if (reach && show.limb) {
            const int reach_frame = frame - (frame_count - 2 * CLIP_LENGTH);
            // The ring drifts after the body, in case the clip travels.
            limb_root = mix(limb_root, position(world_transforms(pose.get())[show.limb->root]),
                            reach_frame <= REACH_START ? 1 : 0.2F);
            if (reach_frame >= REACH_START && reach_frame < REACH_END) {
                reach->hold(shown.target.emplace(target_at(reach_frame, limb_root, show, *show.limb)));
            } else {
                shown.target.reset();
                reach->let_go();
            }
            reach->solve(pose.get());
        }
        use(shown);
    }
}

std::vector<Image> draw(const Show &show) {
    const Figure figure(show.rig);
    const auto scene_of = [&](const Frame &frame) {
        Scene scene;
        figure.draw(scene, frame.pose, IDENTITY, WOOD, frame.weights);
        if (frame.target && show.limb) {
            scene.sphere(*frame.target, 0.06F * show.limb->length, RED);
        }
        return scene;
    };
    // A rehearsal finds what the camera must see.
    Bounds bounds;
    animate(show, [&](const Frame &frame) {
        for (const Triangle &triangle : scene_of(frame).triangles) {
            for (const Vertex &corner : triangle.corners) {
                bounds.add(corner.position);
            }
        }
    });
    const float size = bounds.longest_side();
    if (!(size > 0)) {
        throw std::runtime_error("the character has neither joints nor meshes to draw");
    }
    Camera camera;
    camera.target = bounds.centre();
    camera.eye = camera.target + (show.body.forward * 1.9F + show.body.left * 1.45F + UP * 0.5F) * size;
    // It stands on the world's floor, unless its file has put it elsewhere.
    const Ground ground{std::abs(bounds.low.y) < 0.03F * size ? 0 : bounds.low.y, 0.27F * size};

    std::vector<Image> images;
    animate(show, [&](const Frame &frame) {
        Image &image = images.emplace_back(render({ground, scene_of(frame).triangles}, camera));
        caption(image, 0, frame.playing);
        caption(image, 1, frame.target ? "+ reach" : "", RED);
    });
    return images;
}

void run(const std::vector<std::string> &files, const std::string &output) {
    const auto rig = load_rig(files[0], {files.begin() + 1, files.end()});
    std::printf("Loaded %s: joints %u, meshes %u, clips %u\n", files[0].c_str(),
                ls_rig_joint_count(rig.get()), ls_rig_mesh_count(rig.get()), ls_rig_clip_count(rig.get()));
    Show show{rig.get()};
    // A clip with no keys leaves every joint at rest.
    auto still = defaults(ls_clip_desc_init);
    still.name = "rest";
    const auto rest = own(ls_clip_release, ls_clip_build, &still);
    if (show.clips.empty()) {
        std::puts("It has no clips. To play some, name their files after it.");
        show.clips.push_back(rest.get());
    }
    for (const ls_clip *clip : show.clips) {
        std::printf("Playing %s (%.2f s)\n", ls_clip_name(clip), ls_clip_duration(clip));
    }
    std::printf("Reaching with %s\n", show.limb ? show.body.joints[show.limb->tip].name.c_str()
                                                : "nothing: the skeleton has no limb of two bones");

    write_gif(output, draw(show), FRAMES_PER_SECOND);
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
