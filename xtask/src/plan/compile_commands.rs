//! `compile_commands.json`, for editors and linters.

use super::{Action, Planner, Step};
use crate::error::{Error, Result};
use camino::Utf8Path;
use serde::Serialize;

impl Planner<'_> {
    pub(super) fn plan_compile_commands(&mut self) -> Result {
        #[derive(Serialize)]
        struct Entry<'a> {
            directory: &'a Utf8Path,
            file: &'a Utf8Path,
            output: &'a Utf8Path,
            arguments: &'a [String],
        }
        let mut lines = Vec::new();
        for Step { action, inputs, outputs, .. } in &self.plan.steps {
            if let Action::Compile { argv, .. } = action {
                let launchers = [&self.toolchain.c.launcher, &self.toolchain.cxx.launcher];
                let used = launchers.into_iter().filter(|launcher| argv.starts_with(launcher));
                let entry = Entry {
                    directory: self.build_dir,
                    file: &inputs[0],
                    output: &outputs[0],
                    arguments: &argv[used.map(Vec::len).max().unwrap_or(0)..],
                };
                lines.push(serde_json::to_string(&entry).map_err(Error::failed)?);
            }
        }
        let path = self.build_dir.join("compile_commands.json");
        self.write(&path, format!("[\n{}\n]\n", lines.join(",\n")), None)?;
        self.plan.compile_commands = path;
        Ok(())
    }
}
