//! The host program of a planted case, with the mistakes that its `run:` line asks for.

use super::cases;
use crate::{
    device::{Bound, Device, Handle, owned},
    job::{self, Argument, Job, Memory},
};
use anyhow::{Context, Result, bail};
use cacl_protocol::Kind;
use cl3::{
    command_queue as queue,
    event::release_event,
    memory::{self, CL_MAP_READ, CL_MAP_WRITE},
    memory::{CL_MEM_READ_ONLY, CL_MEM_READ_WRITE, CL_MEM_WRITE_ONLY},
};
use std::{
    ffi::c_void,
    ptr::{null, null_mut},
};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Variant {
    Bug,
    Twin,
}

/// An argument such as `ints(64)`. Sizes count ints, or an image's side.
type Word<'a> = (&'a str, usize);

pub fn launch(name: &str, variant: Variant) -> Result<()> {
    let case = cases::all()?.into_iter().find(|case| case.name == name);
    let case = case.context("no such case")?;
    let (mut words, choice) = (Vec::new(), ["bug", "twin"][variant as usize]);
    for word in case.run.split(' ') {
        let (bug, twin) = word.split_once('|').unwrap_or((word, word));
        words.push([bug, twin][variant as usize]);
    }
    let (global, local) = job::parse_range(words[0])?;
    let words = words[1..].iter().map(|word| {
        let (what, count) = word.trim_end_matches(')').split_once('(').unwrap_or(("int", word));
        Ok((what, count.parse()?))
    });
    let words: Vec<Word<'_>> = words.collect::<Result<_>>()?;
    let arguments = words.iter().map(argument).collect::<Result<_>>()?;
    let job = Job { arguments, global, local };

    let device = Device::open()?;
    let options = format!("{} -DPLANT(bug,twin)={choice}", case.options);
    let mut bound = device.bind(&device.build(case.source, &options)?, name, &job)?;
    // Every case that needs more than an allocation has it in its first argument.
    let mapping = prepare_first(&device, &mut bound, words[0])?;
    let ran = bound.run();
    if let Some(mapping) = mapping {
        unmap(&device, &bound.memory[0], mapping)?;
    }
    let may_fail = variant == Variant::Bug && matches!(case.kind, Kind::ApiError | Kind::Released);
    if may_fail { Ok(()) } else { ran }
}

fn argument(&(what, count): &Word<'_>) -> Result<Argument> {
    let counting = |flags, count| Memory::filled(flags, &Vec::from_iter(0..count as u32));
    Ok(Argument::Memory(match what {
        "int" => return Ok(job::int(count)),
        "local" => return Ok(Argument::Local(4 * count)),
        "image" => return Ok(job::input_image(count, &vec![9; 4 * count * count])),
        "fresh_image" => return Ok(job::output_image(count)),
        "zeros" => Memory::filled(CL_MEM_READ_WRITE, &vec![0u32; count]),
        "fresh" | "half_written" => Memory::fresh(CL_MEM_READ_WRITE, 4 * count),
        "read_only" => counting(CL_MEM_READ_ONLY, count),
        "write_only" => counting(CL_MEM_WRITE_ONLY, count),
        "part" => counting(CL_MEM_READ_WRITE, 4 * count),
        "ints" | "mapped" | "mapped_to_read" | "unmapped" | "released" | "leaked"
        | "read_too_far" => counting(CL_MEM_READ_WRITE, count),
        _ => bail!("`{what}` is not a kind of argument"),
    }))
}

/// Gives the address of a mapping that is left open.
fn prepare_first(
    device: &Device,
    bound: &mut Bound<'_>,
    (what, count): Word<'_>,
) -> Result<Option<*mut c_void>> {
    let size = 4 * count;
    match what {
        "mapped" => return map(device, &bound.memory[0], CL_MAP_WRITE, size).map(Some),
        "mapped_to_read" => return map(device, &bound.memory[0], CL_MAP_READ, size).map(Some),
        "unmapped" => {
            let buffer = &bound.memory[0];
            unmap(device, buffer, map(device, buffer, CL_MAP_WRITE, size)?)?;
        }
        "released" => drop(bound.memory.remove(0)),
        "leaked" => std::mem::forget(bound.memory.remove(0)),
        "read_too_far" => drop(device.read(&bound.memory[0], &Memory::fresh(0, size + 4))),
        "half_written" => {
            let (half, buffer) = (vec![1u8; size / 2], bound.memory[0].0);
            let (queue, from) = (device.queue.0, half.as_ptr().cast());
            // SAFETY: the write blocks, and takes the bytes that `half` has.
            let event = unsafe {
                queue::enqueue_write_buffer(queue, buffer, 1, 0, half.len(), from, 0, null())
            };
            owned(event, release_event)?;
        }
        "part" => {
            let (region, kind) = ([0, size], memory::CL_BUFFER_CREATE_TYPE_REGION);
            // SAFETY: a `cl_buffer_region` is an origin and a size.
            let part = unsafe {
                memory::create_sub_buffer(bound.memory[0].0, 0, kind, region.as_ptr().cast())
            };
            let part = owned(part, memory::release_mem_object)?;
            bound.set_memory(0, &part)?;
            bound.memory.push(part);
        }
        _ => {}
    }
    Ok(None)
}

fn map(device: &Device, buffer: &Handle, flags: u64, size: usize) -> Result<*mut c_void> {
    let (queue, mut address) = (device.queue.0, null_mut());
    // SAFETY: both handles are live, and the address is never read through.
    let event = unsafe {
        queue::enqueue_map_buffer(queue, buffer.0, 1, flags, 0, size, &mut address, 0, null())
    };
    owned(event, release_event).map(|_| address)
}

fn unmap(device: &Device, buffer: &Handle, address: *mut c_void) -> Result<()> {
    // SAFETY: the address came from mapping this buffer.
    let event =
        unsafe { queue::enqueue_unmap_mem_object(device.queue.0, buffer.0, address, 0, null()) };
    owned(event, release_event)?;
    device.finish()
}
