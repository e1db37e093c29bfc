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
        if !self.scope.active || path.exists() || path.starts_with(&self.scope.variables.build_dir)
        {
            return Ok(vec![template]);
        }
        let at = self.at();
        // The directories above the project are not part of the pattern, whatever they are called.
        let base =
            at.directory().ancestors().find(|base| path.starts_with(base)).unwrap_or("/".into());
        let pattern = path.strip_prefix(base).unwrap_or(path);
        if !pattern.as_str().contains(['*', '?', '[']) {
            let siblings = files::entries(files::parent(path));
            let advice = text::suggest(
                path.file_name().unwrap_or_default(),
                siblings.iter().filter_map(|path| path.file_name()),
            );
            return Err(at.error(format_args!("{path} does not exist")).help(advice));
        }
        let full = Utf8Path::new(&glob::Pattern::escape(base.as_str())).join(pattern);
        let mut found = Vec::new();
        for path in glob::glob(full.as_str()).map_err(|cause| at.error(cause.msg))? {
            let path = files::utf8(path.map_err(|cause| at.error(cause))?)?;
            // Editors keep locks and backups in hidden files, and the build has its own copies.
            let hidden = path.file_name().is_some_and(|name| name.starts_with('.'));
            let build_dir = &self.scope.variables.build_dir;
            let is_build_dir = |directory: &Utf8Path| {
                directory == build_dir || directory.join(crate::plan::PRIVATE_DIR).is_dir()
            };
            let built = path
                .ancestors()
                .skip(1)
                .take_while(|directory| *directory != base)
                .any(is_build_dir);
            if !hidden && !built && path.is_file() {
                found.push(Template::plain(path.into_string(), at.clone()));
            }
        }
        if found.is_empty() {
            return Err(at.error(format_args!("no file matches `{pattern}` in {base}")));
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

    /// An item that starts with `!` takes away the files before it that it matches.
    pub fn file_list(self) -> Result<Vec<Template>> {
        let mut list: Vec<Template> = Vec::new();
        for item in self.items()? {
            let mut template = item.template()?;
            match template.parts.first_mut() {
                Some(Part::Text(text)) if text.starts_with('!') => {
                    text.remove(0);
                    let unwanted = item.expand(template.into_path())?;
                    let unwanted: HashSet<_> =
                        unwanted.iter().filter_map(Template::literal).collect();
                    list.retain(|file| file.literal().is_none_or(|path| !unwanted.contains(path)));
                }
                _ => list.extend(item.expand(template.into_path())?),
            }
        }
        Ok(list)
    }
}
