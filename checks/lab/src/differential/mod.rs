//! Generated kernels must give what the host's C compiler gives, whatever the engine's switches.

mod declarations;
mod expression;
mod kernel;
mod reference;
mod statement;
mod themes;

use crate::{
    device::Device,
    driver::{self, Driver},
    job::{self, Argument, Job, Memory},
};
use anyhow::{Result, ensure};
use kernel::Kernel;
use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

/// As in `reference.c`: the side of the image, and the words in `totals`.
const SIDE: usize = 8;
const TOTALS: usize = 16;
const LIMIT: Duration = Duration::from_secs(30);

/// Between them: the optimiser on and off at each SIMD level, each batch width, detection, which
/// must find nothing, and a shuffled schedule.
const SWITCHES: [&str; 9] = [
    "",
    "OPTIMISE=0",
    "OPTIMISE=1 BATCH=32 SIMD=baseline THREADS=1",
    "OPTIMISE=0 BATCH=64 SIMD=avx2 THREADS=3",
    "OPTIMISE=1 BATCH=128 SIMD=avx2 THREADS=2",
    "OPTIMISE=0 BATCH=512 SIMD=baseline THREADS=1",
    "OPTIMISE=1 BATCH=1024 SIMD=avx512 THREADS=2",
    "BATCH=256 DETECT=all COVERAGE=1",
    r#"SCHEDULE=1 DEVICE={"sub-group-size":4}"#,
];

#[derive(clap::Args)]
pub struct Arguments {
    /// The first seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many kernels to try
    #[arg(long, default_value_t = 64)]
    count: u64,
    /// Shrink each kernel that fails before printing it
    #[arg(long)]
    reduce: bool,
    /// Another build of libCL to try in place of this checkout's
    #[arg(long, value_name = "FILE")]
    cacl: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let dir = tempfile::tempdir()?;
    let trial = Trial { cacl: Driver::cacl(arguments.cacl.as_deref())?, dir: dir.path() };
    let mut failures = 0;
    for seed in (arguments.seed..).take(arguments.count as usize) {
        let mut kernel = Kernel::generate(seed);
        let Some((switches, why)) = trial.first_failure(&kernel, &SWITCHES)? else {
            continue;
        };
        failures += 1;
        println!("seed {seed}, range {}, switches [{switches}]: {why:#}", kernel.range);
        if arguments.reduce {
            kernel
                .reduce(|smaller| matches!(trial.first_failure(smaller, &[switches]), Ok(Some(_))));
            println!("{}", kernel.source());
        }
    }
    ensure!(failures == 0, "{failures} kernels failed; `--reduce` shows them");
    println!("{} kernels agree under {} settings", arguments.count, SWITCHES.len());
    Ok(())
}

struct Trial<'a> {
    cacl: Driver,
    dir: &'a Path,
}

impl Trial<'_> {
    fn first_failure<'s>(
        &self,
        kernel: &Kernel,
        settings: &[&'s str],
    ) -> Result<Option<(&'s str, anyhow::Error)>> {
        let file = self.dir.join("generated.cl");
        fs::write(&file, kernel.source())?;
        let expected = reference::run(self.dir, &kernel.range)?;
        let agrees = |switches: &str| {
            let mut command = self.cacl.lab(&["generated", &kernel.range])?;
            command.arg(&file).env("XDG_CACHE_HOME", self.dir);
            for (name, value) in switches.split(' ').filter_map(|s| s.split_once('=')) {
                command.env(format!("CACL_{name}"), value);
            }
            let actual: Vec<u32> = driver::run(&mut command, LIMIT)?.reply()?;
            ensure!(actual.len() == expected.len(), "the result has the wrong size");
            for (i, (actual, expected)) in actual.iter().zip(&expected).enumerate() {
                ensure!(actual == expected, "out[{i}] is {actual:#x}, not {expected:#x}");
            }
            Ok(())
        };
        Ok(settings.iter().find_map(|switches| Some((*switches, agrees(switches).err()?))))
    }
}

/// Runs a generated kernel on the driver that this process sees, as `reference.c` does on the host.
pub fn launch(range: &str, file: &Path) -> Result<Vec<u32>> {
    let (global, local) = job::parse_range(range)?;
    let items: usize = global.iter().product();
    let is_uniform = global.iter().zip(&local).all(|(g, l)| g % l == 0);
    let input: Vec<_> =
        (0..items as u32 + 64).map(|i| i.wrapping_mul(2654435761) >> (i % 29)).collect();
    let reals = (0..64 * (items as u32 + 1)).map(|i| (i * 7919 % 1009) as f32 / 256.0 - 2.0);
    let reals: Vec<_> = reals.collect();
    let output = vec![0u32; 8 + 4 * items];
    let texels: Vec<u8> = (0..4 * SIDE * SIDE).map(|i| (i * 37) as u8).collect();
    let arguments = vec![
        job::input(&input),
        job::input(&reals),
        job::int(items),
        job::input_image(SIDE, &texels),
        Argument::Sampler,
        job::in_out(&[0u32; TOTALS]),
        job::in_out(&[0u32; TOTALS]),
        job::in_out(&output),
    ];
    let alias_index = arguments.len() - 2;
    let job = Job { arguments, global, local };

    let (device, source) = (Device::open()?, fs::read_to_string(file)?);
    let options = if is_uniform { "-w" } else { "-w -cl-std=CL3.0" };
    let program = match source.contains(declarations::LINKED) {
        true => device.link(&source, &[1, 2].map(|unit| format!("{options} -DUNIT={unit}")))?,
        false => device.build(&source, options)?,
    };
    let bound = device.bind(&program, "generated", &job)?;
    let [.., totals, alias, _] = &bound.memory[..] else { unreachable!("see the arguments") };
    if items % 2 == 1 {
        bound.set_memory(alias_index, totals)?;
    }
    bound.run()?;
    let words = |buffer| device.read(buffer, &Memory::fresh(0, 4 * TOTALS));
    Ok(bytemuck::pod_collect_to_vec(&[bound.result()?, words(totals)?, words(alias)?].concat()))
}
