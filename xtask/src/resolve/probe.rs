//! Compiles and links small programs, to learn what the toolchain has.

use super::Resolver;
use crate::depfile::prerequisites;
use crate::error::{Cannot, Error, Result};
use crate::host::{Module, Tool, jobserver::Tokens};
use crate::text::{self, words};
use crate::{files, host};
use camino::{Utf8Path, Utf8PathBuf};
use std::process::Stdio;
use std::sync::{OnceLock, mpsc};

#[derive(Hash)]
pub struct Probe {
    pub source: String,
    pub is_cxx: bool,
    pub flags: Vec<String>,
    /// The compiler must take these without a warning.
    pub tested_flags: Vec<String>,
    /// The libraries, if the program must link too.
    pub link: Option<Vec<String>>,
}

impl Probe {
    pub(super) fn of_built_in(name: &str, module: &Module) -> Self {
        let source = match name.eq_ignore_ascii_case("openmp") {
            true => "#include <omp.h>\nint main(void) { return !omp_get_max_threads(); }\n",
            false => "int main(void) { return 0; }\n",
        };
        let (flags, link) = (module.compile.clone(), Some(module.link.clone()));
        Probe { source: source.into(), is_cxx: false, flags, tested_flags: Vec::new(), link }
    }

    /// The headers that it names, and any other that the compiler said is missing.
    fn headers<'a>(&'a self, diagnostics: &'a str) -> impl Iterator<Item = &'a str> {
        let included = self.source.lines().filter_map(|line| {
            let rest = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?;
            rest.split(['<', '>', '"']).nth(1)
        });
        let missing = diagnostics.lines().filter_map(|line| {
            let rest = line.split_once("fatal error: ")?.1;
            let name = rest.strip_suffix(": No such file or directory");
            name.or_else(|| rest.strip_prefix('\'')?.strip_suffix("' file not found"))
        });
        included.chain(missing)
    }
}

/// Where a compiler looks by itself.
struct SearchPaths {
    headers: Vec<Utf8PathBuf>,
    libraries: Vec<Utf8PathBuf>,
}

impl SearchPaths {
    fn of(tool: &Tool, is_cxx: bool) -> Self {
        let ask = |args: &[&str]| {
            let mut command = tool.command();
            let output = command.args(&tool.flags).args(args).env("LC_ALL", "C").output();
            let printed = output.map(|output| [output.stdout, output.stderr].concat());
            String::from_utf8_lossy(&printed.unwrap_or_default()).into_owned()
        };
        let verbose = ask(&["-E", "-v", "-x", if is_cxx { "c++" } else { "c" }, "-"]);
        let listed = verbose.lines().skip_while(|line| !line.starts_with("#include <...>")).skip(1);
        let mut headers: Vec<_> = listed.map_while(|line| line.strip_prefix(' ')).collect();
        // The list leaves out directories that do not exist yet.
        let absent = |line: &'_ str| line.starts_with("ignoring nonexistent directory");
        headers.extend(
            verbose.lines().filter(|line| absent(line)).filter_map(|it| it.split('"').nth(1)),
        );
        let directories = ask(&["-print-search-dirs"]);
        let libraries = directories.lines().find_map(|line| line.strip_prefix("libraries: ="));
        let libraries = libraries.unwrap_or_default().split(':').chain(["/usr/local/lib"]);
        SearchPaths {
            headers: headers.into_iter().map(Into::into).collect(),
            libraries: libraries.map(Into::into).collect(),
        }
    }

    /// The files whose creation or removal would change a probe's answer.
    fn candidates(&self, probe: &Probe, argv: &[String], diagnostics: &str) -> Vec<Utf8PathBuf> {
        let after = |flag| argv.iter().filter_map(move |word| word.strip_prefix(flag));
        let searched = |flag, own: &[Utf8PathBuf]| -> Vec<Utf8PathBuf> {
            after(flag).map(Into::into).chain(own.iter().cloned()).collect()
        };
        let mut paths = Vec::new();
        for directory in searched("-I", &self.headers) {
            paths.extend(probe.headers(diagnostics).map(|name| directory.join(name)));
        }
        for directory in searched("-L", &self.libraries) {
            let files = |name| ["so", "a"].map(|kind| directory.join(format!("lib{name}.{kind}")));
            paths.extend(after("-l").flat_map(files));
        }
        paths
    }
}

