//! Typed reading of TOML tables. There is no list of valid keys: a table remembers which keys the
//! code asked for, and `finish` refuses any other.

use super::each::Each;
use super::{Location, Name, Source, Template, Variables, condition};
use crate::error::{Error, Result};
use crate::text;
use std::{cell::RefCell, ops::Range, sync::Arc};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

/// The context in which all the values of one file are read.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub source: &'a Arc<Source>,
    pub variables: &'a Variables<'a>,
    /// False inside an entry that `when` switched off, whose files need not exist.
    pub active: bool,
    pub each: Option<&'a Each>,
}

impl Scope<'_> {
    pub fn locate(&self, span: Range<usize>) -> Location {
        Location { source: self.source.clone(), span }
    }
}

pub struct Table<'a> {
    entries: &'a DeTable<'a>,
    span: Range<usize>,
    pub scope: Scope<'a>,
    asked: RefCell<Vec<&'static str>>,
}

#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub raw: &'a Spanned<DeValue<'a>>,
    pub scope: Scope<'a>,
}

impl<'a> Table<'a> {
    pub fn new(entries: &'a DeTable<'a>, span: Range<usize>, scope: Scope<'a>) -> Self {
        Table { entries, span, scope, asked: RefCell::new(Vec::with_capacity(48)) }
    }

    pub fn at(&self) -> Location {
        self.scope.locate(self.span.clone())
    }

    pub fn get(&self, key: &'static str) -> Option<Value<'a>> {
        self.asked.borrow_mut().push(key);
        // Tables are small and most keys absent, so a scan beats hashing.
        let (_, raw) = self.entries.iter().find(|(name, _)| name.get_ref() == key)?;
        Some(Value { raw, scope: self.scope })
    }

    pub fn optional<T>(
        &self,
        key: &'static str,
        read: impl FnOnce(Value<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key).map_or(Ok(None), Value::chosen)?.map(read).transpose()
    }

    /// Overwrites `slot` if the key is there.
    pub fn update<T, U: Into<T>>(
        &self,
        key: &'static str,
        slot: &mut T,
        read: impl FnOnce(Value<'a>) -> Result<U>,
    ) -> Result {
        if let Some(value) = self.optional(key, read)? {
            *slot = value.into();
        }
        Ok(())
    }

    pub fn required(&self, key: &'static str) -> Result<Value<'a>> {
        if let Some(value) = self.get(key) {
            let error = || value.at().error(format_args!("`{key}` needs both `then` and `else`"));
            return value.chosen()?.ok_or_else(error);
        }
        let mut names = self.entries.keys();
        Err(match names.find(|name| text::closest(name.get_ref(), [key]).is_some()) {
            Some(slip) => self.unknown_key(slip),
            None => self.at().error(format_args!("the key `{key}` is missing")),
        })
    }

    pub fn list<T>(
        &self,
        key: &'static str,
        read: impl FnMut(Value<'a>) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.get(key).map_or(Ok(Vec::new()), |list| list.items()?.into_iter().map(read).collect())
    }

    /// The keys and values of a table whose keys the user chooses, such as `env`.
    pub fn pairs(&self) -> impl Iterator<Item = (Name, Value<'a>)> + use<'a> {
        let scope = self.scope;
        self.entries.iter().map(move |(key, raw)| {
            let name = Name { text: key.get_ref().to_string(), at: scope.locate(key.span()) };
            (name, Value { raw, scope })
        })
    }

    /// Evaluates `when`, and makes the rest of the table inactive if it is false.
    pub fn apply_when(&mut self) -> Result<bool> {
        self.scope.active &= self.optional("when", Value::condition)?.unwrap_or(true);
        Ok(self.scope.active)
    }

    /// Refuses the keys that nothing asked for.
    pub fn finish(&self) -> Result {
        let asked = self.asked.borrow();
        let unknown = self.entries.keys().find(|key| !asked.contains(&key.get_ref().as_ref()));
        unknown.map_or(Ok(()), |key| Err(self.unknown_key(key)))
    }

    fn unknown_key(&self, key: &Spanned<toml::de::DeString<'_>>) -> Error {
        let error =
            self.scope.locate(key.span()).error(format_args!("unknown key `{}`", key.get_ref()));
        let mut seen = std::collections::HashSet::new();
        let mut known = self.asked.borrow().clone();
        known.retain(|key| seen.insert(*key));
        error.help(text::suggest_or_list(key.get_ref(), &known))
    }
}

impl<'a> Value<'a> {
    pub fn at(self) -> Location {
        self.scope.locate(self.raw.span())
    }

    fn expected(self, what: &str) -> Error {
        self.at()
            .error(format_args!("expected {what}, found this {}", self.raw.get_ref().type_str()))
    }

    pub fn string(self) -> Result<&'a str> {
        let text = self.raw.get_ref().as_str().ok_or_else(|| self.expected("a string"))?;
        if text.contains('\0') {
            return Err(self.at().error("a string cannot hold a NUL character"));
        }
        Ok(text)
    }

    /// A string, or a number or Boolean as it was typed.
    pub fn scalar(self) -> Result<&'a str> {
        match self.raw.get_ref() {
            DeValue::Integer(_) | DeValue::Float(_) | DeValue::Boolean(_) => {
                Ok(&self.scope.source.text[self.raw.span()])
            }
            _ => self.string(),
        }
    }

    pub fn boolean(self) -> Result<bool> {
        self.raw.get_ref().as_bool().ok_or_else(|| self.expected("true or false"))
    }

    pub fn integer<T: TryFrom<i128>>(self) -> Result<T> {
        let digits =
            self.raw.get_ref().as_integer().ok_or_else(|| self.expected("a whole number"))?;
        let number = i128::from_str_radix(digits.as_str(), digits.radix()).ok();
        number
            .and_then(|number| number.try_into().ok())
            .ok_or_else(|| self.at().error("this number is out of range"))
    }

    pub fn parsed<T, E: std::fmt::Display>(
        self,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<T> {
        parse(&self.text()?).map_err(|cause| self.at().error(cause))
    }

    pub fn choice<T: Copy>(self, choices: &[(&str, T)]) -> Result<T> {
        let word = self.text()?;
        let found = choices.iter().find(|(name, _)| *name == word);
        found.map(|(_, value)| *value).ok_or_else(|| {
            let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
            self.at()
                .error(format_args!("unknown value `{word}`"))
                .help(text::suggest_or_list(&word, &names))
        })
    }

    /// One of the values that the flag of the same meaning takes.
    pub fn flag_value<T: clap::ValueEnum + Copy>(self) -> Result<T> {
        let values: Vec<_> = T::value_variants()
            .iter()
            .filter_map(|value| Some((value.to_possible_value()?, *value)))
            .collect();
        self.choice(
            &values.iter().map(|(name, value)| (name.get_name(), *value)).collect::<Vec<_>>(),
        )
    }

    pub fn table(self) -> Result<Table<'a>> {
        self.as_table().ok_or_else(|| self.expected("a table"))
    }

    /// For a value that may be of several types. An error takes a pass over the manifest to find its
    /// line, so making one for each entry only to drop it would make reading quadratic.
    pub fn as_table(self) -> Option<Table<'a>> {
        Some(Table::new(self.raw.get_ref().as_table()?, self.raw.span(), self.scope))
    }

    /// See `as_table`.
    pub fn as_str(self) -> Option<&'a str> {
        self.raw.get_ref().as_str()
    }

    fn condition(self) -> Result<bool> {
        match self.raw.get_ref().as_bool() {
            Some(constant) => Ok(constant),
            None => condition::evaluate(self.string()?, &self.at(), self.scope),
        }
    }

    /// This value or, if it is a `{ when, then, else }`, its chosen branch, which may be absent.
    pub fn chosen(self) -> Result<Option<Value<'a>>> {
        let is_conditional =
            |entries: &DeTable<'_>| entries.contains_key("then") || entries.contains_key("else");
        if !self.raw.get_ref().as_table().is_some_and(is_conditional) {
            return Ok(Some(self));
        }
        let table = self.table()?;
        let holds = table.required("when")?.condition()?;
        let (then, otherwise) = (table.get("then"), table.get("else"));
        table.finish()?;
        (if holds { then } else { otherwise }).map_or(Ok(None), Value::chosen)
    }

