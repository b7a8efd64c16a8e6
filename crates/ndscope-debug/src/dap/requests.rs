//! What an editor sends. Keys that ndscope has no use for are left out, and ignored.

use crate::stops::refuse;
use crate::{Error, Format, WorkItem};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub struct Request {
    pub seq: i64,
    pub command: String,
    pub arguments: Value,
}

pub enum Incoming {
    Request(Request),
    /// With the request, if a response can be addressed to it.
    Malformed(String, Option<Request>),
    End,
}

impl Incoming {
    pub fn from_body(body: &[u8]) -> Self {
        let message: Value = match serde_json::from_slice(body) {
            Ok(message) => message,
            Err(error) => return Self::Malformed(format!("it is not JSON: {error}"), None),
        };
        let Some(seq) = message["seq"].as_i64() else {
            return Self::Malformed("it has no `seq` that is a whole number".into(), None);
        };
        let command = message["command"].as_str().unwrap_or_default().to_owned();
        let arguments = message.get("arguments").filter(|it| !it.is_null());
        let request = Request { seq, command, arguments: arguments.cloned().unwrap_or(json!({})) };
        let why = match message["type"].as_str() {
            Some("response" | "event") => {
                return Self::Malformed("it is not a request".into(), None);
            }
            Some("request") if request.command.is_empty() => "it has no `command`",
            Some("request") => return Self::Request(request),
            _ => "its `type` is not \"request\"",
        };
        Self::Malformed(why.into(), Some(request))
    }

    pub fn command(&self) -> Option<&str> {
        if let Self::Request(request) = self { Some(&request.command) } else { None }
    }
}

impl Request {
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Error> {
        parse(&self.arguments).map_err(Error::Request)
    }
}

/// Reads a request's arguments. An error names the key that is at fault.
pub fn parse<T: DeserializeOwned>(arguments: &Value) -> Result<T, String> {
    // Lua has one kind of table, and writes an empty one as a list.
    let none = json!({});
    let arguments = if *arguments == json!([]) { &none } else { arguments };
    if !arguments.is_object() {
        return Err("the arguments are not an object".into());
    }
    serde_path_to_error::deserialize(arguments).map_err(|error| match error.path().iter().len() {
        0 => error.inner().to_string(),
        _ => format!("`{}`: {}", error.path(), error.inner()),
    })
}

/// The keys of a launch configuration that are not for the engine's setting.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Launch {
    pub no_debug: Option<bool>,
    pub stop_on_entry: Option<bool>,
    work_item: Option<Vec<u64>>,
}

impl Launch {
    pub fn work_item(&self) -> Result<Option<WorkItem>, Error> {
        match self.work_item.as_deref() {
            None => Ok(None),
            Some(&[x]) => Ok(Some([x, 0, 0])),
            Some(&[x, y]) => Ok(Some([x, y, 0])),
            Some(&[x, y, z]) => Ok(Some([x, y, z])),
            Some(_) => refuse("`workItem`: give one to three numbers"),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SourceName {
    pub name: Option<String>,
    pub path: Option<String>,
    pub source_reference: Option<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SourceText {
    pub source: Option<SourceName>,
    pub source_reference: Option<usize>,
}

/// For lines, functions or data.
#[derive(Deserialize)]
pub struct SetBreakpoints {
    pub source: Option<SourceName>,
    pub breakpoints: Option<Vec<Asked>>,
    /// The older form of `breakpoints`.
    pub lines: Option<Vec<u32>>,
}

/// A breakpoint with a `line`, a function's `name` or a `data_id`.
#[derive(Clone, Default, Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
pub struct Asked {
    pub line: Option<u32>,
    pub name: Option<String>,
    pub data_id: Option<String>,
    pub access_type: Option<String>,
    pub condition: Option<String>,
    pub hit_condition: Option<String>,
    pub log_message: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DataBreakpointInfo {
    pub variables_reference: Option<u64>,
    pub frame_id: Option<u64>,
    pub name: String,
}

/// For all requests about one thread.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Thread {
    pub thread_id: u64,
    pub granularity: Option<Granularity>,
    pub start_frame: Option<usize>,
    pub levels: Option<usize>,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
pub enum Granularity {
    Line,
    #[serde(alias = "instruction")]
    Statement,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Scopes {
    pub frame_id: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Variables {
    pub variables_reference: u64,
    pub filter: Option<Filter>,
    pub start: Option<u64>,
    pub count: Option<u64>,
    pub format: Option<ValueFormat>,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
pub enum Filter {
    Indexed,
    Named,
}

#[derive(Clone, Copy, Deserialize)]
pub struct ValueFormat {
    hex: Option<bool>,
}

impl ValueFormat {
    pub fn or(asked: Option<Self>, usual: Format) -> Format {
        if asked.is_some_and(|it| it.hex == Some(true)) { Format::Hexadecimal } else { usual }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Evaluate {
    pub expression: String,
    pub frame_id: Option<u64>,
    pub context: Option<String>,
    pub format: Option<ValueFormat>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Completions {
    pub frame_id: Option<u64>,
    pub text: String,
    pub column: u32,
    pub line: Option<u32>,
}