impl Resolver<'_> {
    fn compiler(&self, probe: &Probe) -> &Tool {
        if probe.is_cxx { &self.toolchain.cxx } else { &self.toolchain.c }
    }

    fn question(&self, probe: &Probe) -> u64 {
        let (Tool { words, flags, .. }, toolchain) = (self.compiler(probe), self.toolchain);
        text::hash((probe, words, flags, &toolchain.executable_flags, toolchain.environment))
    }

    /// The answers, in order. Those that are not remembered are sought in parallel.
    pub fn probe(&self, probes: &[&Probe]) -> Result<Vec<bool>> {
        let recall = |probe: &&Probe| self.memo.recall(self.question(probe));
        let mut answers: Vec<Option<bool>> = probes.iter().map(recall).collect();
        let mut open: Vec<_> =
            (0..probes.len()).filter(|index| answers[*index].is_none()).collect();
        if !open.is_empty() {
            let ((sender, receiver), paths) = (mpsc::channel(), [OnceLock::new(), OnceLock::new()]);
            let waker = sender.clone();
            let mut tokens = Tokens::new(self.jobs, move || drop(waker.send(None)));
            std::thread::scope(|scope| {
                let mut running = 0;
                while running > 0 || !open.is_empty() {
                    while running < self.jobs
                        && let Some(index) = open.pop_if(|_| tokens.admit(running))
                    {
                        let (probe, sender) = (probes[index], sender.clone());
                        let paths = &paths[usize::from(probe.is_cxx)];
                        scope
                            .spawn(move || sender.send(Some((index, self.run(probe, paths)))).ok());
                        running += 1;
                    }
                    tokens.release_spare(running);
                    if let Ok(Some((index, answer))) = receiver.recv() {
                        answers[index] = Some(answer?);
                        running -= 1;
                    }
                }
                Ok::<_, Error>(())
            })?;
        }
        Ok(answers.into_iter().flatten().collect())
    }

    fn arguments(&self, probe: &Probe, source: &str) -> Vec<String> {
        let mut argv = [&probe.flags[..], &self.compiler(probe).flags].concat();
        // gcc takes any `-Wno-` flag in silence, but not the warning's own flag.
        let positive = |flag: &String| match flag.strip_prefix("-Wno-") {
            Some(warning) if !warning.starts_with("error") => format!("-W{warning}"),
            _ => flag.clone(),
        };
        argv.extend(probe.tested_flags.iter().map(positive));
        if self.toolchain.platform.is_msvc() {
            argv.extend(words!["/nologo", "/options:strict"]);
        } else {
            // Without this, C lets a snippet call a function that no header has.
            argv.extend((!probe.is_cxx).then(|| "-Werror=implicit-function-declaration".into()));
            argv.extend(words!["-MD", "-MT", "probe", "-MF", "probe.d", "-o", "probe.out"]);
        }
        argv.push(source.into());
        argv.extend(match &probe.link {
            Some(libraries) => [&self.toolchain.executable_flags[..], libraries].concat(),
            None => words!["-c"],
        });
        argv
    }

    fn run(&self, probe: &Probe, paths: &OnceLock<SearchPaths>) -> Result<bool> {
        let scratch = tempfile::tempdir().cannot("create", "a directory for a probe")?;
        let directory = files::utf8(scratch.path().into())?;
        let (tool, source) = (self.compiler(probe), if probe.is_cxx { "p.cpp" } else { "p.c" });
        files::write(&directory.join(source), &probe.source)?;
        let (argv, mut command) = (self.arguments(probe, source), tool.command());
        command.args(&argv).current_dir(&directory).env("LC_ALL", "C").stdin(Stdio::null());
        // With no compiler the build itself fails, and says how to get one.
        let Ok(output) = command.output() else {
            return Ok(false);
        };
        let diagnostics = String::from_utf8_lossy(&output.stderr);
        // A compiler that was killed or had no room has not answered the question.
        if output.status.code().is_none() || diagnostics.contains("No space left on device") {
            host::signals::stop_if_received()?;
            let program = tool.program();
            return Err(Error::failed(format_args!(
                "{diagnostics}{program} could not run a probe"
            )));
        }
        let is_about_flag = |line: &str| line.contains("warning: ") && !line.starts_with(source);
        let is_refused = !probe.tested_flags.is_empty() && diagnostics.lines().any(is_about_flag);
        let answer = output.status.success() && !is_refused;

        let paths = paths.get_or_init(|| SearchPaths::of(tool, probe.is_cxx));
        let mut watched = prerequisites(&files::read_output(directory.join("probe.d")));
        watched.extend(paths.candidates(probe, &argv, &diagnostics));
        watched.extend(probe.link.iter().flatten().map(Into::into));
        watched.extend_from_slice(&tool.programs);
        watched.retain(|path| Utf8Path::is_absolute(path));
        self.memo.keep(self.question(probe), &answer, watched);
        Ok(answer)
    }
}
