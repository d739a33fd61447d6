//! A reply with an error status: what it says, and what to tell the user.

use std::fmt;
use std::time::{Duration, SystemTime};

use http::{HeaderMap, StatusCode};
use mvr_data::text::{printable, quoted};
use mvr_data::{Error, ErrorKind};

use serde_json::Value;

use super::header;

/// A reply with an error status.
#[derive(Debug, Clone, Default)]
pub(crate) struct Refusal {
    pub(crate) status: StatusCode,
    /// The server's name for the cause, such as `RepoNotFound`.
    pub(crate) code: Option<String>,
    /// The server's own message.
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
            "ResourceNotFound" => Some("there is no such container, or it is private"),
            _ => None,
        }
    }

    fn has_code(&self, codes: &[&str]) -> bool {
        self.code.as_deref().is_some_and(|code| codes.contains(&code))
    }

    /// Whether credentials were refused or lacking. The clouds say that with other statuses too.
    pub(super) fn is_denial(&self) -> bool {
        let codes = ["ExpiredToken", "InvalidToken", "PublicAccessNotPermitted", "ResourceNotFound", "invalid_grant"];
        matches!(self.status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) || self.has_code(&codes)
    }

    /// Whether a 409 means only that another operation has not finished yet.
    pub(super) fn is_busy(&self) -> bool {
        self.has_code(&["ConditionalRequestConflict", "OperationAborted"])
            || self.message.as_ref().is_some_and(|message| message.contains("in progress"))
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

/// The message in a JSON body, where the Hub, Git LFS, Google and OAuth each put it.
fn message_in(json: &Value) -> Option<&str> {
    let places = ["/error_description", "/error/message", "/error", "/errors/0/message", "/message"];
    places.iter().find_map(|place| json.pointer(place)?.as_str())
}

/// The wait that `Retry-After` asks for, in seconds or as a date. A date is by the server's clock, and ours may differ.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    if let Ok(seconds) = header(headers, "retry-after")?.parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    let date_in = |name| httpdate::parse_http_date(header(headers, name)?).ok();
    date_in("retry-after")?.duration_since(date_in("date").unwrap_or_else(SystemTime::now)).ok()
}

/// The time until the Hub's rate limit is reset.
fn rate_limit_reset(headers: &HeaderMap) -> Option<Duration> {
    let seconds = header(headers, "ratelimit")?.split([';', ',']).find_map(|part| part.trim().strip_prefix("t="))?;
    seconds.parse().ok().map(Duration::from_secs)
}

/// Reads a reply with an error status. From a cloud's XML it takes only the code, since the rest may repeat
/// credentials.
pub(super) fn read_refusal(status: StatusCode, headers: &HeaderMap, body: &str, token: Option<&str>) -> Refusal {
    let without_token = |text: &str| token.map_or(text.to_owned(), |token| text.replace(token, "…"));
    let xml_code = || Some(body.split_once("<Code>")?.1.split_once('<')?.0);
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let oauth_code = || json.get("error_description").and(json["error"].as_str());
    let code =
        header(headers, "x-error-code").or(header(headers, "x-ms-error-code")).or_else(xml_code).or_else(oauth_code);
    let message = header(headers, "x-error-message").or_else(|| message_in(&json));
    // The Hub sends its rate limit with every reply, and it is the cause only of a 429.
    let rate_limit = || rate_limit_reset(headers).filter(|_| status == StatusCode::TOO_MANY_REQUESTS);
    Refusal {
        status,
        code: code.filter(|code| (1..64).contains(&code.len())).map(|code| printable(&without_token(code)).to_string()),
        message: message.filter(|message| !message.is_empty()).map(|message| quoted(&without_token(message))),
        wait: retry_after(headers).or_else(rate_limit),
        bucket_region: header(headers, "x-amz-bucket-region").map(String::from),
        is_upload: false,
    }
}

pub(super) fn explain_refusal(refusal: &Refusal, advice_if_denied: &str) -> Error {
    if let Some(missing) = refusal.missing_place() {
        let error = Error::new(ErrorKind::NotFound, format!("{missing}; check the address"));
        let may_be_private = refusal.has_code(&["RepoNotFound", "ResourceNotFound"]);
        return if may_be_private { error.followed_by(advice_if_denied) } else { error };
    }
    let answer = format!("the server answered {refusal}");
    match refusal.status {
        _ if refusal.is_denial() => {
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
    fn a_date_to_retry_at_is_read_by_the_servers_clock() {
        let dates = [("date", "Thu, 01 Jan 2015 00:00:00 GMT"), ("retry-after", "Thu, 01 Jan 2015 00:01:30 GMT")];
        assert_eq!(refusal(503, &dates, "").wait, Some(Duration::from_secs(90)));
        assert_eq!(refusal(503, &dates[1..], "").wait, None);
    }

    #[test]
    fn a_cause_is_read_from_a_json_body() {
        let bodies = [
            r#"{"error": "full hf_SECRET"}"#,
            r#"{"error": {"code": 403, "message": "full hf_SECRET"}}"#,
            r#"{"errors": [{"message": "full hf_SECRET"}]}"#,
            r#"{"message": "full hf_SECRET"}"#,
        ];
        for body in bodies {
            assert_eq!(refusal(403, &[], body).to_string(), "403 Forbidden, \"full …\"");
        }
        assert!(refusal(400, &[], r#"{"error": "invalid_grant", "error_description": "revoked"}"#).is_denial());
    }

    #[test]
    fn a_refusal_repeats_no_credentials() {
        let from_hub = refusal(401, &[("x-error-message", "Bad token hf_SECRET")], "");
        assert_eq!(from_hub.to_string(), "401 Unauthorized, \"Bad token …\"");
        let from_s3 = refusal(400, &[], "<Error><Code>InvalidToken</Code><Token-0>SECRET</Token-0></Error>");
        assert_eq!(from_s3.to_string(), "400 Bad Request, InvalidToken");
    }
}
