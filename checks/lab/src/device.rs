//! Runs jobs on the first device of the one platform that this process sees.

use crate::job::{Argument, Job, Memory};
use anyhow::{Context as _, Result, anyhow};
use cl3::{
    command_queue as queue, context, device, event, kernel, memory, platform, program, sampler,
    types::{cl_image_desc, cl_image_format},
};
use std::{
    ffi::{CString, c_void},
    ptr::{null, null_mut},
};

type Release = unsafe fn(*mut c_void) -> Result<(), i32>;

/// One reference to an OpenCL object.
pub struct Handle(pub *mut c_void, Release);

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: the reference is ours, and was paired with the function for its type.
        let _ = unsafe { self.1(self.0) };
    }
}

fn checked<T>(result: Result<T, i32>) -> Result<T> {
    result.map_err(|code| anyhow!("{}", cl3::error_codes::error_text(code)))
}

pub fn owned(result: Result<*mut c_void, i32>, release: Release) -> Result<Handle> {
    Ok(Handle(checked(result)?, release))
}

pub struct Device {
    pub queue: Handle,
    context: Handle,
    id: *mut c_void,
}

/// A kernel with its arguments set.
pub struct Bound<'a> {
    device: &'a Device,
    job: &'a Job,
    pub kernel: Handle,
    /// One for each argument that is memory.
    pub memory: Vec<Handle>,
    samplers: Vec<Handle>,
}

impl Device {
    pub fn open() -> Result<Self> {
        let platforms = checked(platform::get_platform_ids()).context("no ICD loader")?;
        let platform = *platforms.first().context("the driver did not load")?;
        let devices = checked(device::get_device_ids(platform, device::CL_DEVICE_TYPE_ALL))?;
        let id = *devices.first().context("the driver has no device")?;
        let context = context::create_context(&[id], null(), None, null_mut());
        let context = owned(context, context::release_context)?;
        // SAFETY: the device belongs to the context.
        let queue = unsafe { queue::create_command_queue(context.0, id, 0) };
        let queue = owned(queue, queue::release_command_queue)?;
        Ok(Device { queue, context, id })
    }

    pub fn description(&self) -> Result<String> {
        let info = |name| checked(device::get_device_info(self.id, name)).map(String::from);
        let (name, version) = (device::CL_DEVICE_NAME, device::CL_DRIVER_VERSION);
        Ok(format!("{}, driver {}", info(name)?, info(version)?))
    }

    pub fn build(&self, source: &str, options: &str) -> Result<Handle> {
        let (created, options) = (self.program(source)?, CString::new(options)?);
        let built = program::build_program(created.0, &[self.id], &options, None, null_mut());
        checked(built).with_context(|| self.log(&created))?;
        Ok(created)
    }

    /// Compiles the source once with each set of options, and links the results.
    pub fn link(&self, source: &str, options: &[String]) -> Result<Handle> {
        let compile = |options: &String| {
            let (unit, options) = (self.program(source)?, CString::new(&**options)?);
            let compiled =
                program::compile_program(unit.0, &[self.id], &options, &[], &[], None, null_mut());
            checked(compiled).with_context(|| self.log(&unit)).map(|()| unit)
        };
        let units = options.iter().map(compile).collect::<Result<Vec<_>>>()?;
        let inputs: Vec<_> = units.iter().map(|unit| unit.0).collect();
        // SAFETY: the device and the units belong to the context.
        let linked = unsafe {
            program::link_program(self.context.0, &[self.id], c"", &inputs, None, null_mut())
        };
        owned(linked, program::release_program).context("link")
    }

    fn program(&self, source: &str) -> Result<Handle> {
        owned(
            program::create_program_with_source(self.context.0, &[source]),
            program::release_program,
        )
    }

    fn log(&self, built: &Handle) -> String {
        let log = program::get_program_build_info(built.0, self.id, program::CL_PROGRAM_BUILD_LOG);
        log.map(String::from).unwrap_or_default()
    }

    pub fn allocate(&self, wanted: &Memory) -> Result<Handle> {
        let (flags, contents) = match &wanted.contents {
            Some(bytes) => (memory::CL_MEM_COPY_HOST_PTR, bytes.as_ptr()),
            None => (0, null()),
        };
        let (context, flags, contents) = (self.context.0, wanted.flags | flags, contents as _);
        // SAFETY: the contents have the object's size and are only read. Zero is valid in every
        // field of an image's description.
        let created = unsafe {
            match wanted.image_side {
                None => memory::create_buffer(context, flags, wanted.size, contents),
                Some(side) => {
                    let format = cl_image_format {
                        image_channel_order: memory::CL_RGBA,
                        image_channel_data_type: memory::CL_UNORM_INT8,
                    };
                    let description = cl_image_desc {
                        image_type: memory::CL_MEM_OBJECT_IMAGE2D,
                        image_width: side,
                        image_height: side,
                        ..std::mem::zeroed()
                    };
                    memory::create_image(context, flags, &format, &description, contents)
                }
            }
        };
        owned(created, memory::release_mem_object)
    }

