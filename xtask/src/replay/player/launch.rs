//! Runs one launch from its recorded inputs, and judges the result.

use super::api::{Api, Called, Owned, Problem, c_string};
use super::memory::Memory;
use super::pointers::Relocation;
use super::program::Builder;
use crate::device::probe::Handle;
use crate::error::{Error, Result};
use crate::replay::compare::{self, Results, Spot, Tolerance, is_unset};
use crate::replay::{Recording, Verdict};
use crate::{files, host};
use cacl_protocol::env;
use cacl_protocol::recording::{Contents, Launch, Sampler, Value, Watch};
use camino::Utf8Path;
use opencl_sys::*;
use std::collections::HashMap;
use std::ops::Range;
use std::ptr::null;
use std::rc::Rc;

/// What another driver gets for the bytes that nothing had written. It is free to have anything there,
/// and with this a kernel that depends on them differs every time.
const GARBAGE: u8 = 0xcd;

/// A built program.
pub struct Loaded<'a> {
    api: &'a Api,
    program: Owned,
    /// The SVM of earlier launches, which the program's variables may point to, by its recorded
    /// address and size.
    kept: HashMap<(u64, usize), Rc<Memory<'a>>>,
}

impl<'a> Loaded<'a> {
    pub fn new(
        api: &'a Api,
        recording: &Recording,
        launch: &Launch,
        scratch: &Utf8Path,
    ) -> Called<Self> {
        if launch.instance.is_some() && !api.has_global_variables() {
            return Err(Problem::Unsupported("the device has no program-scope variables".into()));
        }
        let program = Builder { api, recording, scratch }.build(launch.program)?;
        Ok(Loaded { api, program, kept: HashMap::new() })
    }

    /// Without a tolerance it compares nothing.
    pub fn play(
        &mut self,
        recording: &Recording,
        launch: &Launch,
        watch: Option<Spot>,
        tolerance: Option<Tolerance>,
    ) -> Called<Verdict> {
        let (api, name) = (self.api, c_string(&launch.kernel));
        let blocks = (0..launch.memory.len()).map(|block| self.memory_for(launch, block));
        let blocks = blocks.collect::<Called<Vec<_>>>()?;
        let relocation =
            Relocation::new(launch.memory.iter().zip(&blocks).filter_map(|(block, memory)| {
                Some((block.address?, block.size, memory.address()?.addr() as u64))
            }));
        let mut inputs = Vec::new();
        for (block, memory) in launch.memory.iter().zip(&blocks) {
            let (mut bytes, unset) = self.read(recording, block.before)?;
            relocation.apply(&mut bytes);
            // cacl's runtime must see for itself which bytes were never written.
            let parts = set_parts(unset.as_deref().filter(|_| api.is_cacl), bytes.len());
            memory.write(&bytes, &parts)?;
            inputs.push(bytes);
        }
        // SAFETY: the program is built, and the name ends with a NUL.
        let kernel = unsafe {
            create!(api, clCreateKernel(self.program.handle, name.as_ptr()), clReleaseKernel)?
        };
        let _objects = set_arguments(api, kernel.handle, launch, &blocks, &relocation)?;
        watch.iter().try_for_each(|spot| ask_for_last_write(launch, &blocks, spot))?;
        api.run(kernel.handle, &launch.offset, &launch.global, launch.local.as_deref())?;

        let Some(tolerance) = tolerance else { return Ok(Verdict::Same) };
        let mut results = Vec::new();
        for ((block, memory), mut replayed) in launch.memory.iter().zip(&blocks).zip(inputs) {
            let Some(after) = block.after else {
                return Ok(Verdict::Skipped("it ran, but the recorded launch never ended".into()));
            };
            let (recorded, unset) = self.read(recording, after)?;
            memory.read(&mut replayed)?;
            relocation.undo(&mut replayed, &recorded);
            if let Some(mask) = unset.as_ref().filter(|_| api.is_cacl) {
                let offsets = (0..recorded.len()).filter(|offset| is_unset(mask, *offset));
                offsets.for_each(|offset| replayed[offset] = recorded[offset]);
            }
            results.push(Results { recorded, replayed, unset });
        }
        let difference = compare::first_difference(launch, &mut results, tolerance);
        Ok(difference.map_or(Verdict::Same, |it| Verdict::Differs(Box::new(it))))
    }

