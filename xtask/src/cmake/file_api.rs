//! The replies of CMake's File API, as cmake-file-api(7) describes them.

use crate::error::{Cannot, Error, Result};
use crate::files;
use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::collections::{BTreeMap, HashMap};

const QUERIES: [&str; 3] = ["codemodel-v2", "cache-v2", "cmakeFiles-v1"];

pub fn request(build: &Utf8Path) -> Result {
    let queries = build.join(".cmake/api/v1/query");
    QUERIES.iter().try_for_each(|name| files::write(&queries.join(name), ""))
}

/// Every path in it is absolute.
pub struct Model {
    pub build_type: String,
    pub targets: Vec<Target>,
    pub directories: Vec<Directory>,
    pub cache: BTreeMap<String, String>,
    /// The files that configuring read, apart from CMake's own and generated ones.
    pub inputs: Vec<Utf8PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Paths {
    pub source: Utf8PathBuf,
    pub build: Utf8PathBuf,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Target {
    pub name: String,
    pub id: String,
    /// Such as `EXECUTABLE` or `STATIC_LIBRARY`.
    #[serde(rename = "type")]
    pub kind: String,
    pub paths: Paths,
    pub artifacts: Vec<Path>,
    pub sources: Vec<Source>,
    pub compile_groups: Vec<CompileGroup>,
    pub link: Link,
    pub dependencies: Vec<Id>,
}

#[derive(Deserialize)]
pub struct Path {
    pub path: Utf8PathBuf,
}

#[derive(Deserialize)]
pub struct Id {
    pub id: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Source {
    pub path: Utf8PathBuf,
    pub compile_group_index: Option<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CompileGroup {
    pub language: String,
    pub compile_command_fragments: Vec<Fragment>,
    pub includes: Vec<Include>,
    pub defines: Vec<Define>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fragment {
    /// Quoted for a shell.
    pub fragment: String,
    pub role: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Include {
    pub path: Utf8PathBuf,
    pub is_system: bool,
}

#[derive(Deserialize)]
pub struct Define {
    pub define: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Link {
    pub language: String,
    pub command_fragments: Vec<Fragment>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Directory {
    pub paths: Paths,
    pub installers: Vec<Installer>,
    pub backtrace_graph: BacktraceGraph,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Installer {
    /// Such as `file`, `directory`, `target` or `export`.
    #[serde(rename = "type")]
    pub kind: String,
    pub component: String,
    pub destination: String,
    pub paths: Vec<InstalledPath>,
    pub is_optional: bool,
    pub is_exclude_from_all: bool,
    pub target_id: String,
    pub backtrace: Option<usize>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum InstalledPath {
    Plain(Utf8PathBuf),
    Renamed { from: Utf8PathBuf, to: Utf8PathBuf },
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct BacktraceGraph {
    nodes: Vec<Node>,
    files: Vec<Utf8PathBuf>,
}

#[derive(Deserialize)]
struct Node {
    file: usize,
    line: Option<usize>,
    parent: Option<usize>,
}

impl BacktraceGraph {
    /// Files and lines, innermost first. A file may be relative to the top source directory.
    pub fn calls(&self, start: Option<usize>) -> impl Iterator<Item = (&Utf8Path, usize)> {
        let node = |index: Option<usize>| self.nodes.get(index?);
        std::iter::successors(node(start), move |inner| node(inner.parent))
            .filter_map(|node| Some((self.files.get(node.file)?.as_path(), node.line?)))
    }
}

/// The words of fragments, in order. `$` is doubled in them, for Make and Ninja.
pub fn words<'a>(fragments: impl IntoIterator<Item = &'a Fragment>) -> Vec<String> {
    let split = |part: &Fragment| shlex::split(&part.fragment.replace("\\$$", "\\$"));
    fragments.into_iter().filter_map(split).flatten().collect()
}

impl Target {
    /// Its link line after the objects, with the paths of built libraries made absolute.
    pub fn link_words(&self, built: &HashMap<&Utf8Path, &Target>, top: &Utf8Path) -> Vec<String> {
        let anchor = |word: String| {
            // Make runs the linker in the target's directory, and Ninja at the top.
            let mut paths = [&self.paths.build, top].into_iter().map(|at| files::join(at, &word));
            let is_built = |path: &Utf8PathBuf| built.contains_key(unversioned(path, built));
            paths.find(is_built).map_or(word.clone(), Into::into)
        };
        words(&self.link.command_fragments).into_iter().map(anchor).collect()
    }
}

/// An artifact's path is without the version that the link line has, as in `libm.so.6.1`.
pub fn unversioned<'a>(path: &'a Utf8Path, built: &HashMap<&Utf8Path, &Target>) -> &'a Utf8Path {
    match path.as_str().rfind(".so.") {
        Some(end) if !built.contains_key(path) => Utf8Path::new(&path.as_str()[..end + 3]),
        _ => path,
    }
}

impl Model {
    pub fn read(build: &Utf8Path) -> Result<Self> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Reference {
            json_file: Option<String>,
        }
        #[derive(Deserialize)]
        struct Index {
            reply: HashMap<String, Reference>,
        }
        #[derive(Deserialize)]
        struct Configuration {
            name: String,
            directories: Vec<Reference>,
            targets: Vec<Reference>,
        }
        #[derive(Deserialize)]
        struct Codemodel {
            paths: Paths,
            configurations: Vec<Configuration>,
        }
        #[derive(Deserialize)]
        struct Entry {
            name: String,
            value: String,
        }
        #[derive(Deserialize)]
        struct Cache {
            entries: Vec<Entry>,
        }
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        struct Input {
            path: Utf8PathBuf,
            is_generated: bool,
            #[serde(rename = "isCMake")]
            is_cmake: bool,
        }
        #[derive(Deserialize)]
        struct Inputs {
            inputs: Vec<Input>,
        }
        fn parse<T: DeserializeOwned>(directory: &Utf8Path, name: Option<&str>) -> Result<T> {
            let name = name.ok_or_else(|| Error::failed("this needs CMake 3.21 or later"))?;
            let path = directory.join(name);
            serde_json::from_slice(&files::read(&path)?).cannot("read", path)
        }

        let replies = build.join(".cmake/api/v1/reply");
        let listing = files::entries(&replies);
        let mut names = listing.iter().filter_map(|path| path.file_name());
        let index: Index = parse(&replies, names.rfind(|name| name.starts_with("index-")))?;
        let file = |query: &str| index.reply.get(query)?.json_file.as_deref();
        let Codemodel { paths: top, configurations } = parse(&replies, file(QUERIES[0]))?;
        let cache: Cache = parse(&replies, file(QUERIES[1]))?;
        let inputs: Inputs = parse(&replies, file(QUERIES[2]))?;
        let configuration = configurations.into_iter().next();
        let configuration = configuration.ok_or_else(|| Error::failed("CMake gave no targets"))?;
        let anchor = |paths: &mut Paths| {
            paths.source = files::join(&top.source, &paths.source);
            paths.build = files::join(&top.build, &paths.build);
        };
        let inputs = inputs.inputs.iter().filter(|input| !input.is_cmake && !input.is_generated);
        let mut model = Model {
            build_type: configuration.name,
            targets: Vec::new(),
            directories: Vec::new(),
            cache: cache.entries.into_iter().map(|entry| (entry.name, entry.value)).collect(),
            inputs: inputs.map(|input| files::join(&top.source, &input.path)).collect(),
        };
        for reference in &configuration.targets {
            let mut target: Target = parse(&replies, reference.json_file.as_deref())?;
            anchor(&mut target.paths);
            target.artifacts.iter_mut().for_each(|it| it.path = files::join(&top.build, &it.path));
            target.sources.iter_mut().for_each(|it| it.path = files::join(&top.source, &it.path));
            model.targets.push(target);
        }
        for reference in &configuration.directories {
            let mut directory: Directory = parse(&replies, reference.json_file.as_deref())?;
            anchor(&mut directory.paths);
            model.directories.push(directory);
        }
        Ok(model)
    }

    /// The target that makes each file.
    pub fn built_files(&self) -> HashMap<&Utf8Path, &Target> {
        let files = self.targets.iter().flat_map(|target| {
            target.artifacts.iter().map(move |artifact| (artifact.path.as_path(), target))
        });
        files.collect()
    }
}