    /// The items of a list, with each `{ when, then, else }` replaced by its chosen branch.
    /// A lone value is a list of one.
    pub fn items(self) -> Result<Vec<Value<'a>>> {
        let Some(value) = self.chosen()? else {
            return Ok(Vec::new());
        };
        let DeValue::Array(array) = value.raw.get_ref() else {
            return Ok(vec![value]);
        };
        let mut items = Vec::with_capacity(array.len());
        for raw in array.iter() {
            items.extend(Value { raw, ..self }.items()?);
        }
        Ok(items)
    }

    pub fn template(self) -> Result<Template> {
        self.parse(true)
    }

    /// `absolute` says how to write the files that `for-each` matched.
    fn parse(self, absolute: bool) -> Result<Template> {
        if self.raw.get_ref().is_table() {
            let advice = r#"a conditional item reads { when = "OPTION", then = ["…"] }"#;
            return Err(self.expected("a string").help(advice.to_owned()));
        }
        Template::parse(self.scalar()?, self.at(), self.scope, absolute)
    }

    /// Text whose placeholders are all known while the manifest is read.
    pub fn text(self) -> Result<String> {
        let template = self.parse(false)?;
        let literal = template.literal().map(str::to_owned);
        literal.ok_or_else(|| self.at().error("this key cannot refer to a built file or a device"))
    }

    pub fn name(self) -> Result<Name> {
        let suffix = self.scope.each.map_or("", |each| each.suffix_for(self.raw.span()));
        let text = self.text()? + suffix;
        if text.is_empty() || text.contains(char::is_control) {
            return Err(self.at().error("a name cannot be empty or hold control characters"));
        }
        Ok(Name { text, at: self.at() })
    }

    /// A name that becomes part of a file's name.
    pub fn file_name(self) -> Result<Name> {
        let name = self.name()?;
        super::check_file_name(&name.text).map_err(|cause| self.at().error(cause))?;
        Ok(name)
    }

    /// A table of variables, in the order of the file.
    pub fn variables(self) -> Result<Vec<(String, Template)>> {
        let mut variables = Vec::new();
        for table in self.items()? {
            for (name, value) in table.table()?.pairs() {
                if text::c_identifier(&name.text) != name.text || name.text.is_empty() {
                    return Err(name
                        .at
                        .error("a variable's name takes only letters, digits and `_`"));
                }
                let value = value.chosen()?.map(Value::template).transpose()?;
                variables.extend(value.map(|value| (name.text, value)));
            }
        }
        Ok(variables)
    }
}
