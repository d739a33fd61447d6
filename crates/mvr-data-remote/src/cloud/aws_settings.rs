//! The settings that the `aws` command would use, from its variables and its profile.

use std::collections::HashMap;
use std::path::PathBuf;

use mvr_data::text::quoted;
use mvr_data::{Error, Result};

use super::settings::check_setting;
use crate::ini::{self, Section};

type Sections = Vec<(String, Section)>;

pub(super) struct AwsSettings {
    /// The process's variables, without the empty ones. `AWS_PROFILE` names the profile, if any variable does.
    pub(super) variables: HashMap<String, String>,
    profile: Section,
    /// The section of `services` that the profile names.
    services: Section,
}

/// The two parts of a section's title `KIND NAME`, where the name may be in quotes.
fn kind_and_name(title: &str) -> Option<(&str, &str)> {
    let (kind, name) = title.split_once(char::is_whitespace)?;
    Some((kind, name.trim().trim_matches(['"', '\''])))
}

/// A file of settings without the quotes in its titles, which the library that finds credentials does not know.
pub(super) fn with_plain_titles(text: &str) -> String {
    let plain = |line: &str| {
        let (kind, name) = kind_and_name(line.trim().strip_prefix('[')?.strip_suffix(']')?)?;
        matches!(kind, "profile" | "sso-session").then(|| format!("[{kind} {name}]\n"))
    };
    text.split_inclusive('\n').map(|line| plain(line).unwrap_or_else(|| line.into())).collect()
}

/// The last section that is called `[KIND NAME]`.
fn section_of(sections: &Sections, kind: &str, name: &str) -> Option<Section> {
    let is_wanted = |title: &str| match kind_and_name(title) {
        Some(parts) => parts == (kind, name),
        None => (kind, name, title) == ("profile", "default", "default"),
    };
    sections.iter().rfind(|(title, _)| is_wanted(title)).map(|(_, section)| section.clone())
}

fn with_home(path: &str) -> PathBuf {
    shellexpand::tilde_with_context(path, || std::env::home_dir()?.into_os_string().into_string().ok())
        .into_owned()
        .into()
}

