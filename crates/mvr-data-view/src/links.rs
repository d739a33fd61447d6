//! The address of each page. IDs go after the `?`, where a browser leaves `..` and `/` alone.

use mvr_data::TableRole;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The parameters of one page.
pub(crate) trait Link: Serialize + DeserializeOwned + Send + 'static {
    /// The page's path. It is relative, so that no page holds the secret that each address starts with.
    const PATH: &'static str;

    fn href(&self) -> String {
        // Only nested values cannot be encoded, and no link has any.
        let parameters = serde_urlencoded::to_string(self).unwrap_or_default();
        if parameters.is_empty() { Self::PATH.into() } else { format!("{}?{parameters}", Self::PATH) }
    }

    /// The address with which the user agrees to the download that this page needs.
    fn href_agreeing_to_fetch(&self) -> String {
        let href = self.href();
        let separator = if href.contains('?') { '&' } else { '?' };
        format!("{href}{separator}{AGREEMENT}")
    }
}

const AGREEMENT: &str = "fetch=all";

pub(crate) fn agrees_to_fetch(parameters: &str) -> bool {
    parameters.split('&').any(|parameter| parameter == AGREEMENT)
}

/// One of the two tables of objects.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Side {
    Objects,
    Queries,
}

impl Side {
    pub(crate) fn role(self) -> TableRole {
        match self {
            Self::Objects => TableRole::base(),
            Self::Queries => TableRole::query(),
        }
    }

    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Objects => "object",
            Self::Queries => "query",
        }
    }

    pub(crate) fn plural(self) -> &'static str {
        match self {
            Self::Objects => "objects",
            Self::Queries => "queries",
        }
    }

    /// The page of one object or query.
    pub(crate) fn href_of(self, id: &str) -> String {
        match self {
            Self::Objects => ObjectLink { id: id.into(), from: None }.href(),
            Self::Queries => QueryLink::to(id).href(),
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct OverviewLink {
    /// Whether the charts count every object, however many there are.
    pub(crate) all: Option<bool>,
}

impl Link for OverviewLink {
    const PATH: &'static str = "./";
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ListLink {
    pub(crate) of: Side,
    /// The ID or the words to search for.
    pub(crate) find: Option<String>,
    /// The row at which the page starts.
    pub(crate) from: Option<usize>,
}

impl ListLink {
    pub(crate) fn to(of: Side) -> Self {
        Self { of, find: None, from: None }
    }
}

impl Link for ListLink {
    const PATH: &'static str = "./list";
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ObjectLink {
    pub(crate) id: String,
    /// The position of the first judgment that is shown.
    pub(crate) from: Option<usize>,
}

impl Link for ObjectLink {
    const PATH: &'static str = "./object";
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct QueryLink {
    pub(crate) id: String,
    pub(crate) split: Option<String>,
    /// The metric of the search, if no run is given.
    pub(crate) metric: Option<String>,
    /// The position of the first result that is shown.
    pub(crate) from: Option<usize>,
    /// The position of the first judged object that is shown.
    pub(crate) judged_from: Option<usize>,
}

impl QueryLink {
    pub(crate) fn to(id: &str) -> Self {
        Self { id: id.into(), ..Self::default() }
    }
}

impl Link for QueryLink {
    const PATH: &'static str = "./query";
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct WhyLink {
    pub(crate) query: String,
    pub(crate) object: String,
    pub(crate) split: Option<String>,
    pub(crate) metric: Option<String>,
}

impl Link for WhyLink {
    const PATH: &'static str = "./why";
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Order {
    Gains,
    Losses,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct RunsLink {
    pub(crate) split: Option<String>,
    pub(crate) baseline: Option<String>,
    /// The run and the measure by which queries are sorted.
    pub(crate) run: Option<String>,
    pub(crate) measure: Option<String>,
    pub(crate) order: Option<Order>,
    /// The position of the first query that is shown.
    pub(crate) from: Option<usize>,
}

impl Link for RunsLink {
    const PATH: &'static str = "./runs";
}

/// The size to which a picture is scaled down.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Size {
    Thumbnail,
    Large,
}

/// The address of one component's bytes.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct PayloadLink {
    pub(crate) of: Side,
    pub(crate) id: String,
    /// The component's position in its object.
    pub(crate) component: usize,
    pub(crate) size: Option<Size>,
}

impl Link for PayloadLink {
    const PATH: &'static str = "./payload";
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_id_survives_its_link() {
        for id in ["", "..", "a/b?c=d&e#f", "\"'<> +%41", "é\n\0"] {
            let href = Side::Objects.href_of(id);
            let parameters = href.strip_prefix("./object?").unwrap();
            assert!(!parameters.contains(['#', '"', '\'', '<', ' ', '\n']), "{href}");
            assert_eq!(serde_urlencoded::from_str::<ObjectLink>(parameters).unwrap().id, id);
        }
    }
}
