//! Loops whose trip counts differ by work-item, for which the engine reorders its lanes.

use crate::harness::*;

const ROWS: u32 = 700;

const ROW_HASHES: &str = "
kernel void k(global const uint *starts, global const uint *in, global ulong *out) {
    uint row = get_global_id(0);
    ulong hash = row;
    if (row % 7 != 3)
        for (uint i = starts[row]; i < starts[row + 1]; i++) hash = hash * 31 + in[i];
    out[row] = hash + row;
}";

fn starts() -> Vec<u32> {
    let lengths = (0..ROWS).map(|row| row * 37 % 61);
    let ends = lengths.scan(0, |end, length| {
        *end += length;
        Some(*end)
    });
    std::iter::once(0).chain(ends).collect()
}

#[test]
fn each_work_item_keeps_its_own_result() {
    let (cl, starts) = (Session::new(), starts());
    let input: Vec<u32> = (0..starts[ROWS as usize]).collect();
    let out = cl.buffer(&[0u64; ROWS as usize]);
    let kernel = cl.kernel(ROW_HASHES, "");
    cl.run(kernel, &[&cl.buffer(&starts), &cl.buffer(&input), &out], &[ROWS as usize]);
    let hash = |(row, ends): (u64, &[u32])| {
        let items = (ends[0]..ends[1]).filter(|_| row % 7 != 3);
        items.fold(row, |hash, i| hash.wrapping_mul(31).wrapping_add(i.into())).wrapping_add(row)
    };
    assert_eq!(cl.read::<u64>(out), (0..).zip(starts.windows(2)).map(hash).collect::<Vec<_>>());
}

#[test]
fn a_finding_names_the_work_item_and_not_its_lane() {
    let run = isolated(&[], || {
        let cl = Session::new();
        let source =
            "kernel void k(global const uint *starts, global const uint *links, global uint *out) {
            uint row = get_global_id(0), sum = 0, from = starts[row], to = starts[row + 1];
            for (uint i = from; i < to; i++) sum += starts[links[i]];
            out[row] = sum;
        }";
        let starts = starts();
        let mut links = vec![0; starts[ROWS as usize] as usize];
        links[starts[100] as usize + 2] = ROWS + 1;
        let out = cl.buffer(&[0u32; ROWS as usize]);
        let arguments = [cl.buffer(&starts), cl.buffer(&links)];
        cl.run(cl.kernel(source, ""), &[&arguments[0], &arguments[1], &out], &[ROWS as usize]);
    });
    let findings = run.findings();
    assert_eq!((findings.len(), findings[0].count), (1, 1), "{}", run.stderr);
    assert_eq!(findings[0].work_item.map(|item| item.global), Some([100, 0, 0]));
}

#[test]
fn a_bound_that_the_loop_changes_is_read_again() {
    let cl = Session::new();
    let source = "kernel void k(global const int *ends, global int *alias, global int *trips) {
        int id = get_global_id(0), i = 0;
        for (; i < ends[id]; i++) alias[id]--;
        trips[id] = i;
    }";
    let (ends, trips) = (cl.buffer(&(0..100).collect::<Vec<i32>>()), cl.buffer(&[0; 100]));
    cl.run(cl.kernel(source, ""), &[&ends, &ends, &trips], &[100]);
    assert_eq!(cl.read::<i32>(trips), (0..100).map(|end| (end + 1) / 2).collect::<Vec<_>>());
}
