# `lissom new` on the corpus. preview.new_stairs plays the package that preview.new_humanoid leaves.

if(builds_tool AND NOT CMAKE_CROSSCOMPILING)
    set(corpus "${PROJECT_SOURCE_DIR}/../shared/corpus")
    if(DEFINED ENV{LISSOM_CORPUS})
        set(corpus "$ENV{LISSOM_CORPUS}")
    endif()

    foreach(case IN ITEMS humanoid clip_files every_rig)
        lissom_add_check(preview.new_${case} COMMAND "${CMAKE_COMMAND}" "-DTOOL=$<TARGET_FILE:lissom::tool>" "-DCORPUS=${corpus}"
                         -DCASE=${case} "-DFOLDER=${CMAKE_CURRENT_BINARY_DIR}/new/${case}"
                         -P "${CMAKE_CURRENT_LIST_DIR}/new_cases.cmake")
        set_property(TEST preview.new_${case} APPEND PROPERTY SKIP_REGULAR_EXPRESSION "skipped: no corpus")
    endforeach()

    set_tests_properties(preview.new_humanoid PROPERTIES FIXTURES_SETUP new_humanoid)
    foreach(test IN ITEMS preview.new_stairs preview.new_stairs.sanitized)
        if(TEST ${test})
            set_property(TEST ${test} PROPERTY FIXTURES_REQUIRED new_humanoid)
            set_property(TEST ${test} APPEND PROPERTY ENVIRONMENT
                         "LISSOM_NEW_PACKAGE=${CMAKE_CURRENT_BINARY_DIR}/new/humanoid/hero.lsr")
        endif()
    endforeach()
endif()
