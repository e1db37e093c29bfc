//! Puts paths in place of the placeholders that stand for built files.

use super::Planner;
use crate::error::Result;
use crate::manifest::{Built, Location, Part, TargetKind, Template};
use camino::{Utf8Path, Utf8PathBuf};

impl Planner<'_> {
    fn built_path(&self, built: &Built, at: &Location) -> Result<Utf8PathBuf> {
        let entries = &self.manifest.entries;
        match built {
            Built::Runtime => Ok(self.runtime_artifact().by_name().into()),
            Built::Kernel(name) => self.kernel_path(name, at),
            Built::Target(name) => {
                let artifact =
                    self.artifact(&entries.targets[self.target_index("target", name, at)?])?;
                let artifact = artifact.ok_or_else(|| {
                    at.error(format_args!(
                        "`{name}` is an interface or object library, which has no file"
                    ))
                })?;
                Ok(artifact.by_name().into())
            }
            Built::Generated(path) => {
                if !self.generated.contains(Utf8Path::new(path)) {
                    let known = self.generated.iter().map(|output| output.as_str());
                    return Err(self.manifest.unknown("generated file", path, Some(at), known));
                }
                Ok(self.generated_dir().join(path))
            }
        }
    }

    /// Replaces the placeholders of built files by their paths, and adds those to `needs`.
    /// Placeholders of devices are left for later.
    pub(super) fn resolve(
        &self,
        template: &Template,
        needs: &mut Vec<Utf8PathBuf>,
    ) -> Result<Template> {
        let mut resolved = Template { parts: Vec::new(), at: template.at.clone() };
        for part in &template.parts {
            resolved.push(match part {
                Part::File(built) => {
                    let path = self.built_path(built, &template.at)?;
                    needs.push(path.clone());
                    Part::Text(path.into_string())
                }
                other => other.clone(),
            });
        }
        Ok(resolved)
    }

    pub(super) fn expand(
        &self,
        template: &Template,
        needs: &mut Vec<Utf8PathBuf>,
    ) -> Result<String> {
        if let Some(text) = template.literal() {
            return Ok(text.into());
        }
        let text = self.resolve(template, needs)?.literal().map(Into::into);
        text.ok_or_else(|| template.at.error("only a check has a device"))
    }

    pub(super) fn expand_all(
        &self,
        templates: &[Template],
        needs: &mut Vec<Utf8PathBuf>,
    ) -> Result<Vec<String>> {
        templates.iter().map(|template| self.expand(template, needs)).collect()
    }

    pub(super) fn path_of(&self, template: &Template) -> Result<Utf8PathBuf> {
        self.expand(template, &mut Vec::new()).map(Into::into)
    }

    /// The first word of a command: an executable target, a path, or a name to look up on `PATH`.
    /// Also gives the target's position, if it is one.
    pub(super) fn program(&self, word: &Template) -> (Template, Option<usize>) {
        let name = match (word.parts.as_slice(), word.only_file()) {
            ([Part::Text(name)], _) | (_, Some(Built::Target(name))) => Some(name),
            _ => None,
        };
        let is_program =
            |index: &usize| self.manifest.entries.targets[*index].kind == TargetKind::Executable;
        match name.and_then(|name| {
            Some((name, self.targets.get(name.as_str()).copied().filter(is_program)?))
        }) {
            Some((name, index)) => (
                Template {
                    parts: vec![Part::File(Built::Target(name.clone()))],
                    at: word.at.clone(),
                },
                Some(index),
            ),
            None if word.literal().is_some_and(|text| text.contains(['/', '\\'])) => {
                (word.clone().into_path(), None)
            }
            None => (word.clone(), None),
        }
    }
}
