//! Texel layouts, and sampling against a model that works one lane at a time.

use crate::inputs::levels;
use cacl_builtins::image::{Format, Image, Kind, Read};
use cacl_builtins::lanes::CHUNK;
use fastrand::Rng;
use std::array::from_fn;

const RGBA: u32 = 0x10B5;
const UNORM8: u32 = 0x10D2;
const FLOAT: u32 = 0x10DE;

/// An image with padded rows and slices, and the bytes that it points to.
fn image(kind: Kind, format: Format, width: u32) -> (Image, Vec<u8>) {
    let (height, depth, layers) = match kind {
        Kind::Buffer | Kind::One => (1, 1, 1),
        Kind::OneArray => (1, 1, 3),
        Kind::Two => (4, 1, 1),
        Kind::TwoArray => (4, 1, 3),
        Kind::Three => (4, 3, 1),
    };
    let row_pitch = (width as usize + 1) * format.element_size();
    let (data, slice_pitch) = (std::ptr::null_mut(), 5 * row_pitch);
    let image = Image { data, kind, format, width, height, depth, layers, row_pitch, slice_pitch };
    let mut bytes = vec![0; image.size_in_bytes()];
    (Image { data: bytes.as_mut_ptr(), ..image }, bytes)
}

/// A read of all components, with float coordinates if it has a sampler.
fn read_at(sampler: u32, at: [&[u32; CHUNK]; 3], active: u32) -> Read<'_> {
    Read { sampler, has_float_coordinates: sampler != 0, at, active, wanted: 0xf }
}

#[test]
fn colours_have_the_specified_bytes() {
    let texel =
        |order, channel_type, colour| Format::from_cl(order, channel_type).unwrap().encode(colour);
    let colour = [1.5, 0.5, -1.0, 0.2].map(f32::to_bits);
    assert_eq!(texel(RGBA, UNORM8, colour), [255, 128, 0, 51]);
    assert_eq!(texel(0x10B6, UNORM8, colour), [0, 128, 255, 51], "BGRA");
    assert_eq!(texel(0x10B7, 0x10D0, colour), [25, 127, 64, 129], "ARGB, snorm");
    assert_eq!(texel(0x10C1, UNORM8, colour), [255, 188, 0, 51], "sRGBA");
    assert_eq!(texel(0x10B4, 0x10D4, colour), [0, 0xfc], "RGB, 565");
    assert_eq!(texel(0x10B3, 0x10DD, colour), [0, 0x3e, 0x66, 0x32], "RA, half");
    assert_eq!(texel(0x10B8, UNORM8, colour), [255], "intensity");
    assert_eq!(texel(RGBA, UNORM8, [f32::NAN.to_bits(); 4]), [0; 4]);
    assert_eq!(texel(RGBA, 0x10D7, [300, -300i32 as u32, 5, !0]), [127, 128, 5, 255], "signed");
    assert_eq!(texel(RGBA, 0x10DA, [300, 0, 5, !0]), [255, 0, 5, 255], "unsigned");
    assert_eq!(Format::from_cl(0x10B6, FLOAT), None);
}

#[test]
fn every_format_reads_back_what_active_lanes_wrote() {
    let mut rng = Rng::with_seed(7);
    for (format, simd) in Format::all().flat_map(|format| levels().map(|simd| (format, simd))) {
        let (image, bytes) = image(Kind::Two, format, 30);
        let mut component = |lane| match lane {
            _ if format.is_integer() => rng.u32(..) >> rng.u32(..32),
            0 => 1f32.to_bits(),
            _ => (rng.f32() * 3.0 - 1.0).to_bits(),
        };
        let colours: [[u32; CHUNK]; 4] = from_fn(|_| from_fn(&mut component));
        let (at, active) =
            ([&from_fn(|x| x as u32), &[3; CHUNK], &[0; CHUNK]], !(1 << 9 | 1 << 30));
        let mut read = [[7; CHUNK]; 4];
        // SAFETY: `bytes` is the image's memory.
        unsafe {
            assert_eq!(image.write(simd, at, active, colours.each_ref()), 1 << 31);
            assert_eq!(image.sample(simd, &read_at(0, at, active), &mut read), 1 << 31);
        }
        assert_eq!(read.map(|lanes| lanes[31]), [0; 4]);
        if !format.is_integer() {
            assert!(read.iter().any(|lanes| lanes[0] == 1f32.to_bits()), "{format:?}");
            assert!(read.iter().all(|lanes| [0, 1f32.to_bits()].contains(&lanes[0])), "{format:?}");
        }
        let mut expected = vec![0; bytes.len()];
        for lane in (0..30).filter(|&lane| lane != 9) {
            let texel = format.encode(colours.map(|lanes| lanes[lane]));
            let again = format.encode(read.map(|lanes| lanes[lane]));
            // The lowest snorm code reads as the one above it.
            let has_lowest =
                [0x10D0, 0x10D1].contains(&format.channel_type()) && texel.contains(&0x80);
            assert!(again == texel || has_lowest, "{format:?}");
            let offset = image.texel_offset([lane as i32, 3, 0]).unwrap();
            expected[offset..][..texel.len()].copy_from_slice(&texel);
        }
        assert_eq!(bytes, expected, "{format:?}");
    }
}

/// The texels along one axis that a coordinate reads, with their weights.
fn taps(sampler: u32, at: f32, size: i32) -> Vec<(i32, f32)> {
    let at = if sampler & 1 == 0 { at } else { at * size as f32 };
    let address = |position: i32| match (sampler & 0xe, position.rem_euclid(2 * size)) {
        (4, _) => position,
        (6, _) => position.rem_euclid(size),
        (8, folded) => folded.min(2 * size - 1 - folded),
        _ => position.clamp(0, size - 1),
    };
    if sampler & 0x20 == 0 {
        return vec![(address(at.floor() as i32), 1.0)];
    }
    let (before, weight) = ((at - 0.5).floor() as i32, (at - 0.5).rem_euclid(1.0));
    vec![(address(before), 1.0 - weight), (address(before + 1), weight)]
}

