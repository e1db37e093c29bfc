//! Functions by which work-items find their place, and order their accesses to memory.

use super::*;
use crate::llvm::MemoryOrder::{Acquire, AcquireRelease, Release};
use spirv::Op::*;
use spirv::Scope::{Device, Subgroup, Workgroup};

const AXIS: Signatures = &[&[Just(UInt)]];

pub const WORK_ITEMS: &[Row] = &[
    row("get_global_id", NO_T, AXIS, PerAxis(BuiltIn::GlobalInvocationId, 0)),
    row("get_local_id", NO_T, AXIS, PerAxis(BuiltIn::LocalInvocationId, 0)),
    row("get_group_id", NO_T, AXIS, PerAxis(BuiltIn::WorkgroupId, 0)),
    row("get_global_offset", NO_T, AXIS, PerAxis(BuiltIn::GlobalOffset, 0)),
    row("get_global_size", NO_T, AXIS, PerAxis(BuiltIn::GlobalSize, 1)),
    row("get_local_size", NO_T, AXIS, PerAxis(BuiltIn::WorkgroupSize, 1)),
    row("get_enqueued_local_size", NO_T, AXIS, PerAxis(BuiltIn::EnqueuedWorkgroupSize, 1)),
    row("get_num_groups", NO_T, AXIS, PerAxis(BuiltIn::NumWorkgroups, 1)),
    row("get_work_dim", NO_T, NONE, Input(BuiltIn::WorkDim)),
    row("get_global_linear_id", NO_T, NONE, Input(BuiltIn::GlobalLinearId)),
    row("get_local_linear_id", NO_T, NONE, Input(BuiltIn::LocalInvocationIndex)),
    row("get_sub_group_size", NO_T, NONE, Input(BuiltIn::SubgroupSize)),
    row("get_max_sub_group_size", NO_T, NONE, Input(BuiltIn::SubgroupMaxSize)),
    row("get_num_sub_groups", NO_T, NONE, Input(BuiltIn::NumSubgroups)),
    row("get_enqueued_num_sub_groups", NO_T, NONE, Input(BuiltIn::NumEnqueuedSubgroups)),
    row("get_sub_group_id", NO_T, NONE, Input(BuiltIn::SubgroupId)),
    row("get_sub_group_local_id", NO_T, NONE, Input(BuiltIn::SubgroupLocalInvocationId)),
];

const FLAGS: Pattern = Just(UInt);
const ORDER: Pattern = Named("memory_order");
const SCOPE: Pattern = Named("memory_scope");
const BARRIER: Signatures = &[&[FLAGS], &[FLAGS, SCOPE]];

pub const BARRIERS: &[Row] = &[
    row("barrier", NO_T, &[&[FLAGS]], With(|t, c| Ok(t.barrier(c, Workgroup)))),
    row("work_group_barrier", NO_T, BARRIER, With(|t, c| Ok(t.barrier(c, Workgroup)))),
    row("sub_group_barrier", NO_T, BARRIER, With(|t, c| Ok(t.barrier(c, Subgroup)))),
    row("mem_fence", NO_T, &[&[FLAGS]], With(|t, c| Ok(t.mem_fence(c, AcquireRelease)))),
    row("read_mem_fence", NO_T, &[&[FLAGS]], With(|t, c| Ok(t.mem_fence(c, Acquire)))),
    row("write_mem_fence", NO_T, &[&[FLAGS]], With(|t, c| Ok(t.mem_fence(c, Release)))),
    row(
        "atomic_work_item_fence",
        NO_T,
        &[&[FLAGS, ORDER, SCOPE]],
        With(|t, c| Ok(t.item_fence(c))),
    ),
];

const INTS: Family = scalars(&[Int, UInt]);
const WORDS: Family = scalars(&[Int, UInt, Long, ULong]);
const ANY_WORDS: Family = scalars(&[Int, UInt, Long, ULong, Half, Float, Double]);

const SHARED_WORD: Memory = Memory { is_volatile: true, ..mutable(&[GLOBAL, LOCAL, GENERIC]) };

const OLD_STEP: Signatures = &[&[Pointer(SHARED_WORD, &T)]];
const OLD_UPDATE: Signatures = &[&[Pointer(SHARED_WORD, &T), T]];
const OLD_EXCHANGE: Signatures = &[&[Pointer(SHARED_WORD, &T), T, T]];

// These serve a function and its `_explicit` form, which adds orders and perhaps a scope.
const OBJECT: Pattern = Pointer(SHARED_WORD, &Atomic);
const READ: Signatures = &[&[OBJECT], &[OBJECT, ORDER], &[OBJECT, ORDER, SCOPE]];
const WRITE: Signatures = &[&[OBJECT, T], &[OBJECT, T, ORDER], &[OBJECT, T, ORDER, SCOPE]];
const UPDATE: Signatures =
    &[&[OBJECT, Operand], &[OBJECT, Operand, ORDER], &[OBJECT, Operand, ORDER, SCOPE]];
