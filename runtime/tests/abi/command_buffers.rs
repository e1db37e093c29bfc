//! Command buffers and their updates, and the findings in recorded commands.

use crate::command_races::{FILL, OUT_OF_ORDER, finish, kernel_on, queue, races, start};
use crate::harness::*;
use cacl_protocol::{Kind, Record};

const ADD: &str = "kernel void k(global int *x, int step) { x[get_global_id(0)] += step; }";
const MUTABLE: [u64; 3] = [CL_COMMAND_BUFFER_FLAGS_KHR, CL_COMMAND_BUFFER_MUTABLE_KHR, 0];
const NO_MORE_GROUPS: u64 = CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR;

#[derive(Clone, Copy)]
struct Recorder(cl_command_buffer_khr);

fn or_null<T>(list: &[T]) -> *const T {
    if list.is_empty() { null() } else { list.as_ptr() }
}

impl Recorder {
    fn try_new(queue: cl_command_queue, properties: &[u64]) -> Result<Recorder, cl_int> {
        create!(ext clCreateCommandBufferKHR_fn(1, &queue, or_null(properties))).map(Recorder)
    }

    fn new(queue: cl_command_queue) -> Recorder {
        Recorder::try_new(queue, &[]).unwrap()
    }

    /// Records a kernel of four work-items, and gives its sync point.
    fn kernel(self, kernel: cl_kernel, after: &[u32]) -> Result<u32, cl_int> {
        let (mut point, count, after) = (0, after.len() as u32, or_null(after));
        let code = cl!(ext clCommandNDRangeKernelKHR_fn(
            self.0, null_mut(), null(), kernel, 1, null(), &4, null(), count, after, &mut point, null_mut()
        ));
        if code == CL_SUCCESS { Ok(point) } else { Err(code) }
    }

    /// The same in groups of two, and gives its handle.
    fn mutable(
        self,
        kernel: cl_kernel,
        properties: &[u64],
    ) -> Result<cl_mutable_command_khr, cl_int> {
        let (mut handle, properties) = (null_mut(), or_null(properties));
        let code = cl!(ext clCommandNDRangeKernelKHR_fn(
            self.0, null_mut(), properties, kernel, 1, null(), &4, &2, 0, null(), null_mut(), &mut handle
        ));
        if code == CL_SUCCESS { Ok(handle) } else { Err(code) }
    }

    fn copy(self, from: cl_mem, to: cl_mem, after: &[u32]) -> u32 {
        let (mut point, count, after) = (0, after.len() as u32, or_null(after));
        ok!(ext clCommandCopyBufferKHR_fn(
            self.0, null_mut(), null(), from, to, 0, 0, 16, count, after, &mut point, null_mut()
        ));
        point
    }

    fn barrier(self, after: &[u32]) {
        let (count, after) = (after.len() as u32, or_null(after));
        ok!(ext clCommandBarrierWithWaitListKHR_fn(
            self.0, null_mut(), null(), count, after, null_mut(), null_mut()
        ));
    }

    fn finalize(self) -> Recorder {
        ok!(ext clFinalizeCommandBufferKHR_fn(self.0));
        self
    }

    fn enqueue(self) -> cl_int {
        enqueue!(ext clEnqueueCommandBufferKHR_fn(0, null_mut(), self.0))
    }

    fn enqueue_on(self, mut queue: cl_command_queue, after: &[cl_event]) -> cl_event {
        let (mut event, count) = (null_mut(), after.len() as u32);
        ok!(ext clEnqueueCommandBufferKHR_fn(1, &mut queue, self.0, count, or_null(after), &mut event));
        event
    }

    fn state(self) -> cl_uint {
        info!(cl_uint, ext clGetCommandBufferInfoKHR_fn(self.0, CL_COMMAND_BUFFER_STATE_KHR))
    }

    fn update(self, configs: &[cl_mutable_dispatch_config_khr]) -> cl_int {
        let types = vec![CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR; configs.len()];
        let mut pointers = Vec::from_iter(configs.iter().map(|it| std::ptr::from_ref(it).cast()));
        let count = configs.len() as u32;
        cl!(ext clUpdateMutableCommandsKHR_fn(self.0, count, types.as_ptr(), pointers.as_mut_ptr()))
    }
}

