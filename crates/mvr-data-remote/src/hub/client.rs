//! Requests about one dataset repository, with the settings that the Hub's own client reads.

use std::path::PathBuf;
use std::sync::OnceLock;

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method};
use mvr_data::{Error, ErrorKind, Result};
use serde::de::DeserializeOwned;
use url::Url;

use crate::address::{HubFolder, is_commit, joined};
use crate::net::{
    Bearer, Failure, Http, Reply, Request, Span, Transport, below, block_on, collect, get_request, header, request,
    retrying, setting,
};

pub(super) const JSON: &str = "application/json";
const LARGEST_REPLY: usize = 64 << 20;

#[derive(Clone)]
pub(crate) struct Hub {
    pub(super) folder: HubFolder,
    pub(super) endpoint: Url,
    pub(super) http: Http,
    pub(super) bearer: Option<Bearer>,
    /// The commit that the revision stood for at the first request. A branch may move on while a job reads it.
    commit: OnceLock<String>,
}

impl Hub {
    pub(crate) fn new(folder: &HubFolder) -> Result<Self> {
        if is_offline() {
            let message = "this needs the network, and HF_HUB_OFFLINE is set; unset it, or give the folder of a copy \
                           that you have pulled";
            return Err(Error::new(ErrorKind::Io, message).in_file(folder.to_string()));
        }
        let endpoint = Url::parse(&endpoint()).ok().filter(|url| url.scheme().starts_with("http"));
        let endpoint = endpoint.ok_or_else(|| Error::invalid("HF_ENDPOINT must be a URL that starts with https://"))?;
        let bearer = bearer(&endpoint)?;
        Ok(Self { folder: folder.clone(), endpoint, http: Http::new()?, bearer, commit: OnceLock::new() })
    }

    /// A client whose files come from this commit.
    pub(super) fn at(&self, commit: &str) -> Self {
        Self { commit: commit.to_owned().into(), ..self.clone() }
    }

    /// The URL `/api/datasets/OWNER/NAME/ACTION/REVISION`.
    pub(super) fn api_url(&self, action: &str, revision: &str) -> Url {
        let repository = self.folder.repository.split('/');
        below(&self.endpoint, ["api", "datasets"].into_iter().chain(repository).chain([action, revision]))
    }

    /// The error for a failure that concerns the whole repository.
    pub(super) fn explain(&self, failure: Failure) -> Error {
        failure.explain(&self.folder.to_string(), &self.advice_if_denied())
    }

    /// The error for a failure that concerns one file of the folder.
    pub(super) fn explain_in(&self, path: &str, failure: Failure) -> Error {
        failure.explain(&format!("{}/{path}", self.folder), &self.advice_if_denied())
    }

    /// Sends a request until it succeeds, and reads the reply as JSON.
    pub(super) fn call<T: DeserializeOwned>(&self, request: &Request) -> Result<(T, HeaderMap), Failure> {
        retrying(|| {
            let (head, body) = self.http.follow(request.clone(), self.bearer.as_ref(), |_| {})?.into_parts();
            let value = serde_json::from_slice(&block_on(collect(body, LARGEST_REPLY))?);
            let unexpected = |_| Failure::Interrupted("the reply is not what the Hub would send".into());
            Ok((value.map_err(unexpected)?, head.headers))
        })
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
        Reply::of_response(self.http.follow(get_request(&url, span)?, self.bearer.as_ref(), note_commit)?)
    }

    fn advice_if_denied(&self) -> String {
        match self.bearer {
            Some(_) => {
                "your token must be current and have access, and a gated repository needs its terms accepted".into()
            }
            None => "if it needs a token, run `hf auth login` or set HF_TOKEN".into(),
        }
    }

    fn commit(&self) -> Option<String> {
        self.commit.get().cloned()
    }
}

pub(crate) fn endpoint() -> String {
    setting("HF_ENDPOINT").unwrap_or("https://huggingface.co".into()).trim().trim_end_matches('/').into()
}

pub(crate) fn is_offline() -> bool {
    setting("HF_HUB_OFFLINE").is_some_and(|value| matches!(&*value.to_ascii_uppercase(), "1" | "ON" | "YES" | "TRUE"))
}

fn token_file() -> Option<PathBuf> {
    let folder_in = |name: &str| setting(name).map(PathBuf::from);
    let caches = || folder_in("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let home = || folder_in("HF_HOME").or_else(|| Some(caches()?.join("huggingface")));
    folder_in("HF_TOKEN_PATH").or_else(|| Some(home()?.join("token")))
}

/// The token in `HF_TOKEN`, or else the one that `hf auth login` saved.
fn bearer(endpoint: &Url) -> Result<Option<Bearer>> {
    let token = setting("HF_TOKEN").or_else(|| std::fs::read_to_string(token_file()?).ok());
    let Some(token) = token.as_deref().map(str::trim).filter(|token| !token.is_empty()) else { return Ok(None) };
    let header = HeaderValue::try_from(format!("Bearer {token}"));
    let mut header = header.map_err(|_| Error::invalid("the token for the Hub contains an invalid character"))?;
    header.set_sensitive(true);
    Ok(Some(Bearer { origin: endpoint.origin(), header }))
}
