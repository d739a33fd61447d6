//! A cloud's variables. Mistakes in them are refused, since `object_store` would panic on them.

use std::str::FromStr;

use mvr_data::{Error, Result};
use url::Url;

use crate::net::setting;

/// The variables that start with `prefix` and that `object_store` knows as a `Key`. An empty one counts as unset.
pub(super) fn variables<Key: FromStr>(prefix: &str) -> Result<Vec<(Key, String)>> {
    let mut known = Vec::new();
    for (name, _) in std::env::vars_os() {
        let name = name.to_string_lossy();
        if name.starts_with(prefix)
            && let (Ok(key), Some(value)) = (name.to_ascii_lowercase().parse(), setting(&name))
        {
            check_setting(&name, &value)?;
            known.push((key, value));
        }
    }
    Ok(known)
}

/// Checks one setting. A refusal names the setting, and never its value.
pub(super) fn check_setting(name: &str, value: &str) -> Result<()> {
    // A service account's key is JSON, which may span lines.
    if value.contains(char::is_control) && !name.ends_with("SERVICE_ACCOUNT_KEY") {
        return Err(Error::invalid(format!("{name} holds a line end or another control character; remove that")));
    }
    let is_url = || Url::parse(value).is_ok_and(|url| url.scheme().starts_with("http")) && !value.contains(' ');
    let upper_name = name.to_ascii_uppercase();
    let names_server =
        ["_ENDPOINT", "ENDPOINT_URL", "ENDPOINT_URL_S3", "BASE_URL"].iter().any(|end| upper_name.ends_with(end));
    if names_server && !upper_name.contains("USE_") && !is_url() {
        return Err(Error::invalid(format!("{name} must be a URL that starts with https:// or http://")));
    }
    if upper_name.ends_with("REGION") && !is_region(value) {
        return Err(Error::invalid(format!("{name} must be a region's name, such as eu-west-1")));
    }
    Ok(())
}

/// Whether a name can be a region, which goes into the host's name.
pub(super) fn is_region(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_is_named_by_its_setting() {
        let slips = [
            ("AWS_ENDPOINT_URL", "127.0.0.1:9000"),
            ("AWS_ENDPOINT_URL_S3", "localhost:9000"),
            ("AWS_ACCESS_KEY_ID", "secret\r"),
            ("AWS_REGION", "eu west"),
        ];
        for (name, value) in slips {
            let refusal = check_setting(name, value).unwrap_err().to_string();
            assert!(refusal.starts_with(name) && !refusal.contains(value.trim()), "{refusal}");
        }
        let sound = [("AWS_ENDPOINT_URL", "http://host:9000/"), ("AZURE_USE_FABRIC_ENDPOINT", "true")];
        sound.into_iter().try_for_each(|(name, value)| check_setting(name, value)).unwrap();
    }
}
