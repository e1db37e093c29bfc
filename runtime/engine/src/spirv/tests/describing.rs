//! What translation reports beside the code: signatures, variables and coverage counters.

use super::*;
use crate::{ParamKind, Space};
use cacl_builtins::image::Kind;

#[test]
fn a_signature_has_the_kinds_names_and_attributes_of_the_source() {
    let source = "typedef struct { char c; float3 v; } S;
        __attribute__((reqd_work_group_size(2, 3, 4), vec_type_hint(uint2)))
        kernel void k(global const uint4 *restrict a, S s, write_only image2d_t i, sampler_t m) {
            local short scratch[10];
            scratch[s.c] = 1;
        }";
    let (signature, _, _) = &link(&[compile(source)]).unwrap().kernels[0];
    let params = signature.params.iter();
    let params: Vec<_> =
        params.map(|p| (p.kind, &*p.type_name, p.name.as_deref().unwrap())).collect();
    let image = ParamKind::Image { kind: Kind::Two, is_depth: false, reads: false, writes: true };
    let expected = [
        (ParamKind::Pointer(Space::Global), "uint4*", "a"),
        (ParamKind::Value(32), "S", "s"),
        (image, "image2d_t", "i"),
        (ParamKind::Sampler, "sampler_t", "m"),
    ];
    assert_eq!(params, expected);
    assert!(signature.params[0].is_const && signature.params[0].is_restrict);
    assert_eq!(signature.required_work_group_size, Some([2, 3, 4]));
    assert_eq!(signature.attributes, "reqd_work_group_size(2,3,4) vec_type_hint(uint2)");
    assert_eq!(signature.local_memory, 20);
}

#[test]
fn variables_start_with_their_bytes_and_pointers() {
    let source = "global short table[4] = {1, 0x0302};
        global struct { char c; global short *p; } link = {7, &table[3]};";
    let variables = link(&[compile(source)]).unwrap().variables;
    let [table, link] = &variables[..] else { panic!("{} variables", variables.len()) };
    assert_eq!((&*table.name, table.size, &table.bytes[..]), ("table", 8, &[1, 0, 2, 3][..]));
    assert_eq!((link.size, &link.bytes[..]), (16, &[7][..]));
    let pointers: Vec<_> = link.pointers.iter().map(|p| (p.at, p.variable, p.offset)).collect();
    assert_eq!(pointers, [(8, 0, 6)]);
}

#[test]
fn counters_cover_uncalled_functions_and_every_outcome() {
    let source = "int unused(int x) { return x; }
        kernel void k(global int *p) {
            if (p[0])
                switch (p[1]) { case 1: p[2] = 1; break; case 5: p[3] = 1; }
        }";
    let counters = link(&[compile(source)]).unwrap().counters;
    let on = |line| counters.iter().filter(move |counter| counter.line == line);
    let outcomes = |line| on(line).filter_map(|counter| counter.branch).collect::<Vec<_>>();
    assert_eq!(on(1).count(), 1);
    assert_eq!(outcomes(3), [(0, 0), (0, 1)]);
    assert_eq!(outcomes(4), [(0, 0), (0, 1), (0, 2)]);
}

#[test]
fn either_byte_order_is_read() {
    let words = assemble("", "OpStore %out %one", "");
    let swapped = words.iter().map(|word| word.swap_bytes()).collect();
    assert_eq!(link(&[swapped]).unwrap().kernels[0].0.name, "k");
}

#[test]
fn the_text_of_real_kernels_reads_back_as_the_same_ir() {
    use crate::ir::text::{parse, print};
    let linked = link(&[compile(include_str!("seed.cl"))]).unwrap();
    let variables = crate::variables::Variables::new(linked.variables).unwrap();
    let variant = crate::variant::Variant {
        spans_items: [true; 3].into(),
        is_optimised: true,
        ..Default::default()
    };
    for (signature, mut function, _) in linked.kernels {
        crate::optimise::prepare(&mut function, &signature.name);
        let prepared = print(&function);
        crate::optimise::finish(&mut function, &signature.name, variant, &variables);
        for text in [prepared, print(&function)] {
            let read = parse(&text).unwrap();
            assert_eq!(crate::analyse::verify(&read), Ok(()));
            // An object without a name of its own is known by its number, which may change.
            let unnumbered = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "");
            assert_eq!(unnumbered(&print(&read)), unnumbered(&text));
            assert_eq!(print(&parse(&print(&read)).unwrap()), print(&read));
        }
    }
}