#[test]
fn every_sampler_on_every_kind() {
    let mut rng = Rng::with_seed(8);
    let format = Format::from_cl(0x10B0, UNORM8).unwrap();
    let kinds = [
        (Kind::One, 1),
        (Kind::OneArray, 1),
        (Kind::Two, 2),
        (Kind::TwoArray, 2),
        (Kind::Three, 3),
    ];
    for (kind, dimensions) in kinds {
        let (image, mut bytes) = image(kind, format, 5);
        rng.fill(&mut bytes);
        for sampler in [2, 3, 4, 5, 7, 9].into_iter().flat_map(|mode| [mode | 0x10, mode | 0x20]) {
            let span = if sampler & 1 == 0 { 6.0 } else { 2.0 };
            // Off the texels' edges, where mirrored and plain rounding differ.
            let mut coordinate = |_| (f32::from(rng.u8(..)) + 0.25 - 64.0) / 128.0 * span;
            let at: [[f32; CHUNK]; 3] = from_fn(|_| from_fn(&mut coordinate));
            let bits = at.map(|lanes| lanes.map(f32::to_bits));
            let reads = levels().map(|simd| {
                let mut read = [[7; CHUNK]; 4];
                // SAFETY: `bytes` is the image's memory.
                let outside = unsafe {
                    image.sample(simd, &read_at(sampler, bits.each_ref(), !0), &mut read)
                };
                assert_eq!(outside, 0);
                read
            });
            assert!(reads.iter().all(|read| *read == reads[0]));
            for lane in 0..CHUNK {
                let [xs, ys, zs] = from_fn(|axis| match at[axis][lane] {
                    at if axis < dimensions => taps(sampler, at, [5, 4, 3][axis]),
                    at => vec![((at.round_ties_even() as i32).clamp(0, 2), 1.0)],
                });
                let mut expected = 0.0;
                for ((x, a), (y, b)) in xs.iter().flat_map(|x| ys.iter().map(move |y| (x, y))) {
                    for (z, c) in &zs {
                        let texel =
                            image.texel_offset([*x, *y, *z]).map_or(0, |offset| bytes[offset]);
                        expected += a * b * c * f32::from(texel) / 255.0;
                    }
                }
                let [red, rest @ ..] = reads[0].map(|lanes| f32::from_bits(lanes[lane]));
                assert!(
                    (red - expected).abs() < 1e-5,
                    "{kind:?} with {sampler:x}: {red}, not {expected}"
                );
                assert_eq!(rest, [0.0, 0.0, 1.0]);
            }
        }
    }
}

#[test]
fn a_filter_gives_the_same_bits_whether_or_not_another_lane_is_at_an_edge() {
    const WIDTH: u32 = 90;
    let mut rng = Rng::with_seed(9);
    for format in Format::all().filter(|format| format.element_size() == 4 && !format.is_integer())
    {
        let (image, mut bytes) = image(Kind::Two, format, WIDTH);
        // No float is a NaN or infinite.
        bytes.fill_with(|| rng.u8(..) & 0xbb);
        for (sampler, step) in [0x22, 0x24, 0x23, 0x27, 0x29, 0x14, 0x15, 0x17, 0x19]
            .into_iter()
            .flat_map(|it| [0.3, 2.0, -2.0, 11.0].map(|step| (it, step)))
        {
            let scales = if sampler & 1 == 0 { [1.0; 2] } else { [WIDTH as f32, 4.0] };
            let (start, row) = (rng.f32() * 89.0, 0.5 + rng.f32() * 2.9);
            let across = |lane| (0.5 + (start + step * lane as f32).rem_euclid(88.9)) / scales[0];
            let mut xs: [u32; CHUNK] = from_fn(|lane| across(lane).to_bits());
            xs[31] = (-0.5f32).to_bits();
            let at = [&xs, &[(row / scales[1]).to_bits(); CHUNK], &[0; CHUNK]];
            for simd in levels() {
                let [inside, with_edge] = [!0 >> 1, !0].map(|active| {
                    let mut read = [[7; CHUNK]; 4];
                    // SAFETY: `bytes` is the image's memory.
                    unsafe { image.sample(simd, &read_at(sampler, at, active), &mut read) };
                    read.map(|lanes| lanes[..31].to_vec())
                });
                assert_eq!(
                    inside, with_edge,
                    "{format:?} with {sampler:x}, step {step}, at {simd:?}"
                );
            }
        }
    }
}

#[test]
fn wild_coordinates_are_reported_only_without_addressing() {
    let (image, _bytes) = image(Kind::Three, Format::from_cl(RGBA, FLOAT).unwrap(), 5);
    let wild = [f32::NAN, f32::INFINITY, -1e30, 3e9, -0.1, 0.0, 0.1, 0.9];
    let at = from_fn(|lane| wild[lane % 8].to_bits());
    for (sampler, simd) in (0x10..0x30).flat_map(|sampler| levels().map(|simd| (sampler, simd))) {
        // SAFETY: `_bytes` is the image's memory.
        let outside =
            unsafe { image.sample(simd, &read_at(sampler, [&at; 3], 0xff), &mut [[0; CHUNK]; 4]) };
        assert_eq!(outside, if sampler & 0xe == 0 { 0x1f } else { 0 }, "{sampler:x}");
    }
}
