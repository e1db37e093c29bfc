//! Turns custom commands into generators and copies.

use super::Import;
use super::commands::{Rule, Trigger};
use super::copies::Copy;
use super::document::{Fields, named, table};
use super::patterns::shorten;
use crate::{files, text};
use camino::{Utf8Path, Utf8PathBuf};
use std::collections::BTreeSet;
use toml::Table;

const SHELL_OPERATORS: [&str; 9] = [">", ">>", "<", "|", "||", "2>", "2>&1", "&>", ";"];
/// More outputs than this in a directory of their own are written as that directory.
const MANY_OUTPUTS: usize = 16;

pub struct Generator {
    pub name: String,
    /// Without commands if it only copied files or grouped other rules.
    pub rule: Rule,
    env: Vec<(String, String)>,
    stdout: Option<Utf8PathBuf>,
    /// Outputs that are directories.
    pub directories: Vec<Utf8PathBuf>,
    /// The files that it copied, which have become `[[copy]]` entries.
    pub copied: Vec<Utf8PathBuf>,
}

/// The arguments of `cmake -E`.
fn tool_arguments(command: &[String]) -> Option<Vec<&str>> {
    let [program, flag, rest @ ..] = command else {
        return None;
    };
    (Utf8Path::new(program).ends_with("cmake") && flag == "-E")
        .then(|| rest.iter().map(String::as_str).collect())
}

/// Takes `cmake -E env` off the front of a command, and returns its variables.
pub fn take_environment(command: &mut Vec<String>) -> Vec<(String, String)> {
    let arguments = tool_arguments(command);
    let Some(["env", rest @ ..]) = arguments.as_deref() else {
        return Vec::new();
    };
    let pairs = rest.iter().map_while(|word| {
        word.split_once('=').filter(|(name, _)| text::c_identifier(name) == *name)
    });
    let pairs: Vec<_> = pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    if rest.get(pairs.len()).is_none_or(|next| next.starts_with('-')) {
        return Vec::new();
    }
    command.drain(..3 + pairs.len());
    pairs
}

