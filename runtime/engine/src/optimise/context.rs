//! What a pass is given besides the function.

use crate::variables::Variables;
use crate::variant::Variant;

#[derive(Clone, Copy, Default)]
pub struct Context<'a> {
    /// `None` in `prepare`, whose passes must suit every launch.
    pub variant: Option<Variant>,
    /// The program-scope variables, whose constants can be folded.
    pub variables: Option<&'a Variables>,
    /// How many instructions unrolling has added so far.
    pub unrolled: usize,
    /// A pass that the pipeline repeats sets this when it changes the function.
    pub made_progress: bool,
}

impl<'a> Context<'a> {
    pub fn new(variant: Variant, variables: &'a Variables) -> Self {
        Context { variant: Some(variant), variables: Some(variables), ..Context::default() }
    }

    /// The variant being optimised. Only the passes of `finish` may ask.
    pub fn variant(&self) -> Variant {
        self.variant.expect("this pass runs for a variant")
    }
}
