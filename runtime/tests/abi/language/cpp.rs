//! C++ for OpenCL.

use super::{CPP, linked, linked_output};
use crate::harness::*;

#[test]
fn units_share_templates_and_their_static_variables() {
    let header = "template <class T> T twice(T x) { return 2 * x; }
        template <class T> struct Counter { static global T count; T next() { return ++count; } };
        template <class T> global T Counter<T>::count = 10;\n";
    let first = format!("{header} int other() {{ return twice(Counter<int>().next()); }}");
    let second = format!(
        "{header} int other();
        kernel void k(global int *out) {{ out[0] = other(); out[1] = twice(Counter<int>().next()); }}"
    );
    assert_eq!(linked_output(&[&first, &second], CPP), [22, 24]);
}

#[test]
fn objects_at_program_scope_are_constructed_once_in_every_unit() {
    let header = "struct Count { int n; Count(int first) : n(first) {} ~Count() { n = -1; } };";
    let other = format!("{header} global Count theirs(20); int next() {{ return theirs.n++; }}");
    let main = format!(
        "{header} global Count ours(5); int next();
        kernel void k(global int *out) {{ out[0] = ours.n++; out[1] = next(); }}"
    );
    let cl = Session::new();
    let (kernel, out) = (linked(&cl, &[&main, &other], CPP), cl.buffer(&[0; 2]));
    for expected in [[5, 20], [6, 21]] {
        cl.run(kernel, &[&out], &[1]);
        assert_eq!(cl.read::<i32>(out), expected);
    }
    let program = info!(cl_program, clGetKernelInfo(kernel, CL_KERNEL_PROGRAM));
    let count = info!(usize, clGetProgramInfo(program, CL_PROGRAM_NUM_KERNELS));
    let constructs =
        info!(cl_bool, clGetProgramInfo(program, CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT));
    assert_eq!((count, constructs), (1, CL_TRUE));
}

#[test]
fn a_static_local_is_initialised_by_the_first_call() {
    let source = "int remember(int x) { static global int first = x; return first; }
        kernel void k(global int *out) { out[0] = remember(3); out[1] = remember(4); }";
    assert_eq!(linked_output(&[source], CPP), [3, 3]);
}

#[test]
fn a_switch_may_be_on_an_enum_of_one_bit() {
    let source = "enum class Answer : bool { no, yes };
        int score(Answer a) { switch (a) { case Answer::no: return 1; case Answer::yes: return 2; } }
        kernel void k(global int *out) { out[0] = score(Answer(out[0])); out[1] = score(Answer(out[0] > 0)); }";
    assert_eq!(linked_output(&[source], CPP), [1, 2]);
}

#[test]
fn a_virtual_base_is_shared_or_the_log_asks_for_a_newer_clang() {
    let source = "struct Base { int x = 3; };
        struct Left : virtual Base {};
        struct Right : virtual Base {};
        struct Both : Left, Right {};
        int read(Right &right) { return right.x; }
        kernel void k(global int *out) { Both both; Left &left = both; left.x += 4; *out = read(both); }";
    if cacl_clc::Toolchain::find().unwrap().version >= 18 {
        return assert_eq!(linked_output(&[source], CPP), [7]);
    }
    let cl = Session::new();
    let program = cl.source(source);
    assert_eq!(cl.build(program, CPP), CL_BUILD_PROGRAM_FAILURE);
    assert!(cl.log(program).contains("need a newer clang"), "{}", cl.log(program));
}
