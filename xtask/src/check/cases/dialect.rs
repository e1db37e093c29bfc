//! How each test framework is asked to list its cases, and to run some of them.

use crate::manifest::Framework;

const CATCH2_V2_LISTING: &[&str] = &["--list-test-names-only", "--verbosity high", "--order decl"];

/// These would make GoogleTest skip cases, or hide their results.
pub const INTERFERING_VARIABLES: [&str; 3] =
    ["GTEST_BRIEF", "GTEST_TOTAL_SHARDS", "GTEST_SHARD_INDEX"];

/// Flags to try in turn. Each major version of Catch2 refuses the other's.
pub fn listings(framework: Framework) -> &'static [&'static [&'static str]] {
    match framework {
        Framework::Gtest => &[&["--gtest_list_tests"]],
        Framework::Catch2 => {
            &[CATCH2_V2_LISTING, &["--list-tests", "--reporter xml", "--order decl"]]
        }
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
        Framework::Catch2 => lines.filter_map(catch2_name).collect(),
        Framework::Doctest => {
            let is_name = |line: &&str| !line.starts_with("==========");
            lines.skip_while(is_name).skip(1).take_while(is_name).map(Into::into).collect()
        }
        Framework::Libtest => {
            lines.filter_map(|line| line.strip_suffix(": test")).map(Into::into).collect()
        }
    }
}

/// Version 2 prints `NAME<tab>@FILE:LINE`, with quotes if the name starts with `#`. Version 3 prints XML.
fn catch2_name(line: &str) -> Option<String> {
    if let Some((name, _)) = line.rsplit_once("\t@") {
        let quoted = name
            .strip_prefix('"')
            .filter(|it| it.starts_with('#'))
            .and_then(|it| it.strip_suffix('"'));
        return Some(quoted.unwrap_or(name).into());
    }
    let name = line.trim_start().strip_prefix("<Name>")?.strip_suffix("</Name>")?;
    Some(name.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&"))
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

/// Whether a name, taken as a filter, may select another case. Catch2 and doctest have no way to
/// escape a wildcard, and Catch2 ignores case.
pub fn also_selects(framework: Framework, name: &str, other: &str) -> bool {
    match framework {
        Framework::Gtest | Framework::Libtest => false,
        _ if !name.contains('*') && !name.contains('?') => name.eq_ignore_ascii_case(other),
        _ => name.to_lowercase().split(['*', '?']).all(|part| other.to_lowercase().contains(part)),
    }
}

/// Whether the user's own flags make the program report its cases in a way that cacl does not read.
pub fn has_own_format(framework: Framework, program: &[String]) -> bool {
    let flags: &[&str] = match framework {
        Framework::Gtest => &[],
        Framework::Catch2 => &["-r", "--reporter", "-o", "--out", "-d", "--durations"],
        Framework::Doctest => &["-r", "--reporters", "-o", "--out", "-q", "--quiet"],
        Framework::Libtest => &["--format", "-q", "--quiet", "--test-threads"],
    };
    program.iter().skip(1).any(|word| flags.contains(&word.split('=').next().unwrap_or(word)))
}

/// Adds flags, each perhaps with a value after a space. Catch2 and libtest refuse a flag that is
/// given twice, so the user's own stays in its place.
pub fn with_flags(program: &[String], flags: &[&str]) -> Vec<String> {
    let is_given = |flag: &str| {
        let name = flag.split(' ').next().unwrap_or(flag);
        let alias = match name {
            "--durations" => "-d",
            "--verbosity" => "-v",
            "--nocapture" => "--no-capture",
            _ => name,
        };
        program.iter().any(|word| [name, alias].contains(&word.split('=').next().unwrap_or(word)))
    };
    let added = flags.iter().filter(|flag| !is_given(flag)).flat_map(|flag| flag.split(' '));
    program.iter().cloned().chain(added.map(Into::into)).collect()
}

/// The command that runs these cases in the order of the listing, and says where each one ends.
pub fn command(framework: Framework, program: &[String], names: &[&str]) -> Vec<String> {
    let escaped = |special: &str| {
        let escape = |c: char| special.contains(c).then_some('\\').into_iter().chain([c]);
        let names = names.iter().map(|name| String::from_iter(name.chars().flat_map(escape)));
        Vec::from_iter(names).join(",")
    };
    let (flags, filter): (&[&str], Vec<String>) = match framework {
        Framework::Gtest => {
            // Old releases refuse this flag, so it is only used to undo the user's.
            let is_brief = program.iter().any(|word| word.starts_with("--gtest_brief"));
            (
                if is_brief { &["--gtest_brief=0"] } else { &[] },
                vec![format!("--gtest_filter={}", names.join(":"))],
            )
        }
        Framework::Catch2 => {
            let list = escaped("\\,[]\"~");
            // Otherwise it would be taken for a flag.
            let guard = if list.starts_with(['-', '/']) { "\\" } else { "" };
            (&["--durations yes", "--order decl"], vec![format!("{guard}{list}")])
        }
        Framework::Doctest => (
            &["--duration=true", "--case-sensitive=true"],
            vec![format!("--test-case={}", escaped("\\,"))],
        ),
        // With one thread, each case's output comes between its name and its result.
        Framework::Libtest => (
            &["--test-threads 1", "--nocapture", "--exact"],
            names.iter().map(ToString::to_string).collect(),
        ),
    };
    [with_flags(program, flags), filter].concat()
}

/// libtest's threads would mix the output of the cases in one process.
pub fn can_share(framework: Framework, program: &[String]) -> bool {
    framework != Framework::Libtest
        || !program.iter().any(|word| word.starts_with("--test-threads"))
}
