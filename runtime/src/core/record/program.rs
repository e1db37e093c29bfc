//! Keeps what a program was built from, as another driver cannot use our binary.

use super::includes::Includes;
use super::{Data, recorder};
use crate::core::binary::{Binary, Unit};
use crate::core::build::Header;
use cacl_engine::Module;
use cacl_protocol::recording::{self, Code, Digest, File, Source};
use std::path::PathBuf;
use std::sync::Arc;

/// How one unit of a binary was made.
pub struct Recipe {
    unit: recording::Unit,
    data: Data,
}

/// One run of the compiler.
pub struct Compilation<'a> {
    pub source: &'a [u8],
    pub options: &'a str,
    pub headers: &'a [Header],
    pub include_dirs: &'a [PathBuf],
    /// The files that it read.
    pub includes: &'a [PathBuf],
}

impl Recipe {
    /// Reads the included files at once, as applications write temporary ones. `None` if nothing is
    /// being recorded, or one of them has gone.
    pub fn of_source(compilation: &Compilation) -> Option<Arc<Recipe>> {
        recorder()?;
        let (includes, mut data) =
            (Includes::new(compilation.includes, compilation.include_dirs), Data::default());
        let mut store = |text: &[u8]| data.add(includes.with_relative_paths(text));
        let text = store(compilation.source);
        let mut file = |name: &str, text: &[u8]| File { name: name.into(), text: store(text) };
        let headers = compilation.headers.iter().map(|(name, text)| file(name, text)).collect();
        let read = |(name, path): (&str, _)| Some(file(name, &std::fs::read(path).ok()?));
        let source = Source {
            text,
            headers,
            includes: includes.files().map(read).collect::<Option<_>>()?,
            include_dirs: includes.search_dirs(),
        };
        let options = includes.with_relative_paths(compilation.options.as_bytes());
        let options = String::from_utf8_lossy(&options).into();
        Some(Arc::new(Recipe {
            unit: recording::Unit { options, code: Code::Source(source) },
            data,
        }))
    }

    /// `None` if nothing is being recorded.
    pub fn of_spirv(unit: &Unit, options: &str) -> Option<Arc<Recipe>> {
        recorder()?;
        let mut data = Data::default();
        let code =
            Code::Spirv { module: data.add(&*unit.spirv), constants: unit.constants.clone() };
        Some(Arc::new(Recipe { unit: recording::Unit { options: options.into(), code }, data }))
    }
}

/// A binary that was stored keeps its source but not its options, which applications mostly pass
/// again when they build it. If `compile` makes the same SPIR-V of the source and the embedded
/// headers, then that is how the unit was made.
pub fn recover_sources(
    binary: &mut Binary,
    compile: impl Fn(&Arc<[u8]>, &[Header]) -> Option<Unit>,
) {
    for unit in binary.units.iter_mut().filter(|it| it.recipe.is_none() && recorder().is_some()) {
        let again =
            unit.texts.split_first().and_then(|((_, text), headers)| compile(text, headers));
        unit.recipe = again.filter(|again| again.spirv == unit.spirv).and_then(|it| it.recipe);
    }
}

/// An executable, as a recording describes it.
pub struct RecordedProgram {
    pub digest: Digest,
    pub data: Data,
    /// Tells this executable's program-scope variables from those of others.
    pub instance: String,
}

impl RecordedProgram {
    /// `link` has the options of `clLinkProgram`, if that made it. `None` if nothing is being recorded.
    pub fn new(binary: &Binary, modules: &[Module], link: Option<&str>) -> Option<RecordedProgram> {
        recorder()?;
        let (mut units, mut data) = (Vec::new(), Data::default());
        for unit in &binary.units {
            let recipe = unit.recipe.clone().or_else(|| Recipe::of_spirv(unit, ""))?;
            units.push(recipe.unit.clone());
            data.add_all(&recipe.data);
        }
        let has_headers =
            |it: &recording::Unit| matches!(&it.code, Code::Source(it) if !it.headers.is_empty());
        let needs_linking = units.len() > 1 || units.iter().any(has_headers);
        let link = link.or(needs_linking.then_some("")).map(Into::into);
        let extensions = modules.iter().flat_map(Module::extensions).map(Into::into).collect();
        let digest =
            data.add(serde_json::to_vec(&recording::Program { units, link, extensions }).ok()?);
        let instance = format!("{}-{:08x}", std::process::id(), fastrand::u32(..));
        Some(RecordedProgram { digest, data, instance })
    }
}
