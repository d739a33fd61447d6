//! Requests about one dataset repository.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method};
use mvr_data::{Error, ErrorKind, Result};
use serde::de::DeserializeOwned;
use url::Url;

use super::settings::{self, Token, endpoint, is_offline};
use crate::address::{HubFolder, is_commit, joined};
use crate::net::{
    Bearer, Failure, Http, Login, Reply, Request, Response, Span, Transport, below, block_on, collect, get_request,
    header, request, retrying,
};

pub(super) const JSON: &str = "application/json";
const LARGEST_REPLY: usize = 64 << 20;

#[derive(Clone)]
pub(crate) struct Hub {
    pub(super) folder: HubFolder,
    pub(super) endpoint: Url,
    pub(super) http: Http,
    /// The token, or what the user must do to have one.
    pub(super) bearer: Result<Bearer, String>,
    /// A client that only reads goes on without a token that is refused. One that writes has no such fallback.
    login: Option<Arc<Login>>,
    /// The commit that the revision stood for at the first request. A branch may move on while a job reads it.
    commit: OnceLock<String>,
}

impl Hub {
    /// A client that reads.
    pub(crate) fn new(folder: &HubFolder) -> Result<Self> {
        Self::with_token(folder, settings::token_for_reading(), Some(Arc::default()))
    }

    pub(super) fn for_writing(folder: &HubFolder) -> Result<Self> {
        let hub = Self::with_token(folder, settings::token(), None)?;
        match &hub.bearer {
            Ok(_) => Ok(hub),
            Err(advice) => {
                Err(Error::denied(format!("a push needs a token that may write; {advice}")).in_file(folder.to_string()))
            }
        }
    }

    fn with_token(folder: &HubFolder, token: Token, login: Option<Arc<Login>>) -> Result<Self> {
        if is_offline() {
            let message = "this needs the network, and HF_HUB_OFFLINE is set; unset it, or give the folder of a copy \
                           that you have pulled";
            return Err(Error::new(ErrorKind::Io, message).in_file(folder.to_string()));
        }
        let endpoint = Url::parse(&endpoint()).ok().filter(|url| url.scheme().starts_with("http"));
        let endpoint = endpoint.ok_or_else(|| Error::invalid("HF_ENDPOINT must be a URL that starts with https://"))?;
        let bearer = match token {
            Ok(token) => Ok(bearer(&endpoint, &token)?),
            Err(advice) => Err(advice),
        };
        Ok(Self { folder: folder.clone(), endpoint, http: Http::new()?, bearer, login, commit: OnceLock::new() })
    }

    /// A client whose files come from this commit.
    pub(super) fn at(&self, commit: &str) -> Self {
        Self { commit: commit.to_owned().into(), ..self.clone() }
    }

    /// A client of the same folder on another branch.
    pub(super) fn on_branch(&self, branch: &str) -> Self {
        Self { folder: self.folder.at(branch), commit: OnceLock::new(), ..self.clone() }
    }

    /// The URL `/api/datasets/OWNER/NAME/SEGMENTS…`.
    pub(super) fn api_url(&self, segments: &[&str]) -> Url {
        let repository = self.folder.repository.split('/');
        below(&self.endpoint, ["api", "datasets"].into_iter().chain(repository).chain(segments.iter().copied()))
    }

    /// The error for a failure that concerns the whole repository.
    pub(super) fn explain(&self, failure: Failure) -> Error {
        failure.explain(&self.folder.to_string(), &self.advice_if_denied())
    }

    /// The error for a failure that concerns one file of the folder.
    pub(super) fn explain_in(&self, path: &str, failure: Failure) -> Error {
        failure.explain(&format!("{}/{path}", self.folder), &self.advice_if_denied())
    }

    /// Sends a request once. `observe` sees the headers of each reply on the way.
    pub(super) fn send(&self, request: &Request, observe: impl Fn(&HeaderMap)) -> Result<Response, Failure> {
        let send_as = |bearer| self.http.follow(request.clone(), bearer, &observe);
        match (&self.login, self.bearer.as_ref().ok()) {
            (Some(login), Some(bearer)) => login.read(|| send_as(Some(bearer)), || send_as(None)),
            (_, bearer) => send_as(bearer),
        }
    }

    /// Sends a request once, and reads the reply as JSON.
    pub(super) fn call_once<T: DeserializeOwned>(&self, request: &Request) -> Result<(T, HeaderMap), Failure> {
        let (head, body) = self.send(request, |_| {})?.into_parts();
        let value = serde_json::from_slice(&block_on(collect(body, LARGEST_REPLY))?);
        let unexpected = |_| Failure::Interrupted("the reply is not what the Hub would send".into());
        Ok((value.map_err(unexpected)?, head.headers))
    }

    /// Sends a request until it succeeds, and reads the reply as JSON.
    pub(super) fn call<T: DeserializeOwned>(&self, request: &Request) -> Result<(T, HeaderMap), Failure> {
        retrying(|| self.call_once(request))
    }

    pub(super) fn post<T: DeserializeOwned>(
        &self,
        url: &Url,
        media_type: &'static str,
        body: String,
    ) -> Result<T, Failure> {
        Ok(self.call(&post_request(url.as_str(), media_type, body)?)?.0)
    }
}

/// Waits for the end of a reply that has nothing to say. The server may be at work until then.
pub(super) fn await_end(response: Response) -> Result<(), Failure> {
    block_on(collect(response.into_body(), LARGEST_REPLY)).map(drop)
}

pub(super) fn post_request(url: &str, media_type: &'static str, body: String) -> Result<Request, Failure> {
    let mut post = request(Method::POST, url, Bytes::from(body))?;
    post.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
    if media_type.ends_with("+json") {
        post.headers_mut().insert(ACCEPT, HeaderValue::from_static(media_type));
    }
    Ok(post)
}

impl Transport for Hub {
    fn get(&self, path: &str, span: Span) -> Result<Reply, Failure> {
        let revision = self.commit.get().map_or(self.folder.revision(), String::as_str);
        let path = joined(&self.folder.folder, path);
        let segments = ["datasets"].into_iter().chain(self.folder.repository.split('/'));
        let url = below(&self.endpoint, segments.chain(["resolve", revision]).chain(path.split('/')));
        let note_commit = |headers: &HeaderMap| {
            if let Some(commit) = header(headers, "x-repo-commit").filter(|commit| is_commit(commit)) {
                self.commit.get_or_init(|| commit.into());
            }
        };
        Reply::of_response(self.send(&get_request(&url, span)?, note_commit)?)
    }

    fn advice_if_denied(&self) -> String {
        match &self.bearer {
            Ok(_) => format!(
                "your token must have access, and a gated repository needs its terms accepted; if your login has \
                 expired, {}",
                settings::how_to_renew()
            ),
            Err(advice) => format!("if it needs a token, {advice}"),
        }
    }

    fn commit(&self) -> Option<String> {
        self.commit.get().cloned()
    }
}

fn bearer(endpoint: &Url, token: &str) -> Result<Bearer> {
    let header = HeaderValue::try_from(format!("Bearer {token}"));
    let mut header = header.map_err(|_| Error::invalid("the token for the Hub contains an invalid character"))?;
    header.set_sensitive(true);
    Ok(Bearer { origin: endpoint.origin(), header })
}
