find_package(Bullet QUIET MODULE)

if(NOT BULLET_FOUND OR CMAKE_CROSSCOMPILING)
    message(STATUS "The ragdoll example needs Bullet, and is left out")
    if(LISSOM_BUILD_TESTS)
        lissom_add_check(examples.ragdoll COMMAND "${CMAKE_COMMAND}" -E echo "skipped: Bullet is not installed")
    endif()
    return()
endif()

add_executable(lissom_ragdoll main.cpp physics.cpp)
lissom_set_up_program(lissom_ragdoll)
set_target_properties(lissom_ragdoll PROPERTIES OUTPUT_NAME ragdoll)
target_include_directories(lissom_ragdoll SYSTEM PRIVATE ${BULLET_INCLUDE_DIRS})
target_link_libraries(lissom_ragdoll PRIVATE lissom_example_support ${BULLET_LIBRARIES})

if(LISSOM_BUILD_TESTS)
    lissom_add_check(examples.ragdoll COMMAND lissom_ragdoll)
endif()
