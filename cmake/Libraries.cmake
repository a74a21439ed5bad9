# Builds the crate with cargo, and defines lissom::lissom (shared) and lissom::static.

find_program(LISSOM_CARGO cargo HINTS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin" "$ENV{USERPROFILE}/.cargo/bin")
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
set(LISSOM_CARGO_FEATURES default CACHE STRING "The crate's features, with commas between")
set(LISSOM_RUST_TARGET "" CACHE STRING "Rust's target triple, when cross-compiling")

# The ABI only grows, so this does not follow the version.
set(abi_version 0)

# Cargo's names for the libraries, and what the static one needs from the system.
set(static_name liblissom.a)
if(WIN32)
    set(shared_name lissom.dll)
    set(installed_name ${shared_name})
    set(import_name liblissom.dll.a)
    if(MSVC)
        set(import_name lissom.dll.lib)
        set(static_name lissom.lib)
    endif()
    set(system_libraries kernel32 ntdll userenv ws2_32 dbghelp)
elseif(APPLE)
    set(shared_name liblissom.dylib)
    set(installed_name liblissom.${abi_version}.dylib)
    set(soname @rpath/${installed_name})
    set(link_arguments -C link-arg=-Wl,-install_name,${soname})
    set(system_libraries m)
else()
    set(shared_name liblissom.so)
    set(installed_name liblissom.so.${abi_version})
    set(soname ${installed_name})
    set(link_arguments -C link-arg=-Wl,-soname,${soname})
    set(system_libraries pthread m ${CMAKE_DL_LIBS})
endif()

get_filename_component(target_dir "${LISSOM_CARGO_TARGET_DIR}" ABSOLUTE BASE_DIR "${PROJECT_SOURCE_DIR}")
set(built "${target_dir}/${LISSOM_RUST_TARGET}/$<IF:$<CONFIG:Debug>,debug,release>")
set(library_dir "${PROJECT_BINARY_DIR}/lib")

# Programs link to copies, which a later `cargo build` cannot replace with a library that has no SONAME.
set(originals ${shared_name} ${static_name} ${import_name})
set(copies ${installed_name} ${static_name} ${import_name})
set(copy_commands "")
foreach(original copy IN ZIP_LISTS originals copies)
    list(APPEND copy_commands
         COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${built}/${original}" "${library_dir}/$<CONFIG>/${copy}")
endforeach()
list(TRANSFORM copies PREPEND "${library_dir}/$<CONFIG>/")

# It always runs, as only cargo knows what is out of date.
add_custom_target(
    lissom_cargo ALL
    COMMAND "${LISSOM_CARGO}" rustc --lib --locked --profile $<IF:$<CONFIG:Debug>,dev,release>
            --target-dir "${target_dir}" --no-default-features "--features=${LISSOM_CARGO_FEATURES}"
            $<$<BOOL:${LISSOM_RUST_TARGET}>:--target=${LISSOM_RUST_TARGET}> -- ${link_arguments}
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${library_dir}/$<CONFIG>"
    ${copy_commands}
    BYPRODUCTS ${copies}
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    COMMENT "Building Lissom with cargo"
    USES_TERMINAL VERBATIM COMMAND_EXPAND_LISTS)

# Sets a property that names one of the copies, for every configuration.
function(lissom_set_location target property name)
    set_property(TARGET ${target} PROPERTY ${property} "${library_dir}/${CMAKE_BUILD_TYPE}/${name}")
    foreach(configuration IN LISTS CMAKE_CONFIGURATION_TYPES)
        string(TOUPPER ${configuration} suffix)
        set_property(TARGET ${target} PROPERTY ${property}_${suffix} "${library_dir}/${configuration}/${name}")
    endforeach()
endfunction()

add_library(lissom::lissom SHARED IMPORTED GLOBAL)
lissom_set_location(lissom::lissom IMPORTED_LOCATION ${installed_name})
if(WIN32)
    lissom_set_location(lissom::lissom IMPORTED_IMPLIB ${import_name})
else()
    set_property(TARGET lissom::lissom PROPERTY IMPORTED_SONAME ${soname})
endif()

add_library(lissom::static STATIC IMPORTED GLOBAL)
lissom_set_location(lissom::static IMPORTED_LOCATION ${static_name})
target_compile_definitions(lissom::static INTERFACE LS_STATIC)
target_link_libraries(lissom::static INTERFACE ${system_libraries})

foreach(library lissom::lissom lissom::static)
    target_include_directories(${library} INTERFACE "${PROJECT_SOURCE_DIR}/include")
    add_dependencies(${library} lissom_cargo)
endforeach()
