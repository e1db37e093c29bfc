//! The text of a CMake package: its imported targets, and its answer to a request for a version.

use super::{Export, Need};
use crate::text;
use camino::Utf8Path;

/// Text for the inside of a quoted argument.
fn escape(text: &str) -> String {
    text.replace('\\', r"\\").replace('"', "\\\"").replace('$', r"\$")
}

/// One item of a property that is a list, and in which CMake evaluates generator expressions.
fn item(text: &str) -> String {
    let plain = text.replace('>', "\0").replace("$<", "$<1:$><").replace('\0', "$<ANGLE-R>");
    escape(&plain).replace(';', r"\;")
}

/// CMake removes repeated options, which would part a flag from its value, unless they are one `SHELL:` group.
fn options(flags: &[String]) -> String {
    let quote = |flag: &String| match text::quote(flag) {
        plain if plain == *flag => plain.into_owned(),
        _ => format!("\"{}\"", flag.replace('\\', r"\\").replace('"', "\\\"")),
    };
    item(&format!("SHELL:{}", flags.iter().map(quote).collect::<Vec<_>>().join(" ")))
}

fn in_prefix(path: &Utf8Path) -> String {
    format!("${{_cacl_prefix}}/{}", escape(&crate::files::with_slashes(path)))
}

/// CMake allows fewer characters in a target's name than cacl does.
fn target_name(namespace: &str, name: &str) -> String {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_.+-".contains(c);
    [namespace, name].map(|part| part.replace(|c| !is_allowed(c), "_")).join("::")
}

/// Adds the commands that find what it needs to `lookups`.
fn target(namespace: &str, export: &Export, lookups: &mut Vec<String>) -> String {
    let (mut libraries, mut link_options) = (Vec::new(), Vec::new());
    for (need, is_public) in &export.needs {
        let mut look_up = |command: String| {
            if !lookups.contains(&command) {
                lookups.push(command);
            }
        };
        let items = match need {
            Need::Sibling(name) => vec![target_name(namespace, name)],
            Need::File(path) => vec![in_prefix(path)],
            Need::Words(words) => {
                let is_library = |word: &String| {
                    word.starts_with("-l")
                        || word.starts_with('/')
                            && Utf8Path::new(word)
                                .file_name()
                                .is_some_and(|name| name.starts_with("lib"))
                };
                let (own, flags): (Vec<_>, Vec<_>) = words.iter().cloned().partition(is_library);
                link_options.extend(flags);
                own.iter().map(|word| item(word)).collect()
            }
            Need::Loader => {
                look_up("find_dependency(OpenCL)".into());
                vec!["OpenCL::OpenCL".into()]
            }
            Need::PkgConfig(request) => {
                let variable = format!("cacl_{}", text::c_identifier(request));
                // CMake wants each module with its version as one word.
                let modules =
                    request.split(',').map(|it| format!("\"{}\"", escape(&it.replace(' ', ""))));
                let modules = modules.collect::<Vec<_>>().join(" ");
                look_up("find_dependency(PkgConfig)".into());
                look_up(format!(
                    "pkg_check_modules({variable} REQUIRED QUIET IMPORTED_TARGET {modules})"
                ));
                vec![format!("PkgConfig::{variable}")]
            }
            Need::Cmake(package, _) => {
                let keyword = (!package.components.is_empty()).then(|| "COMPONENTS".to_owned());
                let words = [&package.name].into_iter().chain(&package.version).chain(&keyword);
                let words =
                    words.chain(&package.components).map(|it| format!("\"{}\"", escape(it)));
                look_up(format!("find_dependency({})", words.collect::<Vec<_>>().join(" ")));
                package.targets.iter().map(|name| item(name)).collect()
            }
        };
        let scoped =
            |item: String| if *is_public { item } else { format!("\\$<LINK_ONLY:{item}>") };
        libraries.extend(items.into_iter().map(scoped));
    }
    let language = |name: &str, flags: &[String]| {
        (!flags.is_empty()).then(|| format!("\\$<\\$<COMPILE_LANGUAGE:{name}>:{}>", options(flags)))
    };
    // Plain definitions go where tools look for them. CMake would drop or mangle the others.
    let is_plain =
        |flag: &String| flag.len() > 2 && flag.starts_with("-D") && text::quote(flag) == *flag;
    let (defines, flags): (Vec<_>, Vec<_>) = export.flags.iter().cloned().partition(is_plain);
    let compile_options = [
        (!flags.is_empty()).then(|| options(&flags)),
        language("C", &export.c_flags),
        language("CXX", &export.cxx_flags),
    ];
    let is_static = export.file.is_some() && !export.is_shared;
    let properties: [(&str, Vec<String>); 8] = [
        ("IMPORTED_LOCATION", export.file.iter().map(|it| in_prefix(it)).collect()),
        ("IMPORTED_IMPLIB", export.import_library.iter().map(|it| in_prefix(it)).collect()),
        (
            "IMPORTED_LINK_INTERFACE_LANGUAGES",
            Vec::from_iter((is_static && export.has_cxx).then(|| "CXX".into())),
        ),
        ("INTERFACE_INCLUDE_DIRECTORIES", export.includes.iter().map(|it| in_prefix(it)).collect()),
        ("INTERFACE_COMPILE_DEFINITIONS", defines.iter().map(|flag| flag[2..].into()).collect()),
        ("INTERFACE_COMPILE_OPTIONS", compile_options.into_iter().flatten().collect()),
        (
            "INTERFACE_LINK_OPTIONS",
            Vec::from_iter((!link_options.is_empty()).then(|| options(&link_options))),
        ),
        ("INTERFACE_LINK_LIBRARIES", libraries),
    ];
    let name = target_name(namespace, &export.name);
    let kind = if export.is_shared {
        "SHARED"
    } else if is_static {
        "STATIC"
    } else {
        "INTERFACE"
    };
    // Another component may hold the file.
    let exists = export
        .file
        .as_ref()
        .map_or(String::new(), |it| format!(" AND EXISTS \"{}\"", in_prefix(it)));
    let mut text =
        format!("if(NOT TARGET {name}{exists})\n  add_library({name} {kind} IMPORTED)\n");
    for (property, items) in properties.iter().filter(|(_, items)| !items.is_empty()) {
        text += &format!(
            "  set_target_properties({name} PROPERTIES {property} \"{}\")\n",
            items.join(";")
        );
    }
    text + "endif()\n"
}

