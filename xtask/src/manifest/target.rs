//! `[[library]]`, `[[executable]]` and `[target-defaults]`.

use super::reader::{Table, Value};
use super::{Installation, LinkMode, Name, Template, check_library_version};
use crate::error::Result;
use camino::Utf8PathBuf;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TargetKind {
    Executable,
    Static,
    Shared,
    /// Its objects go straight into the targets that name it.
    Object,
    /// Headers and settings only.
    Interface,
}

/// What a target compiles and links with.
#[derive(Clone, Default)]
pub struct Usage {
    pub includes: Vec<Template>,
    pub system_includes: Vec<Template>,
    pub defines: Vec<Template>,
    pub string_defines: Vec<(String, Template)>,
    pub flags: Vec<Template>,
    pub c_flags: Vec<Template>,
    pub cxx_flags: Vec<Template>,
    pub link_flags: Vec<Template>,
    pub libraries: Vec<Name>,
    pub system_libraries: Vec<Name>,
    pub pkg_config: Vec<Name>,
    /// The `[[dependency]]` whose flags these are.
    pub dependency: Option<String>,
}

/// What some of a target's sources are compiled with, beyond the target's own settings.
pub struct SourceSettings {
    pub files: Vec<Template>,
    pub usage: Usage,
    /// In place of what their extension says.
    pub is_cxx: Option<bool>,
}

/// The keys that `[target-defaults]` can give too.
#[derive(Clone)]
pub struct TargetSettings {
    pub private: Usage,
    pub c_standard: String,
    pub cxx_standard: String,
    /// `None` follows the project; `Some(None)` does not use OpenCL.
    pub link: Option<Option<LinkMode>>,
    pub installation: Installation,
}

pub struct Target {
    pub name: Name,
    pub kind: TargetKind,
    pub output_name: String,
    /// In the build directory, in place of `bin`.
    pub output_dir: Option<Utf8PathBuf>,
    /// In the prefix, in place of `bin`.
    pub install_dir: Option<Utf8PathBuf>,
    pub settings: TargetSettings,
    pub public: Usage,
    pub sources: Vec<Template>,
    pub source_settings: Vec<SourceSettings>,
    pub embed: Vec<Name>,
    pub depends: Vec<Name>,
    pub default: bool,
    pub package: Option<Package>,
    /// A file that something else built.
    pub imported: Option<Template>,
    pub headers: Vec<Template>,
    /// Below `include/`.
    pub headers_dir: Utf8PathBuf,
    pub version: Option<String>,
    pub soversion: Option<String>,
}

/// A binary of a Cargo package.
#[derive(Clone, Hash)]
pub struct Package {
    pub name: String,
    pub bin: Option<String>,
    pub features: Vec<String>,
    /// Where Cargo looks for the package.
    pub directory: Utf8PathBuf,
}

impl Default for TargetSettings {
    fn default() -> Self {
        TargetSettings {
            private: Usage::default(),
            c_standard: "11".into(),
            cxx_standard: "17".into(),
            link: None,
            installation: Installation::default(),
        }
    }
}

/// Reads a key and its `public-` form.
macro_rules! keys {
    ($public:expr, $key:literal) => {
        if $public { concat!("public-", $key) } else { $key }
    };
}

impl Usage {
    fn extend_compiling(&mut self, table: &Table<'_>, public: bool) -> Result {
        self.includes.extend(table.list(keys!(public, "includes"), Value::path)?);
        self.system_includes.extend(table.list(keys!(public, "system-includes"), Value::path)?);
        self.defines.extend(table.list(keys!(public, "defines"), define)?);
        self.string_defines.extend(
            table.optional(keys!(public, "string-defines"), Value::variables)?.unwrap_or_default(),
        );
        self.flags.extend(table.list(keys!(public, "flags"), host_flag)?);
        Ok(())
    }

