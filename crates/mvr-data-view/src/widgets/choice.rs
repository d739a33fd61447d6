//! A row of links, of which one leads to the current page.

use askama::Template;

use super::shown_id;

#[derive(Template)]
#[template(path = "widgets/choice.html")]
pub(crate) struct Choice {
    title: &'static str,
    options: Vec<ChoiceOption>,
}

impl askama::filters::HtmlSafe for Choice {}

struct ChoiceOption {
    name: String,
    href: String,
    is_current: bool,
}

impl Choice {
    /// `href` gives the address at which a name is chosen. A choice of one is not shown.
    pub(crate) fn new<'a>(
        title: &'static str,
        names: impl IntoIterator<Item = &'a str>,
        current: &str,
        href: impl Fn(&str) -> String,
    ) -> Self {
        let option = |name| ChoiceOption { name: shown_id(name), href: href(name), is_current: name == current };
        Self { title, options: names.into_iter().map(option).collect() }
    }
}
