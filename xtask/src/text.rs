//! Small pieces of wording: quoting for shells, suggestions, plurals and safe names.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};

/// One word of a POSIX shell command.
///
/// `shlex` would quote every word that has a `=`, such as `-DN=2`. Printed commands would be harder
/// to read, and installed CMake packages rely on such flags staying bare.
pub fn quote(word: &str) -> Cow<'_, str> {
    let plain = |c: char| c.is_ascii_alphanumeric() || "+,-./:=@_%".contains(c);
    if !word.is_empty() && word.chars().all(plain) {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r"'\''")).into()
}

/// One word of a Windows command line, in which backslashes are special only before a quote.
pub fn quote_for_windows(word: &str) -> Cow<'_, str> {
    let plain = |c: char| c.is_alphanumeric() || "+-./:=_\\".contains(c);
    if !word.is_empty() && word.chars().all(plain) {
        return word.into();
    }
    let double_last = |part: &str| format!("{part}{}", &part[part.trim_end_matches('\\').len()..]);
    format!("\"{}\"", word.split('"').map(double_last).collect::<Vec<_>>().join("\\\"")).into()
}

/// As it would be typed on this system.
pub fn command_line<S: AsRef<str>>(words: &[S]) -> String {
    let quote = if cfg!(windows) { quote_for_windows } else { quote };
    let quoted: Vec<_> = words.iter().map(|word| quote(word.as_ref())).collect();
    quoted.join(" ")
}

/// With a byte-order mark. Windows' tools would read UTF-8 as the local code page.
pub fn utf16(text: &str) -> Vec<u8> {
    [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}

/// The known word that `typed` is most likely a slip for.
pub fn closest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let fold = |word: &str| word.to_lowercase().replace('_', "-");
    let typed = fold(typed);
    let length = typed.chars().count();
    let allowed = if length < 3 { 0 } else { (length / 3).min(3) };
    known
        .into_iter()
        .map(|word| (strsim::osa_distance(&typed, &fold(word)), word))
        .filter(|(distance, _)| *distance <= allowed)
        .min()
        .map(|(_, word)| word)
}

pub fn suggest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    closest(typed, known).map(|word| format!("did you mean `{word}`?"))
}

/// A suggestion or, failing that, all the choices.
pub fn suggest_or_list(typed: &str, known: &[&str]) -> String {
    suggest(typed, known.iter().copied())
        .unwrap_or_else(|| format!("the choices are {}", known.join(", ")))
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn launches(number: u64) -> String {
    format!("{number} launch{}", if number == 1 { "" } else { "es" })
}

/// The end of a program's output, to follow a message: each line is indented on a line of its own.
pub fn last_lines(output: &str, most: usize) -> String {
    let lines = Vec::from_iter(output.lines().filter(|line| !line.trim().is_empty()));
    lines[lines.len().saturating_sub(most)..].iter().map(|line| format!("\n    | {line}")).collect()
}

/// Such as `1,048,576`.
pub fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// A stand-in for a character that would act on a terminal or reorder a line. A tab stays.
pub fn visible(character: char) -> char {
    let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let acts = character.is_control() && character != '\t';
    if reorders || acts { char::REPLACEMENT_CHARACTER } else { character }
}

/// For caches only: the value may change with the Rust release.
pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

pub fn c_identifier(name: &str) -> String {
    let body = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let guard = if body.starts_with(|c: char| c.is_ascii_digit()) { "_" } else { "" };
    format!("{guard}{body}")
}

/// A short file name for any text, different for different texts.
pub fn file_name_for(name: &str) -> String {
    let keep = |c: char| {
        if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' }
    };
    let plain: String = name.chars().take(60).map(keep).collect();
    if plain == name { plain } else { format!("{plain}-{:08x}", hash(name) as u32) }
}

/// The bytes as they stand between the quotes of a C string.
pub fn c_escape(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        b'"' | b'\\' | b'?' => format!("\\{}", byte as char),
        b'\n' => "\\n".into(),
        b' '..=b'~' => (byte as char).into(),
        _ => format!("\\{byte:03o}"),
    };
    bytes.iter().map(escape).collect()
}

/// Builds a `Vec<String>` from anything that can be displayed.
macro_rules! words {
    ($($word:expr),* $(,)?) => { vec![$($word.to_string()),*] };
}
pub(crate) use words;

#[cfg(test)]
mod tests {
    #[test]
    fn windows_quoting_doubles_only_the_backslashes_before_a_quote() {
        for (word, quoted) in [
            (r"C:\a\b.exe", r"C:\a\b.exe"),
            (r"C:\a b\", r#""C:\a b\\""#),
            (r#"a\"b"#, r#""a\\\"b""#),
            ("a&b", r#""a&b""#),
            ("", r#""""#),
        ] {
            assert_eq!(super::quote_for_windows(word), quoted);
        }
    }
}
