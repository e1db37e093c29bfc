//! What a target compiles and links with, taken apart from CMake's command lines.

use super::Import;
use crate::cmake::file_api::{self, CompileGroup, Target};
use crate::cmake::is_opencl_library;
use crate::files;
use crate::host::Module;
use camino::{Utf8Path, Utf8PathBuf};

/// A flag with its value, if that is a word of its own.
pub type Flag = Vec<String>;

/// The order of per-language arrays.
pub const LANGUAGES: [&str; 2] = ["C", "CXX"];
const TAKE_A_VALUE: &str = "-include -imacros -iquote -idirafter -isysroot -x -Xlinker -Xclang -Xpreprocessor \
    -Xassembler --param -mllvm -framework -arch -target -u -z -T";
/// CMake gives the linker all of CMAKE_CXX_FLAGS. These are the ones that matter to it.
const LINKER_NEEDS: &str = "-l -L -Wl, -Xlinker -fsanitize -pthread -fopenmp --coverage -fprofile -flto -pg -m32 -m64 \
    -stdlib -static -fuse-ld -rdynamic -framework --sysroot --target -no-pie";

#[derive(Clone)]
pub struct Include {
    pub path: Utf8PathBuf,
    pub is_system: bool,
}

/// CMake may call one directory a system one for some targets only.
impl PartialEq for Include {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct Settings {
    pub includes: Vec<Include>,
    pub defines: Vec<String>,
    pub flags: [Vec<Flag>; 2],
    /// A library in the linker's own directories reads `-lNAME`, and any other has its path.
    pub link: Vec<Flag>,
}

/// A link line, without what the manifest says in other ways.
#[derive(Default)]
pub struct LinkLine {
    pub flags: Vec<Flag>,
    /// The project's libraries on it.
    pub libraries: Vec<String>,
    pub has_opencl: bool,
}

fn extend_unique<T: Clone + PartialEq>(list: &mut Vec<T>, more: &[T]) {
    for item in more {
        if !list.contains(item) {
            list.push(item.clone());
        }
    }
}

/// Joins each flag to its value.
fn group(words: Vec<String>) -> Vec<Flag> {
    let (mut flags, mut words) = (Vec::new(), words.into_iter());
    while let Some(word) = words.next() {
        flags.push(match word.as_str() {
            "-D" | "-U" | "-I" | "-l" | "-L" | "-isystem" => {
                vec![word + &words.next().unwrap_or_default()]
            }
            _ if TAKE_A_VALUE.split_whitespace().any(|it| it == word) => {
                [word].into_iter().chain(words.next()).collect()
            }
            _ => vec![word],
        });
    }
    flags
}

/// Whether the order of two include directories matters, because both have a header of one name.
pub fn clash(first: &Utf8Path, second: &Utf8Path) -> bool {
    let clashes = |entry: &Utf8PathBuf| {
        let twin = second.join(entry.file_name().unwrap_or_default());
        match entry.is_dir() {
            true => !entry.is_symlink() && twin.is_dir() && clash(entry, &twin),
            false => {
                twin.is_file()
                    && crate::plan::Language::of(entry) == Some(crate::plan::Language::Header)
            }
        }
    };
    files::entries(first).iter().any(clashes)
}

impl Settings {
    pub fn add(&mut self, other: &Settings) {
        extend_unique(&mut self.includes, &other.includes);
        extend_unique(&mut self.defines, &other.defines);
        extend_unique(&mut self.link, &other.link);
        self.flags.iter_mut().zip(&other.flags).for_each(|(own, more)| extend_unique(own, more));
    }

    /// Removes what `other` gives. Its directories are searched later, so one stays here if it
    /// has to come before another that stays.
    pub fn subtract(&mut self, other: &Settings) {
        let mut kept: Vec<Include> = Vec::new();
        for include in std::mem::take(&mut self.includes).into_iter().rev() {
            if !other.includes.contains(&include)
                || kept.iter().any(|later| clash(&include.path, &later.path))
            {
                kept.insert(0, include);
            }
        }
        self.includes = kept;
        self.defines.retain(|it| !other.defines.contains(it));
        self.link.retain(|it| !other.link.contains(it));
        self.flags
            .iter_mut()
            .zip(&other.flags)
            .for_each(|(own, given)| own.retain(|it| !given.contains(it)));
    }

    /// Sorts the words of a command line for one language. Returns its last `-std=`.
    fn add_words(
        &mut self,
        words: Vec<String>,
        language: usize,
        directory: &Utf8Path,
    ) -> Option<String> {
        let mut standard = None;
        for flag in group(words) {
            let include =
                |path: &str, is_system| [Include { path: files::join(directory, path), is_system }];
            let word = flag[0].as_str();
            match (word.split_at_checked(2), word.strip_prefix("-isystem")) {
                (Some(("-D", define)), _) => extend_unique(&mut self.defines, &[define.into()]),
                (Some(("-I", path)), _) => extend_unique(&mut self.includes, &include(path, false)),
                (_, Some(path)) => extend_unique(&mut self.includes, &include(path, true)),
                _ if word.starts_with("-std=") => standard = Some(word["-std=".len()..].into()),
                // cacl's code is always position-independent, and it has no precompiled headers.
                _ if matches!(word, "-fPIC" | "-fPIE" | "-fpic" | "-Winvalid-pch" | "-x") => {}
                _ => {
                    // The last of two equal flags is the one that counts.
                    self.flags[language].retain(|earlier| *earlier != flag);
                    self.flags[language].push(flag);
                }
            }
        }
        standard
    }
}

impl Import<'_> {
    /// Drops the flags of CMake's build type, as cacl's profile has its own.
    fn without_build_type(&self, mut words: Vec<String>, language: &str) -> Vec<String> {
        let name = format!("CMAKE_{language}_FLAGS_{}", self.cmake.model.build_type.to_uppercase());
        let typical = shlex::split(self.cmake.cached(&name)).unwrap_or_default();
        let found = (!typical.is_empty())
            .then(|| words.windows(typical.len()).rposition(|it| it == typical));
        if let Some(start) = found.flatten() {
            words.drain(start..start + typical.len());
        }
        words
    }

