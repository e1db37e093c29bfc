//! Functions that the work-items of a work-group or a sub-group call together.

use super::*;
use crate::llvm::Image;
use spirv::GroupOperation::{ExclusiveScan, InclusiveScan, Reduce};
use spirv::Op::*;
use spirv::Scope::{Subgroup, Workgroup};
use spirv::{AccessQualifier, Dim};

const SCALARS: Family = scalars(ALL_TYPES);
const BITS: Family = scalars(INTEGER_TYPES);
const WORDS: Family = scalars(&[Int, UInt, Long, ULong]);
const WORDS_AND_FLOATS: Family = scalars(&[Int, UInt, Long, ULong, Half, Float, Double]);
const TRUTH: Family = scalars(&[Int]);

const FROM_ITEM: Signatures = &[&[T, SIZE_T], &[T, SIZE_T, SIZE_T], &[T, SIZE_T, SIZE_T, SIZE_T]];
const WITH_INDEX: Signatures = &[&[T, Just(UInt)]];
const IN_CLUSTERS: Signatures = &[&[T], &[T, Just(UInt)]];

const ADD: [Op; 3] = [GroupIAdd, GroupIAdd, GroupFAdd];
const MUL: [Op; 3] = [GroupIMulKHR, GroupIMulKHR, GroupFMulKHR];
const MIN: [Op; 3] = [GroupSMin, GroupUMin, GroupFMin];
const MAX: [Op; 3] = [GroupSMax, GroupUMax, GroupFMax];

pub const WORK_GROUPS: &[Row] = &[
    row("work_group_all", TRUTH, ONE, Group(Workgroup, GroupAll)),
    row("work_group_any", TRUTH, ONE, Group(Workgroup, GroupAny)),
    row(
        "work_group_broadcast",
        WORDS_AND_FLOATS,
        FROM_ITEM,
        With(|t, c| Ok(t.work_group_broadcast(c))),
    ),
    row("work_group_{scan}_add", WORDS_AND_FLOATS, ONE, Collective(Workgroup, ADD)),
    row("work_group_{scan}_mul", WORDS_AND_FLOATS, ONE, Collective(Workgroup, MUL)),
    row("work_group_{scan}_min", WORDS_AND_FLOATS, ONE, Collective(Workgroup, MIN)),
    row("work_group_{scan}_max", WORDS_AND_FLOATS, ONE, Collective(Workgroup, MAX)),
    row("work_group_{scan}_and", WORDS, ONE, Collective(Workgroup, [GroupBitwiseAndKHR; 3])),
    row("work_group_{scan}_or", WORDS, ONE, Collective(Workgroup, [GroupBitwiseOrKHR; 3])),
    row("work_group_{scan}_xor", WORDS, ONE, Collective(Workgroup, [GroupBitwiseXorKHR; 3])),
    row(
        "work_group_{scan}_logical_and",
        TRUTH,
        ONE,
        Collective(Workgroup, [GroupLogicalAndKHR; 3]),
    ),
    row("work_group_{scan}_logical_or", TRUTH, ONE, Collective(Workgroup, [GroupLogicalOrKHR; 3])),
    row(
        "work_group_{scan}_logical_xor",
        TRUTH,
        ONE,
        Collective(Workgroup, [GroupLogicalXorKHR; 3]),
    ),
];

/// Those that all of a sub-group must call.
pub const SUB_GROUPS: &[Row] = &[
    row("sub_group_all", TRUTH, ONE, Group(Subgroup, GroupAll)),
    row("sub_group_any", TRUTH, ONE, Group(Subgroup, GroupAny)),
    row(
        "sub_group_broadcast intel_sub_group_broadcast",
        NUMBERS,
        WITH_INDEX,
        Group(Subgroup, GroupBroadcast),
    ),
    row("sub_group_{scan}_add intel_sub_group_{scan}_add", SCALARS, ONE, Collective(Subgroup, ADD)),
    row("sub_group_{scan}_min intel_sub_group_{scan}_min", SCALARS, ONE, Collective(Subgroup, MIN)),
    row("sub_group_{scan}_max intel_sub_group_{scan}_max", SCALARS, ONE, Collective(Subgroup, MAX)),
];

