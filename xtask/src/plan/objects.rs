//! Which of a target's sources are compiled, as what, and into which objects.

use super::{Language, Planner};
use crate::error::Result;
use crate::manifest::{SourceSettings, Target};
use crate::{files, text};
use camino::{Utf8Path, Utf8PathBuf};
use rustc_hash::{FxHashMap, FxHashSet};

struct Source<'t> {
    path: Utf8PathBuf,
    language: Language,
    settings: Vec<&'t SourceSettings>,
}

impl Planner<'_> {
    /// Each file once, although two patterns may match it, and without the headers.
    fn sources<'t>(&self, target: &'t Target) -> Result<Vec<Source<'t>>> {
        let mut settings: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for own in &target.source_settings {
            for file in &own.files {
                settings.entry(self.path_of(file)?).or_default().push(own);
            }
        }
        let (mut sources, mut seen) = (Vec::new(), FxHashSet::default());
        for written in &target.sources {
            let path = self.path_of(written)?;
            if !seen.insert(files::key(path.as_str()).into_owned()) {
                continue;
            }
            let settings = settings.remove(&path).unwrap_or_default();
            let stated = settings.iter().rev().find_map(|own| own.is_cxx);
            let stated = stated.map(|is_cxx| if is_cxx { Language::Cxx } else { Language::C });
            let language = stated.or(Language::of(&path)).ok_or_else(|| {
                let advice = (path.extension() == Some("cl")).then(|| {
                    "a kernel goes in a [[kernel]], which `embed` can put in a target".to_owned()
                });
                written.at.error(format_args!("{path} is not a C or C++ source")).help(advice)
            })?;
            sources.extend((language != Language::Header).then_some(Source {
                path,
                language,
                settings,
            }));
        }
        Ok(sources)
    }

    pub(super) fn uses_cxx(&self, target: &Target) -> bool {
        let is_cxx = |path: Utf8PathBuf| Language::of(&path) == Some(Language::Cxx);
        target.source_settings.iter().any(|own| own.is_cxx == Some(true))
            || target.sources.iter().any(|source| self.path_of(source).is_ok_and(is_cxx))
    }

    pub(super) fn object_path(&self, target: &Target, source: &Utf8Path) -> Utf8PathBuf {
        let extension = if self.toolchain.platform.is_msvc() { "obj" } else { "o" };
        let (stem, hash) =
            (source.file_stem().unwrap_or_default(), text::hash(self.shorten(source)) as u32);
        format!("{}/objects/{}/{stem}-{hash:08x}.{extension}", self.private_dir, target.name.text)
            .into()
    }

    fn object_of(&self, target: &Target, source: &Source<'_>) -> Utf8PathBuf {
        match source.language {
            Language::Object => source.path.clone(),
            _ => self.object_path(target, &source.path),
        }
    }

    pub(super) fn objects_of(&self, target: &Target) -> Result<Vec<Utf8PathBuf>> {
        Ok(self.sources(target)?.iter().map(|source| self.object_of(target, source)).collect())
    }

    /// Plans each source's compilation, and returns the objects.
    pub(super) fn plan_objects(
        &mut self,
        target: &Target,
        visible: &[&Target],
        after: &[Utf8PathBuf],
    ) -> Result<Vec<Utf8PathBuf>> {
        let sources = self.sources(target)?;
        if sources.is_empty() {
            return Ok(Vec::new());
        }
        let (profile, mut shared) = (self.profile_flags()?, self.common(target, visible, &[])?);
        let name = format!("what {} needs", target.name.text);
        let needed = [std::mem::take(&mut shared.after), after.to_vec()].concat();
        shared.after = if sources.len() > 1 { self.barrier(&name, needed)? } else { needed };
        let mut objects = Vec::new();
        for source in sources {
            objects.push(self.object_of(target, &source));
            if source.language == Language::Object {
                continue;
            }
            let usages: Vec<_> = source.settings.iter().map(|own| &own.usage).collect();
            let mut own =
                (!usages.is_empty()).then(|| self.common(target, visible, &usages)).transpose()?;
            own.iter_mut().for_each(|own| own.after.extend_from_slice(after));
            let common = own.as_ref().unwrap_or(&shared);
            self.add(self.compile_step(target, source.path, source.language, &profile, common))?;
        }
        Ok(objects)
    }
}
