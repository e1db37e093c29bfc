//! How each test framework is asked to list its cases, and to run some of them.

use crate::manifest::Framework;
use crate::text::words;

const CATCH2_V2_LISTING: &[&str] = &["--list-test-names-only"];

/// Flags to try in turn. Each major version of Catch2 refuses the other's.
pub fn listings(framework: Framework) -> &'static [&'static [&'static str]] {
    match framework {
        Framework::Gtest => &[&["--gtest_list_tests"]],
        Framework::Catch2 => &[CATCH2_V2_LISTING, &["--list-tests", "--verbosity", "quiet"]],
        Framework::Doctest => &[&["--list-test-cases", "--no-colors"]],
        Framework::Libtest => &[&["--list"]],
    }
}

/// Catch2 v2 exits with the number of cases: modulo 256, or at most 255, by release.
pub fn is_listing_status(flags: &[&str], status: i32, cases: usize) -> bool {
    let counts = [cases % 256, cases.min(255)];
    status == 0 || flags == CATCH2_V2_LISTING && counts.contains(&(status as usize))
}

/// Catch2 v3 exits with 4 when it skipped all that it was to run.
pub fn is_skip_status(framework: Framework, status: i32) -> bool {
    status == 0 || framework == Framework::Catch2 && status == 4
}

/// Programs print other things too, such as the device that they chose.
pub fn parse_listing(framework: Framework, lines: Vec<String>) -> Vec<String> {
    let lines = lines.iter().map(String::as_str);
    match framework {
        Framework::Gtest => gtest_names(lines),
        Framework::Catch2 if lines.clone().any(|line| line.starts_with("Error(s) in input")) => {
            Vec::new()
        }
        Framework::Catch2 => {
            let unquoted = |line: &str| match line.starts_with("\"#") {
                true => line[1..].trim_end_matches('"').into(),
                false => line.into(),
            };
            lines.filter(|line| !line.is_empty()).map(unquoted).collect()
        }
        Framework::Doctest => {
            let is_name = |line: &&str| !line.starts_with("==========");
            lines.skip_while(is_name).skip(1).take_while(is_name).map(Into::into).collect()
        }
        Framework::Libtest => {
            lines.filter_map(|line| line.strip_suffix(": test")).map(Into::into).collect()
        }
    }
}

/// A suite's line ends in a dot, its cases are indented, and either may have a comment.
fn gtest_names<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<String> {
    let (mut names, mut suite) = (Vec::new(), None);
    for line in lines.filter_map(|line| line.split("  # ").next()) {
        match (line.strip_prefix("  "), suite) {
            (Some(case), Some(suite)) if !case.starts_with(' ') => {
                names.push(format!("{suite}{case}"))
            }
            _ => suite = Some(line).filter(|line| line.ends_with('.') && !line.contains(' ')),
        }
    }
    names
}

/// GoogleTest lists the cases that it will not run.
pub fn is_disabled(framework: Framework, name: &str, command: &[String]) -> bool {
    framework == Framework::Gtest
        && name.split(['.', '/']).any(|part| part.starts_with("DISABLED_"))
        && !command.iter().any(|word| word.starts_with("--gtest_also_run_disabled_tests"))
}

/// The flags that run these cases, and make the program say where each one ends.
pub fn selection(framework: Framework, names: &[&str]) -> Vec<String> {
    let escaped = |special: &str| {
        let escape = |c: char| special.contains(c).then_some('\\').into_iter().chain([c]);
        Vec::from_iter(names.iter().map(|name| String::from_iter(name.chars().flat_map(escape))))
            .join(",")
    };
    match framework {
        Framework::Gtest => words![format!("--gtest_filter={}", names.join(":"))],
        Framework::Catch2 => {
            let list = escaped("\\,[]\"~");
            // Otherwise it would be taken for a flag.
            let guard = if list.starts_with(['-', '/']) { "\\" } else { "" };
            words!["--durations", "yes", format!("{guard}{list}")]
        }
        Framework::Doctest => {
            words![
                "--duration=true",
                "--case-sensitive=true",
                format!("--test-case={}", escaped("\\,"))
            ]
        }
        // With one thread, each case's output comes between its name and its result.
        Framework::Libtest => {
            let flags = ["--test-threads=1", "--nocapture", "--exact"];
            flags.iter().chain(names).map(ToString::to_string).collect()
        }
    }
}
