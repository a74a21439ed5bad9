# Builds the crate with cargo, and defines lissom::lissom (shared), lissom::static and lissom::tool.

find_program(LISSOM_CARGO cargo HINTS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin" "$ENV{USERPROFILE}/.cargo/bin"
             NO_CMAKE_FIND_ROOT_PATH)
if(NOT LISSOM_CARGO)
    message(FATAL_ERROR "Lissom is built by cargo, which was not found. Install Rust, or set LISSOM_CARGO.")
endif()

# In its own checkout it shares cargo's folder; in another project it leaves the source tree alone.
if(NOT PROJECT_IS_TOP_LEVEL)
    set(default_target_dir "${PROJECT_BINARY_DIR}/cargo")
elseif(DEFINED ENV{CARGO_TARGET_DIR})
    set(default_target_dir "$ENV{CARGO_TARGET_DIR}")
else()
    set(default_target_dir "${PROJECT_SOURCE_DIR}/target")
endif()
set(LISSOM_CARGO_TARGET_DIR "${default_target_dir}" CACHE PATH "Where cargo builds")
set(LISSOM_CARGO_FEATURES default CACHE STRING "The crate's features, with commas between; empty for the runtime alone")
set(LISSOM_CARGO_PROFILE "" CACHE STRING "Cargo's profile; empty for dev in Debug builds, and release in all others")
set(LISSOM_CARGO_FLAGS "" CACHE STRING "A list of further arguments for cargo")

set(profile "${LISSOM_CARGO_PROFILE}")
string(REGEX REPLACE "^dev$" debug profile_folder "${profile}")
if(NOT profile)
    set(profile $<IF:$<CONFIG:Debug>,dev,release>)
    set(profile_folder $<IF:$<CONFIG:Debug>,debug,release>)
endif()
get_filename_component(target_dir "${LISSOM_CARGO_TARGET_DIR}" ABSOLUTE BASE_DIR "${PROJECT_SOURCE_DIR}")

set(cargo_selection --locked --no-default-features "--features=${LISSOM_CARGO_FEATURES}")
set(cargo_environment LISSOM_VERSIONED_NAME=1)
if(LISSOM_RUST_TARGET)
    list(APPEND cargo_selection --target=${LISSOM_RUST_TARGET})
endif()
if(CMAKE_CROSSCOMPILING AND NOT MSVC AND NOT APPLE)
    # Cargo links, and builds the C of its dependencies, with the toolchain that CMake was given.
    string(MAKE_C_IDENTIFIER ${LISSOM_RUST_TARGET} triple)
    string(TOUPPER CARGO_TARGET_${triple}_LINKER linker_variable)
    foreach(variable ${linker_variable} CC_${triple})
        if(NOT DEFINED ENV{${variable}})
            list(APPEND cargo_environment "${variable}=${CMAKE_C_COMPILER}")
        endif()
    endforeach()
endif()
if(APPLE AND CMAKE_OSX_DEPLOYMENT_TARGET)
    list(APPEND cargo_environment MACOSX_DEPLOYMENT_TARGET=${CMAKE_OSX_DEPLOYMENT_TARGET})
endif()

set(builds_tool FALSE)
set(originals ${shared_name} ${static_name} ${import_name})
set(copies ${versioned_name} ${static_name} ${import_name})
# Cargo optimises at link time only if it builds no Rust library too.
set(cargo_command rustc --lib --crate-type=cdylib,staticlib)
set(tool_command "")
if(NOT shared_name)
    set(cargo_command rustc --lib --crate-type=staticlib)
elseif(LISSOM_CARGO_FEATURES MATCHES "(^|[, ])(default|cli)($|[, ])")
    set(builds_tool TRUE)
    list(APPEND copies ${tool_name})
    if(profile MATCHES "^(dist|small)$")
        # The tool needs the Rust library, so it gets a build of its own.
        set(tool_command COMMAND "${CMAKE_COMMAND}" -E env ${cargo_environment} "${LISSOM_CARGO}" build --bin lissom
            ${cargo_selection} --release --target-dir "${target_dir}" ${LISSOM_CARGO_FLAGS})
        list(APPEND originals ../release/${tool_name})
    else()
        set(cargo_command build --lib --bin lissom)
        list(APPEND originals ${tool_name})
    endif()
endif()

# Programs link to copies, which a later `cargo build` cannot replace with a library that has no SONAME.
set(built "${target_dir}/${LISSOM_RUST_TARGET}/${profile_folder}")
set(library_dir "${PROJECT_BINARY_DIR}/lib")
set(copy_commands "")
foreach(original copy IN ZIP_LISTS originals copies)
    list(APPEND copy_commands
         COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${built}/${original}" "${library_dir}/$<CONFIG>/${copy}")
endforeach()
list(TRANSFORM copies PREPEND "${library_dir}/$<CONFIG>/")

# It always runs, as only cargo knows what is out of date.
add_custom_target(
    lissom_cargo ALL
    COMMAND "${CMAKE_COMMAND}" -E env ${cargo_environment} "${LISSOM_CARGO}" ${cargo_command} ${cargo_selection}
            --profile ${profile} --target-dir "${target_dir}" ${LISSOM_CARGO_FLAGS}
    ${tool_command}
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${library_dir}/$<CONFIG>"
    ${copy_commands}
    BYPRODUCTS ${copies}
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    COMMENT "Building Lissom with cargo"
    USES_TERMINAL VERBATIM)

# Sets a property that names one of the copies, for every configuration.
function(lissom_set_location target property name)
    cmake_path(APPEND library_dir "${CMAKE_BUILD_TYPE}" "${name}" OUTPUT_VARIABLE path)
    set_property(TARGET ${target} PROPERTY ${property} "${path}")
    foreach(configuration IN LISTS CMAKE_CONFIGURATION_TYPES)
        string(TOUPPER ${configuration} suffix)
        set_property(TARGET ${target} PROPERTY ${property}_${suffix} "${library_dir}/${configuration}/${name}")
    endforeach()
endfunction()

set(include_dir "${PROJECT_SOURCE_DIR}/include")
set(scope GLOBAL)
include("${CMAKE_CURRENT_LIST_DIR}/Targets.cmake")
add_dependencies(lissom::lissom lissom_cargo)
add_dependencies(lissom::static lissom_cargo)

# The tool runs on the machine that builds, and cooks from every format, whatever the game itself ships.
add_executable(lissom::tool IMPORTED GLOBAL)
if(LISSOM_CARGO_FEATURES MATCHES "(^|[, ])default($|[, ])" AND NOT CMAKE_CROSSCOMPILING)
    lissom_set_location(lissom::tool IMPORTED_LOCATION ${tool_name})
    add_dependencies(lissom::tool lissom_cargo)
else()
    set(host_tool "${target_dir}/host-tool/release/lissom")
    if(CMAKE_HOST_WIN32)
        string(APPEND host_tool .exe)
    endif()
    add_custom_target(
        lissom_host_tool
        COMMAND "${LISSOM_CARGO}" build --bin lissom --locked --release --target-dir "${target_dir}/host-tool"
        BYPRODUCTS "${host_tool}"
        WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
        COMMENT "Building the lissom tool with cargo"
        USES_TERMINAL VERBATIM)
    set_property(TARGET lissom::tool PROPERTY IMPORTED_LOCATION "${host_tool}")
    add_dependencies(lissom::tool lissom_host_tool)
endif()
