//! `[[check]]`, its variants, `[check-defaults]` and `[[group]]`.

use super::reader::{Table, Value};
use super::{Budget, Name, Pattern, Requirements, Template, products, profile};
use crate::error::Result;
use cacl_protocol::{DeviceProfile, Kind, Kinds, OnFinding, Suppression};
use camino::{Utf8Path, Utf8PathBuf};
use std::time::Duration;

/// A limit, because the names of a process's cases must fit in one command-line argument.
const MAX_CASES_PER_PROCESS: usize = 500;

#[derive(Clone, Copy, PartialEq)]
pub enum DeviceChoice {
    First,
    Each,
    Fastest,
}

/// The exit status that means success. `None` is any.
#[derive(Clone, Copy, PartialEq)]
pub struct ExitCode(pub Option<u8>);

impl Default for ExitCode {
    fn default() -> Self {
        ExitCode(Some(0))
    }
}

/// A test framework whose programs can list their cases.
#[derive(Clone, Copy, PartialEq)]
pub enum Framework {
    Gtest,
    Catch2,
    Doctest,
    Libtest,
}

impl Framework {
    const CHOICES: [(&str, Framework); 4] = [
        ("gtest", Framework::Gtest),
        ("catch2", Framework::Catch2),
        ("doctest", Framework::Doctest),
        ("libtest", Framework::Libtest),
    ];

    pub fn name(self) -> &'static str {
        Self::CHOICES[self as usize].0
    }
}

/// The keys that `[check-defaults]`, a check and a variant can all give.
#[derive(Clone, Default)]
pub struct CheckSettings {
    pub env: Vec<(String, Template)>,
    pub working_dir: Option<Template>,
    pub depends: Vec<Name>,
    pub after: Vec<Name>,
    pub cleanup: Vec<Name>,
    pub discover: Option<Framework>,
    pub cases_per_process: Option<usize>,
    pub min_launches: Option<u64>,
    pub budgets: Vec<Budget>,
    pub groups: Vec<Name>,
    pub not_default: bool,
    pub not_in_cl: bool,
    pub timeout: Option<Duration>,
    pub retries: Option<u32>,
    pub expect_fail: bool,
    pub exit_code: ExitCode,
    pub skip_code: Option<u8>,
    pub pass_patterns: Vec<Pattern>,
    pub fail_patterns: Vec<Pattern>,
    pub skip_patterns: Vec<Pattern>,
    pub terminal: bool,
    pub exclusive: bool,
    pub gtest: bool,
    pub emulate: Option<bool>,
    pub clean: Vec<Utf8PathBuf>,
    pub requires: Requirements,
    pub run_on: Option<DeviceChoice>,
    pub icd: Option<Name>,
    pub device: DeviceProfile,
    pub detect: Kinds,
    pub fail_on: Kinds,
    pub on_finding: Option<OnFinding>,
    pub schedule: Option<u64>,
    pub expect_findings: Vec<Kind>,
    pub suppress: Vec<Suppression>,
}

#[derive(Clone)]
pub struct Check {
    /// `check/variant` for a variant.
    pub name: Name,
    pub command: Vec<Template>,
    pub settings: CheckSettings,
}

pub struct Group {
    pub name: Name,
    pub members: Vec<Name>,
    pub default: bool,
}

pub fn parse_seconds(text: &str) -> Result<Duration, String> {
    let seconds =
        text.replace('_', "").parse().ok().filter(|seconds| (1e-3..1e9).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| format!("`{text}` is not a positive number of seconds"))
}

fn pattern(value: Value<'_>) -> Result<Pattern> {
    let parsed = value.string()?.parse();
    parsed.map_err(|cause| {
        value.at().error(format_args!("this is not a regular expression: {cause}"))
    })
}

fn exit_code(value: Value<'_>) -> Result<ExitCode> {
    match value.raw.get_ref().is_str() {
        true => value.choice(&[("any", ExitCode(None))]),
        false => value.integer().map(Some).map(ExitCode),
    }
}

fn kinds(value: Value<'_>) -> Result<Kinds> {
    value
        .items()?
        .into_iter()
        .try_fold(Kinds::default(), |all, item| Ok(all.union(item.parsed(str::parse)?)))
}

fn suppression(value: Value<'_>) -> Result<Suppression> {
    let table = value.table()?;
    let suppression = Suppression {
        kind: table.optional("kind", |value| value.parsed(str::parse))?,
        kernel: table.optional("kernel", Value::text)?,
        file: table.optional("file", Value::text)?,
        line: table.optional("line", Value::integer)?,
    };
    table.finish()?;
    tidy_suppression(suppression).map_err(|cause| value.at().error(cause))
}

/// Refuses a rule that would drop every finding.
pub fn tidy_suppression(rule: Suppression) -> Result<Suppression, String> {
    if rule == Suppression::default() {
        return Err("a suppression needs `kind`, `kernel`, `file` or `line`".into());
    }
    let file = rule.file.map(|path| path.replace('\\', "/").trim_start_matches("./").into());
    match file.as_deref() {
        Some("") => Err("the `file` of a suppression cannot be empty".into()),
        _ => Ok(Suppression { file, ..rule }),
    }
}

fn file_to_clean(value: Value<'_>, roots: [&Utf8Path; 2]) -> Result<Utf8PathBuf> {
    let template = value.path()?;
    let path = Utf8Path::new(template.literal().unwrap_or_default());
    let is_inside = |root| {
        path.strip_prefix(root).is_ok_and(|inner| inner != "" && crate::files::stays_inside(inner))
    };
    if !roots.into_iter().any(is_inside) {
        return Err(value
            .at()
            .error("a file to clean cannot lie outside the project and the build directory"));
    }
    Ok(path.into())
}