    /// The contents of an object that was allocated as `shape`, or of a buffer's start.
    pub fn read(&self, object: &Handle, shape: &Memory) -> Result<Vec<u8>> {
        let mut bytes = vec![0u8; shape.size];
        let (queue, from, to) = (self.queue.0, object.0, bytes.as_mut_ptr().cast());
        // SAFETY: the reads block, and `bytes` has the size that they ask for.
        let event = unsafe {
            match shape.image_side {
                None => queue::enqueue_read_buffer(queue, from, 1, 0, shape.size, to, 0, null()),
                Some(side) => {
                    let (origin, region) = ([0; 3], [side, side, 1]);
                    let (origin, region) = (origin.as_ptr(), region.as_ptr());
                    queue::enqueue_read_image(queue, from, 1, origin, region, 0, 0, to, 0, null())
                }
            }
        };
        owned(event, event::release_event)?;
        Ok(bytes)
    }

    pub fn finish(&self) -> Result<()> {
        checked(queue::finish(self.queue.0))
    }

    pub fn bind<'a>(&'a self, program: &Handle, name: &str, job: &'a Job) -> Result<Bound<'a>> {
        let kernel = kernel::create_kernel(program.0, &CString::new(name)?);
        let mut bound = Bound {
            device: self,
            job,
            kernel: owned(kernel, kernel::release_kernel)?,
            memory: Vec::new(),
            samplers: Vec::new(),
        };
        for (index, argument) in job.arguments.iter().enumerate() {
            match argument {
                Argument::Value(bytes) => bound.set(index, bytes.len(), Some(bytes))?,
                Argument::Local(size) => bound.set(index, *size, None)?,
                Argument::Memory(wanted) => {
                    let object = self.allocate(wanted)?;
                    bound.set_memory(index, &object)?;
                    bound.memory.push(object);
                }
                Argument::Sampler => {
                    let (edge, nearest) =
                        (memory::CL_ADDRESS_CLAMP_TO_EDGE, memory::CL_FILTER_NEAREST);
                    let created = sampler::create_sampler(self.context.0, 0, edge, nearest);
                    let created = owned(created, sampler::release_sampler)?;
                    bound.set_memory(index, &created)?;
                    bound.samplers.push(created);
                }
            }
        }
        Ok(bound)
    }
}

impl Bound<'_> {
    fn set(&self, index: usize, size: usize, bytes: Option<&[u8]>) -> Result<()> {
        let value = bytes.map_or(null(), |bytes| bytes[..size].as_ptr().cast());
        // SAFETY: the value is null or has `size` bytes.
        checked(unsafe { kernel::set_kernel_arg(self.kernel.0, index as u32, size, value) })
            .with_context(|| format!("argument {index}"))
    }

    pub fn set_memory(&self, index: usize, object: &Handle) -> Result<()> {
        let address = object.0 as usize;
        self.set(index, size_of::<usize>(), Some(bytemuck::bytes_of(&address)))
    }

    /// Launches the kernel and waits for it.
    pub fn run(&self) -> Result<()> {
        let Job { global, local, .. } = self.job;
        let local = local.first().map_or(null(), |_| local[..global.len()].as_ptr());
        let (dimensions, global) = (global.len() as u32, global.as_ptr());
        let (queue, kernel) = (self.device.queue.0, self.kernel.0);
        // SAFETY: both ranges have a size for each dimension.
        let event = unsafe {
            queue::enqueue_nd_range_kernel(
                queue,
                kernel,
                dimensions,
                null(),
                global,
                local,
                0,
                null(),
            )
        };
        let _event = owned(event, event::release_event).context("launch")?;
        self.device.finish()
    }

    /// The contents of the last argument, where every kernel here puts its result.
    pub fn result(&self) -> Result<Vec<u8>> {
        match (self.job.arguments.last(), self.memory.last()) {
            (Some(Argument::Memory(shape)), Some(object)) => self.device.read(object, shape),
            _ => Err(anyhow!("the last argument is not memory")),
        }
    }
}
