//! Image reads, writes and queries, a chunk at a time.

use super::raw_texels::RawTexels;
use crate::code::{ImageOperation, ImageQuery, ImageStep, Reg, Sampling};
use crate::execute::observer::{Observers, TexelAccesses, TexelVisitor};
use crate::execute::state::{FindingKey, Machine};
use cacl_builtins::image::{Aligned, Image, Read};
use cacl_builtins::lanes::{Bits, CHUNK};
use cacl_protocol::{Finding, Kind};

type Chunk = [u32; CHUNK];

static ZEROS: Chunk = [0; CHUNK];

/// Lanes of one chunk that use the same image and sampler.
#[derive(Clone, Copy)]
struct Part {
    chunk: usize,
    lanes: u32,
    /// They are all the chunk's active lanes, so results can be written for the whole chunk.
    is_whole: bool,
}

/// # Safety
/// The launch's images are valid.
pub unsafe fn image(machine: &mut Machine, observers: &mut Observers, step: &ImageStep) {
    // The image and the sampler are almost always the same in all lanes.
    let is_whole = step.image.is_uniform()
        && !matches!(step.operation, ImageOperation::Read { sampler, .. } if !sampler.is_uniform());
    let results = &mut Aligned([[0; CHUNK]; 4]).0;
    let mut chunks = machine.mask.chunks;
    if is_whole && !machine.job.tables.variant.observes_accesses {
        // SAFETY: as the caller promises.
        chunks = unsafe { read_plainly(machine, step, results) }.unwrap_or(chunks);
    }
    for chunk in Bits(chunks) {
        let mut left = machine.mask.word(chunk);
        while left != 0 {
            let lanes = if is_whole { left } else { 1 << left.trailing_zeros() };
            left ^= lanes;
            // SAFETY: as the caller promises.
            unsafe { run_part(machine, observers, step, Part { chunk, lanes, is_whole }, results) };
        }
    }
}

/// The short way for a read with one image and one sampler. Gives the chunks that have something to report,
/// or `None` if the step is of another kind.
unsafe fn read_plainly(
    machine: &Machine,
    step: &ImageStep,
    results: &mut [Chunk; 4],
) -> Option<u32> {
    let ImageOperation::Read { sampling, sampler } = step.operation else { return None };
    let are_varying = step.outputs.iter().flatten().all(|output| output.stride == 4);
    if matches!(sampling, Sampling::Raw(_)) || !are_varying || step.shadow_output.is_some() {
        return None;
    }
    let image = machine.job.image(machine.read(step.image, 0) as usize)?;
    let (sampler, mut left, mut is_known) = (machine.read(sampler, 0) as u32, 0, false);
    let mut read = read_of(step, sampling, sampler, [&ZEROS; 3], 0);
    for chunk in Bits(machine.mask.chunks) {
        if !is_known {
            (read.at, read.active) =
                (step.at.map(|it| chunk_of(machine, it, chunk)), machine.mask.word(chunk));
            // SAFETY: the caller vouches for the image.
            if unsafe { image.sample(machine.job.simd, &read, results) } != 0 {
                left |= 1 << chunk;
                continue;
            }
            is_known = step.is_one_place;
        }
        for (output, result) in step.outputs.iter().zip(&*results) {
            // SAFETY: it is a varying register of 32 bits, and holds the batch's chunks.
            output.inspect(|it| unsafe {
                machine.pointer::<Chunk>(it.offset).add(chunk).write(*result)
            });
        }
    }
    Some(left)
}

fn read_of<'c>(
    step: &ImageStep,
    sampling: Sampling,
    sampler: u32,
    at: [&'c Chunk; 3],
    active: u32,
) -> Read<'c> {
    let wanted = (0..4).map(|part| u32::from(step.outputs[part].is_some()) << part).sum();
    Read { sampler, has_float_coordinates: sampling == Sampling::Float, at, active, wanted }
}

fn chunk_of<'c>(machine: &Machine, register: Reg, chunk: usize) -> &'c Chunk {
    match register.stride {
        // SAFETY: it is a varying register of 32 bits, which the step's results do not share.
        4 => unsafe { &*machine.pointer::<Chunk>(register.offset).add(chunk) },
        _ => &ZEROS,
    }
}

