//! What a module must declare to use each instruction that is not in the core of SPIR-V 1.0.

use super::Writer;
use spirv::{Capability, Op};

impl Writer {
    pub fn require_for(&mut self, op: Op) {
        use {Op::*, spirv::Capability as Needs};
        let is_among = |first: Op, last: Op| (first..=last).contains(&op);
        self.require_with_extension(match op {
            GroupNonUniformElect => Needs::GroupNonUniform,
            GroupNonUniformShuffle | GroupNonUniformShuffleXor => Needs::GroupNonUniformShuffle,
            GroupNonUniformShuffleUp | GroupNonUniformShuffleDown => {
                Needs::GroupNonUniformShuffleRelative
            }
            GroupNonUniformRotateKHR => Needs::GroupNonUniformRotateKHR,
            SubgroupBlockReadINTEL | SubgroupBlockWriteINTEL => Needs::SubgroupBufferBlockIOINTEL,
            SubgroupImageBlockReadINTEL | SubgroupImageBlockWriteINTEL => {
                Needs::SubgroupImageBlockIOINTEL
            }
            AssumeTrueKHR => Needs::ExpectAssumeKHR,
            ReadClockKHR => Needs::ShaderClockKHR,
            _ if is_among(GroupAll, GroupSMax) => Needs::Groups,
            _ if is_among(GroupIMulKHR, GroupLogicalXorKHR) => Needs::GroupUniformArithmeticKHR,
            _ if is_among(GroupNonUniformAll, GroupNonUniformAllEqual) => {
                Needs::GroupNonUniformVote
            }
            _ if is_among(GroupNonUniformBroadcast, GroupNonUniformBallotFindMSB) => {
                Needs::GroupNonUniformBallot
            }
            _ if is_among(GroupNonUniformIAdd, GroupNonUniformLogicalXor) => {
                Needs::GroupNonUniformArithmetic
            }
            _ if is_among(SubgroupShuffleINTEL, SubgroupShuffleXorINTEL) => {
                Needs::SubgroupShuffleINTEL
            }
            _ if is_among(BitFieldInsert, BitReverse) => Needs::BitInstructions,
            _ if is_among(SDot, SUDotAccSat) => Needs::DotProduct,
            _ => return,
        });
    }

    /// Declares a capability, with the extension or the version of SPIR-V that brings it.
    pub fn require_with_extension(&mut self, capability: Capability) {
        use Capability::*;
        self.require(capability);
        if capability == GroupNonUniformRotateKHR
            || (GroupNonUniform..=GroupNonUniformClustered).contains(&capability)
        {
            self.require_minor_version(3);
        }
        let extensions: &[_] = match capability {
            GroupNonUniformRotateKHR => &["SPV_KHR_subgroup_rotate"],
            GroupUniformArithmeticKHR => &["SPV_KHR_uniform_group_instructions"],
            SubgroupShuffleINTEL | SubgroupBufferBlockIOINTEL | SubgroupImageBlockIOINTEL => {
                &["SPV_INTEL_subgroups"]
            }
            ExpectAssumeKHR => &["SPV_KHR_expect_assume"],
            ShaderClockKHR => &["SPV_KHR_shader_clock"],
            BitInstructions => &["SPV_KHR_bit_instructions"],
            DotProduct => &["SPV_KHR_integer_dot_product"],
            AtomicFloat16AddEXT => {
                &["SPV_EXT_shader_atomic_float_add", "SPV_EXT_shader_atomic_float16_add"]
            }
            AtomicFloat32AddEXT | AtomicFloat64AddEXT => &["SPV_EXT_shader_atomic_float_add"],
            AtomicFloat16MinMaxEXT | AtomicFloat32MinMaxEXT | AtomicFloat64MinMaxEXT => {
                &["SPV_EXT_shader_atomic_float_min_max"]
            }
            _ => &[],
        };
        extensions.iter().for_each(|name| self.require_extension(name));
    }
}