impl AwsSettings {
    pub(super) fn from_environment() -> Result<Self> {
        let as_text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        };
        let variables: HashMap<_, _> =
            std::env::vars_os().filter_map(as_text).filter(|(_, value)| !value.trim().is_empty()).collect();
        let read = |name: &str, usual| ini::read(&with_home(variables.get(name).map_or(usual, String::as_str)));
        let config = read("AWS_CONFIG_FILE", "~/.aws/config");
        let credentials = read("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials");
        Self::new(variables, &config, &credentials)
    }

    /// A profile that cannot be found is an error, since its endpoint is not known.
    fn new(mut variables: HashMap<String, String>, config: &Sections, credentials: &Sections) -> Result<Self> {
        if let Some(other) = variables.remove("AWS_DEFAULT_PROFILE")
            && *variables.entry("AWS_PROFILE".into()).or_insert(other.clone()) != other
        {
            let cause = "AWS_PROFILE and AWS_DEFAULT_PROFILE differ, and versions of `aws` disagree on which wins";
            return Err(Error::invalid(format!("{cause}; unset one")));
        }
        if variables.contains_key("AWS_ACCESS_KEY_ID") && !variables.contains_key("AWS_SECRET_ACCESS_KEY") {
            return Err(Error::invalid("AWS_ACCESS_KEY_ID is set without AWS_SECRET_ACCESS_KEY; set both, or neither"));
        }
        let name = variables.get("AWS_PROFILE").map_or("default", String::as_str);
        let keys = credentials.iter().rfind(|(title, _)| title == name).map(|(_, section)| section.clone());
        let parts: Vec<_> = section_of(config, "profile", name).into_iter().chain(keys).collect();
        if parts.is_empty() && name != "default" {
            return Err(Error::denied(format!("there is no AWS profile {}; check its name", quoted(name))));
        }
        let profile: Section = parts.into_iter().flatten().filter(|(_, value)| !value.is_empty()).collect();
        let services = profile.get("services").map(|services| {
            let absent = format!(
                "the AWS profile {} names the services {}, which are not defined",
                quoted(name),
                quoted(services)
            );
            section_of(config, "services", services).ok_or(Error::invalid(absent))
        });
        Ok(Self { services: services.transpose()?.unwrap_or_default(), variables, profile })
    }

    fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str)
    }

    /// The setting `name`: its variable `AWS_NAME`, or else the profile's.
    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.variable(&format!("AWS_{}", name.to_ascii_uppercase())).or(self.profile.get(name).map(String::as_str))
    }

    fn is_on(&self, name: &str) -> bool {
        let for_s3 = self.profile.get(&format!("s3.{name}")).map(String::as_str);
        for_s3.or(self.get(name)).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    pub(super) fn ca_bundle(&self) -> Option<PathBuf> {
        self.get("ca_bundle").map(with_home)
    }

    pub(super) fn region(&self) -> Result<&str> {
        let region = self.variable("AWS_REGION").or(self.variable("AWS_DEFAULT_REGION")).or(self.get("region"));
        let region = region.unwrap_or("us-east-1");
        check_setting("the AWS profile's region", region).map(|()| region)
    }

    /// The server that the user has named for S3, if any.
    pub(super) fn endpoint(&self) -> Result<Option<&str>> {
        let of_services = self.services.get("s3.endpoint_url").map(String::as_str).filter(|url| !url.is_empty());
        let endpoint = self.variable("AWS_ENDPOINT_URL_S3").or(self.variable("AWS_ENDPOINT_URL")).or(of_services);
        let endpoint = endpoint.or(self.get("endpoint_url")).filter(|_| !self.is_on("ignore_configured_endpoint_urls"));
        endpoint.map(|url| check_setting("the AWS profile's endpoint_url", url).map(|()| url)).transpose()
    }

    /// Amazon's host for a region, unless it is the usual `s3.REGION.amazonaws.com`.
    pub(super) fn special_host(&self, region: &str) -> Option<String> {
        let fips = if self.is_on("use_fips_endpoint") { "-fips" } else { "" };
        let dualstack = if self.is_on("use_dualstack_endpoint") { ".dualstack" } else { "" };
        let country = if region.starts_with("cn-") { ".cn" } else { "" };
        ([fips, dualstack, country] != [""; 3]).then(|| format!("s3{fips}{dualstack}.{region}.amazonaws.com{country}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CONFIG: &str = "[default]\nendpoint_url = http://default\n\
        [profile \"my lab\"]\n  region = cn-north-1\n  services = local\n  endpoint_url = http://profile\n\
        [profile lost]\nservices = absent\n\
        [services local]\nsts =\n  endpoint_url = http://sts\ns3 =\n  endpoint_url = http://services\n";

    fn settings(variables: &[(&str, &str)]) -> Result<AwsSettings> {
        let variables = variables.iter().map(|&(name, value)| (format!("AWS_{name}"), value.into())).collect();
        AwsSettings::new(variables, &ini::parse(CONFIG), &ini::parse("[keys]\naws_access_key_id = a"))
    }

    #[test]
    fn the_endpoint_is_found_in_the_order_of_aws() {
        let all = [
            ("ENDPOINT", "http://unknown-to-aws"),
            ("DEFAULT_PROFILE", "my lab"),
            ("ENDPOINT_URL", "http://any"),
            ("ENDPOINT_URL_S3", "http://s3"),
            ("IGNORE_CONFIGURED_ENDPOINT_URLS", "True"),
        ];
        let expected = [Some("http://default"), Some("http://services"), Some("http://any"), Some("http://s3"), None];
        for (last, expected) in expected.into_iter().enumerate() {
            assert_eq!(settings(&all[..=last]).unwrap().endpoint().unwrap(), expected);
        }
        assert_eq!(settings(&[("PROFILE", "keys")]).unwrap().endpoint().unwrap(), None);
    }

    #[test]
    fn a_profile_whose_server_is_not_certain_is_refused() {
        let refusal = |variables| settings(variables).err().unwrap().to_string();
        assert!(refusal(&[("PROFILE", "mistyped")]).contains("no AWS profile \"mistyped\""));
        assert!(refusal(&[("PROFILE", "lost")]).contains("services \"absent\""));
        assert!(refusal(&[("PROFILE", "keys"), ("DEFAULT_PROFILE", "my lab")]).contains("unset one"));
        assert!(refusal(&[("ACCESS_KEY_ID", "a")]).contains("without AWS_SECRET_ACCESS_KEY"));
    }

    #[test]
    fn only_the_quotes_in_titles_are_taken_out() {
        assert_eq!(with_plain_titles("[profile 'my lab']\r\nkey = \"a b\""), "[profile my lab]\nkey = \"a b\"");
    }

    #[test]
    fn china_and_fips_have_hosts_of_their_own() {
        let lab = settings(&[("PROFILE", "my lab")]).unwrap();
        assert_eq!(lab.special_host(lab.region().unwrap()).unwrap(), "s3.cn-north-1.amazonaws.com.cn");
        assert_eq!(lab.special_host("eu-west-1"), None);
        let fips = settings(&[("USE_FIPS_ENDPOINT", "true")]).unwrap();
        assert_eq!(fips.special_host("us-east-2").unwrap(), "s3-fips.us-east-2.amazonaws.com");
    }
}
