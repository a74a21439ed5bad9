# The variation harness passes a sound interaction, and catches each fault of a broken one.

if(builds_tool AND NOT CMAKE_CROSSCOMPILING)
    set(assets "${PROJECT_SOURCE_DIR}/assets")
    set(vary $<TARGET_FILE:lissom::tool> vary "${assets}/mannequin.usda" --setup "${assets}/mannequin.setup" --rate 10
        --limbs 1 --widths 1 --max-residual 5 --max-penetration 5)
    lissom_add_check(world.vary_sound COMMAND ${vary} --setup "${assets}/interaction.setup" --scale-prop-places
                     --prop "prop=${assets}/post.setup@-0.15,1.15,0.35")
    lissom_add_check(world.vary_broken COMMAND ${vary} --setup "${PROJECT_SOURCE_DIR}/tests/fixtures/broken_interaction.setup")
    set_property(TEST world.vary_broken PROPERTY PASS_REGULAR_EXPRESSION
                 "FAILS: penetration.*FAILS: residual.*FAILS: never resolved.*3 of 3 cases fail")
endif()