fn unchanged(command: cl_mutable_command_khr) -> cl_mutable_dispatch_config_khr {
    // SAFETY: zeros are valid in every field.
    cl_mutable_dispatch_config_khr { command, ..unsafe { std::mem::zeroed() } }
}

fn resized(
    command: cl_mutable_command_khr,
    size: &'static usize,
) -> cl_mutable_dispatch_config_khr {
    cl_mutable_dispatch_config_khr { global_work_size: size, ..unchanged(command) }
}

fn with_step(
    command: cl_mutable_command_khr,
    step: &'static i32,
) -> cl_mutable_dispatch_config_khr {
    let arg_value = std::ptr::from_ref(step).cast();
    let argument =
        Box::leak(Box::new(cl_mutable_dispatch_arg_khr { arg_index: 1, arg_size: 4, arg_value }));
    cl_mutable_dispatch_config_khr { num_args: 1, arg_list: argument, ..unchanged(command) }
}

fn adder(cl: &Session, buffer: cl_mem, step: i32) -> cl_kernel {
    let kernel = kernel_on(cl, ADD, buffer);
    assert_eq!(step.set(kernel, 1), CL_SUCCESS);
    kernel
}

#[test]
fn the_revisions_are_reported() {
    let all = list!(u8, clGetDeviceInfo(device(), CL_DEVICE_EXTENSIONS_WITH_VERSION));
    let version = |name: &CStr| {
        let entry =
            all.chunks(68).find(|it| it[4..].starts_with(name.to_bytes_with_nul())).unwrap();
        u32::from_ne_bytes(*entry.first_chunk().unwrap())
    };
    assert_eq!(version(c"cl_khr_command_buffer"), make_version(0, 9, 8));
    assert_eq!(version(c"cl_khr_command_buffer_mutable_dispatch"), make_version(0, 9, 5));
}

#[test]
fn a_buffer_replays_what_was_recorded_and_outlives_its_objects() {
    let cl = Session::new();
    let (counts, copy, recorder) =
        (cl.buffer(&[0; 4]), cl.buffer(&[0; 4]), Recorder::new(cl.queue));
    let kernel = adder(&cl, counts, 1);
    recorder.kernel(kernel, &[]).unwrap();
    assert_eq!(10.set(kernel, 1), CL_SUCCESS);
    recorder.kernel(kernel, &[]).unwrap();
    let between = cl.buffer(&[0; 4]);
    recorder.copy(counts, between, &[]);
    recorder.copy(between, copy, &[]);
    ok!(clReleaseKernel(kernel));
    ok!(clReleaseMemObject(between));
    assert_eq!((recorder.enqueue(), cl.read::<i32>(counts)), (CL_INVALID_OPERATION, vec![0; 4]));

    assert_eq!(recorder.finalize().enqueue(), CL_SUCCESS);
    let gate = create!(clCreateUserEvent(cl.context)).unwrap();
    let event = recorder.enqueue_on(cl.queue, &[gate]);
    ok!(ext clReleaseCommandBufferKHR_fn(recorder.0));
    assert_eq!(recorder.enqueue(), CL_INVALID_COMMAND_BUFFER_KHR);
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!(cl.read::<i32>(copy), [22; 4]);
    assert_eq!(
        info!(u32, clGetEventInfo(event, CL_EVENT_COMMAND_TYPE)),
        CL_COMMAND_COMMAND_BUFFER_KHR
    );
}

#[test]
fn a_bad_command_is_refused_when_it_is_recorded() {
    let cl = Session::new();
    let (kernel, [one, other]) =
        (adder(&cl, cl.buffer(&[0; 4]), 1), [(); 2].map(|()| Recorder::new(cl.queue)));
    let points = [one, other].map(|it| it.kernel(kernel, &[]).unwrap());
    assert_eq!(one.kernel(kernel, &points), Err(CL_INVALID_SYNC_POINT_WAIT_LIST_KHR));
    assert_eq!(one.kernel(cl.kernel(ADD, ""), &[]), Err(CL_INVALID_KERNEL_ARGS));
    assert_eq!(one.kernel(Session::new().kernel(ADD, ""), &[]), Err(CL_INVALID_CONTEXT));
    assert_eq!(one.mutable(kernel, &[u64::MAX]), Err(CL_INVALID_VALUE));
    assert_eq!(one.finalize().kernel(kernel, &[]), Err(CL_INVALID_OPERATION));
}

