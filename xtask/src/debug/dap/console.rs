//! Keeps standard output for the protocol. Whatever else this process, the build or the program
//! prints goes to the editor's console.
//!
//! It goes through files, since unlike pipes they can be read to their end before a stop is announced.

use super::wire::Client;
use crate::host::signals;
use crate::os;
use std::fs::File;
use std::io::{self, Read};
use std::sync::{Arc, Mutex, PoisonError};

pub struct Console {
    pub client: Client,
    /// The real standard error.
    errors: File,
    streams: Arc<Mutex<[Stream; 2]>>,
}

struct Stream {
    category: &'static str,
    file: File,
    /// The start of a character whose other bytes have yet to come.
    unsent: Vec<u8>,
}

impl Console {
    pub fn open() -> io::Result<Self> {
        let files = [tempfile::NamedTempFile::new()?, tempfile::NamedTempFile::new()?];
        let for_writing = |index: usize| File::options().append(true).open(&files[index]);
        let [output, errors] = os::replace_output([&for_writing(0)?, &for_writing(1)?])?;
        let stream = |category, file: tempfile::NamedTempFile| Stream {
            category,
            file: file.into_file(),
            unsent: Vec::new(),
        };
        let [first, second] = files;
        let streams = Arc::new(Mutex::new([stream("stdout", first), stream("stderr", second)]));
        let console = Console { client: Client::new(output), errors, streams };
        let (client, streams) = (console.client.clone(), console.streams.clone());
        std::thread::spawn(move || {
            loop {
                std::thread::sleep(signals::POLL);
                forward(&streams, &client);
            }
        });
        Ok(console)
    }

    /// Sends all that has been printed so far.
    pub fn flush(&self) {
        forward(&self.streams, &self.client);
    }
}

impl Drop for Console {
    /// An error that ends the adapter must be seen where the editor looks for one.
    fn drop(&mut self) {
        os::replace_output([&self.errors; 2]).ok();
    }
}

fn forward(streams: &Mutex<[Stream; 2]>, client: &Client) {
    for Stream { category, file, unsent } in
        &mut *streams.lock().unwrap_or_else(PoisonError::into_inner)
    {
        file.read_to_end(unsent).ok();
        let tail = unsent.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
        let ready: Vec<u8> = unsent.drain(..unsent.len() - tail).collect();
        if !ready.is_empty() {
            client.output(category, &String::from_utf8_lossy(&ready));
        }
    }
}
