//! A binary made ready to run, with the source texts that its findings quote.

use super::binary::Binary;
use super::coverage::Counting;
use super::limits::Limits;
use super::settings::settings;
use cacl_engine::{BuildOptions, Kernel, Module, Program};
use cacl_protocol::{Finding, Place};
use std::io::Read;
use std::sync::Arc;

/// SPIR-V may name any path as its source, so no more than this is read from one.
const MAX_SOURCE_BYTES: u64 = 64 << 20;

pub struct Executable {
    program: Arc<Program>,
    pub uniform_work_groups: bool,
    pub no_argument_info: bool,
    texts: Vec<(String, Arc<[u8]>)>,
    _counting: Option<Counting>,
}

impl Executable {
    /// Fails with the text for the build log.
    pub fn link(binary: &Binary, limits: &Limits) -> Result<Arc<Executable>, String> {
        let mut modules = Vec::new();
        for unit in &binary.units {
            let mut module = Module::parse(&unit.spirv).map_err(|why| why.0)?;
            if let Some(name) = module.extensions().iter().find(|it| !limits.features.has(it)) {
                return Err(format!(
                    "the program needs {name}, which the device profile switches off"
                ));
            }
            unit.constants.iter().for_each(|(id, value)| module.specialise(*id, value));
            modules.push(module);
        }
        let coverage = settings().coverage;
        let program = Program::build(&modules, &BuildOptions { coverage });
        let program = Arc::new(program.map_err(|why| why.0)?);
        Ok(Arc::new(Executable {
            _counting: coverage.then(|| Counting::start(&program)),
            program,
            uniform_work_groups: binary.uniform_work_groups,
            no_argument_info: binary.no_argument_info,
            texts: binary.units.iter().flat_map(|unit| unit.texts.clone()).collect(),
        }))
    }

    pub fn kernels(&self) -> &[Arc<Kernel>] {
        self.program.kernels()
    }

    pub fn kernel_names(&self) -> Vec<String> {
        self.kernels().iter().map(|kernel| kernel.signature().name.clone()).collect()
    }

    pub fn variable_bytes(&self) -> usize {
        self.program.variable_bytes()
    }

    /// Adds the text of each line that a finding points to.
    pub fn quote(&self, finding: &mut Finding) {
        let notes = finding.notes.iter_mut().map(|note| &mut note.place);
        for place in [&mut finding.place].into_iter().chain(notes).flatten() {
            place.text = self.line(place);
        }
    }

    fn line(&self, place: &Place) -> Option<String> {
        let file = place.file.as_ref()?;
        let bytes = match self.texts.iter().find(|(name, _)| name == file) {
            Some((_, text)) => text.clone(),
            None => read_source(file.as_ref())?.into(),
        };
        let text = String::from_utf8_lossy(&bytes);
        let line =
            text.trim_start_matches('\u{feff}').lines().nth(place.line.checked_sub(1)? as usize)?;
        Some(line.into())
    }
}

fn read_source(path: &std::path::Path) -> Option<Vec<u8>> {
    // Opening a pipe could block for ever.
    let file = path.is_file().then(|| std::fs::File::open(path))?.ok()?;
    let mut bytes = Vec::new();
    file.take(MAX_SOURCE_BYTES).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}
