//! One measurement, taken in a process that sees one driver.

use super::{cases, cases::Size, clblast};
use crate::{
    device::Device,
    job::{self, Job, Memory},
};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::time::{Duration, Instant};

const BUDGET: Duration = Duration::from_millis(200);

#[derive(clap::Subcommand)]
pub enum Measurement {
    Describe,
    Kernel { name: String, size: Size },
    Start { name: String },
    Launch,
    Memory { items: usize },
    Clblast { n: usize },
}

impl Measurement {
    pub fn take(&self) -> Result<Value> {
        let device = Device::open()?;
        Ok(match self {
            Measurement::Describe => device.description()?.into(),
            Measurement::Kernel { name, size } => kernel(&device, name, *size)?.into(),
            Measurement::Start { name } => first_result(&device, name)?.into(),
            Measurement::Launch => empty_launch(&device)?.into(),
            Measurement::Memory { items } => extra_memory(&device, *items)?.into(),
            Measurement::Clblast { n } => clblast::gigaflops(&device, *n)?.into(),
        })
    }
}

fn milliseconds(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed().as_secs_f64() * 1e3)
}

/// The best of repeated runs. A slow driver gets fewer, as noise matters less to it.
pub fn best_milliseconds(work: impl Fn() -> Result<()>) -> Result<f64> {
    let (start, mut best) = (Instant::now(), f64::MAX);
    for run in 1.. {
        best = best.min(milliseconds(&work)?);
        if start.elapsed() > if run < 5 { 3 * BUDGET } else { BUDGET } {
            break;
        }
    }
    Ok(best)
}

fn kernel(device: &Device, name: &str, size: Size) -> Result<f64> {
    let (case, source) = (cases::named(name)?, crate::kernels::read(name)?);
    let (job, expected) = (case.prepare)(size);
    let bound =
        device.bind(&device.build(&source, crate::kernels::options(&source))?, name, &job)?;
    bound.run()?;
    expected.check(&bound.result()?)?;
    best_milliseconds(|| bound.run())
}

fn first_result(device: &Device, name: &str) -> Result<f64> {
    let (case, source) = (cases::named(name)?, crate::kernels::read(name)?);
    let (job, expected) = (case.prepare)(Size::Small);
    let mut result = Vec::new();
    let time = milliseconds(|| {
        let bound =
            device.bind(&device.build(&source, crate::kernels::options(&source))?, name, &job)?;
        bound.run()?;
        result = bound.result()?;
        Ok(())
    })?;
    expected.check(&result)?;
    Ok(time)
}

fn empty_launch(device: &Device) -> Result<f64> {
    let job = Job { arguments: Vec::new(), global: vec![1], local: vec![1] };
    let bound = device.bind(&device.build("kernel void empty(void) {}", "")?, "empty", &job)?;
    let times = (0..2000).map(|_| milliseconds(|| bound.run()));
    let mut times = times.collect::<Result<Vec<_>>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times[times.len() / 2] * 1e3)
}

/// The kernel makes its own data, so the one buffer is all that the program needs.
fn extra_memory(device: &Device, items: usize) -> Result<f64> {
    const SOURCE: &str = "kernel void reverse(global uint *out) {
        local uint ids[256];
        uint own[8], lid = get_local_id(0);
        for (uint i = 0; i < 8; i++) own[i] = lid + i;
        ids[lid] = own[lid % 8];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = ids[255 - lid];
    }";
    let job =
        Job { arguments: vec![job::output::<u32>(items)], global: vec![items], local: vec![256] };
    let bound = device.bind(&device.build(SOURCE, "")?, "reverse", &job)?;
    bound.run()?;
    let first = device.read(&bound.memory[0], &Memory::fresh(0, 4))?;
    ensure!(first == (255u32 + 7).to_ne_bytes(), "wrong result");
    let status = std::fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    let kibibytes: f64 = peak.context("no VmHWM")?.trim_end_matches("kB").trim().parse()?;
    Ok((kibibytes * 1024.0 - items as f64 * 4.0) / 1e6)
}
