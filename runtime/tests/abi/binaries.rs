//! Program binaries: round trips, the stored format, and damage.

use crate::harness::*;
use crate::programs::{STORE_CONSTANT, compile, link, result};

fn binary_of(program: cl_program) -> Vec<u8> {
    let mut binary = vec![0; info!(usize, clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES))];
    let mut place = binary.as_mut_ptr();
    ok!(clGetProgramInfo(
        program,
        CL_PROGRAM_BINARIES,
        size_of_val(&place),
        (&raw mut place).cast(),
        null_mut()
    ));
    binary
}

fn load(cl: &Session, binary: &[u8]) -> Result<cl_program, cl_int> {
    let mut start = binary.as_ptr();
    create!(clCreateProgramWithBinary(
        cl.context,
        1,
        &cl.device,
        &binary.len(),
        &mut start,
        null_mut()
    ))
}

fn sealed(version: u32, body: &[u8]) -> Vec<u8> {
    let checksum = xxhash_rust::xxh3::xxh3_64(body).to_le_bytes();
    [b"CACLPROG", &version.to_le_bytes()[..], &checksum, body].concat()
}

/// An executable in format version 1, with constant 5 set to 77.
fn version_1_body() -> Vec<u8> {
    let (spirv, words) =
        (assemble(STORE_CONSTANT), |words: [u32; 4]| words.map(u32::to_le_bytes).concat());
    [words([4, 0, 1, spirv.len() as u32]), spirv, words([1, 5, 4, 77])].concat()
}

#[test]
fn version_1_opens_and_is_what_is_written() {
    let (cl, body) = (Session::new(), version_1_body());
    let program = load(&cl, &sealed(1, &body)).unwrap();
    assert_eq!(result(&cl, cl.kernel_of(program, "")), 77);
    assert_eq!(binary_of(program), sealed(1, &body));
    assert_eq!(load(&cl, &sealed(2, &body)), Err(CL_INVALID_BINARY));
}

#[test]
fn objects_libraries_and_executables_come_back() {
    let cl = Session::new();
    let again = |program| load(&cl, &binary_of(program)).unwrap();
    let main =
        again(compile(&cl, "int twice(int); kernel void k(global int *out) { *out = twice(4); }"));
    let helper = compile(&cl, "int twice(int x) { return 2 * x; }");
    let library = again(link(&cl, c"-create-library", &[helper]).0);
    let program = again(link(&cl, c"", &[main, library]).0);
    let kind = |it| info!(u32, clGetProgramBuildInfo(it, cl.device, CL_PROGRAM_BINARY_TYPE));
    let kinds = [
        CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
        CL_PROGRAM_BINARY_TYPE_LIBRARY,
        CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
    ];
    assert_eq!([main, library, program].map(kind), kinds);
    assert_eq!(result(&cl, cl.kernel_of(program, "")), 8);
}

#[test]
fn any_cut_or_changed_byte_is_refused() {
    let (cl, binary) = (Session::new(), sealed(1, &version_1_body()));
    for index in 0..binary.len() {
        assert_eq!(load(&cl, &binary[..index.max(1)]), Err(CL_INVALID_BINARY));
        let mut changed = binary.clone();
        changed[index] ^= 0x10;
        assert_eq!(load(&cl, &changed), Err(CL_INVALID_BINARY));
    }
}

#[test]
fn damage_behind_a_good_checksum_is_an_error_with_a_log() {
    let (cl, body) = (Session::new(), version_1_body());
    let mut random = fastrand::Rng::with_seed(7);
    let mut outcomes = std::collections::BTreeSet::new();
    for _ in 0..5000 {
        let mut body = body.clone();
        for _ in 0..random.usize(1..4) {
            let index = random.usize(..body.len());
            match random.u8(..8) {
                0 => body.truncate(index + 1),
                1 => body[index] = 0xff,
                2 => body[index] = random.u8(..),
                _ => body[index] = random.u8(..12),
            }
        }
        let outcome = load(&cl, &sealed(1, &body)).map(|program| {
            let (status, log) = (cl.build(program, ""), cl.log(program));
            assert_eq!(status == CL_SUCCESS, log.is_empty());
            assert!(!log.contains("internal error"), "{body:?}");
            ok!(clReleaseProgram(program));
            status
        });
        outcomes.insert(outcome);
    }
    assert_eq!(
        outcomes,
        [Ok(CL_SUCCESS), Ok(CL_BUILD_PROGRAM_FAILURE), Err(CL_INVALID_BINARY)].into()
    );
}

#[test]
fn the_callback_hears_why_code_is_refused() {
    let (cl, heard) = Session::listening();
    assert_eq!(cl.il(&assemble(STORE_CONSTANT)[..102]), Err(CL_INVALID_VALUE));
    assert_eq!(load(&cl, &sealed(2, &[])), Err(CL_INVALID_BINARY));
    let heard = heard.lock().unwrap();
    assert!(
        heard[0].contains("SPIR-V is malformed") && heard[1].contains("version 2"),
        "{heard:?}"
    );
}

#[test]
fn an_object_of_the_first_release_links_with_a_new_one() {
    let cl = Session::new();
    let old = load(&cl, include_bytes!("../samples/object-0.1.0.bin")).unwrap();
    let source = "typedef struct { char tag; float3 place; global int *count; } Item;
        extern constant int primes[];
        __attribute__((overloadable)) int weigh(Item item);
        kernel void stored(global int *out);
        Item renewed(Item item) { item.place.z += 2; return item; }
        kernel void k(global int *out) { stored(out); *out += 1000 * weigh((Item){primes[1], 2}); }";
    let (program, status) = link(&cl, c"", &[old, compile(&cl, source)]);
    assert_eq!(status, CL_SUCCESS, "{}", cl.log(program));
    assert_eq!(result(&cl, cl.kernel_of(load(&cl, &binary_of(program)).unwrap(), "")), 15_114);
}