impl Import<'_> {
    fn may_generate(&self, path: &Utf8Path) -> bool {
        path.starts_with(&self.cmake.build) || path.starts_with(&self.spelling.base)
    }

    /// The copies that a command makes, if that is all it does.
    fn copies_of(&self, command: &[String], rule: &Rule) -> Option<Vec<Copy>> {
        let words = tool_arguments(command).or_else(|| {
            (command[0] == "cp").then(|| command.iter().map(String::as_str).collect())
        })?;
        let [verb, sources @ .., last] = &words[..] else {
            return None;
        };
        let (destination, mut copies) = (files::join(&rule.directory, last), Vec::new());
        let is_known = |path: &Utf8Path| {
            !path.starts_with(&self.cmake.build) && path.exists()
                || self.built.contains_key(path)
                || rule.inputs.iter().any(|it| it == path)
        };
        for source in sources.iter().map(|source| files::join(&rule.directory, source)) {
            let is_into = sources.len() > 1
                || last.ends_with('/')
                || destination.is_dir()
                || self.built.keys().any(|file| files::parent(file) == destination);
            let to = match *verb {
                _ if !is_known(&source) || !destination.starts_with(&self.cmake.build) => {
                    return None;
                }
                "copy" | "copy_if_different" | "cp" if is_into => {
                    destination.join(source.file_name()?)
                }
                "copy"
                | "copy_if_different"
                | "cp"
                | "create_symlink"
                | "copy_directory"
                | "copy_directory_if_different" => destination.clone(),
                _ => return None,
            };
            copies.extend(Copy::of(&source, &to));
        }
        Some(copies).filter(|_| !sources.is_empty())
    }

    /// Whether cacl does the command's work by itself, or has no use for it.
    fn is_needless(command: &[String], rule: &Rule) -> bool {
        let is_made = |name: &&str| {
            let directory = files::join(&rule.directory, name);
            directory == rule.directory
                || rule.outputs.iter().any(|output| output.starts_with(&directory))
        };
        let is_plain = !command.iter().any(|word| SHELL_OPERATORS.contains(&word.as_str()));
        match tool_arguments(command).as_deref() {
            Some(["make_directory", directories @ ..]) => directories.iter().all(is_made),
            Some(["echo" | "echo_append" | "cmake_echo_color" | "true", ..]) => is_plain,
            _ => command[0] == "echo" && is_plain,
        }
    }

    fn simplify(&self, mut rule: Rule, copies: &mut Vec<Copy>) -> Generator {
        let mut copied = Vec::new();
        for command in std::mem::take(&mut rule.commands).into_iter().filter(|it| !it.is_empty()) {
            match self.copies_of(&command, &rule) {
                Some(found) => {
                    copied.extend(found.iter().map(|copy| copy.to.clone()));
                    copies.extend(found);
                }
                None if Import::is_needless(&command, &rule) => {}
                None => rule.commands.push(command),
            }
        }
        rule.outputs.retain(|output| !copied.iter().any(|copy| copy.starts_with(output)));
        let only_prepares = |command: &Vec<String>| {
            matches!(tool_arguments(command).as_deref(), Some(["make_directory" | "touch", ..]))
        };
        if !copied.is_empty() && rule.commands.iter().all(only_prepares) {
            rule.commands.clear();
        }
        let (mut env, mut stdout) = (Vec::new(), None);
        if let [command] = &mut rule.commands[..] {
            if let Some(["chdir", directory, _, ..]) = tool_arguments(command).as_deref() {
                rule.directory = files::join(&rule.directory, directory);
                command.drain(..4);
            }
            env = take_environment(command);
            if let [words @ .., operator, file] = &command[..]
                && operator == ">"
                && !words.iter().any(|word| SHELL_OPERATORS.contains(&word.as_str()))
            {
                stdout =
                    Some(files::join(&rule.directory, file)).filter(|it| self.may_generate(it));
                command.truncate(command.len() - 2 * usize::from(stdout.is_some()));
            }
        }
        let name = match &rule.trigger {
            Trigger::Outputs => {
                rule.outputs.first().and_then(|it| it.file_name()).unwrap_or("copy").into()
            }
            Trigger::CustomTarget { name, .. } => name.clone(),
            Trigger::Before(target) => format!("before-{target}"),
            Trigger::After(target) => format!("after-{target}"),
        };
        Generator { name, rule, env, stdout, directories: Vec::new(), copied }
    }

    pub(super) fn generators_of(&self, rules: Vec<Rule>, copies: &mut Vec<Copy>) -> Vec<Generator> {
        let named_inputs: BTreeSet<_> = rules
            .iter()
            .filter(|it| !it.commands.is_empty())
            .flat_map(|it| it.inputs.clone())
            .collect();
        let mut generators: Vec<Generator> = Vec::new();
        for rule in rules {
            let mut generator = self.simplify(rule, copies);
            let Generator { name, rule, directories, stdout, copied, .. } = &mut generator;
            if !rule.commands.is_empty() && !rule.outputs.iter().all(|it| self.may_generate(it)) {
                let text = "this command is left out, as it writes outside both the build \
                            directory and the manifest's; run it by hand";
                self.note(&rule.place, text);
                rule.commands.clear();
            }
            // A command may fill a directory that CMake knows of only because it is installed.
            let words =
                rule.commands.iter().flatten().map(|word| {
                    files::join("".into(), word.rsplit('=').next().unwrap_or_default())
                });
            directories.extend(words.filter(|word| self.is_installed_directory(word)));
            let holder = rule.outputs.first().and_then(|first| {
                first
                    .ancestors()
                    .skip(1)
                    .find(|it| rule.outputs.iter().all(|output| output.starts_with(it)))
            });
            let is_own = |holder: &&Utf8Path| {
                let mut directories = self.cmake.model.directories.iter();
                holder.starts_with(&self.cmake.build)
                    && directories.all(|it| !it.paths.build.starts_with(holder))
            };
            if let Some(holder) =
                holder.filter(|_| rule.outputs.len() > MANY_OUTPUTS).filter(is_own)
            {
                *name = holder.file_name().unwrap_or_default().into();
                *directories = vec![holder.into()];
            }
            // What is compiled or read by another command must be named.
            let is_named = |output: &Utf8PathBuf| {
                named_inputs.contains(output) || crate::plan::Language::of(output).is_some()
            };
            copied.extend(rule.outputs.extract_if(.., |it| {
                !is_named(it) && directories.iter().any(|directory| it.starts_with(directory))
            }));
            while generators
                .iter()
                .any(|other| other.name == *name && !other.rule.commands.is_empty())
                || self.is_taken(name) && rule.trigger == Trigger::Outputs
            {
                *name += "-more";
            }
            if !rule.commands.is_empty() && rule.trigger != Trigger::Outputs {
                let has_outputs =
                    !rule.outputs.is_empty() || !directories.is_empty() || stdout.is_some();
                *stdout = stdout
                    .take()
                    .or((!has_outputs).then(|| self.cmake.build.join(format!("{name}.log"))));
                if matches!(rule.trigger, Trigger::CustomTarget { .. }) {
                    self.note(
                        &rule.place,
                        format!("`{name}` now runs only when its command or its inputs change"),
                    );
                }
            }
            generators.push(generator);
        }
        generators
    }

    /// One command as it is. Several, or one with a pipe or a redirection, need a shell, which gets
    /// each path as a parameter so that none needs quoting.
    fn command_words(&self, rule: &Rule) -> Vec<String> {
        let is_operator = |word: &String| SHELL_OPERATORS.contains(&word.as_str());
        if let [command] = &rule.commands[..]
            && !command.iter().any(is_operator)
        {
            return command.iter().map(|word| self.spelling.word(word)).collect();
        }
        let mut parameters = Vec::new();
        let mut spell = |word: &String| match self.spelling.word(word) {
            _ if is_operator(word) => word.clone(),
            spelled if !spelled.contains('{') => text::quote(&spelled).into_owned(),
            spelled => {
                parameters.push(spelled);
                format!("\"${{{}}}\"", parameters.len())
            }
        };
        let lines: Vec<_> = rule
            .commands
            .iter()
            .map(|command| command.iter().map(&mut spell).collect::<Vec<_>>().join(" "))
            .collect();
        [text::words!["sh", "-c", lines.join(" && "), "sh"], parameters].concat()
    }

    /// `depends` are the entries that it waits for.
    pub(super) fn generator_entry(&self, generator: &Generator, depends: Vec<String>) -> Table {
        let Generator { name, rule, env, stdout, directories, .. } = generator;
        let (mut entry, spelling) = (named(&super::spelling::literal(name)), &self.spelling);
        if rule.commands.iter().any(|command| Utf8Path::new(&command[0]).ends_with("cmake")) {
            self.note(&rule.place, format!("the generator `{name}` still runs CMake"));
        }
        entry.set("command", self.command_words(rule));
        entry.set_some(
            "env",
            (!env.is_empty())
                .then(|| table(env.iter().map(|(name, value)| (name, spelling.text(value))))),
        );
        entry.set("working-dir", spelling.path(&rule.directory));
        // A source that the command names is watched anyway.
        let is_word = |input: &&Utf8PathBuf| {
            input.exists()
                && rule
                    .commands
                    .iter()
                    .flatten()
                    .any(|word| files::join("".into(), word) == **input)
        };
        let inputs: Vec<_> = rule
            .inputs
            .iter()
            .filter(|it| !is_word(it) && !it.starts_with(self.cmake.cached("CMAKE_ROOT")))
            .cloned()
            .collect();
        // An extra input does no harm, so patterns need no exceptions.
        let inputs = shorten(&inputs, spelling, &self.cmake.build);
        entry.set_list("inputs", inputs.into_iter().filter(|item| !item.starts_with('!')));
        let outputs = rule
            .outputs
            .iter()
            .filter(|it| stdout.as_ref() != Some(it))
            .map(|it| spelling.output(it));
        entry.set_list(
            "outputs",
            outputs.chain(directories.iter().map(|it| spelling.path(it) + "/")),
        );
        entry.set_some("stdout", stdout.as_ref().map(|it| spelling.output(it)));
        let depfile = rule.depfile.as_ref().filter(|it| it.starts_with(&self.cmake.build));
        entry.set_some("depfile", depfile.map(|it| spelling.output(it)));
        entry.set_list("depends", depends);
        entry
    }
}
