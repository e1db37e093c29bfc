//! The directory of `--record`: makes it for the runtime to fill, and says what it then holds.

use super::module_sources;
use super::recording::{Recording, read_summary};
use crate::cli::RecordArgs;
use crate::error::{Error, Result};
use crate::host::Environment;
use crate::{files, text};
use cacl_protocol::env;
use cacl_protocol::recording::{DATA_DIR, FORMAT, LAUNCHES_FILE, SUMMARY_FILE, Summary};
use camino::{Utf8Path, Utf8PathBuf};
use indicatif::HumanBytes;

pub struct Destination<'a> {
    args: &'a RecordArgs,
    directory: Utf8PathBuf,
}

impl<'a> Destination<'a> {
    /// `None` without `--record`. It refuses a directory that holds anything but an empty recording.
    pub fn choose(args: &'a RecordArgs) -> Result<Option<Self>> {
        let Some(given) = &args.record else { return Ok(None) };
        let directory = files::absolute(given)?;
        let is_free = match read_summary(&directory) {
            Ok(summary) => summary.launches == 0,
            Err(_) => !directory.is_file() && files::entries(&directory).is_empty(),
        };
        if !is_free {
            let error = Error::usage(format_args!("--record {given}: it exists, and is not empty"));
            return Err(error.help("remove it, or choose another directory".to_owned()));
        }
        Ok(Some(Destination { args, directory }))
    }

    /// Starts the recording, for the commands that get these environments.
    pub fn create<'e>(
        &self,
        environments: impl IntoIterator<Item = &'e mut Environment>,
    ) -> Result {
        let summary = Summary {
            format: FORMAT,
            kernels: self.args.kernel.iter().map(ToString::to_string).collect(),
            limit: self.args.record_limit,
            launches: 0,
            bytes: 0,
            stopped: None,
        };
        let summary = serde_json::to_string_pretty(&summary).map_err(Error::failed)?;
        files::create_dir(&self.directory.join(DATA_DIR))?;
        files::write(&self.directory.join(SUMMARY_FILE), summary + "\n")?;
        files::write(&self.directory.join(LAUNCHES_FILE), "")?;
        // Keeps git from changing line ends.
        files::write(&self.directory.join(".gitattributes"), "* -text\n")?;
        environments.into_iter().for_each(|it| it.set(env::RECORD, &self.directory));
        Ok(())
    }

    /// Adds the sources of modules from the project at `root`, and says how much was recorded.
    pub fn finish(&self, root: &Utf8Path) {
        let directory = self.args.record.as_ref().unwrap_or(&self.directory);
        let Summary { launches, bytes, stopped, kernels, limit, .. } =
            match read_summary(&self.directory) {
                Ok(summary) => summary,
                Err(error) => return eprintln!("warning: {}", error.message),
            };
        if launches > 0 {
            let kept =
                Recording::open(&self.directory).and_then(|it| module_sources::keep(&it, root));
            if let Err(error) = kept {
                eprintln!("warning: the recording lacks its modules' sources: {}", error.message);
            }
            let launches = text::launches(launches as u64);
            eprintln!("cacl: recorded {launches} in {directory} ({})", HumanBytes(bytes));
        }
        match stopped {
            Some(why) => eprintln!(
                "warning: the recording stopped early: {why}\nhelp: narrow it with --kernel, or change --record-limit from {}",
                HumanBytes(limit)
            ),
            None if launches > 0 => {}
            None if kernels.is_empty() => {
                eprintln!("warning: nothing was recorded, as no kernel ran on cacl's runtime")
            }
            None => eprintln!("warning: nothing was recorded, as no launch matched --kernel"),
        }
    }
}
