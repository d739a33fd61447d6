//! What keeps other sites and other users out, and a stranger's content from running.

use axum::extract::{Request, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, HOST, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS};
use axum::http::uri::Authority;
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};

/// The content security policy of pages. They have no script, so none may run, even if a template fails to escape one.
const PAGE_POLICY: &str = "default-src 'none'; style-src 'self'; img-src 'self'; media-src 'self'; \
                           form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// Refuses other hosts and any path outside `root`, and gives each response the headers that it has not set itself.
pub(super) async fn guard(State(root): State<String>, request: Request, next: Next) -> Response {
    let mut response = match request.uri().path().strip_prefix(&root) {
        _ if !is_for_this_machine(&request) => {
            (StatusCode::FORBIDDEN, "This server answers only to 127.0.0.1 and localhost.\n").into_response()
        }
        Some(rest) if rest.starts_with('/') => next.run(request).await,
        // The pages' links are relative, so they need the slash.
        Some("") => Redirect::to(&format!("{root}/")).into_response(),
        _ => (StatusCode::FORBIDDEN, "Open the whole address that the viewer printed.\n").into_response(),
    };
    for (name, value) in [
        (CONTENT_SECURITY_POLICY, PAGE_POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "no-referrer"),
        (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
        // Another package may be served on the same port later.
        (CACHE_CONTROL, "no-cache"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// Whether a request names this machine as its host, which stops DNS rebinding. Any port passes, since a tunnel has its
/// own.
fn is_for_this_machine(request: &Request) -> bool {
    let host = request.headers().get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    host.is_some_and(|host| ["127.0.0.1", "localhost", "[::1]"].contains(&host.host()))
}
