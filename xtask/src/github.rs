//! Annotations for GitHub Actions, which shows them on the lines that they name.

use camino::Utf8Path;
use std::env;

fn is_running() -> bool {
    env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// `level` is `error` or `warning`. Does nothing outside GitHub Actions.
pub fn annotate(level: &str, place: Option<(&Utf8Path, usize)>, title: &str, message: &str) {
    if !is_running() {
        return;
    }
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let workspace = env::var_os("GITHUB_WORKSPACE")
        .map_or_else(|| env::current_dir().unwrap_or_default(), Into::into);
    let place = place.map_or(String::new(), |(file, line)| {
        let file = file.strip_prefix(workspace).unwrap_or(file);
        format!("file={},line={line},", property(file.as_str()))
    });
    println!("::{level} {place}title={}::{}", property(title), data(message));
}

/// Annotates each `FILE:LINE:[COLUMN:] error: …` in a tool's output, and says if there was one.
pub fn annotate_diagnostics(title: &str, output: &str) -> bool {
    let diagnostic = |text: &str| {
        let (place, message) =
            text.split_once(": error: ").or(text.split_once(": fatal error: "))?;
        let (front, last) = place.rsplit_once(':')?;
        let with_column = front.rsplit_once(':').filter(|(_, line)| line.parse::<usize>().is_ok());
        let (file, line) = with_column.unwrap_or((front, last));
        annotate("error", Some((file.into(), line.parse().ok()?)), title, message);
        Some(())
    };
    output.lines().filter_map(diagnostic).count() > 0
}
