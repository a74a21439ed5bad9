# `lissom match` with its defaults, on the mannequin's loops and on raw captures.

if(builds_tool AND NOT CMAKE_CROSSCOMPILING)
    set(corpus "${PROJECT_SOURCE_DIR}/../shared/corpus")
    if(DEFINED ENV{LISSOM_CORPUS})
        set(corpus "$ENV{LISSOM_CORPUS}")
    endif()

    function(lissom_add_match_check name files rig rate)
        lissom_add_check(matching.${name} COMMAND "${CMAKE_COMMAND}" "-DTOOL=$<TARGET_FILE:lissom::tool>" "-DFILES=${files}"
                         "-DRIG=${rig}" "-DRATE=${rate}" -P "${CMAKE_CURRENT_LIST_DIR}/limits.cmake")
        set_property(TEST matching.${name} APPEND PROPERTY SKIP_REGULAR_EXPRESSION "skipped: no captures")
    endfunction()

    set(humanoid "${corpus}/gltf/quaternius/human-base-animations.glb")
    lissom_add_match_check(mannequin "${PROJECT_SOURCE_DIR}/assets/matching.cook" "" 60)
    # The script of `lissom match` lasts so long.
    lissom_add_check(matching.check COMMAND "$<TARGET_FILE:lissom::tool>" check "${PROJECT_SOURCE_DIR}/assets/matching.cook")
    set_property(TEST matching.check PROPERTY PASS_REGULAR_EXPRESSION " 111 s of play: 0 faults")
    lissom_add_match_check(real_short_take "${corpus}/../mocap/bvh/accad*.bvh" "" 60)
    lissom_add_match_check(real_straight_knees "${corpus}/../mocap/bvh/cmu_max*.bvh" "" 30)
    lissom_add_match_check(real_warped_straight_knees "${corpus}/../mocap/bvh/bvh11*.bvh" "" 60)
    lissom_add_match_check(real_mixed_takes "${corpus}/../mocap/bvh/*.bvh" "" 60)
    lissom_add_match_check(real_mixed_takes_at_30 "${corpus}/../mocap/bvh/*.bvh" "" 30)
    lissom_add_match_check(real_takes "${corpus}/../mocap/o3de/*.fbx" "" 60)
    lissom_add_match_check(real_takes_retargeted "${corpus}/../mocap/o3de/*.fbx" "${humanoid}" 60)
endif()
