//! Adds the checks of asynchronous copies and their events.
//!
//! A copy is done at once, so without these checks an event means nothing. With them, each work-item
//! numbers its events from 1, and the numbers agree within a group that behaves.

use super::Translator;
use super::layout::Pointer;
use crate::ir::{Action, Fault, Scope, Space, operands};
use crate::spirv::Result;
use crate::spirv::read::Instruction;
use crate::spirv::scalar::{INT, LONG, Num};
use crate::spirv::types::{Field, HANDLE};
use cacl_protocol::Kind;

impl<'c> Translator<'c> {
    /// Comes at the start of the kernel.
    pub(super) fn prepare_events(&mut self) {
        if self.detects(Kind::AsyncCopy) {
            let count = self.slots([HANDLE].into_iter());
            self.fill_slots(&count, &[self.nums.constant(0, HANDLE)]);
            self.event_count = Some(count);
        }
    }

    /// Gives the copy's event.
    pub(super) fn start_copy(
        &mut self,
        copy: Instruction,
        scope: Scope,
        [to, from]: [&Pointer<'c>; 2],
        count: Num<'c>,
        stride: Num<'c>,
    ) -> Result<Num<'c>> {
        let given = self.scalar(copy, 5)?.expect(HANDLE);
        let Some(slots) = &self.event_count else { return Ok(given) };
        let last = self.read_slots(slots)[0];
        self.fault((Fault::NotAnEvent, last.lt(given), [None; 2]));
        let next = last + last.like(1);
        self.fill_slots(slots, &[next]);
        let event = given.eq(given.like(0)).select(next, given);

        let arguments = [to.address, from.address, count, stride].map(|it| self.differs(scope, it));
        let differs = arguments.into_iter().fold(self.differs(scope, given), |a, b| a | b);
        self.fault((Fault::CopyArguments, differs, [None; 2]));
        let [local, global] = if to.space == Space::Local { [to, from] } else { [from, to] };
        let [local, global, count, stride] =
            [local.address, global.address, count, stride].map(|it| it.expect(LONG).value);
        let described = operands::Copy { event: event.value, local, global, count, stride };
        self.describe_access(to.pointee.size, to.pointee.align);
        self.nums.effect_with(Action::CopyStart(scope, to.space), described);
        Ok(event)
    }

    pub(super) fn end_copies(&mut self, wait: Instruction, scope: Scope) -> Result<()> {
        let Some(slots) = self.event_count.clone() else { return Ok(()) };
        let (count, list) = (self.scalar(wait, 1)?.resize(INT), self.pointer(wait, 2)?);
        self.fault((Fault::WaitArguments, self.differs(scope, count), [None; 2]));
        self.describe_access(HANDLE.bytes(), HANDLE.bytes());
        self.repeat([count.like(0), count, count.like(1)], |this, index| {
            let place = list.location().offset(super::memory::scaled(index, list.pointee.size));
            let event = place.load(Field { scalar: HANDLE, offset: 0 });
            let last = this.read_slots(&slots)[0];
            this.fault((Fault::NotAnEvent, event.eq(event.like(0)) | last.lt(event), [None; 2]));
            this.fault((Fault::WaitArguments, this.differs(scope, event), [None; 2]));
            this.nums.effect(Action::CopyEnd(scope), &[event]);
        });
        Ok(())
    }
}
