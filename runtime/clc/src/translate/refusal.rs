//! Why a program that clang accepted has no SPIR-V, and whose fault that is.

use crate::llvm::Location;

pub type Result<T> = std::result::Result<T, Box<Refusal>>;

#[derive(Debug)]
pub struct Refusal {
    reason: String,
    is_our_fault: bool,
    /// `file:line:column`
    place: Option<String>,
}

/// The translator lacks something.
pub fn fault<T>(reason: impl Into<String>) -> Result<T> {
    Err(Refusal { reason: reason.into(), is_our_fault: true, place: None }.into())
}

/// The program uses an extension of clang's, such as "inline assembly".
pub fn beyond_opencl<T>(what: &str) -> Result<T> {
    let reason = format!("OpenCL C has no {what}");
    Err(Refusal { reason, is_our_fault: false, place: None }.into())
}

impl Refusal {
    /// Sets the place, unless a more exact one is set already.
    pub(super) fn at(mut self: Box<Self>, location: Option<Location>) -> Box<Self> {
        let place = location.map(|Location { file, line, column }| match column {
            0 => format!("{file}:{line}"),
            _ => format!("{file}:{line}:{column}"),
        });
        self.place = self.place.or(place);
        self
    }

    /// Names the variable or the function.
    pub(super) fn within(mut self: Box<Self>, name: &str) -> Box<Self> {
        self.reason += &format!(" (in `{name:.100}`)");
        self
    }

    /// The text for the build log.
    pub fn log(&self, source_name: &str) -> String {
        let (place, reason) = (self.place.as_deref().unwrap_or(source_name), &self.reason);
        match self.is_our_fault {
            true => format!(
                "{place}: error: cacl can't translate this to SPIR-V: {reason:.500}\n\
                 {place}: note: the fault is cacl's, not the program's; please report it\n"
            ),
            false => format!("{place}: error: {reason}\n"),
        }
    }
}
