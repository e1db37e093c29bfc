//! Command queues. Their commands live in the scheduler.

use super::command_races;
use super::context::Context;
use super::device::Device;
use super::handle::{Id, object};
use crate::error::Result;
use opencl_sys::*;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

pub struct Queue {
    id: Id,
    pub context: Arc<Context>,
    pub device: Arc<Device>,
    /// `clSetCommandQueueProperty` can change these.
    pub modes: AtomicU64,
    pub properties: Vec<cl_queue_properties>,
    pub(super) races: Mutex<command_races::QueueState>,
}

impl Queue {
    pub const MODES: cl_command_queue_properties =
        CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

    pub fn new(
        context: Arc<Context>,
        device: Arc<Device>,
        modes: cl_command_queue_properties,
        properties: Vec<cl_queue_properties>,
    ) -> Result<Arc<Queue>> {
        Ok(Arc::new(Queue {
            id: Id::new()?,
            races: command_races::new_queue(&context),
            context,
            device,
            modes: AtomicU64::new(modes),
            properties,
        }))
    }

    pub fn is_in_order(&self) -> bool {
        self.modes.load(Relaxed) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0
    }

    /// A lower number is more urgent.
    pub fn priority(&self) -> u64 {
        let hint =
            self.properties.as_chunks().0.iter().find(|[it, _]| *it == CL_QUEUE_PRIORITY_KHR);
        hint.map_or(CL_QUEUE_PRIORITY_MED_KHR.into(), |[_, level]| *level)
    }

    pub fn is_profiling(&self) -> bool {
        self.modes.load(Relaxed) & CL_QUEUE_PROFILING_ENABLE != 0
    }
}

object!(Queue, CL_INVALID_COMMAND_QUEUE, "queue", |it| Some(&it.context), |_| Some(
    "a command queue".into()
));