#[test]
fn a_call_with_the_signature_of_an_old_revision_is_told_so() {
    let run = isolated(&[("CACL_DETECT", "api-error")], || {
        let cl = Session::new();
        let (recorder, buffer, none) = (Recorder::new(cl.queue), cl.buffer(&[0; 2]), null_mut());
        // Without `properties`, each later argument comes one place early.
        let status = cl!(ext clCommandCopyBufferKHR_fn(
            recorder.0, none, buffer.cast(), buffer, none, 4, 4, 0, 0, null(), null_mut(), null_mut()
        ));
        assert_eq!(status, CL_INVALID_VALUE);
    });
    assert!(run.stderr.contains("headers from before revision 0.9.5"), "{}", run.stderr);
}

#[test]
fn an_update_changes_later_submissions_and_all_of_it_or_none() {
    let cl = Session::new();
    let (buffer, recorder) = (cl.buffer(&[0; 6]), Recorder::try_new(cl.queue, &MUTABLE).unwrap());
    let command = recorder.mutable(adder(&cl, buffer, 1), &[]).unwrap();
    assert_eq!(recorder.update(&[unchanged(command)]), CL_INVALID_OPERATION);
    let gate = create!(clCreateUserEvent(cl.context)).unwrap();
    recorder.finalize().enqueue_on(cl.queue, &[gate]);

    assert_eq!(recorder.update(&[with_step(command, &10), resized(command, &6)]), CL_SUCCESS);
    let refused = recorder.update(&[with_step(command, &100), resized(command, &5)]);
    assert_eq!(refused, CL_INVALID_WORK_GROUP_SIZE);
    let name = CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR;
    let size = info!(usize, ext clGetMutableCommandInfoKHR_fn(command, name));
    assert_eq!((size, recorder.enqueue()), (6, CL_SUCCESS));
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!(cl.read::<i32>(buffer), [11, 11, 11, 11, 10, 10]);

    let other = Recorder::try_new(cl.queue, &MUTABLE).unwrap().finalize();
    assert_eq!(other.update(&[unchanged(command)]), CL_INVALID_MUTABLE_COMMAND_KHR);
}

#[test]
fn an_update_keeps_to_what_the_recording_allowed() {
    let cl = Session::new();
    let (buffer, recorder) = (cl.buffer(&[0; 8]), Recorder::try_new(cl.queue, &MUTABLE).unwrap());
    let kernel = cl.kernel(ADD, "-cl-std=CL3.0");
    assert_eq!(buffer.set(kernel, 0), CL_SUCCESS);
    let fields = [CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR, CL_MUTABLE_DISPATCH_ARGUMENTS_KHR, 0];
    let deferred = recorder.mutable(kernel, &fields).unwrap();
    assert_eq!(1.set(kernel, 1), CL_SUCCESS);
    let bounded =
        recorder.mutable(kernel, &[CL_MUTABLE_DISPATCH_ASSERTS_KHR, NO_MORE_GROUPS, 0]).unwrap();
    assert_eq!(recorder.finalize().state(), CL_COMMAND_BUFFER_STATE_FINALIZED_KHR);
    assert_eq!(recorder.enqueue(), CL_INVALID_OPERATION);
    // Not among its fields, more work-groups, and groups that are no longer uniform.
    for config in [resized(deferred, &2), resized(bounded, &6), resized(bounded, &3)] {
        assert_eq!(recorder.update(&[config]), CL_INVALID_OPERATION);
    }
    assert_eq!(recorder.update(&[with_step(deferred, &10), resized(bounded, &2)]), CL_SUCCESS);
    assert_eq!((recorder.state(), recorder.enqueue()), (CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR, 0));
    assert_eq!(cl.read::<i32>(buffer)[..5], [11, 11, 10, 10, 0]);
}

