//! The Debug Adapter Protocol's messages on standard input and output: a `Content-Length` header, a
//! blank line, and JSON.

use crate::debug::breakpoints::Result;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use std::fs::File;
use std::io::{self, BufRead, Read, Write};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, PoisonError};

const MAX_MESSAGE_BYTES: u64 = 16 << 20;
const MAX_HEADER_BYTES: u64 = 1024;

#[derive(Deserialize)]
pub struct Request {
    seq: u64,
    pub command: String,
    #[serde(default)]
    arguments: Option<Value>,
}

impl Request {
    pub fn arguments<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(self.arguments.as_ref().unwrap_or(&json!({})))
            .map_err(|why| format!("the arguments of `{}` are wrong: {why}", self.command))
    }
}

/// Reads requests on another thread, until the input ends or is not the protocol.
pub fn requests() -> Receiver<Result<Request>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        while let Some(request) = read(&mut input).transpose() {
            let is_last = request.is_err();
            let request = request
                .map_err(|why| format!("the input is not the Debug Adapter Protocol: {why}"));
            if sender.send(request).is_err() || is_last {
                break;
            }
        }
    });
    receiver
}

/// `None` at the end of the input.
fn read(
    input: &mut impl BufRead,
) -> std::result::Result<Option<Request>, Box<dyn std::error::Error>> {
    let mut length = None;
    let length = loop {
        let mut line = String::new();
        if input.take(MAX_HEADER_BYTES).read_line(&mut line)? == 0 {
            return Ok(None);
        }
        match (line.trim().split_once(':'), length) {
            (Some((name, value)), _) if name.eq_ignore_ascii_case("Content-Length") => {
                length = Some(value.trim().parse::<u64>()?);
            }
            (Some((name, _)), _) if name.chars().all(|c| c.is_ascii_alphabetic() || c == '-') => {}
            (_, Some(length)) if line.trim().is_empty() => break length,
            _ if line.trim().is_empty() => {}
            _ => return Err(format!("`{:.60}` is not a header", line.trim()).into()),
        }
    };
    if length > MAX_MESSAGE_BYTES {
        return Err(
            format!("a message is over the limit of {} MiB", MAX_MESSAGE_BYTES >> 20).into()
        );
    }
    let mut body = vec![0; length as usize];
    input.read_exact(&mut body)?;
    Ok(Some(serde_json::from_slice(&body)?))
}

/// The editor, which any thread may write to. It keeps the number of the last message.
#[derive(Clone)]
pub struct Client(Arc<Mutex<(File, u64)>>);

impl Client {
    pub fn new(output: File) -> Self {
        Client(Arc::new(Mutex::new((output, 0))))
    }

    /// If the editor is gone, the end of its requests will tell.
    fn send(&self, mut message: Value) {
        let (output, seq) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        *seq += 1;
        message["seq"] = json!(seq);
        let body = message.to_string();
        output.write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes()).ok();
    }

    pub fn respond(&self, request: &Request, outcome: Result<Value>) {
        let mut message = json!({
            "type": "response",
            "request_seq": request.seq,
            "command": request.command,
            "success": outcome.is_ok(),
        });
        message["body"] = outcome.unwrap_or_else(|why| {
            message["message"] = json!(why);
            json!({})
        });
        self.send(message);
    }

    pub fn event(&self, name: &str, body: Value) {
        self.send(json!({ "type": "event", "event": name, "body": body }));
    }

    pub fn output(&self, category: &str, text: &str) {
        self.event("output", json!({ "category": category, "output": text }));
    }
}