    fn memory_for(&mut self, launch: &Launch, block: usize) -> Called<Rc<Memory<'a>>> {
        let key = launch.memory[block].address.filter(|_| launch.instance.is_some());
        let key = key.map(|address| (address, launch.memory[block].size));
        if let Some(memory) = key.and_then(|key| self.kept.get(&key)) {
            return Ok(memory.clone());
        }
        let memory = Rc::new(Memory::allocate(self.api, launch, block)?);
        self.kept.extend(key.map(|key| (key, memory.clone())));
        Ok(memory)
    }

    /// A block's bytes, with garbage in those that are unset, and the mask of those.
    fn read(
        &self,
        recording: &Recording,
        contents: Contents,
    ) -> Result<(Vec<u8>, Option<Vec<u8>>)> {
        let mut bytes = recording.data(contents.data)?;
        let unset = contents.unset.map(|mask| recording.data(mask)).transpose()?;
        for (eight, bits) in bytes.chunks_mut(8).zip(unset.iter().flatten()) {
            match bits {
                0 => {}
                0xff => eight.fill(GARBAGE),
                _ => (0..eight.len())
                    .filter(|bit| bits >> bit & 1 != 0)
                    .for_each(|at| eight[at] = GARBAGE),
            }
        }
        Ok((bytes, unset))
    }
}

/// The runs of bytes that the mask does not mark as unset.
fn set_parts(unset: Option<&[u8]>, size: usize) -> Vec<Range<usize>> {
    let Some(mask) = unset else { return Vec::from_iter(std::iter::once(0..size)) };
    let mut parts = Vec::<Range<usize>>::new();
    for offset in (0..size).filter(|offset| !is_unset(mask, *offset)) {
        match parts.last_mut().filter(|last| last.end == offset) {
            Some(last) => last.end += 1,
            None => parts.push(offset..offset + 1),
        }
    }
    parts
}

/// Returns the samplers, sub-buffers and images that it made.
fn set_arguments(
    api: &Api,
    kernel: Handle,
    launch: &Launch,
    blocks: &[Rc<Memory>],
    relocation: &Relocation,
) -> Called<Vec<Owned>> {
    let mut made = Vec::new();
    let set = |index: u32, size: usize, value: *const u8| {
        // SAFETY: each caller passes a value of that size, or null.
        unsafe { call!(api, clSetKernelArg(kernel, index, size, value.cast())) }
    };
    let set_handle =
        |index, handle: Handle| set(index, size_of::<Handle>(), (&raw const handle).cast());
    for (index, argument) in (0..).zip(&launch.arguments) {
        match &argument.value {
            Value::Bytes(bytes) => {
                let mut bytes = bytes.clone();
                relocation.apply(&mut bytes);
                set(index, bytes.len(), bytes.as_ptr())
            }
            Value::Null => set_handle(index, std::ptr::null_mut()),
            Value::Local(size) => set(index, *size, null()),
            Value::Sampler(Sampler { normalized, addressing, filter }) => {
                let (context, normalized) = (api.context, cl_bool::from(*normalized));
                // SAFETY: it takes only numbers.
                let sampler = unsafe {
                    create!(
                        api,
                        clCreateSampler(context, normalized, *addressing, *filter),
                        clReleaseSampler
                    )?
                };
                set_handle(index, made.push_mut(sampler).handle)
            }
            Value::Image(image) => set_handle(index, blocks[image.block].image(image, &mut made)?),
            Value::Pointer(pointer) => match blocks[pointer.block].address() {
                // SAFETY: the device has SVM, and the offset lies in the allocation.
                Some(start) => unsafe {
                    call!(
                        api,
                        clSetKernelArgSVMPointer(kernel, index, start.add(pointer.offset).cast())
                    )
                },
                None => {
                    let bytes = pointer.offset..pointer.offset + pointer.size;
                    set_handle(
                        index,
                        blocks[pointer.block].buffer(bytes, pointer.access, &mut made)?,
                    )
                }
            },
        }?;
    }
    let svm = Vec::from_iter(blocks.iter().filter_map(|block| block.address()));
    if !svm.is_empty() {
        let (size, list) = (size_of_val(&svm[..]), svm.as_ptr().cast());
        // SAFETY: the device has SVM, and the list has the size passed.
        unsafe {
            call!(api, clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, size, list))?
        };
    }
    // A view must go before the object that it was made from.
    made.reverse();
    Ok(made)
}

/// Tells cacl's runtime which bytes to watch in the next launch.
fn ask_for_last_write(launch: &Launch, blocks: &[Rc<Memory>], spot: &Spot) -> Result {
    let Spot { argument, block, offset, size } = *spot;
    let watch = match blocks[block].address() {
        Some(start) => Some(Watch { argument: None, offset: start.addr() + offset, size }),
        None => {
            let within = argument
                .and_then(|it| blocks[block].offset_in(&launch.arguments[it].value, offset));
            within.map(|offset| Watch { argument, offset, size })
        }
    };
    let Some((path, watch)) = host::variable(env::WATCH).zip(watch) else { return Ok(()) };
    files::write(path.as_ref(), serde_json::to_string(&watch).map_err(Error::failed)?)
}
