//! CMake's regular expressions, in the syntax of the manifest's.

/// In CMake's, `.` matches a newline, `^` and `$` match only at the
/// ends, and braces and escaped letters are plain text.
pub fn translate(pattern: &str) -> String {
    let (mut translated, mut characters, mut needs_flags) = (String::new(), pattern.chars(), false);
    while let Some(character) = characters.next() {
        match character {
            '\\' => {
                translated += &characters
                    .next()
                    .map(|it| regex_syntax::escape(&it.to_string()))
                    .unwrap_or_default()
            }
            '{' | '}' => translated.extend(['\\', character]),
            '[' => {
                // A `]` that comes first is a member of the class, and a backslash always is.
                let rest = characters.as_str();
                let start = usize::from(rest.starts_with('^'));
                let end = rest
                    .char_indices()
                    .skip(start + 1)
                    .find(|(_, it)| *it == ']')
                    .map_or(rest.len(), |(at, _)| at);
                let members = rest[..end]
                    .chars()
                    .flat_map(|it| r"\[]&~".contains(it).then_some('\\').into_iter().chain([it]));
                translated.extend(['['].into_iter().chain(members).chain([']']));
                characters = rest.get(end + 1..).unwrap_or_default().chars();
            }
            _ => {
                needs_flags |= ".^$".contains(character);
                translated.push(character);
            }
        }
    }
    if needs_flags { format!("(?s-m){translated}") } else { translated }
}
