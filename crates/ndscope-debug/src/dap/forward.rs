//! Passes an editor's requests on to a debugger on another machine.

use super::client::path_of_uri;
use super::framing::{self, Frame};
use serde_json::Value;
use std::io::{self, BufRead, Write};
use std::path::Path;

/// What must be on that machine before a request is.
pub enum Need<'a> {
    File(&'a Path),
    /// The files of this launch configuration, which may be changed.
    Launch(&'a mut Value),
}

/// Until `input` ends.
pub fn forward<W: Write>(
    mut input: impl BufRead,
    output: &mut W,
    mut provide: impl FnMut(&mut W, Need<'_>),
) -> io::Result<()> {
    let mut latest = Value::Null;
    loop {
        let body = match framing::read(&mut input)? {
            Frame::Body(body) => body,
            // The debugger refuses this in its place.
            Frame::Broken(_) => Vec::new(),
            Frame::End => return Ok(()),
        };
        let Ok(mut request) = serde_json::from_slice::<Value>(&body) else {
            framing::write(output, &String::from_utf8_lossy(&body))?;
            continue;
        };
        if let Some(path) = request["arguments"]["source"]["path"].as_str() {
            provide(output, Need::File(path_of_uri(path).as_deref().unwrap_or(path).as_ref()));
        }
        // A restart reads the files anew, also if it brings no configuration.
        if request["command"] == "restart" && request["arguments"]["arguments"].is_null() {
            request["arguments"] = serde_json::json!({"arguments": latest});
        }
        let configuration = match request["command"].as_str() {
            Some("launch") => request.pointer_mut("/arguments"),
            Some("restart") => request.pointer_mut("/arguments/arguments"),
            _ => None,
        };
        if let Some(configuration) = configuration.filter(|it| it.is_object()) {
            latest = configuration.clone();
            provide(output, Need::Launch(configuration));
        }
        framing::write(output, &request.to_string())?;
    }
}
