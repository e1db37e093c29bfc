//! Finds the files that a command names but the manifest does not declare, such as a generator's
//! script, a linker script or a library in a `-L` directory. A change to one runs the command
//! again.

use crate::plan::Step;
use crate::stamp::Stamp;
use camino::{Utf8Path, Utf8PathBuf};

pub struct Mentions(Vec<(Utf8PathBuf, u64)>);

impl Mentions {
    /// To be called before the command runs in `directory`.
    pub fn find(step: &Step, argv: &[String], directory: &Utf8Path) -> Self {
        let declared: std::collections::HashSet<_> =
            step.inputs.iter().chain(&step.outputs).map(|path| path.as_str()).collect();
        let words = argv.iter().map(String::as_str).filter(|word| !declared.contains(word));
        let pieces = words.flat_map(|word| {
            word.split([',', '=', '@']).filter(move |piece| *piece != word).chain([word])
        });
        let mut paths: Vec<_> = pieces
            .map(|piece| directory.join(piece))
            .filter(|path| path.is_file() && !declared.contains(path.as_str()))
            .collect();
        let after = |flag| {
            argv.iter()
                .filter_map(move |word| word.strip_prefix(flag))
                .filter(|rest| !rest.is_empty())
        };
        for (searched, name) in
            after("-L").flat_map(|searched| after("-l").map(move |name| (searched, name)))
        {
            paths.extend(
                ["so", "a"].map(|extension| {
                    directory.join(searched).join(format!("lib{name}.{extension}"))
                }),
            );
        }
        Mentions(paths.into_iter().map(|path| (path.clone(), Stamp::of(&path).value)).collect())
    }

    /// Leaves out those that the command itself wrote, such as a log or a map file.
    pub fn only_read(self) -> Vec<Utf8PathBuf> {
        self.0
            .into_iter()
            .filter(|(path, before)| Stamp::of(path).value == *before)
            .map(|(path, _)| path)
            .collect()
    }
}
