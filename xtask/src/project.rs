//! A manifest with its plan and its build directory: what most verbs work on.

use crate::build::{ReadAhead, Work};
use crate::cli::{Purpose, Shared};
use crate::error::{Error, Result};
use crate::files;
use crate::host::{self, Toolchain, pkg_config};
use crate::manifest::{self, Defines, LinkMode, Manifest};
use crate::plan::{self, PRIVATE_DIR, Plan};
use crate::resolve::{Memo, Resolver};
use crate::runtime::Store;
use crate::{setup, toolchain_options};
use camino::{Utf8Path, Utf8PathBuf};
use std::fs::File;

/// Marks a build directory that held nothing before cacl came, so `clean` may take it all.
pub const OWNED_MARK: &str = "owned";

pub struct Project {
    pub shared: Shared,
    pub defines: Defines,
    pub toolchain: Toolchain,
    pub manifest: Manifest,
    /// Holds the lock, and `build_dir` is or lies in it.
    pub top_dir: Utf8PathBuf,
    pub build_dir: Utf8PathBuf,
    pub store: Store,
    pub plan: Plan,
    pub read_ahead: ReadAhead,
    memo: Memo,
}

/// How a verb wants its project.
#[derive(Clone, Copy, Default)]
pub struct Opening {
    /// With no manifest, take an empty project.
    pub manifest_optional: bool,
    /// Another vendor's driver is in use, which only a loader can reach.
    pub prefer_loader: bool,
}

/// Where a link mode is built when one command has several.
pub fn mode_dir(top_dir: &Utf8Path, mode: LinkMode) -> Utf8PathBuf {
    top_dir.join(format!("link-{}", mode.name()))
}

/// Creates a build directory, and keeps other runs out of it.
pub fn lock_build_dir(top_dir: &Utf8Path) -> Result<File> {
    let private = top_dir.join(PRIVATE_DIR);
    let is_new = !private.exists() && files::entries(top_dir).is_empty();
    let advice = "choose a directory that you can write to with --build-dir";
    let lock = files::lock(&private.join("lock"), top_dir)
        .map_err(|error| error.help(advice.to_owned()))?;
    if is_new {
        files::write(&private.join(OWNED_MARK), "")?;
        files::write(&top_dir.join(".gitignore"), "*\n")?;
    }
    Ok(lock)
}

impl Project {
    pub fn open(shared: &Shared, opening: Opening) -> Result<Self> {
        match shared.link_modes()[..] {
            [] => Project::load(shared, opening, None, false),
            [mode] => Project::load(shared, opening, Some(mode), false),
            _ => Err(Error::usage("only `build` and `check` take several link modes")),
        }
    }

    /// One project for each link mode. Several get a directory each, so that all stay built.
    pub fn open_each_mode(shared: &Shared, opening: Opening) -> Result<Vec<Self>> {
        match shared.link_modes() {
            modes if modes.len() > 1 => {
                let for_mode = |(index, mode)| {
                    Project::load(
                        &Shared { setup: shared.setup && index == 0, ..shared.clone() },
                        opening,
                        Some(mode),
                        true,
                    )
                };
                modes.into_iter().enumerate().map(for_mode).collect()
            }
            _ => Ok(vec![Project::open(shared, opening)?]),
        }
    }

    fn load(
        shared: &Shared,
        opening: Opening,
        link: Option<LinkMode>,
        own_dir: bool,
    ) -> Result<Self> {
        let path = manifest::find(shared.manifest_path.as_deref())?;
        if path.is_none() && !opening.manifest_optional {
            let error = Error::usage(format_args!(
                "there is no {} in {} or above it",
                manifest::FILE_NAME,
                files::current_dir()?
            ));
            return Err(
                error.help("give --manifest-path, or start a project with `cacl init`".to_owned())
            );
        }
        let top_dir = match (&shared.build_dir, &path) {
            (Some(directory), _) => files::absolute(directory)?,
            (None, Some(path)) => files::parent(path).join("build"),
            (None, None) => host::cache_dirs()
                .find(|cache| host::is_writable(cache))
                .unwrap_or(files::current_dir()?)
                .join("build"),
        };
        let build_dir =
            link.filter(|_| own_dir).map_or(top_dir.clone(), |mode| mode_dir(&top_dir, mode));
        let read_only =
            matches!(shared.purpose, Purpose::Inspect | Purpose::Validate) || shared.dry_run;
        // With several link modes, the first one's steps may write what the next one reads.
        let read_ahead = match read_only || own_dir || shared.jobs() == 1 {
            true => ReadAhead::default(),
            false => ReadAhead::start(build_dir.clone(), top_dir.clone()),
        };
        let defines = Defines::parse(&shared.define)?;
        let toolchain = toolchain_options::read(shared, &defines)?;
        let memo = Memo::new(&top_dir);
        let resolver = Resolver {
            toolchain: &toolchain,
            top_dir: &top_dir,
            build_dir: &build_dir,
            jobs: shared.jobs(),
            read_only,
            is_quiet: shared.purpose == Purpose::Validate,
            memo: &memo,
        };
        let manifest = manifest::load(&manifest::Request {
            path: path.as_deref(),
            build_dir: &build_dir,
            link,
            preferred_link: opening.prefer_loader.then_some(LinkMode::Loader),
            defines: &defines,
            toolchain: &toolchain,
            resolver: &resolver,
            installing: shared.purpose == Purpose::Install,
            dependents: &[],
        })?;
        if shared.setup && setup::install_missing(&manifest, &toolchain, shared.dry_run)? {
            return Project::load(
                &Shared { setup: false, ..shared.clone() },
                opening,
                link,
                own_dir,
            );
        }
        let (store, modules) =
            (Store::locate(&toolchain.platform)?, pkg_config::query_all(manifest.modules()));
        let plan = plan::make(plan::Inputs {
            manifest: &manifest,
            toolchain: &toolchain,
            build_dir: &build_dir,
            top_dir: &top_dir,
            store: &store,
            modules: &modules,
            loadable_dir: (&build_dir, &host::loadable(&build_dir)),
        })?;
        Ok(Project {
            shared: shared.clone(),
            defines,
            toolchain,
            manifest,
            top_dir,
            build_dir,
            store,
            plan,
            read_ahead,
            memo,
        })
    }

