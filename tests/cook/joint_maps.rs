//! Guessing joint maps, and their text.

use crate::bodies::PLAIN;
use crate::synthetic::{rest_pose, rig};
use crate::{assert_error_contains, assert_near, place};
use lissom::glam::Vec3;
use lissom::*;
use std::sync::Arc;

/// Each chain hangs from the last joint of the first, `hips`, or of the second. `?` stands for each side's mark.
fn named(marks: [&str; 2], [hips, trunk, head, arm, leg]: [&str; 5]) -> Arc<Rig> {
    let mut paths = Vec::new();
    let mut chain = |above: &str, names: &str| {
        names.split(',').fold(above.to_owned(), |above, name| {
            paths.push(format!("{above}/{name}").trim_start_matches('/').to_owned());
            paths[paths.len() - 1].clone()
        })
    };
    let hips = chain("", hips);
    let chest = chain(&hips, trunk);
    chain(&chest, head);
    for mark in marks {
        chain(&chest, &arm.replace('?', mark));
        chain(&hips, &leg.replace('?', mark));
    }
    rig(&paths, &vec![Transform::IDENTITY; paths.len()])
}

#[test]
fn the_names_of_common_rigs_are_known() {
    let rigs = [
        (
            ["Left", "Right"],
            [
                "m:Hips",
                "m:Spine,m:Spine1",
                "m:Neck,m:Head,m:HeadTop_End",
                "m:?Shoulder,m:?Arm,m:?ForeArm,m:?Hand",
                "m:?UpLeg,m:?Leg,m:?Foot,m:?ToeBase",
            ],
            "m:Hips m:Spine1 m:Head m:RightArm m:RightForeArm m:RightHand m:LeftUpLeg m:LeftLeg m:LeftFoot m:LeftToeBase",
        ),
        (
            ["l", "r"],
            [
                "root,pelvis",
                "spine_01,spine_02",
                "neck_01,head",
                "clavicle_?,upperarm_?,upperarm_twist_01_?,lowerarm_?,hand_?",
                "thigh_?,calf_?,foot_?,ball_?",
            ],
            "pelvis spine_02 head upperarm_r lowerarm_r hand_r thigh_l calf_l foot_l ball_l",
        ),
        (
            ["L", "R"],
            [
                "hips",
                "spine,spine.001",
                "neck,head",
                "shoulder.?,upper_arm.?,upper_arm.?.001,forearm.?,forearm.?.001,hand.?",
                "thigh.?,thigh.?.001,shin.?,foot.?,toe.?",
            ],
            "hips spine.001 head upper_arm.R forearm.R hand.R thigh.L shin.L foot.L toe.L",
        ),
        (
            ["left", "right"],
            [
                "pelvis",
                "spine1,spine2",
                "neck,head",
                "?_collar,?_shoulder,?_elbow,?_wrist,?_hand",
                "?_hip,?_knee,?_ankle,?_foot",
            ],
            "pelvis spine2 head right_shoulder right_elbow right_wrist left_hip left_knee left_ankle left_foot",
        ),
        (
            ["L", "R"],
            [
                "Bip01,Bip01_Pelvis",
                "Bip01_Spine",
                "Bip01_Neck,Bip01_Head",
                "Bip01 ? Clavicle,?UpperArm,?Forearm,?Hand",
                "?Thigh,?Calf,?Foot,?Toe0",
            ],
            "Bip01_Pelvis Bip01_Spine Bip01_Head RUpperArm RForearm RHand LThigh LCalf LFoot LToe0",
        ),
        (
            ["L", "R"],
            [
                "torso_1",
                "torso_2",
                "neck_1,head",
                "arm_?_1,arm_?_2,arm_?_3",
                "leg_?_1,leg_?_2,leg_?_3,leg_?_5",
            ],
            "torso_1 torso_2 head arm_R_1 arm_R_2 arm_R_3 leg_L_1 leg_L_2 leg_L_3 leg_L_5",
        ),
    ];
    let plain = PLAIN.rig();
    let parts = "Hips Spine Head RightArm RightForeArm RightHand LeftUpLeg LeftLeg LeftFoot LeftToe";
    for (marks, chains, expected) in rigs {
        let source = named(marks, chains);
        let map = JointMap::guess(&source, &plain);
        let source_of = |part: &str| {
            let pair = map.pairs.iter().find(|pair| plain.skeleton().joint_name(pair.target) == Some(part));
            pair.and_then(|pair| source.skeleton().joint_name(pair.source)).unwrap_or("none")
        };
        assert_eq!(parts.split(' ').map(source_of).collect::<Vec<_>>().join(" "), expected);
    }
}

#[test]
fn other_creatures_are_paired_by_equal_names() {
    let source = rig(&["a:Body", "a:Body/a:Tail.1", "a:Body/a:Fin"], &[Transform::IDENTITY; 3]);
    let target = rig(&["body", "body/wing", "body/tail_1"], &[Transform::IDENTITY; 3]);
    let text = JointMap::guess(&source, &target).to_text(&source, &target);
    assert_eq!(text, "map a:Body -> body hips\n# at rest: wing\nmap a:Tail.1 -> tail_1\n");
}

#[test]
fn a_guess_is_printed_read_back_and_edited() {
    let rig = PLAIN.rig();
    let guess = JointMap::guess(&rig, &rig);
    assert_eq!(JointMap::parse(&rig, &rig, &guess.to_text(&rig, &rig)).unwrap(), guess);

    let map = JointMap::parse(
        &rig,
        &rig,
        "guess\r\nunmap Head # still\r\nMAP LeftHand->LeftHand\nmap LeftForeArm -> LeftForeArm turn 0 0 90",
    );
    let (map, mut pose) = (map.unwrap(), rest_pose(&rig));
    assert_eq!(map.pairs.len(), guess.pairs.len() - 1);
    Retargeter::new(&rig, &rig, &map, Default::default()).unwrap().pose(&rest_pose(&rig), &mut pose).unwrap();
    assert_near(place(&pose, "LeftHand") - place(&pose, "LeftForeArm"), Vec3::Y * 0.3, 1e-6);
}

#[test]
fn a_fault_names_its_line_or_joint() {
    let rig = PLAIN.rig();
    for (text, fault) in [
        ("", "it pairs no joints"),
        ("\nmap Hips -> Tail", "line 2: in the target, there is no joint named 'Tail'"),
        ("map Hips Hips", "line 1: expected ->, but found 'Hips'"),
        ("map Hips -> Hips pelvis", "line 1: expected the end of the line, but found 'pelvis'"),
        ("Hips -> Hips", "line 1: expected map, unmap, guess"),
        ("guess\nmap Spine -> Spine hips", "joint 'Root/Hips/Spine' cannot be the hips too"),
        ("map LeftFoot -> LeftFoot foot", "LeftFoot' is a foot, so it needs a knee, a thigh and hips"),
    ] {
        let map = JointMap::parse(&rig, &rig, text);
        assert_error_contains(
            map.and_then(|map| Retargeter::new(&rig, &rig, &map, Default::default())),
            fault,
        );
    }
}