#[test]
fn an_assertion_about_the_whole_buffer_binds_each_kernel() {
    let cl = Session::new();
    // The number of CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR in Khronos's headers.
    let properties = [&[0x12B7, NO_MORE_GROUPS], &MUTABLE[..]].concat();
    let (recorder, kernel) =
        (Recorder::try_new(cl.queue, &properties).unwrap(), adder(&cl, cl.buffer(&[0; 8]), 1));
    assert_eq!(recorder.kernel(kernel, &[]), Err(CL_INVALID_VALUE));
    let command = recorder.mutable(kernel, &[]).unwrap();
    assert_eq!(recorder.finalize().update(&[resized(command, &6)]), CL_INVALID_OPERATION);
}

#[test]
fn sync_points_and_barriers_order_the_commands_of_an_out_of_order_buffer() {
    races(0, |cl| {
        let (free, [first, second]) =
            (queue(cl, OUT_OF_ORDER), [(); 2].map(|()| cl.buffer(&[0; 4])));
        let (recorder, kernel) = (Recorder::new(free), adder(cl, first, 1));
        let added = recorder.kernel(kernel, &[]).unwrap();
        let copied = recorder.copy(first, second, &[added]);
        recorder.barrier(&[copied]);
        recorder.kernel(kernel, &[]).unwrap();
        recorder.barrier(&[]);
        recorder.copy(first, second, &[]);
        let event = recorder.finalize().enqueue_on(free, &[]);
        start(free, kernel, 0, &[recorder.enqueue_on(free, &[event])]);
        finish(&[free]);
        assert_eq!([first, second].map(|it| cl.read::<i32>(it)[0]), [5, 4]);
    });
}

#[test]
fn commands_without_a_sync_point_race_at_the_lines_that_recorded_them() {
    let run = races(1, |cl| {
        let (recorder, [first, second]) =
            (Recorder::new(queue(cl, OUT_OF_ORDER)), [(); 2].map(|()| cl.buffer(&[0; 4])));
        recorder.kernel(kernel_on(cl, FILL, first), &[]).unwrap();
        recorder.copy(first, second, &[]);
        // An in-order queue does not order what is inside the buffer.
        recorder.finalize().enqueue_on(cl.queue, &[]);
        finish(&[cl.queue]);
    });
    let finding = run.findings()[0];
    assert!(
        finding.message.starts_with(
            "read by clCommandCopyBufferKHR races with an earlier write by kernel `k`"
        )
    );
    assert!(points_to(&finding.place, "recorder.copy("), "{finding}");
    assert!(points_to(&finding.notes[0].place, "recorder.kernel("), "{finding}");
    assert!(points_to(&finding.notes.last().unwrap().place, ".enqueue_on("), "{finding}");
}

#[test]
fn a_recorded_command_races_with_one_of_another_queue() {
    races(1, |cl| {
        let (other, recorder, kernel) =
            (queue(cl, 0), Recorder::new(cl.queue), kernel_on(cl, FILL, cl.buffer(&[0; 4])));
        recorder.kernel(kernel, &[]).unwrap();
        assert_eq!(recorder.finalize().enqueue(), CL_SUCCESS);
        start(other, kernel, 0, &[]);
        finish(&[cl.queue, other]);
    });
}

#[test]
fn simultaneous_use_needs_its_flag() {
    let run = races(1, |cl| {
        let (other, counter) = (queue(cl, 0), cl.buffer(&[0]));
        let kernel = kernel_on(cl, "kernel void k(global int *x) { atomic_inc(x); }", counter);
        let recorded = |flags| {
            let recorder =
                Recorder::try_new(cl.queue, &[CL_COMMAND_BUFFER_FLAGS_KHR, flags, 0]).unwrap();
            recorder.kernel(kernel, &[]).unwrap();
            recorder.finalize()
        };
        let (shared, alone) = (recorded(CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR), recorded(0));
        shared.enqueue_on(cl.queue, &[]);
        shared.enqueue_on(other, &[]);
        alone.enqueue_on(other, &[alone.enqueue_on(cl.queue, &[])]);
        alone.enqueue_on(other, &[]);
        finish(&[cl.queue, other]);
        alone.enqueue_on(cl.queue, &[]);
        let _unordered = alone.enqueue_on(other, &[]);
        finish(&[cl.queue, other]);
        assert_eq!(cl.read::<i32>(counter), [28]);
    });
    let finding = run.findings()[0];
    assert!(finding.message.ends_with("without CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR"));
    assert!(points_to(&finding.place, "_unordered"), "{finding}");
}