    fn extend(&mut self, table: &Table<'_>, public: bool) -> Result {
        self.extend_compiling(table, public)?;
        self.c_flags.extend(table.list(keys!(public, "c-flags"), host_flag)?);
        self.cxx_flags.extend(table.list(keys!(public, "cxx-flags"), host_flag)?);
        self.link_flags.extend(table.list(keys!(public, "link-flags"), host_flag)?);
        self.libraries.extend(table.list(keys!(public, "libraries"), Value::name)?);
        self.system_libraries.extend(table.list(keys!(public, "system-libraries"), Value::name)?);
        self.pkg_config.extend(table.list(keys!(public, "pkg-config"), Value::name)?);
        Ok(())
    }
}

pub fn define(value: Value<'_>) -> Result<Template> {
    let template = host_flag(value)?;
    if template.literal().is_some_and(|text| text.is_empty() || text.starts_with('-')) {
        return Err(value.at().error("a definition reads NAME or NAME=VALUE, without -D"));
    }
    Ok(template)
}

/// Why a word of the host compiler's command line does not belong there.
pub fn misplaced_flag(flag: &str) -> Option<String> {
    flag.starts_with("-cl-").then(|| format!(
        "`{flag}` is an option of the kernel compiler, not of the host compiler; it belongs in the `options` of a [[kernel]], or in clBuildProgram's"
    ))
}

fn host_flag(value: Value<'_>) -> Result<Template> {
    let template = value.template()?;
    let misplaced = template.literal().and_then(misplaced_flag);
    misplaced.map_or(Ok(template), |cause| Err(value.at().error(cause)))
}

impl TargetSettings {
    /// These settings with those of `table` on top: lists grow, and other values are replaced.
    pub fn with(&self, table: &Table<'_>) -> Result<Self> {
        let mut settings = self.clone();
        settings.private.extend(table, false)?;
        table.update("c-standard", &mut settings.c_standard, Value::text)?;
        table.update("cxx-standard", &mut settings.cxx_standard, Value::text)?;
        let [direct, loader, archive] = LinkMode::CHOICES.map(|(name, mode)| (name, Some(mode)));
        settings.link = table
            .optional("link", |value| value.choice(&[direct, loader, archive, ("none", None)]))?
            .or(self.link);
        settings.installation = self.installation.with(table)?;
        Ok(settings)
    }
}

/// An item of `sources` that is a table adds its `files`, with settings of their own.
fn sources(table: &Table<'_>) -> Result<(Vec<Template>, Vec<SourceSettings>)> {
    let (mut sources, mut settings) = (Vec::new(), Vec::new());
    for item in table.list("sources", Ok)? {
        match item.as_table() {
            Some(table) if table.get("when").is_none() => {
                let files = table.required("files")?.file_list()?;
                let mut usage = Usage::default();
                usage.extend_compiling(&table, false)?;
                let is_cxx = table.optional("language", super::probe::is_cxx)?;
                table.finish()?;
                sources.extend_from_slice(&files);
                settings.push(SourceSettings { files, usage, is_cxx });
            }
            _ => item.add_files(&mut sources)?,
        }
    }
    Ok((sources, settings))
}

impl Target {
    pub fn libraries(&self) -> impl DoubleEndedIterator<Item = &Name> {
        self.settings.private.libraries.iter().chain(&self.public.libraries)
    }

    /// A target with nothing in it, which is neither built nor installed.
    pub fn empty(name: &Name, kind: TargetKind) -> Self {
        let mut settings = TargetSettings::default();
        settings.installation.install = false;
        Target {
            name: name.clone(),
            kind,
            output_name: name.key(),
            output_dir: None,
            install_dir: None,
            settings,
            public: Usage::default(),
            sources: Vec::new(),
            source_settings: Vec::new(),
            embed: Vec::new(),
            depends: Vec::new(),
            default: false,
            package: None,
            imported: None,
            headers: Vec::new(),
            headers_dir: Utf8PathBuf::new(),
            version: None,
            soversion: None,
        }
    }

    /// The interface library through which targets use a `[[dependency]]`.
    pub fn for_dependency(name: &Name) -> Self {
        let mut target = Target::empty(name, TargetKind::Interface);
        target.public.dependency = Some(name.key());
        target
    }

    /// The pkg-config modules that it names, private or public.
    pub fn modules(&self) -> impl Iterator<Item = &Name> {
        self.settings.private.pkg_config.iter().chain(&self.public.pkg_config)
    }

