//! The text of a `.pc` file.

use super::{Export, Need};
use crate::host::{Os, Platform};
use camino::Utf8Path;

/// pkg-config splits its fields as a shell would, after it has dropped comments and replaced variables.
fn escape(word: &str) -> String {
    let is_plain = |c: char| !c.is_ascii() || c.is_ascii_alphanumeric() || "+,-./:=@_%".contains(c);
    let characters = word.chars().map(|c| if c == '\n' { ' ' } else { c });
    characters.flat_map(|c| (!is_plain(c)).then_some('\\').into_iter().chain([c])).collect()
}

/// `name` is the library's own, for `-l`. `prefix` is where it is first installed.
pub fn module(
    export: &Export,
    version: &str,
    name: &str,
    prefix: &Utf8Path,
    platform: &Platform,
) -> String {
    let in_prefix =
        |path: &Utf8Path| format!("${{prefix}}/{}", escape(&crate::files::with_slashes(path)));
    let mut cflags: Vec<_> =
        export.includes.iter().map(|path| format!("-I{}", in_prefix(path))).collect();
    cflags.extend(export.flags.iter().map(|flag| escape(flag)));
    let mut libs = Vec::new();
    if export.file.is_some() {
        libs.push("-L${libdir}".to_owned());
        // With a relative PKG_CONFIG_PATH, ${libdir} is relative too. A relative run path would load
        // libraries from wherever the program is started, so a `/` goes in front, and the place of
        // installation follows for that case.
        if platform.os != Os::Windows {
            let first =
                Some(prefix.join("lib")).filter(|path| !path.as_str().contains([',', ':', '\n']));
            let first = first.map_or(String::new(), |path| format!(":{}", escape(path.as_str())));
            libs.push(format!("-Wl,-rpath,/${{libdir}}{first}"));
        }
        libs.push(format!("-l{}", escape(name)));
    }
    // A static library cannot be linked without its private needs, so they are not `Libs.private`.
    let mut requires = Vec::new();
    for (need, _) in &export.needs {
        match need {
            Need::Sibling(name) | Need::PkgConfig(name) => requires.push(name.as_str()),
            // pkgconf loses the spaces in a bare path that another bare word follows.
            Need::File(path) if platform.os == Os::Linux => {
                libs.push(format!("-L{}", in_prefix(crate::files::parent(path))));
                libs.push(format!("-l:{}", escape(path.file_name().unwrap_or_default())));
            }
            Need::File(path) => libs.push(in_prefix(path)),
            Need::Words(words) | Need::Cmake(_, words) => {
                libs.extend(words.iter().map(|it| escape(it)))
            }
            Need::Loader if platform.os == Os::Mac => libs.push("-framework OpenCL".into()),
            Need::Loader => libs.push("-lOpenCL".into()),
        }
    }
    if export.has_cxx && !platform.is_msvc() {
        libs.push(if platform.os == Os::Mac { "-lc++" } else { "-lstdc++" }.into());
    }
    let line = |text: &str| text.replace('\n', " ").replace('#', "\\#");
    format!(
        "prefix=${{pcfiledir}}/../..\nlibdir=${{prefix}}/lib\n\nName: {}\nDescription: {}\nVersion: {}\nRequires: {}\nCflags: {}\nLibs: {}\n",
        line(name),
        line(&export.description),
        line(version),
        line(&requires.join(", ")),
        cflags.join(" "),
        libs.join(" ")
    )
}
