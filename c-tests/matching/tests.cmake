# `lissom match` with its defaults, on the mannequin's loops and on raw captures.

if(builds_tool AND NOT CMAKE_CROSSCOMPILING)
    set(corpus "${PROJECT_SOURCE_DIR}/../shared/corpus")
    if(DEFINED ENV{LISSOM_CORPUS})
        set(corpus "$ENV{LISSOM_CORPUS}")
    endif()

    function(lissom_add_match_check name files rig)
        lissom_add_check(matching.${name} COMMAND "${CMAKE_COMMAND}" "-DTOOL=$<TARGET_FILE:lissom::tool>" "-DFILES=${files}"
                         "-DRIG=${rig}" -P "${CMAKE_CURRENT_LIST_DIR}/limits.cmake")
        set_property(TEST matching.${name} APPEND PROPERTY SKIP_REGULAR_EXPRESSION "skipped: no captures")
    endfunction()

    set(humanoid "${corpus}/gltf/quaternius/human-base-animations.glb")
    lissom_add_match_check(mannequin "${PROJECT_SOURCE_DIR}/assets/matching.cook" "")
    lissom_add_match_check(real_short_take "${corpus}/../mocap/bvh/accad*.bvh" "")
    lissom_add_match_check(real_takes "${corpus}/../mocap/o3de/*.fbx" "")
    lissom_add_match_check(real_takes_retargeted "${corpus}/../mocap/o3de/*.fbx" "${humanoid}")
endif()
