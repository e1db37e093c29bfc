//! Evaluates the generator expressions that the File API does not: those in custom commands and in
//! lists of libraries. cmake-generator-expressions(7) defines them.

use super::Import;
use super::trace::split_list;
use crate::files;
use crate::manifest::is_true;

/// Splits the text after `$<` at its closing `>`, and the inside at its `:` and its commas.
fn parts(text: &str) -> Option<(Vec<&str>, &str)> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0);
    for (index, character) in text.char_indices() {
        match character {
            '<' if text[..index].ends_with('$') => depth += 1,
            '>' if depth > 0 => depth -= 1,
            '>' => return Some(([parts, vec![&text[start..index]]].concat(), &text[index + 1..])),
            ':' | ',' if depth == 0 && (character == ':') == parts.is_empty() => {
                parts.push(&text[start..index]);
                start = index + 1;
            }
            _ => {}
        }
    }
    None
}

impl Import<'_> {
    /// The error is an expression that cannot be evaluated here.
    pub(super) fn evaluate(&self, text: &str) -> Result<String, String> {
        let (mut value, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once("$<") {
            let (parts, tail) = parts(after).ok_or_else(|| format!("$<{after}"))?;
            value += before;
            value += &self.apply(&self.evaluate(parts[0])?, &parts[1..])?;
            rest = tail;
        }
        Ok(value + rest)
    }

    pub(super) fn evaluate_all(&self, words: &[String]) -> Result<Vec<String>, String> {
        let evaluate = |word: &String| match word.contains("$<") {
            true => self.evaluate(word).map(|list| split_list(&list)),
            false => Ok(vec![word.clone()]),
        };
        Ok(words.iter().map(evaluate).collect::<Result<Vec<_>, _>>()?.concat())
    }

    fn apply(&self, name: &str, written: &[&str]) -> Result<String, String> {
        if matches!(name, "0" | "INSTALL_INTERFACE") {
            return Ok(String::new());
        }
        let args = written.iter().map(|arg| self.evaluate(arg)).collect::<Result<Vec<_>, _>>()?;
        let (whole, trace) = (args.join(","), &self.cmake.trace);
        let unknown = || format!("$<{name}:{whole}>");
        let truth = |holds: bool| u8::from(holds).to_string();
        let one_of = |value: &str| match args.is_empty() {
            true => value.to_owned(),
            false => truth(args.iter().any(|arg| arg.eq_ignore_ascii_case(value))),
        };
        let file = || self.artifact(&whole).ok_or_else(unknown);
        Ok(match (name, &args[..]) {
            (
                "1"
                | "BUILD_INTERFACE"
                | "BUILD_LOCAL_INTERFACE"
                | "LINK_ONLY"
                | "SHELL_PATH"
                | "TARGET_NAME",
                _,
            ) => whole,
            ("LINK_LIBRARY" | "LINK_GROUP", [_, libraries @ ..]) => libraries.join(";"),
            ("BOOL", _) => truth(is_true(&whole)),
            ("NOT", _) => truth(whole == "0"),
            ("AND", _) => truth(args.iter().all(|arg| arg == "1")),
            ("OR", _) => truth(args.iter().any(|arg| arg == "1")),
            ("IF", [condition, yes, no]) => if condition == "1" { yes } else { no }.clone(),
            ("STREQUAL" | "EQUAL", [left, right]) => truth(left == right),
            ("CONFIG" | "CONFIGURATION", _) => one_of(&self.cmake.model.build_type),
            ("PLATFORM_ID", _) => one_of(trace.variable("CMAKE_SYSTEM_NAME")),
            ("C_COMPILER_ID" | "CXX_COMPILER_ID", _) => {
                one_of(trace.variable(&format!("CMAKE_{name}")))
            }
            ("TARGET_EXISTS", _) => {
                truth(!trace.property(self.real_name(&whole), "TYPE").is_empty())
            }
            ("TARGET_NAME_IF_EXISTS", _) => whole,
            ("TARGET_FILE" | "TARGET_LINKER_FILE" | "TARGET_SONAME_FILE", _) => file()?.to_string(),
            ("TARGET_FILE_DIR" | "TARGET_LINKER_FILE_DIR", _) => files::parent(file()?).to_string(),
            ("TARGET_FILE_NAME", _) => file()?.file_name().unwrap_or_default().into(),
            ("TARGET_PROPERTY", [target, key]) if !trace.property(target, key).is_empty() => {
                self.evaluate(trace.property(target, key))?
            }
            ("LOWER_CASE", _) => whole.to_lowercase(),
            ("UPPER_CASE", _) => whole.to_uppercase(),
            ("JOIN", [list, glue]) => split_list(list).join(glue),
            ("COMMA", _) => ",".into(),
            ("SEMICOLON", _) => r"\;".into(),
            ("ANGLE-R", _) => ">".into(),
            _ => return Err(unknown()),
        })
    }
}
