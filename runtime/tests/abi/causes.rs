//! What a finding says of its cause: the calls that led to it, and where a value came from.

use crate::harness::*;
use cacl_protocol::{Finding, Kind};

/// Runs `k(global int *fresh, global int *zeros)` on two work-items. Nothing has written `fresh`.
fn run_with(detect: &str, source: &str) -> Run {
    isolated(&[("CACL_DETECT", detect)], || {
        let cl = Session::new();
        let (fresh, zeros) = (cl.allocate(CL_MEM_READ_WRITE, 16).unwrap(), cl.buffer(&[0; 4]));
        cl.run(cl.kernel(source, "-w"), &[&fresh, &zeros], &[2]);
    })
}

/// The line of the finding, then those of its callers.
fn lines(finding: &Finding) -> Vec<u32> {
    finding.place.iter().flat_map(|place| place.chain()).map(|place| place.line).collect()
}

#[test]
fn two_bugs_through_one_helper_are_two_findings_with_their_calls() {
    let run = run_with(
        "none",
        "int at(global int *p, int i) { return p[i]; }
        int next(global int *p, int i) { return at(p, i + 1); }
        kernel void k(global int *fresh, global int *zeros) {
            int sum = at(zeros, -1);
            sum += next(zeros, 3);
            fresh[0] = sum + at(zeros, 0);
        }",
    );
    let mut chains: Vec<_> = run.findings().into_iter().map(lines).collect();
    chains.sort();
    assert_eq!(chains, [vec![1, 2, 5], vec![1, 4]]);
    assert_ne!(run.findings()[0].cause(), run.findings()[1].cause());
    assert!(run.stderr.contains("= in `next`, called at k-"), "{}", run.stderr);
}

#[test]
fn an_uninitialised_value_names_its_variable_or_its_buffer() {
    let run = run_with(
        "uninitialised",
        "kernel void k(global int *fresh, global int *zeros) {
            int id = get_global_id(0), sum, unused, set = 1;
            local int passed[2];
            zeros[id] = sum + set;
            passed[id] = fresh[id];
            barrier(CLK_LOCAL_MEM_FENCE);
            zeros[2 + id] = passed[1 - id] + set;
        }",
    );
    let causes = run.findings().into_iter().map(|finding| {
        let note = &finding.notes[0];
        (lines(finding)[0], note.place.as_ref().map(|place| place.line), &*note.message)
    });
    let mut causes: Vec<_> = causes.collect();
    causes.sort();
    let buffer = "the value was read here, from a part of argument `fresh` that was never written";
    assert_eq!(
        causes,
        [
            (4, None, "the value comes from the variable `sum`, which was not set"),
            (7, Some(5), buffer)
        ]
    );
}

#[test]
fn an_undefined_result_is_shown_at_its_operation_and_at_its_use() {
    let run = run_with(
        "arithmetic",
        "kernel void k(global int *fresh, global int *zeros) {
            int unset, id = get_global_id(0);
            uchar byte = zeros[0] + 255.5f + id;
            fresh[id] = byte + 1;
            fresh[2 + id] = unset;
        }",
    );
    let [finding] = run.findings()[..] else { panic!("{}", run.stderr) };
    assert_eq!((finding.kind, finding.work_item.unwrap().global[0]), (Kind::Arithmetic, 1));
    assert_eq!(
        finding.message,
        "256.5 is converted to an unsigned integer of 8 bits, which cannot hold it"
    );
    let in_kernel = finding.places().filter(|place| !place.is_in_host());
    assert_eq!(in_kernel.map(|place| place.line).collect::<Vec<_>>(), [3, 4]);
}

#[test]
fn a_read_through_a_sampler_races_with_a_write_to_the_texels_that_it_blends() {
    let source = "kernel void k(read_only image2d_t in, write_only image2d_t out, global float4 *result, float x) {
        const sampler_t linear = CLK_FILTER_LINEAR | CLK_ADDRESS_CLAMP_TO_EDGE;
        if (get_global_id(0)) write_imagef(out, (int2)(1, 0), 1);
        else *result = read_imagef(in, linear, (float2)(x, 0.5f));
    }";
    let run = isolated(&[("CACL_DETECT", "race")], || {
        let cl = Session::new();
        let format =
            cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_FLOAT };
        let image = create!(clCreateImage2D(cl.context, 0, &format, 4, 1, 0, null_mut())).unwrap();
        let (kernel, result) = (cl.kernel(source, ""), cl.buffer(&[0; 4]));
        // Only the last of these gives the written texel any weight.
        for x in [0.5f32, 2.5, 9.0, 2.25] {
            cl.run(kernel, &[&image, &image, &result, &x], &[2]);
        }
    });
    let [finding] = run.findings()[..] else { panic!("{}", run.stderr) };
    assert_eq!((finding.kind, finding.count), (Kind::Race, 1));
    assert!(finding.message.contains("at (1, 0, 0) of image"), "{}", finding.message);
}
