//! Values that name files: paths, and patterns to expand.

use super::reader::Value;
use super::{Part, Template};
use crate::error::Result;
use crate::{files, text};
use camino::{Utf8Path, Utf8PathBuf};
use std::collections::HashSet;

impl Value<'_> {
    /// A relative path that stays inside whatever directory it is joined to.
    pub fn inner_path(self) -> Result<Utf8PathBuf> {
        let path = Utf8PathBuf::from(self.text()?.replace('\\', "/"));
        if !files::stays_inside(&path) {
            return Err(self.at().error(format_args!(
                "`{path}` reaches outside its directory; give a relative path without `..`"
            )));
        }
        Ok(files::join("".into(), path))
    }

    /// A path, relative to this manifest unless it starts with a placeholder.
    pub fn path(self) -> Result<Template> {
        Ok(self.template()?.into_path())
    }

    /// The files that a path or a pattern names. They must exist, unless the build makes them.
    fn expand(self, template: Template) -> Result<Vec<Template>> {
        let Some(path) = template.literal().map(Utf8Path::new) else {
            return Ok(vec![template]);
        };
        if !self.scope.active || path.exists() || self.scope.variables.is_pending(path) {
            return Ok(vec![template]);
        }
        let plain = |path: Utf8PathBuf| Template::plain(path.into_string(), self.at());
        Ok(self.matches(path, false)?.into_iter().map(plain).collect())
    }

    /// The files, or else the directories, that an absolute pattern matches. There must be some.
    pub fn matches(self, path: &Utf8Path, directories: bool) -> Result<Vec<Utf8PathBuf>> {
        let at = self.at();
        // Directories that exist are not part of the pattern, whatever they are called.
        let is_base = |base: &&Utf8Path| base.is_dir();
        let base = path.ancestors().skip(1).find(is_base).unwrap_or("/".into());
        let pattern = path.strip_prefix(base).unwrap_or(path);
        if !pattern.as_str().contains(['*', '?', '[']) {
            let siblings = files::entries(files::parent(path));
            let advice = text::suggest(
                path.file_name().unwrap_or_default(),
                siblings.iter().filter_map(|path| path.file_name()),
            );
            return Err(at.error(format_args!("{path} does not exist")).help(advice));
        }
        let mut found = match pattern.components().count() {
            1 if !directories && pattern != "**" => self.files_in(base, pattern.as_str())?,
            _ => self.walk(base, pattern, directories)?,
        };
        // Editors keep locks and backups in hidden files.
        found.retain(|path| !path.file_name().is_some_and(|name| name.starts_with('.')));
        if found.is_empty() {
            let (directory, shown) = (at.directory(), files::relative(path, at.directory()));
            return Err(at.error(format_args!("no file matches `{shown}` in {directory}")));
        }
        Ok(found)
    }

    /// Most patterns are like `src/*.c`, and one listing answers them without examining any file.
    fn files_in(self, directory: &Utf8Path, pattern: &str) -> Result<Vec<Utf8PathBuf>> {
        let at = self.at();
        let pattern = glob::Pattern::new(pattern).map_err(|cause| at.error(cause.msg))?;
        let unreadable = |cause| at.error(format_args!("cannot read {directory}: {cause}"));
        let mut found = Vec::new();
        for entry in directory.read_dir().map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            let is_file =
                || entry.file_type().is_ok_and(|it| it.is_file()) || entry.path().is_file();
            if entry.file_name().to_str().is_some_and(|name| pattern.matches(name)) && is_file() {
                found.push(files::utf8(entry.path())?);
            }
        }
        found.sort_unstable_by(|a, b| a.as_str().cmp(b.as_str()));
        Ok(found)
    }

    /// Leaves out build directories, which hold copies of the sources.
    fn walk(
        self,
        base: &Utf8Path,
        pattern: &Utf8Path,
        directories: bool,
    ) -> Result<Vec<Utf8PathBuf>> {
        let (at, build_dir) = (self.at(), &self.scope.variables.build_dir);
        let is_build_dir = |directory: &Utf8Path| {
            directory == build_dir || directory.join(crate::plan::PRIVATE_DIR).is_dir()
        };
        let full = Utf8Path::new(&glob::Pattern::escape(base.as_str())).join(pattern);
        let mut found = Vec::new();
        for path in glob::glob(full.as_str()).map_err(|cause| at.error(cause.msg))? {
            let path = files::utf8(path.map_err(|cause| at.error(cause))?)?;
            let above = path.ancestors().skip(usize::from(!directories));
            let is_built = above.take_while(|directory| *directory != base).any(is_build_dir);
            if !is_built && (if directories { path.is_dir() } else { path.is_file() }) {
                found.push(path);
            }
        }
        Ok(found)
    }

    pub fn file(self) -> Result<Template> {
        let mut files = self.expand(self.path()?)?;
        files
            .pop()
            .filter(|_| files.is_empty())
            .ok_or_else(|| self.at().error("this matches several files, but one is needed"))
    }

    pub fn file_list(self) -> Result<Vec<Template>> {
        let mut list = Vec::new();
        self.items()?.into_iter().try_for_each(|item| item.add_files(&mut list))?;
        Ok(list)
    }

    /// Applies one item of a list of files. One that starts with `!` takes files away.
    pub fn add_files(self, list: &mut Vec<Template>) -> Result {
        let mut template = self.template()?;
        match template.parts.first_mut() {
            Some(Part::Text(text)) if text.starts_with('!') => {
                text.remove(0);
                let unwanted = self.expand(template.into_path())?;
                let unwanted: HashSet<_> = unwanted.iter().filter_map(Template::literal).collect();
                list.retain(|file| file.literal().is_none_or(|path| !unwanted.contains(path)));
            }
            _ => list.extend(self.expand(template.into_path())?),
        }
        Ok(())
    }
}
