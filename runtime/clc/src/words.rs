//! Splits an option string into words, the way drivers do.
//!
//! `shlex` would split as a shell does, which breaks options that applications pass today: it drops
//! the backslashes of `-I C:\dir` and the quotes of `-DC='a'`.

/// Double quotes group, and a backslash protects a quote or a space. Other backslashes stay, for
/// Windows paths. Single quotes group only an include path: in `-DC='a'` they make a character.
pub fn split(text: &str) -> Result<Vec<String>, String> {
    let mut words: Vec<String> = Vec::new();
    let mut word: Option<String> = None;
    let mut quote = None;
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let escaped = chars.next_if(|&next| c == '\\' && matches!(next, '"' | ' '));
        let starts_path = || word.as_ref().or(words.last()).is_some_and(|w| w == "-I");
        if let Some(escaped) = escaped {
            word.get_or_insert_default().push(escaped);
        } else if quote == Some(c) {
            quote = None;
        } else if quote.is_none() && (c == '"' || c == '\'' && starts_path()) {
            quote = Some(c);
            word.get_or_insert_default();
        } else if quote.is_none() && c.is_whitespace() {
            words.extend(word.take());
        } else {
            word.get_or_insert_default().push(c);
        }
    }
    words.extend(word);
    match quote {
        Some(quote) => Err(format!("a {quote} in the options is never closed")),
        None => Ok(words),
    }
}
