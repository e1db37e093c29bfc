//! What the tool and the runtime say while a kernel is debugged.
//!
//! Each launch connects anew, and starts with [`Reply::Launching`]. While it is stopped it answers each
//! [`Request`] once, but for `Resume` and `Interrupt`. It closes the channel when it ends.

use crate::{Finding, Place, WorkItem};
use serde::{Deserialize, Serialize};
use std::{path::PathBuf, sync::Arc};

/// A work-item's position in its group, in linear order.
pub type Item = usize;

/// A place in a kernel that work-items report passing. A function has points of its own for each
/// chain of calls that leads to it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Point {
    pub file: Option<Arc<str>>,
    pub line: u32,
    pub column: u32,
    pub function: Arc<str>,
    /// The point of the call, which comes earlier in the kernel's list.
    pub caller: Option<u32>,
    /// How many calls lead here.
    pub depth: u32,
    /// The module, and the scope in its debug information.
    pub unit: u32,
    pub scope: u32,
    /// It starts a line. The others are in the middle of one, as after a call.
    pub is_start: bool,
    /// For a function's first point, the line of the function's name.
    pub entry: Option<u32>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    Describe,
    Resume(Orders),
    /// Asks a running launch to stop. One that has stopped already ignores it.
    Interrupt,
    Group,
    Names(Frame),
    Evaluate {
        frame: Frame,
        expression: String,
        is_hexadecimal: bool,
    },
    /// Ties a watch to the memory that the expression means now.
    Watch {
        frame: Frame,
        id: u32,
        expression: String,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    /// `key` is the same for all launches that have the same [`Description`].
    Launching {
        key: u64,
    },
    /// A finding from outside any kernel. It is the whole conversation, and waits for a `Resume`.
    HostFinding(Box<Finding>),
    Description(Description),
    Stopped(Vec<Cause>),
    Group(Vec<ItemState>),
    Names(Vec<Name>),
    Value(Result<Value, String>),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Description {
    pub kernel: String,
    pub points: Vec<Point>,
    /// The sources that exist only in memory, by name.
    pub texts: Vec<(String, String)>,
    /// The test or the command line, and the working directory.
    pub test: String,
    pub directory: PathBuf,
}

/// One call of one work-item. The kernel itself has depth 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub item: Item,
    pub depth: u32,
}

/// How far to run.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Orders {
    /// `None` goes on with the motion that a stop broke into.
    pub motion: Option<Motion>,
    pub breakpoints: Vec<Breakpoint>,
    pub watches: Vec<Watch>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Motion {
    #[default]
    Continue,
    /// To the next line that any work-item runs. A step becomes this when its work-item ends.
    AnyLine,
    Into(Frame),
    Over(Frame),
    Out(Frame),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Filter {
    /// A global id.
    pub work_item: Option<[u64; 3]>,
    pub condition: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Breakpoint {
    pub id: u32,
    pub points: Vec<u32>,
    pub filter: Filter,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Watch {
    pub id: u32,
    /// For one that was set outside any kernel. The first launch in which this has a meaning ties it.
    pub pending: Option<String>,
    pub filter: Filter,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Cause {
    /// The motion has ended.
    Stepped(Item),
    /// The work-items that were stepping have ended, or none was, and this one has begun a line.
    AnyLine(Item),
    Interrupted(Item),
    Breakpoint {
        id: u32,
        items: Vec<Item>,
    },
    /// A condition could not be evaluated.
    BadCondition {
        id: u32,
        item: Item,
        why: String,
    },
    /// The work-items wrote together, in this order.
    Written {
        id: u32,
        items: Vec<Item>,
        place: Box<Place>,
        old: String,
        new: String,
    },
    /// The watch was on private or local memory, and its work-group has ended.
    WatchEnded(u32),
    Finding(Item, Box<Finding>),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ItemState {
    pub id: WorkItem,
    /// The last point that it passed.
    pub point: Option<u32>,
    /// It runs with those that stopped. The others wait on another branch, or have returned.
    pub is_active: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Name {
    pub name: String,
    pub class: Class,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Class {
    Argument,
    Local,
    Program,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Value {
    pub text: String,
    pub type_name: String,
    /// The type without its typedefs, and with a struct's members.
    pub definition: String,
    pub parts: Parts,
}

/// What a value can be opened to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Parts {
    None,
    /// Those of a struct, or the components of a vector.
    Members(Vec<String>),
    /// Those of an array, or those from a pointer to the end of its object.
    Elements(u64),
}
