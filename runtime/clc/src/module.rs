//! Converts a SPIR-V module between bytes and words, and checks that it has not been cut short.

use spirv::{MAGIC_NUMBER as MAGIC, Op};
use std::collections::HashSet;

const HEADER_WORDS: usize = 5;

pub fn to_bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// The words of a module in either byte order, or why the bytes are not a whole module.
pub fn read_module(bytes: &[u8]) -> Result<Vec<u32>, String> {
    let (chunks, rest) = bytes.as_chunks();
    let decode = match chunks.first().map(|&first| u32::from_le_bytes(first)) {
        Some(MAGIC) => u32::from_le_bytes,
        Some(first) if first.swap_bytes() == MAGIC => u32::from_be_bytes,
        _ if bytes.is_empty() => return Err("it is empty".into()),
        _ => return Err("it does not start with SPIR-V's magic number".into()),
    };
    let words: Vec<u32> = chunks.iter().map(|&chunk| decode(chunk)).collect();
    let cut = match rest.len() {
        _ if words.len() < HEADER_WORDS => Some("it ends inside the header".into()),
        0 => missing_part(&words)?,
        _ => Some(format!("{} bytes are not whole words", bytes.len())),
    };
    cut.map_or(Ok(words), |why| Err(format!("it is truncated: {why}")))
}

fn missing_part(words: &[u32]) -> Result<Option<String>, String> {
    let (mut has_memory_model, mut in_function) = (false, false);
    let (mut defined, mut used) = (HashSet::new(), Vec::new());
    let mut at = HEADER_WORDS;
    for instruction in instructions(words) {
        at += instruction.len();
        match (Op::from_u32(instruction[0] & 0xffff), &instruction[1..]) {
            (Some(Op::MemoryModel), _) => has_memory_model = true,
            (Some(Op::EntryPoint), &[_, id, ..]) | (Some(Op::FunctionCall), &[_, _, id, ..]) => {
                used.push(id)
            }
            (Some(Op::Function), &[_, id, ..]) => in_function = defined.insert(id) || in_function,
            (Some(Op::FunctionEnd), _) => in_function = false,
            _ => {}
        }
    }
    Ok(match words.get(at) {
        Some(word) if word >> 16 == 0 => {
            return Err(format!("it is damaged: the instruction at word {at} has no length"));
        }
        Some(_) => Some(format!("it ends inside the instruction at word {at}")),
        None if in_function => Some("it ends inside a function".into()),
        None if !has_memory_model => Some("it ends before OpMemoryModel".into()),
        None => (used.iter().find(|id| !defined.contains(id)))
            .map(|id| format!("it ends before function %{id}")),
    })
}

/// Each instruction with its first word, up to the first that doesn't fit.
fn instructions(words: &[u32]) -> impl Iterator<Item = &[u32]> {
    let mut rest = &words[HEADER_WORDS..];
    std::iter::from_fn(move || {
        let length = (rest.first()? >> 16) as usize;
        rest.split_off(..length).filter(|_| length > 0)
    })
}