    pub fn private_dir(&self) -> Utf8PathBuf {
        self.build_dir.join(PRIVATE_DIR)
    }

    /// A dry run takes no lock, and creates no directory.
    pub fn lock(&self) -> Result<Option<File>> {
        if self.shared.dry_run {
            return Ok(None);
        }
        lock_build_dir(&self.top_dir).map(Some)
    }

    /// Brings files up to date, and returns how many steps that took. The caller holds the lock.
    pub fn build(&self, wanted: &[Utf8PathBuf]) -> Result<usize> {
        self.build_some(wanted, &mut Vec::new())
    }

    /// As `build`, and adds to `failed` the files that were not made.
    pub fn build_some(
        &self,
        wanted: &[Utf8PathBuf],
        failed: &mut Vec<Utf8PathBuf>,
    ) -> Result<usize> {
        let work = Work::new(
            &self.plan,
            &[std::slice::from_ref(&self.plan.compile_commands), wanted].concat(),
        )?;
        let stored =
            [self.store.archive(), self.store.shared_library(), self.store.import_library()];
        let is_stored =
            |input: &Utf8PathBuf| stored.iter().any(|path| path.as_str() == input.as_str());
        if !self.shared.dry_run {
            self.toolchain.remember_family(&self.build_dir.join(PRIVATE_DIR))?;
            self.memo.save()?;
        }
        if work.steps().any(|step| step.inputs.first().is_some_and(is_stored))
            && !self.store.is_ready()
        {
            self.prepare_runtime()?;
        }
        work.run(self, failed)
    }

    fn prepare_runtime(&self) -> Result {
        if self.shared.dry_run {
            println!("# build the OpenCL runtime into {}", self.store.directory);
            return Ok(());
        }
        // Projects share the result, so it is made with the machine's own compiler where there is one.
        let native = Toolchain::native()
            .ok()
            .filter(|native| !self.toolchain.platform.is_cross() && !native.c.programs.is_empty());
        self.store.prepare(native.as_ref().unwrap_or(&self.toolchain), self.shared.jobs())
    }

    /// Whether programs are built for another machine, and can be run here.
    pub fn is_emulated(&self) -> bool {
        let Toolchain { platform, emulator, .. } = &self.toolchain;
        platform.is_cross() && !emulator.is_empty() && !self.shared.dry_run
    }

    /// A runtime that this machine can load. The build directory has none in a cross build, and
    /// may have none in a dry run.
    pub fn native_runtime(&self) -> Result<Utf8PathBuf> {
        let is_cross = self.toolchain.platform.is_cross();
        if !is_cross && !self.shared.dry_run {
            return Ok(self.plan.runtime.clone());
        }
        let toolchain = Toolchain::native()?;
        let locate = if is_cross { Store::locate_own } else { Store::locate };
        let store = locate(&toolchain.platform)?;
        if self.shared.dry_run && !store.is_ready() {
            return Err(Error::failed("a dry run cannot see devices until the runtime is built"));
        }
        store.prepare(&toolchain, self.shared.jobs())?;
        Ok(store.shared_library())
    }

    pub fn relative<'a>(&self, path: &'a Utf8Path) -> &'a Utf8Path {
        path.strip_prefix(&self.manifest.directory).unwrap_or(path)
    }
}
