//! What each kind of server must offer for reading.

use http::StatusCode;
use mvr_data::Result;

use super::body::Body;
use super::{Failure, Response, header};

/// Reads the files below one address. It is made in the process that uses it.
pub(crate) trait Transport: Send + Sync {
    /// Asks once for a file's bytes in `span`. The server may send the whole file instead.
    fn get(&self, path: &str, span: Span) -> Result<Reply, Failure>;

    /// What the user can do about a denied request.
    fn advice_if_denied(&self) -> String;

    /// The commit that all files come from, once a server that has commits has named it.
    fn commit(&self) -> Option<String> {
        None
    }
}

/// A range of a file's bytes. By default, all of them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub(crate) start: u64,
    /// `None` for the end of the file.
    pub(crate) end: Option<u64>,
}

/// The start of a server's answer, with its bytes still to come.
pub(crate) struct Reply {
    /// Where in the file the body starts.
    pub(crate) start: u64,
    /// The body's length, if the server declares it.
    pub(crate) length: Option<u64>,
    pub(crate) body: Body,
}

impl Reply {
    pub(crate) fn of_response(response: Response) -> Result<Self, Failure> {
        let headers = response.headers();
        let start = if response.status() == StatusCode::PARTIAL_CONTENT {
            let range =
                header(headers, "content-range").and_then(|range| range.strip_prefix("bytes ")?.split_once('-'));
            let start = range.and_then(|(start, _)| start.parse().ok());
            start.ok_or_else(|| Failure::Interrupted("the server sent a range, but did not say which".into()))?
        } else {
            0
        };
        let length = header(headers, "content-length").and_then(|length| length.parse().ok());
        Ok(Self { start, length, body: response.into_body() })
    }
}
