//! The source files that recorded SPIR-V modules name. A module has only their paths, so the recording
//! keeps their text, for findings and the debugger to show on another machine.

use super::Recording;
use crate::check::SourceFiles;
use crate::error::{Error, Result};
use crate::files;
use cacl_protocol::recording::{Code, DATA_DIR, Digest};
use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

const LIST_FILE: &str = "sources.json";

#[derive(Serialize, Deserialize)]
struct Kept {
    /// Relative to the project.
    path: Utf8PathBuf,
    text: Digest,
}

/// Adds the files to a finished recording. Those outside the project are left out.
pub fn keep(recording: &Recording, root: &Utf8Path) -> Result {
    let mut names = BTreeSet::new();
    for program in HashSet::<_>::from_iter(recording.launches.iter().map(|it| it.program)) {
        for unit in recording.program(program)?.units {
            if let Code::Spirv { module, .. } = unit.code {
                let words = cacl_clc::read_module(&recording.data(module)?).unwrap_or_default();
                names.extend(files_named_by(&words));
            }
        }
    }
    let mut list = BTreeMap::new();
    for name in names {
        let file = files::join(root, &name);
        let path = file.strip_prefix(root).ok().filter(|it| files::stays_inside(it));
        let Some(path) = path.filter(|_| file.is_file()) else { continue };
        let bytes = files::read(&file)?;
        let text = Digest::of(&bytes);
        files::write(&recording.directory.join(DATA_DIR).join(text.to_string()), bytes)?;
        let path = Vec::from_iter(path.iter()).join("/").into();
        list.insert(name, Kept { path, text });
    }
    if list.is_empty() {
        return Ok(());
    }
    let list = serde_json::to_string_pretty(&list).map_err(Error::failed)?;
    files::write(&recording.directory.join(LIST_FILE), list + "\n")
}

/// Leads each name to a file with the recorded text: the user's own if it still has that, or else a copy.
pub fn restore(recording: &Recording, sources: &mut SourceFiles<'_>) -> Result {
    if !recording.directory.join(LIST_FILE).exists() || sources.project.shared.dry_run {
        return Ok(());
    }
    let malformed = |why: String| recording.damaged(format_args!("{LIST_FILE}: {why}"));
    let list = files::read_text(&recording.directory.join(LIST_FILE));
    let list: BTreeMap<String, Kept> =
        serde_json::from_str(&list.map_err(|it| malformed(it.message))?)
            .map_err(|why| malformed(why.to_string()))?;
    for (name, Kept { path, text }) in list {
        if !files::stays_inside(&path) {
            return Err(malformed(format!("{path} leaves its directory")));
        }
        let bytes = recording.data(text)?;
        let has_text = |file: &Utf8PathBuf| {
            file.is_file() && std::fs::read(file).is_ok_and(|own| own == bytes)
        };
        let copy = sources.project.private_dir().join(format!("replay/{text}")).join(&path);
        let own = [sources.root.join(&path), files::join(&sources.root, &name)];
        let file = own.into_iter().find(has_text).unwrap_or(copy);
        if !has_text(&file) {
            files::write(&file, &bytes)?;
        }
        sources.locator.search.stand_ins.insert(name, file.into());
    }
    Ok(())
}

/// The strings that the module's `OpLine`s refer to.
fn files_named_by(module: &[u32]) -> Vec<String> {
    const HEADER_WORDS: usize = 5;
    const OP_STRING: u32 = 7;
    const OP_LINE: u32 = 8;
    let (mut strings, mut names) = (HashMap::new(), Vec::new());
    let mut rest = module.get(HEADER_WORDS..).unwrap_or_default();
    while let Some((instruction, after)) =
        rest.first().and_then(|first| rest.split_at_checked((first >> 16).max(1) as usize))
    {
        match (instruction[0] & 0xffff, &instruction[1..]) {
            (OP_STRING, [id, text @ ..]) => drop(strings.insert(id, text)),
            (OP_LINE, [id, ..]) => names.extend(strings.remove(id)),
            _ => {}
        }
        rest = after;
    }
    let decode = |words: &[u32]| {
        let bytes = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|it| *it != 0);
        String::from_utf8(bytes.collect()).ok()
    };
    names.into_iter().filter_map(decode).collect()
}
