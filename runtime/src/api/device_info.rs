//! `clGetDeviceInfo`.

use super::platform::{NUMERIC_VERSION, VERSION, platform, profile};
use super::prelude::*;
use crate::core::device::has_compiler;
use crate::core::features::{FEATURE_VERSION, name_and_version};
use crate::core::limits::*;
use crate::os;
use cacl_protocol::extensions::{Extension, Offered};

// opencl-sys spells these three wrongly.
const CL_DEVICE_OPENCL_C_VERSION: cl_device_info = 0x103D;
const CL_DEVICE_OPENCL_C_ALL_VERSIONS: cl_device_info = 0x1066;
const CL_DEVICE_OPENCL_C_FEATURES: cl_device_info = 0x106F;

const SPIRV_MINORS: std::ops::RangeInclusive<u32> = 0..=6;
/// No `CL_FP_ROUND_TO_ZERO` or `CL_FP_ROUND_TO_INF`: OpenCL C has those modes only in conversions.
const FP_CONFIG: cl_device_fp_config = CL_FP_DENORM
    | CL_FP_INF_NAN
    | CL_FP_FMA
    | CL_FP_ROUND_TO_NEAREST
    | CL_FP_ROUND_TO_ZERO
    | CL_FP_ROUND_TO_INF;
const ATOMICS: cl_device_atomic_capabilities = CL_DEVICE_ATOMIC_ORDER_RELAXED
    | CL_DEVICE_ATOMIC_ORDER_ACQ_REL
    | CL_DEVICE_ATOMIC_ORDER_SEQ_CST
    | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
    | CL_DEVICE_ATOMIC_SCOPE_DEVICE
    | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;

