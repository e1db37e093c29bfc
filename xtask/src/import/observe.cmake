# Included after the first project() of a project that is being imported. It reports what the File
# API lacks by calling cacl_note, whose arguments cacl reads from the trace.
include_guard(GLOBAL)
cmake_policy(PUSH)
cmake_policy(VERSION 3.21)

function(cacl_note)
endfunction()

# Notes the value of each variable that a template names.
function(configure_file cacl_input cacl_output)
  _configure_file("${cacl_input}" "${cacl_output}" ${ARGN})
  get_filename_component(cacl_input "${cacl_input}" ABSOLUTE)
  get_filename_component(cacl_output "${cacl_output}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
  if(IS_DIRECTORY "${cacl_output}")
    get_filename_component(cacl_name "${cacl_input}" NAME)
    string(APPEND cacl_output "/${cacl_name}")
  endif()
  cacl_note(configured "${cacl_input}" "${cacl_output}" ${ARGN})
  if(NOT "COPYONLY" IN_LIST ARGN)
    file(READ "${cacl_input}" cacl_text)
    set(cacl_word "[A-Za-z_][A-Za-z0-9_]*")
    string(REGEX MATCHALL "@${cacl_word}@|[$]{${cacl_word}}|cmakedefine(01)?[ \t]+${cacl_word}" cacl_uses "${cacl_text}")
    list(REMOVE_DUPLICATES cacl_uses)
    foreach(cacl_use IN LISTS cacl_uses)
      string(REGEX REPLACE "^cmakedefine(01)?[ \t]+|[@$}{]" "" cacl_name "${cacl_use}")
      cacl_note(value "${cacl_use}" "${cacl_name}" "${${cacl_name}}")
    endforeach()
  endif()
endfunction()

# An empty program that links to one library shows that library's usage requirements, with every
# generator expression evaluated.
function(cacl_add_user name)
  set(sources "")
  foreach(language IN ITEMS C CXX)
    # A language that only a sub-directory enabled cannot be used here.
    if(CMAKE_${language}_COMPILE_OBJECT)
      string(TOLOWER "${language}" extension)
      list(APPEND sources "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/empty.${extension}")
    endif()
  endforeach()
  if(sources)
    add_executable(cacl-user-${name} EXCLUDE_FROM_ALL ${sources})
    set_target_properties(cacl-user-${name} PROPERTIES
      INCLUDE_DIRECTORIES "" COMPILE_OPTIONS "" LINK_OPTIONS "" LINK_DIRECTORIES "" LINK_LIBRARIES "${ARGN}")
  endif()
endfunction()

function(cacl_describe directory is_excluded)
  get_property(excluded DIRECTORY "${directory}" PROPERTY EXCLUDE_FROM_ALL)
  if(excluded)
    set(is_excluded TRUE)
  endif()
  foreach(name IN ITEMS CMAKE_BUILD_TYPE CMAKE_SYSTEM_NAME CMAKE_C_COMPILER_ID CMAKE_CXX_COMPILER_ID
                        CMAKE_C_IMPLICIT_LINK_DIRECTORIES CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
    get_directory_property(value DIRECTORY "${directory}" DEFINITION ${name})
    get_property(is_noted GLOBAL PROPERTY cacl_noted_${name})
    if(value AND NOT is_noted)
      cacl_note(property "" ${name} "${value}")
      set_property(GLOBAL PROPERTY cacl_noted_${name} TRUE)
    endif()
  endforeach()
  get_property(targets DIRECTORY "${directory}" PROPERTY BUILDSYSTEM_TARGETS)
  list(FILTER targets EXCLUDE REGEX "^cacl-user-")
  foreach(target IN LISTS targets)
    cacl_note(property "${target}" IN_EXCLUDED_DIRECTORY "${is_excluded}")
    # The manifest should name the project's sources, and not files that include them.
    set_property(TARGET "${target}" PROPERTY UNITY_BUILD OFF)
    foreach(property IN ITEMS LINK_LIBRARIES INTERFACE_LINK_LIBRARIES MANUALLY_ADDED_DEPENDENCIES
                              EXCLUDE_FROM_ALL ENABLE_EXPORTS VERSION SOVERSION SOURCE_DIR INSTALL_RPATH
                              C_CLANG_TIDY CXX_CLANG_TIDY C_CPPCHECK CXX_CPPCHECK TYPE)
      get_property(value TARGET "${target}" PROPERTY ${property})
      cacl_note(property "${target}" ${property} "${value}")
    endforeach()
    if(value MATCHES "^(STATIC|SHARED|OBJECT|INTERFACE)_LIBRARY$")
      cacl_add_user("${target}" "${target}")
    endif()
  endforeach()
  get_property(below DIRECTORY "${directory}" PROPERTY SUBDIRECTORIES)
  foreach(inner IN LISTS below)
    cacl_describe("${inner}" "${is_excluded}")
  endforeach()
endfunction()

function(cacl_finish)
  # This one links to nothing, and so shows the flags that every target gets.
  cacl_add_user("")
  cacl_describe("${CMAKE_SOURCE_DIR}" FALSE)
endfunction()

cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL cacl_finish)
cmake_policy(POP)

list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")
include("${CMAKE_CURRENT_LIST_DIR}/AddCACL.cmake")
if(CACL_PROJECT_INCLUDE)
  include("${CACL_PROJECT_INCLUDE}")
endif()
