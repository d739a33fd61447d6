//! The address of each page. IDs go after the `?`, where a browser leaves `..` and `/` alone.

use mvr_data::TableRole;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The parameters of one page.
pub(crate) trait Link: Serialize + DeserializeOwned + Send + 'static {
    /// The page's path. It is relative, so that no page holds the secret that each address starts with.
    const PATH: &'static str;
    /// Whether the page shows results for the words in a box, into which the user may type others.
    const ANSWERS_A_BOX: bool = false;

    /// The part of the page that the parameters are about, such as `#results`. A browser does not send it.
    fn fragment(&self) -> &'static str {
        ""
    }

    /// The address of the page's top.
    fn address(&self) -> String {
        // Only nested values cannot be encoded, and no link has any.
        let parameters = serde_urlencoded::to_string(self).unwrap_or_default();
        if parameters.is_empty() { Self::PATH.into() } else { format!("{}?{parameters}", Self::PATH) }
    }

    fn href(&self) -> String {
        self.address() + self.fragment()
    }
}

/// A parameter that any page takes. The server answers it with a redirect to the page's own address.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Detour {
    /// The user agrees to the download that the page needs.
    AgreeToFetch,
    /// The browser asks again for a slow page. It would not reload an address that ends in a fragment.
    AskAgain,
}

impl Detour {
    fn parameter(self) -> &'static str {
        match self {
            Self::AgreeToFetch => "fetch=all",
            Self::AskAgain => "again",
        }
    }

    /// The detour's address, for a page's [`Link::address`].
    pub(crate) fn to(self, address: &str) -> String {
        let separator = if address.contains('?') { '&' } else { '?' };
        format!("{address}{separator}{}", self.parameter())
    }

    pub(crate) fn among(parameters: &str) -> Option<Self> {
        let is_given = |detour: &Self| parameters.split('&').any(|parameter| parameter == detour.parameter());
        [Self::AgreeToFetch, Self::AskAgain].into_iter().find(is_given)
    }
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
    /// Whether the words are also found inside longer ones.
    pub(crate) parts: Option<bool>,
    /// The position of the first object that is shown.
    pub(crate) from: Option<usize>,
}

impl ListLink {
    pub(crate) fn to(of: Side) -> Self {
        Self { of, find: None, parts: None, from: None }
    }
}

impl Link for ListLink {
    const PATH: &'static str = "./list";
    const ANSWERS_A_BOX: bool = true;
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ObjectLink {
    pub(crate) id: String,
    /// The position of the first judgment that is shown.
    pub(crate) from: Option<usize>,
}

impl Link for ObjectLink {
    const PATH: &'static str = "./object";

    fn fragment(&self) -> &'static str {
        self.from.map_or("", |_| "#judged")
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct QueryLink {
    pub(crate) id: String,
    pub(crate) split: Option<String>,
    /// The metric of the search, if no run is given.
    pub(crate) metric: Option<String>,
    /// Whether that search is exact, however long it takes.
    pub(crate) exact: Option<bool>,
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

    fn fragment(&self) -> &'static str {
        self.judged_from.map(|_| "#judged").or(self.from.map(|_| "#results")).unwrap_or_default()
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct AskLink {
    #[serde(default)]
    pub(crate) question: String,
    pub(crate) metric: Option<String>,
    /// Whether the search is exact, however long it takes.
    pub(crate) exact: Option<bool>,
    /// The position of the first result that is shown.
    pub(crate) from: Option<usize>,
}

impl Link for AskLink {
    const PATH: &'static str = "./ask";
    const ANSWERS_A_BOX: bool = true;
}

/// What is searched for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Subject {
    /// One of the package's queries, by its ID.
    Query(String),
    /// A text that the user has typed.
    Question(String),
}

/// What the two pages of results have in common: that of a query, and that of a question.
#[derive(Clone)]
pub(crate) struct ResultsLink {
    pub(crate) subject: Subject,
    pub(crate) split: Option<String>,
    pub(crate) metric: Option<String>,
    pub(crate) exact: Option<bool>,
}

impl ResultsLink {
    pub(crate) fn address(&self) -> String {
        let Self { subject, split, metric, exact } = self.clone();
        match subject {
            Subject::Query(id) => QueryLink { id, split, metric, exact, ..QueryLink::default() }.address(),
            Subject::Question(question) => AskLink { question, metric, exact, from: None }.address(),
        }
    }

    pub(crate) fn why(&self, object_id: &str) -> WhyLink {
        let Self { subject, split, metric, exact } = self.clone();
        let (query, question) = match subject {
            Subject::Query(id) => (Some(id), None),
            Subject::Question(text) => (None, Some(text)),
        };
        WhyLink { query, question, object: object_id.into(), split, searched: metric, exact, ..WhyLink::default() }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct WhyLink {
    /// The query's ID, unless there is a `question`.
    pub(crate) query: Option<String>,
    pub(crate) question: Option<String>,
    pub(crate) object: String,
    /// A second object, which is set beside the first.
    pub(crate) beside: Option<String>,
    pub(crate) split: Option<String>,
    /// The run whose result is explained. By default it is the first that has the query.
    pub(crate) run: Option<String>,
    /// The metric of the viewer's own search, and whether that was exact.
    pub(crate) searched: Option<String>,
    pub(crate) exact: Option<bool>,
    /// A metric that the user has picked for this page alone.
    pub(crate) metric: Option<String>,
}

impl WhyLink {
    /// The page of results from which this one is reached.
    pub(crate) fn results(&self) -> ResultsLink {
        let Self { query, question, split, searched, exact, .. } = self.clone();
        let subject = question.map_or_else(|| Subject::Query(query.unwrap_or_default()), Subject::Question);
        ResultsLink { subject, split, metric: searched, exact }
    }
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

    fn fragment(&self) -> &'static str {
        let is_about_queries =
            self.run.is_some() || self.measure.is_some() || self.order.is_some() || self.from.is_some();
        if is_about_queries { "#queries" } else { "" }
    }
}

/// The size at which a picture is shown. At either, it is upright, and in a format that browsers show.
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