#[apply(query)]
fn clGetDeviceInfo(device: Handle<Device>, name: cl_device_info) -> Result<Info> {
    let device = device.get()?;
    let limits = &device.limits;
    let features = &limits.features;
    let (uint, ulong, size) = (Info::of::<cl_uint>, Info::of::<cl_ulong>, Info::of::<usize>);
    let partition = device.partition.as_ref();
    let divisible = device.compute_units > 1;
    let embedded = Extension::offered(&[Offered::WhenEmbedded]).filter(|_| !has_compiler());
    let extensions = features.extensions().chain(embedded);
    Ok(match name {
        // Identity.
        CL_DEVICE_TYPE => ulong(limits.device_type),
        CL_DEVICE_NAME => Info::text(&limits.name),
        CL_DEVICE_VENDOR => Info::text("cacl"),
        CL_DEVICE_VENDOR_ID => uint(0),
        CL_DEVICE_PLATFORM => Info::handle(platform()?),
        CL_DEVICE_PROFILE => Info::text(profile()),
        CL_DEVICE_VERSION => Info::text(VERSION),
        CL_DEVICE_NUMERIC_VERSION => uint(NUMERIC_VERSION),
        CL_DRIVER_VERSION => Info::text(env!("CARGO_PKG_VERSION")),
        // The format is prescribed, and this date says that there was no submission.
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => Info::text("v0000-01-01-00"),
        CL_DEVICE_REFERENCE_COUNT => Info::references(&device),

        // Languages and extensions.
        CL_DEVICE_EXTENSIONS => Info::text(Vec::from_iter(extensions.map(|it| it.name)).join(" ")),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => Info::list(extensions.map(name_and_version)),
        CL_DEVICE_OPENCL_C_VERSION => Info::text("OpenCL C 1.2 cacl"),
        CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => uint(make_version(1, 2, 0)),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => {
            let versions = [(1, 0), (1, 1), (1, 2), (3, 0)];
            Info::list(versions.map(|(major, minor)| ("OpenCL C", make_version(major, minor, 0))))
        }
        CL_DEVICE_OPENCL_C_FEATURES => {
            Info::list(features.language().map(|name| (name, FEATURE_VERSION)))
        }
        CL_DEVICE_IL_VERSION => {
            let names = SPIRV_MINORS.map(|minor| format!("SPIR-V_1.{minor}"));
            Info::text(names.collect::<Vec<_>>().join(" "))
        }
        CL_DEVICE_ILS_WITH_VERSION => {
            Info::list(SPIRV_MINORS.map(|minor| ("SPIR-V", make_version(1, minor, 0))))
        }
        CL_DEVICE_BUILT_IN_KERNELS => Info::text(""),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => Info::Bytes(Vec::new()),

        CL_DEVICE_COMPILER_AVAILABLE => Info::of(has_compiler()),
        CL_DEVICE_AVAILABLE
        | CL_DEVICE_LINKER_AVAILABLE
        | CL_DEVICE_IMAGE_SUPPORT
        | CL_DEVICE_HOST_UNIFIED_MEMORY
        | CL_DEVICE_PREFERRED_INTEROP_USER_SYNC
        | CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT
        | CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT
        | CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => Info::of(true),
        CL_DEVICE_ERROR_CORRECTION_SUPPORT | CL_DEVICE_PIPE_SUPPORT => Info::of(false),
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => {
            Info::of(device.has("cl_khr_subgroups"))
        }
        CL_DEVICE_ENDIAN_LITTLE => Info::of(cfg!(target_endian = "little")),

        // Execution.
        CL_DEVICE_MAX_COMPUTE_UNITS => uint(device.compute_units),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => uint(os::clock_megahertz()),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => uint(3),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => size(limits.work_group_size),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => Info::list([limits.work_group_size; 3]),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => size(limits.preferred_multiple()),
        // A kernel can require sub-groups of one work-item.
        CL_DEVICE_MAX_NUM_SUB_GROUPS => uint(limits.work_group_size as cl_uint),
        CL_DEVICE_EXECUTION_CAPABILITIES => ulong(CL_EXEC_KERNEL | CL_EXEC_NATIVE_KERNEL),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => ulong(Queue::MODES),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => size(1),
        CL_DEVICE_MAX_PARAMETER_SIZE => size(MAX_PARAMETER_SIZE),
        CL_DEVICE_PRINTF_BUFFER_SIZE => size(cacl_engine::PRINTF_BUFFER_SIZE),
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => ulong(ATOMICS),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => ulong(ATOMICS | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM),

        // Arithmetic. The engine vectorises across work-items, so scalar code suits it best.
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => uint(1),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => {
            uint(device.has("cl_khr_fp64").into())
        }
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => {
            uint(device.has("cl_khr_fp16").into())
        }
        CL_DEVICE_SINGLE_FP_CONFIG => ulong(FP_CONFIG | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
        CL_DEVICE_DOUBLE_FP_CONFIG if device.has("cl_khr_fp64") => ulong(FP_CONFIG),
        CL_DEVICE_HALF_FP_CONFIG if device.has("cl_khr_fp16") => ulong(FP_CONFIG),
        CL_DEVICE_DOUBLE_FP_CONFIG | CL_DEVICE_HALF_FP_CONFIG => ulong(0),

        // Memory.
        CL_DEVICE_ADDRESS_BITS => uint(usize::BITS),
        CL_DEVICE_GLOBAL_MEM_SIZE => ulong(limits.global_memory),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => ulong(limits.allocation),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => uint(CL_READ_WRITE_CACHE),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => uint(64),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => ulong(os::cache_size()),
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => ulong(limits.allocation.min(1 << 20)),
        CL_DEVICE_MAX_CONSTANT_ARGS => uint(64),
        CL_DEVICE_LOCAL_MEM_TYPE if limits.device_type == CL_DEVICE_TYPE_CPU => uint(CL_GLOBAL),
        CL_DEVICE_LOCAL_MEM_TYPE => uint(CL_LOCAL),
        CL_DEVICE_LOCAL_MEM_SIZE => ulong(limits.local_memory),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => uint(BASE_ALIGNMENT as cl_uint * 8),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => uint(BASE_ALIGNMENT as cl_uint),
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            size(MAX_GLOBAL_VARIABLE_SIZE)
        }
        CL_DEVICE_SVM_CAPABILITIES => ulong(
            CL_DEVICE_SVM_COARSE_GRAIN_BUFFER
                | CL_DEVICE_SVM_FINE_GRAIN_BUFFER
                | CL_DEVICE_SVM_ATOMICS,
        ),
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => uint(0),

        // Images.
        CL_DEVICE_MAX_READ_IMAGE_ARGS => uint(128),
        CL_DEVICE_MAX_WRITE_IMAGE_ARGS | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => uint(64),
        CL_DEVICE_MAX_SAMPLERS => uint(32),
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => size(IMAGE_2D_MAX),
        CL_DEVICE_IMAGE3D_MAX_WIDTH..=CL_DEVICE_IMAGE3D_MAX_DEPTH => size(IMAGE_3D_MAX),
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => size(IMAGE_BUFFER_MAX),
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => size(IMAGE_ARRAY_MAX),
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => {
            uint(device.has("cl_khr_image2d_from_buffer").into())
        }

        // Partitions.
        CL_DEVICE_PARENT_DEVICE => Info::handle_or_null(partition.map(|(parent, _)| parent)),
        CL_DEVICE_PARTITION_TYPE => Info::list(partition.into_iter().flat_map(|it| it.1.clone())),
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES if divisible => uint(device.compute_units),
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES => uint(0),
        CL_DEVICE_PARTITION_PROPERTIES if divisible => {
            Info::list([CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS])
        }
        CL_DEVICE_PARTITION_PROPERTIES => Info::of::<cl_device_partition_property>(0),
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN => ulong(0),

        // No pipes, and no queues on the device.
        CL_DEVICE_MAX_PIPE_ARGS
        | CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS
        | CL_DEVICE_PIPE_MAX_PACKET_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE
        | CL_DEVICE_MAX_ON_DEVICE_QUEUES
        | CL_DEVICE_MAX_ON_DEVICE_EVENTS => uint(0),
        CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES | CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => ulong(0),

        _ => return super::extensions::device_info(&device, name),
    })
}
