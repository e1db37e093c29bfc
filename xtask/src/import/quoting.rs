//! The words that a custom command really gets. CMake's trace shows a quoted `"a;b"` just as it shows
//! a list, and it does not show what the shell then makes of a word.

use super::trace::Call;
use crate::files;
use camino::Utf8Path;

/// The length of a bracket argument or comment, such as `[=[…]=]`, at the start of `text`.
fn bracket_length(text: &str) -> Option<usize> {
    let inner = text.strip_prefix('[')?.trim_start_matches('=');
    let end = format!("]{}]", &text[1..text.len() - inner.len()]);
    Some(text.find(&end).filter(|_| inner.starts_with('['))? + end.len())
}

/// The length of the quoted or unquoted argument at the start of `text`.
fn argument_length(text: &str) -> usize {
    let (mut is_quoted, mut characters) = (false, text.char_indices());
    while let Some((index, character)) = characters.next() {
        match character {
            '\\' => drop(characters.next()),
            '"' => is_quoted = !is_quoted,
            _ if !is_quoted && (character.is_whitespace() || "()#".contains(character)) => {
                return index;
            }
            _ => {}
        }
    }
    text.len()
}

/// Whether each argument of the command at the start of `text` is quoted, by cmake-language(7).
fn quoted_arguments(text: &str) -> Option<Vec<bool>> {
    let (mut rest, mut depth, mut quoted) = (text.split_once('(')?.1, 0, Vec::new());
    loop {
        rest = rest.trim_start();
        let length = match rest.chars().next()? {
            ')' if depth == 0 => return Some(quoted),
            '#' => bracket_length(&rest[1..]).map(|length| length + 1).or(rest.find('\n'))?,
            parenthesis @ ('(' | ')') => {
                depth += if parenthesis == '(' { 1 } else { -1 };
                quoted.push(false);
                1
            }
            first => {
                let bracket = bracket_length(rest);
                quoted.push(first == '"' || bracket.is_some());
                bracket.unwrap_or_else(|| argument_length(rest))
            }
        };
        rest = &rest[length..];
    }
}

/// As `Call::words`, but a quoted argument after `COMMAND` stays one word, whatever is in it.
pub fn words(call: &Call, keywords: &str) -> Vec<String> {
    let has_list = call.args.iter().any(|arg| arg.contains(';'));
    if !has_list || !call.is_own || call.args.iter().any(|arg| arg == "COMMAND_EXPAND_LISTS") {
        return call.words();
    }
    let source = files::read_output(&call.place.file);
    let text: String = source.split_inclusive('\n').skip(call.place.line - 1).collect();
    let quoted = quoted_arguments(&text).filter(|quoted| quoted.len() == call.args.len());
    let (mut words, mut is_command) = (Vec::new(), call.command == "add_custom_target");
    for (position, arg) in call.args.iter().enumerate() {
        if keywords.split(' ').any(|keyword| keyword == arg) {
            is_command = matches!(arg.as_str(), "COMMAND" | "ALL");
        }
        match is_command && quoted.as_ref().is_some_and(|quoted| quoted[position]) {
            true => words.push(arg.clone()),
            false => words.extend(super::trace::split_list(arg)),
        }
    }
    words
}

/// What a shell in `directory` makes of a word that CMake gives it without `VERBATIM`: quotes go,
/// and a pattern becomes the files that it matches.
pub fn through_shell(word: String, directory: &Utf8Path) -> Vec<String> {
    if word.contains(['"', '\'', '\\']) {
        // CMake protects only the spaces.
        let spellings = [word.clone(), word.replace(' ', "\\ ")];
        let mut readings = spellings.iter().filter_map(|spelling| shlex::split(spelling));
        return readings.find(|words| words.len() == 1).unwrap_or(vec![word]);
    }
    let pattern = Utf8Path::new(&glob::Pattern::escape(directory.as_str())).join(&word);
    let matched = word.contains('*').then(|| glob::glob(pattern.as_str()).ok()).flatten();
    let paths = matched.into_iter().flatten().filter_map(|path| files::utf8(path.ok()?).ok());
    let paths: Vec<String> = paths.map(Into::into).collect();
    if paths.is_empty() { vec![word] } else { paths }
}
