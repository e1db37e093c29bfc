//! Makes the toolchain's output a valid module that doesn't depend on where clang ran.

use crate::module::{HEADER_WORDS, instructions, op, push_string, text};
use std::collections::HashSet;

const LINKAGE_ATTRIBUTES: u32 = 41;
const IMPORT: u32 = 1;

/// - Line tables come with debug instructions that `spirv-val` rejects. `OpLine` is all we need.
/// - An `inline` function has a body yet is marked as imported. It becomes private to the module.
/// - File names lose the `./` of the compilation directory.
pub fn tidy(words: &[u32]) -> Vec<u32> {
    let (mut debug_ids, mut files, mut with_body) =
        (HashSet::new(), HashSet::new(), HashSet::new());
    let mut function = 0;
    for instruction in instructions(words) {
        match (instruction[0] as u16, &instruction[1..]) {
            (op::EXT_INST_IMPORT, &[id, ref name @ ..]) if text(name) != b"OpenCL.std" => {
                debug_ids.insert(id)
            }
            (op::EXT_INST, &[_, id, set, ..]) if debug_ids.contains(&set) => debug_ids.insert(id),
            (op::LINE, &[file, ..]) => files.insert(file),
            (op::LABEL, _) => with_body.insert(function),
            (op::FUNCTION, &[_, id, ..]) => {
                function = id;
                continue;
            }
            _ => continue,
        };
    }

    let mut tidied = words[..HEADER_WORDS].to_vec();
    for instruction in instructions(words) {
        match (instruction[0] as u16, &instruction[1..]) {
            (op::EXT_INST_IMPORT | op::NAME, &[id, ..]) | (op::EXT_INST, &[_, id, ..])
                if debug_ids.contains(&id) => {}
            (op::DECORATE, &[id, LINKAGE_ATTRIBUTES, .., IMPORT]) if with_body.contains(&id) => {}
            (op::STRING, &[id, ref name @ ..]) if files.contains(&id) => {
                let name = text(name);
                push_string(&mut tidied, id, name.strip_prefix(b"./").unwrap_or(&name));
            }
            _ => tidied.extend(instruction),
        }
    }
    tidied
}
