//! Responses and events on their way to the editor, from any thread.

use super::framing;
use super::requests::Request;
use crate::Error;
use serde_json::{Value, json};
use std::io::Write;
use std::sync::{Arc, Mutex, PoisonError};

/// A response's body, or why the request failed.
pub type Reply = Result<Value, Error>;

#[derive(Clone)]
pub struct Wire(Arc<Mutex<Stream>>);

struct Stream {
    output: Box<dyn Write + Send>,
    sent: u64,
}

impl Wire {
    pub fn new(output: impl Write + Send + 'static) -> Self {
        Self(Arc::new(Mutex::new(Stream { output: Box::new(output), sent: 0 })))
    }

    pub fn respond(&self, request: &Request, reply: Reply) {
        let is_success = reply.is_ok();
        let (message, body) = match reply {
            Ok(body) => (None, body),
            Err(error) => {
                let text = error.to_string();
                // Editors show the other failures where they were asked for, or need not at all.
                let is_shown = matches!(&*request.command, "launch" | "restart" | "attach");
                let details = json!({"id": 1, "format": text, "showUser": is_shown});
                let message = if error == Error::NotStopped { "notStopped".into() } else { text };
                (Some(message), json!({"error": details}))
            }
        };
        self.send(json!({
            "type": "response",
            "request_seq": request.seq,
            "command": request.command,
            "success": is_success,
            "message": message,
            "body": body,
        }));
    }

    pub fn event(&self, name: &str, body: Value) {
        self.send(json!({"type": "event", "event": name, "body": body}));
    }

    /// A line in the debug console.
    pub fn say(&self, line: &str) {
        self.event("output", json!({"category": "console", "output": format!("{line}\n")}));
    }

    /// A line that the editor may also show as a notification.
    pub fn warn(&self, line: &str) {
        self.event("output", json!({"category": "important", "output": format!("{line}\n")}));
    }

    fn send(&self, mut message: Value) {
        drop_nulls(&mut message);
        let mut stream = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        stream.sent += 1;
        message["seq"] = stream.sent.into();
        // An editor that no longer reads has gone, and the end of its requests follows.
        _ = framing::write(&mut stream.output, &crate::mirror::as_for_user(&message.to_string()));
    }
}

/// The protocol leaves out what is unknown. Only `dataId` must be there as null.
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(members) => {
            members.retain(|key, it| !it.is_null() || key == "dataId");
            members.values_mut().for_each(drop_nulls);
        }
        Value::Array(elements) => elements.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