pub const NON_UNIFORM: &[Row] = &[
    row("sub_group_elect", NO_T, NONE, Group(Subgroup, GroupNonUniformElect)),
    row("sub_group_non_uniform_all", TRUTH, ONE, Group(Subgroup, GroupNonUniformAll)),
    row("sub_group_non_uniform_any", TRUTH, ONE, Group(Subgroup, GroupNonUniformAny)),
    row("sub_group_non_uniform_all_equal", SCALARS, ONE, Group(Subgroup, GroupNonUniformAllEqual)),
    row(
        "sub_group_non_uniform_broadcast",
        NUMBERS,
        WITH_INDEX,
        Group(Subgroup, GroupNonUniformBroadcast),
    ),
    row("sub_group_broadcast_first", SCALARS, ONE, Group(Subgroup, GroupNonUniformBroadcastFirst)),
    row("sub_group_shuffle", SCALARS, WITH_INDEX, Group(Subgroup, GroupNonUniformShuffle)),
    row("sub_group_shuffle_xor", SCALARS, WITH_INDEX, Group(Subgroup, GroupNonUniformShuffleXor)),
    row("sub_group_shuffle_up", SCALARS, WITH_INDEX, Group(Subgroup, GroupNonUniformShuffleUp)),
    row("sub_group_shuffle_down", SCALARS, WITH_INDEX, Group(Subgroup, GroupNonUniformShuffleDown)),
    row("sub_group_rotate", SCALARS, &[&[T, Just(Int)]], Group(Subgroup, GroupNonUniformRotateKHR)),
    row(
        "sub_group_clustered_rotate",
        SCALARS,
        &[&[T, Just(Int), Just(UInt)]],
        With(|t, c| t.clustered_rotate(c)),
    ),
    row(
        "sub_group_non_uniform_{scan}_add sub_group_clustered_reduce_add",
        SCALARS,
        IN_CLUSTERS,
        Collective(Subgroup, [GroupNonUniformIAdd, GroupNonUniformIAdd, GroupNonUniformFAdd]),
    ),
    row(
        "sub_group_non_uniform_{scan}_mul sub_group_clustered_reduce_mul",
        SCALARS,
        IN_CLUSTERS,
        Collective(Subgroup, [GroupNonUniformIMul, GroupNonUniformIMul, GroupNonUniformFMul]),
    ),
    row(
        "sub_group_non_uniform_{scan}_min sub_group_clustered_reduce_min",
        SCALARS,
        IN_CLUSTERS,
        Collective(Subgroup, [GroupNonUniformSMin, GroupNonUniformUMin, GroupNonUniformFMin]),
    ),
    row(
        "sub_group_non_uniform_{scan}_max sub_group_clustered_reduce_max",
        SCALARS,
        IN_CLUSTERS,
        Collective(Subgroup, [GroupNonUniformSMax, GroupNonUniformUMax, GroupNonUniformFMax]),
    ),
    row(
        "sub_group_non_uniform_{scan}_and sub_group_clustered_reduce_and",
        BITS,
        IN_CLUSTERS,
        Collective(Subgroup, [GroupNonUniformBitwiseAnd; 3]),
    ),
    row(
        "sub_group_non_uniform_{scan}_or sub_group_clustered_reduce_or",
        BITS,
        IN_CLUSTERS,
        Collective(Subgroup, [GroupNonUniformBitwiseOr; 3]),
    ),
    row(
        "sub_group_non_uniform_{scan}_xor sub_group_clustered_reduce_xor",
        BITS,
        IN_CLUSTERS,
        Collective(Subgroup, [GroupNonUniformBitwiseXor; 3]),
    ),
    row(
        "sub_group_non_uniform_{scan}_logical_and sub_group_clustered_reduce_logical_and",
        TRUTH,
        IN_CLUSTERS,
        Collective(Subgroup, [GroupNonUniformLogicalAnd; 3]),
    ),
    row(
        "sub_group_non_uniform_{scan}_logical_or sub_group_clustered_reduce_logical_or",
        TRUTH,
        IN_CLUSTERS,
        Collective(Subgroup, [GroupNonUniformLogicalOr; 3]),
    ),
    row(
        "sub_group_non_uniform_{scan}_logical_xor sub_group_clustered_reduce_logical_xor",
        TRUTH,
        IN_CLUSTERS,
        Collective(Subgroup, [GroupNonUniformLogicalXor; 3]),
    ),
];

const BALLOT: Family = Family { components: &[UInt], lengths: &[4] };

