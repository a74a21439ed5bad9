# The tests of the SDK that are not one program each.

set(here "${CMAKE_CURRENT_LIST_DIR}")
set(library $<TARGET_FILE:lissom::lissom>)

# Both write the same file.
set_property(TEST sdk.paths PROPERTY RESOURCE_LOCK paths)
if(LISSOM_SANITIZE)
    set_property(TEST sdk.paths.sanitized PROPERTY RESOURCE_LOCK paths)
endif()

if(versioned_name)
    add_executable(lissom.sdk.reload "${here}/loader/reload.c")
    lissom_set_up_program(lissom.sdk.reload)
    target_include_directories(lissom.sdk.reload PRIVATE "${PROJECT_SOURCE_DIR}/include")
    target_link_libraries(lissom.sdk.reload PRIVATE ${CMAKE_DL_LIBS})
    add_dependencies(lissom.sdk.reload lissom_cargo)
    lissom_add_check(sdk.reload COMMAND lissom.sdk.reload ${library} "${PROJECT_SOURCE_DIR}/tests/fixtures/arm.usda"
                     "${PROJECT_SOURCE_DIR}/tests/fixtures/nested.usdz")
endif()

if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF" OR MINGW)
    lissom_add_check(sdk.exports COMMAND "${CMAKE_COMMAND}" "-DNM=${CMAKE_NM}" "-DOBJDUMP=${CMAKE_OBJDUMP}"
                     -DLIBRARY=${library} -DSONAME=${soname} "-DLIST=${PROJECT_SOURCE_DIR}/abi/exports.txt"
                     -P "${PROJECT_SOURCE_DIR}/cmake/CheckExports.cmake")
endif()

if(CMAKE_CROSSCOMPILING OR NOT UNIX OR NOT LISSOM_INSTALL OR NOT builds_tool)
    return()
endif()

# Not CC and CXX, which would make cargo compile the C of its dependencies again.
set(environment "SOURCE=${PROJECT_SOURCE_DIR}" "BUILD=${PROJECT_BINARY_DIR}" CONFIG=$<CONFIG> "CMAKE=${CMAKE_COMMAND}"
    "CPACK=${CMAKE_CPACK_COMMAND}" "C_COMPILER=${CMAKE_C_COMPILER}" "CXX_COMPILER=${CMAKE_CXX_COMPILER}"
    "TARGET_DIR=${target_dir}"
    "LIBDIR=${CMAKE_INSTALL_LIBDIR}")
foreach(way install cpack find_package pkg_config fetch_content runtime_only)
    set(needs bash)
    if(way STREQUAL "pkg_config")
        list(APPEND needs pkg-config)
    elseif(way STREQUAL "fetch_content")
        list(APPEND needs git)
    endif()
    lissom_add_check(sdk.${way} NEEDS ${needs} COMMAND bash "${here}/as_a_user.sh" ${way})
    set_tests_properties(sdk.${way} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 1800)
endforeach()

lissom_add_check(sdk.api NEEDS python3 COMMAND python3 -B "${PROJECT_SOURCE_DIR}/scripts/api" --check)
lissom_add_check(sdk.abi_rules NEEDS python3 COMMAND python3 -B "${PROJECT_SOURCE_DIR}/scripts/api/test_abi.py")
lissom_add_check(sdk.rust_api_rules NEEDS python3 rustdoc
                 COMMAND python3 -B "${PROJECT_SOURCE_DIR}/scripts/api/test_rust.py")

# The Python and C# packages, on the library of this build. scripts/packages tests their installs.
add_executable(lissom.sdk.reference "${here}/packages/reference.c")
lissom_set_up_program(lissom.sdk.reference)
target_link_libraries(lissom.sdk.reference PRIVATE lissom::lissom)
set(reference "${CMAKE_CURRENT_BINARY_DIR}/reference")
set(csharp "${CMAKE_CURRENT_BINARY_DIR}/csharp")
file(MAKE_DIRECTORY "${reference}")
lissom_add_check(sdk.reference COMMAND lissom.sdk.reference "${PROJECT_SOURCE_DIR}/assets" "${reference}")
lissom_add_check(sdk.python NEEDS python3 COMMAND python3 -B "${here}/python/run.py" ${library} "${reference}")
lissom_add_check(sdk.csharp_build NEEDS bash dotnet COMMAND bash "${here}/csharp/run.sh" build "${csharp}")
foreach(runtime dotnet mono)
    lissom_add_check(sdk.csharp_${runtime} NEEDS bash ${runtime}
                     COMMAND bash "${here}/csharp/run.sh" ${runtime} "${csharp}" ${library} "${reference}"
                             "${CMAKE_C_COMPILER}")
    set_property(TEST sdk.csharp_${runtime} PROPERTY FIXTURES_REQUIRED reference csharp)
endforeach()
set_property(TEST sdk.reference PROPERTY FIXTURES_SETUP reference)
set_property(TEST sdk.csharp_build PROPERTY FIXTURES_SETUP csharp)
set_property(TEST sdk.python PROPERTY FIXTURES_REQUIRED reference)

set(sdk "${PROJECT_BINARY_DIR}/sdk-test/moved sdk")
set(fixtures "${PROJECT_SOURCE_DIR}/tests/fixtures")
foreach(runtime mono-sgen mono-boehm dotnet)
    lissom_add_check(sdk.${runtime} NEEDS bash mcs ${runtime}
                     COMMAND bash "${here}/managed/run.sh" ${runtime} "${fixtures}/arm.usda" "${fixtures}/arm.glb"
                             "${fixtures}/arm_binary.fbx" "${fixtures}/arm.bvh")
    set_tests_properties(sdk.${runtime} PROPERTIES FIXTURES_REQUIRED sdk
                         ENVIRONMENT "LD_LIBRARY_PATH=${sdk}/${CMAKE_INSTALL_LIBDIR}")
endforeach()

lissom_add_check(sdk.view NEEDS python3 COMMAND python3 -B "${here}/view/check.py" "${sdk}/bin/lissom")
lissom_add_check(sdk.snippets NEEDS python3
                 COMMAND python3 "${here}/snippets.py" "${sdk}" "${target_dir}/${LISSOM_RUST_TARGET}/${profile_folder}")
set_property(TEST sdk.snippets PROPERTY ENVIRONMENT "${environment}")
lissom_add_check(sdk.tutorial NEEDS python3 bash COMMAND python3 "${here}/tutorial.py" "${sdk}")
set_tests_properties(sdk.tutorial PROPERTIES FIXTURES_REQUIRED sdk ENVIRONMENT "${environment}")
# One rebuilds the Rust library that the other reads.
set_tests_properties(sdk.fetch_content sdk.snippets PROPERTIES RESOURCE_LOCK cargo)

set_tests_properties(sdk.install PROPERTIES FIXTURES_SETUP sdk)
set_tests_properties(sdk.cpack sdk.find_package sdk.pkg_config sdk.runtime_only sdk.view sdk.snippets
                     PROPERTIES FIXTURES_REQUIRED sdk)
# The slowest start first.
set_tests_properties(sdk.install sdk.runtime_only sdk.fetch_content PROPERTIES COST 100)
