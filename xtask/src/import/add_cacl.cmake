# Stands in for AddCA and AddCACL when a project is imported away from oneAPI Construction Kit.
# A project that includes the real modules replaces these commands.
include_guard(GLOBAL)

# cacl reads these from the trace, so they need do nothing.
foreach(cacl_command IN ITEMS add_ca_check add_ca_cl_check add_ca_check_group add_ca_cl_icd_file)
  function(${cacl_command})
  endfunction()
endforeach()

function(add_ca_configure_file input output)
  add_custom_command(OUTPUT "${output}" COMMAND configure)
endfunction()

function(add_ca_copy_file)
  cmake_parse_arguments(copy "" "INPUT;OUTPUT" "" ${ARGN})
  add_custom_command(OUTPUT "${copy_OUTPUT}" COMMAND "${CMAKE_COMMAND}" -E copy "${copy_INPUT}" "${copy_OUTPUT}")
endfunction()

function(target_link_ca_cl target)
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES OpenCL)
  target_compile_definitions(${target} PRIVATE CL_TARGET_OPENCL_VERSION=300)
endfunction()

function(add_ca_executable)
  add_executable(${ARGV})
endfunction()

function(add_ca_library)
  add_library(${ARGV})
endfunction()

function(add_ca_interface_library target)
  add_library(${target} INTERFACE)
endfunction()

function(add_ca_cl_executable target)
  add_executable(${ARGV})
  target_link_ca_cl(${target})
endfunction()

function(add_ca_cl_library target)
  add_library(${ARGV})
  target_link_ca_cl(${target})
endfunction()

function(target_ca_sources)
  target_sources(${ARGV})
endfunction()

macro(add_ca_subdirectory)
  add_subdirectory(${ARGV})
endmacro()

macro(add_ca_example_subdirectory)
  add_subdirectory(${ARGV})
endmacro()

function(ca_option name type help default)
  set(${name} "${default}" CACHE ${type} "${help}")
endfunction()