pub const BALLOTS: &[Row] = &[
    row("sub_group_ballot", TRUTH, ONE, Group(Subgroup, GroupNonUniformBallot)),
    row("sub_group_inverse_ballot", BALLOT, ONE, Group(Subgroup, GroupNonUniformInverseBallot)),
    row(
        "sub_group_ballot_bit_extract",
        BALLOT,
        WITH_INDEX,
        Group(Subgroup, GroupNonUniformBallotBitExtract),
    ),
    row("sub_group_ballot_find_lsb", BALLOT, ONE, Group(Subgroup, GroupNonUniformBallotFindLSB)),
    row("sub_group_ballot_find_msb", BALLOT, ONE, Group(Subgroup, GroupNonUniformBallotFindMSB)),
    row("sub_group_ballot_bit_count", BALLOT, ONE, With(|t, c| Ok(t.count_ballot(c, Reduce)))),
    row(
        "sub_group_ballot_inclusive_scan",
        BALLOT,
        ONE,
        With(|t, c| Ok(t.count_ballot(c, InclusiveScan))),
    ),
    row(
        "sub_group_ballot_exclusive_scan",
        BALLOT,
        ONE,
        With(|t, c| Ok(t.count_ballot(c, ExclusiveScan))),
    ),
    row(
        "get_sub_group_eq_mask",
        NO_T,
        NONE,
        With(|t, c| Ok(t.lane_mask(c, BuiltIn::SubgroupEqMask))),
    ),
    row(
        "get_sub_group_ge_mask",
        NO_T,
        NONE,
        With(|t, c| Ok(t.lane_mask(c, BuiltIn::SubgroupGeMask))),
    ),
    row(
        "get_sub_group_gt_mask",
        NO_T,
        NONE,
        With(|t, c| Ok(t.lane_mask(c, BuiltIn::SubgroupGtMask))),
    ),
    row(
        "get_sub_group_le_mask",
        NO_T,
        NONE,
        With(|t, c| Ok(t.lane_mask(c, BuiltIn::SubgroupLeMask))),
    ),
    row(
        "get_sub_group_lt_mask",
        NO_T,
        NONE,
        With(|t, c| Ok(t.lane_mask(c, BuiltIn::SubgroupLtMask))),
    ),
];

const BLOCK_READS: &str = "intel_sub_group_block_read{n?} intel_sub_group_block_read_uc{n?} \
    intel_sub_group_block_read_us{n?} intel_sub_group_block_read_ui{n?} intel_sub_group_block_read_ul{n?}";
const BLOCK_WRITES: &str = "intel_sub_group_block_write{n?} intel_sub_group_block_write_uc{n?} \
    intel_sub_group_block_write_us{n?} intel_sub_group_block_write_ui{n?} intel_sub_group_block_write_ul{n?}";
const BLOCKS: Family = all_lengths(&[UChar, UShort, UInt, ULong]);
const FROM_TWO: Signatures = &[&[T, T, Just(UInt)]];
const READABLE: Pattern = ImageIf(|it| is_plain_2d(it) && it.access != AccessQualifier::WriteOnly);
const WRITABLE: Pattern = ImageIf(|it| is_plain_2d(it) && it.access != AccessQualifier::ReadOnly);

fn is_plain_2d(image: Image) -> bool {
    image.dim == Dim::Dim2D && !image.is_arrayed && !image.is_depth
}

pub const INTEL: &[Row] = &[
    row("intel_sub_group_shuffle", NUMBERS, WITH_INDEX, Core(SubgroupShuffleINTEL)),
    row("intel_sub_group_shuffle_xor", NUMBERS, WITH_INDEX, Core(SubgroupShuffleXorINTEL)),
    row("intel_sub_group_shuffle_up", NUMBERS, FROM_TWO, Core(SubgroupShuffleUpINTEL)),
    row("intel_sub_group_shuffle_down", NUMBERS, FROM_TWO, Core(SubgroupShuffleDownINTEL)),
    row(BLOCK_READS, BLOCKS, &[&[Pointer(constant(&[GLOBAL]), &T)]], Core(SubgroupBlockReadINTEL)),
    row(BLOCK_READS, NO_T, &[&[READABLE, Coordinates(Int)]], Core(SubgroupImageBlockReadINTEL)),
    row(
        BLOCK_WRITES,
        BLOCKS,
        &[&[Pointer(mutable(&[GLOBAL]), &Component), T]],
        Core(SubgroupBlockWriteINTEL),
    ),
    row(
        BLOCK_WRITES,
        BLOCKS,
        &[&[WRITABLE, Coordinates(Int), T]],
        Core(SubgroupImageBlockWriteINTEL),
    ),
];
