//! A reply with an error status: what it says, and what to tell the user.

use std::fmt;
use std::time::Duration;

use http::{HeaderMap, StatusCode};
use mvr_data::text::quoted;
use mvr_data::{Error, ErrorKind};

use super::header;

/// A reply with an error status.
#[derive(Debug, Clone, Default)]
pub(crate) struct Refusal {
    pub(crate) status: StatusCode,
    /// The server's name for the cause, such as `RepoNotFound`.
    pub(crate) code: Option<String>,
    /// The Hub's own message.
    pub(crate) message: Option<String>,
    /// How long the server asks us to wait.
    pub(crate) wait: Option<Duration>,
    /// Where S3 says that the bucket is.
    pub(crate) bucket_region: Option<String>,
    pub(crate) is_upload: bool,
}

impl Refusal {
    /// Says that the repository, revision or bucket is missing, if it is.
    pub(super) fn missing_place(&self) -> Option<&'static str> {
        match self.code.as_deref()? {
            "RepoNotFound" => Some("there is no such repository, or it is private"),
            "RevisionNotFound" => Some("the repository has no such branch, tag or commit"),
            "NoSuchBucket" | "ContainerNotFound" => Some("there is no such bucket"),
            _ => None,
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.status)?;
        for detail in self.code.iter().chain(&self.message) {
            write!(f, ", {detail}")?;
        }
        Ok(())
    }
}

/// Reads a reply with an error status. From a cloud's XML it takes only the code, since the rest may repeat
/// credentials.
pub(super) fn read_refusal(status: StatusCode, headers: &HeaderMap, body: &str, token: Option<&str>) -> Refusal {
    let without_token = |text: &str| token.map_or(text.to_owned(), |token| text.replace(token, "…"));
    let xml_code = || Some(body.split_once("<Code>")?.1.split_once('<')?.0);
    let code = header(headers, "x-error-code").or_else(xml_code).filter(|code| (1..64).contains(&code.len()));
    let retry_after = header(headers, "retry-after");
    let rate_limit = || header(headers, "ratelimit")?.split([';', ',']).find_map(|part| part.trim().strip_prefix("t="));
    // The Hub sends its rate limit with every reply, and it is the cause only of a 429.
    let seconds = retry_after.or_else(|| rate_limit().filter(|_| status == StatusCode::TOO_MANY_REQUESTS));
    Refusal {
        status,
        code: code.map(without_token),
        message: header(headers, "x-error-message").map(|message| quoted(&without_token(message))),
        wait: seconds.and_then(|seconds| seconds.parse().ok()).map(Duration::from_secs),
        bucket_region: header(headers, "x-amz-bucket-region").map(String::from),
        is_upload: false,
    }
}

pub(super) fn explain_refusal(refusal: &Refusal, advice_if_denied: &str) -> Error {
    if let Some(missing) = refusal.missing_place() {
        let error = Error::new(ErrorKind::NotFound, format!("{missing}; check the address"));
        let may_be_private = refusal.code.as_deref() == Some("RepoNotFound");
        return if may_be_private { error.followed_by(advice_if_denied) } else { error };
    }
    let answer = format!("the server answered {refusal}");
    match refusal.status {
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
            Error::denied(format!("the server denied the request ({refusal}); {advice_if_denied}"))
        }
        StatusCode::NOT_FOUND => Error::new(ErrorKind::NotFound, format!("{answer}; check the address")),
        status if status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS => {
            Error::new(ErrorKind::Io, format!("{answer}; try later"))
        }
        _ => Error::new(ErrorKind::Io, answer),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(status: u16, headers: &[(&'static str, &str)], body: &str) -> Refusal {
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        read_refusal(status.try_into().unwrap(), &headers, body, Some("hf_SECRET"))
    }

    #[test]
    fn a_wait_is_read_from_either_header() {
        let rate_limit = [("ratelimit", "\"resolvers\";r=0;t=42")];
        assert_eq!(refusal(429, &rate_limit, "").wait, Some(Duration::from_secs(42)));
        assert_eq!(refusal(503, &rate_limit, "").wait, None);
        assert_eq!(refusal(503, &[("retry-after", "7")], "").wait, Some(Duration::from_secs(7)));
    }

    #[test]
    fn a_refusal_repeats_no_credentials() {
        let from_hub = refusal(401, &[("x-error-message", "Bad token hf_SECRET")], "");
        assert_eq!(from_hub.to_string(), "401 Unauthorized, \"Bad token …\"");
        let from_s3 = refusal(400, &[], "<Error><Code>InvalidToken</Code><Token-0>SECRET</Token-0></Error>");
        assert_eq!(from_s3.to_string(), "400 Bad Request, InvalidToken");
    }
}
