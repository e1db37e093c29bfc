//! Notes what CMake does that has no counterpart in the manifest, and that no other module meets.

use super::Import;
use super::trace::{Call, Sections, split_list};
use crate::files;

/// Target properties that are left out, each with what happens in its place.
const PROPERTIES: [(&str, &str); 5] = [
    ("INSTALL_RPATH", "installed programs look for libraries in ../lib"),
    ("C_CLANG_TIDY", "run it on compile_commands.json"),
    ("CXX_CLANG_TIDY", "run it on compile_commands.json"),
    ("C_CPPCHECK", "run it on compile_commands.json"),
    ("CXX_CPPCHECK", "run it on compile_commands.json"),
];

/// Where a `file()` command writes, if it does.
fn destination(call: &Call) -> Option<String> {
    let sections = || Sections::new(call.words(), "OUTPUT DESTINATION");
    match call.first() {
        "WRITE" | "APPEND" | "TOUCH" => call.args.get(1).cloned(),
        "DOWNLOAD" | "COPY_FILE" | "CREATE_LINK" | "RENAME" => call.args.get(2).cloned(),
        // These take a relative path from the build directory.
        "GENERATE" | "CONFIGURE" => sections().one("OUTPUT").filter(|it| it.starts_with('/')),
        "COPY" | "INSTALL" | "ARCHIVE_EXTRACT" => {
            sections().one("DESTINATION").filter(|it| it.starts_with('/'))
        }
        _ => None,
    }
}

impl Import<'_> {
    /// What the manifest cannot repeat of one command that ran while CMake configured.
    fn omission(&self, call: &Call) -> Option<String> {
        let (cmake, name) = (self.cmake, call.first());
        Some(match call.command.as_str() {
            "externalproject_add" => {
                format!("the external project `{name}` is left out; a [[dependency]] can build it")
            }
            "execute_process" | "exec_program" => {
                "this command ran while CMake configured, and cacl will not run it again".into()
            }
            "include" if name == "CPack" => {
                self.note_once(&call.place, "CPack's packages are left out");
                return None;
            }
            "file" => {
                let path = files::join(&call.directory, destination(call)?);
                if !path.starts_with(&cmake.source) || path.starts_with(&cmake.build) {
                    return None;
                }
                self.written_among_sources(&path)
            }
            "option" | "cmake_dependent_option" | "ca_option" => {
                let value = Some(cmake.cached(name)).filter(|it| !it.is_empty());
                format!("the option {name} is fixed at {}", value.unwrap_or("OFF"))
            }
            _ => return None,
        })
    }

    pub(super) fn written_among_sources(&self, path: &camino::Utf8Path) -> String {
        let shown = self.shown(path);
        format!("CMake wrote {shown} among the sources, and cacl will not write it again")
    }

    pub(super) fn note_omissions(&self, manifest: &str) {
        let (cmake, trace) = (self.cmake, &self.cmake.trace);
        let is_the_projects = |call: &&Call| {
            call.is_own && call.directory.starts_with(&cmake.source) && call.package().is_none()
        };
        for call in trace.calls.iter().filter(is_the_projects) {
            self.omission(call).into_iter().for_each(|text| self.note(&call.place, text));
        }
        let place_of = |text: &str| {
            let place = trace.mention_of(text).filter(|it| it.file.starts_with(&cmake.source));
            place.cloned().unwrap_or_else(|| cmake.top())
        };
        for (property, instead) in PROPERTIES {
            let values =
                self.targets.keys().flat_map(|name| split_list(trace.property(name, property)));
            // cacl gives these run paths by itself.
            let own = ["$ORIGIN".into(), "$ORIGIN/../lib".into(), format!("{}/lib", cmake.prefix)];
            if { values }.any(|value| !own.contains(&value)) {
                self.note(&place_of(property), format!("{property} is left out; {instead}"));
            }
        }
        let built = self.built.keys().filter(|file| !file.starts_with(&cmake.build));
        for directory in
            built.map(|file| files::parent(file)).chain(cmake.relocated.iter().map(AsRef::as_ref))
        {
            let shown = files::relative(directory, &cmake.source);
            let text = format!(
                "what CMake built in {shown}/ among the sources goes in the build directory"
            );
            self.note(&place_of("_OUTPUT_"), text);
        }
        for name in ["CMAKE_C_COMPILER", "CMAKE_CXX_COMPILER"] {
            let mut sets = trace.calls_of("set").filter(is_the_projects);
            let set = sets.find(|call| call.first() == name).and_then(|call| call.args.get(1));
            let given = cmake.given.iter().find(|(known, _)| known == name).map(|(_, it)| it);
            if let Some(compiler) = set.or(given) {
                self.note(
                    &place_of(name),
                    format!("CMake used {compiler}; give cacl -D{name}={compiler}"),
                );
            }
        }
        if !cmake.cached("CMAKE_TOOLCHAIN_FILE").is_empty() {
            let text = "the toolchain file is left out; give cacl its compilers, and --target";
            self.note(&place_of("CMAKE_TOOLCHAIN_FILE"), text);
        }
        let build_type = trace.variable("CMAKE_BUILD_TYPE");
        if !matches!(build_type, "" | "Debug") {
            let flag = match build_type {
                "Release" => "--release".into(),
                other => format!("-DCMAKE_BUILD_TYPE={other}"),
            };
            let text = format!("CMake's build type was {build_type}; give cacl {flag}");
            self.note(&place_of("CMAKE_BUILD_TYPE"), text);
        }
        let foreign = self.spelling.foreign.borrow();
        for path in foreign.iter().filter(|path| manifest.contains(path.as_str())) {
            self.note(&place_of(path.as_str()), format!("{path} is a path of this machine"));
        }
    }
}
