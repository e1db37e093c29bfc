//! The pkg-config file and the CMake package, through which other build systems use the runtime.
//! Both find the library relative to themselves, so a prefix can be moved.

use super::artifact::Artifact;
use crate::host::{Os, Platform};
use crate::manifest::Cl;
use crate::runtime;
use camino::Utf8Path;

/// Paths below the prefix, and their texts.
pub fn files(
    cl: &Cl,
    platform: &Platform,
    shared: &Artifact,
    archive: &Utf8Path,
) -> [(String, String); 3] {
    let Cl { runtime_name: name, runtime_version: version, target_version, .. } = cl;
    let libraries = runtime::system_libraries(platform);
    let run_path = if platform.os == Os::Windows { "" } else { " -Wl,-rpath,${libdir}" };
    let pkg_config = format!(
        "prefix=${{pcfiledir}}/../..
libdir=${{prefix}}/lib

Name: {name}
Description: cacl's OpenCL runtime, which interprets SPIR-V on the CPU
Version: {version}
Cflags: -DCL_TARGET_OPENCL_VERSION={target_version}
Libs: -L${{libdir}}{run_path} -l{name}
Libs.private: {}
",
        libraries.join(" ")
    );

    let located = |path: &Utf8Path| {
        let directory = crate::files::parent(path).file_name().unwrap_or_default();
        let file = path.file_name().unwrap_or_default().replace('"', "\\\"").replace('$', "\\$");
        format!("\"${{_cacl_prefix}}/{directory}/{file}\"")
    };
    let namespace = crate::text::c_identifier(name);
    let (shared_file, archive_file) = (located(&shared.file), located(archive));
    let import = shared
        .import_library
        .as_ref()
        .map_or(String::new(), |path| format!("\n    IMPORTED_IMPLIB {}", located(path)));
    let config = format!(
        r#"get_filename_component(_cacl_prefix "${{CMAKE_CURRENT_LIST_DIR}}/../../.." ABSOLUTE)
if(NOT TARGET {namespace}::{namespace})
  add_library({namespace}::{namespace} SHARED IMPORTED)
  set_target_properties({namespace}::{namespace} PROPERTIES
    IMPORTED_LOCATION {shared_file}{import}
    INTERFACE_COMPILE_DEFINITIONS CL_TARGET_OPENCL_VERSION={target_version})
  add_library({namespace}::static STATIC IMPORTED)
  set_target_properties({namespace}::static PROPERTIES
    IMPORTED_LOCATION {archive_file}
    INTERFACE_COMPILE_DEFINITIONS CL_TARGET_OPENCL_VERSION={target_version}
    INTERFACE_LINK_LIBRARIES "{}")
endif()
unset(_cacl_prefix)
"#,
        libraries.join(";")
    );
    let config_version = format!(
        "set(PACKAGE_VERSION {version})
if(NOT PACKAGE_FIND_VERSION VERSION_GREATER PACKAGE_VERSION)
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
endif()
if(PACKAGE_FIND_VERSION VERSION_EQUAL PACKAGE_VERSION)
  set(PACKAGE_VERSION_EXACT TRUE)
endif()
"
    );
    [
        (format!("lib/pkgconfig/{name}.pc"), pkg_config),
        (format!("lib/cmake/{name}/{name}Config.cmake"), config),
        (format!("lib/cmake/{name}/{name}ConfigVersion.cmake"), config_version),
    ]
}
