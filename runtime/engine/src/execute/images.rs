//! Image reads, writes and queries, a chunk at a time.

use super::code::{Call, Reg};
use super::machine::Machine;
use super::reports::Seen;
use crate::ir::{Action, ImageQuery, Sampling};
use cacl_builtins::image::Image;
use cacl_builtins::lanes::{Bits, CHUNK};
use cacl_protocol::{Finding, Kind};

type Chunk = [u32; CHUNK];

impl Machine<'_> {
    /// # Safety
    /// The launch's images are valid.
    pub unsafe fn image_call(&mut self, call: &Call) {
        // The image and the sampler are almost always the same in all lanes.
        let selectors =
            &call.inputs[..if matches!(call.action, Action::ImageRead(_)) { 2 } else { 1 }];
        let is_uniform = selectors.iter().all(|input| input.is_uniform());
        let mut results = [[0; CHUNK]; 4];
        for chunk in Bits(self.mask.chunks) {
            let word = self.mask.word(chunk);
            // SAFETY: as the caller promises.
            unsafe {
                if is_uniform {
                    self.image_lanes(call, chunk, word, true, &mut results);
                } else {
                    Bits(word).for_each(|bit| {
                        self.image_lanes(call, chunk, 1 << bit, false, &mut results)
                    });
                }
            }
        }
    }

    /// A coordinate or a channel is uniform only if it is the constant zero.
    fn chunk_of<'c>(&self, register: Reg, chunk: usize) -> &'c Chunk {
        static ZEROS: Chunk = [0; CHUNK];
        match register.stride {
            // SAFETY: it is a varying register of 32 bits, which the step's results do not share.
            4 => unsafe { &*self.pointer::<Chunk>(register.offset).add(chunk) },
            _ => &ZEROS,
        }
    }

    unsafe fn image_lanes(
        &mut self,
        call: &Call,
        chunk: usize,
        word: u32,
        is_whole: bool,
        results: &mut [Chunk; 4],
    ) {
        let lane = chunk * CHUNK + word.trailing_zeros() as usize;
        let argument = self.read(call.inputs[0], lane) as usize;
        let image = self.job.image(argument);
        let input = |index: usize| self.chunk_of(call.inputs[index], chunk);
        let simd = self.job.simd;
        let (outside, first_coordinate) = match (call.action, image) {
            (Action::ImageQuery(query), Some(image)) => {
                results[0] = [answer(image, query); CHUNK];
                (0, 0)
            }
            (Action::ImageRead(sampling), Some(image)) => {
                let sampler = if sampling == Sampling::None {
                    0
                } else {
                    self.read(call.inputs[1], lane) as u32
                };
                let at = [input(2), input(3), input(4)];
                // SAFETY: the caller vouches for the image.
                (
                    unsafe {
                        image.sample(simd, sampler, sampling == Sampling::Float, at, word, results)
                    },
                    2,
                )
            }
            (Action::ImageWrite, Some(image)) => {
                let texel = [input(4), input(5), input(6), input(7)];
                // SAFETY: the caller vouches for the image.
                (unsafe { image.write(simd, [input(1), input(2), input(3)], word, texel) }, 1)
            }
            _ => (0, 0),
        };
        for (output, result) in call.outputs.into_iter().zip(&*results) {
            match output {
                // SAFETY: it is a varying register of 32 bits, and holds the batch's chunks.
                Some(Reg { offset, stride: 4 }) if is_whole => unsafe {
                    self.pointer::<Chunk>(offset).add(chunk).write(*result)
                },
                _ => self.write(output, lane, result[lane % CHUNK].into()),
            }
        }
        let Some(image) = image else { return };
        let at = |machine: &Self, lane| {
            [0, 1, 2].map(|d| machine.read(call.inputs[first_coordinate + d], lane) as u32)
        };
        for lane in Bits(outside).map(|bit| chunk * CHUNK + bit) {
            self.report(
                Seen { site: call.site, kind: Kind::OutOfBounds, other: None },
                lane,
                true,
                |machine| machine.outside_image(call.action, argument, image, at(machine, lane)),
            );
        }
        if self.races.is_some()
            && matches!(call.action, Action::ImageWrite | Action::ImageRead(Sampling::None))
        {
            for lane in Bits(word & !outside).map(|bit| chunk * CHUNK + bit) {
                self.watch_texel(call, lane, argument, image, at(self, lane).map(u32::cast_signed));
            }
        }
    }

    fn outside_image(
        &self,
        action: Action,
        argument: usize,
        image: &Image,
        at: [u32; 3],
    ) -> Finding {
        let [x, y, z] = at.map(|bits| match action {
            Action::ImageRead(Sampling::Float) => f32::from_bits(bits).to_string(),
            _ => (bits as i32).to_string(),
        });
        let verb = if action == Action::ImageWrite { "write" } else { "read" };
        let name = self.job.argument_name(argument);
        let Image { width, height, depth, layers, .. } = image;
        let layers = if *layers > 1 { format!(" in {layers} layers") } else { String::new() };
        let message = format!(
            "{verb} at ({x}, {y}, {z}) of image `{name}`, which is {width} x {height} x {depth}{layers}"
        );
        Finding { object: Some(name), ..Finding::new(Kind::OutOfBounds, message) }
    }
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
