//! The settings and the token that the Hub's own client would use.

use std::path::PathBuf;

use mvr_data::text::quoted;

use crate::ini;
use crate::net::setting;

const TOKEN_VARIABLES: [&str; 2] = ["HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"];

pub(crate) fn endpoint() -> String {
    setting("HF_ENDPOINT").unwrap_or("https://huggingface.co".into()).trim().trim_end_matches('/').into()
}

fn is_switched_on(name: &str) -> bool {
    setting(name).is_some_and(|value| matches!(&*value.to_ascii_uppercase(), "1" | "ON" | "YES" | "TRUE"))
}

pub(crate) fn is_offline() -> bool {
    is_switched_on("HF_HUB_OFFLINE")
}

/// The path in a variable. The client expands `~` and `$NAME`, which a `.env` file or a Dockerfile leaves as typed.
fn path_in(name: &str) -> Option<PathBuf> {
    let home = || std::env::home_dir()?.into_os_string().into_string().ok();
    Some(shellexpand::full_with_context_no_errors(&setting(name)?, home, setting).into_owned().into())
}

fn token_file() -> Option<PathBuf> {
    let caches = || path_in("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let home = || path_in("HF_HOME").or_else(|| Some(caches()?.join("huggingface")));
    path_in("HF_TOKEN_PATH").or_else(|| Some(home()?.join("token")))
}

fn token_of_profile(profile: &str) -> Option<String> {
    let logins = ini::read(&token_file()?.with_file_name("stored_tokens"));
    logins.into_iter().find(|(name, _)| *name == format!("oauth-{profile}"))?.1.remove("hf_token")
}

/// A token, or what the user must do to have one.
pub(super) type Token = Result<String, String>;

/// The user's token. A setting that names an account never falls back on another's token.
pub(super) fn token() -> Token {
    if let Some(profile) = setting("HF_PROFILE") {
        let advice =
            format!("run `hf auth login`, since no login is saved for the profile {} in HF_PROFILE", quoted(&profile));
        return token_of_profile(&profile).ok_or(advice);
    }
    if setting("HF_OIDC_RESOURCE").is_some() {
        return Err("set HF_TOKEN in place of HF_OIDC_RESOURCE, which is not supported".into());
    }
    let saved = || std::fs::read_to_string(token_file()?).ok();
    let token = TOKEN_VARIABLES.into_iter().find_map(setting).or_else(saved);
    let token = token.map(|token| token.trim().to_owned()).filter(|token| !token.is_empty());
    token.ok_or("run `hf auth login` or set HF_TOKEN".into())
}

/// What the user must do if the token has expired.
pub(super) fn how_to_renew() -> String {
    let mut variables = TOKEN_VARIABLES.into_iter().filter(|_| setting("HF_PROFILE").is_none());
    let in_use = variables.find(|name| setting(name).is_some());
    in_use.map_or("run `hf auth login`".into(), |name| format!("replace {name}, or unset it and run `hf auth login`"))
}

/// The user's token, unless it is to be sent only with writes.
pub(super) fn token_for_reading() -> Token {
    if is_switched_on("HF_HUB_DISABLE_IMPLICIT_TOKEN") {
        return Err("unset HF_HUB_DISABLE_IMPLICIT_TOKEN".into());
    }
    token()
}