/// Any later version will do, unless the request is a range that ends sooner.
fn version_file(version: &str) -> String {
    format!(
        r#"set(PACKAGE_VERSION "{}")
set(PACKAGE_VERSION_COMPATIBLE TRUE)
if(PACKAGE_FIND_VERSION VERSION_GREATER PACKAGE_VERSION)
  set(PACKAGE_VERSION_COMPATIBLE FALSE)
elseif(PACKAGE_FIND_VERSION_RANGE_MAX STREQUAL "INCLUDE" AND PACKAGE_VERSION VERSION_GREATER PACKAGE_FIND_VERSION_MAX)
  set(PACKAGE_VERSION_COMPATIBLE FALSE)
elseif(PACKAGE_FIND_VERSION_RANGE_MAX STREQUAL "EXCLUDE" AND NOT PACKAGE_VERSION VERSION_LESS PACKAGE_FIND_VERSION_MAX)
  set(PACKAGE_VERSION_COMPATIBLE FALSE)
elseif(PACKAGE_FIND_VERSION VERSION_EQUAL PACKAGE_VERSION)
  set(PACKAGE_VERSION_EXACT TRUE)
endif()
"#,
        escape(version)
    )
}

/// Paths below the prefix, and their texts.
pub fn files(
    name: &str,
    namespace: &str,
    version: &str,
    exports: &[Export],
) -> [(String, String); 2] {
    let mut lookups = Vec::new();
    let targets: String = exports.iter().map(|it| target(namespace, it, &mut lookups)).collect();
    let start = (!lookups.is_empty()).then(|| "include(CMakeFindDependencyMacro)".to_owned());
    let lookups: String = start.into_iter().chain(lookups).map(|line| line + "\n").collect();
    let prefix =
        r#"get_filename_component(_cacl_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)"#;
    [
        (
            format!("lib/cmake/{name}/{name}Config.cmake"),
            format!("{lookups}{prefix}\n{targets}unset(_cacl_prefix)\n"),
        ),
        (format!("lib/cmake/{name}/{name}ConfigVersion.cmake"), version_file(version)),
    ]
}
