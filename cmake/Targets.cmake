# Defines lissom::lissom and lissom::static, in the source tree and in the SDK alike. The includer gives
# the names of Platform.cmake, include_dir, scope and lissom_set_location().

add_library(lissom::static STATIC IMPORTED ${scope})
lissom_set_location(lissom::static IMPORTED_LOCATION ${static_name})
set_target_properties(lissom::static PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${include_dir}"
                      INTERFACE_COMPILE_DEFINITIONS LS_STATIC INTERFACE_LINK_LIBRARIES "${system_libraries}")

if(NOT versioned_name)
    # WebAssembly has no shared libraries.
    add_library(lissom::lissom INTERFACE IMPORTED ${scope})
    set_property(TARGET lissom::lissom PROPERTY INTERFACE_LINK_LIBRARIES lissom::static)
    return()
endif()

add_library(lissom::lissom SHARED IMPORTED ${scope})
lissom_set_location(lissom::lissom IMPORTED_LOCATION ${versioned_name})
set_property(TARGET lissom::lissom PROPERTY INTERFACE_INCLUDE_DIRECTORIES "${include_dir}")
if(import_name)
    lissom_set_location(lissom::lissom IMPORTED_IMPLIB ${import_name})
else()
    set_property(TARGET lissom::lissom PROPERTY IMPORTED_SONAME ${soname})
endif()
