//! Many maps at once.

use crate::harness::*;

#[test]
fn a_map_for_writing_is_refused_exactly_when_it_overlaps_another() {
    let cl = Session::new();
    let (buffer, mut random) = (cl.buffer(&[0u8; 1 << 16]), fastrand::Rng::with_seed(1));
    let start = cl.map(buffer, CL_MAP_READ, 0, 1).unwrap();
    let mut maps = vec![(0..1, false)];
    for _ in 0..4000 {
        if random.u8(..3) == 0 && !maps.is_empty() {
            // Of the maps at one address, the latest goes first.
            let offset = maps[random.usize(..maps.len())].0.start;
            maps.remove(maps.iter().rposition(|map| map.0.start == offset).unwrap());
            assert_eq!(
                enqueue!(clEnqueueUnmapMemObject(cl.queue, buffer, start.wrapping_add(offset))),
                0
            );
            continue;
        }
        let (offset, bits, writes) = (16 * random.usize(..2000), random.u32(..13), random.bool());
        let range = offset..offset + random.usize(1..=1 << bits);
        let clashes = writes
            && maps
                .iter()
                .any(|(other, writes)| *writes && other.start < range.end && offset < other.end);
        let mapped =
            cl.map(buffer, if writes { CL_MAP_WRITE } else { CL_MAP_READ }, offset, range.len());
        assert_eq!(
            mapped,
            if clashes { Err(CL_INVALID_OPERATION) } else { Ok(start.wrapping_add(offset)) }
        );
        maps.extend((!clashes).then_some((range, writes)));
    }
    assert_eq!(info!(u32, clGetMemObjectInfo(buffer, CL_MEM_MAP_COUNT)) as usize, maps.len());
}
