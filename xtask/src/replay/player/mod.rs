//! The child process that loads a driver and runs recorded launches on it. A driver may crash or hang
//! here.

#[macro_use]
mod api;
mod image;
mod launch;
mod memory;
mod pointers;
mod program;

use super::orders::{Event, Orders, Verdict};
use super::recording::Recording;
use crate::cli::PlayArgs;
use crate::error::{Cannot, Error, Result};
use crate::{files, host};
use api::{Api, Problem};
use cacl_protocol::recording::Launch;
use cacl_protocol::{DeviceProfile, env};
use camino::Utf8Path;
use launch::Loaded;
use std::collections::HashMap;
use std::io::Write;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

pub fn run(args: &PlayArgs) -> Result {
    let read = |path: &Utf8Path| serde_json::from_slice(&files::read(path)?).cannot("read", path);
    let orders: Orders = args.orders.as_deref().map(read).transpose()?.unwrap_or_default();
    let recording = Recording::open(&args.recording)?;
    let indices = orders.launches.clone().unwrap_or((0..recording.launches.len()).collect());
    let Some(first) = indices.first() else { return Ok(()) };
    restore_settings(&recording.launches[*first])?;
    let api = &Api::open(&args.library, orders.device)?;

    let key =
        |index: usize| (recording.launches[index].program, &recording.launches[index].instance);
    let last_uses: HashMap<_, _> = indices.iter().map(|&index| (key(index), index)).collect();
    let mut programs = HashMap::new();
    for &index in &indices {
        let (events, launch) = (orders.events.as_deref(), &recording.launches[index]);
        tell(events, &Event::Started(index))?;
        let alarm = orders.timeout.map(|limit| end_process_after(limit, index, events));
        let program = programs
            .entry(key(index))
            .or_insert_with(|| Loaded::new(api, &recording, launch, &args.scratch));
        let watch = orders.watch.filter(|_| Some(&index) == indices.last());
        let outcome = match program {
            Ok(program) => program.play(&recording, launch, watch, orders.tolerance),
            Err(problem) => Err(problem.clone()),
        };
        drop(alarm);
        if outcome.is_err() && program.is_ok() && launch.instance.is_some() {
            let why = "an earlier launch that may set its program's variables did not run";
            *program = Err(Problem::Unsupported(why.into()));
        }
        if last_uses[&key(index)] == index {
            programs.remove(&key(index));
        }
        let verdict = match outcome {
            Ok(verdict) => verdict,
            Err(Problem::Unsupported(why)) => Verdict::Skipped(why),
            Err(Problem::Failed(why)) => Verdict::Failed(why),
        };
        if let (None, Verdict::Failed(why)) = (events, &verdict) {
            return Err(Error::failed(format_args!("launch {}: the driver {why}", index + 1)));
        }
        let is_last = verdict.is_difference() && !orders.keep_going;
        tell(events, &Event::Ended(index, verdict))?;
        if is_last {
            break;
        }
    }
    Ok(())
}

/// Has cacl's runtime play the device and the schedule of the recording, but for what the user has
/// chosen instead.
fn restore_settings(launch: &Launch) -> Result {
    let chosen =
        host::variable(env::DEVICE).map(|text| match DeviceProfile::looks_like_name(&text) {
            true => DeviceProfile::named(&text).map_err(Error::usage),
            false => serde_json::from_str(&text).map_err(Error::usage),
        });
    let profile = chosen.transpose()?.unwrap_or_default();
    let profile = launch.device.clone().unwrap_or_default().overlaid(profile);
    let profile = serde_json::to_string(&profile).map_err(Error::failed)?;
    let seed = host::variable(env::SCHEDULE).or(launch.schedule.map(|seed| seed.to_string()));
    for (name, value) in [(env::DEVICE, profile), (env::SCHEDULE, seed.unwrap_or_default())] {
        // SAFETY: this process has started no other thread yet.
        unsafe { std::env::set_var(name, value) };
    }
    Ok(())
}

fn tell(events: Option<&Utf8Path>, event: &Event) -> Result {
    let Some(path) = events else { return Ok(()) };
    let line = serde_json::to_string(event).map_err(Error::failed)? + "\n";
    let file = std::fs::File::options().append(true).open(path);
    file.and_then(|mut file| file.write_all(line.as_bytes())).cannot("write", path)
}

/// Unless the result is dropped first.
fn end_process_after(limit: Duration, index: usize, events: Option<&Utf8Path>) -> mpsc::Sender<()> {
    let ((sender, receiver), events) = (mpsc::channel(), events.map(Utf8Path::to_owned));
    std::thread::spawn(move || {
        if receiver.recv_timeout(limit) == Err(RecvTimeoutError::Timeout) {
            let why = format!("did not finish it in {} s", limit.as_secs_f64());
            tell(events.as_deref(), &Event::Ended(index, Verdict::Failed(why))).ok();
            // A driver's exit handlers might wait for the kernel.
            crate::os::kill(std::process::id() as i32);
        }
    });
    sender
}
