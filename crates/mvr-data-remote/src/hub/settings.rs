//! The settings that the Hub's own client reads.

use std::path::PathBuf;

use http::HeaderValue;
use mvr_data::{Error, Result};
use url::Url;

use crate::net::{Bearer, setting};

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
pub(super) fn bearer(endpoint: &Url) -> Result<Option<Bearer>> {
    let token = setting("HF_TOKEN").or_else(|| std::fs::read_to_string(token_file()?).ok());
    let Some(token) = token.as_deref().map(str::trim).filter(|token| !token.is_empty()) else { return Ok(None) };
    let header = HeaderValue::try_from(format!("Bearer {token}"));
    let mut header = header.map_err(|_| Error::invalid("the token for the Hub contains an invalid character"))?;
    header.set_sensitive(true);
    Ok(Some(Bearer { origin: endpoint.origin(), header }))
}
