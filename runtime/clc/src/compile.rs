//! One compilation: ask the cache, else run the toolchain and judge what it wrote.

use crate::{
    Cache, Error, Header, Options, Source, Toolchain, cache, clang,
    extensions::Extensions,
    hint,
    includes::{self, Embedded},
    module, pipeline, source, tidy,
};
use serde::{Deserialize, Serialize};
use std::{
    env, fs,
    path::{Path, PathBuf},
    time::SystemTime,
};

#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub source: Source<'a>,
    pub options: &'a Options,
    pub headers: &'a [Header<'a>],
    /// The device's extensions and OpenCL C features, such as [`crate::ALL_EXTENSIONS`].
    pub extensions: &'a [&'a str],
    /// Where relative paths start. By default the working directory.
    pub directory: Option<&'a Path>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Compiled {
    #[serde(skip)]
    pub words: Vec<u32>,
    /// clang's warnings.
    pub log: String,
    /// What `OpLine` calls the source. Embedded headers go by their names, others by absolute path.
    pub name: String,
    /// The headers that were read from disk.
    pub includes: Vec<PathBuf>,
    /// Paths with no file, where a new one might be included in place of one of `includes`.
    pub shadows: Vec<PathBuf>,
}

#[derive(Clone, Debug)]
pub struct Compiler {
    pub toolchain: Toolchain,
    pub cache: Option<Cache>,
}

impl Compiler {
    /// The toolchain and cache that the environment selects. It starts no process.
    pub fn find() -> Result<Self, Error> {
        Ok(Compiler { toolchain: Toolchain::find()?, cache: Cache::from_environment() })
    }

    pub fn compile(&self, request: &Request<'_>) -> Result<Compiled, Error> {
        let started = SystemTime::now();
        let input = Input::read(request)?;
        let mut texts = request.headers.iter().map(|header| header.text);
        let is_volatile = cache::is_volatile(&input.text)
            || texts.any(cache::is_volatile)
            || cache::is_volatile(request.options.for_clang.concat().as_bytes());
        let Some(cache) = self.cache.as_ref().filter(|_| !is_volatile) else {
            return self.run(request, &input);
        };
        let key = cache::key(&(
            self.toolchain.fingerprint(),
            &input.text,
            request.options,
            request.headers,
            request.extensions,
        ));
        if let Some(compiled) = cache.load(key, &input.search_dirs) {
            return Ok(compiled);
        }
        let compiled = self.run(request, &input)?;
        cache.store(key, &input.search_dirs, &compiled, started);
        Ok(compiled)
    }

    fn run(&self, request: &Request<'_>, input: &Input) -> Result<Compiled, Error> {
        let extensions = Extensions::new(request.extensions);
        let embedded = (!request.headers.is_empty()).then(|| Embedded::write(request.headers));
        let embedded = embedded.transpose()?;
        let first = embedded.iter().map(|e| e.search_dir.clone());
        let dirs: Vec<_> = first.chain(input.search_dirs.iter().cloned()).collect();
        let attempt = |more: &str| {
            let commands = clang::commands(
                &self.toolchain,
                request.options,
                &extensions,
                &dirs,
                more == hint::PRELUDE,
            );
            let prelude = extensions.prelude(more);
            pipeline::run(commands, &[prelude.as_bytes(), &input.text].concat())
        };
        let mut finished = attempt(hint::prelude_for(request.source))?;
        if finished.output.is_empty() && !is_compile_error(&finished.stages[0].messages) {
            let second = attempt(include_str!("detours.cl"))?;
            if !second.output.is_empty() {
                finished = second;
            }
        }

        let (log, mut includes) = includes::split_log(&finished.stages[0].messages);
        if let Some(embedded) = &embedded {
            includes.retain(|file| !file.starts_with(embedded.root.path()));
        }
        let failure = finished.stages.iter().find_map(|stage| stage.failure);
        match (module::read_module(&finished.output), failure) {
            (Ok(words), None) => Ok(Compiled {
                words: hint::keep(tidy::tidy(&words)),
                log,
                name: input.name.clone(),
                shadows: includes::shadows(&includes, &input.search_dirs),
                includes,
            }),
            // After a compile error, llvm-spirv only complains that it got nothing.
            _ if is_compile_error(&log) => Err(Error::Failed(log)),
            (module, failure) => {
                let later = finished.stages[1..].iter().map(|s| s.messages.as_str());
                let later: String = later.collect();
                let why = failure.map(|status| status.to_string()).or(module.err());
                let (name, why) = (&input.name, why.unwrap_or_default());
                Err(Error::Failed(format!(
                    "{log}{later}{name}: error: translation to SPIR-V failed ({why})\n"
                )))
            }
        }
    }
}

fn is_compile_error(clang_log: &str) -> bool {
    clang_log.contains("error: ") && !clang_log.contains("Stack dump")
}

struct Input {
    name: String,
    text: Vec<u8>,
    /// The source's own directory, then those of `-I`.
    search_dirs: Vec<PathBuf>,
}

impl Input {
    fn read(request: &Request<'_>) -> Result<Self, Error> {
        // A deleted working directory holds no headers, but must not stop a build.
        let here = env::current_dir().unwrap_or_else(|_| "/".into());
        let base = request.directory.map_or(here.clone(), |dir| here.join(dir));
        let plain = |path: &Path| base.join(path).components().collect::<PathBuf>();
        let (name, text, own_dir) = match request.source {
            Source::Text(text) => (source::name_for(text), text.to_vec(), base.clone()),
            Source::File(path) => {
                let path = plain(path);
                let name = path.display().to_string();
                let text = fs::read(&path)
                    .map_err(|error| Error::Failed(format!("{name}: error: {error}\n")))?;
                (name, text, path.parent().unwrap_or(&base).into())
            }
        };
        let given = request.options.include_dirs.iter().map(|dir| plain(dir));
        Ok(Input {
            text: source::named(&name, &text)?,
            name,
            search_dirs: [own_dir].into_iter().chain(given).collect(),
        })
    }
}