    /// With its language's standard.
    pub(super) fn settings_of(
        &self,
        group: &CompileGroup,
        directory: &Utf8Path,
    ) -> (Settings, Option<String>) {
        let mut settings = Settings::default();
        settings.defines.extend(group.defines.iter().map(|it| it.define.clone()));
        let includes = group
            .includes
            .iter()
            .map(|it| Include { path: files::join("".into(), &it.path), is_system: it.is_system });
        extend_unique(&mut settings.includes, &includes.collect::<Vec<_>>());
        let words = self
            .without_build_type(file_api::words(&group.compile_command_fragments), &group.language);
        let standard = settings.add_words(words, usize::from(group.language == "CXX"), directory);
        (settings, standard)
    }

    pub(super) fn settings_of_module(&self, module: &Module) -> Settings {
        let mut settings = Settings::default();
        for (language, own) in [&module.c_flags, &module.cxx_flags].into_iter().enumerate() {
            settings.add_words([&module.compile[..], own].concat(), language, "/".into());
        }
        settings.link = self.sort_link_words(module.link.clone()).flags;
        settings
    }

    pub(super) fn link_line(&self, target: &Target) -> LinkLine {
        let words = target.link_words(&self.built, &self.cmake.build);
        let mut line = self.sort_link_words(self.without_build_type(words, &target.link.language));
        let compiled = target.compile_groups.iter().flat_map(|it| &it.compile_command_fragments);
        let compiled = group(file_api::words(compiled));
        let is_needed =
            |flag: &Flag| LINKER_NEEDS.split_whitespace().any(|start| flag[0].starts_with(start));
        line.flags.retain(|flag| is_needed(flag) || !compiled.contains(flag));
        let exports =
            crate::manifest::is_true(self.cmake.trace.property(&target.name, "ENABLE_EXPORTS"));
        line.flags.retain(|flag| {
            exports || !matches!(flag[0].as_str(), "-rdynamic" | "-Wl,--export-dynamic")
        });
        line
    }

    fn is_implicit(&self, directory: &Utf8Path) -> bool {
        let listed = |language| {
            self.cmake.trace.variable(&format!("CMAKE_{language}_IMPLICIT_LINK_DIRECTORIES"))
        };
        let real = directory.canonicalize_utf8().ok();
        LANGUAGES
            .into_iter()
            .flat_map(|it| listed(it).split(';'))
            .any(|it| Utf8Path::new(it).canonicalize_utf8().ok() == real)
    }

    fn sort_link_words(&self, words: Vec<String>) -> LinkLine {
        let mut line = LinkLine::default();
        let is_needless = |directory: &str| {
            let path = Utf8Path::new(directory);
            !path.is_dir()
                || path.starts_with(&self.cmake.build)
                || self.is_implicit(path)
                || path.join("libOpenCL.so").exists() && !self.spelling.has_root(path)
        };
        let mut is_whole = false;
        for mut flag in group(words) {
            let word = flag[0].clone();
            let path = Utf8Path::new(&word);
            is_whole = word.contains("--whole-archive")
                || is_whole && !word.contains("whole-archive") && !word.contains("--pop-state");
            if let Some(library) = self.built.get(file_api::unversioned(path, &self.built)) {
                match self.is_opencl(&library.name) {
                    true => line.has_opencl = true,
                    false => line.libraries.push(library.name.clone()),
                }
                line.flags.extend(is_whole.then_some(flag));
                continue;
            }
            if is_opencl_library(&word) || flag == ["-framework", "OpenCL"] {
                line.has_opencl = true;
                continue;
            }
            if let Some(list) = word.strip_prefix("-Wl,-rpath,") {
                let directories = list.split(':').filter(|it| !is_needless(it));
                line.flags.extend(directories.map(|it| vec![format!("-Wl,-rpath,{it}")]));
                continue;
            }
            let name = path.file_name().and_then(|name| name.strip_prefix("lib"));
            if let Some(name) =
                name.filter(|_| path.is_absolute() && self.is_implicit(files::parent(path)))
            {
                let is_shared =
                    name.ends_with(".so") || matches!(name, "pthread.a" | "dl.a" | "rt.a");
                flag = vec![match name.rsplit_once('.').filter(|_| is_shared) {
                    Some((name, _)) => format!("-l{name}"),
                    None => format!("-l:lib{name}"),
                }];
            }
            let is_own =
                matches!(word.as_str(), "-shared" | "-fPIC" | "-fPIE" | "-pie" | "-lstdc++")
                    || word.starts_with("-Wl,-rpath-link");
            if !is_own && !word.strip_prefix("-L").is_some_and(is_needless) {
                line.flags.retain(|earlier| {
                    *earlier != flag || word.starts_with("-Wl,") || word == "-Xlinker"
                });
                line.flags.push(flag);
            }
        }
        line
    }
}