#[test]
fn recorded_commands_have_findings_coverage_and_leaks() {
    let run = isolated(&[("CACL_DETECT", "all"), ("CACL_COVERAGE", "1")], || {
        let cl = Session::new();
        let (recorder, small, gone) =
            (Recorder::new(cl.queue), cl.buffer(&[0; 3]), cl.buffer(&[0; 4]));
        recorder.kernel(kernel_on(&cl, FILL, small), &[]).unwrap();
        recorder.kernel(kernel_on(&cl, "kernel void k(global int *gone) {}", gone), &[]).unwrap();
        let (svm, zero) = (cl!(clSVMAlloc(cl.context, 0, 4, 0)), c"".as_ptr().cast());
        ok!(ext clCommandSVMMemFillKHR_fn(
            recorder.0, null_mut(), null(), svm, zero, 1, 4, 0, null(), null_mut(), null_mut()
        ));
        let mapped = cl.buffer(&[0; 4]);
        recorder.copy(cl.buffer(&[0; 4]), mapped, &[]);
        cl.map(mapped, CL_MAP_READ, 0, 4).unwrap();
        ok!(clReleaseMemObject(gone));
        cl!(clSVMFree(cl.context, svm));
        assert_eq!(recorder.finalize().enqueue(), CL_SUCCESS);
        finish(&[cl.queue]);
    });
    let (leaks, errors): (Vec<_>, Vec<_>) =
        run.findings().into_iter().partition(|it| it.kind == Kind::Leak);
    let [argument, freed, bounds, mapped] = errors[..] else { panic!("{}", run.stderr) };
    assert_eq!([argument.kind, bounds.kind], [Kind::Released, Kind::OutOfBounds]);
    assert!(freed.message.starts_with("clCommandSVMMemFillKHR uses memory that was freed"));
    assert!(
        mapped.message.starts_with("clCommandCopyBufferKHR writes memory that is still mapped")
    );
    let [.., recorded, enqueued] = &bounds.notes[..] else { panic!("{bounds}") };
    assert_eq!(recorded.message, "the kernel was recorded here");
    assert!(points_to(&recorded.place, "FILL, small") && points_to(&enqueued.place, ".enqueue()"));
    let leak = leaks.iter().find(|it| it.message == "a command buffer was never released").unwrap();
    assert!(points_to(&leak.place, "Recorder::try_new("), "{leak}");
    let is_covered = |record: &Record| matches!(record, Record::Coverage(file) if file.lines.iter().any(|line| line.count == 4));
    assert!(run.records.iter().any(is_covered));
}

#[test]
fn without_the_base_extension_neither_is_offered() {
    without(&["cl_khr_command_buffer"], || {
        assert!(!has_extension("cl_khr_command_buffer_mutable_dispatch"));
        for name in ["clCreateCommandBufferKHR", "clUpdateMutableCommandsKHR"] {
            assert!(extension_function(name).is_null());
        }
        assert_eq!(ask_device(CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR), CL_INVALID_VALUE);
    });
}

#[test]
fn without_mutable_dispatch_a_buffer_is_fixed() {
    without(&["cl_khr_command_buffer_mutable_dispatch"], || {
        let cl = Session::new();
        assert!(extension_function("clUpdateMutableCommandsKHR").is_null());
        assert_eq!(Recorder::try_new(cl.queue, &MUTABLE).err(), Some(CL_INVALID_PROPERTY));
        let (recorder, kernel) = (Recorder::new(cl.queue), adder(&cl, cl.buffer(&[0; 4]), 1));
        assert_eq!(recorder.mutable(kernel, &[]), Err(CL_INVALID_VALUE));
        assert!(recorder.kernel(kernel, &[]).is_ok());
    });
}
