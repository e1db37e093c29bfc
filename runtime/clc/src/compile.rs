//! One compilation: use the cache if it has the module, or else run clang and translate its output.

use crate::{
    Cache, Error, Header, Options, Source, Toolchain, cache,
    clang::{self, BuiltIns},
    extensions::Extensions,
    includes::{self, Embedded},
    process, source,
    translate::{Consumer, Translated, translate},
};
use serde::{Deserialize, Serialize};
use std::{
    env, fs,
    path::{Path, PathBuf},
    process::ExitStatus,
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
            input.consumer,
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

    /// Tries the quick way to declare built-ins, and the slow one if that may have missed any.
    fn run(&self, request: &Request<'_>, input: &Input) -> Result<Compiled, Error> {
        let quick = match self.attempt(request, input, BuiltIns::OnFirstUse) {
            Ok(Attempt { compiled, hides_built_ins: false }) => return Ok(compiled),
            outcome => outcome.map(|attempt| attempt.compiled),
        };
        let slow = self.attempt(request, input, BuiltIns::UpFront).map(|attempt| attempt.compiled);
        // If both fail, the log with fewer errors is the one that is nearer the cause.
        let errors = |outcome: &Result<Compiled, Error>| {
            outcome.as_ref().map_or_else(|log| log.to_string().matches("error: ").count(), |_| 0)
        };
        if slow.is_ok() || errors(&slow) < errors(&quick) { slow } else { quick }
    }

    fn attempt(
        &self,
        request: &Request<'_>,
        input: &Input,
        built_ins: BuiltIns,
    ) -> Result<Attempt, Error> {
        let extensions = Extensions::new(request.extensions, request.options.standard);
        let embedded = (!request.headers.is_empty()).then(|| Embedded::write(request.headers));
        let embedded = embedded.transpose()?;
        let first = embedded.iter().map(|e| e.search_dir.clone());
        let dirs: Vec<_> = first.chain(input.search_dirs.iter().cloned()).collect();
        let command =
            clang::command(&self.toolchain, request.options, &extensions, &dirs, built_ins);
        let prelude = clang::prelude(request.options, &extensions, built_ins);
        let finished = process::run(command, &[prelude.as_bytes(), &input.text].concat())?;

        let (log, mut includes) = includes::split_log(&finished.messages);
        if finished.failure.is_some() || finished.output.is_empty() {
            return Err(Error::Failed(explain_failure(log, finished.failure, &input.name)));
        }
        if let Some(embedded) = &embedded {
            includes.retain(|file| !file.starts_with(embedded.root.path()));
        }
        match translate(
            &String::from_utf8_lossy(&finished.output),
            input.consumer,
            request.extensions,
        ) {
            Ok(Translated { words, hides_built_ins }) => {
                let (name, shadows) =
                    (input.name.clone(), includes::shadows(&includes, &input.search_dirs));
                let compiled = Compiled { words, log, name, includes, shadows };
                Ok(Attempt { compiled, hides_built_ins })
            }
            Err(refusal) => Err(Error::Failed(log + &refusal.log(&input.name))),
        }
    }
}

struct Attempt {
    compiled: Compiled,
    hides_built_ins: bool,
}

/// The log of a clang that wrote no module. If it found an error, its own messages say all.
fn explain_failure(log: String, status: Option<ExitStatus>, name: &str) -> String {
    if log.contains("error: ") && !log.contains("Stack dump") {
        return log;
    }
    let how = status.map_or("it wrote nothing".into(), |status| status.to_string());
    format!("{log}{name}: error: clang failed ({how}); another version of clang may work\n")
}

struct Input {
    name: String,
    text: Vec<u8>,
    /// The source's own directory, then those of `-I`.
    search_dirs: Vec<PathBuf>,
    consumer: Consumer,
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
            // A file's module may be shipped to other drivers. Text is compiled for our own.
            consumer: match request.source {
                Source::File(_) => Consumer::AnyDriver,
                Source::Text(_) => Consumer::Cacl,
            },
        })
    }
}
