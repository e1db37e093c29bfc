//! `[[probe]]`: a question for the compiler, whose answer becomes an option.

use super::reader::{Table, Value};
use super::{Dependency, Name, options, target};
use crate::error::Result;
use crate::resolve::Probe;

const LANGUAGES: [(&str, bool); 2] = [("c", false), ("c++", true)];
const EMPTY_MAIN: &str = "int main(void) { return 0; }\n";

/// Whether a `language` key says C++.
pub fn is_cxx(value: Value<'_>) -> Result<bool> {
    value.choice(&LANGUAGES)
}

/// A program that links only if the headers declare `symbol` and a library defines it. Without
/// headers it is declared here as a function.
fn use_of(symbol: &str, is_declared: bool, is_cxx: bool) -> String {
    if !is_declared {
        let linkage = if is_cxx { "extern \"C\" " } else { "" };
        return format!("{linkage}char {symbol}(void);\nint main(void) {{ return {symbol}(); }}\n");
    }
    format!(
        "int main(int count, char **words) {{\n(void)words;\n#ifndef {symbol}\n\
         return ((int *)(&{symbol}))[count];\n#else\nreturn count;\n#endif\n}}\n"
    )
}

pub fn read(table: &Table<'_>, dependencies: &[Dependency]) -> Result<(Name, Probe)> {
    let name = table.required("name")?.name()?;
    options::check_name(&name)?;
    let headers = table.list("header", Value::text)?;
    let symbol = table.optional("symbol", Value::text)?;
    let flag = table.list("flag", Value::text)?;
    let compiles = table.optional("compiles", Value::text)?;
    let links = table.optional("links", Value::text)?;
    let is_cxx = table.optional("language", is_cxx)?.unwrap_or(false);

    let literal = |value: Value<'_>, template: super::Template| {
        let text = template.literal().map(str::to_owned);
        text.ok_or_else(|| value.at().error("a probe runs before anything is built"))
    };
    let mut flags = table.list("flags", Value::text)?;
    let defines = table.list("defines", |value| literal(value, target::define(value)?))?;
    flags.extend(defines.iter().map(|define| format!("-D{define}")));
    let includes = table.list("includes", |value| literal(value, value.path()?))?;
    flags.extend(includes.iter().map(|directory| format!("-I{directory}")));
    let toolchain = table.scope.variables.toolchain;
    let mut libraries = Vec::new();
    for library in table.list("libraries", Value::name)? {
        let module = super::dependency::flags_of(&library, dependencies, &toolchain.platform)?;
        flags.extend(module.compile);
        flags.extend(if is_cxx { module.cxx_flags } else { module.c_flags });
        libraries.extend(module.link);
    }
    let system = table.list("system-libraries", Value::text)?;
    libraries.extend(system.iter().map(|name| toolchain.platform.system_library(name)));
    table.finish()?;

    let includes: String = headers.iter().map(|header| format!("#include <{header}>\n")).collect();
    let (body, is_linked) = match (symbol, compiles, links) {
        (Some(symbol), None, None) => (use_of(&symbol, !headers.is_empty(), is_cxx), true),
        (None, Some(snippet), None) => (snippet + "\n", false),
        (None, None, Some(program)) => (program + "\n", true),
        // Some flags need a library, such as a sanitizer's, or are meant for the linker.
        (None, None, None) if !flag.is_empty() => (EMPTY_MAIN.into(), true),
        (None, None, None) if !headers.is_empty() => (EMPTY_MAIN.into(), false),
        _ => {
            return Err(name.at.error(
                "a probe needs `header`, `flag`, or exactly one of `symbol`, `compiles` and `links`",
            ));
        }
    };
    let link = is_linked.then_some(libraries);
    Ok((name, Probe { source: includes + &body, is_cxx, flags, tested_flags: flag, link }))
}
