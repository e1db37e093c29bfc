//! Keeps the type in `vec_type_hint` as the source spells it, since SPIR-V's own hint has no sign.
//!
//! It travels through the toolchain as an annotation, and ends up beside the argument types, in an
//! `OpString` such as `vec_type_hint.blur.uint4,`.

use crate::Source;
use crate::module::{HEADER_WORDS, instructions, op, push_string, text};
use std::collections::{HashMap, HashSet};

pub const PRELUDE: &str =
    "#define vec_type_hint(T) vec_type_hint(T), annotate(\"vec_type_hint.\" #T)\n";

const KEY: &[u8] = b"vec_type_hint.";
const VARIABLE: u16 = 59;
const FUNCTION_STORAGE: u32 = 7;
const USER_SEMANTIC: u32 = 5635;
const BOUND: usize = 3;

/// Annotations need SPIR-V 1.4, which fewer drivers take. So files go without, as do the sources
/// that don't name the attribute. Only a program made from text is ever asked for its attributes.
pub fn prelude_for(source: Source<'_>) -> &'static str {
    match source {
        Source::Text(text) if String::from_utf8_lossy(text).contains("vec_type_hint") => PRELUDE,
        _ => "",
    }
}

pub fn keep(words: Vec<u32>) -> Vec<u32> {
    let (mut names, mut hints, mut strays) = (HashMap::new(), Vec::new(), HashSet::new());
    for instruction in instructions(&words).take_while(|it| it[0] as u16 != op::FUNCTION) {
        match (instruction[0] as u16, &instruction[1..]) {
            (op::NAME, &[id, ref name @ ..]) => drop(names.insert(id, name)),
            (op::DECORATE, &[id, USER_SEMANTIC, ref value @ ..]) => {
                hints.extend(text(value).strip_prefix(KEY).map(|it| (id, it.to_vec())));
            }
            // `llvm-spirv` leaves an annotation's strings in variables that no module may have.
            (VARIABLE, &[_, id, FUNCTION_STORAGE, ..]) => drop(strays.insert(id)),
            _ => {}
        }
    }
    if hints.is_empty() {
        return words;
    }

    let mut kept = words[..HEADER_WORDS].to_vec();
    for instruction in instructions(&words) {
        match (instruction[0] as u16, &instruction[1..]) {
            (op::NAME | op::DECORATE, &[id, ..]) | (VARIABLE, &[_, id, ..])
                if strays.contains(&id) =>
            {
                continue;
            }
            (op::STRING, _) => {
                for (function, spelling) in hints.drain(..) {
                    let name = text(names.get(&function).copied().unwrap_or_default());
                    let id = kept[BOUND];
                    kept[BOUND] += 1;
                    push_string(&mut kept, id, &[KEY, &name, b".", &spelling, b","].concat());
                }
            }
            _ => {}
        }
        kept.extend(instruction);
    }
    kept
}
