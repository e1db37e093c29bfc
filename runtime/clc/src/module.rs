//! The outline of a SPIR-V module: enough to walk it, and to see that none of it is missing.

use std::collections::HashSet;

const MAGIC: u32 = 0x0723_0203;
pub(crate) const HEADER_WORDS: usize = 5;

pub(crate) mod op {
    pub const NAME: u16 = 5;
    pub const STRING: u16 = 7;
    pub const LINE: u16 = 8;
    pub const EXT_INST_IMPORT: u16 = 11;
    pub const EXT_INST: u16 = 12;
    pub const MEMORY_MODEL: u16 = 14;
    pub const ENTRY_POINT: u16 = 15;
    pub const FUNCTION: u16 = 54;
    pub const FUNCTION_END: u16 = 56;
    pub const FUNCTION_CALL: u16 = 57;
    pub const DECORATE: u16 = 71;
    pub const LABEL: u16 = 248;
}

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
        match (instruction[0] as u16, &instruction[1..]) {
            (op::MEMORY_MODEL, _) => has_memory_model = true,
            (op::ENTRY_POINT, &[_, id, ..]) | (op::FUNCTION_CALL, &[_, _, id, ..]) => used.push(id),
            (op::FUNCTION, &[_, id, ..]) => in_function = defined.insert(id) || in_function,
            (op::FUNCTION_END, _) => in_function = false,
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
pub(crate) fn instructions(words: &[u32]) -> impl Iterator<Item = &[u32]> {
    let mut rest = &words[HEADER_WORDS..];
    std::iter::from_fn(move || {
        let length = (rest.first()? >> 16) as usize;
        rest.split_off(..length).filter(|_| length > 0)
    })
}

/// The string that these words start with.
pub(crate) fn text(words: &[u32]) -> Vec<u8> {
    let bytes = to_bytes(words).into_iter();
    bytes.take_while(|&byte| byte != 0).collect()
}

pub(crate) fn push_string(words: &mut Vec<u32>, id: u32, text: &[u8]) {
    let padded = [text, &[0; 4]].concat();
    let (chunks, _) = padded.as_chunks();
    words.extend([(chunks.len() as u32 + 2) << 16 | u32::from(op::STRING), id]);
    words.extend(chunks.iter().map(|&chunk| u32::from_le_bytes(chunk)));
}
