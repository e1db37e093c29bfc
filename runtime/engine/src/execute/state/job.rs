//! What all threads share while they run one plan of a launch.

use crate::code::{RegisterFile, Tables};
use crate::execute::batch::Plan;
use crate::launch::{Argument, Launch};
use crate::signature::{ParamKind, Signature};
use crate::variables::Variables;
use cacl_builtins::image::Image;
use cacl_builtins::lanes::Simd;
use std::sync::atomic::AtomicUsize;

pub struct Job<'a> {
    pub signature: &'a Signature,
    pub launch: &'a Launch<'a>,
    pub registers: &'a RegisterFile,
    pub tables: &'a Tables,
    pub plan: &'a Plan,
    pub variables: &'a Variables,
    /// Bytes that the launch has printed.
    pub printed: &'a AtomicUsize,
    pub simd: Simd,
}

impl<'a> Job<'a> {
    pub fn sub_group_size(&self) -> usize {
        self.tables.variant.sub_group_size as usize
    }

    pub fn image(&self, argument: usize) -> Option<&'a Image> {
        match self.launch.arguments.get(argument) {
            Some(Argument::Image(image, _)) => Some(image),
            _ => None,
        }
    }

    /// A damaged module can pass off an image that it only reads as one that it writes.
    pub fn may_write_image(&self, argument: usize) -> bool {
        matches!(self.signature.params[argument].kind, ParamKind::Image { writes: true, .. })
    }

    /// Its position, if the module gives it no name.
    pub fn argument_name(&self, index: usize) -> String {
        let name = self.signature.params.get(index).and_then(|param| param.name.clone());
        name.unwrap_or_else(|| format!("#{index}"))
    }
}
