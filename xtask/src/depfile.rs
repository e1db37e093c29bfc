//! Reads the dependency files (`.d`) that compilers write, which are rules in make's syntax.

use camino::Utf8PathBuf;

/// Whether the text after a newline is no part of the rule before it. Compilers do not escape a
/// newline in a file's name, so only what follows tells: nothing, or the empty rules of `-MP`.
fn ends_rule(rest: &str) -> bool {
    let next = rest.lines().map(str::trim_end).find(|line| !line.is_empty());
    next.is_none_or(|line| line.ends_with(':') || line.starts_with("# env-dep:"))
}

/// The prerequisites of the first rule in a makefile that gcc, clang or Cargo wrote.
pub fn prerequisites(rule: &str) -> Vec<Utf8PathBuf> {
    let mut rest = rule.split_once(": ").map_or("", |(_, rest)| rest);
    let (mut paths, mut path) = (Vec::new(), String::new());
    loop {
        let (plain, special) =
            rest.split_at(rest.find(['\\', '$', ' ', '\t', '\r', '\n']).unwrap_or(rest.len()));
        path += plain;
        let after = special.trim_start_matches('\\');
        let backslashes = &special[..special.len() - after.len()];
        let Some(next) = after.chars().next() else {
            path += backslashes;
            break;
        };
        rest = &after[next.len_utf8()..];
        let mut finish = |path: &mut String| paths.push(std::mem::take(path));
        match (backslashes.len(), next) {
            // Backslashes are doubled before a blank, and one more makes it part of the name.
            (count, ' ' | '\t') => {
                path += &backslashes[..count / 2];
                if count % 2 == 1 { path.push(next) } else { finish(&mut path) }
            }
            (1, '\r' | '\n') if path.is_empty() => rest = rest.strip_prefix('\n').unwrap_or(rest),
            (1.., '#' | ':') => path.extend(backslashes[1..].chars().chain([next])),
            (_, '\r' | '\n') if ends_rule(rest) => {
                path += backslashes;
                break;
            }
            _ => {
                path.extend(backslashes.chars().chain([next]));
                rest = rest.strip_prefix('$').filter(|_| next == '$').unwrap_or(rest);
            }
        }
    }
    paths.into_iter().chain([path]).filter(|path| !path.is_empty()).map(Into::into).collect()
}
