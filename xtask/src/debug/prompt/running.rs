//! The commands that run the program, and what is shown when it stops.

use super::{Prompt, commands::number, take_interrupt};
use crate::debug::breakpoints::Result;
use crate::debug::session::Event;
use crate::debug::stop::Kind;
use crate::host::signals;
use cacl_protocol::debug::{Filter, Frame, Motion};

impl Prompt<'_> {
    pub(super) fn start(&mut self, motion: Motion) -> Result {
        self.session.start(motion)?;
        self.wait();
        Ok(())
    }

    pub(super) fn go_on(&mut self, motion: Motion) -> Result {
        self.session.resume(motion)?;
        self.wait();
        Ok(())
    }

    /// Several steps end early at any other cause to stop.
    pub(super) fn step(&mut self, motion: fn(Frame) -> Motion, count: &str) -> Result {
        for _ in 0..number(count, Some(1u64))? {
            self.go_on(motion(self.frame))?;
            if self.session.stop.as_ref().is_none_or(|stop| !stop.reasons[0].text.is_empty()) {
                break;
            }
        }
        Ok(())
    }

    pub(super) fn finish(&mut self) -> Result {
        self.session.in_kernel()?;
        if self.frame.depth == 0 {
            return Err("this is the kernel, which has no caller; use `continue`".into());
        }
        self.go_on(Motion::Out(self.frame))
    }

    pub(super) fn advance(&mut self, place: &str) -> Result {
        let work_item = Some(self.session.in_kernel()?.items[self.frame.item].id.global);
        let trigger = self.place(place)?;
        let (id, breakpoint) =
            self.session.breakpoints.add(trigger, Filter { work_item, condition: None });
        breakpoint.is_temporary = true;
        let outcome = self.go_on(Motion::Continue);
        self.session.breakpoints.all.remove(&id);
        outcome
    }

    pub(super) fn kill(&mut self) -> Result {
        if !self.session.has_program() {
            return Err("the program is not running".into());
        }
        self.session.kill();
        println!("The program was killed.");
        Ok(())
    }

    pub(super) fn quit(&mut self) -> Result {
        self.is_done = true;
        Ok(())
    }

    /// Serves the program until it stops or ends.
    fn wait(&mut self) {
        let mut was_interrupted = false;
        loop {
            match self.session.poll(signals::POLL) {
                Some(Event::Stopped) => return self.show_stop(),
                Some(Event::Ended(how)) => return println!("{how}"),
                None if take_interrupt() => {
                    if std::mem::replace(&mut was_interrupted, true) {
                        return drop(self.kill());
                    }
                    if !self.session.pause() {
                        println!(
                            "No kernel is running, so the next will stop. Ctrl-C again kills the program."
                        );
                    }
                }
                None if signals::received().is_some() => return,
                None => {}
            }
        }
    }

    fn show_stop(&mut self) {
        let Some(stop) = &self.session.stop else { return };
        self.frame = stop.frame(stop.item, 0);
        for reason in stop.reasons.iter().filter(|it| !it.text.is_empty()) {
            println!("{}", reason.text);
        }
        let Some(state) = stop.items.get(stop.item) else { return };
        // A step within one call shows only its line.
        let callers = stop.calls(stop.item).into_iter().skip(1).map(|it| it.to_string());
        let function = stop.call(self.frame).map(|it| (it.file, it.function));
        let heading = format!("{} {function:?} {}", state.id, String::from_iter(callers));
        let is_plain_step =
            stop.reasons.iter().all(|it| it.kind == Kind::Step && it.text.is_empty());
        if !is_plain_step || !self.heading.starts_with(&state.id.to_string()) {
            println!("[{}]", state.id);
        }
        if !is_plain_step || heading != self.heading {
            println!("{}", self.call_text(self.frame));
        }
        self.heading = heading;
        self.show_line();
        self.show_displays();
    }
}
