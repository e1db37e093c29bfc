//! Programs: where each came from, and the state of its build for each device.

use super::binary::{Binary, SpecConstants};
use super::context::Context;
use super::device::Device;
use super::executable::Executable;
use super::handle::{Id, object};
use super::lock;
use crate::error::Result;
use cacl_engine::Module;
use opencl_sys::*;
use std::sync::{Arc, Mutex};

pub struct Program {
    id: Id,
    pub context: Arc<Context>,
    pub devices: Vec<Arc<Device>>,
    pub origin: Origin,
    state: Mutex<State>,
}

pub enum Origin {
    Source(Arc<[u8]>),
    Il {
        spirv: Arc<[u8]>,
        module: Module,
    },
    /// One for each device.
    Binaries(Vec<Binary>),
    Link,
}

struct State {
    /// One for each device.
    builds: Vec<Build>,
    constants: SpecConstants,
    kernels: usize,
}

#[derive(Clone)]
pub struct Build {
    pub status: cl_build_status,
    pub options: String,
    pub log: String,
    pub binary: Option<Binary>,
    pub executable: Option<Arc<Executable>>,
}

impl Build {
    pub fn new(status: cl_build_status, options: &str) -> Build {
        Build {
            status,
            options: options.into(),
            log: String::new(),
            binary: None,
            executable: None,
        }
    }
}

impl Origin {
    pub fn il(spirv: &[u8]) -> Result<Origin> {
        match Module::parse(spirv) {
            Ok(module) => Ok(Origin::Il { spirv: spirv.into(), module }),
            Err(why) => fail!(CL_INVALID_VALUE, "the SPIR-V is malformed: {}", why.0),
        }
    }
}

/// Counts a kernel object, whose existence forbids another build.
pub struct Attachment(Arc<Program>);

impl std::ops::Deref for Attachment {
    type Target = Arc<Program>;

    fn deref(&self) -> &Arc<Program> {
        &self.0
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        lock(&self.state).kernels -= 1;
    }
}

impl Program {
    pub fn new(
        devices: Vec<Arc<Device>>,
        context: Arc<Context>,
        origin: Origin,
    ) -> Result<Arc<Program>> {
        let mut builds = vec![Build::new(CL_BUILD_NONE, ""); devices.len()];
        if let Origin::Binaries(binaries) = &origin {
            for (build, binary) in builds.iter_mut().zip(binaries) {
                build.binary = Some(binary.clone());
            }
        }
        let state = Mutex::new(State { builds, constants: SpecConstants::new(), kernels: 0 });
        Ok(Arc::new(Program { id: Id::new()?, context, devices, origin, state }))
    }

    pub fn index_of(&self, device: &Device) -> Result<usize> {
        let index = device.position_in(&self.devices);
        index.ok_or_else(|| error!(CL_INVALID_DEVICE, "the device is not one of the program's"))
    }

    /// A sub-device without a build of its own has that of its nearest ancestor.
    fn inherited<'a>(&self, state: &'a State, index: usize) -> &'a Build {
        let own = &state.builds[index];
        let parent = self.devices[index].partition.as_ref();
        match parent.and_then(|(parent, _)| parent.position_in(&self.devices)) {
            Some(above) if own.status == CL_BUILD_NONE && own.binary.is_none() => {
                self.inherited(state, above)
            }
            _ => own,
        }
    }

    fn effective<'a>(&self, state: &'a State) -> impl Iterator<Item = &'a Build> {
        (0..self.devices.len()).map(|index| self.inherited(state, index))
    }

    pub fn builds(&self) -> Vec<Build> {
        let state = lock(&self.state);
        self.effective(&state).cloned().collect()
    }

    pub fn build_for(&self, device: &Device) -> Result<Build> {
        Ok(self.inherited(&lock(&self.state), self.index_of(device)?).clone())
    }

    /// Starts a build for some of the devices, and returns the specialisation constants for it.
    pub fn begin_build(&self, indices: &[usize], options: &str) -> Result<SpecConstants> {
        let mut state = lock(&self.state);
        ensure!(state.kernels == 0, CL_INVALID_OPERATION, "the program still has kernel objects");
        let busy = indices.iter().any(|index| state.builds[*index].status == CL_BUILD_IN_PROGRESS);
        ensure!(!busy, CL_INVALID_OPERATION, "another thread is building the program");
        for index in indices {
            state.builds[*index] = Build::new(CL_BUILD_IN_PROGRESS, options);
        }
        Ok(state.constants.clone())
    }

    pub fn end_build(&self, index: usize, build: Build) {
        lock(&self.state).builds[index] = build;
    }

    /// Returns each device's executable, which stays current while the attachment lives.
    pub fn attach(self: &Arc<Self>) -> (Attachment, Vec<Option<Arc<Executable>>>) {
        let mut state = lock(&self.state);
        state.kernels += 1;
        let executables = self.effective(&state).map(|build| build.executable.clone());
        (Attachment(self.clone()), executables.collect())
    }

    /// The executable for the first device that has one.
    pub fn any_executable(&self) -> Result<Arc<Executable>> {
        let state = lock(&self.state);
        match state.builds.iter().find_map(|build| build.executable.as_ref()) {
            Some(executable) => Ok(executable.clone()),
            None => fail!(CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built"),
        }
    }

    pub fn kernel_names(&self) -> Result<Vec<String>> {
        Ok(self.any_executable()?.kernel_names())
    }

    pub fn spec_constant_size(&self, id: u32) -> Result<usize> {
        let Origin::Il { module, .. } = &self.origin else {
            fail!(CL_INVALID_PROGRAM, "the program was not created from SPIR-V");
        };
        let size = module.spec_constant_size(id);
        size.ok_or_else(|| error!(CL_INVALID_SPEC_ID, "the module has no constant {id}"))
    }

    pub fn specialise(&self, id: u32, value: Vec<u8>) {
        lock(&self.state).constants.insert(id, value);
    }
}

object!(Program, CL_INVALID_PROGRAM, "program", |it| Some(&it.context), |_| Some(
    "a program".into()
));
