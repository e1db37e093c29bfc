//! What the parts of the debugger share.
//!
//! The compiler puts `info` in a module, and the engine reads it. The tool and the runtime send each
//! other `messages` over a `channel`, and both read the user's `expression`s.

mod channel;
pub mod expression;
mod info;
mod messages;

pub use channel::{Channel, Port};
pub use info::*;
pub use messages::*;
