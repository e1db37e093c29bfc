//! A binary made ready to run, with the source texts that its findings quote.

use super::binary::Binary;
use super::limits::Limits;
use super::record::RecordedProgram;
use super::report::{CostSlots, Counting};
use super::settings::settings;
use cacl_engine::{BuildOptions, Kernel, LinkedModules, Module};
use cacl_protocol::{HasPlaces, Place};
use std::sync::Arc;

pub struct Executable {
    pub linked: Arc<LinkedModules>,
    pub uniform_work_groups: bool,
    pub no_argument_info: bool,
    /// The sources that exist only in memory, by name.
    pub texts: Vec<(String, Arc<[u8]>)>,
    pub counting: Option<Counting>,
    /// Present while launches are recorded.
    pub recorded: Option<RecordedProgram>,
    pub cost_slots: CostSlots,
}

impl Executable {
    /// `link_options` are those of `clLinkProgram`, if that is the caller. Fails with the text for the
    /// build log.
    pub fn link(
        binary: &Binary,
        link_options: Option<&str>,
        limits: &Limits,
    ) -> Result<Arc<Executable>, String> {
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
        let debug = settings().debugger.is_some();
        let recorded = RecordedProgram::new(binary, &modules, link_options);
        let describes_elements = recorded.is_some();
        let linked = LinkedModules::build(
            &modules,
            &BuildOptions {
                coverage,
                costs: settings().stats,
                describes_elements,
                debug,
                detect: settings().detect,
            },
        );
        let linked = Arc::new(linked.map_err(|why| why.0)?);
        let texts: Vec<_> = binary.units.iter().flat_map(|unit| unit.texts.clone()).collect();
        Ok(Arc::new(Executable {
            counting: coverage.then(|| Counting::start(&linked, &texts)),
            cost_slots: CostSlots::default(),
            linked,
            recorded,
            uniform_work_groups: binary.uniform_work_groups,
            no_argument_info: binary.no_argument_info,
            texts,
        }))
    }

    pub fn kernels(&self) -> &[Arc<Kernel>] {
        self.linked.kernels()
    }

    pub fn kernel_names(&self) -> Vec<String> {
        self.kernels().iter().map(|kernel| kernel.signature().name.clone()).collect()
    }

    pub fn variable_bytes(&self) -> usize {
        self.linked.variable_bytes()
    }

    fn text(&self, name: &str) -> Option<String> {
        let (_, bytes) = self.texts.iter().find(|(known, _)| known == name)?;
        Some(String::from_utf8_lossy(bytes).into())
    }

    /// Adds the text of each line that a report points to.
    pub fn quote(&self, report: &mut impl HasPlaces) {
        report.edit_places(|place| place.text = self.line(place));
    }

    fn line(&self, place: &Place) -> Option<String> {
        let file = place.file.as_ref()?;
        let text = self.text(file).or_else(|| cacl_sources::read_text(file.as_ref()))?;
        cacl_sources::lines(&text).nth(place.line.checked_sub(1)? as usize).map(Into::into)
    }
}