unsafe fn run_part(
    machine: &mut Machine,
    observers: &mut Observers,
    step: &ImageStep,
    Part { chunk, lanes, is_whole }: Part,
    results: &mut [Chunk; 4],
) {
    let first = chunk * CHUNK + lanes.trailing_zeros() as usize;
    let argument = machine.read(step.image, first) as usize;
    let (image, simd) = (machine.job.image(argument), machine.job.simd);
    let input = |register| chunk_of(machine, register, chunk);
    let at = step.at.map(input);
    let writes = matches!(step.operation, ImageOperation::Write { .. });
    let raw = |image, bytes: u8| RawTexels { image, at, bytes: bytes.into(), writes };
    let read = |sampling, sampler, active| read_of(step, sampling, sampler, at, active);
    let outside = match (step.operation, image) {
        (_, None) => 0,
        _ if writes && !machine.job.may_write_image(argument) => {
            let message = "write to a read-only image";
            return machine.report_plainly(Kind::Access, step.site, first, message);
        }
        (ImageOperation::Read { sampling: Sampling::Raw(bytes), .. }, Some(image)) => {
            // SAFETY: the caller vouches for the image.
            unsafe { raw(image, bytes).transfer(lanes, &mut results[0]) }
        }
        (ImageOperation::Write { sampling: Sampling::Raw(bytes), texel }, Some(image)) => {
            // SAFETY: the caller vouches for the image.
            unsafe { raw(image, bytes).transfer(lanes, &mut input(texel[0]).clone()) }
        }
        (ImageOperation::Query(query), Some(image)) => {
            results[0] = [answer(image, query); CHUNK];
            0
        }
        (ImageOperation::Read { sampling, sampler }, Some(image)) => {
            let sampler = machine.read(sampler, first) as u32;
            // SAFETY: the caller vouches for the image.
            unsafe { image.sample(simd, &read(sampling, sampler, lanes), results) }
        }
        (ImageOperation::Write { texel, .. }, Some(image)) => {
            // SAFETY: the caller vouches for the image.
            unsafe { image.write(simd, at, lanes, texel.map(input)) }
        }
    };
    for (output, result) in step.outputs.into_iter().zip(&*results) {
        match output {
            // SAFETY: it is a varying register of 32 bits, and holds the batch's chunks.
            Some(Reg { offset, stride: 4 }) if is_whole => unsafe {
                machine.pointer::<Chunk>(offset).add(chunk).write(*result)
            },
            _ => machine.write(output, first, result[first % CHUNK].into()),
        }
    }

    if step.shadow_output.is_some() {
        Bits(lanes).for_each(|bit| machine.write(step.shadow_output, chunk * CHUNK + bit, 0));
    }

    let Some(image) = image else { return };
    let position = |bit: usize| at.map(|axis| axis[bit].cast_signed());
    for bit in Bits(outside) {
        report_outside(machine, step, chunk * CHUNK + bit, (argument, image), position(bit));
    }
    let (sampling, sampler) = match step.operation {
        _ if !machine.job.tables.variant.observes_accesses => return,
        ImageOperation::Query(_) => return,
        ImageOperation::Write { sampling, .. } => (sampling, 0),
        ImageOperation::Read { sampling, sampler } => {
            (sampling, machine.read(sampler, first) as u32)
        }
    };
    let texels = |visit: &mut TexelVisitor| {
        let mut visit = |bit: usize, texel| visit(chunk * CHUNK + bit, texel);
        match sampling {
            Sampling::None => Bits(lanes & !outside).for_each(|bit| visit(bit, position(bit))),
            Sampling::Raw(bytes) => raw(image, bytes).each(lanes & !outside, visit),
            Sampling::Integer | Sampling::Float => {
                image.each_sampled(&read(sampling, sampler, lanes & !outside), &mut visit)
            }
        }
    };
    let ImageStep { site, shadow_output, .. } = *step;
    let accesses = TexelAccesses { site, image, argument, writes, shadow_output, texels: &texels };
    observers.iter_mut().for_each(|observer| observer.texels(machine, &accesses));
}

#[cold]
fn report_outside(
    machine: &mut Machine,
    step: &ImageStep,
    lane: usize,
    (argument, image): (usize, &Image),
    at: [i32; 3],
) {
    machine.report(FindingKey::new(Kind::OutOfBounds, step.site), lane, true, |machine| {
        let [x, y, z] = at.map(|bits| match step.operation {
            ImageOperation::Read { sampling: Sampling::Float, .. } => {
                f32::from_bits(bits.cast_unsigned()).to_string()
            }
            _ => bits.to_string(),
        });
        let verb = if matches!(step.operation, ImageOperation::Write { .. }) { "write" } else { "read" };
        let name = machine.job.argument_name(argument);
        let Image { width, height, depth, layers, .. } = image;
        let layers = if *layers > 1 { format!(" in {layers} layers") } else { String::new() };
        let message = format!(
            "{verb} at ({x}, {y}, {z}) of image `{name}`, which is {width} x {height} x {depth}{layers}"
        );
        Finding { object: Some(name), ..Finding::new(Kind::OutOfBounds, message) }
    });
}

fn answer(image: &Image, query: ImageQuery) -> u32 {
    match query {
        ImageQuery::Width => image.width,
        ImageQuery::Height => image.height,
        ImageQuery::Depth => image.depth,
        ImageQuery::ArraySize => image.layers,
        ImageQuery::ChannelOrder => image.format.channel_order(),
        ImageQuery::ChannelType => image.format.channel_type(),
    }
}