const EXCHANGE: Signatures = &[
    &[OBJECT, Pointer(OUT, &T), T],
    &[OBJECT, Pointer(OUT, &T), T, ORDER, ORDER],
    &[OBJECT, Pointer(OUT, &T), T, ORDER, ORDER, SCOPE],
];
const EXCHANGES: Lowering = With(|t, c| t.atomic_compare_exchange(c));

pub const ATOMICS: &[Row] = &[
    row("atomic_add", INTS, OLD_UPDATE, OldAtomic(AtomicIAdd)),
    row("atomic_sub", INTS, OLD_UPDATE, OldAtomic(AtomicISub)),
    row("atomic_and", INTS, OLD_UPDATE, OldAtomic(AtomicAnd)),
    row("atomic_or", INTS, OLD_UPDATE, OldAtomic(AtomicOr)),
    row("atomic_xor", INTS, OLD_UPDATE, OldAtomic(AtomicXor)),
    row("atomic_min", INTS, OLD_UPDATE, OldAtomic(AtomicSMin)),
    row("atomic_max", INTS, OLD_UPDATE, OldAtomic(AtomicSMax)),
    row("atomic_inc", INTS, OLD_STEP, OldAtomic(AtomicIIncrement)),
    row("atomic_dec", INTS, OLD_STEP, OldAtomic(AtomicIDecrement)),
    row("atomic_xchg", scalars(&[Int, UInt, Float]), OLD_UPDATE, OldAtomic(AtomicExchange)),
    row("atomic_cmpxchg", INTS, OLD_EXCHANGE, With(|t, c| t.old_cmpxchg(c))),
    row("atom_add", WORDS, OLD_UPDATE, OldAtomic(AtomicIAdd)),
    row("atom_sub", WORDS, OLD_UPDATE, OldAtomic(AtomicISub)),
    row("atom_and", WORDS, OLD_UPDATE, OldAtomic(AtomicAnd)),
    row("atom_or", WORDS, OLD_UPDATE, OldAtomic(AtomicOr)),
    row("atom_xor", WORDS, OLD_UPDATE, OldAtomic(AtomicXor)),
    row("atom_min", WORDS, OLD_UPDATE, OldAtomic(AtomicSMin)),
    row("atom_max", WORDS, OLD_UPDATE, OldAtomic(AtomicSMax)),
    row("atom_inc", WORDS, OLD_STEP, OldAtomic(AtomicIIncrement)),
    row("atom_dec", WORDS, OLD_STEP, OldAtomic(AtomicIDecrement)),
    row("atom_xchg", WORDS, OLD_UPDATE, OldAtomic(AtomicExchange)),
    row("atom_cmpxchg", WORDS, OLD_EXCHANGE, With(|t, c| t.old_cmpxchg(c))),
    row("atomic_init", ANY_WORDS, &[&[OBJECT, T]], With(|t, c| Ok(t.atomic_init(c)))),
    row("atomic_load{explicit}", ANY_WORDS, READ, C11Atomic(AtomicLoad)),
    row("atomic_store{explicit}", ANY_WORDS, WRITE, C11Atomic(AtomicStore)),
    row("atomic_exchange{explicit}", ANY_WORDS, WRITE, C11Atomic(AtomicExchange)),
    row("atomic_fetch_add{explicit}", ANY_WORDS, UPDATE, C11Atomic(AtomicIAdd)),
    row("atomic_fetch_sub{explicit}", ANY_WORDS, UPDATE, C11Atomic(AtomicISub)),
    row("atomic_fetch_and{explicit}", WORDS, UPDATE, C11Atomic(AtomicAnd)),
    row("atomic_fetch_or{explicit}", WORDS, UPDATE, C11Atomic(AtomicOr)),
    row("atomic_fetch_xor{explicit}", WORDS, UPDATE, C11Atomic(AtomicXor)),
    row("atomic_fetch_min{explicit}", ANY_WORDS, UPDATE, C11Atomic(AtomicSMin)),
    row("atomic_fetch_max{explicit}", ANY_WORDS, UPDATE, C11Atomic(AtomicSMax)),
    row(
        "atomic_flag_test_and_set{explicit}",
        scalars(&[Int]),
        READ,
        C11Atomic(AtomicFlagTestAndSet),
    ),
    row("atomic_flag_clear{explicit}", scalars(&[Int]), READ, C11Atomic(AtomicFlagClear)),
    row("atomic_compare_exchange_strong{explicit}", ANY_WORDS, EXCHANGE, EXCHANGES),
    row("atomic_compare_exchange_weak{explicit}", ANY_WORDS, EXCHANGE, EXCHANGES),
];

pub const CLOCKS: &[Row] = &[
    row(
        "clock_read_device clock_read_hilo_device",
        NO_T,
        NONE,
        With(|t, c| Ok(t.clock(c, Device))),
    ),
    row(
        "clock_read_work_group clock_read_hilo_work_group",
        NO_T,
        NONE,
        With(|t, c| Ok(t.clock(c, Workgroup))),
    ),
    row(
        "clock_read_sub_group clock_read_hilo_sub_group",
        NO_T,
        NONE,
        With(|t, c| Ok(t.clock(c, Subgroup))),
    ),
];