    pub fn executable(table: &Table<'_>, defaults: &TargetSettings) -> Result<Self> {
        let mut target = Target::read(table, defaults, TargetKind::Executable)?;
        table.update("output-dir", &mut target.output_dir, super::products::build_path)?;
        table.update("install-dir", &mut target.install_dir, Value::inner_path)?;
        let (package, bin) =
            (table.optional("package", Value::text)?, table.optional("bin", Value::text)?);
        let features = table.list("features", Value::text)?;
        let directory = table.optional("package-dir", Value::text)?.unwrap_or_default();
        table.finish()?;
        let misplaced: &[_] =
            if package.is_some() { &["embed"] } else { &["bin", "features", "package-dir"] };
        if let Some((key, value)) = misplaced.iter().find_map(|key| Some((key, table.get(key)?))) {
            let relation = if package.is_some() { "with" } else { "without" };
            return Err(value
                .at()
                .error(format_args!("`{key}` has no meaning {relation} `package`")));
        }
        let directory =
            crate::files::join(target.name.at.directory(), directory.replace('\\', "/"));
        target.package = package.map(|name| Package { name, bin, features, directory });
        target.expect_one_origin("`sources`, `package` or `imported`", table)
    }

    pub fn library(table: &Table<'_>, defaults: &TargetSettings) -> Result<Self> {
        let kinds = [
            ("static", TargetKind::Static),
            ("shared", TargetKind::Shared),
            ("object", TargetKind::Object),
            ("interface", TargetKind::Interface),
        ];
        let mut target = Target::read(table, defaults, TargetKind::Static)?;
        let imported = target.imported.as_ref().and_then(Template::literal);
        if imported.is_some_and(|path| !path.ends_with(".a") && !path.ends_with(".lib")) {
            target.kind = TargetKind::Shared;
        }
        table.update("kind", &mut target.kind, |value| value.choice(&kinds))?;
        target.public.extend(table, true)?;
        table.update("headers", &mut target.headers, Value::file_list)?;
        table.update("headers-dir", &mut target.headers_dir, Value::inner_path)?;
        target.version = table.optional("version", |value| value.parsed(check_library_version))?;
        target.soversion =
            table.optional("soversion", |value| value.parsed(check_library_version))?;
        table.finish()?;
        // `[target-defaults]` may name this very library.
        let inherited = |library: &Name| {
            defaults.private.libraries.iter().any(|default| default.text == library.text)
        };
        if inherited(&target.name) {
            target.settings.private.libraries.drain(..defaults.private.libraries.len());
        }
        match target.kind {
            TargetKind::Interface if target.sources.is_empty() && target.imported.is_none() => {
                Ok(target)
            }
            TargetKind::Interface => Err(target
                .name
                .at
                .error("an interface library has no `sources` and no `imported` file")),
            _ => target.expect_one_origin("`sources`, `imported` or `kind = \"interface\"`", table),
        }
    }

    fn read(table: &Table<'_>, defaults: &TargetSettings, kind: TargetKind) -> Result<Self> {
        let name = table.required("name")?.file_name()?;
        let output_name = table.optional("output-name", Value::file_name)?;
        let (sources, source_settings) = sources(table)?;
        Ok(Target {
            output_name: output_name.as_ref().unwrap_or(&name).key(),
            sources,
            source_settings,
            settings: defaults.with(table)?,
            embed: table.list("embed", Value::name)?,
            depends: table.list("depends", Value::name)?,
            default: table.optional("default", Value::boolean)?.unwrap_or(true),
            imported: table.optional("imported", Value::file)?,
            ..Target::empty(&name, kind)
        })
    }

    fn expect_one_origin(self, choices: &str, table: &Table<'_>) -> Result<Self> {
        let origins = [!self.sources.is_empty(), self.package.is_some(), self.imported.is_some()];
        let given = origins.into_iter().filter(|given| *given).count();
        // All its objects may come from object libraries, which the planner sees to.
        let may_borrow = given == 0 && self.libraries().next().is_some();
        if table.scope.active && given != 1 && !may_borrow {
            return Err(self
                .name
                .at
                .error(format_args!("`{}` needs exactly one of {choices}", self.name.text)));
        }
        Ok(self)
    }
}