impl CheckSettings {
    /// These settings with those of `table` on top: lists and tables grow, and other values,
    /// `detect` and `fail-on` among them, are replaced.
    pub fn with(&self, table: &Table<'_>) -> Result<Self> {
        let mut new = self.clone();
        let negated = |value: Value<'_>| value.boolean().map(|on| !on);
        let variables = table.scope.variables;
        new.env.extend(table.optional("env", Value::variables)?.unwrap_or_default());
        table.update("working-dir", &mut new.working_dir, Value::path)?;
        new.depends.extend(table.list("depends", Value::name)?);
        new.after.extend(table.list("after", Value::name)?);
        new.cleanup.extend(table.list("cleanup", Value::name)?);
        table.update("discover", &mut new.discover, |value| value.choice(&Framework::CHOICES))?;
        table.update("cases-per-process", &mut new.cases_per_process, |value| {
            match value.integer::<usize>()? {
                count @ 1..=MAX_CASES_PER_PROCESS => Ok(count),
                _ => Err(value
                    .at()
                    .error(format_args!("this must be from 1 to {MAX_CASES_PER_PROCESS}"))),
            }
        })?;
        table.update("min-launches", &mut new.min_launches, Value::integer::<u64>)?;
        new.budgets.extend(table.list("budget", Budget::read)?);
        new.groups.extend(table.list("groups", Value::name)?);
        table.update("default", &mut new.not_default, negated)?;
        table.update("cl", &mut new.not_in_cl, negated)?;
        table.update("timeout", &mut new.timeout, |value| value.parsed(parse_seconds))?;
        table.update("retries", &mut new.retries, Value::integer::<u32>)?;
        table.update("expect-fail", &mut new.expect_fail, Value::boolean)?;
        table.update("exit-code", &mut new.exit_code, exit_code)?;
        table.update("skip-code", &mut new.skip_code, Value::integer::<u8>)?;
        new.pass_patterns.extend(table.list("pass-pattern", pattern)?);
        new.fail_patterns.extend(table.list("fail-pattern", pattern)?);
        new.skip_patterns.extend(table.list("skip-pattern", pattern)?);
        table.update("terminal", &mut new.terminal, Value::boolean)?;
        table.update("exclusive", &mut new.exclusive, Value::boolean)?;
        table.update("gtest", &mut new.gtest, Value::boolean)?;
        table.update("emulate", &mut new.emulate, Value::boolean)?;
        new.clean.extend(table.list("clean", |value| {
            file_to_clean(value, [&variables.project_dir, &variables.build_dir])
        })?);
        table.optional("requires", |value| new.requires.extend(value))?;
        let choices = [
            ("first", DeviceChoice::First),
            ("each", DeviceChoice::Each),
            ("fastest", DeviceChoice::Fastest),
        ];
        table.update("run-on", &mut new.run_on, |value| value.choice(&choices))?;
        table.update("icd", &mut new.icd, Value::name)?;
        table.optional("device", |value| profile::extend(&mut new.device, value))?;
        table.update("detect", &mut new.detect, kinds)?;
        table.update("fail-on", &mut new.fail_on, kinds)?;
        table.update("on-finding", &mut new.on_finding, |value| {
            value.parsed(str::parse::<OnFinding>)
        })?;
        table.update("schedule", &mut new.schedule, Value::integer::<u64>)?;
        new.expect_findings
            .extend(table.list("expect-findings", |value| value.parsed(str::parse::<Kind>))?);
        new.suppress.extend(table.list("suppress", suppression)?);
        if new.terminal
            && [&new.pass_patterns, &new.fail_patterns, &new.skip_patterns]
                .iter()
                .any(|list| !list.is_empty())
        {
            return Err(table.at().error(
                "the output of a `terminal` check is not captured, so no pattern can match it",
            ));
        }
        if new.terminal && new.discover.is_some() {
            return Err(table.at().error("the output of a `terminal` check is not captured, so its cases cannot be discovered"));
        }
        Ok(new)
    }
}

impl Check {
    /// The check itself, or one for each of its variants, each with whether it is switched on.
    pub fn read(mut table: Table<'_>, defaults: &CheckSettings) -> Result<Vec<(Self, bool)>> {
        let active = table.apply_when()?;
        let check = Check {
            name: table.required("name")?.name()?,
            command: products::command(table.required("command")?)?,
            settings: defaults.with(&table)?,
        };
        let checks = match table.get("variants") {
            Some(_) => table.list("variants", |value| check.variant(value.table()?))?,
            None => vec![(check, active)],
        };
        table.finish()?;
        Ok(checks)
    }

    fn variant(&self, mut table: Table<'_>) -> Result<(Self, bool)> {
        let active = table.apply_when()?;
        let mut name = table.required("name")?.name()?;
        name.text = format!("{}/{}", self.name.text, name.text);
        let command = [self.command.clone(), table.list("args", Value::template)?].concat();
        let mut settings = self.settings.with(&table)?;
        // The check's own name stands for all its variants.
        settings.groups.push(self.name.clone());
        table.finish()?;
        Ok((Check { name, command, settings }, active))
    }
}

impl Group {
    pub fn read(table: &Table<'_>) -> Result<Self> {
        Ok(Group {
            name: table.required("name")?.name()?,
            members: table.list("members", Value::name)?,
            default: table.optional("default", Value::boolean)?.unwrap_or(false),
        })
    }
}
