# Each NAME.cpp is a program, linked with support/, and run without arguments as the test examples.NAME.

find_package(Threads REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(lissom_example_support STATIC ${support_sources})
lissom_set_up_program(lissom_example_support)
target_link_libraries(lissom_example_support PUBLIC lissom::lissom Threads::Threads)
target_compile_definitions(lissom_example_support PRIVATE "LISSOM_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")
if(NOT MSVC)
    # Unoptimised, a picture takes minutes. The inline arithmetic must be fast in the programs' copies too.
    target_compile_options(lissom_example_support PUBLIC -O2)
endif()

file(GLOB example_sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS example_sources)
    get_filename_component(name "${source}" NAME_WE)
    add_executable(lissom_${name} "${source}")
    lissom_set_up_program(lissom_${name})
    set_target_properties(lissom_${name} PROPERTIES OUTPUT_NAME ${name})
    target_link_libraries(lissom_${name} PRIVATE lissom_example_support)
    if(LISSOM_BUILD_TESTS)
        add_test(NAME examples.${name} COMMAND lissom_${name})
        set_tests_properties(examples.${name} PROPERTIES LABELS examples TIMEOUT 300)
    endif()
endforeach()

# The action example checks its own outcome. Here it does so without pictures, on each of its bodies.
if(LISSOM_BUILD_TESTS)
    lissom_add_check(action.example COMMAND lissom_action -)
    set(corpus "${PROJECT_SOURCE_DIR}/../shared/corpus")
    if(DEFINED ENV{LISSOM_CORPUS})
        set(corpus "$ENV{LISSOM_CORPUS}")
    endif()
    set(humanoid "${corpus}/gltf/quaternius/human-base-animations.glb")
    lissom_add_check(action.real_example COMMAND lissom_action - "${humanoid}")
    if(NOT EXISTS "${humanoid}")
        set_tests_properties(action.real_example PROPERTIES DISABLED ON)
    endif()
endif()

add_subdirectory(opengl)
add_subdirectory(ragdoll)
